// Takes correct kernels, removes one barrier, fence, atomic or guard at a time, and requires a finding.

#include <regex>

#include "annotated_kernel.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

struct Mutation {
  const char* pattern;
  const char* replacement;
};

constexpr std::array mutations{
    Mutation{R"(barrier\(CLK_\w+\);|__syncthreads\(\);|__syncwarp\(\);|__threadfence\(\);)", ";"},
    Mutation{"CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"},
    Mutation{"CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE"},
    Mutation{R"(__threadfence\(\))", "__threadfence_block()"},
    Mutation{R"(atomic_inc\(&(.*)\);)", "++$1;"},
    Mutation{R"(atomic_add\(&([^,]*), (.*)\);)", "$1 += $2;"},
    Mutation{R"(atomicExch\(&([^,]*), (.*)\);)", "$1 = $2;"},
    Mutation{R"(if \((g >= n|x >= width \|\| y >= height|threadIdx.x != 0)\) return;)", ";"},
    Mutation{R"(if \((l < \d|me < span|l \+ d < live|t < d|other > me|blockIdx.x > 0|keep != 0.0f)\))", ""},
    Mutation{R"((g < n|me >= back|l > 0) \?)", "true ?"},
};

std::vector<AnnotatedKernel> correctKernels() {
  std::vector<AnnotatedKernel> kernels = AnnotatedKernel::allIn("bench/kernels");
  std::ranges::copy(AnnotatedKernel::allIn("tests/cases"), std::back_inserter(kernels));
  std::erase_if(kernels, [](const AnnotatedKernel& kernel) {
    const std::string source = readFile(kernel.launch().file);
    const auto applies = [&](const Mutation& mutation) {
      return std::regex_search(source, std::regex(mutation.pattern));
    };
    // That one has a barrier which it does not need.
    return kernel.name() == "struct_padding" || kernel.field("expect") != "clean" ||
           std::ranges::none_of(mutations, applies);
  });
  return kernels;
}

class Mutant : public testing::TestWithParam<AnnotatedKernel> {};

TEST_P(Mutant, IsFoundOut) {
  cli::LaunchOptions options = GetParam().smallLaunch();
  options.checks.emplace();
  ASSERT_THAT(run(options).findings, testing::IsEmpty());

  const std::filesystem::path original = options.file;
  const std::string source = readFile(original);
  for (const Mutation& mutation : mutations) {
    const std::regex pattern(mutation.pattern);
    for (std::sregex_iterator match(source.begin(), source.end(), pattern), end; match != end; ++match) {
      const std::string mutant =
          source.substr(0, match->position()) + match->format(mutation.replacement) + match->suffix().str();
      options.file = writeScratch(original.filename(), mutant);
      EXPECT_THAT(run(options).findings, testing::Not(testing::IsEmpty())) << mutant;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Mutant, testing::ValuesIn(correctKernels()),
                         [](const auto& info) { return info.param.name(); });

}  // namespace
}  // namespace heddle::test
