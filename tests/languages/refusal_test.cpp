// What the emulator cannot run is refused by name, at its line.

#include <fmt/format.h>
#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

const LaunchDescription oneFloat{.kernel = "k", .global = "1", .arguments = {"float[1]=0"}};

/// The body is line 3.
std::string cudaRefusal(const std::string& body, const std::string& before = "") {
  return refusalOf([&] { runCuda(before + "\n__global__ void k(float* out) {\n" + body + "\n}", oneFloat); });
}

TEST(Refusal, ACompileErrorShowsClangsMessageWithTheLine) {
  EXPECT_THAT(refusalOf([] { runOpenCl("kernel void k(global float* out) {\n  *out = nope;\n}", oneFloat); }),
              mentions({"k.cl:2:10: error: use of undeclared identifier 'nope'", "*out = nope;"}));
  EXPECT_THAT(cudaRefusal("*out = 1"), mentions({"k.cu:3:9: error: expected ';'"}));
}

TEST(Refusal, PtxThatIsUnknownOrMalformed) {
  const std::map<std::string, std::string> reasons{
      {"frobnicate.b32 %0, %0;", "'frobnicate.b32'"},
      {"add.sideways.s32 %0, %0, 1;", "'add.sideways.s32'"},
      {"stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%0};", "-arch=sm_90"},
      {"tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;", "Blackwell"},
      {"mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0};", "sparse"},
      {"add.s32 %0, %0;", "too few operands"},
      {"mov.u32 %0, %%nothing;", "'%nothing'"},
      {"bra elsewhere;", "'elsewhere'"},
      {"v_add_u32 %0, %0, 1", "AMD's assembly"}};
  std::string source;
  unsigned line = 0;
  for (const auto& [text, reason] : reasons)
    source += fmt::format("__global__ void k{}(int* out) {{ asm volatile(\"{}\" : \"+r\"(*out)); }}\n", ++line, text);
  line = 0;
  for (const auto& [text, reason] : reasons) {
    const LaunchDescription options{.kernel = fmt::format("k{}", ++line), .global = "1", .arguments = {"int[1]=0"}};
    EXPECT_THAT(refusalOf([&] { runCuda(source, options); }), mentions({fmt::format("k.cu:{}:", line), reason}));
  }
}

TEST(Refusal, TextureReferences) {
  EXPECT_THAT(cudaRefusal("*out = tex1Dfetch(old, 0);", "texture<float, 1, cudaReadModeElementType> old;"),
              mentions({"k.cu:3:", "texture references"}));
}

TEST(Refusal, AmdsMatricesOfAnotherArchitecture) {
  EXPECT_THAT(refusalOf([] {
                runHip(
                    "using two = float __attribute__((ext_vector_type(2)));\n__global__ void k(float* out) {\n"
                    "*out = __builtin_amdgcn_mfma_f32_16x16x8_xf32(two(), two(), {}, 0, 0, 0)[0]; }",
                    oneFloat);
              }),
              mentions({"k.hip:3:", "mfma", "--offload-arch=gfx942"}));
}

TEST(SlowRefusal, AFunctionWithNoBody) {
  EXPECT_THAT(cudaRefusal("*out = elsewhere();", "__device__ float elsewhere();"),
              mentions({"k.cu:3:", "'elsewhere'"}));
}

TEST(Refusal, DoesNotTouchTheFilesOtherKernels) {
  const KernelRun result =
      runCuda("__global__ void other() { asm volatile(\"frobnicate;\"); }\n__global__ void k(float* out) { *out = 2; }",
              oneFloat);
  EXPECT_THAT(result.get<float>(), testing::ElementsAre(2));
}

TEST(Refusal, OnlyANameGoesIntoTheSourceAndOnlyKnownOptionsToTheCompiler) {
  LaunchDescription options = oneFloat;
  options.kernel = "k<int>; } int x; { <>";
  EXPECT_THAT(refusalOf([&] { runCuda("template <class T> __global__ void k(T*) {}", options); }),
              mentions({"not the name of a template instance"}));
  options = oneFloat;
  options.buildOptions = {"-fplugin=x.so"};
  EXPECT_THAT(refusalOf([&] { runOpenCl("kernel void k(global float* out) {}", options); }),
              mentions({"does not know the build option '-fplugin=x.so'"}));
}

}  // namespace
}  // namespace heddle::test
