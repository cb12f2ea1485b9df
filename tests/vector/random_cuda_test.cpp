// Random CUDA kernels on both engines, with both checkers, unoptimised, and as nvcc builds them for a real GPU.
// HEDDLE_RANDOM_KERNELS=FIRST,COUNT picks others.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/sanitizers.hpp"
#include "support/scratch.hpp"
#include "support/tiers.hpp"
#include "vector/random_cuda.hpp"
#include "vector/seeds.hpp"

namespace heddle::test {
namespace {

constexpr std::int64_t viewBias = 6'000'000'000;

struct CudaRun {
  Outcome outcome;
  std::vector<std::uint32_t> words;  ///< Of `out`, `alias` and `sums`.

  [[nodiscard]] std::string report() const {
    std::string text;
    for (const Finding& finding : outcome.findings) text += toString(finding);
    return text;
  }
};

/// A long run builds neighbouring seeds together, so that Clang reads the headers once for them all.
Program programWith(const RandomCuda& kernel) {
  const std::uint64_t batch = std::getenv("HEDDLE_RANDOM_KERNELS") != nullptr ? 10 : 1;
  std::string text = RandomCuda::prelude();
  for (std::uint64_t i = 0; i < batch; ++i)
    text += RandomCuda(kernel.seed / batch * batch + i, kernel.defect.has_value()).source;
  return Program::fromSource(text, Language::Cuda, "random.cu").withBuildOption("-w");
}

CudaRun runOnDevice(const RandomCuda& kernel, const Device& device, bool isChecked = false) {
  Queue queue = device.createQueue();
  const auto bufferOf = [&](const std::vector<std::uint32_t>& words) {
    Buffer buffer = device.allocate(words.size() * sizeof words[0]);
    queue.write(buffer, std::as_bytes(std::span(words))).wait();
    return buffer;
  };
  std::vector<std::uint32_t> input(RandomCuda::inputWords);
  for (std::uint32_t i = 0; i < input.size(); ++i) input[i] = RandomCuda::inputAt(i);
  const Buffer in = bufferOf(input);
  const Buffer out = bufferOf(std::vector<std::uint32_t>(kernel.outputWords()));
  const Buffer alias = kernel.isAliased ? out : bufferOf(std::vector<std::uint32_t>(kernel.outputWords()));
  const Buffer sums = bufferOf(std::vector<std::uint32_t>(RandomCuda::sumWords));
  const struct {
    std::uint64_t from, to;
    std::int64_t bias;
  } views{in.address(), out.address(), viewBias};

  const auto& [x, y, z] = kernel.block;
  Launch launch{
      .range = {.rank = 3, .global = {x * kernel.grid[0], y * kernel.grid[1], z}, .local = Extent{x, y, z}},
      .arguments = {BufferArgument{in}, BufferArgument{.buffer = bufferOf(input), .origin = 4 * kernel.farBias},
                    BufferArgument{out}, BufferArgument{alias}, BufferArgument{sums}, ValueArgument::of(kernel.n),
                    ValueArgument::of(views)}};
  launch.translates = true;
  if (isChecked) launch.checks = {.checker = Checker::Both};
  CudaRun run{queue.launch(device.build(programWith(kernel)).kernel(kernel.name), launch).outcome()};
  for (const Buffer& result : {out, alias, sums}) {
    std::vector<std::uint32_t> words(result.size() / sizeof(std::uint32_t));
    queue.read(result, std::as_writable_bytes(std::span(words))).wait();
    run.words.insert(run.words.end(), words.begin(), words.end());
  }
  return run;
}

CudaRun runRandomCuda(const RandomCuda& kernel, EmulatorOptions options, bool isChecked = false) {
  options.waitsForCompiler = true;
  return runOnDevice(kernel, emulator(options), isChecked);
}

class TranslatedCudaKernel : public testing::TestWithParam<std::uint64_t> {};

TEST_P(TranslatedCudaKernel, GivesTheEmulatorsBitsOnEachDeviceWithWarps) {
  const RandomCuda kernel(GetParam());
  SCOPED_TRACE(kernel.source);
  std::vector<Device> devices = otherDevices();
  std::erase_if(devices, [](const Device& device) {
    return !device.info().hasSubGroups || device.info().limits.subGroupSize != 32;
  });
  if (devices.empty()) GTEST_SKIP() << "no device has sub-groups of 32";
  if (kernel.source.find("while (") != std::string::npos || kernel.source.find("% 16 != 3") != std::string::npos)
    GTEST_SKIP() << "it waits for other warps, which a device need not run meanwhile";
  for (const Device& device : devices) {
    try {
      EXPECT_TRUE(runOnDevice(kernel, device.exact()).words == runRandomCuda(kernel, {}).words) << device.info().id;
    } catch (const CompileError& refusal) {
      EXPECT_THAT(refusal.what(), testing::HasSubstr("the translation for this device cannot have"));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Slow, TranslatedCudaKernel, testing::ValuesIn(chosenSeeds(60)),
                         testing::PrintToStringParamName());

class RandomCudaKernel : public testing::TestWithParam<std::uint64_t> {};

TEST_P(RandomCudaKernel, GivesTheSameBitsEveryWay) {
  const RandomCuda kernel(GetParam());
  SCOPED_TRACE(kernel.source);
  const CudaRun expected = runRandomCuda(kernel, {.debug = true});
  ASSERT_EQ(expected.report(), "");

  const CudaRun onFibers = runRandomCuda(kernel, {.engine = Engine::Fibers, .threads = 3});
  EXPECT_TRUE(onFibers.words == expected.words) << "on fibers\n" << onFibers.report();
  const CudaRun vectorized = runRandomCuda(kernel, {.threads = 2});
  EXPECT_TRUE(vectorized.words == expected.words) << "on " << vectorized.outcome.engine << "\n" << vectorized.report();
  EXPECT_TRUE(vectorized.outcome.engine == "vector" || kernel.mayNeedFibers);

  const CudaRun checked = runRandomCuda(kernel, {}, true);
  EXPECT_TRUE(checked.words == expected.words) << "checked";
  for (const Finding& finding : checked.outcome.findings) {
    EXPECT_TRUE(!kernel.isPortable && finding.kind == FindingKind::Arithmetic && finding.severity == Severity::Warning)
        << toString(finding);
  }
  RecordProperty("engine", vectorized.outcome.engine);
  RecordProperty("checker", checked.outcome.checker);
}

HEDDLE_INSTANTIATE_IN_TIERS(RandomCudaKernel, chosenSeeds(60), 12, testing::PrintToStringParamName());

class SpoiltCudaKernel : public testing::TestWithParam<std::uint64_t> {};

TEST_P(SpoiltCudaKernel, HasItsDefectOnBothEngines) {
  const RandomCuda kernel(GetParam(), true);
  SCOPED_TRACE(kernel.source);
  const CudaRun expected = runRandomCuda(kernel, {.engine = Engine::Fibers}, true);
  const auto isTheDefect = [&](const Finding& finding) {
    return finding.kind == kernel.defect && finding.severity == Severity::Error;
  };
  EXPECT_TRUE(std::ranges::any_of(expected.outcome.findings, isTheDefect)) << expected.report();
  const CudaRun actual = runRandomCuda(kernel, {}, true);
  EXPECT_EQ(actual.report(), expected.report());
  EXPECT_TRUE(actual.words == expected.words);
}

HEDDLE_INSTANTIATE_IN_TIERS(SpoiltCudaKernel, chosenSeeds(48), 16, testing::PrintToStringParamName());

TEST(SlowRandomCudaKernels, MostlyMeetTheVectorEngineAndOftenTheFastChecker) {
  const std::vector<std::uint64_t> all = chosenSeeds(60);
  double onFibers = 0;
  double provedFast = 0;
  for (const std::uint64_t seed : all) {
    if (runRandomCuda(RandomCuda(seed), {}).outcome.engine != "vector") ++onFibers;
    if (runRandomCuda(RandomCuda(seed), {}, true).outcome.checker == "fast") ++provedFast;
  }
  EXPECT_LE(onFibers / all.size(), 0.35);
  EXPECT_GE(provedFast / all.size(), 0.1);
}

std::uint32_t hashOf(const std::vector<std::uint32_t>& words) {
  std::uint32_t hash = 0;
  for (const std::uint32_t word : words) hash = (hash ^ hash >> 15 ^ word) * 16777619;
  return hash;
}

/// Launches each kernel as `runRandomCuda` does, and prints its name and `hashOf` its results.
std::string programOf(const std::vector<RandomCuda>& kernels) {
  std::vector<std::uint32_t> input(RandomCuda::inputWords);
  for (std::uint32_t i = 0; i < input.size(); ++i) input[i] = RandomCuda::inputAt(i);
  std::string text = RandomCuda::prelude() + fmt::format("const uint input[] = {{{}u}};\n", fmt::join(input, "u,"));
  text += fmt::format("const size_t sumWords = {};\nconst i64 viewBias = {};\n", RandomCuda::sumWords, viewBias) + R"(
#include <cstdio>
#include <vector>
uint* bufferOf(const uint* words, size_t count) {
  uint* buffer;
  cudaMalloc(&buffer, 4 * count);
  words ? cudaMemcpy(buffer, words, 4 * count, cudaMemcpyHostToDevice) : cudaMemset(buffer, 0, 4 * count);
  return buffer;
}
template <class K> void run(const char* name, K k, dim3 grid, dim3 block, size_t count, uint n, i64 bias, bool isAliased) {
  static uint *in = bufferOf(input, sizeof input / 4), *far = bufferOf(input, sizeof input / 4);
  uint *out = bufferOf(0, count), *alias = isAliased ? out : bufferOf(0, count), *sums = bufferOf(0, sumWords), hash = 0;
  k<<<grid, block>>>(in, far - bias, out, alias, sums, n, Views{in, out, viewBias});
  for (uint* result : {out, alias, sums}) {
    std::vector<uint> words(result == sums ? sumWords : count);
    if (cudaError_t error = cudaMemcpy(words.data(), result, 4 * words.size(), cudaMemcpyDeviceToHost))
      puts(cudaGetErrorString(error));
    for (uint word : words) hash = (hash ^ hash >> 15 ^ word) * 16777619;
  }
  printf("%s %u\n", name, hash);
}
)";
  std::string calls;
  for (const RandomCuda& kernel : kernels) {
    text += kernel.source;
    calls += fmt::format("run(\"{0}\", {0}, dim3({1}), dim3({2}), {3}, {4}, {5}, {6});\n", kernel.name,
                         fmt::join(kernel.grid, ","), fmt::join(kernel.block, ","), kernel.outputWords(), kernel.n,
                         kernel.farBias, kernel.isAliased);
  }
  return text + "int main() {\n" + calls + "}\n";
}

/// `compiler` is a command that takes nvcc's arguments.
void expectTheProgramAgrees(const std::string& compiler, const std::vector<std::uint64_t>& seeds) {
  std::vector<RandomCuda> kernels;
  std::string expected;
  for (const std::uint64_t seed : seeds) {
    const RandomCuda kernel(seed);
    if (!kernel.isPortable) continue;
    expected += fmt::format("{} {}\n", kernel.name, hashOf(runRandomCuda(kernel, {}).words));
    kernels.push_back(kernel);
  }
  ASSERT_FALSE(kernels.empty());
  testing::Test::RecordProperty("kernels", static_cast<int>(kernels.size()));
  writeScratch("random.cu", programOf(kernels));
  const CommandResult result = shell(compiler + " -std=c++17 -w -fmad=false random.cu -o random && ./random");
  EXPECT_EQ(result.out, expected) << result.err;
}

TEST(SlowRandomCudaProgram, GivesTheSameBitsThroughTheRuntime) {
  if (hasSanitizer) GTEST_SKIP() << "a user's program cannot load a library that has sanitizers";
  expectTheProgramAgrees("heddle cc", chosenSeeds(24));
}

/// The seeds of one program each.
std::vector<std::vector<std::uint64_t>> programsForNvcc() {
  constexpr std::size_t seedsPerProgram = 50;
  std::vector<std::vector<std::uint64_t>> programs;
  for (const std::uint64_t seed : chosenSeeds(200)) {
    if (programs.empty() || programs.back().size() == seedsPerProgram) programs.emplace_back();
    programs.back().push_back(seed);
  }
  return programs;
}

class CudaOnAGpu : public testing::TestWithParam<std::vector<std::uint64_t>> {};

TEST_P(CudaOnAGpu, GivesTheEmulatorsBits) {
  if (shell("nvcc --version && nvidia-smi").status != 0) GTEST_SKIP() << "it needs nvcc and a GPU";
  expectTheProgramAgrees("nvcc -arch=native", GetParam());
}

INSTANTIATE_TEST_SUITE_P(Slow, CudaOnAGpu, testing::ValuesIn(programsForNvcc()));

}  // namespace
}  // namespace heddle::test
