// A container's limit on memory, from files as each version of cgroups has them.

#include "os/resources.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

std::uint64_t roomWith(const std::map<std::string, std::string>& files) {
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((scratchFolder() / path).parent_path());
    writeScratch(path, text);
  }
  writeScratch("proc/meminfo", "MemTotal: 9 kB\nMemAvailable: 4 kB\nSwapFree: 0 kB\n");
  return os::availableMemory(scratchFolder());
}

TEST(ControlGroups, TheTightestAncestorDecidesAndCachedFilesAreFree) {
  EXPECT_EQ(roomWith({{"proc/self/cgroup", "0::/pod/job\n"}, {"sys/fs/cgroup/pod/job/memory.max", "max\n"}}), 4096);
  EXPECT_EQ(roomWith({{"sys/fs/cgroup/pod/memory.max", "1000\n"},
                      {"sys/fs/cgroup/pod/memory.current", "900\n"},
                      {"sys/fs/cgroup/pod/memory.stat", "anon 600\nfile 300\ninactive_file 200\nactive_file 50\n"}}),
            350);
}

TEST(ControlGroups, AContainerOfVersionOneHasItsGroupAtTheTop) {
  EXPECT_EQ(roomWith({{"proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/\n"},
                      {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n"},
                      {"sys/fs/cgroup/memory/memory.usage_in_bytes", "700\n"},
                      {"sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 100\n"}}),
            400);
}

}  // namespace
}  // namespace heddle::test
