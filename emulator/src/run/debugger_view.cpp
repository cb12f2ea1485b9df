#include "run/debugger_view.hpp"

#include <cstring>
#include <vector>

#include "run/launch_run.hpp"

// The scripts in gdb/ know these by name.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
heddle::abi::DebugView heddle_debug_view{.chosenId = {~0ULL, ~0ULL, ~0ULL}};

// The bodies differ, so that no linker folds them into one.
[[gnu::noinline]] void heddle_debug_launch_begins() { asm volatile("nop" ::: "memory"); }
[[gnu::noinline]] void heddle_debug_chosen_runs() { asm volatile("nop; nop" ::: "memory"); }
[[gnu::noinline]] void heddle_debug_filter_changes() { asm volatile("nop; nop; nop" ::: "memory"); }
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace heddle::emulation {
namespace {

/// The first two are followed by a number, and by the index of one of the view's words.
enum class FilterStep : std::uint64_t {
  Number,
  Id,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Equal,
  Unequal,
  Less,
  AtMost,
  Greater,
  AtLeast,
  And,
  Or
};

std::uint64_t applyStep(FilterStep step, std::uint64_t left, std::uint64_t right) {
  using enum FilterStep;
  const auto truth = [](bool holds) { return holds ? 1U : 0U; };
  switch (step) {
    case Add: return left + right;
    case Subtract: return left - right;
    case Multiply: return left * right;
    case Divide: return right != 0 ? left / right : 0;
    case Remainder: return right != 0 ? left % right : 0;
    case Equal: return truth(left == right);
    case Unequal: return truth(left != right);
    case Less: return truth(left < right);
    case AtMost: return truth(left <= right);
    case Greater: return truth(left > right);
    case AtLeast: return truth(left >= right);
    case And: return truth(left != 0 && right != 0);
    default: return truth(left != 0 || right != 0);
  }
}

bool passesFilter(const abi::DebugView& view) {
  std::array<std::uint64_t, offsetof(abi::DebugView, chosenId) / sizeof(std::uint64_t)> ids{};
  std::memcpy(ids.data(), &view, sizeof ids);
  std::vector<std::uint64_t> stack;
  for (std::size_t next = 0; next < view.filterLength;) {
    const auto step = static_cast<FilterStep>(view.filter.at(next++));
    if (step <= FilterStep::Id) {
      const std::uint64_t operand = view.filter.at(next++);
      stack.push_back(step == FilterStep::Id ? ids.at(operand) : operand);
    } else {
      const std::uint64_t right = stack.back();
      stack.pop_back();
      stack.back() = applyStep(step, stack.back(), right);
    }
  }
  return stack.back() != 0;
}

}  // namespace

const abi::DebugView& DebuggerView::shared() { return heddle_debug_view; }

std::unique_lock<std::mutex> DebuggerView::beginLaunch() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  heddle_debug_view.waits = heddle_debug_view.otherFile = nullptr;
  ++heddle_debug_view.launch;
  heddle_debug_launch_begins();
  return lock;
}

void DebuggerView::startGroup(ResidentGroup& group) {
  group.shownWaits.assign(group.items().size(), {static_cast<std::uint64_t>(WaitState::NotStarted), nullptr, 0});
}

void DebuggerView::resume(const WorkItem& item) {
  const ResidentGroup& group = ResidentGroup::of(item);
  abi::DebugView& view = heddle_debug_view;
  view.globalId = globalIdOf(item);
  view.localId = item.localId;
  view.groupId = group.id;
  view.localSize = group.size;
  view.groupCount = group.launch->groupCount;
  view.waits = group.shownWaits.data();
  view.localMemory = group.localMemory;
  view.symbols = group.launch->symbols;
  view.subGroupSize = group.plan().profile->limits.subGroupSize;
  if (view.filterLength > 0 && passesFilter(view) != (view.passesFilter != 0)) {
    view.passesFilter ^= 1;
    heddle_debug_filter_changes();
  }
}

void DebuggerView::announce() {
  if (heddle_debug_view.globalId == heddle_debug_view.chosenId) heddle_debug_chosen_runs();
}

void DebuggerView::suspend(const WorkItem& item) {
  // A frame starts with its caller's frame pointer.
  ResidentGroup::of(item).shownWaits[item.linearId] = {static_cast<std::uint64_t>(item.state),
                                                       item.site != nullptr ? item.site->file : nullptr,
                                                       item.site != nullptr ? item.site->line : 0,
                                                       __builtin_return_address(0),
                                                       __builtin_dwarf_cfa(),
                                                       *static_cast<void**>(__builtin_frame_address(0))};
}

void DebuggerView::noteRace(const abi::Triple& earlierId, const abi::Site* earlier) {
  heddle_debug_view.otherId = earlierId;
  heddle_debug_view.otherFile = earlier->file;
  heddle_debug_view.otherLine = earlier->line;
}

}  // namespace heddle::emulation
