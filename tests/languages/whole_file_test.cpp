// Files as their authors keep them: with host code, missing headers, and any editor's encoding.

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;

const LaunchDescription threeInts{.global = "3", .arguments = {"int[3]=iota"}};

constexpr const char* tutorial = R"(
#include <chrono>
#include <complex>
#include <iostream>
#include <memory>
#include <random>
#include <vector>
#include "cuda_runtime.h"
#include "device_launch_parameters.h"
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { std::cerr << cudaGetErrorString(e); exit(1); } } while (0)
__constant__ int unused[4];
template <class T> __global__ void twice(T* out) { out[threadIdx.x] *= 2; }
int main() {
  std::vector<int> host(3, 1);
  int* device;
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  CHECK(cudaMalloc(&device, 12));
  CHECK(cudaMemcpyToSymbol(unused, host.data(), 12));
  cudaEvent_t start;
  cudaEventCreate(&start);
  cudaEventRecord(start);
  twice<<<dim3(1, 1), min(3, properties.warpSize)>>>(device);
  CHECK(cudaMemcpy(host.data(), device, 12, cudaMemcpyDeviceToHost));
  std::cout << host[0] << std::endl;
  return cudaFree(device);
})";

TEST(WholeFile, ACudaTutorialIsAccepted) {
  const KernelRun result = runCuda(tutorial, threeInts);
  EXPECT_THAT(result.get(), ElementsAre(0, 2, 4));
  EXPECT_EQ(result.log, "");
}

TEST(SlowWholeFile, AHipTutorialIsAccepted) {
  const KernelRun result = runHip(R"(#include <hip/hip_runtime.h>
    #include <iostream>
    template <class T, int N> __global__ void add(T* out) { HIP_DYNAMIC_SHARED(int, unused) out[hipThreadIdx_x] += N; }
    int main() {
      int* device;
      hipDeviceProp_t properties;
      if (hipGetDeviceProperties(&properties, 0) != hipSuccess || hipMalloc(&device, 12)) std::cout << properties.gcnArchName;
      hipLaunchKernelGGL(HIP_KERNEL_NAME(add<int, 5>), dim3(1), dim3(3), 0, 0, device);
      return hipDeviceSynchronize();
    })",
                                  threeInts);
  EXPECT_THAT(result.get(), ElementsAre(5, 6, 7));
  EXPECT_EQ(result.log, "");
}

TEST(SlowWholeFile, NoToolkitIsUsedEvenIfOneIsAtHand) {
  // Clang looks for a toolkit through CUDA_PATH and beside a ptxas on the PATH.
  for (const char* file :
       {"include/cuda_runtime.h", "include/cuda.h", "bin/ptxas", "nvvm/libdevice/libdevice.10.bc", "lib64/stub"}) {
    writeScratch(std::string("toolkit/") + file, "#error a toolkit's file was read\n");
  }
  writeScratch("main.cu", tutorial);
  const CommandResult result = shell(
      "chmod +x toolkit/bin/ptxas; CUDA_PATH=$PWD/toolkit PATH=$PWD/toolkit/bin:$PATH HEDDLE_CACHE=cache "
      "heddle run main.cu --global 3 --arg 'int[3]=iota' --dump out");
  EXPECT_EQ(result.out, "out = 0, 2, 4\n") << result.err;
  // Each entry of the cache lists the files that its compile read.
  EXPECT_EQ(
      shell("grep -l iostream cache/*/*.entry | wc -l; grep -l -e /usr/local/cuda -e toolkit/ cache/*/*.entry").out,
      "1\n");
}

TEST(WholeFile, AMissingHeaderThatOnlyHostCodeNeedsIsAWarning) {
  const KernelRun result = runCuda(R"(#include <helper_cuda.h>
    #include "timer.h"
    static StopWatch* watch;
    __global__ void k(int* out) { out[threadIdx.x] += 1; }
    int main() { Timer timer; checkCudaErrors(cudaDeviceReset()); watch->stop(); })",
                                   threeInts);
  EXPECT_THAT(result.get(), ElementsAre(1, 2, 3));
  EXPECT_THAT(result.log, mentions({"k.cu:1: warning: 'helper_cuda.h' file not found", "k.cu:2: warning: 'timer.h'"}));
}

TEST(WholeFile, AMissingHeaderIsFoundBehindMacrosAndLineDirectives) {
  const KernelRun result = runOpenCl(R"(#define QUOTED(name) #name
    #include QUOTED(pasted.h)
    #line 1 "generated.cl.in"
    #include "it's gone.h"
    kernel void k(global int* out) { out[get_global_id(0)] += 1; })",
                                     threeInts);
  EXPECT_THAT(result.get(), ElementsAre(1, 2, 3));
  EXPECT_THAT(result.log, mentions({"warning: 'pasted.h'", "generated.cl.in:1: warning: 'it's gone.h'"}));
}

TEST(WholeFile, NoOtherErrorIsTakenForAMissingHeader) {
  const Program program = Program::fromSource("#error 'quoted' first\nkernel void k() {}", Language::OpenCL)
                              .withBuildOption("-Wfatal-errors");
  EXPECT_THAT(refusalOf([&] { (void)emulator().build(program); }),
              testing::AllOf(mentions({"'quoted' first"}), testing::Not(mentions({"taken as empty"}))));
}

TEST(WholeFile, AMissingHeaderThatTheKernelNeedsIsAnError) {
  EXPECT_THAT(
      refusalOf([] { runCuda("#include \"sizes.h\"\n__global__ void k(int* out) { out[0] = TILE; }", threeInts); }),
      mentions({"'sizes.h' file not found", "k.cu:2:", "TILE"}));
}

TEST(SlowWholeFile, AKernelNeverFallsBackFromWhatWasLeftOut) {
  for (const std::string helpers :
       {"template <class T> __device__ T act(T x) { return x; }\ntemplate <> __device__ whole act<whole>(whole x) { "
        "return 2 * x; }",
        "__device__ long act(long x) { return x; }\n__device__ whole act(whole x) { return 2 * x; }",
        "template <class T> struct By { enum { n = 1 }; };\ntemplate <> struct By<whole> { enum { n = 2 }; };\n#define "
        "act(x) By<int>::n"}) {
    EXPECT_THAT(refusalOf([&] {
                  runCuda("#include \"types.h\"\n" + helpers + "\n__global__ void k(int* out) { *out = act(*out); }",
                          threeInts);
                }),
                mentions({"'types.h' file not found", "whole"}));
  }
}

TEST(WholeFile, AnyEditorsSavingGivesTheSameResult) {
  writeScratch("dossier d'été/mes valeurs.h", "\xEF\xBB\xBF#define STEP \\\r\n 4\r\n");
  LaunchDescription options = threeInts;
  options.file =
      writeScratch("dossier d'été/-noyau $(x).cl",
                   "\xEF\xBB\xBF// \xE8\xA1\x8C\xE5\x88\x97 and Latin-1: \xE9\r\n#include \"mes valeurs.h\"\r\nkernel "
                   "void k(global int* out) {\r\n  out[get_global_id(0)] += STEP;\r\n}");
  EXPECT_THAT(run(options).get(), ElementsAre(4, 5, 6));
}

TEST(WholeFile, ACarriageReturnAloneEndsALine) {
  writeScratch("k.cu",
               "#include <absent.h>\r// The host's.\rvoid host() {\r  absent();\r}\r"
               "__global__ void k(int* out) {\r  out[1] = 0;  // heddle: allow(out-of-bounds)\r  out[2] = 0;\r}\r");
  const CommandResult result = shell("heddle check k.cu --global 1 --arg 'int[1]=0'");
  EXPECT_THAT(result.err, mentions({"k.cu:8:", "8 |   out[2] = 0;\n"}));
  EXPECT_THAT(result.err, testing::Not(mentions({"k.cu:7:"})));
}

TEST(WholeFile, ATemplateThatOnlyHostCodeNamesAsksForItsInstance) {
  const std::string source = R"(#include <framework.h>
    template <class T> __global__ void twice(T* out) { out[threadIdx.x] *= 2; }
    Tensor call(Tensor a) { twice<<<1, 3>>>(a.data<int>()); })";
  const auto runOne = [&](const char* kernel) {
    return runCuda(source, {.kernel = kernel, .global = "3", .arguments = {"int[3]=iota"}});
  };
  EXPECT_THAT(runOne("twice<int>").get(), ElementsAre(0, 2, 4));
  EXPECT_THAT(refusalOf([&] { runOne("twice"); }), mentions({"name an instance, such as 'twice<float>'"}));
  for (const char* wrong : {"thrice<int>", "twice<whole>", "twice<int, 2>"}) {
    EXPECT_THAT(refusalOf([&] { runOne(wrong); }),
                testing::AllOf(mentions({"<kernel name>"}), testing::Not(mentions({"Tensor"}))));
  }
  // The name is right here, and the template's own error is the cause.
  EXPECT_THAT(refusalOf([] {
                runCuda("#include <framework.h>\ntemplate <class T> __global__ void k(View<T> all) {}",
                        {.kernel = "k<int>", .global = "1"});
              }),
              mentions({"'View'"}));
  // With no template, the code that was left out may be the kernel.
  EXPECT_THAT(refusalOf([] { runCuda("#include <framework.h>\nKERNEL void k(int* out) {}", threeInts); }),
              mentions({"unknown type name 'KERNEL'"}));
}

TEST(WholeFile, OneKernelsUnknownTypeLeavesTheOthers) {
  const std::string source = R"(__global__ void good(int* out) { *out = 1; }
    template <int N = 1> __global__ void __launch_bounds__(32) inSignature(Mystery* p) {}
    __global__ void inBody(int* out) { Riddle r; }
    int main() { inSignature<<<1, 1>>>(nullptr); })";
  const auto runOne = [&](const char* kernel) {
    return runCuda(source, {.kernel = kernel, .global = "1", .arguments = {"int[1]=0"}});
  };
  const KernelRun good = runOne("good");
  EXPECT_EQ(good.get(), std::vector{1});
  EXPECT_EQ(std::ranges::count(good.log, '\n'), 1) << good.log;
  EXPECT_THAT(refusalOf([&] { runOne("inSignature"); }), mentions({"unknown type name 'Mystery'"}));
  EXPECT_THAT(refusalOf([&] { runOne("inBody"); }), mentions({"unknown type name 'Riddle'"}));
}

}  // namespace
}  // namespace heddle::test
