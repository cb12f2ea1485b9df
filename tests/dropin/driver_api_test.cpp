// The driver API and NVRTC, and HIP's modules and hiprtc.

#include "support/command.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

/// Builds a program of host code with this body, and runs it checked. `OK(call)` prints a code that is not 0.
CommandResult runHostCode(const std::string& headers, const std::string& body, const std::string& file = "host.cu") {
  writeScratch(file, headers + R"(
#include <cstdio>
#include <string>
#define OK(call) if (int code = (call)) printf("%d from %s\n", code, #call)
int main() {
)" + body + "\n}");
  return shell("cp '" HEDDLE_SOURCE_DIR "/tests/command/data/module.ptx' . && heddle cc " + file +
               " && heddle exec --check -- ./a.out");
}

CommandResult runWithContext(const std::string& body) {
  return runHostCode("#include <cuda.h>\n#include <cuda_runtime.h>\n#include <nvrtc.h>", R"(
  CUcontext context; CUmodule module; CUfunction function; CUdeviceptr data;
  float host[4] = {1, 2, 3, 4};
  OK(cuInit(0)); OK(cuDevicePrimaryCtxRetain(&context, 0)); OK(cuCtxPushCurrent(context));
  OK(cuMemAlloc(&data, sizeof host)); OK(cuMemcpyHtoD(data, host, sizeof host));
  const auto launch = [&](int n) {
    void* arguments[] = {&data, &n};
    OK(cuLaunchKernel(function, 1, 1, 1, 8, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cudaMemcpy(host, (void*)data, sizeof host, cudaMemcpyDeviceToHost));
    printf("%g %g %g %g\n", host[0], host[1], host[2], host[3]);
  };)" + body);
}

TEST(DriverApi, LoadsPtxAndSharesTheRuntimesMemory) {
  const CommandResult result = runWithContext(R"(
    OK(cuModuleLoad(&module, "module.ptx")); OK(cuModuleGetFunction(&function, module, "scale"));
    CUdeviceptr weights; size_t bytes; const float five = 5;
    OK(cuModuleGetGlobal(&weights, &bytes, module, "weights")); OK(cuMemcpyHtoD(weights + 4, &five, 4));
    launch(3);
    printf("%zu %d\n", bytes, cuModuleGetFunction(&function, module, "absent") == CUDA_ERROR_NOT_FOUND);
    CUstream stream;
    OK(cuStreamCreate(&stream, 0)); OK(cuCtxPopCurrent(nullptr)); OK(cuMemFree(data)); OK(cuStreamDestroy(stream));)");
  EXPECT_EQ(result.out, "5 10 15 4\n8 1\n") << result.err;
}

TEST(DriverApi, NvrtcsImageKeepsTheSourcesNames) {
  const CommandResult result = runWithContext(R"(
    nvrtcProgram program; size_t size; const char* lowered; const char* options[] = {"-DSTEP=2"};
    OK(nvrtcCreateProgram(&program, "template <class T>\n__global__ void add(T* values, int n) {\n"
                                    "  if (threadIdx.x < n) values[threadIdx.x] += STEP; }", "add.cu", 0, nullptr, nullptr));
    OK(nvrtcAddNameExpression(program, "add<float>")); OK(nvrtcCompileProgram(program, 1, options));
    OK(nvrtcGetLoweredName(program, "add<float>", &lowered)); OK(nvrtcGetPTXSize(program, &size));
    std::string image(size, 0);
    OK(nvrtcGetPTX(program, image.data())); OK(cuModuleLoadData(&module, image.data()));
    OK(cuModuleGetFunction(&function, module, lowered));
    launch(5);)");
  EXPECT_EQ(result.out, "3 4 5 6\n");
  EXPECT_THAT(result.err, testing::ContainsRegex("add.cu:3:[0-9]+: error: out-of-bounds read of global 'values.4.'"));
}

TEST(DriverApi, LinksModulesThatCallEachOther) {
  const CommandResult result = runWithContext(R"(
    char callee[] = ".version 8.0\n.target sm_80\n.address_size 64\n"
        ".visible .func (.param .f32 r) seven() { st.param.f32 [r], 0f40E00000; ret; }";
    char caller[] = ".version 8.0\n.target sm_80\n.address_size 64\n.extern .func (.param .f32 r) seven();\n"
        ".visible .entry k(.param .u64 p, .param .u32 n) { .reg .f32 %f; .reg .b64 %a; .param .f32 r;\n"
        "call (r), seven, (); ld.param.f32 %f, [r]; ld.param.u64 %a, [p]; red.global.add.f32 [%a], %f; ret; }";
    CUlinkState state; void* image; size_t size;
    OK(cuLinkCreate(0, nullptr, nullptr, &state));
    OK(cuLinkAddData(state, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, nullptr, nullptr));
    OK(cuLinkAddData(state, CU_JIT_INPUT_PTX, callee, sizeof callee, "callee", 0, nullptr, nullptr));
    OK(cuLinkComplete(state, &image, &size)); OK(cuModuleLoadData(&module, image)); OK(cuLinkDestroy(state));
    OK(cuModuleGetFunction(&function, module, "k"));
    launch(0); OK(cuMemFree(data));)");
  EXPECT_EQ(result.out, "57 2 3 4\n") << result.err;
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST(DriverApi, AFunctionHasItsConstantAndLocalBytes) {
  const CommandResult result = runHostCode(R"(#include <cuda.h>
    __constant__ float table[100];
    __device__ float middle(float* out, int n) {
      float own[1000];
      for (int i = 0; i < n; ++i) own[i] = out[i] * table[i];
      return own[n / 2];
    }
    __global__ void roomy(float* out, int n) { *out = middle(out, n); }
    __global__ void plain(float* out) { float x = __shfl_sync(1, sinf(*out), 0); printf("%f", x); })",
                                           R"(
    for (const void* kernel : {(const void*)roomy, (const void*)plain}) {
      cudaFuncAttributes all;
      OK(cudaFuncGetAttributes(&all, kernel));
      printf("%zu %zu\n", all.constSizeBytes, all.localSizeBytes);
    }
    const char* ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.const .b8 table[24];\n"
        ".visible .entry k(.param .u64 p) { .local .align 4 .b8 depot[40]; .reg .b64 %a<2>; .reg .b32 %r;\n"
        "ld.param.u64 %a0, [p]; mov.u64 %a1, depot; add.u64 %a1, %a1, %a0; ld.const.u32 %r, [table];\n"
        "st.local.u32 [%a1], %r; ret; }";
    CUmodule module; CUfunction function; int constant, local;
    OK(cuModuleLoadData(&module, ptx)); OK(cuModuleGetFunction(&function, module, "k"));
    OK(cuFuncGetAttribute(&constant, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, function));
    OK(cuFuncGetAttribute(&local, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function));
    printf("%d %d\n", constant, local);)");
  EXPECT_EQ(result.out, "400 4000\n400 0\n24 40\n") << result.err;
}

TEST(DriverApi, ATexturesViewAndFlagsReachTheRuntime) {
  const std::string cube = R"(
    static_assert(sizeof(CUDA_RESOURCE_VIEW_DESC) == 112 && CU_RES_VIEW_FORMAT_UNSIGNED_BC7 == 0x22);
    const CUDA_ARRAY3D_DESCRIPTOR shape{4, 4, 6, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_CUBEMAP};
    CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
    OK(cuArray3DCreate(&resource.res.array.hArray, &shape));
    CUDA_TEXTURE_DESC sampling{.filterMode = CU_TR_FILTER_MODE_LINEAR};
    const CUDA_RESOURCE_VIEW_DESC view{CU_RES_VIEW_FORMAT_NONE, 4, 4, 6};
    CUtexObject texture; cudaResourceViewDesc kept;
    OK(cuTexObjectCreate(&texture, &resource, &sampling, &view));
    OK(cudaGetTextureObjectResourceViewDesc(&kept, texture));
    sampling.flags = CU_TRSF_SEAMLESS_CUBEMAP;
    printf("%zu %d\n", kept.depth, cuTexObjectCreate(&texture, &resource, &sampling, nullptr) != CUDA_SUCCESS);)";
  const CommandResult result = runWithContext(cube);
  EXPECT_EQ(result.out, "6 1\n") << result.err;
  EXPECT_THAT(result.err, HasSubstr("filtering across a cubemap's seams"));
}

TEST(DriverApi, RefusesMachineCodeInWords) {
  const CommandResult result = runWithContext(R"(
    char cubin[256] = "\x7F" "ELF\2\1\1";
    printf("%d\n", cuModuleLoadData(&module, cubin) != CUDA_SUCCESS);)");
  EXPECT_EQ(result.out, "1\n");
  EXPECT_THAT(result.err, HasSubstr("machine code"));
}

TEST(DriverApi, IsFoundUnderTheVendorsFileName) {
  const CommandResult result = runHostCode("#include <dlfcn.h>\n#include <cuda.h>", R"(
    const auto find = (CUresult (*)(const char*, void**, int, cuuint64_t, int*))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    void* found = nullptr; int status = -1;
    OK(find("cuInit", &found, 12000, 0, &status));
    int count = 0;
    printf("%d ", cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED);
    OK(((CUresult (*)(unsigned))found)(0)); OK(cuDeviceGetCount(&count));
    printf("%d %d\n", status, count);)");
  EXPECT_EQ(result.out, "1 0 1\n") << result.err;
}

TEST(DriverApi, HipHasModulesAndHiprtc) {
  const CommandResult result = runHostCode("#include <hip/hip_runtime.h>\n#include <hip/hiprtc.h>", R"(
    hiprtcProgram program; size_t size; hipModule_t module; hipFunction_t function; int* data; int host = 0;
    OK(hiprtcCreateProgram(&program, "extern \"C\" __global__ void k(int* out) { *out = warpSize; }", "k.hip", 0, nullptr, nullptr));
    OK(hiprtcCompileProgram(program, 0, nullptr)); OK(hiprtcGetCodeSize(program, &size));
    std::string image(size, 0);
    OK(hiprtcGetCode(program, image.data())); OK(hipModuleLoadData(&module, image.data()));
    OK(hipModuleGetFunction(&function, module, "k")); OK(hipMalloc(&data, 4));
    void* arguments[] = {&data};
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(hipMemcpy(&host, data, 4, hipMemcpyDeviceToHost)); OK(hipFree(data)); OK(hipModuleUnload(module));
    printf("%d\n", host);)",
                                           "host.hip");
  EXPECT_EQ(result.out, "64\n") << result.err;
  EXPECT_EQ(result.status, 0) << result.err;
}

}  // namespace
}  // namespace heddle::test
