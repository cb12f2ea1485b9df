// The driver's linker. Its result is an image that holds all of its inputs.

#include <heddle/detail/toolchain.hpp>

#include "driver/modules.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the vendor's headers name it.
struct CUlinkState_st : heddle::dropin::Handle<CUlinkState_st> {
  static constexpr cudaError_t staleCode = cudaErrorInvalidResourceHandle;
  static constexpr const char* noun = "linker";

  explicit CUlinkState_st(heddle::dropin::JitOptions options) : options(options) {}

  heddle::dropin::JitOptions options;
  std::vector<heddle::Program> inputs;
  bool hasDeviceRuntime = false;
  std::string image;
};

namespace heddle::dropin {
namespace {

/// What the emulator has of libcudadevrt.a, which is machine code. <cuda_device_runtime_api.h> declares these.
constexpr const char* deviceRuntime = R"(#include <cooperative_groups.h>
extern "C" __device__ unsigned long long cudaCGGetIntrinsicHandle(int) { return 1; }
extern "C" __device__ int cudaCGSynchronize(unsigned long long, unsigned) {
  cooperative_groups::this_grid().sync();
  return 0;
}
)";

void addInput(Context& context, CUlinkState_st& linker, std::string_view image, const std::string& name) {
  if (name.ends_with("cudadevrt.a")) {
    linker.hasDeviceRuntime = true;
  } else {
    linker.inputs.push_back(readImage(context, image, name).program);
  }
}

/// A GPU's linker fails for a function that nobody defines. Any other refusal waits until its kernel is asked for.
void requireDefinitions(const Module& module) {
  for (const std::string& name : module.kernelNames()) {
    try {
      std::ignore = module.kernel(name);
    } catch (const CompileError& refusal) {
      if (refusal.code() == ErrorCode::UndefinedSymbol) throw;
    }
  }
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

CUresult cuLinkCreate(unsigned count, CUjit_option* names, void** values, CUlinkState* linker) {
  return guardDriver([=](Context&) { result(linker) = new CUlinkState_st({count, names, values}); });
}

CUresult cuLinkAddData(CUlinkState linker, CUjitInputType /*type*/, void* image, size_t bytes, const char* name,
                       unsigned /*count*/, CUjit_option* /*names*/, void** /*values*/) {
  return guardDriver([=](Context& context) {
    addInput(context, CUlinkState_st::of(linker), {&given(static_cast<const char*>(image)), bytes},
             name != nullptr && *name != 0 ? name : fmt::format("input{}.ptx", linker->inputs.size() + 1));
  });
}

CUresult cuLinkAddFile(CUlinkState linker, CUjitInputType /*type*/, const char* path, unsigned /*count*/,
                       CUjit_option* /*names*/, void** /*values*/) {
  return guardDriver([=](Context& context) {
    const std::string image = readImageFile(path);
    addInput(context, CUlinkState_st::of(linker), image, path);
  });
}

CUresult cuLinkComplete(CUlinkState linker, void** image, size_t* bytes) {
  return guardDriver([=](Context& context) {
    const std::vector<heddle::Program>& inputs = CUlinkState_st::of(linker).inputs;
    require(!inputs.empty(), cudaErrorInvalidValue, "the linker has no input");
    heddle::Program whole = inputs.front();
    for (const heddle::Program& unit : std::span(inputs).subspan(1)) whole.link(unit);
    if (linker->hasDeviceRuntime)
      whole.link(heddle::Program::fromSource(deviceRuntime, heddle::Language::Cuda,
                                             heddle::detail::resourceFolder() / "include/device_runtime.cu"));
    linker->options.logging([&] { requireDefinitions(context.session.device.build(whole.strictly())); });
    linker->image = packAsText({whole});
    giveIfWanted(image, linker->image.data());
    giveIfWanted(bytes, linker->image.size() + 1);
  });
}

CUresult cuLinkDestroy(CUlinkState linker) {
  return guardDriver([=](Context&) { delete &CUlinkState_st::of(linker); }, Needs::Initialization);
}
