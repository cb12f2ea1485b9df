// Checks a matrix operation. An element of a product is unwritten if one in its row of A, its column of B or its place
// in C is, so a tile's unused rows may hold anything.

#include "check/matrix_checks.hpp"

#include <algorithm>

#include "check/accesses.hpp"
#include "matrix/products.hpp"

namespace heddle::emulation::checking {
namespace {

using abi::MatrixKind;
using abi::MatrixOperand;

class MatrixCheck {
 public:
  MatrixCheck(std::span<const WorkItem> lanes, const Fragments& fragments, const std::uint32_t* words)
      : lanes_(lanes),
        fragments_(fragments),
        operation_(fragments.operation),
        words_(words),
        group_(CheckedGroup::of(lanes.front())),
        taints_(&group_.matrixTaints[lanes.front().linearId], lanes.size()),
        probe_(taints_.front().probe) {}

  void run() {
    if (operation_.kind == MatrixKind::Address) return checkAddress();
    if (fragments_.resultWords == 0) return;
    takeTaints();
    abi::Origin inFlight = 0;
    if (operation_.kind == MatrixKind::WarpGroup) inFlight = beginProduct();
    for (const MatrixTaints& own : taints_)
      std::fill_n(own.words, fragments_.resultWords, abi::Taint{inFlight != 0 ? ~0ULL : 0, inFlight});
    if (origins_ != decltype(origins_){}) spreadTaints();
  }

 private:
  [[nodiscard]] abi::WorkItem* lane(std::size_t index) const { return const_cast<WorkItem*>(&lanes_[index]); }
  abi::Origin& originOf(MatrixOperand operand) { return origins_.at(static_cast<unsigned>(operand)); }
  Elements& masksOf(MatrixOperand operand) { return masks_.at(static_cast<unsigned>(operand)); }

  void checkAddress() const {
    const auto report = [&](FindingKind kind, const auto& describe) {
      group_.checker.log.add({static_cast<unsigned>(kind), probe_}, 0, describe);
    };
    const Describer& describer = group_.checker.describer;
    for (unsigned word = 0; word < abi::AddressWords; ++word) {
      const std::span ofLanes(words_ + word * lanes_.size(), lanes_.size());
      const auto other = std::ranges::find_if(ofLanes, [&](std::uint32_t own) { return own != ofLanes.front(); });
      if (other != ofLanes.end()) {
        return report(FindingKind::SubgroupMisuse,
                      [&] { return describer.differentTiles(lanes_[other - ofLanes.begin()], probe_); });
      }
      if (word != abi::HighAddress && ofLanes.front() % operation_.k != 0) {
        return report(FindingKind::Misaligned, [&] {
          return describer.misalignedTile(lanes_.front(), probe_, word == abi::StrideBytes, operation_.k);
        });
      }
    }
  }

  void takeTaints() {
    // Only `wgmma` may take an accumulator that is in flight, and only as its own.
    const unsigned chained = operation_.kind == MatrixKind::WarpGroup ? fragments_.resultWords : 0;
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      bool isChained = true;
      for (unsigned word = 0; word < fragments_.inputWords; ++word) {
        const abi::Taint& taint = taints_[index].words[word];
        const bool isAccumulator = taint.mask != 0 && abi::isOfAccumulator(taint.origin);
        isChained = isChained && (isAccumulator || word >= chained);
        if (isAccumulator && word >= chained) useAccumulator(lane(index), probe_, taint.origin);
        if (taint.mask != 0 && !isAccumulator) noteTaint(index, word, taint);
      }
      if (chained > 0) requireRegisterFence(index, isChained && operation_.isShared != 0);
    }
  }

  void noteTaint(std::size_t index, unsigned word, const abi::Taint& taint) {
    const MatrixOperand operand = fragments_.operandAt(word);
    if (operation_.isDescribed(operand)) {
      group_.checker.unwritten.use(lanes_[index], probe_, Misuse::Address, taint.origin);
      return;
    }
    wordMasks_.resize(fragments_.inputWords * lanes_.size());
    wordMasks_[word * lanes_.size() + index] = taint.mask;
    if (originOf(operand) == 0) originOf(operand) = taint.origin;
  }

  /// The first product needs a fence, and so does one whose registers other instructions have used since the last.
  void requireRegisterFence(std::size_t index, bool isOnlyChained) const {
    const AsyncThread& own = group_.async.thread(lanes_[index].linearId);
    if (own.hasFencedRegisters || (isOnlyChained && own.hasEverFenced)) return;
    group_.checker.log.add({static_cast<unsigned>(FindingKind::Race), probe_, 1}, 0,
                           [&] { return group_.checker.describer.unfencedRegisters(lanes_[index], probe_); });
  }

  /// Makes the product's reads of shared memory, and returns the origin of its results.
  abi::Origin beginProduct() {
    HappensBefore& order = group_.checker.order;
    const Time time = order.beginAsync(AsyncKind::Product, lanes_.front().linearId / lanes_.size());
    for (const WorkItem& one : lanes_) group_.async.thread(one.linearId).products.next = time + 1;
    if (operation_.isShared != 0) readTile(MatrixOperand::A);
    readTile(MatrixOperand::B);
    order.endCopy();
    return abi::accumulatorBits | abi::Origin{probe_} << abi::declarationShift | time << abi::readShift;
  }

  /// The lane whose finished `cp.async` filled this piece, or null. The four warps start a product together, and CuTe's
  /// own code counts on that to order such a copy before all their reads.
  [[nodiscard]] abi::WorkItem* copierOf(const abi::Object& tile, const std::byte* address) const {
    const FullChecker& checker = group_.checker;
    if (checker.probesOfOwnCopies.empty() || tile.history == nullptr || !tile.holds(address, 1)) return nullptr;
    const AccessHistory::Chunk& chunk = tile.history->chunkFor(tile.shadowOf(address), 16);
    const Record write = chunk.first[chunk.indexOf(tile.shadowOf(address))];
    const std::size_t index = record::itemOf(write) - lanes_.front().linearId;
    const bool isCopied = record::isPlainWrite(write) && !record::isCopy(write) && checker.order.isOwn(write) &&
                          checker.probesOfOwnCopies.contains(record::probeOf(write));
    return isCopied && index < lanes_.size() ? lane(index) : nullptr;
  }

  /// Each warp reads its own rows of A. The first and the last lane stand for all the readers of B.
  void readTile(MatrixOperand operand) {
    constexpr abi::Access piece{.kind = abi::AccessKind::Read, .bytes = 16};
    static constexpr std::array<std::byte, piece.bytes> written{};
    abi::Access access = piece;
    access.probe = probe_;
    const abi::Object* tile = nullptr;
    fragments_.gatherTile(
        operand, words_,
        [&](std::int64_t offset, unsigned row) -> const std::byte* {
          std::byte* address = lanes_.front().group->localMemory + offset;
          if (tile == nullptr) tile = group_.own.identify(address);
          abi::WorkItem* reader = lane(operand == MatrixOperand::A ? row / 16 * 32 : 0);
          if (abi::WorkItem* copier = copierOf(*tile, address)) {
            reader = copier;
          } else if (tile->holds(address, piece.bytes)) {
            requireProxyFence(reader, *tile, address, piece.bytes, probe_);
            if (operand == MatrixOperand::B)
              observe(lane(lanes_.size() - 1), *tile, address, piece.bytes, access, nullptr);
          }
          const abi::Origin origin = read(reader, tile, address, access).origin;
          if (originOf(operand) == 0) originOf(operand) = origin;
          return origin != 0 ? group_.mask.data() : written.data();
        },
        masksOf(operand));
  }

  void spreadTaints() {
    wordMasks_.resize(std::max(fragments_.inputWords, fragments_.resultWords) * lanes_.size());
    for (const MatrixOperand operand : {MatrixOperand::A, MatrixOperand::B, MatrixOperand::C}) {
      if (!operation_.isDescribed(operand)) fragments_.gather(operand, wordMasks_.data(), masksOf(operand));
    }
    if (!operation_.multiplies()) return giveTaints(masksOf(MatrixOperand::A), originOf(MatrixOperand::A));

    for (const MatrixOperand cause : {MatrixOperand::C, MatrixOperand::B, MatrixOperand::A}) {
      if (originOf(cause) == 0) continue;
      Operands masks{masksOf(MatrixOperand::A), masksOf(MatrixOperand::B), masksOf(MatrixOperand::C)};
      const auto spread = [cause]<class Bits>(const DotProduct<Bits>& terms, Bits addend) {
        Bits any = cause == MatrixOperand::C ? addend : 0;
        for (unsigned k = 0; cause != MatrixOperand::C && k < terms.length; ++k)
          any |= cause == MatrixOperand::A ? terms.left(k) : terms.right(k);
        return any != 0 ? ~Bits{} : 0;
      };
      operation_.a == abi::Element::F64 ? forEachDotProduct<std::uint64_t>(fragments_, masks, spread)
                                        : forEachDotProduct<std::uint32_t>(fragments_, masks, spread);
      giveTaints(masks.c, originOf(cause) | abi::computedBit);
    }
  }

  /// Taints the results' words that these masks of D's elements fall in.
  void giveTaints(const Elements& masks, abi::Origin origin) {
    fragments_.scatter(masks, wordMasks_.data());
    for (std::size_t at = 0; at < fragments_.resultWords * lanes_.size(); ++at) {
      abi::Taint& taint = taints_[at % lanes_.size()].words[at / lanes_.size()];
      if (wordMasks_[at] != 0) taint = {wordMasks_[at] | (abi::isOfAccumulator(taint.origin) ? 0 : taint.mask), origin};
    }
  }

  std::span<const WorkItem> lanes_;
  const Fragments& fragments_;
  const abi::MatrixOperation& operation_;
  const std::uint32_t* words_;
  CheckedGroup& group_;
  std::span<const MatrixTaints> taints_;
  unsigned probe_;

  // Each is for A, B and C. An operand keeps the origin of its first unwritten word.
  std::array<abi::Origin, 3> origins_{};
  std::array<Elements, 3> masks_;
  std::vector<std::uint32_t> wordMasks_;
};

}  // namespace

void checkMatrixOperation(std::span<const WorkItem> lanes, const Fragments& fragments, const std::uint32_t* words) {
  MatrixCheck(lanes, fragments, words).run();
}

void useAccumulator(const abi::WorkItem* item, std::uint32_t probe, abi::Origin origin) {
  CheckedGroup& group = CheckedGroup::of(*item);
  AsyncThread& own = group.async.thread(item->linearId);
  own.hasFencedRegisters = false;
  if (origin >> abi::readShift < own.productsDone) return;
  const unsigned product = static_cast<std::uint32_t>(origin) >> abi::declarationShift;
  group.checker.log.add({static_cast<unsigned>(FindingKind::Race), product, 2}, 0,
                        [&] { return group.checker.describer.accumulatorInFlight(*item, probe, product); });
}

}  // namespace heddle::emulation::checking
