#pragma once

#include <mutex>

#include "run/work_item.hpp"

namespace heddle::emulation {

class ResidentGroup;

/// Where one work-item last waited, and the registers that its stack is unwound from.
struct ShownWait {
  std::uint64_t state;
  const char* file;
  std::uint64_t line;
  const void* programCounter = nullptr;
  const void* stackPointer = nullptr;
  const void* framePointer = nullptr;
};

/// Keeps the running work-item, and the wait states of its group, in one exported symbol. So gdb needs neither the
/// library's debug information nor a call into the program. Only launches with `debug` use it.
class DebuggerView {
 public:
  static const abi::DebugView& shared();

  /// There is one view, so the launch must hold the lock until it ends.
  static std::unique_lock<std::mutex> beginLaunch();

  static void startGroup(ResidentGroup& group);
  /// Tells gdb if this work-item fares otherwise in the filter than the last.
  static void resume(const WorkItem& item);

  /// Lets gdb stop if the running work-item is the chosen one.
  static void announce();

  /// Its caller must stay on the work-item's stack while that waits.
  [[gnu::noinline]] static void suspend(const WorkItem& item);

  static void noteRace(const abi::Triple& earlierId, const abi::Site* earlier);
};

}  // namespace heddle::emulation
