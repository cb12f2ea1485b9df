#pragma once

#include <memory>

#include "check/origins.hpp"
#include "check/shadow_pool.hpp"
#include "heddle/backend.hpp"
#include "heddle/emulator.hpp"
#include "memory/device_memory.hpp"
#include "memory/kernel_heap.hpp"
#include "run/ticket_lock.hpp"
#include "run/workers.hpp"

namespace heddle::emulation {

/// What one emulator's modules, kernels and queues share.
struct EmulatorCore {
  explicit EmulatorCore(const EmulatorOptions& options)
      : options(options), workers(options.debug ? 1 : options.threads) {}

  EmulatorOptions options;
  std::shared_ptr<DeviceMemory> memory = std::make_shared<DeviceMemory>();
  Workers workers;
  Origins origins;     ///< Under `DeviceMemory::definednessMutex`.
  ShadowPool shadows;  ///< Likewise.
  KernelHeap heap{memory};

  /// Launches with atomics on global memory take turns, since one thread's atomics are compiled as plain accesses.
  TicketLock atomicsTurn;
};

/// A kernel as the queue sees it, whether the kernel compiler or the host's compiler built it.
class Runnable {
 public:
  virtual ~Runnable() = default;

  /// Returns when the launch has ended.
  virtual Outcome run(const Range& range, const Launch& launch) = 0;

  /// Whether the checks see its accesses, and so can open each protected allocation when it first comes to it.
  [[nodiscard]] virtual bool isInstrumented() const = 0;
};

/// Call it before an unchecked launch, which tracks no definedness: marks all that the launch could write as written.
void assumeResultsWritten(EmulatorCore& core, const KernelInfo& kernel, const Launch& launch, bool mayReachOthers);

/// Compiles a program's text.
std::shared_ptr<backend::Module> buildModule(const std::shared_ptr<EmulatorCore>& core, const Program& program);

/// Takes a C++ kernel that the kernel compiler has seen.
std::shared_ptr<backend::Kernel> buildEmbedded(const std::shared_ptr<EmulatorCore>& core, const HostKernel& kernel);

/// Takes a C++ kernel as the host's compiler built it.
std::shared_ptr<backend::Kernel> adoptHostKernel(const std::shared_ptr<EmulatorCore>& core, const HostKernel& kernel);

}  // namespace heddle::emulation
