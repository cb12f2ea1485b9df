// The run-time side of a kernel that the host's compiler built: the ids, waits and atomics that the kernel compiler
// would otherwise have put into its code.

#include "run/host_work_item.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "heddle/detail/work_item.hpp"
#include "heddle/error.hpp"
#include "run/collectives.hpp"
#include "run/launch_run.hpp"
#include "run/reports.hpp"
#include "run/resident_group.hpp"
#include "toolchain/formula.hpp"

namespace heddle::emulation {
namespace {

using detail::CallSite;
using detail::Query;

constexpr bool areEqual(std::initializer_list<int> ours, std::initializer_list<int> compilers) {
  return std::ranges::equal(ours, compilers);
}

// The public headers cannot include heddle_intrinsics.h, so they repeat its numbers.
static_assert(static_cast<int>(Query::OneTrip) == __HEDDLE_ONE_TRIP);
static_assert(areEqual({detail::Add, detail::Subtract, detail::Least, detail::Greatest, detail::And, detail::Or,
                        detail::Xor, detail::Exchange, detail::CompareExchange, detail::Multiply},
                       {__HEDDLE_ADD, __HEDDLE_SUB, __HEDDLE_MIN, __HEDDLE_MAX, __HEDDLE_AND, __HEDDLE_OR, __HEDDLE_XOR,
                        __HEDDLE_EXCHANGE, __HEDDLE_COMPARE_EXCHANGE, __HEDDLE_MUL}));
static_assert(areEqual({int(Reduction::Sum), int(Reduction::Min), int(Reduction::Max), int(Reduction::Product)},
                       {__HEDDLE_ADD, __HEDDLE_MIN, __HEDDLE_MAX, __HEDDLE_MUL}));
static_assert(areEqual({detail::Sync, detail::Shuffle, detail::Ballot, detail::Total, detail::InclusiveScan,
                        detail::ExclusiveScan, detail::Masked},
                       {__HEDDLE_SYNC, __HEDDLE_SHUFFLE, __HEDDLE_BALLOT, __HEDDLE_REDUCE, __HEDDLE_INCLUSIVE_SCAN,
                        __HEDDLE_EXCLUSIVE_SCAN, __HEDDLE_MASKED}));
static_assert(areEqual({detail::I32, detail::U32, detail::I64, detail::U64, detail::F32, detail::F64},
                       {__HEDDLE_I32, __HEDDLE_U32, __HEDDLE_I64, __HEDDLE_U64, __HEDDLE_F32, __HEDDLE_F64}));

// Without the kernel compiler, a bounded poll looks like a spin wait. A poll counts as a spin wait once a work-item has
// repeated it for its share of this number.
constexpr std::uint64_t pollsOfAGroup = 1 << 22;

/// Unwinds a work-item that must not go on. It is not a std::exception, so that a kernel's handlers let it pass.
struct Abandoned {};

class HostWorkItem : public detail::WorkItem {
 public:
  HostWorkItem(emulation::WorkItem& item, const HostCall& call)
      : item_(item), group_(ResidentGroup::of(item)), plan_(group_.run().plan()), call_(call) {}

  [[nodiscard]] std::uint64_t query(Query what, unsigned axis) const override {
    const abi::Launch& launch = *group_.launch;
    const auto along = [axis](const abi::Triple& id) { return axis < 3 ? id[axis] : 0; };
    switch (what) {
      case Query::LocalId: return along(item_.localId);
      case Query::GroupId: return along(group_.id);
      case Query::GlobalId: return along(globalIdOf(item_));
      case Query::LocalLinearId: return item_.linearId;
      case Query::OneTrip: return 0;
      case Query::FlatId:
        return axis < 3
                   ? query(what, axis + 1) * launch.globalSize[axis] + globalIdOf(item_)[axis] - launch.offset[axis]
                   : 0;
      default:
        return toolchain::launchQuery(static_cast<unsigned>(what), axis, plan_.range,
                                      plan_.profile->limits.subGroupSize);
    }
  }

  void barrier(CallSite site) override {
    waitAt(site, [&] { group_.waitAtBarrier(item_); });
  }

  std::uint64_t groupCollective(int operation, std::uint64_t value, std::uint64_t source, CallSite site) override {
    item_.iteration = 0;
    waitAt(site, [&] { value = group_.launch->services.groupCollective(&item_, operation, value, source); });
    return value;
  }

  std::uint64_t subGroupCollective(int operation, std::uint64_t value, std::uint64_t source, std::uint64_t mask,
                                   CallSite site) override {
    waitAt(site, [&] {
      value = group_.launch->services.subGroupCollective(&item_, nullptr, operation, value, source, mask);
    });
    return value;
  }

  std::uint64_t atomic(int op, int type, void* address, std::uint64_t operand, std::uint64_t expected,
                       CallSite site) override {
    if (!group_.hasToken && !group_.localPages().surrounds(address)) awaitToken();
    const std::size_t size = type == __HEDDLE_I32 || type == __HEDDLE_U32 || type == __HEDDLE_F32 ? 4 : 8;
    std::uint64_t old = 0;
    std::memcpy(&old, address, size);
    const std::uint64_t result =
        op == __HEDDLE_COMPARE_EXCHANGE
            ? (old == expected ? operand : old)
            : abi::combineWords(static_cast<abi::Operator>(op), static_cast<abi::OperandType>(type), old, operand);
    std::memcpy(address, &result, size);
    if (result == old) notePoll({site.line, address, old}, site);
    return old;
  }

  void* allocateLocal(std::size_t bytes, std::size_t alignment, CallSite site) override {
    const std::size_t offset = (localUsed_ + alignment - 1) / alignment * alignment;
    if (offset + bytes > plan_.localBytes) {
      throw LaunchError(fmt::format(
          "cannot launch '{}': a group needs at least {} bytes of local memory, and the device's limit is {}; use less",
          plan_.kernelName, offset + bytes, plan_.localBytes));
    }
    if (!group_.agreeOnLocalArray(localArrays_++, offset, bytes)) {
      setSite(site);
      reportFailure(item_, FindingKind::BarrierDivergence,
                    "work-items of one group allocate local arrays of different sizes",
                    "make every work-item allocate the same arrays in the same order");
      throw Abandoned{};
    }
    localUsed_ = offset + bytes;
    return group_.localMemory + offset;
  }

  void print(std::string_view text) override {
    if (!group_.hasToken) awaitToken();
    group_.run().print(text);
  }

  void assume(const GridAssumption& assumption) override {
    detail::validateAssumption(call_.info, assumption, plan_.range);
  }

  [[noreturn]] void failAssertion(const char* text, CallSite site) override {
    setSite(site);
    setRunning(nullptr);
    reportFailure(item_, FindingKind::Assertion, fmt::format("assertion failed: {}", text), "");
    // `__assert_fail` is declared not to throw, so the kernel's frames cannot be unwound.
    group_.dropFiber(item_);
  }

  void run() {
    setRunning(this);
    try {
      call_.kernel.run(call_.arguments.data());
    } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): why is reported already.
    } catch (const detail::IndexOutOfBounds& access) {
      setSite(access.site);
      reportFailure(
          item_, FindingKind::OutOfBounds,
          fmt::format("index {} is outside {} of {} elements", access.index, nameOf(access.data), access.size),
          "guard the access, or check the size of the launch");
    } catch (const LaunchError&) {
      group_.noteFailure();
      group_.run().failWithCurrentException();
    } catch (const std::exception& problem) {
      reportThrow(fmt::format("the kernel threw: {}", problem.what()));
    } catch (...) {
      reportThrow("the kernel threw");
    }
    item_.site = nullptr;
    setRunning(nullptr);
  }

 private:
  /// An atomic that changed nothing.
  struct Poll {
    unsigned line;
    const void* address;
    std::uint64_t seen;
  };

  void notePoll(const Poll& poll, CallSite site) {
    const auto earlier = std::ranges::find_if(
        polls_, [&](const Poll& one) { return one.line == poll.line && one.address == poll.address; });
    if (earlier == polls_.end() || earlier->seen != poll.seen) {
      if (item_.idle) group_.stopSpinning(item_.linearId);
      repeats_ = 0;
      (earlier != polls_.end() ? *earlier : polls_[nextPoll_++ % polls_.size()]) = poll;
      return;
    }
    if (++repeats_ > pollsOfAGroup / group_.items().size())
      waitAt(site, [&] { group_.wait(item_, WaitState::Spinning); });
  }

  template <class Wait>
  void waitAt(CallSite site, Wait wait) {
    setSite(site);
    setRunning(nullptr);
    if (!group_.isUnwinding()) wait();
    setRunning(this);
    if (group_.isUnwinding()) throw Abandoned{};
  }

  void awaitToken() {
    setRunning(nullptr);
    group_.run().awaitToken(group_);
    setRunning(this);
  }

  void setSite(CallSite site) { item_.site = site.file != nullptr ? group_.siteFor(site.file, site.line) : nullptr; }

  void reportThrow(const std::string& message) {
    item_.site = nullptr;
    reportFailure(item_, FindingKind::Assertion, message, "");
  }

  [[nodiscard]] std::string nameOf(const void* data) const {
    const auto array = std::ranges::find(call_.arrays, data, &HostCall::Array::data);
    return array == call_.arrays.end() ? "an array"
                                       : fmt::format("argument {}, an array", array - call_.arrays.begin() + 1);
  }

  emulation::WorkItem& item_;
  ResidentGroup& group_;
  const LaunchPlan& plan_;
  const HostCall& call_;
  std::size_t localUsed_ = 0;
  std::size_t localArrays_ = 0;
  std::array<Poll, 8> polls_{};
  std::size_t nextPoll_ = 0;
  std::uint64_t repeats_ = 0;
};

}  // namespace

void enterHostKernel(abi::WorkItem* started, std::uint64_t /*groups*/) {
  auto& item = static_cast<WorkItem&>(*started);
  ResidentGroup& group = ResidentGroup::of(item);
  group.announceToDebugger();
  HostWorkItem(item, *group.run().plan().hostCall).run();
}

}  // namespace heddle::emulation
