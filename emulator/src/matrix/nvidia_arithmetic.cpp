// How NVIDIA's tensor cores add products of floats. They take a block of exact products and the sum so far, align all
// to the largest exponent, cut each to a fixed number of bits, add those exactly, and round once. The model is that of
// Khattak and Mikaitis (arXiv 2512.07004) and of Xie et al. (arXiv 2511.10909). tests/ptx/matrices.cu ties its form for
// sm_90 to an H100.

#include <cmath>
#include <numeric>
#include <span>

#include "matrix/elements.hpp"
#include "matrix/products.hpp"

namespace heddle::emulation {
namespace {

using abi::Element;
using abi::MatrixKind;
using abi::MatrixUnit;

constexpr std::size_t vectorRows = 16;
constexpr unsigned longestDepth = 32;

/// Far enough below every other that a zero never decides the alignment.
constexpr int exponentOfZero = -400;

struct Adder {
  unsigned block;          ///< The products that it adds at once.
  int alignedBits;         ///< Those that each term keeps below the largest exponent.
  int fractionBits;        ///< Of its result. It truncates to a float's or fewer, and rounds to a half's.
  int leastExponent;       ///< Of its result, and of the sum that it takes.
  int leastAlignment = 0;  ///< Terms that are all smaller are still aligned to this exponent.
};

bool isFp8(Element element) { return bitsOf(element) == 8; }

int leastExponentOf(Element element) {
  if (element == Element::E4M3) return -6;
  return element == Element::F16 || element == Element::E5M2 ? -14 : -126;
}

/// sm_90's `mma` has no hardware for fp8. It widens the operands to halves.
bool widensToHalves(const abi::MatrixOperation& operation) {
  return isFp8(operation.a) && operation.unit == MatrixUnit::Hopper && operation.kind == MatrixKind::Mma;
}

Adder adderFor(const abi::MatrixOperation& operation) {
  const bool isOld = operation.unit < MatrixUnit::Hopper;
  const bool givesHalves = operation.c == Element::F16 && operation.d == Element::F16;
  Adder adder{(isOld ? 128 : 256) / bitsOf(operation.a), isOld ? 24 : 25, givesHalves ? 10 : 23,
              givesHalves ? -14 : -126};
  if (operation.unit == MatrixUnit::Volta) adder.alignedBits = 23;
  adder.leastAlignment = adder.leastExponent - (adder.alignedBits - 18);
  if (operation.unit == MatrixUnit::Volta || (operation.kind == MatrixKind::Wmma && operation.a == Element::TF32))
    adder.block = 4;
  if (widensToHalves(operation)) {
    adder.block = operation.k / 2;
  } else if (isFp8(operation.a) && operation.unit != MatrixUnit::Rtx50) {
    adder.alignedBits = 13;
    adder.fractionBits = std::min(adder.fractionBits, 13);
  }
  adder.block = std::min<unsigned>(adder.block, operation.k);
  return adder;
}

[[gnu::always_inline]] inline bool isFinite(std::uint32_t bits) { return (bits & floatInfinity) != floatInfinity; }

/// Two to this power, or zero below a float's range.
[[gnu::always_inline]] inline float powerOfTwo(int exponent) { return floatOfBits(std::max(exponent + 127, 0) << 23); }

/// A float as the hardware holds it: a denormal of its format keeps the least exponent, and is not normalised.
struct Split {
  float significand;
  int exponent;
};

[[gnu::always_inline]] inline Split split(std::uint32_t bits, int leastExponent) {
  const int field = static_cast<int>(bits >> 23 & 0xFF);
  const int digits = static_cast<int>(bits & 0x7FFFFF) | (field != 0 ? 0x800000 : 0);
  const int own = std::max(field, 1) - 127;
  const int exponent = std::max(own, leastExponent);
  const float magnitude = static_cast<float>(digits) * powerOfTwo(own - exponent - 23);
  return {floatOfBits(bitsOfFloat(magnitude) | (bits & floatSign)), digits != 0 ? exponent : exponentOfZero};
}

struct SplitMatrix {
  std::vector<float> significands;
  std::vector<int> exponents;
  bool areFinite = true;
};

HEDDLE_FOR_EACH_CPU void splitAll(const Elements& elements, int leastExponent, SplitMatrix& parts) {
  parts.significands.resize(elements.size());
  parts.exponents.resize(elements.size());
  float* __restrict significands = parts.significands.data();
  int* __restrict exponents = parts.exponents.data();
  const std::uint32_t* bits = elements.data();
  unsigned others = 0;
  for (std::size_t i = 0, count = elements.size(); i < count; ++i) {
    const Split one = split(bits[i], leastExponent);
    significands[i] = one.significand;
    exponents[i] = one.exponent;
    others |= isFinite(bits[i]) ? 0 : 1;
  }
  parts.areFinite = others == 0;
}

/// `total` counts units of two to the power of `unit`.
[[gnu::always_inline]] inline float roundSum(double total, int unit, const Adder& adder) {
  const auto scale = [](int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  };
  const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(total) >> 52 & 0x7FF) - 1023 + unit;
  const int last = std::max(exponent, adder.leastExponent) - adder.fractionBits;
  const double digits = total * scale(unit - last);
  const bool givesHalves = adder.fractionBits == 10;
  // Adding this leaves no fraction, so the CPU rounds to even.
  const double rounder = givesHalves ? 0x1.8p52 : 0;
  const auto result = static_cast<float>(static_cast<int>(digits + rounder - rounder) * scale(last));
  const std::uint32_t sign = bitsOfFloat(static_cast<float>(total)) & floatSign;
  const std::uint32_t magnitude = bitsOfFloat(result) & ~floatSign;
  return floatOfBits((givesHalves && magnitude > bitsOfFloat(65504.0F) ? floatInfinity : magnitude) |
                     (magnitude != 0 ? sign : 0));
}

/// The products of one block, for one column and `vectorRows` rows.
struct Terms {
  const float* leftSignificands;
  const int* leftExponents;
  std::size_t pitch;
  const float* rightSignificands;
  const int* rightExponents;
  const std::uint8_t* ks;
};

[[gnu::always_inline]] inline void addBlock(const Terms& terms, const Adder adder, std::uint32_t* __restrict sums) {
  std::array<float, vectorRows> significands;
  std::array<int, vectorRows> exponents;
  std::array<int, vectorRows> largest;
#pragma GCC unroll 1
  for (std::size_t i = 0; i < vectorRows; ++i) {
    const Split sum = split(sums[i], adder.leastExponent);
    significands[i] = sum.significand;
    exponents[i] = sum.exponent;
    largest[i] = std::max(sum.exponent, adder.leastAlignment);
  }
  for (unsigned step = 0; step < adder.block; ++step) {
    const int* left = terms.leftExponents + terms.ks[step] * terms.pitch;
    const int right = terms.rightExponents[terms.ks[step]];
#pragma GCC unroll 1
    for (std::size_t i = 0; i < vectorRows; ++i) largest[i] = std::max(largest[i], left[i] + right);
  }

  // The total may need 33 bits, and so is kept in two parts.
  std::array<int, vectorRows> units;
  std::array<int, vectorRows> even;
  std::array<int, vectorRows> odd{};
#pragma GCC unroll 1
  for (std::size_t i = 0; i < vectorRows; ++i) {
    units[i] = largest[i] - adder.alignedBits;
    even[i] = static_cast<int>(significands[i] * powerOfTwo(exponents[i] - units[i]));
  }
  const auto add = [&](std::size_t k, std::array<int, vectorRows>& total) __attribute__((always_inline)) {
    const float* left = terms.leftSignificands + k * terms.pitch;
    const int* leftExponents = terms.leftExponents + k * terms.pitch;
    const float right = terms.rightSignificands[k];
    const int rightExponent = terms.rightExponents[k];
#pragma GCC unroll 1
    for (std::size_t i = 0; i < vectorRows; ++i) {
      // No product survives a longer shift, and denormals would slow the CPU down.
      const int shift = std::max(leftExponents[i] + rightExponent - units[i], -32);
      total[i] += static_cast<int>(left[i] * right * floatOfBits((shift + 127) << 23));
    }
  };
  for (unsigned step = 0; step < adder.block; step += 2) {
    add(terms.ks[step], even);
    add(terms.ks[step + 1], odd);
  }
#pragma GCC unroll 1
  for (std::size_t i = 0; i < vectorRows; ++i) {
    const float sum = roundSum(static_cast<double>(even[i]) + odd[i], units[i], adder);
    sums[i] = isFinite(sums[i]) ? bitsOfFloat(sum) : sums[i];
  }
}

HEDDLE_FOR_EACH_CPU void addBlockToAll(const Fragments& fragments, const SplitMatrix& a, const SplitMatrix& b,
                                       const std::uint8_t* ks, const Adder& adder, Elements& sums) {
  const std::size_t depth = fragments.operation.k;
  const std::size_t columns = fragments.operation.n;
  const std::size_t pitch = fragments.pitch;
  for (std::size_t block = 0; block < fragments.operation.blocks; ++block) {
    for (std::size_t top = 0; top < pitch; top += vectorRows) {
      const std::size_t rows = block * depth * pitch + top;
      for (std::size_t column = block * columns; column < (block + 1) * columns; ++column) {
        addBlock({&a.significands[rows], &a.exponents[rows], pitch, &b.significands[column * depth],
                  &b.exponents[column * depth], ks},
                 adder, &sums[column * pitch + top]);
      }
    }
  }
}

/// A product that is infinite or NaN decides its sum, whatever the finite ones add up to.
void addNonFiniteProducts(const Fragments& fragments, Operands& operands, std::span<const std::uint8_t> ks) {
  forEachDotProduct<float>(fragments, operands, [&](const DotProduct<float>& terms, float sum) {
    for (const unsigned k : ks) {
      if (!std::isfinite(terms.left(k)) || !std::isfinite(terms.right(k))) sum += terms.left(k) * terms.right(k);
    }
    return sum;
  });
}

/// From sm_80 on, Volta's m8n8k4 is made of ordinary instructions.
void multiplyWithoutTensorCores(const Fragments& fragments, Operands& operands) {
  const bool addsPairs = fragments.operation.d == Element::F16;
  forEachDotProduct<float>(fragments, operands, [=](const DotProduct<float>& terms, float addend) {
    const auto addPair = [&](unsigned k, float sum) {
      return std::fma(terms.left(k + 1), terms.right(k + 1), std::fma(terms.left(k), terms.right(k), sum));
    };
    return addsPairs ? addend + addPair(0, -0.0F) + addPair(2, -0.0F) : addPair(2, addPair(0, 0.0F)) + addend;
  });
}

}  // namespace

void multiplyAsNvidia(const Fragments& fragments, Operands& operands) {
  const abi::MatrixOperation& operation = fragments.operation;
  if (operation.blocks > 1 && operation.unit >= MatrixUnit::Ampere)
    return multiplyWithoutTensorCores(fragments, operands);

  thread_local struct {
    SplitMatrix a, b;
    Elements addends;
  } scratch;
  auto& [a, b, addends] = scratch;
  const bool isWidened = widensToHalves(operation);
  splitAll(operands.a, leastExponentOf(isWidened ? Element::F16 : operation.a), a);
  splitAll(operands.b, leastExponentOf(isWidened ? Element::F16 : operation.b), b);
  const Adder adder = adderFor(operation);
  std::array<std::uint8_t, longestDepth> ks{};
  std::iota(ks.begin(), ks.end(), 0);
  if (isWidened) {
    // The low pair of every register is one block, and the high pair the next. They start from zero, and C comes last.
    for (unsigned i = 0; i < operation.k; ++i) ks[i] = i % adder.block / 2 * 4 + i / adder.block * 2 + i % 2;
    addends.assign(operands.c.size(), 0);
    std::swap(addends, operands.c);
  }
  for (unsigned first = 0; first < operation.k; first += adder.block) {
    if (!a.areFinite || !b.areFinite) addNonFiniteProducts(fragments, operands, {&ks[first], adder.block});
    addBlockToAll(fragments, a, b, &ks[first], adder, operands.c);
  }
  for (std::size_t i = 0; isWidened && i < addends.size(); ++i)
    operands.c[i] = bitsOfFloat(floatOfBits(operands.c[i]) + floatOfBits(addends[i]));
}

}  // namespace heddle::emulation
