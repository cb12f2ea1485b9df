#include "driver/call.hpp"

#include "cuda/python_frames.hpp"

namespace heddle::dropin {
namespace {

bool isInitialized = false;  // Under the context's lock.

CUresult driverCodeOf(cudaError_t code) {
  if (code == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  return driverNameOf(code) != nullptr && code != cudaErrorProfilerDisabled ? static_cast<CUresult>(code)
                                                                            : CUDA_ERROR_INVALID_VALUE;
}

constexpr Wording ofDriver{
    [](const Context&, std::string_view symbol) { return std::string(symbol); },
    [](const std::string&, cudaError_t code) -> std::string { return driverNameOf(driverCodeOf(code)); }};

}  // namespace

const char* driverNameOf(int code) {
#define HEDDLE_CASE(name, number) \
  case number: return "CUDA_" #name;
  switch (code) {
    __HEDDLE_DRIVER_ERRORS(HEDDLE_CASE)
    default: return nullptr;
  }
#undef HEDDLE_CASE
}

CUresult asDriver(const std::function<cudaError_t()>& calls, Needs needs, const char* name) {
  if (CallAlias::current() != nullptr) return driverCodeOf(calls());
  // This takes Python's lock, and so comes before the context's.
  const PythonCaller caller(Context::get().session.settings.checks.has_value());
  CallAlias alias(name, ofDriver);
  const cudaError_t code = guardQuery([&](Context& context) {
    // Programs call the driver to learn whether anybody has initialised it.
    if (needs != Needs::Nothing && !isInitialized && !context.hasRuntimeCalls)
      throw CallFailure{cudaErrorInitializationError};
    if (needs != Needs::Context) return;
    alias.owner = currentContext(context);
    require(alias.owner != nullptr, cudaErrorDeviceUninitialized, "this thread has no current context");
  });
  return driverCodeOf(code != cudaSuccess ? code : calls());
}

CUresult guardDriver(const std::function<void(Context&)>& body, Needs needs, const char* name) {
  return asDriver([&] { return needs == Needs::Context ? guardCall(body) : guardQuery(body); }, needs, name);
}

}  // namespace heddle::dropin

using namespace heddle::dropin;

CUresult cuInit(unsigned flags) {
  return guardDriver(
      [=](Context&) {
        requireFlags(flags, 0);
        isInitialized = true;
      },
      Needs::Nothing);
}

CUresult cuDriverGetVersion(int* version) {
  return guardDriver([=](Context&) { result(version) = CUDA_VERSION; }, Needs::Nothing);
}

CUresult cuGetErrorName(CUresult code, const char** name) {
  if (name != nullptr) *name = driverNameOf(code);
  return name != nullptr && *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult code, const char** text) {
  const CUresult found = cuGetErrorName(code, text);
  if (found == CUDA_SUCCESS)
    *text = code == CUDA_ERROR_INVALID_CONTEXT ? "invalid device context"
                                               : cudaGetErrorString(static_cast<cudaError_t>(code));
  return found;
}
