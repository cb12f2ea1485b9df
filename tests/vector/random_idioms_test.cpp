// Random kernels of cooperating threads, on both engines, with both checkers, and on one and eight threads. The fibers
// and the full checker are the reference. HEDDLE_RANDOM_KERNELS=FIRST,COUNT picks others.

#include "vector/random_idioms.hpp"

#include "support/kernel_run.hpp"
#include "support/tiers.hpp"
#include "vector/random_cuda.hpp"
#include "vector/seeds.hpp"

namespace heddle::test {
namespace {

struct IdiomRun {
  Outcome outcome;
  std::string text;                  ///< What it printed, and then its findings.
  std::vector<std::uint32_t> words;  ///< Of `out` and `sums`.
};

/// A long run builds neighbouring seeds together, so that Clang reads the headers once for them all.
Program idiomProgramWith(std::uint64_t seed) {
  const std::uint64_t batch = std::getenv("HEDDLE_RANDOM_KERNELS") != nullptr ? 20 : 1;
  std::string text = RandomIdioms::prelude();
  for (std::uint64_t i = 0; i < batch; ++i) text += RandomIdioms(seed / batch * batch + i).source;
  return Program::fromSource(text, Language::Cuda, "idioms.cu").withBuildOption("-w");
}

IdiomRun runIdioms(std::uint64_t seed, Engine engine, unsigned threads, std::optional<Checker> checker) {
  const RandomIdioms kernel(seed);
  const Device device = emulator({.engine = engine, .threads = threads, .waitsForCompiler = true});
  Queue queue = device.createQueue();
  const auto bufferOf = [&](const auto& values, std::size_t leastBytes = 0) {
    const auto bytes = std::as_bytes(std::span(values));
    Buffer buffer = device.allocate(std::max(bytes.size(), leastBytes));
    queue.write(buffer.slice(0, bytes.size()), bytes).wait();
    return buffer;
  };
  std::vector<std::uint32_t> input(RandomIdioms::inputWords);
  for (std::uint32_t i = 0; i < input.size(); ++i) input[i] = RandomCuda::inputAt(i);
  const Buffer in = bufferOf(input);
  const Buffer part = bufferOf(std::span(input).first(RandomIdioms::writtenWords), in.size());
  const Buffer out = bufferOf(std::vector<std::uint32_t>(kernel.outputWords()));
  const Buffer sums = bufferOf(std::vector<std::uint32_t>(RandomIdioms::sumWords));
  const std::array addresses{in.address(), out.address()};

  IdiomRun run;
  Launch launch{.range = {.global = {kernel.threads(), 1, 1}, .local = Extent{kernel.block, 1, 1}},
                .arguments = {BufferArgument{in}, BufferArgument{part}, BufferArgument{out}, BufferArgument{sums},
                              ValueArgument::of(addresses), BufferArgument{bufferOf(addresses)}}};
  launch.print = [&](std::string_view text) { run.text += text; };
  if (checker) launch.checks = {.checker = *checker};
  run.outcome = queue.launch(device.build(idiomProgramWith(seed)).kernel(kernel.name), launch).outcome();
  for (const Finding& finding : run.outcome.findings) run.text += toString(finding);
  for (const Buffer& result : {out, sums}) {
    std::vector<std::uint32_t> words(result.size() / sizeof(std::uint32_t));
    queue.read(result, std::as_writable_bytes(std::span(words))).wait();
    run.words.insert(run.words.end(), words.begin(), words.end());
  }
  return run;
}

class RandomIdiomKernel : public testing::TestWithParam<std::uint64_t> {};

TEST_P(RandomIdiomKernel, HasTheSameBitsAndFindingsEveryWay) {
  const std::uint64_t seed = GetParam();
  SCOPED_TRACE(RandomIdioms(seed).source);
  const IdiomRun expected = runIdioms(seed, Engine::Fibers, 1, Checker::Full);
  // Only `Both` watches variables in so small a launch, and only `Auto` keeps the fast checker's results.
  for (const auto& [threads, checker] : {std::pair(1U, Checker::Both), {1U, Checker::Auto}, {8U, Checker::Auto}}) {
    const IdiomRun checked = runIdioms(seed, Engine::Auto, threads, checker);
    ASSERT_EQ(checked.text, expected.text) << checked.outcome.checker << " checker, threads: " << threads;
    ASSERT_TRUE(checked.words == expected.words) << checked.outcome.checker << " checker, threads: " << threads;
    if (checker == Checker::Both) RecordProperty("checker", checked.outcome.checker);
  }
  RecordProperty("verdict", hasError(expected.outcome.findings) ? "defective" : "sound");
  if (hasError(expected.outcome.findings)) return;

  const std::string printed = expected.text.substr(0, expected.text.find("idioms.cu"));
  for (const auto& [threads, engine] : {std::pair(8U, Engine::Fibers), {1U, Engine::Auto}, {8U, Engine::Auto}}) {
    const IdiomRun plain = runIdioms(seed, engine, threads, std::nullopt);
    ASSERT_EQ(plain.text, printed) << plain.outcome.engine << ", threads: " << threads;
    ASSERT_TRUE(plain.words == expected.words) << plain.outcome.engine << ", threads: " << threads;
    RecordProperty("engine", plain.outcome.engine);
  }
}

HEDDLE_INSTANTIATE_IN_TIERS(RandomIdiomKernel, chosenSeeds(120), 15, testing::PrintToStringParamName());

// Each has a call for each lane, with a result and a callee that count as varying.
INSTANTIATE_TEST_SUITE_P(SlowCallInLanes, RandomIdiomKernel, testing::Values(10703, 12444),
                         testing::PrintToStringParamName());

// Each has a stamp update in code that a region can no longer reach.
INSTANTIATE_TEST_SUITE_P(SlowDeadUpdate, RandomIdiomKernel, testing::Values(12701, 13136),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace heddle::test
