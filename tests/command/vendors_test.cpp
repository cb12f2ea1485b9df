// How the vendors' libraries are found and called, with mocks that the tests build.

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

/// A library of this C code, in which the other functions only succeed.
void buildMock(const std::string& file, std::string code, const std::string& others) {
  std::istringstream names(others);
  for (std::string name; names >> name;) code += "\nint " + name + "() { return 0; }";
  writeScratch("mock.c", "#include <stdio.h>\n#include <string.h>\n" + code);
  ASSERT_EQ(shell("mkdir -p lib && cc -w -shared -fPIC mock.c -o lib/" + file).err, "");
}

/// It prints its options, and makes code only for a real architecture.
void buildNvrtc(int major, int oldest) {
  buildMock(fmt::format("libnvrtc.so.{}", major),
            fmt::format("enum {{ major = {}, oldest = {} }};", major, oldest) + R"(
    static long size;
    int nvrtcVersion(int* a, int* b) { *a = major, *b = 0; return 0; }
    int nvrtcGetNumSupportedArchs(int* n) { *n = 2; return 0; }
    int nvrtcGetSupportedArchs(int* list) { list[0] = oldest, list[1] = 90; return 0; }
    int nvrtcCompileProgram(void* p, int n, char** options) {
      while (n--) fprintf(stderr, "NVRTC %d got %s\n", major, options[n]), size += strstr(options[n], "=sm_") != 0;
      return 0;
    }
    int nvrtcGetLoweredName(void* p, char* name, char** lowered) { *lowered = name; return 0; }
    int nvrtcGetCUBINSize(void* p, long* n) { *n = size; return 0; })",
            "nvrtcCreateProgram nvrtcDestroyProgram nvrtcAddNameExpression nvrtcGetProgramLogSize nvrtcGetProgramLog "
            "nvrtcGetCUBIN");
}

TEST(Vendors, NvrtcIsOneThatKnowsTheGpuAndGetsItsArchitectureWhateverThePath) {
  buildMock("libcuda.so.1", R"(
    int cuDeviceGetCount(int* n) { *n = 1; return 0; }
    int cuDeviceGetAttribute(int* value, int what) { *value = what == 75 ? 7 : what == 76 ? 0 : what == 10 ? 32 : 1024; return 0; })",
            "cuInit cuDeviceGet cuDeviceGetName cuDeviceTotalMem_v2 cuDevicePrimaryCtxRetain cuCtxSetCurrent "
            "cuMemAlloc_v2 cuMemFree_v2 "
            "cuMemHostAlloc cuMemFreeHost cuMemsetD8Async cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 "
            "cuMemcpyDtoDAsync_v2 cuStreamCreate "
            "cuStreamDestroy_v2 cuStreamSynchronize cuCtxSynchronize cuEventCreate cuEventDestroy_v2 cuEventRecord "
            "cuEventSynchronize "
            "cuEventElapsedTime cuModuleLoadData cuModuleUnload cuModuleGetFunction cuModuleGetGlobal_v2 "
            "cuLaunchKernel cuGetErrorName "
            "cuFuncSetAttribute");
  buildNvrtc(13, 75);
  buildNvrtc(12, 70);
  writeScratch("k.cu", "#include <cuda_runtime.h>\n__global__ void k() {}");
  const std::string run =
      "mkdir -p research && cp k.cu research && HEDDLE_CACHE=cache HEDDLE_HIP_LIBRARY=none LD_LIBRARY_PATH=lib "
      "heddle run research/k.cu --global 1 --device hip:0 ";
  const CommandResult result = shell(run);
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, mentions({"NVRTC 12 got --gpu-architecture=sm_70", "research"}));
  // NVRTC refuses the GNU dialects.
  for (const std::string option : {"-std=", "--std="}) {
    EXPECT_THAT(shell(run + "--build-options hip=" + option + "gnu++20").err,
                testing::AllOf(mentions({"got " + option + "c++20"}), testing::Not(mentions({"gnu++"}))));
  }
  EXPECT_THAT(shell(run + "--build-options hip=-arch=compute_70").err, mentions({"made no machine code"}));
  EXPECT_THAT(
      shell("rm lib/libnvrtc.so.12 && HEDDLE_NVRTC_LIBRARY=libnvrtc.so.13 LD_LIBRARY_PATH=lib heddle devices").out,
      mentions({"NVRTC 13.0 cannot compile", "sm_70"}));
}

TEST(Vendors, Rocm7IsFoundWithTheCompilerBesideIt) {
  if (std::string_view(HEDDLE_AMD_STAND_IN).empty()) GTEST_SKIP() << "this build has no ROCm";
  const std::string place = "mkdir -p rocm/lib && cp '" HEDDLE_AMD_STAND_IN "' rocm/lib/libamdhip64.so.7 && ";
  buildMock(
      "libhiprtc.so",
      "int hiprtcCompileProgram() { return 1; } int hiprtcGetProgramLogSize(void* p, long* n) { *n = 0; return 0; }",
      "hiprtcCreateProgram hiprtcDestroyProgram hiprtcAddNameExpression hiprtcGetLoweredName hiprtcGetProgramLog "
      "hiprtcGetCodeSize hiprtcGetCode");
  writeScratch("k.hip", "__global__ void k() {}");
  for (const char* way : {"LD_LIBRARY_PATH=rocm/lib", "ROCM_PATH=rocm"}) {
    EXPECT_THAT(
        shell(place + "cp lib/libhiprtc.so rocm/lib && " + way + " heddle run k.hip --global 1 --device hip:0").err,
        mentions({"rocm/lib/libhiprtc.so) failed"}))
        << way;
  }
}

TEST(Vendors, AnOpenClDriverThatFailsToLoadIsReported) {
  buildMock("libneeded.so", "", "needed");
  ASSERT_EQ(shell("cc -shared -Wl,--no-as-needed -Llib -lneeded -o driver.so && mkdir -p vendors && echo "
                  "$PWD/driver.so >vendors/broken.icd")
                .err,
            "");
  const std::string listed = "OCL_ICD_VENDORS=vendors heddle ";
  EXPECT_THAT(
      shell(listed + "devices").out,
      mentions({"opencl: unavailable: the driver that vendors/broken.icd lists failed to load", "libneeded.so"}));
  const nlohmann::json beside =
      nlohmann::json::parse(shell("cp /etc/OpenCL/vendors/* vendors; " + listed + "devices --json").out);
  EXPECT_THAT(beside["failed_drivers"].dump(), mentions({"broken.icd", "libneeded.so"}));
}

TEST(Vendors, SarifHasItsSchemaAndDescribesItsRules) {
  writeScratch("k.cl", "kernel void k(global int* x) { x[1] = 0; }");
  shell("heddle check k.cl --global 1 --arg 'int[1]=0' --sarif log.sarif");
  const nlohmann::json log = nlohmann::json::parse(readFile(scratchFolder() / "log.sarif"));
  EXPECT_THAT(log["$schema"].get<std::string>(), testing::EndsWith("sarif-schema-2.1.0.json"));
  EXPECT_EQ(log["runs"][0]["tool"]["driver"]["rules"][3]["id"], "out-of-bounds");
  EXPECT_THAT(log["runs"][0]["tool"]["driver"]["rules"][3]["shortDescription"].dump(),
              mentions({"outside the object"}));
}

}  // namespace
}  // namespace heddle::test
