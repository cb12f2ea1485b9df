// The fragments' layouts. NVIDIA's are those of the PTX ISA; it leaves wmma's open, and they are an H100's. AMD's are
// those of its instruction set references.

#include "matrices.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace heddle::abi {
namespace {

using enum MatrixOperand;

/// Deals out the bits of an element's place, each axis from its lowest up, to the lanes and to the registers.
class LayoutBuilder {
 public:
  enum Axis { Across, Along, Block, Copies };
  static constexpr unsigned rest = std::numeric_limits<unsigned>::max();

  LayoutBuilder(unsigned across, unsigned along, unsigned blocks) : sizes_{across, along, blocks, rest} {}

  /// Each spreads the axis over a further factor of `count`, or over as much of that as the axis has left.
  LayoutBuilder& lanes(Axis axis, unsigned count = rest) { return deal(layout_.byLane, axis, count); }
  LayoutBuilder& elements(Axis axis, unsigned count = rest) { return deal(layout_.byElement, axis, count); }

  /// The factor by which the lanes and the elements so far fall short of these totals.
  [[nodiscard]] unsigned lanesShortOf(unsigned total) const { return total >> layout_.byLane.size(); }
  [[nodiscard]] unsigned elementsShortOf(unsigned total) const { return total >> layout_.byElement.size(); }

  FragmentLayout finish() {
    layout_.elements = 1U << layout_.byElement.size();
    return layout_;
  }

 private:
  LayoutBuilder& deal(std::vector<MatrixPlace>& steps, Axis axis, unsigned count) {
    for (unsigned& next = dealt_.at(axis); count > 1 && next < sizes_.at(axis); count /= 2, next *= 2)
      steps.push_back({axis == Across ? next : 0, axis == Along ? next : 0, axis == Block ? next : 0});
    return *this;
  }

  std::array<unsigned, 4> sizes_;
  std::array<unsigned, 4> dealt_{1, 1, 1, 1};
  FragmentLayout layout_;
};

using enum LayoutBuilder::Axis;

bool isInput(MatrixOperand operand) { return operand == A || operand == B; }

LayoutBuilder builderFor(const MatrixOperation& operation, MatrixOperand operand) {
  return {static_cast<unsigned>(operand == B ? operation.n : operation.m),
          static_cast<unsigned>(isInput(operand) ? operation.k : operation.n), static_cast<unsigned>(operation.blocks)};
}

/// Matrices of 8 by 8 halves: a whole row in each lane, or a pair of a row or of a column.
FragmentLayout layoutOfMove(const MatrixOperation& operation, MatrixOperand operand) {
  LayoutBuilder layout(8, 8, operation.blocks);
  if (operation.kind == (operand == A ? MatrixKind::LoadRows : MatrixKind::StoreRows)) {
    layout.elements(Along).lanes(Across).lanes(Block);
    return layout.lanes(Copies, layout.lanesShortOf(32)).finish();
  }
  const bool isTransposed = operation.transposesA != 0 && (operation.kind != MatrixKind::Transpose || operand == D);
  const auto [paired, other] = isTransposed ? std::pair(Across, Along) : std::pair(Along, Across);
  return layout.elements(paired, 2).lanes(paired).lanes(other).elements(Block).finish();
}

/// Volta's m8n8k4: four products, each made by two quads of lanes that lie 16 apart.
FragmentLayout layoutOfQuadPairs(const MatrixOperation& operation, MatrixOperand operand) {
  LayoutBuilder layout = builderFor(operation, operand);
  if (operation.elementOf(operand) == Element::F32) {
    layout.elements(Along, 2).lanes(Across, 2).lanes(Along, 2).elements(Across, 2).elements(Along);
  } else if (isInput(operand) && (operand == A ? operation.transposesA : operation.transposesB) != 0) {
    layout.elements(Across, 4).lanes(Along);
  } else {
    layout.elements(Along).lanes(Across, 4);
  }
  return layout.lanes(Block).lanes(Across).finish();
}

FragmentLayout layoutOfNvidia(const MatrixOperation& operation, MatrixOperand operand) {
  LayoutBuilder layout = builderFor(operation, operand);
  // The hardware computes m8n32 as its transpose.
  const bool isSwapped = operation.m == 8 && operation.n == 32;
  const auto [down, sideways] = isSwapped && !isInput(operand) ? std::pair(Along, Across) : std::pair(Across, Along);
  const unsigned bits = bitsOf(operation.elementOf(operand));
  layout.elements(sideways, isInput(operand) ? 32 / bits : 2).lanes(sideways, 4).lanes(down, 8);
  if (operand != (isSwapped ? A : B)) layout.elements(down, 2);
  layout.elements(sideways).lanes(down, operation.lanes() / 32).elements(down);
  if (operation.kind == MatrixKind::Wmma && isInput(operand) && operation.a == Element::F16)
    layout.elements(Copies, layout.elementsShortOf(16));
  FragmentLayout made = layout.finish();
  // A warpgroup's n need not be a power of two.
  if (operation.kind == MatrixKind::WarpGroup && !isInput(operand)) made.elements = operation.n / 2;
  return made;
}

FragmentLayout layoutOfMfma(const MatrixOperation& operation, MatrixOperand operand) {
  LayoutBuilder layout = builderFor(operation, operand);
  if (isInput(operand)) {
    layout.elements(Along, operation.k * operation.m * operation.blocks / 64);
    return layout.lanes(Across).lanes(Block).lanes(Along).finish();
  }
  if (operation.a == Element::F64) return layout.lanes(Along).lanes(Block).lanes(Across, 4).elements(Across).finish();
  layout.elements(Across, 4).lanes(Along);
  layout.lanes(Across, layout.lanesShortOf(64));
  return layout.lanes(Block, layout.lanesShortOf(64)).elements(Across).elements(Block).finish();
}

FragmentLayout layoutOfAmdWmma(const MatrixOperation& operation, MatrixOperand operand) {
  LayoutBuilder layout = builderFor(operation, operand);
  const unsigned sixteens = operation.lanes() / 16;
  if (operation.unit == MatrixUnit::Rdna3) {
    if (isInput(operand)) return layout.elements(Along).lanes(Across).lanes(Copies, sixteens).finish();
    return layout.lanes(Along).lanes(Across, sixteens).elements(Across).finish();
  }
  if (!isInput(operand)) return layout.elements(Across, 8).lanes(Along).lanes(Across).finish();
  return layout.elements(Along, bitsOf(operation.a) == 16 ? 4 : 8)
      .lanes(Across)
      .lanes(Along, 2)
      .elements(Along)
      .finish();
}

}  // namespace

unsigned bitsOf(Element element) {
  constexpr std::array<std::uint8_t, 15> bits{16, 16, 32, 32, 64, 8, 8, 8, 8, 32, 8, 8, 4, 4, 1};
  return bits.at(static_cast<unsigned>(element));
}

Element MatrixOperation::elementOf(MatrixOperand operand) const {
  return std::array<Element, 4>{a, b, c, d}.at(static_cast<unsigned>(operand));
}

bool MatrixOperation::isDescribed(MatrixOperand operand) const {
  return kind == MatrixKind::WarpGroup && (operand == B || (operand == A && isShared != 0));
}

unsigned MatrixOperation::wordsOf(MatrixOperand operand) const {
  if (kind <= MatrixKind::Address) return kind == MatrixKind::Address && operand == A ? +AddressWords : 0;
  if (!multiplies() && (operand == B || operand == C)) return 0;
  return isDescribed(operand) ? 2 : layoutOf(*this, operand).elements * bitsOf(elementOf(operand)) / 32;
}

unsigned MatrixOperation::firstWordOf(MatrixOperand operand) const {
  return isInput(operand) ? wordsOf(C) + (operand == B ? wordsOf(A) : 0) : 0;
}

MatrixPlace FragmentLayout::placeOf(unsigned lane, unsigned element) const {
  MatrixPlace place;
  for (; lane != 0; lane &= lane - 1) place += byLane.at(std::countr_zero(lane));
  for (; element != 0; element &= element - 1) place += byElement.at(std::countr_zero(element));
  return place;
}

FragmentLayout layoutOf(const MatrixOperation& operation, MatrixOperand operand) {
  if (!operation.multiplies()) return layoutOfMove(operation, operand);
  if (operation.kind == MatrixKind::Mfma) return layoutOfMfma(operation, operand);
  if (operation.kind == MatrixKind::AmdWmma) return layoutOfAmdWmma(operation, operand);
  return operation.blocks > 1 ? layoutOfQuadPairs(operation, operand) : layoutOfNvidia(operation, operand);
}

}  // namespace heddle::abi
