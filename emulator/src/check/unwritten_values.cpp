#include "check/unwritten_values.hpp"

#include <cstring>

#include <set>
#include "check/matrix_checks.hpp"
#include "heddle/detail/toolchain.hpp"
#include "run/collectives.hpp"

namespace heddle::emulation {

template <class Make>
abi::Origin UnwrittenValues::originFor(unsigned probe, std::uint64_t detail, Make make) {
  abi::Origin& origin = known_[{probe, detail}];
  if (origin == 0) origin = origins_.add(make());
  return origin;
}

/// Bytes that have been unwritten from the start are blamed on their first read.
abi::Origin UnwrittenValues::originOf(const AccessedBytes& read, const Definedness::Run& run) {
  if (run.origin != 0) return run.origin;
  const abi::Origin first = originFor(read.probe, reinterpret_cast<std::uintptr_t>(read.object.name), [&] {
    Source source{Source::Kind::Read, describer_.sitesOf(read.probe, "read here, before anything was written to it"),
                  *read.object.name};
    source.accessBytes = read.bytes;
    return source;
  });
  return Origins::withOffset(first, read.object.offsetOf(read.object.shadowed + run.at));
}

/// Turns an origin that the kernel's code made, whose probes mean nothing outside that kernel, into one of `Origins`.
abi::Origin UnwrittenValues::lasting(abi::Origin origin) {
  if ((origin & abi::inCodeBit) == 0 || abi::isOfAccumulator(origin)) return origin;
  const unsigned declaration = static_cast<std::uint32_t>(origin) >> abi::declarationShift;
  const bool isRead = (origin & abi::unreadBit) == 0;
  const unsigned probe = isRead ? origin >> abi::readShift : declaration;
  return (origin & abi::computedBit) | originFor(probe, declaration, [&] {
           return Source{isRead ? Source::Kind::Read : Source::Kind::Declaration,
                         describer_.sitesOf(probe, isRead ? "read here, before anything was written to it"
                                                          : "declared here, and not given a value"),
                         {table_.probes[declaration].name, Space::Private}};
         });
}

abi::Origin UnwrittenValues::load(const AccessedBytes& from, std::byte* mask) {
  from.object.written->findUnwritten(from.at(), from.bytes, runs_);
  if (runs_.empty()) return 0;
  std::memset(mask, 0, from.bytes);
  for (const Definedness::Run& run : runs_) std::memset(mask + (run.at - from.at()), 0xFF, run.bytes);
  if (from.object.space <= Space::Global) {
    const auto& partial = partial_[static_cast<unsigned>(from.object.space)];
    for (std::uint64_t i = 0; !partial.empty() && i < from.bytes; ++i) {
      if (const auto known = partial.find(from.address + i); known != partial.end()) mask[i] &= known->second.unwritten;
    }
  }
  return originOf(from, runs_.front());
}

void UnwrittenValues::decideBits(const abi::WorkItem& item, const AccessedBytes& word, const std::byte* operand,
                                 bool isOr) {
  if (word.object.space == Space::Global) {
    auto use = std::ranges::find(bitwiseUses_, &word.object, [](const auto& entry) { return entry.first; });
    if (use == bitwiseUses_.end()) {
      std::array<std::byte, abi::maxAccessBytes> mask{};
      const abi::Origin origin = load(word, mask.data());
      if (Origins::isAlreadyReported(origin)) return;
      use = bitwiseUses_.insert(use, {&word.object,
                                      {describer_.misuse(item, word.probe, Misuse::Result, origins_.sourceOf(origin),
                                                         Origins::offsetOf(origin))}});
    }
    (isOr ? use->second.sets : use->second.clears) = true;
  }
  auto& partial = partial_[static_cast<unsigned>(word.object.space)];
  for (std::uint64_t i = 0; i < word.bytes; ++i) {
    if (word.object.written->isWritten(word.at() + i, 1)) continue;
    const auto entry = partial.try_emplace(word.address + i, PartialByte{&word.object, std::byte{0xFF}}).first;
    entry->second.unwritten &= isOr ? ~operand[i] : operand[i];
    if (entry->second.unwritten != std::byte{0}) continue;
    word.object.written->markWritten(word.at() + i, 1);
    partial.erase(entry);
  }
}

void UnwrittenValues::forgetLocalBits() {
  if (auto& partial = partial_[static_cast<unsigned>(Space::Local)]; !partial.empty()) partial.clear();
}

void UnwrittenValues::judgeGlobalBits() {
  std::set<const abi::Object*> incomplete;
  for (const auto& [address, byte] : partial_[static_cast<unsigned>(Space::Global)]) {
    if (byte.object->written->isWritten(byte.object->shadowOf(address), 1)) continue;
    incomplete.insert(byte.object);
    // As with bit-fields, a byte that has some written bits counts as written from here on.
    if (byte.unwritten != std::byte{0xFF}) byte.object->written->markWritten(byte.object->shadowOf(address), 1);
  }
  // A bitmap that is both set and cleared may have spare bits. One that is only set was meant to start as zero.
  for (const auto& [object, use] : bitwiseUses_) {
    if (use.sets == use.clears || !incomplete.contains(object)) continue;
    log_.add({static_cast<unsigned>(FindingKind::Uninitialized), 0, reinterpret_cast<std::uintptr_t>(object)}, 0,
             [&defect = use.ifOneWay] { return defect; });
  }
}

/// Reports a computed undefined value that reaches global memory. Returns the origin that the memory is to keep.
abi::Origin UnwrittenValues::arrive(const abi::WorkItem& item, const AccessedBytes& to, abi::Origin origin) {
  const bool isComputed = (origin & abi::computedBit) != 0;
  if (isComputed && to.object.space == Space::Global) {
    use(item, to.probe, Misuse::Result, origin);
    return abi::alreadyReported;
  }
  if ((origin & abi::unreadBit) != 0 && !isComputed) return 0;
  if (!to.isStoreOfSource || to.object.space != Space::Global || Origins::isAlreadyReported(origin))
    return lasting(origin);
  if ((origin & abi::warnedBit) == 0) use(item, to.probe, Misuse::Store, origin);
  return lasting(origin) | abi::warnedBit;
}

/// A result of `wgmma` keeps its mark in private variables, which are registers on a GPU. Any other store is a use.
bool UnwrittenValues::leavesRegisters(const abi::WorkItem& item, const AccessedBytes& to, abi::Origin origin) {
  if (!abi::isOfAccumulator(origin) || to.object.space == Space::Private) return false;
  checking::useAccumulator(&item, to.probe, origin);
  return true;
}

void UnwrittenValues::store(const abi::WorkItem& item, const AccessedBytes& to, const std::byte* mask,
                            abi::Origin origin) {
  if (leavesRegisters(item, to, origin)) return to.object.written->markWritten(to.at(), to.bytes);
  const bool isComputed = (origin & abi::computedBit) != 0;
  const abi::Origin kept = arrive(item, to, origin);
  if (mask == nullptr || std::all_of(mask, mask + to.bytes, [](std::byte bits) { return bits == std::byte{0xFF}; }))
    return to.object.written->markUnwritten({to.at(), to.bytes, kept});
  to.object.written->markWritten(to.at(), to.bytes);
  for (std::uint64_t i = 0; i < to.bytes; ++i) {
    // Memory's shadow has one bit for each byte, so a byte that holds a written bit-field must count as written.
    if (isComputed ? mask[i] != std::byte{0} : mask[i] == std::byte{0xFF})
      to.object.written->markUnwritten({to.at() + i, 1, kept});
  }
}

void UnwrittenValues::copy(const abi::WorkItem& item, const AccessedBytes& to, const AccessedBytes& from) {
  from.object.written->findUnwritten(from.at(), from.bytes, runs_);
  to.object.written->markWritten(to.at(), to.bytes);
  for (const Definedness::Run& run : runs_) {
    if (leavesRegisters(item, to, run.origin)) continue;
    // CUDA's vectors and halves are structs, and what is unwritten throughout is no padding.
    AccessedBytes target = to;
    target.isStoreOfSource = to.isStoreOfSource && run.bytes == to.bytes && to.bytes <= abi::maxAccessBytes;
    to.object.written->markUnwritten(
        {run.at - from.at() + to.at(), run.bytes, arrive(item, target, originOf(from, run))});
  }
}

bool UnwrittenValues::isSpare(unsigned probe, Misuse misuse, abi::Origin origin) {
  if (Origins::isAlreadyReported(origin) || !origins_.sourceOf(lasting(origin)).isSpareOfLibrary) return false;
  // Such values may even reach the program's own functors. They are wrong only as the program's results.
  const abi::Site* site = describer_.siteOf(probe);
  return (misuse != Misuse::Result && misuse != Misuse::Store) ||
         (site != nullptr && detail::isLibraryHeader(site->file));
}

bool UnwrittenValues::use(const abi::WorkItem& item, unsigned probe, Misuse misuse, abi::Origin origin) {
  if (isSpare(probe, misuse, origin)) return false;
  if (misuse == Misuse::Branch || misuse == Misuse::Lane) log_.noteUndefinedBranch();
  if (Origins::isAlreadyReported(origin)) return log_.hasReportedError();
  origin = lasting(origin);
  // The chosen value keeps the origin, and kernels often discard what they shuffled from an absent lane.
  if (misuse == Misuse::Choice && origins_.sourceOf(origin).kind == Source::Kind::Shuffle) return false;
  return log_.add(
      {static_cast<unsigned>(FindingKind::Uninitialized), Origins::numberOf(origin), misuse == Misuse::Store ? 1U : 0U},
      0, [&] { return describer_.misuse(item, probe, misuse, origins_.sourceOf(origin), Origins::offsetOf(origin)); });
}

abi::Taint UnwrittenValues::ofAbsentLane(unsigned probe, std::uint64_t lane) {
  const abi::Origin first =
      originFor(probe, 0, [&] { return Source{Source::Kind::Shuffle, describer_.sitesOf(probe, "shuffled here")}; });
  // Mark the value as computed, so that even a plain store of it is reported.
  return {~0ULL, Origins::withOffset(first, std::min<std::uint64_t>(lane, abi::maxGroupSize)) | abi::computedBit};
}

void UnwrittenValues::exchange(std::span<const WorkItem> items, std::span<OperandTaint> operandTaints,
                               const abi::Collective& operation, const std::function<bool(std::size_t)>& takesPart,
                               bool excusesAbsence) {
  using enum abi::Dependence;
  const abi::Dependence dependence = operation.info().dependence;
  results_.assign(items.size(), {});
  abi::Taint pooled{};
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!takesPart(i)) continue;
    const abi::Taint below = pooled;
    if (operandTaints[i].taint.origin != 0) {
      pooled.mask |= dependence == BitPerLane ? 1ULL << i : ~0ULL;
      if (pooled.origin == 0) pooled.origin = operandTaints[i].taint.origin | abi::computedBit;
    }
    switch (const std::uint64_t source = items[i].source; dependence) {
      case SourceLane:
        if (source < items.size() && takesPart(source)) {
          results_[i] = operandTaints[source].taint;
        } else {
          results_[i] =
              excusesAbsence ? abi::Taint{~0ULL, abi::alreadyReported} : ofAbsentLane(operandTaints[i].probe, source);
        }
        break;
      case LanesBelowOwn: results_[i] = below; break;
      case LanesUpToOwn: results_[i] = pooled; break;
      case Nothing:
      case BitPerLane:
      case AllLanes: break;
    }
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (takesPart(i))
      operandTaints[i].taint = dependence == BitPerLane || dependence == AllLanes ? pooled : results_[i];
  }
}

}  // namespace heddle::emulation
