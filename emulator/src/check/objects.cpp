#include "check/objects.hpp"

#include <algorithm>
#include <cstring>

namespace heddle::emulation {

using abi::Storage;

LaunchObjects::LaunchObjects(const abi::CheckTable& table, const VariableBindings& bindings, DeviceMemory& memory,
                             const HappensBefore& order, bool findsRaces)
    : table_(table),
      memory_(memory),
      order_(order),
      localBytes_(bindings.localBytes),
      findsRaces_(findsRaces),
      slots_(abi::SpecialObjects) {
  slots_[abi::CompilerOwned] = {.bytes = ~0ULL, .written = &allWritten_};
  for (const abi::Variable& variable : std::span(table.variables, table.variableCount))
    slots_.push_back(objectFor(variable, bindings));
  shareHistories();
}

/// Arguments may share an allocation, so whether it needs a history is known only after all have been seen.
void LaunchObjects::shareHistories() {
  for (abi::Object& object : slots_) {
    if (object.space == Space::Global && object.shadowed != nullptr)
      object.history = globals_.at(object.shadowed).history.get();
  }
}

LaunchObjects::Global& LaunchObjects::globalFor(Allocation& allocation, bool mayBeWritten) {
  const auto [entry, isNew] = globals_.try_emplace(allocation.data());
  Global& global = entry->second;
  if (isNew) {
    allocation.written().prepare();
    global.allocation = &allocation;
    global.opening = allocation.keepOpen();
    global.whole = {.begin = allocation.data(),
                    .bytes = allocation.size(),
                    .shadowed = allocation.data(),
                    .written = &allocation.written(),
                    .bounds = &order_.bounds(Space::Global),
                    .space = Space::Global,
                    .name = &names_.emplace_back(ObjectName{allocation.label(), Space::Global, allocation.size()})};
  }
  global.mayBeWritten = global.mayBeWritten || mayBeWritten || table_.writesThroughUnknownPointers != 0;
  if ((global.mayBeWritten || keepsInputs_) && findsRaces_ && global.history == nullptr) {
    global.history = std::make_unique<AccessHistory>(allocation.size());
    global.whole.history = global.history.get();
  }
  return global;
}

/// Its object is the one that `find` gives. With none it has no bytes, so that any access is out of bounds.
PointerArgument LaunchObjects::pointerIn(const PointerArgument& holder, std::uint64_t offset) {
  PointerArgument given{{holder.name.name, Space::Global}};
  if (offset + sizeof given.place > holder.value.size()) return given;
  std::uint64_t address = 0;
  std::memcpy(&address, &holder.value[offset], sizeof address);
  Allocation* allocation = memory_.find(toPointer(address));
  const abi::Object* object =
      allocation != nullptr ? objectIn(globalFor(*allocation, false), toPointer(address)) : nullptr;
  if (object == nullptr) return given;
  given.allocation = allocation;
  given.place = reinterpret_cast<std::uintptr_t>(object->begin);
  given.name.bytes = object->bytes;
  given.name.skipped = given.place - address;
  return given;
}

abi::Object LaunchObjects::objectFor(const abi::Variable& variable, const VariableBindings& bindings) {
  PointerArgument given{
      {variable.name, Space::Local, variable.bytes, variable.elementBytes, variable.columns, variable.rows},
      variable.place};
  switch (variable.storage) {
    case Storage::Argument:
      given = bindings.arguments.at(variable.place);
      if (given.name.name.empty()) given.name.name = variable.name;
      break;
    case Storage::InArgument: {
      const auto holder = bindings.arguments.find(variable.place & 0xFFFFFFFF);
      given = pointerIn(holder != bindings.arguments.end() ? holder->second : PointerArgument{}, variable.place >> 32);
      break;
    }
    case Storage::Symbol:
    case Storage::ConstantSymbol:
      given.name.space = Space::Global;
      given.allocation = bindings.symbols[variable.place].get();
      given.place = given.allocation->address();
      given.isReadOnly = variable.storage == Storage::ConstantSymbol;
      break;
    case Storage::DynamicLocal:
      given.name.bytes = bindings.dynamicLocalBytes;
      given.name.isSizedByLaunch = true;
      break;
    case Storage::Constant:
      given.name.space = Space::Constant;
      given.isReadOnly = true;
      break;
    case Storage::Private: given.name.space = Space::Private; break;
    case Storage::Local: break;
  }
  abi::Object object{.written = &allWritten_, .bounds = &order_.bounds(Space::Local)};
  if (given.allocation != nullptr) {
    Global& global = globalFor(*given.allocation, variable.mayBeWritten != 0 && !given.isReadOnly);
    object = global.whole;
    if (given.name.elementBytes != 0 && given.name.skipped % given.name.elementBytes == 0)
      given.allocation->noteElementBytes(given.name.elementBytes);
  }
  object.begin = toPointer(given.place);
  object.bytes = given.name.bytes;
  object.space = given.name.space;
  object.isReadOnly = given.isReadOnly;
  object.isWriteOnly = given.isWriteOnly;
  object.isGuess = given.isGuess;
  object.isWatched = given.isWriteOnly || given.isGuess;
  if (variable.storage == Storage::ConstantSymbol) given.name.space = Space::Constant;
  object.name = &names_.emplace_back(given.name);
  if (given.allocation != nullptr && given.allocation->size() == object.bytes)
    globals_.at(object.begin).whole.name = object.name;
  return object;
}

const abi::Object* LaunchObjects::find(const std::byte* address) {
  if (const auto below = globals_.lower_bound(address); below != globals_.end() && below->second.whole.holds(address))
    return objectIn(below->second, address);
  for (const abi::Object& object : slots_) {
    if (object.name != nullptr && object.space == Space::Constant && object.holds(address)) return &object;
  }
  Allocation* allocation = memory_.find(address);
  return allocation != nullptr ? objectIn(globalFor(*allocation, false), address) : nullptr;
}

const abi::Object* LaunchObjects::objectIn(Global& global, const std::byte* address) {
  const Allocation::Piece* piece = global.allocation->pieceAt(address);
  if (piece == nullptr) return &global.whole;
  if (!piece->isLive) return nullptr;
  const auto [entry, isNew] = global.pieces.try_emplace(piece->bytes.offset, global.whole);
  abi::Object& object = entry->second;
  if (isNew) {
    object.begin += piece->bytes.offset;
    object.bytes = piece->bytes.size;
    object.name = &names_.emplace_back(ObjectName{"", Space::Global, object.bytes});
  }
  return &object;
}

void LaunchObjects::emptyPiece(const std::byte* start) {
  const auto below = globals_.lower_bound(start);
  if (below == globals_.end()) return;
  const auto piece = below->second.pieces.find(start - below->first);
  if (piece != below->second.pieces.end()) piece->second.bytes = 0;
}

void LaunchObjects::settleGuess(const abi::Object& object, const std::byte* address) {
  abi::Object& slot = slotOf(object);
  slot.isGuess = false;
  slot.isWatched = slot.isWriteOnly || slot.mayAlias;
  Allocation* allocation = memory_.find(address);
  if (allocation == nullptr || allocation->data() == slot.shadowed) return;
  const abi::Variable& variable = table_.variables[&slot - slots_.data() - abi::SpecialObjects];
  const abi::Object& whole = globalFor(*allocation, variable.mayBeWritten != 0).whole;
  ObjectName& name = names_.emplace_back(*slot.name);
  name.skipped += static_cast<std::uint64_t>(slot.offsetOf(whole.begin));
  name.bytes = whole.bytes;
  slot = {.begin = whole.begin,
          .bytes = whole.bytes,
          .shadowed = whole.shadowed,
          .written = whole.written,
          .bounds = whole.bounds,
          .space = whole.space,
          .isReadOnly = slot.isReadOnly,
          .name = &name};
  shareHistories();
}

void LaunchObjects::keepInputHistories() {
  keepsInputs_ = true;
  for (auto& [start, global] : globals_) {
    if (Allocation* allocation = memory_.find(start)) globalFor(*allocation, false);
  }
  shareHistories();
}

Footprint LaunchObjects::footprint() const {
  using Use = Footprint::Use;
  Footprint footprint;
  for (const auto& [start, global] : globals_) {
    if (global.history == nullptr) continue;
    global.history->forEachGranule([&](std::uint64_t at, std::uint64_t bytes, const std::vector<Record>& records) {
      // A write decides. Reads beside atomics count as atomic, since they may be a compare-and-swap's seed.
      const auto useOf = [](Record access) {
        if (record::kindOf(access) == abi::AccessKind::GroupAtomic) return Use::Write;
        return record::communicates(access) ? Use::Atomic : (record::modifies(access) ? Use::Write : Use::Read);
      };
      const Record decisive = std::ranges::max(records, {}, [&](Record access) {
        return useOf(access) == Use::Write ? 3 : static_cast<int>(useOf(access));
      });
      footprint.add({reinterpret_cast<std::uintptr_t>(global.whole.begin) + at, bytes, useOf(decisive),
                     record::probeOf(decisive)});
    });
  }
  return footprint;
}

void LaunchObjects::setMayAlias(const abi::Object& object, bool mayAlias) {
  abi::Object& slot = slotOf(object);
  slot.mayAlias = mayAlias;
  slot.isWatched = mayAlias || slot.isWriteOnly || slot.isGuess;
}

void LaunchObjects::forEachHistory(const std::function<void(AccessHistory&)>& visit) {
  for (auto& [begin, global] : globals_) {
    if (global.history != nullptr) visit(*global.history);
  }
}

void LaunchObjects::excuseUnwrittenResults() {
  for (auto& [begin, global] : globals_) {
    if (global.mayBeWritten) global.whole.written->reset(true);
  }
}

GroupObjects::GroupObjects(LaunchObjects& shared, std::byte* localMemory)
    : shared_(shared), localWritten_(shared.localBytes(), false), localHistory_(shared.localBytes()) {
  for (const abi::Object& object : shared.slots()) {
    slots_.push_back(&object);
    if (object.space != Space::Local) continue;
    abi::Object& own = locals_.emplace_back(object);
    own.begin = localMemory + reinterpret_cast<std::uintptr_t>(object.begin);
    own.shadowed = localMemory;
    own.written = &localWritten_;
    own.history = shared.findsRaces() ? &localHistory_ : nullptr;
    slots_.back() = &own;
  }
}

void GroupObjects::reset() {
  localWritten_.reset(false);
  localWritten_.prepare();
  if (!owners_.empty()) owners_.clear();
}

const abi::Object* GroupObjects::declare(std::byte* address, unsigned variable) {
  const abi::Object& declared = shared_.slots()[abi::SpecialObjects + variable];
  auto entry = privates_.find({address, variable});
  if (entry == privates_.end()) {
    entry = privates_.try_emplace({address, variable}, Private{declared, {declared.bytes, true}}).first;
    entry->second.object.begin = entry->second.object.shadowed = address;
    entry->second.object.written = &entry->second.written;
    largestPrivate_ = std::max(largestPrivate_, declared.bytes);
  }
  entry->second.written.reset(true);
  entry->second.serial = ++declarations_;
  return &entry->second.object;
}

/// Variables of frames that have returned may overlap a live one, so the latest declaration wins.
const abi::Object* GroupObjects::findPrivate(const std::byte* address) const {
  const Private* newest = nullptr;
  for (auto entry = privates_.lower_bound({address, ~0U}); entry != privates_.end(); ++entry) {
    const Private& one = entry->second;
    if (static_cast<std::uint64_t>(one.object.offsetOf(address)) >= largestPrivate_) break;
    if (one.object.holds(address) && (newest == nullptr || one.serial > newest->serial)) newest = &one;
  }
  return newest != nullptr ? &newest->object : nullptr;
}

const abi::Object* GroupObjects::find(const std::byte* address) {
  const auto local = std::ranges::find_if(locals_, [&](const abi::Object& object) { return object.holds(address); });
  if (local != locals_.end()) return &*local;
  const abi::Object* own = findPrivate(address);
  return own != nullptr ? own : shared_.find(address);
}

const abi::Object* GroupObjects::twinOf(const abi::Object& local) const {
  return &*std::ranges::find(locals_, local.name, &abi::Object::name);
}

void GroupObjects::escape(const abi::Object& object, const std::byte* pointer) {
  const abi::Object* unknown = slots_[abi::Anywhere];
  if (&object == unknown) return;
  const abi::Object*& owner = owners_.try_emplace(pointer, &object).first->second;
  const auto strays = [&](const abi::Object& from) {
    return &from == unknown || (from.name != nullptr && !from.holds(pointer));
  };
  // A pointer that has strayed from its object may equal a valid pointer into another. Either could be loaded back, so
  // such an address has no single owner.
  const bool isShared = owner != &object && (strays(*owner) || strays(object));
  const bool startsNext = object.name != nullptr && pointer == object.begin + object.bytes && find(pointer) != nullptr;
  owner = isShared || startsNext ? unknown : &object;
}

const abi::Object* GroupObjects::identify(const std::byte* pointer) {
  if (const auto known = owners_.find(pointer); known != owners_.end()) {
    const abi::Object* owner = known->second;
    if (owner == slots_[abi::Anywhere] || (owner->name != nullptr && !owner->holds(pointer))) return owner;
  }
  const abi::Object* object = pointer != nullptr ? find(pointer) : nullptr;
  return object != nullptr ? object : slots_[abi::Anywhere];
}

}  // namespace heddle::emulation
