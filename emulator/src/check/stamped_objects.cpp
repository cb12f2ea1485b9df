#include "check/stamped_objects.hpp"

#include <algorithm>

namespace heddle::emulation {
namespace {

using abi::Stamping;

bool overlap(const abi::Object& one, const abi::Object& other) {
  return &one != &other && one.space != Space::Local && other.space != Space::Local &&
         (one.holds(other.begin) || other.holds(one.begin));
}

bool isAccessed(const abi::Variable& variable) { return variable.mayBeRead != 0 || variable.mayBeWritten != 0; }

}  // namespace

StampedObjects::StampedObjects(EmulatorCore& core, const LaunchPlan& plan, const FastRequest& request)
    : core_(core),
      request_(request),
      findsFootprint_(plan.launch->findsFootprint),
      items_(volumeOf(plan.range.global)),
      objects_(request.table, request.bindings, *core.memory, unusedOrder_, false),
      variables_(std::span(objects_.slots()).subspan(abi::SpecialObjects)) {
  if (request.code.loadsPointers && findsFootprint_) {
    objection_.reason = "it loads pointers, and other commands may race with it";
    return;
  }
  std::vector<Stamping> stampings;
  stampings.reserve(variables_.size());
  for (const abi::Object& object : variables_) {
    const abi::Variable& variable = variableOf(object);
    const bool isShadowed = object.shadowed != nullptr && isAccessed(variable);
    stampings.push_back(isShadowed ? std::max(variable.stamping, stampingOf(object, true)) : variable.stamping);
    if (object.space == Space::Local) continue;
    if (const std::string objection = objectionTo(object, stampings.back()); !objection.empty()) {
      objection_ = {.reason = "'" + object.name->name + "' " + objection};
      return;
    }
    if (stampings.back() != variable.stamping && !request.isGeneral && !request.code.loadsPointers) {
      objection_ = {.reason = "'" + object.name->name + "' has unwritten bytes, or overlaps another argument",
                    .needsGeneralCode = true};
    }
  }
  if (!objection_.reason.empty()) return;
  described_.reserve(variables_.size());
  for (const abi::Object& object : variables_)
    described_.push_back(place(object, stampings[described_.size()], variableOf(object).mayBeWritten != 0));
}

const abi::Variable& StampedObjects::variableOf(const abi::Object& object) const {
  return request_.table.variables[&object - variables_.data()];
}

/// The least that the launch needs for a global object that the kernel accesses.
Stamping StampedObjects::stampingOf(const abi::Object& object, bool isVariable) const {
  if (request_.table.writesThroughUnknownPointers != 0) return Stamping::Accessors;
  const auto onlyHasAtomics = [&](const abi::Object& one) { return variableOf(one).stamping == Stamping::Kinds; };
  const bool mayConflict = std::ranges::any_of(variables_, [&](const abi::Object& other) {
    if (!overlap(object, other) || !isAccessed(variableOf(other))) return false;
    // A variable that is only read has accessors too, if one access may lead to it or to one that is written.
    if (variableOf(other).stamping == Stamping::Accessors) return true;
    return isVariable ? onlyHasAtomics(object) != onlyHasAtomics(other) : onlyHasAtomics(other);
  });
  if (mayConflict) return Stamping::Accessors;
  const bool mayBeRead = !isVariable || variableOf(object).mayBeRead != 0;
  const auto isWritten = [&] { return object.written->isWritten(object.shadowOf(object.begin), object.bytes); };
  // Workers read the record while a pointer is looked up, so then it must stay as it is.
  const bool isKnownWritten =
      !mayBeRead ||
      (isVariable ? object.written->settleWritten(object.shadowOf(object.begin), object.bytes) : isWritten());
  return findsFootprint_ || !isKnownWritten ? Stamping::Kinds : Stamping::None;
}

std::string StampedObjects::objectionToStamps(const abi::Object& object) const {
  const protocol::FastCode& code = request_.code;
  if (object.shadowOf(object.begin) % code.granule != 0 ||
      reinterpret_cast<std::uintptr_t>(object.shadowed) % code.step != 0)
    return "starts at a misaligned offset of its buffer";
  if (!request_.hasWideOffsets && object.bytes / code.granule * sizeof(abi::Stamp) >= DeviceMemory::largeBytes)
    return "needs 2 GiB of stamps or more";
  return "";
}

std::string StampedObjects::objectionTo(const abi::Object& object, Stamping stamping) const {
  const abi::Variable& variable = variableOf(object);
  if (object.isGuess) return "points outside its buffer";
  if (object.isWriteOnly && variable.mayBeRead != 0) return "is write-only, and the kernel may read it";
  if (object.isReadOnly && variable.mayBeWritten != 0) return "is read-only, and the kernel may write it";
  if (stamping == Stamping::None) return "";
  if (object.shadowed == nullptr) return object.bytes == 0 ? "" : "is a constant that shares an access with a buffer";
  if (findsFootprint_ && variable.mayCommunicate != 0 && object.space == Space::Global)
    return "may be a flag or a counter that other commands share";
  const bool cannotShare = std::ranges::any_of(variables_, [&](const abi::Object& other) {
    const abi::Variable& alias = variableOf(other);
    return overlap(object, other) && isAccessed(alias) &&
           (variable.isWatched != 0 ||
            (variable.mayBeWritten != 0 && (findsFootprint_ || (variable.isRestrict != 0 && alias.isRestrict != 0))));
  });
  if (!cannotShare) return objectionToStamps(object);
  return findsFootprint_ ? "may be written and overlaps another argument, and other commands may race with the launch"
                         : "may be written, and overlaps another argument";
}

abi::FastCheckedObject StampedObjects::place(const abi::Object& object, Stamping stamping, bool mayBeWritten) {
  abi::FastCheckedObject described{object.bytes, nullptr, object.name->skipped, stamping};
  if (stamping == Stamping::None || object.shadowed == nullptr) return described;
  // A footprint names each variable's own line, so then no two share their stamps.
  StampedMemory*& memory = byOwner_[findsFootprint_ ? static_cast<const void*>(&object) : object.shadowed];
  const abi::Object& whole = objects_.wholeOf(object);
  if (memory == nullptr) {
    constexpr std::uint64_t denseBytesPerItem = 256;
    memory = &memories_.emplace_back(core_, whole, request_.code, whole.bytes / denseBytesPerItem <= items_);
    byStamps_[memory->stampsOf(whole)] = memory;
    if (request_.table.writesThroughUnknownPointers != 0) memory->allowWrites(whole);
  }
  if (mayBeWritten) memory->allowWrites(object);
  described.stamps = memory->stampsOf(object);
  return described;
}

std::vector<abi::FastCheckedObject> StampedObjects::describe(abi::Stamp* localStamps) const {
  std::vector<abi::FastCheckedObject> own = described_;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (variables_[i].space == Space::Local)
      own[i].stamps = localStamps + reinterpret_cast<std::uintptr_t>(variables_[i].begin) / request_.code.localGranule;
  }
  return own;
}

const abi::FastCheckedObject& StampedObjects::find(const std::byte* pointer) {
  const std::scoped_lock lock(mutex_);
  const abi::Object* object = pointer != nullptr ? objects_.find(pointer) : nullptr;
  const auto [entry, isNew] = found_.try_emplace(object);
  if (!isNew || object == nullptr || object->shadowed == nullptr || !objectionToStamps(*object).empty())
    return entry->second;
  entry->second = place(*object, stampingOf(*object, false), false);
  entry->second.origin = reinterpret_cast<std::uintptr_t>(object->begin);
  return entry->second;
}

bool StampedObjects::isWholeAnswer(const abi::FastCheckedObject& object) const {
  const Allocation* allocation = object.bytes > 0 ? core_.memory->find(toPointer(object.origin)) : nullptr;
  return allocation != nullptr && (!allocation->hasPieces() || object.bytes < allocation->size());
}

StampedMemory& StampedObjects::memoryOf(const abi::Stamp* stamp) {
  const std::shared_lock lock(mutex_);
  return *byStamps_.lower_bound(stamp)->second;
}

Footprint StampedObjects::footprint() {
  Footprint footprint;
  for (const abi::Object& object : variables_) {
    if (const auto own = byOwner_.find(&object); own != byOwner_.end() && object.space == Space::Global)
      own->second->addTo(footprint, object, variableOf(object));
  }
  return footprint;
}

}  // namespace heddle::emulation
