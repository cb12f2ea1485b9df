#pragma once

// Moves a matrix operation's elements between the lanes' registers, or shared memory, and plain arrays.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "matrices.hpp"

namespace heddle::emulation {

/// A whole operand, with each element's bits in a word of its own, or in two for a double.
using Elements = std::vector<std::uint32_t>;

/// Gives the 16 bytes at this offset in the group's local memory. Their first element is in this row of the tile.
using PieceReader = std::function<const std::byte*(std::int64_t offset, unsigned row)>;

/// Words are passed as the first word of every lane, then the second of every lane, and so on.
class Fragments {
 public:
  /// The tables of an operation are made once, and kept for good.
  static const Fragments& of(std::uint64_t word);

  explicit Fragments(const abi::MatrixOperation& made);

  /// A, C and D are stored by columns of `pitch` elements, which fill whole vectors of the CPU. B is stored by columns
  /// of k elements.
  [[nodiscard]] std::size_t indexOf(abi::MatrixOperand operand, const abi::MatrixPlace& place) const;

  /// The operand that this one of a lane's input words belongs to.
  [[nodiscard]] abi::MatrixOperand operandAt(unsigned word) const;

  void gather(abi::MatrixOperand operand, const std::uint32_t* words, Elements& elements) const;
  void scatter(const Elements& result, std::uint32_t* words) const;

  /// For an operand that a descriptor stands for.
  void gatherTile(abi::MatrixOperand operand, const std::uint32_t* words, const PieceReader& read,
                  Elements& elements) const;

  const abi::MatrixOperation operation;
  const unsigned pitch;
  const unsigned inputWords;
  const unsigned resultWords;

 private:
  struct Source {
    unsigned firstWord = 0;
    std::vector<std::uint16_t> positions;  ///< Of each element among those in the operand's words.
  };

  [[nodiscard]] std::size_t countOf(abi::MatrixOperand operand) const;

  std::array<Source, 3> sources_;
  std::vector<std::uint16_t> results_;  // The index of each element in the words of D.
};

}  // namespace heddle::emulation
