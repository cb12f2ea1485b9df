#pragma once

#include <heddle_cuda/prelude.h>

#include <type_traits>

namespace __heddle {

// A double that any narrower format rounds as it would round x itself. Only a 64-bit integer can be inexact in it.
template <class Number>
__HEDDLE_BOTH double roundedToOdd(Number x) {
  if constexpr (__is_integral(Number) && sizeof(Number) == 8) {
    const bool negative = x < 0;
    const unsigned long magnitude = negative ? 0UL - x : x;
    const double kept = magnitude >> 53 == 0 ? magnitude : (magnitude | ((magnitude & 0x7FF) != 0) << 11) & ~0x7FFUL;
    return negative ? -kept : kept;
  } else {
    return x;
  }
}

}  // namespace __heddle
