// The driver's contexts. All those of a device share its streams and its address space; each owns the memory and the
// modules that were made while it was current.

#include "cuda/properties.hpp"
#include "driver/call.hpp"
#include "driver/modules.hpp"

namespace heddle::dropin {
namespace {

/// The thread's current context is the last. It is never destroyed, since static objects may still call.
std::vector<CUcontext>& contextStack() {
  static thread_local auto& stack = *new std::vector<CUcontext>;
  return stack;
}

void followStack() {
  if (!contextStack().empty() && CUctx_st::isLive(contextStack().back()))
    Context::currentDevice() = contextStack().back()->device;
}

void pushContext(CUcontext pushed) {
  contextStack().push_back(&CUctx_st::of(pushed));
  followStack();
}

void popContext() {
  if (!contextStack().empty()) contextStack().pop_back();
  Context::usesRuntime() = false;
  followStack();
}

/// That also ends the failure of a kernel.
void freeResources(Context& context, CUcontext owner) {
  synchronizeDevice(context, owner->device);
  for (CUmodule module : CUmod_st::all()) {
    if (module->owner == owner) unloadModule(context, *module);
  }
  context.heap.freeOwnedBy(owner);
  context.stickyError = cudaSuccess;
}

void destroyContext(Context& context, CUcontext destroyed) {
  require(!CUctx_st::of(destroyed).isPrimary, cudaErrorDeviceUninitialized, "a primary context can only be released");
  freeResources(context, destroyed);
  if (!contextStack().empty() && contextStack().back() == destroyed) popContext();
  delete destroyed;
}

CUresult createContext(CUcontext* made, unsigned flags, CUdevice device, bool asksForMore,
                       const char* name = __builtin_FUNCTION()) {
  return guardDriver(
      [=](Context& context) {
        if (asksForMore) throw Unsupported{"a context for a part of a device"};
        context.gpu(device);
        requireFlags(flags, CU_CTX_FLAGS_MASK);
        pushContext(result(made) = new CUctx_st(device, flags, false));
        (*made)->users = 1;
      },
      Needs::Initialization, name);
}

CUresult guardAnyContext(const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION()) {
  return guardDriver(body, Needs::Initialization, name);
}

/// Null stands for the current one.
CUctx_st& contextOr(Context& context, CUcontext handle) {
  CUcontext chosen = handle != nullptr ? handle : currentContext(context);
  // Programs ask this to learn whether there is one.
  if (chosen == nullptr) throw CallFailure{cudaErrorDeviceUninitialized};
  return CUctx_st::of(chosen);
}

CUresult withPeer(CUcontext peer, const std::function<cudaError_t(int)>& call,
                  const char* name = __builtin_FUNCTION()) {
  int device = 0;
  const CUresult code = guardDriver([&](Context&) { device = CUctx_st::of(peer).device; }, Needs::Context, name);
  return code != CUDA_SUCCESS ? code : asDriver([&] { return call(device); }, Needs::Context, name);
}

}  // namespace

CUcontext primaryContext(Context& context, int device) {
  static auto& primaries = *new std::map<int, CUctx_st>;
  context.gpu(device);
  return &primaries.try_emplace(device, device, 0, true).first->second;
}

CUcontext currentContext(Context& context) {
  std::vector<CUcontext>& stack = contextStack();
  if (!stack.empty() && !CUctx_st::isLive(stack.back())) throw CallFailure{cudaErrorContextIsDestroyed};
  if (stack.empty() ? Context::usesRuntime() : stack.back()->device != Context::currentDevice()) {
    stack.resize(std::max<std::size_t>(stack.size(), 1));
    stack.back() = primaryContext(context, Context::currentDevice());
  }
  return stack.empty() ? nullptr : stack.back();
}

}  // namespace heddle::dropin

using namespace heddle::dropin;

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return guardAnyContext([=](Context& context) {
    result(value) = attributeOf(propertiesOf(context, device), static_cast<cudaDeviceAttr>(attribute));
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return guardAnyContext([=](Context& context) {
    result(major) = propertiesOf(context, device).major;
    result(minor) = propertiesOf(context, device).minor;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* retained, CUdevice device) {
  return guardAnyContext([=](Context& context) { ++(result(retained) = primaryContext(context, device))->users; });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return guardAnyContext([=](Context& context) {
    CUcontext primary = primaryContext(context, device);
    require(primary->users > 0, cudaErrorDeviceUninitialized, "the primary context is not retained");
    if (--primary->users == 0 && !context.hasRuntimeCalls) freeResources(context, primary);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return guardAnyContext([=](Context& context) { freeResources(context, primaryContext(context, device)); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* isActive) {
  return guardAnyContext([=](Context& context) {
    giveIfWanted(flags, primaryContext(context, device)->flags);
    giveIfWanted(isActive, primaryContext(context, device)->users > 0 || context.hasRuntimeCalls ? 1 : 0);
  });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return guardAnyContext([=](Context& context) {
    requireFlags(flags, CU_CTX_FLAGS_MASK);
    primaryContext(context, device)->flags = flags;
  });
}

CUresult cuCtxCreate(CUcontext* made, unsigned flags, CUdevice device) {
  return createContext(made, flags, device, false);
}

CUresult cuCtxCreate_v3(CUcontext* made, void* /*affinities*/, int count, unsigned flags, CUdevice device) {
  return createContext(made, flags, device, count > 0);
}

CUresult cuCtxCreate_v4(CUcontext* made, CUctxCreateParams* more, unsigned flags, CUdevice device) {
  return createContext(made, flags, device,
                       more != nullptr && (more->numExecAffinityParams > 0 || more->cigParams != nullptr));
}

CUresult cuCtxDestroy(CUcontext destroyed) {
  return guardAnyContext([=](Context& context) { destroyContext(context, destroyed); });
}

CUresult cuCtxAttach(CUcontext* attached, unsigned flags) {
  return guardAnyContext([=](Context& context) {
    requireFlags(flags, 0);
    ++(result(attached) = &contextOr(context, nullptr))->users;
  });
}

CUresult cuCtxDetach(CUcontext detached) {
  return guardAnyContext([=](Context& context) {
    if (CUctx_st::of(detached).users > 0 && --detached->users == 0 && !detached->isPrimary)
      destroyContext(context, detached);
  });
}

CUresult cuCtxPushCurrent(CUcontext pushed) {
  return guardAnyContext([=](Context&) { pushContext(pushed); });
}

CUresult cuCtxPopCurrent(CUcontext* popped) {
  return guardAnyContext([=](Context& context) {
    giveIfWanted(popped, contextStack().empty() ? &contextOr(context, nullptr) : contextStack().back());
    popContext();
  });
}

CUresult cuCtxSetCurrent(CUcontext chosen) {
  return guardAnyContext([=](Context&) {
    if (chosen != nullptr) CUctx_st::of(chosen);
    popContext();
    if (chosen != nullptr) pushContext(chosen);
  });
}

CUresult cuCtxGetCurrent(CUcontext* current) {
  return guardAnyContext([=](Context& context) { result(current) = currentContext(context); });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext of) {
  return guardAnyContext([=](Context& context) { result(device) = contextOr(context, of).device; });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetFlags(unsigned* flags) {
  return guardAnyContext([=](Context& context) { result(flags) = contextOr(context, nullptr).flags; });
}

CUresult cuCtxGetId(CUcontext of, unsigned long long* id) {
  return guardAnyContext([=](Context& context) { result(id) = contextOr(context, of).id; });
}

CUresult cuCtxGetApiVersion(CUcontext of, unsigned* version) {
  return guardAnyContext([=](Context& context) {
    constexpr unsigned withWidePointers = 3020;
    contextOr(context, of);
    result(version) = withWidePointers;
  });
}

CUresult cuCtxSynchronize_v2(CUcontext awaited) {
  const auto wait = [=](Context& context) {
    refuseDuringCapture();
    synchronizeDevice(context, contextOr(context, awaited).device);
  };
  return asDriver([&] { return guardCall(wait); }, Needs::Initialization);
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return withPeer(peer, [=](int device) { return cudaDeviceEnablePeerAccess(device, flags); });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) { return withPeer(peer, cudaDeviceDisablePeerAccess); }

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* of, CUgreenCtx* green) {
  return guardDriver([=](Context& context) {
    const int device = streamOf(context, stream).device;
    result(of) = device == Context::currentDevice() ? currentContext(context) : primaryContext(context, device);
    giveIfWanted(green, nullptr);
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* of) { return cuStreamGetCtx_v2(stream, of, nullptr); }
