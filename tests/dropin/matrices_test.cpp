// The tensor cores' instructions and the bulk copies, against an H100's answers. See tests/ptx.

#include <fmt/format.h>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

std::vector<std::string> linesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void expectTheGpusProducts(const std::string& options, int products, std::size_t stride) {
  const CommandResult result = shell(
      fmt::format("heddle cc -std=c++17 -O2 -arch=sm_90a '{}/tests/ptx/matrices.cu' && heddle exec {} -- ./a.out {} {}",
                  HEDDLE_SOURCE_DIR, options, products, stride));
  EXPECT_EQ(result.status, 0) << result.err;
  const auto recorded = linesOf(readFile(fmt::format("{}/tests/ptx/matrices-{}.out", HEDDLE_SOURCE_DIR, products)));
  std::vector<std::string> expected;
  for (std::size_t i = 0; i < recorded.size(); i += stride) expected.push_back(recorded[i]);
  EXPECT_THAT(linesOf(result.out), testing::ElementsAreArray(expected));
}

void expectTheGpusCopies(const std::string& options) {
  const CommandResult result = shell(fmt::format(
      "heddle cc -std=c++17 -O2 -arch=sm_90 '{}/tests/ptx/bulk_copies.cu' -lcuda && heddle exec {} -- ./a.out",
      HEDDLE_SOURCE_DIR, options));
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(linesOf(result.out),
              testing::ElementsAreArray(linesOf(readFile(HEDDLE_SOURCE_DIR "/tests/ptx/bulk_copies.out"))));
}

TEST(TensorCores, SomeFormsGiveTheGpusBits) { expectTheGpusProducts("", 16384, 7); }
TEST(SlowTensorCores, AMillionProductsOfEachFormDo) { expectTheGpusProducts("", 1000000, 1); }
TEST(SlowTensorCores, AllFormsDoOnFibers) { expectTheGpusProducts("--engine fibers", 16384, 1); }
TEST(SlowTensorCores, FormsDoUnderTheChecksWithNoError) { expectTheGpusProducts("--check", 16384, 3); }

TEST(BulkCopies, GiveTheGpusBytes) { expectTheGpusCopies(""); }
TEST(SlowBulkCopies, DoSoUnderTheChecksWithNoError) { expectTheGpusCopies("--check"); }

TEST(Clusters, TheirLaunchesAreRefusedAsOnAGpuAndReplayFromACapture) {
  const CommandResult result =
      shell("heddle cc -arch=sm_90 -DDEFECT=0 '" HEDDLE_SOURCE_DIR "/tests/programs/clusters.cu' && ./a.out refused");
  std::vector<std::string> codes(7, "cudaErrorInvalidClusterSize");
  codes[5] = "cudaSuccess";
  EXPECT_EQ(linesOf(result.out), codes);
  const CommandResult replayed = shell("heddle exec --capture saved -- ./a.out && heddle check saved/*histogram*");
  EXPECT_EQ(replayed.status, 0) << replayed.err;
}

TEST(SharedVariables, TakeAlignasAfterTheirKeyword) {
  writeScratch("main.cu", R"(#include <cstdio>
    __global__ void k() {
      __shared__ char first;
      __shared__ alignas(256) char second[3];
      __shared__ alignas(16) uint8_t third[3];
      first = third[0] = 1;
      printf("%d", int(__cvta_generic_to_shared(second) % 256) + first);
    }
    int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); })");
  const CommandResult result = shell("heddle cc main.cu && ./a.out");
  EXPECT_EQ(result.out, "1") << result.err;
}

TEST(Headers, AgreeWithWhatLibcuDeclaresOfThem) {
  writeScratch("main.cu", R"(namespace cooperative_groups {
      namespace __v1 { class thread_block; template <unsigned, class> class thread_block_tile; }
      using namespace __v1;
    }
    extern "C" __host__ __device__ void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;
    #include <cooperative_groups.h>
    using namespace cooperative_groups;
    __global__ void k(int* out) {
      const thread_block_tile<4> tile = tiled_partition<4>(this_thread_block());
      *out = tile.size();
      __trap();
    }
    int main() {
      int* out;
      cudaMallocManaged(&out, 4);
      k<<<1, 1>>>(out);
      cudaDeviceSynchronize();
      printf("%d", *out);
    })");
  const CommandResult result = shell("heddle cc -DNDEBUG main.cu && heddle exec --check -- ./a.out");
  EXPECT_EQ(result.out, "4") << result.err;
  EXPECT_THAT(result.err, testing::Not(testing::HasSubstr("race"))) << "a call that returns the failure has waited";
}

}  // namespace
}  // namespace heddle::test
