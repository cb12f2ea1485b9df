// Which kernels the vector engine takes, and the corners of those that it does.

#include "annotated_kernel.hpp"
#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

LaunchDescription launchOn(Engine engine, const std::string& local = "96") {
  return {.blocks = "3",
          .local = local,
          .arguments = {"float[4096]=random", "float[4096]=0"},
          .emulator = {.engine = engine}};
}

std::string cudaKernel(const std::string& body) {
  return "__global__ void k(const float* in, float* out) {\n"
         "const int me = threadIdx.x, i = blockIdx.x * blockDim.x + me; float v = in[i];\n" +
         body + "}";
}

void expectFibersResults(const std::string& body, const std::string& local = "96") {
  const KernelRun expected = runCuda(cudaKernel(body), launchOn(Engine::Fibers, local));
  const KernelRun actual = runCuda(cudaKernel(body), launchOn(Engine::Vector, local));
  EXPECT_EQ(actual.engine, "vector");
  EXPECT_EQ(actual.digests(), expected.digests()) << body;
  EXPECT_EQ(actual.printed, expected.printed) << body;
  EXPECT_EQ(actual.report(), expected.report()) << body;
}

TEST(VectorEngine, TakesTheTenKernelsAndTheFastCheckerPassesThem) {
  for (const AnnotatedKernel& kernel : AnnotatedKernel::allIn("bench/kernels")) {
    LaunchDescription options = kernel.smallLaunch();
    const KernelRun plain = run(options);
    EXPECT_EQ(plain.engine, "vector") << kernel.name();
    // Only under `Auto` do the fast checker's own results stay in the buffers.
    options.checks = {.checker = Checker::Auto};
    const KernelRun checked = run(options);
    EXPECT_EQ(checked.checker, "fast") << kernel.name() << ": " << checked.checkerReason;
    EXPECT_EQ(checked.digests(), plain.digests()) << kernel.name();
  }
}

TEST(VectorEngine, KeepsAllOfABiasedPointersOffset) {
  expectFibersResults(R"(const int first = 1000000000 + (v > 2);
    const unsigned node = 3000000000u + int(v * 999);
    v += (in - 2L * first)[2 * (first + int(v * 99))] + (in - 3000000000u)[node] + (in + (1L << 33))[i - (1L << 33)];
    if (me > 4) (out - first)[first + (i ^ 1)] = v + in[unsigned(i - 5)];)");
}

TEST(SlowVectorEngine, KeepsTheOrderOfFloatAtomicsAndPrints) {
  const std::string warpSum = "for (int o = 16; o > 0; o /= 2) v += __shfl_down_sync(~0u, v, o);\n";
  expectFibersResults("atomicAdd(out, v);");
  expectFibersResults("atomicAdd(out, v); atomicAdd(out, v * v); printf(\"%d\\n\", i);");
  expectFibersResults("for (int k = 0; k < me % 3; ++k) out[1 + i] = atomicAdd(out, v);");
  expectFibersResults("if (v < 0.5f) printf(\"%d %f\\n\", i, v);");
  expectFibersResults(warpSum + "if (me % 32 == 0) { atomicAdd(out, v); atomicAdd(out, v * v); }");
  expectFibersResults("__shared__ float s[3];" + warpSum + "if (me % 32 == 0) s[me / 32] = v; __syncthreads();" +
                      "v = me < 3 ? s[me] : 0; if (me < 32) {" + warpSum + "} if (me == 0) atomicAdd(out, v);");
}

TEST(SlowVectorEngine, GivesTheFibersFindingsAtBarriers) {
  for (const char* local : {"96", "7", "3,5"}) {
    expectFibersResults("if (me == 1) return;\n__syncthreads(); out[i] = 1;\n__syncthreads(); out[i + 999] = 2;",
                        local);
    expectFibersResults("if (me < 2) __syncthreads();\n__syncthreads();", local);
    expectFibersResults("for (int k = 0; k < 2; ++k)\nif (k == (me & 1)) __syncthreads();", local);
    expectFibersResults("assert(i != 2); __syncthreads(); out[i] = 1;", local);
    expectFibersResults("if (v < 2) __syncthreads(); out[i] = __syncthreads_count(v < 0.5f);", local);
  }
}

TEST(VectorEngine, ReachesMemoryPastIdleLanesThatWrapOrStray) {
  expectFibersResults("const unsigned at = i - 5u; if (at < 200) out[at] = in[at];");
  expectFibersResults("if (me > 3) out[i] = in[i - 4] + in[(unsigned char)(i + 250)];");
  expectFibersResults("const float* from = me % 3 == 0 ? nullptr : in; if (from) out[i] = from[me / (me % 3)];");
  expectFibersResults("out[i] = in[(me ^ (int)(in[0] * 60)) + 64] + ((const double*)in)[me ^ 5];");
}

TEST(SlowVectorEngine, ReadsAheadInARowOnlyWhatTheLoopWould) {
  const auto walk = [](const std::string& body) {
    expectFibersResults(
        "const int n = 17 + in[0] * 3; const float* row = in + 4096 - n - i % 64 * n;\n"
        "for (int c = 0; c < n; ++c) {" +
        body + "} out[i] = v;");
  };
  walk("v = v * 0.5f + row[c] * in[c];");
  walk("const float* own = me % 3 == 0 ? nullptr : row; if (own) v = v * 0.5f + own[c];");
  walk("if (row[c] > 0.9f) break; v = v * 0.5f + row[c];");
  walk("v = v * 0.5f + row[c] + row[n - 1 - c] + in[(unsigned char)(9 * i + c)];");
  walk("if (i < 150) out[301 + i * 20 + c] = out[300 + i * 20 + c] + row[c];");
}

TEST(VectorEngine, TakesWaitsAndPartialWarps) {
  expectFibersResults(
      "if (i == 200) atomicExch((int*)out, 1); while (atomicAdd((int*)out, 0) == 0) {} out[1 + i] = v;");
  expectFibersResults("if (me < 8) out[i] = __shfl_sync(0xFF, v, 0);");
  expectFibersResults("if (me & 1) out[i] = __shfl_sync(~0u, v, 0); else out[i] = -__shfl_sync(~0u, v, 1);");
}

TEST(VectorEngine, KeepsALaneThatPrintsInStepWithItsWarp) {
  expectFibersResults(R"(for (int round = 0; round < 2; ++round) {
    if (v < 2) out[round * 300 + i] = __uint_as_float(__activemask());
    const unsigned mask = __ballot_sync(~0u, v < 2);
    if (v < 2) { v = __shfl_sync(mask, v, 0); if (me == 5) printf("%d\n", i); } })");
}

TEST(VectorEngine, IndexesShortPrivateArraysAndScattersVectors) {
  expectFibersResults(R"(unsigned char p[5] = {5, 4, 3, 2, 1}; double q[3] = {1, 2, 3};
    if (me % 3) p[int(v * 5)] = me;
    q[me % 3] += v; out[i] = p[me % 5] + q[int(v * 3)];)");
  expectFibersResults(
      "((float2*)out)[i * 5 % 288] = {v, -v}; if (v < 0.5f) ((float3*)out)[300 + i * 7 % 288] = {v, 1, 2};");
}

TEST(VectorEngine, KeepsTheOrderOfAtomicsThroughArgumentsThatAreOneBuffer) {
  const Program program = Program::fromSource(R"(kernel void k(global int* a, global int* b) {
    atomic_add(a, 3); atomic_xor(b, get_global_id(0)); })",
                                              Language::OpenCL);
  int expected = 0;
  for (int i = 0; i < 1024; ++i) expected = (expected + 3) ^ i;
  const Device device = emulator({.engine = Engine::Vector, .threads = 4});
  Queue queue = device.createQueue();
  const Buffer word = device.allocate(sizeof(int));
  std::array<int, 1> value{};
  queue.write(word, std::as_bytes(std::span(value))).wait();
  queue
      .launch(device.build(program).kernel(), {.range = {.global = {1024, 1, 1}, .local = Extent{64, 1, 1}},
                                               .arguments = {BufferArgument{word}, BufferArgument{word}}})
      .wait();
  queue.read(word, std::as_writable_bytes(std::span(value))).wait();
  EXPECT_EQ(value[0], expected);
}

TEST(VectorEngine, SaysWhyItLeavesAKernelToTheFibers) {
  const std::string source =
      "__device__ float half(float x) { return x / 2; } __device__ float (*chosen)(float) = half;" +
      cudaKernel("out[i] = chosen(v);");
  EXPECT_THAT(refusalOf([&] { runCuda(source, launchOn(Engine::Vector)); }),
              mentions({"the vector engine cannot take 'k'", "a call through a pointer"}));
  EXPECT_EQ(runCuda(source, launchOn(Engine::Auto)).engine, "fibers");
}

}  // namespace
}  // namespace heddle::test
