#include "cuda/context.hpp"

#include <utility>

namespace heddle::dropin {
namespace {

thread_local cudaError_t lastError = cudaSuccess;
thread_local const CallAlias* currentAlias = nullptr;

/// A finding names a call as the program spelt it.
std::string spelt(const Context& context, std::string_view name) {
  return context.isHip() && name.starts_with("cuda") ? "hip" + std::string(name.substr(4)) : std::string(name);
}

constexpr Wording ofRuntime{spelt, [](const std::string& call, cudaError_t code) -> std::string {
                              return call.starts_with("hip") ? hipGetErrorName(static_cast<hipError_t>(code))
                                                             : cudaGetErrorName(code);
                            }};

void explain(Context& context, const std::string& note, Finding finding) {
  const bool isMisuse = finding.kind == FindingKind::ApiMisuse;
  if (isMisuse) finding.message = note + ": " + finding.message;
  // Without the checks it is only a warning: the program gets the error code, and may have been probing.
  if (!context.session.settings.checks) finding.severity = Severity::Warning;
  context.session.reportAtCaller(std::move(finding), isMisuse ? "called here" : note);
}

}  // namespace

Context& Context::get() {
  // Never destroyed: the program's own static objects may still call it.
  static Context* const context = [] {
    try {
      auto* made = new Context;
      made->session.followOrder(
          {"record an event after the earlier command, and have the later one's stream wait for it (EventRecord, "
           "StreamWaitEvent); or use one stream",
           "wait for it first, with StreamSynchronize, EventSynchronize or DeviceSynchronize"});
      return made;
    } catch (const Error& problem) {
      std::fprintf(stderr, "heddle: error: %s\n", problem.what());
      std::_Exit(2);
    }
  }();
  return *context;
}

int& Context::currentDevice() {
  static thread_local int device = 0;
  return device;
}

bool& Context::usesRuntime() {
  static thread_local bool uses = false;
  return uses;
}

CallAlias::CallAlias(const char* name, const Wording& wording) : name(name), wording(wording) { currentAlias = this; }
CallAlias::~CallAlias() { currentAlias = nullptr; }
const CallAlias* CallAlias::current() { return currentAlias; }

Gpu& Context::gpu(int device) {
  require(device >= 0 && std::cmp_less(device, gpus.size()), cudaErrorInvalidDevice,
          "there is no device {}; the emulator has {}, and `heddle exec --devices` gives it more", device, gpus.size());
  return gpus[device];
}

DeviceProfile Context::profile(Language vendor) const {
  // A program is told of an NVIDIA or an AMD GPU, whichever is nearer.
  const EmulatorOptions& options = session.settings.emulator;
  const bool isAmd = options.profile ? options.profile == Profile::Amd : programs.language(vendor) == Language::Hip;
  const std::string built = programs.architecture();
  return profileFor(isAmd ? Language::Hip : Language::Cuda,
                    {.subGroupSize = options.subGroupSize,
                     .localMemory = options.localMemory,
                     .architecture = built.empty() ? session.settings.architecture : built});
}

cudaError_t attemptCall(Context& context, const std::function<void(Context&)>& body, const char* name,
                        const Wording& wording) {
  try {
    const OwnAllocations own;
    body(context);
    return cudaSuccess;
  } catch (const CallFailure& failure) {
    if (failure.finding.message.empty()) return failure.code;
    const std::string call = wording.ofCall(context, name);
    explain(context, fmt::format("{} returns {}", call, wording.ofCode(call, failure.code)), failure.finding);
    return failure.code;
  } catch (const Unsupported& lack) {
    const std::vector<FindingSite> callers = detail::HostStack::here().sites("", 1);
    context.session.journal.fail(
        fmt::format("{}{} {}", callers.empty() ? "" : fmt::format("{}:{}: ", callers[0].file, callers[0].line),
                    wording.ofCall(context, name),
                    lack.what.empty() ? "is a routine that the emulator does not support"
                                      : fmt::format("needs {}, which the emulator does not support", lack.what)));
    return cudaErrorNotSupported;
  } catch (const std::bad_alloc&) {
    context.session.journal.failForLackOfMemory(name);
    return cudaErrorMemoryAllocation;
  } catch (const std::exception& problem) {
    context.session.journal.fail(problem.what());
    return cudaErrorUnknown;
  }
}

cudaError_t guardQuery(const std::function<void(Context&)>& body, const char* name) {
  Context& context = Context::get();
  const std::scoped_lock lock(context.mutex);
  if (currentAlias != nullptr) return attemptCall(context, body, currentAlias->name, currentAlias->wording);
  if (!std::string_view(name).starts_with("__cudaRegister")) context.hasRuntimeCalls = Context::usesRuntime() = true;
  const cudaError_t code = attemptCall(context, body, name, ofRuntime);
  return code != cudaSuccess ? lastError = code : code;
}

cudaError_t guardCall(const std::function<void(Context&)>& body, const char* name) {
  awaitHostFunction();
  Context& context = Context::get();
  const std::scoped_lock lock(context.mutex);
  if (context.stickyError == cudaSuccess) return guardQuery(body, name);
  // A program that is told of the failure knows that all of its commands have ended.
  for (const Gpu& gpu : context.gpus) context.session.order.hostWaits(gpu.ofAllStreams);
  return currentAlias != nullptr ? context.stickyError : lastError = context.stickyError;
}

}  // namespace heddle::dropin

using namespace heddle::dropin;

cudaError_t cudaGetLastError() {
  guardCall([](Context&) {});
  return std::exchange(lastError, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() { return lastError = cudaGetLastError(); }
