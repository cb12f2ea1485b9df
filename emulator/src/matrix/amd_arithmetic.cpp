// How AMD's matrix cores add products of floats. CDNA's follow Xie et al. (arXiv 2511.10909). None of it was confirmed
// on hardware.

#include <cmath>
#include <limits>

#include "matrix/elements.hpp"
#include "matrix/products.hpp"

namespace heddle::emulation {
namespace {

using abi::Element;
using Row = DotProduct<float>;

float fuseInTurn(const Row& terms, float sum) {
  for (unsigned k = 0; k < terms.length; ++k) sum = std::fma(terms.left(k), terms.right(k), sum);
  return sum;
}

float flushedResult(float value) { return std::abs(value) < std::numeric_limits<float>::min() ? value * 0 : value; }

/// CDNA 2 adds each lane's products as a tree of floats, and flushes every denormal.
float addPairwise(const Row& terms, float sum, unsigned group, float leastNormal) {
  const auto input = [](float value, float least) { return std::abs(value) < least ? 0 : value; };
  const auto product = [&](unsigned k) {
    return flushedResult(std::fma(input(terms.left(k), leastNormal), input(terms.right(k), leastNormal), 0.0F));
  };
  const auto pair = [&](unsigned k) { return flushedResult(product(k) + product(k + 1)); };
  sum = input(sum, std::numeric_limits<float>::min());
  for (unsigned k = 0; k < terms.length; k += group)
    sum = flushedResult(sum + (group == 2 ? pair(k) : flushedResult(pair(k) + pair(k + 2))));
  return sum;
}

int exponentOf(float value, Element element) {
  const int least =
      element == Element::E4M3Fnuz ? -7 : (element == Element::E5M2Fnuz ? -15 : (element == Element::F16 ? -14 : -126));
  return value == 0 ? -126 : std::max(std::ilogb(value), least);
}

/// A sum, and the exponent that its terms were aligned to.
struct AlignedSum {
  double value = 0;
  int exponent = std::numeric_limits<int>::min();
};

double roundedDown(double value, int lastBit) { return std::ldexp(std::floor(std::ldexp(value, -lastBit)), lastBit); }

/// CDNA 3 truncates a block's products to 24 bits below the largest, and adds them. It aligns that sum with the sum so
/// far by rounding down, and rounds their total to the nearest. Products of 8-bit floats are first added by parity.
float addFused(const Row& terms, unsigned first, unsigned count, float addend, const abi::MatrixOperation& operation) {
  constexpr int keptBits = 24;
  constexpr int keptBitsOfSum = 31;
  const auto product = [&](unsigned k) { return double{terms.left(k)} * terms.right(k); };
  float nonFinite = std::isfinite(addend) ? 0 : addend;
  for (unsigned k = first; k < first + count; ++k)
    nonFinite += std::abs(product(k)) < 0x1p128 ? 0 : static_cast<float>(product(k));
  if (nonFinite != 0) return nonFinite;

  const auto addEvery = [&](unsigned start, unsigned step) {
    AlignedSum sum;
    for (unsigned k = start; k < first + count; k += step)
      sum.exponent =
          std::max(sum.exponent, exponentOf(terms.left(k), operation.a) + exponentOf(terms.right(k), operation.b));
    for (unsigned k = start; k < first + count; k += step)
      sum.value += std::trunc(std::ldexp(product(k), keptBits - sum.exponent));
    sum.value = std::ldexp(sum.value, sum.exponent - keptBits);
    return sum;
  };
  const bool isByParity = bitsOf(operation.a) == 8;
  AlignedSum sum = addEvery(first, isByParity ? 2 : 1);
  if (isByParity) {
    const AlignedSum odd = addEvery(first + 1, 2);
    sum.exponent = std::max(sum.exponent, odd.exponent);
    sum.value = roundedDown(sum.value, sum.exponent - keptBits) + roundedDown(odd.value, sum.exponent - keptBits);
  }
  const int own = exponentOf(addend, Element::F32);
  const int largest = std::max(sum.exponent, own);
  const double kept = isByParity && own < largest - keptBits - 1 ? 0 : roundedDown(addend, largest - keptBits);
  return static_cast<float>(roundedDown(sum.value, largest - keptBitsOfSum) + kept);
}

}  // namespace

void multiplyAsAmd(const Fragments& fragments, Operands& operands) {
  const abi::MatrixOperation& operation = fragments.operation;
  if (operation.kind == abi::MatrixKind::AmdWmma || operation.a == Element::F32)
    return forEachDotProduct<float>(fragments, operands, fuseInTurn);
  const unsigned inLane = operation.k * operation.m * operation.blocks / operation.lanes();
  const unsigned block = std::min<unsigned>(128 / bitsOf(operation.a), operation.k);
  forEachDotProduct<float>(fragments, operands, [&](const Row& terms, float sum) {
    if (operation.unit == abi::MatrixUnit::Cdna2)
      return addPairwise(terms, sum, inLane, operation.a == Element::F16 ? 0x1p-14F : 0x1p-126F);
    for (unsigned first = 0; first < terms.length; first += block) sum = addFused(terms, first, block, sum, operation);
    return sum;
  });
}

}  // namespace heddle::emulation
