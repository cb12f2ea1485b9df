#include <fstream>

#include "support/kernel_run.hpp"
#include "support/sanitizers.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;

std::uint64_t residentPages() {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages;
}

TEST(Scale, GroupsOf1024RunOn64Threads) {
  if (hasThreadSanitizer) GTEST_SKIP() << "ThreadSanitizer counts each fiber as a thread, and allows 8,128";
  const KernelRun result = runOpenCl(R"(kernel void k(global int* out) {
      local int seen[1024];
      seen[get_local_id(0)] = get_local_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      // Taking a ticket holds each group, with its stacks, until its turn.
      out[1 + atomic_inc(out)] = seen[1023 - get_local_id(0)] + get_local_id(0);
    })",
                                     {.blocks = "128",
                                      .local = "1024",
                                      .arguments = {"int[131073]=0"},
                                      .emulator = {.engine = Engine::Fibers, .threads = 64}});
  EXPECT_EQ(std::ranges::count(result.get(), 1023), 131072);
}

TEST(Scale, MemoryDoesNotGrowWithTheNumberOfGroups) {
  if (hasThreadSanitizer) GTEST_SKIP() << "ThreadSanitizer's own memory does";
  const Device device = emulator({.engine = Engine::Fibers, .threads = 1, .schedule = Schedule::Random});
  const Kernel kernel =
      device.build(Program::fromSource("kernel void k() { barrier(CLK_LOCAL_MEM_FENCE); }", Language::OpenCL)).kernel();
  const auto pagesAfter = [&](std::uint64_t groups) {
    const Launch launch{.range = {.global = {2 * groups, 1, 1}, .local = Extent{2, 1, 1}}};
    device.createQueue().launch(kernel, launch).wait();
    return residentPages();
  };
  const std::uint64_t before = pagesAfter(1000);
  EXPECT_LT(pagesAfter(1000000), before + 200);
}

TEST(Scale, IdsPassThirtyTwoBits) {
  for (const Engine engine : {Engine::Auto, Engine::Fibers}) {
    const KernelRun result = runOpenCl(
        "kernel void k(global ulong* out) { out[get_global_id(0) - get_global_offset(0)] = get_global_id(0); }",
        {.global = "2", .offset = "4294967295", .arguments = {"ulong[2]=0"}, .emulator = {.engine = engine}});
    EXPECT_THAT(result.get<std::uint64_t>(), ElementsAre(4294967295, 4294967296));
  }
}

}  // namespace
}  // namespace heddle::test
