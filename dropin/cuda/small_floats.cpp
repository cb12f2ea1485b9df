// The host's conversions of <cuda_fp16.h> and <cuda_bf16.h>. Kernels have theirs in the built-in library.

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <heddle/half.hpp>

namespace heddle::dropin {
namespace {

unsigned narrow(double x, int mode, int fractionBits) {
  const unsigned sign = std::signbit(x) ? 0x8000 : 0;
  const unsigned infinity = 0x7FFF >> fractionBits << fractionBits;
  if (!std::isfinite(x)) return std::isnan(x) ? 0x7FFF : sign | infinity;
  const int leastExponent = 2 - (1 << (14 - fractionBits));
  const int exponent = std::max(std::ilogb(x), leastExponent);
  const double steps = std::ldexp(std::fabs(x), fractionBits - exponent);
  const bool isAway = mode == (sign != 0 ? __HEDDLE_DOWNWARD : __HEDDLE_UPWARD);
  const double directed = isAway ? std::ceil(steps) : std::floor(steps);
  const double bits = std::ldexp(exponent - leastExponent, fractionBits) +
                      (mode == __HEDDLE_TO_NEAREST ? std::nearbyint(steps) : directed);
  return sign |
         static_cast<unsigned>(std::min<double>(bits, mode == __HEDDLE_TO_NEAREST || isAway ? infinity : infinity - 1));
}

}  // namespace
}  // namespace heddle::dropin

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
float __heddle_f32_from_half(unsigned bits) { return heddle::detail::heddleFromHalf(bits); }
unsigned __heddle_half_from_f64(double x, int mode) { return heddle::dropin::narrow(x, mode, 10); }
unsigned __heddle_bfloat_from_f64(double x, int mode) { return heddle::dropin::narrow(x, mode, 7); }
}
// NOLINTEND(readability-identifier-naming)
