// Fills `HipApi` from ROCm. Each entry is checked against ROCm's own declaration.

#include <fmt/format.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include "gpu/shared_library.hpp"
#include "heddle/error.hpp"
#include "hip/hip_api.hpp"
#include "os/process.hpp"

namespace heddle::gpu {
namespace {

template <class Ours, class Theirs>
constexpr bool isCalledAlike = false;
template <class... Ours, class Result, class... Theirs>
  requires(sizeof...(Ours) == sizeof...(Theirs))
constexpr bool isCalledAlike<int(Ours...), Result(Theirs...)> =
    sizeof(Result) == sizeof(int) && ((sizeof(Ours) == sizeof(Theirs)) && ...);  // NOLINT(bugprone-sizeof-expression)

template <class Theirs, class Ours>
void bindChecked(const SharedLibrary& library, Ours*& entry, const char* name) {
  static_assert(isCalledAlike<Ours, Theirs>);
  library.bind(entry, name);
}

#define HEDDLE_BIND_AMD(library, entry, name) bindChecked<decltype(name)>(library, entry, #name)

/// The newest comes first. Debian's ROCm 5 comes last, since it knows no recent GPU and must hide no other.
std::vector<std::string> rocmPaths(const std::string& stem) {
  std::vector<std::string> paths{stem + ".so.7", stem + ".so.6"};
  for (const std::string& root : {os::environmentVariable("ROCM_PATH"), std::string("/opt/rocm")}) {
    for (const char* ending : {".so.7", ".so.6", ".so"}) {
      if (std::error_code absent; !root.empty() && std::filesystem::exists(root + "/lib/" + stem + ending, absent))
        paths.push_back(fmt::format("{}/lib/{}{}", root, stem, ending));
    }
  }
  paths.insert(paths.end(), {stem + ".so", stem + ".so.5"});
  return paths;
}

/// The compiler must be of the runtime's own release. Up to ROCm 6 the runtime also has it built in.
SharedLibrary hiprtcFor(const SharedLibrary& runtime, int major) {
  std::vector<std::string> paths{runtime.path().replace_filename(fmt::format("libhiprtc.so.{}", major)),
                                 runtime.path().replace_filename("libhiprtc.so"), runtime.path()};
  std::ranges::copy(rocmPaths("libhiprtc"), std::back_inserter(paths));
  return {"HEDDLE_HIPRTC_LIBRARY", paths, [](const SharedLibrary& library) {
            if (!library.has("hiprtcCompileProgram")) throw Error("there is no hiprtc");
          }};
}

void bindRuntime(const SharedLibrary& runtime, HipApi& api) {
  HEDDLE_BIND_AMD(runtime, api.allocate, hipMalloc);
  HEDDLE_BIND_AMD(runtime, api.free, hipFree);
  HEDDLE_BIND_AMD(runtime, api.allocatePinned, hipHostMalloc);
  HEDDLE_BIND_AMD(runtime, api.freePinned, hipHostFree);
  HEDDLE_BIND_AMD(runtime, api.fill, hipMemsetD8Async);
  HEDDLE_BIND_AMD(runtime, api.write, hipMemcpyHtoDAsync);
  HEDDLE_BIND_AMD(runtime, api.read, hipMemcpyDtoHAsync);
  HEDDLE_BIND_AMD(runtime, api.copy, hipMemcpyDtoDAsync);
  HEDDLE_BIND_AMD(runtime, api.createStream, hipStreamCreateWithFlags);
  HEDDLE_BIND_AMD(runtime, api.destroyStream, hipStreamDestroy);
  HEDDLE_BIND_AMD(runtime, api.awaitStream, hipStreamSynchronize);
  HEDDLE_BIND_AMD(runtime, api.awaitDevice, hipDeviceSynchronize);
  HEDDLE_BIND_AMD(runtime, api.createEvent, hipEventCreateWithFlags);
  HEDDLE_BIND_AMD(runtime, api.destroyEvent, hipEventDestroy);
  HEDDLE_BIND_AMD(runtime, api.recordEvent, hipEventRecord);
  HEDDLE_BIND_AMD(runtime, api.awaitEvent, hipEventSynchronize);
  HEDDLE_BIND_AMD(runtime, api.measure, hipEventElapsedTime);
  HEDDLE_BIND_AMD(runtime, api.loadModule, hipModuleLoadData);
  HEDDLE_BIND_AMD(runtime, api.unloadModule, hipModuleUnload);
  HEDDLE_BIND_AMD(runtime, api.findFunction, hipModuleGetFunction);
  HEDDLE_BIND_AMD(runtime, api.findVariable, hipModuleGetGlobal);
  HEDDLE_BIND_AMD(runtime, api.launch, hipModuleLaunchKernel);
  decltype(hipGetErrorName)* nameOf = nullptr;
  runtime.bind(nameOf, "hipGetErrorName");
  api.describeStatus = [nameOf](int status) { return nameOf(static_cast<hipError_t>(status)); };
  api.allowSharedBytes = [](HipApi::Handle, int) { return 0; };
}

void bindCompiler(const SharedLibrary& compiler, HipApi& api) {
  HEDDLE_BIND_AMD(compiler, api.createProgram, hiprtcCreateProgram);
  HEDDLE_BIND_AMD(compiler, api.destroyProgram, hiprtcDestroyProgram);
  HEDDLE_BIND_AMD(compiler, api.addName, hiprtcAddNameExpression);
  HEDDLE_BIND_AMD(compiler, api.compile, hiprtcCompileProgram);
  HEDDLE_BIND_AMD(compiler, api.loweredName, hiprtcGetLoweredName);
  HEDDLE_BIND_AMD(compiler, api.logSize, hiprtcGetProgramLogSize);
  HEDDLE_BIND_AMD(compiler, api.log, hiprtcGetProgramLog);
  HEDDLE_BIND_AMD(compiler, api.codeSize, hiprtcGetCodeSize);
  HEDDLE_BIND_AMD(compiler, api.code, hiprtcGetCode);
  // This function came with ROCm 5.3. An older hiprtc reads HIP's headers from the disk.
  api.hasBuiltInHeaders = compiler.has("hiprtcGetBitcode");
  api.includeFolder = compiler.path().parent_path().parent_path() / "include";
}

HipApi::Card amdCard(const SharedLibrary& runtime, const HipApi& api, int number) {
  // ROCm 6 has changed the structure and the numbers of the attributes. It keeps the old structure under
  // another name, and its own header sends callers to the new one.
  int (*describe)(hipDeviceProp_t*, int) = nullptr;
  const char* older =
      runtime.has("hipGetDevicePropertiesR0000") ? "hipGetDevicePropertiesR0000" : "hipGetDeviceProperties";
  runtime.bind(describe, HIP_VERSION_MAJOR < 6 ? older : "hipGetDevicePropertiesR0600");
  // A later 5.x may have appended members.
  std::array<hipDeviceProp_t, 2> room{};
  api.require(describe(room.data(), number), "describe an AMD GPU");
  const hipDeviceProp_t& card = room.front();

  int (*select)(int) = nullptr;
  HEDDLE_BIND_AMD(runtime, select, hipSetDevice);
  const auto extentOf = [](const int* sizes) {
    return Extent{std::uint64_t(sizes[0]), std::uint64_t(sizes[1]), std::uint64_t(sizes[2])};
  };
  return {{.name = card.name,
           .computeUnits = static_cast<unsigned>(card.multiProcessorCount),
           .globalMemory = card.totalGlobalMem,
           .limits = {static_cast<std::uint64_t>(card.maxThreadsPerBlock), extentOf(card.maxThreadsDim),
                      extentOf(card.maxGridSize), card.sharedMemPerBlock, static_cast<unsigned>(card.warpSize)}},
          card.gcnArchName,
          [select, number] { return select(number); }};
}

std::shared_ptr<HipApi> amdApiOf(const SharedLibrary& runtime) {
  auto api = std::make_shared<HipApi>();
  bindRuntime(runtime, *api);
  int (*count)(int*) = nullptr;
  int (*version)(int*) = nullptr;
  HEDDLE_BIND_AMD(runtime, count, hipGetDeviceCount);
  HEDDLE_BIND_AMD(runtime, version, hipRuntimeGetVersion);
  int number = 0;
  api->require(count(&number), "list AMD's GPUs");
  if (number == 0) throw Error("ROCm lists no GPU");
  for (int card = 0; card < number; ++card) api->cards.push_back(amdCard(runtime, *api, card));
  api->require(version(&number), "ask ROCm's version");
  const int major = number / 10'000'000;
  const SharedLibrary compiler = hiprtcFor(runtime, major);
  api->compilerVersion =
      fmt::format("ROCm {}.{}.{} ({})", major, number / 100'000 % 100, number % 100'000, compiler.path().string());
  bindCompiler(compiler, *api);
  return api;
}

}  // namespace

std::shared_ptr<const HipApi> loadAmdApi() {
  // With this set, a ROCm that knows it reports a kernel's fault as an error, and does not abort the process.
  setenv("HIP_SKIP_ABORT_ON_GPU_ERROR", "1", 0);
  std::shared_ptr<const HipApi> api;
  const SharedLibrary runtime("HEDDLE_HIP_LIBRARY", rocmPaths("libamdhip64"),
                              [&](const SharedLibrary& candidate) { api = amdApiOf(candidate); });
  return api;
}

}  // namespace heddle::gpu
