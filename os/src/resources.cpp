#include "os/resources.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdint>
#include <fstream>
#include <future>
#include <heddle/error.hpp>
#include <string>
#include <vector>

namespace heddle::os {
namespace {

// Smaller requests, which are most, are not worth the cost of asking the system.
constexpr long double fewestCountedBytes = 16 << 20;

std::uint64_t roomOnMachine(const std::filesystem::path& root) {
  std::ifstream table(root / "proc/meminfo");
  std::uint64_t kibibytes = 0;
  for (std::string name, value; table >> name && std::getline(table, value);) {
    if (name == "MemAvailable:" || name == "SwapFree:") kibibytes += std::stoull(value);
  }
  return table.eof() ? kibibytes << 10 : ~0ULL;
}

/// Cached files count as used, but the system drops them before it ends a process.
std::uint64_t roomInGroup(const std::filesystem::path& folder, bool isVersion1) {
  std::uint64_t limit = 0;
  std::uint64_t used = 0;
  // No limit reads as "max".
  if (!(std::ifstream(folder / (isVersion1 ? "memory.limit_in_bytes" : "memory.max")) >> limit)) return ~0ULL;
  std::ifstream(folder / (isVersion1 ? "memory.usage_in_bytes" : "memory.current")) >> used;
  std::ifstream table(folder / "memory.stat");
  const std::string prefix = isVersion1 ? "total_" : "";
  std::uint64_t bytes = 0;
  for (std::string name; table >> name >> bytes;) {
    if (name == prefix + "active_file" || name == prefix + "inactive_file") used -= std::min(bytes, used);
  }
  return limit - std::min(used, limit);
}

}  // namespace

std::uint64_t availableMemory(const std::filesystem::path& root) {
  std::uint64_t room = roomOnMachine(root);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    // Every ancestor's limit holds too. In a container, the top folder is the container's own group.
    for (std::filesystem::path group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      room = std::min(room, roomInGroup(root / "sys/fs/cgroup" / controllers / group, !controllers.empty()));
      if (group.empty()) break;
    }
  }
  return room;
}

void requireMemory(long double bytes, std::string_view purpose) {
  if (bytes < fewestCountedBytes) return;
  if (const std::uint64_t room = availableMemory(); bytes > room) {
    throw Error(fmt::format("cannot allocate {:.0f} bytes{}{}: this machine has only {} left", bytes,
                            purpose.empty() ? "" : " ", purpose, room));
  }
}

void requireRoomForThreads(unsigned count) try {
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  std::vector<std::future<std::string>> threads;
  std::promise<void> allStarted;
  const std::shared_future<void> end = allStarted.get_future();
  // Each thread allocates, since the C library then reserves address space for its own arena.
  for (unsigned i = 1; i < count; ++i) {
    threads.push_back(std::async(std::launch::async, [end] {
      std::string held(100, ' ');
      end.wait();
      return held;
    }));
  }
} catch (const std::system_error& problem) {
  throw Error(
      fmt::format("cannot start {} threads: {}; use fewer, or raise `ulimit -v`", count, problem.code().message()));
}

}  // namespace heddle::os
