#include "matrix/elements.hpp"

namespace heddle::emulation {
namespace {

template <class Convert>
[[gnu::always_inline]] inline void convertEach(std::uint32_t* bits, std::size_t count, Convert convert) {
  for (std::size_t i = 0; i < count; ++i) bits[i] = convert(bits[i]);
}

HEDDLE_FOR_EACH_CPU void widenAll(abi::Element element, std::uint32_t* bits, std::size_t count) {
  using enum abi::Element;
  using Bits = std::uint32_t;
  switch (element) {
    case F16: return convertEach(bits, count, [](Bits x) { return bitsOfFloat(floatOfHalf(x)); });
    case BF16: return convertEach(bits, count, [](Bits x) { return x << 16; });
    case TF32: return convertEach(bits, count, [](Bits x) { return x & ~0x1FFFU; });
    case E5M2: return convertEach(bits, count, [](Bits x) { return bitsOfFloat(floatOfHalf(x << 8)); });
    case E4M3:
      return convertEach(bits, count,
                         [](Bits x) { return (x & 0x7F) == 0x7F ? canonicalNan : widenFinite<4, 3, 7>(x); });
    case E4M3Fnuz:
      return convertEach(bits, count, [](Bits x) { return x == 0x80 ? canonicalNan : widenFinite<4, 3, 8>(x); });
    case E5M2Fnuz:
      return convertEach(bits, count, [](Bits x) { return x == 0x80 ? canonicalNan : widenFinite<5, 2, 16>(x); });
    default: return;
  }
}

HEDDLE_FOR_EACH_CPU void roundAll(abi::Element element, std::uint32_t* bits, std::size_t count) {
  using Bits = std::uint32_t;
  if (element == abi::Element::F16) return convertEach(bits, count, [](Bits x) { return roundToHalf(floatOfBits(x)); });
  if (element == abi::Element::BF16)
    return convertEach(bits, count, [](Bits x) { return roundToBfloat(floatOfBits(x)); });
  convertEach(bits, count, [](Bits x) { return (x & ~floatSign) > floatInfinity ? canonicalNan : x; });
}

}  // namespace

void widenToFloats(abi::Element element, std::uint32_t* bits, std::size_t count) { widenAll(element, bits, count); }
void roundFromFloats(abi::Element element, std::uint32_t* bits, std::size_t count) { roundAll(element, bits, count); }

}  // namespace heddle::emulation
