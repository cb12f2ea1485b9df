#pragma once

// The state under the CUDA and HIP runtime. Each command runs inside the call that submits it, and the streams' clocks
// keep the order that a GPU would guarantee.

#include <heddle/error.hpp>
#include <set>

#include "cuda/heap.hpp"
#include "cuda/programs.hpp"
#include "cuda/streams.hpp"
#include "session/session.hpp"

namespace heddle::dropin {

/// One of the emulated GPUs. They all lie in one emulator, whose addresses are unique among them.
struct Gpu {
  Stream* legacyStream = nullptr;
  detail::CommandClock ofBlockingStreams;  ///< What the legacy stream's next command waits for.
  detail::CommandClock ofAllStreams;

  unsigned flags = 0;
  std::array<std::size_t, 7> limits{1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};  ///< By `cudaLimit`.
  cudaFuncCache cachePreference = cudaFuncCachePreferNone;
  static inline std::uint64_t heapsMade = 0;
  std::uint64_t heapNumber = ++heapsMade;  ///< A reset gives its kernels an empty heap.

  std::set<int> peers;  ///< The devices whose memory its kernels may reach.
  cudaMemPool_t defaultPool = nullptr;
  cudaMemPool_t pool = nullptr;
  std::shared_ptr<Pooling> ofGraphs = std::make_shared<Pooling>();
};

struct Context {
  static Context& get();

  /// The calling thread's.
  static int& currentDevice();

  /// Whether the calling thread has called the runtime since the driver last took its context away.
  static bool& usesRuntime();

  /// Throws `CallFailure` if there is no such device.
  Gpu& gpu(int device = currentDevice());

  /// `vendor` counts only in a program that has no device code.
  [[nodiscard]] DeviceProfile profile(Language vendor = Language::Cuda) const;

  [[nodiscard]] bool isHip() const { return programs.language() == Language::Hip; }

  /// The first release's programs have calls inlined that drop a stream or a wait.
  [[nodiscard]] bool checksOrder() const { return session.checksOrder() && !programs.hasUnitOfFirstRelease(); }

  std::recursive_mutex mutex;
  Session session{profileFor(Language::Cuda).mostLocalMemory};  // A kernel may opt in to all of it.
  Heap heap{session, mutex};
  Programs programs{session, heap};
  std::vector<Gpu> gpus = std::vector<Gpu>(session.settings.devices);
  bool hasRuntimeCalls = false;
  bool hasConcurrentStreams = false;  ///< Commands may have been submitted that are not all in one order.

  /// What a kernel failed with. Every call returns it from then on, until a reset.
  cudaError_t stickyError = cudaSuccess;
};

/// How findings name the calls and the failures of one interface.
struct Wording {
  std::string (*ofCall)(const Context& context, std::string_view symbol);
  std::string (*ofCode)(const std::string& call, cudaError_t code);
};

/// While it lives, the runtime's calls on this thread are parts of one call of the driver. They take its name, and
/// leave the thread's last error alone.
struct CallAlias {
  CallAlias(const char* name, const Wording& wording);
  CallAlias(const CallAlias&) = delete;
  CallAlias& operator=(const CallAlias&) = delete;
  ~CallAlias();

  /// Null outside the driver.
  static const CallAlias* current();

  const char* name;
  const Wording& wording;
  const void* owner = nullptr;  ///< The driver's context, which frees what the call allocates.
};

/// Runs the body of a call, and reports what it throws. The caller holds the context's lock.
cudaError_t attemptCall(Context& context, const std::function<void(Context&)>& body, const char* name,
                        const Wording& wording);

/// Runs the body of a call, alone, and turns what it throws into the thread's last error.
cudaError_t guardCall(const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION());

/// The same for a call that a failed kernel does not affect.
cudaError_t guardQuery(const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION());

inline hipError_t guardHip(const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION()) {
  return static_cast<hipError_t>(guardCall(body, name));
}

}  // namespace heddle::dropin
