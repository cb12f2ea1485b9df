// Projects that build unchanged under `heddle env`, and their tests under `heddle exec`.

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

constexpr const char* fillsByCount = R"(
  __global__ void fill(int* out) { out[threadIdx.x] = 1; }
  void fillFour(int threads) { int* out; cudaMalloc(&out, 16); fill<<<1, threads>>>(out); cudaFree(out); })";

TEST(SlowProject, CudaBuildsThroughCmakeAndAFindingFailsItsCtestTest) {
  writeScratch("a project/include/fill.h", fillsByCount);
  writeScratch("a project/fill.cu", "#include <fill.h>");
  writeScratch("a project/main.cpp", R"(#include <cublas_v2.h>
    #include <cuda_fp8.h>
    #include <cuda_runtime.h>
    #include <cstdlib>
    void fillFour(int threads);
    int main(int, char** words) { fillFour(std::atoi(words[1])); return cudaDeviceSynchronize() + (float(__half(2)) != 2); })");
  writeScratch("a project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(app LANGUAGES CXX CUDA)
    find_package(CUDAToolkit 12 REQUIRED)
    add_library(kernels SHARED fill.cu)
    target_include_directories(kernels PRIVATE include)
    set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES "70;90")
    add_executable(app main.cpp)
    target_link_libraries(app kernels CUDA::cudart CUDA::cublas)
    enable_testing()
    add_test(NAME fits COMMAND app 4)
    add_test(NAME overruns COMMAND app 5))");
  const CommandResult built = shell("heddle env -- cmake -S 'a project' -B b && cmake --build b && ctest --test-dir b");
  ASSERT_EQ(built.status, 0) << built.out << built.err;
  const CommandResult checked = shell("heddle exec --check -- ctest --test-dir b --output-on-failure");
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, mentions({"1 tests failed out of 2", "overruns (Failed)", "out-of-bounds write"}));
  EXPECT_THAT(checked.err, mentions({"has failed the test", "app 5'"}));
}

TEST(SlowProject, CudaBuildsThroughCmakesOlderModule) {
  writeScratch("my-project/main.cu", std::string(fillsByCount) + "int main() { fillFour(COUNT); }");
  writeScratch("my-project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(app CXX)
    find_package(CUDA REQUIRED)
    cuda_add_executable(app main.cu))");
  const CommandResult built =
      shell("heddle env -- cmake -S my-project -B b -DCMAKE_CXX_FLAGS='-O2 -DCOUNT=5' && cmake --build b");
  ASSERT_EQ(built.status, 0) << built.out << built.err;
  EXPECT_THAT(shell("heddle exec --check -- b/app").err, HasSubstr("out-of-bounds write"));
}

TEST(SlowProject, HipBuildsAsALanguageAndAsAPackage) {
  const std::string source = R"(#include <hip/hip_runtime.h>
    __global__ void lanes() { printf("%d\n", warpSize); }
    int main() { lanes<<<1, 1, 0, hipStreamDefault>>>(); return hipDeviceSynchronize(); })";
  writeScratch("main.hip", source);
  writeScratch("main.cpp", source);
  writeScratch("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(app LANGUAGES CXX HIP)
    add_executable(language main.hip)
    set_target_properties(language PROPERTIES HIP_ARCHITECTURES gfx1100)
    find_package(hip REQUIRED)
    add_executable(package main.cpp)
    find_package(hipblas REQUIRED)
    target_link_libraries(package hip::device roc::hipblas))");
  const CommandResult result = shell(
      "heddle env -- cmake -B b -DCMAKE_CXX_COMPILER=hipcc >&2 && cmake --build b >&2 && b/language && b/package");
  EXPECT_EQ(result.out, "32\n64\n") << result.err;
}

TEST(SlowProject, AFindingFailsTheGoogleTestThatMadeIt) {
  writeScratch("fill.cu", fillsByCount);
  writeScratch("tests.cpp", R"(#include <gtest/gtest.h>
    void fillFour(int threads);
    TEST(Fill, Overruns) { fillFour(5); }
    TEST(Fill, Fits) { fillFour(4); }
    TEST(Fill, OverrunsAgain) { fillFour(6); })");
  ASSERT_EQ(shell("heddle cc fill.cu tests.cpp -lgtest_main -lgtest -o tests").err, "");
  const CommandResult result = shell("heddle exec --check --json -- ./tests");
  EXPECT_THAT(result.err, mentions({"[       OK ] Fill.Fits", "[  FAILED  ] Fill.Overruns ", "2 FAILED TESTS"}));
  EXPECT_EQ(nlohmann::json::parse(result.out).at("failed_tests"),
            (nlohmann::json{"Fill.Overruns", "Fill.OverrunsAgain"}));
}

TEST(Project, TheShellGetsTheToolkitsVariables) {
  const CommandResult result = shell(
      R"sh(PATH="$PATH:/it's \$here" && eval "$(heddle env)" && nvcc --version && hipconfig --platform && echo "$PATH")sh");
  EXPECT_THAT(result.out, mentions({"release 12.9", "amd", ":/it's $here\n"})) << result.err;
  EXPECT_EQ(shell("heddle env -- sh -c 'test -f \"$CUDA_HOME/include/cuda_runtime.h\" && exit 7'").status, 7);
}

TEST(SlowProject, TheArchitectureSetsMacrosAndLimits) {
  writeScratch("app.cu", R"(
    #if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
    __device__ double atomicAdd(double*, double) { return 0; }
    #endif
    __device__ double sum;
    __global__ void k() {
      atomicAdd(&sum, 1.0);
    #ifdef __CUDA_ARCH__
      printf("%d %g ", __CUDA_ARCH__, sum);
    #endif
    }
    int main() {
      cudaDeviceProp gpu;
      k<<<1, 1>>>();
      cudaGetDeviceProperties(&gpu, 0);
      printf("%d.%d %zu", gpu.major, gpu.minor, gpu.sharedMemPerBlockOptin >> 10);
    })");
  for (const auto& [flags, printed] : std::map<std::string, std::string>{
           {"-arch=sm_52", "520 0 5.2 48"},
           {"-gencode arch=compute_75,code=sm_75 -gencode=arch=compute_120,code=[sm_120]", "750 1 7.5 64"},
           {"-arch=sm_90a", "900 1 9.0 227"},
           {"-arch=native", "800 1 8.0 227"}})
    EXPECT_EQ(shell("heddle cc app.cu -o app " + flags + " && ./app").out, printed) << flags;
}

TEST(SlowProject, CFilesCallTheRuntimeOnSeveralDevices) {
  writeScratch("app.c", R"(#include <cuda_runtime.h>
    #include <stdio.h>
    int main(void) {
      int count, value = 42, *on[2];
      cudaGetDeviceCount(&count);
      for (int i = 0; i < 2; ++i) if (cudaSetDevice(i) || cudaMalloc((void**)&on[i], 4)) return 3;
      cudaMemcpy(on[0], &value, 4, cudaMemcpyHostToDevice);
      cudaMemcpyPeer(on[1], 1, on[0], 0, 4);
      value = 0;
      cudaMemcpy(&value, on[1], 4, cudaMemcpyDefault);
      printf("%d %d", count, value);
      cudaIpcMemHandle_t handle;
      return count == 3 && cudaIpcGetMemHandle(&handle, on[0]);
    })");
  ASSERT_EQ(shell("heddle cc app.c -o app").err, "");
  EXPECT_EQ(shell("heddle exec --devices 2 -- ./app").out, "2 42");
  EXPECT_THAT(shell("heddle exec -- ./app").err, mentions({"there is no device 1", "--devices"}));
  const CommandResult refused = shell("heddle exec --devices 3 -- ./app");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, mentions({"app.c:13", "cudaIpcGetMemHandle", "does not support"}));
}

TEST(SlowProject, ATrapHasAnotherCodeThanAnAssertion) {
  writeScratch("app.cu", R"(__global__ void k(int how) { assert(how == 1); __trap(); }
    int main(int count, char**) { k<<<1, 1>>>(count); printf("%d ", cudaDeviceSynchronize()); })");
  EXPECT_EQ(shell("heddle cc app.cu -o app && ./app; ./app assert").out, "719 710 ");
}

TEST(SlowProject, EachThreadMayHaveADefaultStreamOfItsOwn) {
  writeScratch("app.cu", R"(#include <thread>
    __global__ void set(int* p) { *p = 1; }
    int main() {
      int* p;
      cudaMalloc(&p, 4);
      for (int i = 0; i < 2; ++i) std::thread([=] { set<<<1, 1>>>(p); }).join();
      cudaFree(p);
    })");
  EXPECT_EQ(shell("heddle cc app.cu -o app && heddle exec --check -- ./app").status, 0);
  EXPECT_THAT(shell("heddle cc --default-stream per-thread app.cu -o app && heddle exec --check -- ./app").err,
              HasSubstr("data race between commands"));
}

TEST(Project, ExecLimitsItsChecksExploresAndShowsProgress) {
  writeScratch("app.cu", R"(#include <unistd.h>
    __device__ int last;
    __global__ void k() { atomicExch(&last, blockIdx.x); }
    int main(int count, char**) {
      int winner;
      for (int i = 0; i < 5; ++i) k<<<2, 1>>>();
      cudaMemcpyFromSymbol(&winner, last, 4);
      while (count > 1 && system("grep -q 'after 2 s' log") != 0) usleep(50000);
      return winner != 1;
    })");
  ASSERT_EQ(shell("heddle cc app.cu -o app").err, "");
  EXPECT_THAT(shell("heddle exec --check --launches 2 -- ./app").err, HasSubstr("2 of 5 launches checked"));
  EXPECT_THAT(shell("heddle exec --check --launches 3-5 -- ./app").err, HasSubstr("3 of 5 launches checked"));
  EXPECT_THAT(shell("heddle exec --check --launches 6-7 -- ./app").err, HasSubstr("--launches begins at 6"));
  const CommandResult explored = shell("heddle exec --explore 1 -- ./app");
  EXPECT_EQ(explored.status, 1);
  EXPECT_THAT(explored.err, mentions({"depends on the schedule", "replay with: --schedule reverse"}));
  EXPECT_THAT(shell("timeout 60 heddle exec --progress -- ./app wait 2> log; cat log").out,
              mentions({"launches ended", "0 errors so far"}));
}

}  // namespace
}  // namespace heddle::test
