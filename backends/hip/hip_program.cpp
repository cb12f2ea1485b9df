#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <filesystem>
#include "compiler_protocol.hpp"
#include "heddle/error.hpp"
#include "hip/hip_device.hpp"

namespace heddle::gpu {
namespace {

/// The run-time compilers have the device declarations of these headers built in.
constexpr std::array builtInHeaders{"assert.h",
                                    "cassert",
                                    "cmath",
                                    "cstdio",
                                    "cuda.h",
                                    "cuda_runtime.h",
                                    "cuda_runtime_api.h",
                                    "device_launch_parameters.h",
                                    "hip/hip_runtime.h",
                                    "math.h",
                                    "stdio.h"};

constexpr const char* hipOnNvidia = R"(#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
)";

constexpr const char* tensorMapType = R"(#pragma once
typedef struct __align__(64) CUtensorMap_st { unsigned long long opaque[16]; } CUtensorMap;
)";

std::vector<std::string> hipOptionsFor(const HipGpu& gpu, const VendorSource& source, bool isExact) {
  const bool isNvidia = gpu.api->isNvidia;
  std::vector<std::string> options = source.options;
  const auto has = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(
        options, [&](std::string_view one) { return std::ranges::count(names, one.substr(0, one.find('='))) > 0; });
  };
  // These instructions exist only in the architecture's own variant.
  const bool needsVariant = gpu.card->architecture == "sm_90" && (source.text.find("wgmma.") != std::string::npos ||
                                                                  source.text.find("setmaxnreg.") != std::string::npos);
  if (!has({"-arch", "--gpu-architecture", "--offload-arch"}))
    options.push_back((isNvidia ? "--gpu-architecture=" : "--offload-arch=") + gpu.card->architecture +
                      (needsVariant ? "a" : ""));
  // NVRTC knows no GNU dialect, which is what `heddle cc` asks for.
  for (std::string& option : options) {
    if (isNvidia && (option.starts_with("-std=gnu++") || option.starts_with("--std=gnu++")))
      option.replace(option.find("gnu"), 3, "c");
  }
  if (!has({"-std", "--std"})) options.emplace_back("-std=c++17");
  // NVRTC and hiprtc round division and square root correctly by default.
  if (isExact || source.isTranslation) options.emplace_back(isNvidia ? "--fmad=false" : "-ffp-contract=off");
  if (source.isTranslation) return options;
  if (!isNvidia) options.emplace_back("-DHIP_ENABLE_WARP_SYNC_BUILTINS");
  // Naming /usr/include would put it before the C++ library's own headers.
  if (!std::filesystem::exists(gpu.api->includeFolder + "/stdio.h")) options.push_back("-I" + gpu.api->includeFolder);
  return options;
}

/// hiprtc has no name for a `static` variable, so each gets a pointer beside it that has one.
VendorSource withPointersToStatics(VendorSource source) {
  for (std::size_t i = 0; i < source.staticBytes.size(); ++i) {
    if (source.staticBytes[i] == 0) continue;
    const std::string pointer = fmt::format("heddle_address_{}", i);
    source.text += fmt::format("\n__device__ const volatile void* {} = &{};\n", pointer, source.variables[i]);
    source.variables[i] = pointer;
  }
  return source;
}

/// Returns the code, and then the linker's name for each of the source's kernels and variables.
std::vector<std::string> runHipCompiler(const HipApi& api, const VendorSource& source,
                                        const std::vector<std::string>& options) {
  const auto require = [&](int status) {
    if (status != 0) throw CompileError(fmt::format("{} failed with error {}", api.compilerVersion, status));
  };
  std::vector<const char*> headerNames(builtInHeaders.begin(), builtInHeaders.end());
  if (!api.hasBuiltInHeaders || source.isTranslation) headerNames = {"cuda.h", "cuda_runtime.h"};
  std::vector<const char*> headers;
  headers.reserve(headerNames.size());
  for (const std::string_view name : headerNames)
    headers.push_back(
        !api.isNvidia ? "\n" : (name.starts_with("hip/") ? hipOnNvidia : (name == "cuda.h" ? tensorMapType : "\n")));
  HipApi::Handle program = nullptr;
  // hiprtc makes a file of this name.
  const std::string name = api.isNvidia ? source.name : "kernel.hip";
  require(api.createProgram(&program, source.text.c_str(), name.c_str(), static_cast<int>(headers.size()),
                            headers.data(), headerNames.data()));
  const std::shared_ptr<void> owner(nullptr, [&](void*) { api.destroyProgram(&program); });

  std::vector<std::string> expressions = source.kernels;
  for (const std::string& variable : source.variables) expressions.push_back("&" + variable);
  for (const std::string& expression : expressions) require(api.addName(program, expression.c_str()));
  const auto fetch = [&](auto size, auto contents) {
    std::size_t bytes = 0;
    require(size(program, &bytes));
    std::string text(bytes, '\0');
    if (bytes > 0) require(contents(program, text.data()));
    return text;
  };
  std::vector<const char*> words;
  std::ranges::transform(options, std::back_inserter(words), &std::string::c_str);
  if (api.compile(program, static_cast<int>(words.size()), words.data()) != 0)
    throw CompileError(
        fmt::format("the build with {} failed:\n{}", api.compilerVersion, fetch(api.logSize, api.log).c_str()),
        ErrorCode::Diagnostics);

  std::vector<std::string> built{fetch(api.codeSize, api.code)};
  if (built.front().empty())
    throw CompileError(
        fmt::format("error: {} made no machine code; name a real architecture, such as sm_90", api.compilerVersion));
  for (const std::string& expression : expressions) {
    const char* lowered = nullptr;
    require(api.loweredName(program, expression.c_str(), &lowered));
    built.emplace_back(lowered);
  }
  return built;
}

class HipProgram : public VendorProgram {
 public:
  HipProgram(const HipGpu& gpu, const std::vector<std::string>& built, const VendorSource& source)
      : gpu_(gpu),
        names_(built.begin() + 1, built.end()),
        kernelCount_(source.kernels.size()),
        staticBytes_(source.staticBytes) {
    // ROCm may read the binary after loading it, so the module keeps it alive.
    const auto binary = std::make_shared<std::string>(built.front());
    HipApi::Handle module = nullptr;
    gpu.api->require(gpu.enter().loadModule(&module, binary->data()), "load a program on " + gpu.id);
    module_.reset(module, [gpu, binary](HipApi::Handle loaded) {
      // The module's kernels may still be running.
      if (gpu.card->select() == 0) gpu.api->awaitDevice();
      gpu.release(&HipApi::unloadModule, loaded);
    });
  }

  std::shared_ptr<VendorKernel> kernel(std::size_t index) override {
    auto kernel = std::make_shared<HipKernel>();
    kernel->module = module_;
    gpu_.api->require(gpu_.enter().findFunction(&kernel->function, module_.get(), names_.at(index).c_str()),
                      "find the kernel " + names_.at(index));
    return kernel;
  }

  std::shared_ptr<backend::Memory> variable(std::size_t index) override {
    const std::string& name = names_.at(kernelCount_ + index);
    HipApi::Address address = 0;
    std::size_t bytes = 0;
    gpu_.api->require(gpu_.enter().findVariable(&address, &bytes, module_.get(), name.c_str()),
                      "find the variable " + name);
    if (gpu_.api->isNvidia || staticBytes_.at(index) == 0) return std::make_shared<HipMemory>(address, bytes, module_);
    HipApi::Address pointee = 0;
    gpu_.api->require(gpu_.api->read(&pointee, address, sizeof pointee, nullptr), "find a static variable");
    gpu_.api->require(gpu_.api->awaitStream(nullptr), "find a static variable");
    return std::make_shared<HipMemory>(pointee, staticBytes_[index], module_);
  }

 private:
  HipGpu gpu_;
  std::vector<std::string> names_;
  std::size_t kernelCount_;
  std::vector<std::uint64_t> staticBytes_;
  std::shared_ptr<void> module_;
};

}  // namespace

std::shared_ptr<VendorProgram> compileForHip(const HipGpu& gpu, const VendorSource& given, bool isExact) {
  if (given.isPtx) {
    std::vector<std::string> built{given.text};
    for (const auto& names : {given.kernels, given.variables}) built.insert(built.end(), names.begin(), names.end());
    return std::make_shared<HipProgram>(gpu, built, given);
  }
  const VendorSource source = gpu.api->isNvidia ? given : withPointersToStatics(given);
  const std::vector<std::string> options = hipOptionsFor(gpu, source, isExact);
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", gpu.api->compilerVersion, fmt::join(options, "\n"),
                                      fmt::join(source.kernels, "\n"), source.name, source.includesHash, source.text);
  const std::string built = cached(key, [&] { return protocol::encode(runHipCompiler(*gpu.api, source, options)); });
  return std::make_shared<HipProgram>(gpu, protocol::decode<std::vector<std::string>>(built), source);
}

}  // namespace heddle::gpu
