#include "run/vector_rounds.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "collectives.hpp"

namespace heddle::emulation {
namespace {

std::uint64_t lowestLanes(std::size_t count) { return ~0ULL >> (64 - count); }

/// Those of the lanes whose value is that of the lowest.
template <class Value, class Same>
std::uint64_t lanesLikeLowest(const Value* values, std::uint64_t lanes, Same isSame) {
  const Value wanted = values[std::countr_zero(lanes)];
  std::uint64_t alike = 0;
  for (; lanes != 0; lanes &= lanes - 1) alike |= isSame(values[std::countr_zero(lanes)], wanted) ? lanes & -lanes : 0;
  return alike;
}

}  // namespace

void VectorRounds::start(const Code& code, std::size_t items) {
  code_ = code;
  liveItems_ = items_ = items;
  subGroups_.resize((items + code.width - 1) / code.width);
  for (std::size_t i = 0; i < subGroups_.size(); ++i) {
    const std::uint64_t lanes = lowestLanes(std::min<std::size_t>(code.width, items - i * code.width));
    subGroups_[i] = {.live = lanes, .due = lanes, .code = 0};
  }
}

std::uint64_t VectorRounds::lanesLike(std::size_t first, std::uint64_t lanes) const {
  return lanesLikeLowest(&code_.states->codes[first], lanes, std::equal_to());
}

void VectorRounds::runRound(bool mayComplete) {
  hasDueLanes_ = needsDecision_ = false;
  std::size_t first = 0;
  for (SubGroup& own : subGroups_) {
    own.ran = std::exchange(own.due, 0);
    own.spinning = 0;
    if (own.roundsAhead > 0) {
      --own.roundsAhead;
    } else if (own.ran != 0) {
      runSubGroup(own, first, mayComplete);
    }
    if (own.roundsAhead > 0) {
      own.due = own.ran;
    } else if (own.ran != 0) {
      sortLanes(own, first);
    }
    if (own.held != 0 && (!mayComplete || !completeHeld(own, first))) needsDecision_ = true;
    hasDueLanes_ |= own.due != 0;
    first += code_.width;
  }
}

void VectorRounds::runSubGroup(SubGroup& own, std::size_t first, bool mayComplete) const {
  abi::SyncStates& states = *code_.states;
  states.live = mayComplete ? own.live : 0;
  states.roundsAhead = states.lastLanes = 0;
  for (std::uint64_t left = own.ran; left != 0; left &= ~states.lanes) {
    states.lanes = own.code ? left : lanesLike(first, left);
    // No lane may overtake a lower one that is at another sync point.
    if (const std::uint64_t others = left & ~states.lanes; code_.showsOrder && others != 0)
      states.lanes &= (others & -others) - 1;
    states.present = mayComplete && states.lanes == (own.ran | own.held) ? states.lanes : 0;
    const std::uint32_t code = own.code ? *own.code : states.codes[first + std::countr_zero(left)];
    code_.entry(code_.host, first << 32 | (code & ~abi::goesOnBit));
  }
  own.roundsAhead = states.roundsAhead;
  own.code = states.lastLanes == own.ran ? std::optional(states.lastCode) : std::nullopt;
}

void VectorRounds::sortLanes(SubGroup& own, std::size_t first) {
  for (std::uint64_t left = own.ran, lanes = 0; left != 0; left &= ~lanes) {
    lanes = own.code ? left : lanesLike(first, left);
    const std::uint32_t code = own.code ? *own.code : code_.states->codes[first + std::countr_zero(left)];
    switch (code_.states->table[code & ~abi::goesOnBit].kind) {
      case abi::SyncKind::SubGroupOperation: ((code & abi::goesOnBit) != 0 ? own.due : own.held) |= lanes; break;
      case abi::SyncKind::Spin:
        own.spinning |= lanes;
        needsDecision_ = true;
        break;
      case abi::SyncKind::Return:
        own.live &= ~lanes;
        liveItems_ -= std::popcount(lanes);
        break;
      case abi::SyncKind::Barrier:
      case abi::SyncKind::Operation: break;
    }
  }
  if (own.ran != own.live) own.code.reset();
}

/// Handles lanes that are all held at one sync point. Returns false if the work-items' own rules must decide.
bool VectorRounds::completeHeld(SubGroup& own, std::size_t first) const {
  abi::SyncStates& states = *code_.states;
  if (own.spinning != 0 || lanesLike(first, own.held) != own.held) return false;
  const auto operation = abi::Collective::decode(pointOf(first + std::countr_zero(own.held)).operation, false).value();
  if (!operation.isMasked &&
      (own.due != 0 || lanesLikeLowest(&states.iterations[first], own.held, std::equal_to()) != own.held))
    return false;
  const auto isSameMask = [&](std::uint64_t one, std::uint64_t other) { return ((one ^ other) & own.live) == 0; };
  for (std::uint64_t left = own.held, members = 0; left != 0; left &= ~members) {
    members = operation.isMasked ? lanesLikeLowest(&states.masks[first], left, isSameMask) : left;
    const std::uint64_t named = operation.isMasked ? states.masks[first + std::countr_zero(left)] & own.live : left;
    if ((members & ~named) != 0) return false;
    if (members != named) {
      if (own.due == 0) return false;
      continue;
    }
    const auto count = static_cast<std::size_t>(std::bit_width(members));
    abi::Participants all{{&states.values[first], count}, {&states.sources[first], count}, members};
    operation.info().apply(operation, all);
    own.held &= ~members;
    own.due |= members;
  }
  return true;
}

void VectorRounds::end(std::size_t item) {
  SubGroup& own = subGroups_[item / code_.width];
  own.live &= ~(1ULL << item % code_.width);
  own.held &= own.live;
  --liveItems_;
}

bool VectorRounds::passBarrier() {
  if (liveItems_ < items_ || pointOf(0).kind != abi::SyncKind::Barrier || !areAlike(code_.states->codes, items_) ||
      !areAlike(code_.states->iterations, items_))
    return false;
  for (SubGroup& own : subGroups_) own.due = own.live;
  return true;
}

bool VectorRounds::ranAll() const {
  return std::ranges::all_of(subGroups_, [](const SubGroup& own) { return own.ran == own.live; });
}

}  // namespace heddle::emulation
