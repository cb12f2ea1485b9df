#pragma once

// What the standard library's templates need of the C library, in a C++ kernel.

#include "floats.hpp"

extern "C" {

int __heddle_memcmp(const u8* a, const u8* b, u64 count) {
  for (u64 i = 0; i < count; ++i) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

u64 __heddle_strlen(const char* text) {
  u64 length = 0;
  while (text[length] != 0) ++length;
  return length;
}

f32 __heddle_quiet_nanf() { return lib::notANumber<f32>; }
f64 __heddle_quiet_nan() { return lib::notANumber<f64>; }
}
