// Runs a matrix operation. Products of integers and of doubles are the same on all GPUs, and are here.

#include "matrix/products.hpp"

#include <cfenv>
#include <cmath>
#include <limits>

#include "matrix/elements.hpp"

namespace heddle::emulation {
namespace {

using abi::Element;
using abi::MatrixOperand;

[[gnu::always_inline]] inline void extendSigns(Element element, Elements& elements) {
  if (element != Element::S8 && element != Element::S4) return;
  const std::uint32_t sign = 1U << (bitsOf(element) - 1);
  for (std::uint32_t& bits : elements) bits = (bits ^ sign) - sign;
}

HEDDLE_FOR_EACH_CPU void multiplyIntegers(const Fragments& fragments, Operands& operands) {
  constexpr std::size_t width = 16;
  const abi::MatrixOperation& operation = fragments.operation;
  extendSigns(operation.a, operands.a);
  extendSigns(operation.b, operands.b);
  const std::size_t depth = operation.k;
  const bool xors = operation.xors != 0;
  for (std::size_t column = 0; column < std::size_t{operation.blocks} * operation.n; ++column) {
    for (std::size_t top = 0; top < fragments.pitch; top += width) {
      std::array<std::uint32_t, width> sums{};
      for (std::size_t k = 0; k < depth; ++k) {
        const std::uint32_t* left = &operands.a[(column / operation.n * depth + k) * fragments.pitch + top];
        const std::uint32_t right = operands.b[column * depth + k];
#pragma GCC unroll 1
        for (std::size_t i = 0; i < width; ++i) sums[i] += xors ? left[i] ^ right : left[i] * right;
      }
      std::uint32_t* c = &operands.c[column * fragments.pitch + top];
      const std::uint32_t mayClamp = operation.saturates != 0 ? floatSign : 0;
      for (std::size_t i = 0; i < width; ++i) {
        const std::uint32_t total = c[i] + sums[i];
        const bool overflows = ((total ^ c[i]) & (total ^ sums[i]) & mayClamp) != 0;
        c[i] = overflows ? std::numeric_limits<std::int32_t>::max() + (c[i] >> 31) : total;
      }
    }
  }
}

/// The NaN that a fused multiply-add gives: the first of these that is one, made quiet, or else a new one.
double nanOf(double left, double right, double addend) {
  constexpr std::uint64_t quiet = 1ULL << 51;
  for (const double operand : {right, addend, left}) {
    if (std::isnan(operand)) return std::bit_cast<double>(std::bit_cast<std::uint64_t>(operand) | quiet);
  }
  return -std::numeric_limits<double>::quiet_NaN();
}

HEDDLE_FOR_EACH_CPU void fuseDoubles(const Fragments& fragments, Operands& operands) {
  forEachDotProduct<double>(fragments, operands,
                            [](const DotProduct<double>& terms, double sum) __attribute__((always_inline)) {
                              for (unsigned k = 0; k < terms.length; ++k) {
                                const double left = terms.left(k);
                                const double right = terms.right(k);
                                const double result = std::fma(left, right, sum);
                                sum = std::isnan(result) ? nanOf(left, right, sum) : result;
                              }
                              return sum;
                            });
}

void multiplyDoubles(const Fragments& fragments, Operands& operands) {
  if (fragments.operation.rounding == 0) return fuseDoubles(fragments, operands);
  constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
  std::fesetround(modes.at(fragments.operation.rounding));
  // The call goes through memory, so that no step is inlined and moved across a change of the rounding mode.
  decltype(&fuseDoubles) volatile const fuse = fuseDoubles;
  fuse(fragments, operands);
  std::fesetround(FE_TONEAREST);
}

void multiplyFloats(const Fragments& fragments, Operands& operands) {
  const abi::MatrixOperation& operation = fragments.operation;
  widenToFloats(operation.a, operands.a.data(), operands.a.size());
  widenToFloats(operation.b, operands.b.data(), operands.b.size());
  widenToFloats(operation.c, operands.c.data(), operands.c.size());
  if (operation.negates != 0) {
    for (std::uint32_t& bits : operands.a) bits ^= floatSign;
  }
  (operation.unit < abi::MatrixUnit::Cdna2 ? multiplyAsNvidia : multiplyAsAmd)(fragments, operands);
  roundFromFloats(operation.d, operands.c.data(), operands.c.size());
}

}  // namespace

void makeMatrixOperation(const Fragments& fragments, std::uint32_t* words, const PieceReader& read) {
  if (fragments.resultWords == 0) return;
  thread_local Operands scratch;
  Operands& operands = scratch;
  const abi::MatrixOperation& operation = fragments.operation;
  const auto gather = [&](MatrixOperand operand, Elements& elements) {
    operation.isDescribed(operand) ? fragments.gatherTile(operand, words, read, elements)
                                   : fragments.gather(operand, words, elements);
  };
  gather(MatrixOperand::A, operands.a);
  if (!operation.multiplies()) return fragments.scatter(operands.a, words);
  gather(MatrixOperand::B, operands.b);
  gather(MatrixOperand::C, operands.c);
  if (isInteger(operation.a)) {
    multiplyIntegers(fragments, operands);
  } else if (operation.a == Element::F64) {
    multiplyDoubles(fragments, operands);
  } else {
    multiplyFloats(fragments, operands);
  }
  fragments.scatter(operands.c, words);
}

}  // namespace heddle::emulation
