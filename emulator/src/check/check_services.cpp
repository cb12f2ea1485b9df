// The full checker's `abi::CheckServices`, which instrumented kernels call.

#include <dlfcn.h>

#include <cstring>

#include <fmt/format.h>
#include "check/accesses.hpp"
#include "run/alarm.hpp"
#include "run/fault_guard.hpp"
#include "run/reports.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {
namespace checking {

using abi::Access;
using abi::AccessKind;
using abi::Object;
using abi::Origin;
using Item = abi::WorkItem;

FullChecker& checkerOf(const Item* item) { return CheckedGroup::of(*item).checker; }

Record recordOf(const Object& object, const Item* item, Access access) {
  return object.bounds->recordBase | item->linearId << record::itemShift |
         static_cast<Record>(access.kind) << record::kindShift | access.probe;
}

bool isAligned(const std::byte* address, Access access) {
  return (reinterpret_cast<std::uintptr_t>(address) & access.alignmentMask) == 0;
}

/// Constants of the module's other kernels, such as their vtables, may be read though this kernel has no object for
/// them.
bool isInLoadedCode(const std::byte* address) {
  Dl_info file{};
  return dladdr(address, &file) != 0;
}

const Object* admit(Item* item, const Object* object, const std::byte* address, std::uint64_t bytes, Access access) {
  CheckedGroup& group = CheckedGroup::of(*item);
  const bool modifies = abi::modifies(access.kind);
  if (object == group.objects[abi::Nowhere]) return nullptr;
  if (group.checker.order.hasClusters() && !object->holds(address))
    object = visitPeer(item, object, address, bytes, access);
  if (object == group.objects[abi::Anywhere]) {
    if (const Object* found = group.own.find(address)) {
      object = found;
    } else if (!modifies && isInLoadedCode(address)) {
      object = group.objects[abi::CompilerOwned];
    }
  }
  if (object->isGuess) group.checker.objects.settleGuess(*object, address);
  const auto report = [&](BadAccess::Flaw flaw) {
    const DefectLog::Key key{static_cast<unsigned>(FindingKind::OutOfBounds) | static_cast<unsigned>(flaw) << 8,
                             access.probe, reinterpret_cast<std::uintptr_t>(object->name)};
    group.checker.log.add(
        key, 0, [&] { return group.checker.describer.badAccess(*item, {flaw, *object, address, bytes, access}); });
  };
  if (!object->holds(address, bytes) || (modifies && object->isReadOnly)) {
    report(object->holds(address, bytes) ? BadAccess::Flaw::ReadOnly : BadAccess::Flaw::Outside);
    return nullptr;
  }
  if (!isAligned(address, access) && object->name != nullptr) report(BadAccess::Flaw::Misaligned);
  if (object->isWriteOnly && access.kind != AccessKind::Write && access.kind != AccessKind::Signal)
    report(BadAccess::Flaw::WriteOnly);
  if (const std::optional<Alias> alias =
          object->mayAlias ? group.checker.aliases.note(*object, address, bytes, access) : std::nullopt) {
    group.checker.log.add(
        {static_cast<unsigned>(FindingKind::Aliasing), reinterpret_cast<std::uintptr_t>(object)}, 0, [&] {
          return group.checker.describer.alias(
              *item, {.object = *object, .address = address, .bytes = bytes, .access = access}, *alias);
        });
  }
  return object;
}

abi::Reading readNothing(Item* item, Access access) {
  CheckedGroup& group = CheckedGroup::of(*item);
  std::memset(group.mask.data(), 0xFF, access.bytes);
  std::memset(group.checker.sink.data(), abi::fillByte, access.bytes);
  return {group.checker.sink.data(), abi::alreadyReported};
}

void observe(Item* item, const Object& object, std::byte* address, std::uint64_t bytes, Access access,
             const std::byte* value) {
  if (object.history == nullptr) return;
  FullChecker& checker = checkerOf(item);
  const bool isOfCluster = object.space == Space::Local && checker.order.hasClusters();
  // Programs update other blocks' mbarriers at the default scope, which is the block's.
  if (isOfCluster && access.kind == AccessKind::GroupAtomic) access.kind = AccessKind::Atomic;
  const Record made = recordOf(object, item, access);
  checker.races.note(object, address, bytes, made, value);
  if (!checker.hasFences || !record::communicates(made) || record::isCopy(made)) return;
  const bool isDeviceWide = (object.space == Space::Global || isOfCluster) && access.isOfGroup == 0;
  if (access.isResultUsed != 0 || access.kind == AccessKind::Poll)
    checker.order.acquire(item->linearId, address, isDeviceWide);
  if (record::modifies(made)) checker.order.release(item->linearId, address, bytes, isDeviceWide);
}

void observeUpdate(Item* item, const Object& object, std::byte* address, Access access, bool isWritten) {
  CheckedGroup& group = CheckedGroup::of(*item);
  const bool findsOperand = areEqualBytes(address, group.value.data(), access.bytes);
  // A compare-and-swap that fails only reads.
  if (access.form == abi::AtomicForm::Swap && !findsOperand && isWritten) access.kind = AccessKind::AtomicRead;
  observe(item, object, address, access.bytes, access, nullptr);
  const bool takesLock =
      access.form == abi::AtomicForm::Other || findsOperand == (access.form == abi::AtomicForm::Swap);
  if (access.mayLackFence != 0 && group.checker.hasFences && takesLock)
    group.checker.order.takeLock(item->linearId, address);
}

void watch(Item* item, std::uint32_t variable, std::byte* address, Access access) {
  CheckedGroup& group = CheckedGroup::of(*item);
  const Object& object = *group.objects[abi::SpecialObjects + variable];
  if (access.kind == AccessKind::Atomic || access.kind == AccessKind::GroupAtomic)
    return observeUpdate(item, object, address, access, true);
  observe(item, object, address, access.bytes, access, group.value.data());
}

abi::Reading read(Item* item, const Object* object, std::byte* address, Access access) {
  object = admit(item, object, address, access.bytes, access);
  if (object == nullptr) return readNothing(item, access);
  observe(item, *object, address, access.bytes, access, nullptr);
  CheckedGroup& group = CheckedGroup::of(*item);
  return {address, group.checker.unwritten.load({*object, address, access.bytes, access.probe}, group.mask.data())};
}

std::byte* write(Item* item, const Object* object, std::byte* address, Access access, Origin origin) {
  CheckedGroup& group = CheckedGroup::of(*item);
  object = admit(item, object, address, access.bytes, access);
  if (object == nullptr) return group.checker.sink.data();
  observe(item, *object, address, access.bytes, access, group.value.data());
  if (origin != 0) {
    group.checker.unwritten.store(*item, {*object, address, access.bytes, access.probe, access.storesUnwritten != 0},
                                  group.mask.data(), origin);
  } else {
    object->written->markWritten(object->shadowOf(address), access.bytes);
  }
  return address;
}

abi::Reading update(Item* item, const Object* object, std::byte* address, Access access, Origin operand) {
  if (access.kind == AccessKind::AtomicRead) return read(item, object, address, access);
  object = admit(item, object, address, access.bytes, access);
  if (object == nullptr) return readNothing(item, access);
  CheckedGroup& group = CheckedGroup::of(*item);
  const UnwrittenValues::AccessedBytes accessed{*object, address, access.bytes, access.probe, access.replaces != 0};
  const bool isWritten = operand == 0 && object->written->isWritten(accessed.at(), access.bytes);
  observeUpdate(item, *object, address, access, isWritten);
  if (isWritten) return {address, 0};
  const Origin found = group.checker.unwritten.load(accessed, group.mask.data());
  const bool isBitwise = access.form == abi::AtomicForm::Or || access.form == abi::AtomicForm::And;
  if (isBitwise && operand == 0 && access.replaces == 0 && object->space <= Space::Global) {
    group.checker.unwritten.decideBits(*item, accessed, group.value.data(), access.form == abi::AtomicForm::Or);
    return {address, found};
  }
  const Origin stored = access.replaces != 0 ? operand : (found != 0 ? found : operand) | abi::computedBit;
  if (stored != 0) {
    group.checker.unwritten.store(*item, accessed, nullptr, stored);
  } else {
    object->written->markWritten(accessed.at(), access.bytes);
  }
  return {address, found};
}

void fill(Item* item, const Object* object, std::byte* to, Access access, std::uint64_t bytes, std::uint32_t value,
          Origin origin) {
  Alarm::ringIfOverdue();
  object = bytes > 0 ? admit(item, object, to, bytes, access) : nullptr;
  if (object == nullptr) return;
  if (object->history != nullptr)
    observe(item, *object, to, bytes, access, std::vector(bytes, static_cast<std::byte>(value)).data());
  std::memset(to, static_cast<int>(value), bytes);
  if (origin == 0) return object->written->markWritten(object->shadowOf(to), bytes);
  checkerOf(item).unwritten.store(*item, {*object, to, bytes, access.probe}, nullptr, origin);
}

void copy(Item* item, const Object* target, std::byte* to, Access write, const Object* source, std::byte* from,
          Access read, std::uint64_t bytes) {
  Alarm::ringIfOverdue();
  if (bytes == 0) return;
  source = admit(item, source, from, bytes, read);
  if (source == nullptr) return fill(item, target, to, write, bytes, abi::fillByte, abi::alreadyReported);
  observe(item, *source, from, bytes, read, nullptr);
  target = admit(item, target, to, bytes, write);
  if (target == nullptr) return;
  observe(item, *target, to, bytes, write, from);
  std::memmove(to, from, bytes);
  checkerOf(item).unwritten.copy(*item, {*target, to, bytes, write.probe, write.storesUnwritten != 0},
                                 {*source, from, bytes, read.probe});
}

const Object* declare(Item* item, std::byte* address, std::uint32_t variable) {
  return CheckedGroup::of(*item).own.declare(address, variable);
}

void escape(Item* item, const Object* object, std::byte* pointer) {
  CheckedGroup::of(*item).own.escape(*object, pointer);
}
const Object* identify(Item* item, std::byte* pointer) { return CheckedGroup::of(*item).own.identify(pointer); }

/// A work-item whose path hangs on a reported defect is ended, since garbage could keep it in a loop for ever. An
/// unwritten value is reported by its first branch, so the work-item ends at the second.
std::uint32_t useUnwritten(Item* item, std::uint32_t probe, abi::Use use, Origin origin) {
  CheckedGroup& group = CheckedGroup::of(*item);
  if (abi::isOfAccumulator(origin)) {
    useAccumulator(item, probe, origin);
    return 0;
  }
  const bool isReported = group.checker.unwritten.use(*item, probe, static_cast<Misuse>(use), origin);
  if (use == abi::Use::Address) return group.checker.unwritten.isSpare(probe, Misuse::Address, origin) ? 0 : 1;
  if (use != abi::Use::Branch) return 0;
  const std::uint64_t branches = ++group.undefinedBranches[item->linearId];
  if (isReported) return Origins::isAlreadyReported(origin) || branches > 1 ? 1 : 0;
  constexpr std::uint64_t mostAccepted = 1 << 22;
  if (branches < mostAccepted) return 0;
  auto& guilty = static_cast<WorkItem&>(*item);
  guilty.site = group.checker.describer.siteOf(probe);
  reportFailure(guilty, FindingKind::Fault,
                fmt::format("a work-item has taken {} branches on an undefined value, and may never end", branches),
                "the value comes from a finding that is skipped or accepted; check again without that");
  return 1;
}

void arithmeticFault(Item* item, std::uint32_t probe, abi::ArithmeticFault fault, std::int64_t left, std::int64_t right,
                     std::uint32_t bits) {
  FullChecker& checker = checkerOf(item);
  checker.log.add({static_cast<unsigned>(FindingKind::Arithmetic), probe, static_cast<unsigned>(fault)}, 0,
                  [&] { return checker.describer.fault(*item, probe, fault, left, right, bits); });
}

void indexOutOfBounds(Item* item, std::uint32_t probe, const Object* object, std::int64_t index, std::uint64_t size,
                      abi::Indexed indexed) {
  FullChecker& checker = checkerOf(item);
  checker.log.add(
      {static_cast<unsigned>(FindingKind::OutOfBounds), probe, reinterpret_cast<std::uintptr_t>(object->name)}, 0,
      [&] { return checker.describer.badIndex(*item, probe, *object, index, size, indexed); });
}

void falseAssumption(Item* item, std::uint32_t probe) {
  FullChecker& checker = checkerOf(item);
  checker.log.add({static_cast<unsigned>(FindingKind::Assertion), probe}, 0,
                  [&] { return checker.describer.falseAssumption(*item, probe); });
}

void fence(Item* item, std::uint32_t spaces, std::uint32_t scope) {
  checkerOf(item).order.fence(item->linearId, spaces, scope != __HEDDLE_SCOPE_GROUP);
}

void reachBarrier(Item* item, std::uint32_t spaces) {
  CheckedGroup& group = CheckedGroup::of(*item);
  group.barrierSpaces = spaces;
  group.checker.order.pause(~spaces);
}

void giveOperandTaint(Item* item, std::uint32_t probe, std::uint64_t mask, Origin origin) {
  CheckedGroup::of(*item).operandTaints[item->linearId] = {{mask, origin}, probe};
}

abi::Taint takeResultTaint(Item* item) { return CheckedGroup::of(*item).operandTaints[item->linearId].taint; }

std::uint64_t beginCopy(Item* item, std::uint32_t probe, std::uint64_t event) {
  return checkerOf(item).order.beginCopy(item->linearId, probe, event);
}

void endCopy(Item* item) { checkerOf(item).order.endCopy(); }

void awaitCopies(Item* item, std::uint32_t probe, std::uint64_t event, std::uint64_t spared) {
  FullChecker& checker = checkerOf(item);
  if (checker.order.awaitCopies(item->linearId, event, spared)) return;
  checker.log.add({static_cast<unsigned>(FindingKind::ApiMisuse), probe}, 0,
                  [&] { return checker.describer.unknownEvent(*item, probe); });
}

void beginOwnCopy(Item* item, std::uint32_t probe, std::byte* target, std::uint64_t bytes, const Object* object) {
  CheckedGroup& group = CheckedGroup::of(*item);
  if (object == group.objects[abi::Anywhere]) object = group.own.find(target);
  const bool canRace = object != nullptr && object->history != nullptr && object->holds(target, bytes);
  group.checker.probesOfOwnCopies.insert(probe);
  group.checker.order.beginOwnCopy(item->linearId, {probe, canRace ? object : nullptr, target, bytes});
}

void takeStep(Item* item, std::uint32_t probe, std::uint32_t step, std::uint64_t value) {
  FullChecker& checker = checkerOf(item);
  const unsigned own = item->linearId;
  if (step == __HEDDLE_COMMIT_COPIES) return checker.order.ownCopies().commit(own);
  if (step == __HEDDLE_ATTACH_COPIES) return checker.order.ownCopies().attach(own, value);
  if (step != __HEDDLE_WAIT_FOR_COPIES) return takeAsyncStep(item, probe, static_cast<__heddle_step>(step), value);
  // From here on the copy counts as this work-item's write, which others need a barrier to see.
  for (const OwnCopy& copy : checker.order.ownCopies().wait(own, value)) {
    if (copy.object == nullptr) continue;
    checker.races.note(*copy.object, copy.target, copy.bytes,
                       recordOf(*copy.object, item, {copy.probe, AccessKind::Write}), nullptr);
  }
}

void giveMatrixTaints(Item* item, std::uint32_t probe, abi::Taint* ofEachWord) {
  CheckedGroup::of(*item).matrixTaints[item->linearId] = {ofEachWord, probe};
}

void noteAccumulatorUse(Item* item, std::uint32_t probe, Origin origin) { useAccumulator(item, probe, origin); }

void groupArgument(Item* item, std::uint32_t probe, std::uint64_t value) {
  CheckedGroup& group = CheckedGroup::of(*item);
  if (const auto mismatch = group.calls.note({probe, static_cast<unsigned>(item->linearId), value}))
    group.checker.report(*item->group, *mismatch);
}

/// Wraps a service so that an exception ends the launch here: none may pass through the kernel's frames.
template <auto Service>
struct Guarded;
template <class Result, class... Arguments, Result (*Service)(Item*, Arguments...)>
struct Guarded<Service> {
  [[gnu::noinline]] static Result call(Item* item, Arguments... arguments) {
    try {
      return Service(item, arguments...);
    } catch (...) {
      ResidentGroup::of(*item).run().failWithCurrentException();
    }
    escapeGuard();
  }
};

/// Fast paths for aligned accesses, which dominate a checked run. They make no call, except to fall back on the general
/// services above.
template <std::uint64_t Bytes>
struct Aligned {
  /// Shadows start at an aligned address (0 for a constant), so an aligned address has an aligned shadow offset.
  [[gnu::always_inline]] static bool fits(const Object& object, const std::byte* address) {
    return object.holds(address, Bytes) && reinterpret_cast<std::uintptr_t>(address) % Bytes == 0 && !object.isWatched;
  }

  template <bool IsPlainWrite>
  [[gnu::always_inline]] static bool note(const Item* item, const Object& object, std::uint64_t at, Access access) {
    return object.history == nullptr ||
           RaceDetector::noteQuickly<IsPlainWrite>(object, at, Bytes, recordOf(object, item, access));
  }

  static abi::Reading read(Item* item, const Object* object, std::byte* address, Access access) {
    const std::uint64_t at = object->shadowOf(address);
    if (fits(*object, address) && object->written->isAlignedWritten(at, Bytes) &&
        note<false>(item, *object, at, access)) [[likely]] {
      return {address, 0};
    }
    return Guarded<checking::read>::call(item, object, address, access);
  }

  static std::byte* write(Item* item, const Object* object, std::byte* address, Access access, Origin origin) {
    const std::uint64_t at = object->shadowOf(address);
    if (fits(*object, address) && !object->isReadOnly && origin == 0 && note<true>(item, *object, at, access))
        [[likely]] {
      object->written->markAlignedWritten(at, Bytes);
      return address;
    }
    return Guarded<checking::write>::call(item, object, address, access, origin);
  }

  static abi::Reading update(Item* item, const Object* object, std::byte* address, Access access, Origin operand) {
    const std::uint64_t at = object->shadowOf(address);
    if (fits(*object, address) && !object->isReadOnly && operand == 0 && !checkerOf(item).hasFences &&
        object->written->isAlignedWritten(at, Bytes) && note<false>(item, *object, at, access)) [[likely]] {
      return {address, 0};
    }
    return Guarded<checking::update>::call(item, object, address, access, operand);
  }
};

void watchQuickly(Item* item, std::uint32_t variable, std::byte* address, Access access) {
  const Object& object = *CheckedGroup::of(*item).objects[abi::SpecialObjects + variable];
  const std::uint64_t at = object.shadowOf(address);
  using Word = Aligned<sizeof(std::uint32_t)>;
  if (access.bytes == sizeof(std::uint32_t) && at % sizeof(std::uint32_t) == 0) {
    if (access.kind == AccessKind::Write && Word::note<true>(item, object, at, access)) return;
    if (access.kind == AccessKind::Read && Word::note<false>(item, object, at, access)) return;
  }
  Guarded<watch>::call(item, variable, address, access);
}

template <class... Sizes>
constexpr abi::CheckServices servicesFor{{Guarded<read>::call, Sizes::read...},
                                         {Guarded<write>::call, Sizes::write...},
                                         {Guarded<update>::call, Sizes::update...},
                                         Guarded<copy>::call,
                                         Guarded<fill>::call,
                                         Guarded<declare>::call,
                                         Guarded<escape>::call,
                                         Guarded<identify>::call,
                                         Guarded<useUnwritten>::call,
                                         Guarded<arithmeticFault>::call,
                                         Guarded<indexOutOfBounds>::call,
                                         Guarded<falseAssumption>::call,
                                         Guarded<fence>::call,
                                         reachBarrier,
                                         giveOperandTaint,
                                         takeResultTaint,
                                         Guarded<beginCopy>::call,
                                         endCopy,
                                         Guarded<awaitCopies>::call,
                                         Guarded<groupArgument>::call,
                                         Guarded<beginOwnCopy>::call,
                                         Guarded<takeStep>::call,
                                         giveMatrixTaints,
                                         Guarded<noteAccumulatorUse>::call,
                                         Guarded<bulkCopy>::call,
                                         watchQuickly};

}  // namespace checking

const abi::CheckServices* FullChecker::services() const {
  using checking::Aligned;
  return &checking::servicesFor<Aligned<1>, Aligned<2>, Aligned<4>, Aligned<8>, Aligned<16>>;
}

}  // namespace heddle::emulation
