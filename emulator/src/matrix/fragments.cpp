#include "matrix/fragments.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "heddle_intrinsics.h"

namespace heddle::emulation {
namespace {

using abi::MatrixOperand;

constexpr unsigned pieceBytes = 16;

/// Calls `visit` with each element's position among the operand's words, and its place in the matrix. Of copies, the
/// one in the lowest lane and register comes last.
template <class Visit>
void forEachElement(const abi::MatrixOperation& operation, MatrixOperand operand, Visit visit) {
  const abi::FragmentLayout layout = layoutOf(operation, operand);
  const unsigned inWord = std::max(32 / bitsOf(operation.elementOf(operand)), 1U);
  for (unsigned lane = operation.lanes(); lane-- > 0;) {
    for (unsigned element = layout.elements; element-- > 0;)
      visit((element / inWord * operation.lanes() + lane) * inWord + element % inWord, layout.placeOf(lane, element));
  }
}

template <class Stored>
Stored storedAt(const void* all, std::size_t position) {
  Stored element;
  std::memcpy(&element, static_cast<const std::byte*>(all) + position * sizeof element, sizeof element);
  return element;
}

/// Calls `use` with a function that takes an array of such elements and a position, and gives that element.
template <class Use>
void withReader(unsigned bits, Use use) {
  if (bits == 32) return use([](const void* all, unsigned at) { return storedAt<std::uint32_t>(all, at); });
  if (bits == 16) return use([](const void* all, unsigned at) { return storedAt<std::uint16_t>(all, at); });
  if (bits == 8) return use([](const void* all, unsigned at) { return storedAt<std::uint8_t>(all, at); });
  use([bits](const void* all, unsigned at) {
    return storedAt<std::uint8_t>(all, at * bits / 8) >> at * bits % 8 & ((1U << bits) - 1);
  });
}

/// A double's low word is at its position's lane in an even register, and its high word in the next register.
std::size_t lowWordOf(std::size_t position, unsigned lanes) { return position + (position & -std::size_t{lanes}); }

}  // namespace

const Fragments& Fragments::of(std::uint64_t word) {
  thread_local std::array<const Fragments*, 16> recent{};
  const Fragments*& entry = recent[word * 0x9E3779B97F4A7C15 >> 60];
  if (entry != nullptr && entry->operation.word() == word) return *entry;
  static std::mutex mutex;
  static auto& known = *new std::map<std::uint64_t, Fragments>;
  const std::scoped_lock lock(mutex);
  return *(entry = &known.try_emplace(word, abi::MatrixOperation::of(word)).first->second);
}

Fragments::Fragments(const abi::MatrixOperation& made)
    : operation(made),
      pitch(made.multiplies() ? std::max<unsigned>(made.m, 16) : made.m),
      inputWords(made.inputWords()),
      resultWords(made.wordsOf(MatrixOperand::D)) {
  if (resultWords == 0) return;
  for (const MatrixOperand operand : {MatrixOperand::A, MatrixOperand::B, MatrixOperand::C}) {
    Source& source = sources_.at(static_cast<unsigned>(operand));
    source.firstWord = operation.firstWordOf(operand);
    if (operation.isDescribed(operand) || operation.wordsOf(operand) == 0) continue;
    source.positions.resize(countOf(operand));
    forEachElement(operation, operand, [&](unsigned position, const abi::MatrixPlace& place) {
      source.positions.at(indexOf(operand, place)) = position;
    });
  }
  results_.resize(resultWords * operation.lanes() * 32 / bitsOf(operation.d));
  forEachElement(operation, MatrixOperand::D, [&](unsigned position, const abi::MatrixPlace& place) {
    results_.at(position) = indexOf(MatrixOperand::D, place);
  });
}

std::size_t Fragments::indexOf(MatrixOperand operand, const abi::MatrixPlace& place) const {
  if (operand == MatrixOperand::B)
    return (std::size_t{place.block} * operation.n + place.across) * operation.k + place.along;
  return (std::size_t{place.block} * (operand == MatrixOperand::A ? operation.k : operation.n) + place.along) * pitch +
         place.across;
}

MatrixOperand Fragments::operandAt(unsigned word) const {
  if (word < sources_[0].firstWord) return MatrixOperand::C;
  return word < sources_[1].firstWord ? MatrixOperand::A : MatrixOperand::B;
}

std::size_t Fragments::countOf(MatrixOperand operand) const {
  return indexOf(operand, {.block = static_cast<unsigned>(operation.blocks)});
}

void Fragments::gather(MatrixOperand operand, const std::uint32_t* words, Elements& elements) const {
  const auto& [firstWord, positions] = sources_.at(static_cast<unsigned>(operand));
  const unsigned lanes = operation.lanes();
  const unsigned bits = bitsOf(operation.elementOf(operand));
  words += std::size_t{firstWord} * lanes;
  elements.resize(positions.size() * (bits == 64 ? 2 : 1));
  std::uint32_t* next = elements.data();
  if (bits == 64) {
    for (const std::uint16_t position : positions) {
      *next++ = words[lowWordOf(position, lanes)];
      *next++ = words[lowWordOf(position, lanes) + lanes];
    }
    return;
  }
  withReader(bits, [&, &positions = positions](auto elementAt) {
#pragma GCC unroll 8
    for (const std::uint16_t position : positions) *next++ = elementAt(words, position);
  });
}

void Fragments::scatter(const Elements& result, std::uint32_t* words) const {
  const unsigned lanes = operation.lanes();
  const unsigned bits = bitsOf(operation.d);
  if (bits == 64) {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      words[lowWordOf(i, lanes)] = result[2 * std::size_t{results_[i]}];
      words[lowWordOf(i, lanes) + lanes] = result[2 * std::size_t{results_[i]} + 1];
    }
  } else if (bits == 32) {
#pragma GCC unroll 8
    for (const std::uint16_t index : results_) *words++ = result[index];
  } else {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < results_.size(); i += 2)
      *words++ = (result[results_[i]] & 0xFFFF) | result[results_[i + 1]] << 16;
  }
}

/// A tile is made of lines of `width` bytes, in groups of eight. A line runs along k, or across if it is transposed.
void Fragments::gatherTile(MatrixOperand operand, const std::uint32_t* words, const PieceReader& read,
                           Elements& elements) const {
  const std::uint32_t* own =
      words + std::size_t{sources_.at(static_cast<unsigned>(operand)).firstWord} * operation.lanes();
  const auto tile = std::bit_cast<abi::TileDescriptor>(std::uint64_t{own[operation.lanes()]} << 32 | own[0]);
  const unsigned width = tile.swizzle == 0 ? pieceBytes : 256 >> tile.swizzle;
  const bool isTransposed = (operand == MatrixOperand::A ? operation.transposesA : operation.transposesB) != 0;
  const bool swapsOffsets = isTransposed && tile.swizzle == 0;
  const unsigned toNextLines = pieceBytes * (swapsOffsets ? tile.leadingOffset : tile.strideOffset);
  const unsigned toRestOfLine = pieceBytes * (swapsOffsets ? tile.strideOffset : tile.leadingOffset);

  const unsigned bits = bitsOf(operation.elementOf(operand));
  const unsigned across = operand == MatrixOperand::A ? operation.m : operation.n;
  const unsigned along = operation.k;
  const unsigned inPiece = 8 * pieceBytes / bits;
  const std::size_t step = indexOf(operand, isTransposed ? abi::MatrixPlace{1, 0} : abi::MatrixPlace{0, 1});
  elements.resize(countOf(operand));
  withReader(bits, [&](auto elementAt) {
    for (unsigned line = 0; line < (isTransposed ? along : across); ++line) {
      for (unsigned first = 0, byte = 0; first < (isTransposed ? across : along);
           first += inPiece, byte += pieceBytes) {
        unsigned address = pieceBytes * tile.start + line / 8 * toNextLines + line % 8 * width +
                           (byte >> std::countr_zero(width)) * toRestOfLine + (byte & (width - 1));
        address ^= ((address >> 7) - tile.baseOffset) * pieceBytes & (width - 1);
        const abi::MatrixPlace place = isTransposed ? abi::MatrixPlace{first, line} : abi::MatrixPlace{line, first};
        const std::byte* piece = read(std::int64_t{address} - __HEDDLE_FIRST_SHARED_ADDRESS, place.across);
        std::uint32_t* to = &elements[indexOf(operand, place)];
        for (unsigned i = 0; i < inPiece; ++i) to[i * step] = elementAt(piece, i);
      }
    }
  });
}

}  // namespace heddle::emulation
