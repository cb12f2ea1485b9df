#include "analysis/issued_accesses.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include <map>

#include "common/intrinsics.hpp"

namespace heddle::compiler {
namespace {

/// The loads or the stores whose addresses differ by constants, with nothing between them that keeps them apart.
struct Neighbours {
  std::multimap<std::int64_t, IssuedAccess> pieces;  ///< By their offsets from a common address.
  std::map<std::int64_t, std::uint64_t> alignments;  ///< What is known of the address at such an offset.

  [[nodiscard]] bool isAligned(std::int64_t offset, std::uint64_t bytes) const {
    return llvm::any_of(
        alignments, [=](const auto& known) { return known.second >= bytes && (offset - known.first) % bytes == 0; });
  }
};

/// An address as a part that varies, and a constant.
std::pair<const llvm::SCEV*, std::int64_t> splitOffConstant(const llvm::SCEV* address,
                                                            llvm::ScalarEvolution& evolution) {
  const llvm::SCEV* first = address;
  while (llvm::isa<llvm::SCEVAddExpr, llvm::SCEVAddRecExpr>(first)) {
    const auto terms = first->operands();
    const auto* const recurrence = llvm::find_if(terms, llvm::IsaPred<llvm::SCEVAddRecExpr>);
    first = llvm::isa<llvm::SCEVAddExpr>(first) && !llvm::isa<llvm::SCEVConstant>(terms.front()) &&
                    recurrence != terms.end()
                ? *recurrence
                : terms.front();
  }
  const auto* constant = llvm::dyn_cast<llvm::SCEVConstant>(first);
  if (constant == nullptr) return {address, 0};
  return {evolution.getAddExpr(address, evolution.getNegativeSCEV(constant)), constant->getAPInt().getSExtValue()};
}

/// Local arrays start at multiples of 16 bytes, and a GPU's assembler knows that. Of a pointer nothing is known.
std::uint64_t alignmentOf(const llvm::SCEV* address, llvm::ScalarEvolution& evolution) {
  const auto* base = llvm::dyn_cast<llvm::SCEVUnknown>(evolution.getPointerBase(address));
  const auto* array =
      base != nullptr ? llvm::dyn_cast<llvm::GlobalVariable>(base->getValue()->stripPointerCasts()) : nullptr;
  if (array == nullptr || array->getAddressSpace() != AddressSpace::Local) return 1;
  return 1ULL << std::min(evolution.getMinTrailingZeros(evolution.removePointerBase(address)), 4U);
}

class Joiner {
 public:
  explicit Joiner(llvm::ScalarEvolution& evolution) : evolution_(evolution) {}

  void take(llvm::Instruction& instruction) {
    const std::optional<MemoryAccess> access = MemoryAccess::of(instruction);
    const MemorySpace space = access ? spaceReachedBy(access->address()) : MemorySpace::Unknown;
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (space == MemorySpace::Other || (!access && !instruction.mayWriteToMemory()) ||
        (call != nullptr &&
         (call->onlyAccessesInaccessibleMemory() || intrinsicOf(*call) == Intrinsic::SubGroupCollective)))
      return;
    const bool isPlain = access && !instruction.isAtomic() && !instruction.isVolatile();
    closeIf([&](const Key& key) {
      const auto& [base, loads, own] = key;
      return (own == space || space == MemorySpace::Unknown || own == MemorySpace::Unknown) &&
             (!isPlain || loads != access->isLoad());
    });
    if (!access) return;

    const auto [base, constant] = splitOffConstant(evolution_.getSCEV(access->address()), evolution_);
    for (std::uint64_t offset = 0, bytes = 0; offset < access->bytes(); offset += bytes) {
      bytes = std::min({access->alignment().value(), widestAccess.value(), std::bit_floor(access->bytes() - offset)});
      const IssuedAccess piece{*access, static_cast<std::int64_t>(offset), bytes, base,
                               constant + static_cast<std::int64_t>(offset)};
      if (!isPlain) {
        issued_.push_back(piece);
        continue;
      }
      Neighbours& neighbours = open_[{base, access->isLoad(), space}];
      neighbours.pieces.emplace(piece.constant, piece);
      std::uint64_t& here = neighbours.alignments[constant];
      here = std::max(here, llvm::getLoadStoreAlignment(&instruction).value());
      neighbours.alignments[0] = std::max(neighbours.alignments[0], alignmentOf(base, evolution_));
    }
  }

  std::vector<IssuedAccess> finish() {
    closeIf([](const Key&) { return true; });
    return std::move(issued_);
  }

 private:
  using Key = std::tuple<const llvm::SCEV*, unsigned, MemorySpace>;

  void closeIf(llvm::function_ref<bool(const Key&)> ends) {
    open_.remove_if([&](auto& entry) {
      if (ends(entry.first)) join(entry.second, std::get<1>(entry.first) != 0);
      return ends(entry.first);
    });
  }

  /// A load may leave a quarter of its bytes unused.
  void join(const Neighbours& neighbours, bool loads) {
    for (auto next = neighbours.pieces.begin(); next != neighbours.pieces.end();) {
      IssuedAccess joined = next->second;
      auto end = std::next(next);
      for (std::uint64_t width = 2 * joined.bytes; width <= widestAccess.value(); width *= 2) {
        if (!neighbours.isAligned(next->first, width)) break;
        const auto beyond = neighbours.pieces.lower_bound(next->first + static_cast<std::int64_t>(width));
        std::uint64_t used = 0;
        for (const auto& [offset, piece] : llvm::make_range(next, beyond))
          used |= ((1ULL << piece.bytes) - 1) << (offset - next->first);
        if (used >> width == 0 && std::cmp_greater_equal(std::popcount(used), loads ? width - width / 4 : width))
          std::tie(joined.bytes, end) = std::pair(width, beyond);
      }
      issued_.push_back(joined);
      next = end;
    }
  }

  llvm::ScalarEvolution& evolution_;
  llvm::MapVector<Key, Neighbours, std::map<Key, unsigned>> open_;
  std::vector<IssuedAccess> issued_;
};

}  // namespace

std::vector<IssuedAccess> issuedAccessesOf(llvm::BasicBlock& block, llvm::ScalarEvolution& evolution) {
  Joiner joiner(evolution);
  for (llvm::Instruction& instruction : block) joiner.take(instruction);
  return joiner.finish();
}

}  // namespace heddle::compiler
