#include <cuda_fp16.h>

#include "common.h"

KERNEL(halves) {
  const __half x = __float2half(floats[G]), y = __float2half(floats[G + 256]);
  REAL(0) = __half2float(__hadd(x, y));
  REAL(1) = __half2float(__hmul(x, y));
}
