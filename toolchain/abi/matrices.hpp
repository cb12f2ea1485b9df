#pragma once

// The instructions of tensor cores and their kin. All lanes of a warp make one together, and each holds a fragment of
// every operand in its registers.

#include <bit>
#include <cstdint>
#include <vector>

namespace heddle::abi {

/// The `Fnuz` formats are AMD's: one more in the bias, no infinity, and NaN in the place of a negative zero.
enum class Element : std::uint8_t {
  F16,
  BF16,
  TF32,
  F32,
  F64,
  E4M3,
  E5M2,
  E4M3Fnuz,
  E5M2Fnuz,
  S32,
  S8,
  U8,
  S4,
  U4,
  B1
};

unsigned bitsOf(Element element);
constexpr bool isInteger(Element element) { return element >= Element::S32; }

enum class MatrixKind : std::uint8_t {
  Converge,  ///< The lanes only meet.
  Address,   ///< They meet at a tile in memory. The words are `AddressWord`s, which must be multiples of `k` bytes.
  // These move the elements of A to D.
  LoadRows,
  StoreRows,
  Transpose,
  // These compute D = A B + C.
  Mma,
  Wmma,
  WarpGroup,
  Mfma,
  AmdWmma
};

/// Whose arithmetic a product has, and on AMD's whose layouts.
enum class MatrixUnit : std::uint8_t { Volta, Turing, Ampere, Ada, Hopper, Rtx50, Cdna2, Cdna3, Rdna3, Rdna4 };

enum class MatrixOperand : std::uint8_t { A, B, C, D };

/// An operation takes each lane's 32-bit words of C, then of A and of B, and replaces the first ones by those of D.
/// It is passed as a 64-bit word.
struct MatrixOperation {
  MatrixKind kind : 4;
  MatrixUnit unit : 4;
  Element a : 4;
  Element b : 4;
  Element c : 4;
  Element d : 4;
  std::uint64_t m : 7;
  std::uint64_t n : 9;
  std::uint64_t k : 9;
  std::uint64_t blocks : 5;       ///< How many separate matrices each operand holds.
  std::uint64_t transposesA : 1;  ///< Its elements lie along m, and not along k.
  std::uint64_t transposesB : 1;
  std::uint64_t negates : 1;
  std::uint64_t saturates : 1;
  std::uint64_t xors : 1;      ///< Single bits are combined by exclusive or, and not by and.
  std::uint64_t rounding : 2;  ///< Of doubles: `__HEDDLE_TO_NEAREST` or one of its kin.
  std::uint64_t isShared : 1;  ///< A lies in shared memory, as a warpgroup's B always does.
  std::uint64_t hasWideWaves : 1;
  std::uint64_t unused : 1;

  static MatrixOperation of(std::uint64_t word) { return std::bit_cast<MatrixOperation>(word); }
  [[nodiscard]] std::uint64_t word() const { return std::bit_cast<std::uint64_t>(*this); }

  [[nodiscard]] bool multiplies() const { return kind >= MatrixKind::Mma; }
  [[nodiscard]] unsigned lanes() const { return kind == MatrixKind::WarpGroup ? 128 : (hasWideWaves != 0 ? 64 : 32); }
  [[nodiscard]] Element elementOf(MatrixOperand operand) const;

  /// Whether the operand's words are a `TileDescriptor`, and no fragment.
  [[nodiscard]] bool isDescribed(MatrixOperand operand) const;
  [[nodiscard]] unsigned wordsOf(MatrixOperand operand) const;
  [[nodiscard]] unsigned firstWordOf(MatrixOperand operand) const;
  [[nodiscard]] unsigned inputWords() const { return firstWordOf(MatrixOperand::B) + wordsOf(MatrixOperand::B); }
};

enum AddressWord : unsigned { LowAddress, HighAddress, StrideBytes, AddressWords };

/// An element of an operand. `across` is m in A and n in B, and `along` is k. In C and D they are m and n.
struct MatrixPlace {
  unsigned across = 0;
  unsigned along = 0;
  unsigned block = 0;

  MatrixPlace& operator+=(const MatrixPlace& step) {
    return *this = {across + step.across, along + step.along, block + step.block};
  }
};

/// Which elements a fragment holds. Each bit of a lane's number, and of an element's index in the lane, adds a step to
/// the place. A step of zero means that the fragment holds copies.
struct FragmentLayout {
  [[nodiscard]] MatrixPlace placeOf(unsigned lane, unsigned element) const;

  std::vector<MatrixPlace> byLane;
  std::vector<MatrixPlace> byElement;
  unsigned elements = 0;  ///< In each lane.
};

FragmentLayout layoutOf(const MatrixOperation& operation, MatrixOperand operand);

/// Where `wgmma` finds an operand in shared memory. The addresses and the offsets count units of 16 bytes.
struct TileDescriptor {
  std::uint64_t start : 14;
  std::uint64_t : 2;
  std::uint64_t leadingOffset : 14;
  std::uint64_t : 2;
  std::uint64_t strideOffset : 14;
  std::uint64_t : 3;
  std::uint64_t baseOffset : 3;
  std::uint64_t : 10;
  std::uint64_t swizzle : 2;  ///< None, or rows of 128, 64 or 32 bytes.
};

}  // namespace heddle::abi
