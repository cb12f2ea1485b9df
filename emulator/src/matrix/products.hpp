#pragma once

#include <cstring>

#include "matrix/fragments.hpp"

namespace heddle::emulation {

/// The operands of one matrix operation. The arithmetic may overwrite A and B, and leaves D in the place of C.
struct Operands {
  Elements a;
  Elements b;
  Elements c;
};

/// Replaces the first of the lanes' words by those of the result. `read` is only for operands in shared memory.
void makeMatrixOperation(const Fragments& fragments, std::uint32_t* words, const PieceReader& read = {});

/// For operands and a result that are floats.
void multiplyAsNvidia(const Fragments& fragments, Operands& operands);
void multiplyAsAmd(const Fragments& fragments, Operands& operands);

/// One row of A and one column of B.
template <class Value>
struct DotProduct {
  static constexpr std::size_t words = sizeof(Value) / 4;
  [[nodiscard]] Value left(unsigned k) const { return at(row, std::size_t{k} * pitch); }
  [[nodiscard]] Value right(unsigned k) const { return at(column, k); }

  static Value at(const std::uint32_t* elements, std::size_t index) {
    Value value;
    std::memcpy(&value, elements + index * words, sizeof value);
    return value;
  }

  const std::uint32_t* row;
  const std::uint32_t* column;
  unsigned pitch;
  unsigned length;
};

/// Replaces each element of C by what `sum` makes of it and of its `DotProduct`.
template <class Value, class Sum>
[[gnu::always_inline]] inline void forEachDotProduct(const Fragments& fragments, Operands& operands, Sum sum) {
  constexpr std::size_t words = DotProduct<Value>::words;
  const abi::MatrixOperation& operation = fragments.operation;
  const std::size_t depth = operation.k;
  for (std::size_t column = 0; column < std::size_t{operation.blocks} * operation.n; ++column) {
    const std::uint32_t* rows = &operands.a[column / operation.n * depth * fragments.pitch * words];
    for (std::size_t m = 0; m < operation.m; ++m) {
      std::uint32_t* element = &operands.c[(column * fragments.pitch + m) * words];
      const DotProduct<Value> terms{rows + m * words, &operands.b[column * depth * words], fragments.pitch,
                                    static_cast<unsigned>(depth)};
      const Value result = sum(terms, DotProduct<Value>::at(element, 0));
      std::memcpy(element, &result, sizeof result);
    }
  }
}

}  // namespace heddle::emulation
