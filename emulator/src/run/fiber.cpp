#include "run/fiber.hpp"

#include <boost/context/detail/fcontext.hpp>

#ifdef HEDDLE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif
#ifdef HEDDLE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace heddle::emulation {
namespace {

// The layer under boost::context::fiber: it can be called from a kernel's code, and a context needs no unwinding.
namespace context = boost::context::detail;

thread_local abi::WorkItem* running = nullptr;

// A parked fiber may wake on another thread, so the variable's address must not be kept across a switch.
[[gnu::noinline]] void setRunning(WorkItem& item) { running = &item; }

void beforeSwitch([[maybe_unused]] WorkItem& from, [[maybe_unused]] WorkItem& to) {
#ifdef HEDDLE_ADDRESS_SANITIZER
  __sanitizer_start_switch_fiber(&from.stack.sanitizerState, to.stack.bottom, to.stack.size);
#endif
#ifdef HEDDLE_THREAD_SANITIZER
  __tsan_switch_to_fiber(to.stack.sanitizerState, 0);
#endif
}

/// Returns the work-item that is now running.
WorkItem& afterSwitch(context::transfer_t transfer) {
  auto& from = static_cast<WorkItem&>(*static_cast<abi::WorkItem*>(transfer.data));
  auto& to = static_cast<WorkItem&>(*from.next);
#ifdef HEDDLE_ADDRESS_SANITIZER
  __sanitizer_finish_switch_fiber(to.stack.sanitizerState, &from.stack.bottom, &from.stack.size);
#endif
  from.context = transfer.fctx;
  setRunning(to);
  return to;
}

void enter(context::transfer_t transfer) { runFiber(afterSwitch(transfer)); }

}  // namespace

void createFiber(WorkItem& item, std::byte* stack, std::size_t size) {
  item.stack = {stack, size};
#ifdef HEDDLE_THREAD_SANITIZER
  item.stack.sanitizerState = __tsan_create_fiber(0);
#endif
  item.context = context::make_fcontext(stack + size, size, enter);
}

void destroyFiber([[maybe_unused]] WorkItem& item) {
#ifdef HEDDLE_ADDRESS_SANITIZER
  __asan_unpoison_memory_region(item.stack.bottom, item.stack.size);
#endif
#ifdef HEDDLE_THREAD_SANITIZER
  __tsan_destroy_fiber(item.stack.sanitizerState);
#endif
}

void adoptThread(WorkItem& host) {
  setRunning(host);
#ifdef HEDDLE_THREAD_SANITIZER
  host.stack.sanitizerState = __tsan_get_current_fiber();
#endif
}

void switchToNext(WorkItem& item) {
  auto& next = static_cast<WorkItem&>(*item.next);
  void* const target = next.context;
  beforeSwitch(item, next);
  afterSwitch(context::jump_fcontext(target, &item.context));
}

void returnToThread([[maybe_unused]] WorkItem& host) {
#ifdef HEDDLE_ADDRESS_SANITIZER
  __sanitizer_start_switch_fiber(nullptr, host.stack.bottom, host.stack.size);
  __sanitizer_finish_switch_fiber(host.stack.sanitizerState, nullptr, nullptr);
  // AddressSanitizer cannot tell which of the thread's frames a jump from another stack drops.
  __asan_unpoison_memory_region(host.stack.bottom, host.stack.size);
#endif
#ifdef HEDDLE_THREAD_SANITIZER
  __tsan_switch_to_fiber(host.stack.sanitizerState, 0);
#endif
}

void* bareSwitch() { return reinterpret_cast<void*>(&context::jump_fcontext); }

abi::WorkItem* currentWorkItem() { return running; }

}  // namespace heddle::emulation
