#include "common.h"

constant int table[4] = {1, 2, 3, 4};

KERNEL(into_another_buffer) {
  out[((size_t)blank - (size_t)out) / 4 + G] = 1;  // error: out-of-bounds
}

KERNEL(before_the_start) {
  out[G] = in[G - 1];  // error: out-of-bounds
}

KERNEL(very_far) {
  out[(long)G << 40] = 1;  // error: out-of-bounds
}

KERNEL(partly_outside) {
  out[G] = vload4(0, in + 126 + G).x;  // error: out-of-bounds
}

KERNEL(out_and_back_again) {
  global int* p = out - 1000;
  p[1000 + G] = *(in + 5000 - 4999);
}

KERNEL(into_the_next_local_array) {
  local int first[64], second[64];
  second[L] = 0;
  first[L + 1] = 1;  // error: out-of-bounds
  barrier(CLK_LOCAL_MEM_FENCE);
  out[G] = first[L] + second[L];
}

KERNEL(private_array) {
  int mine[4] = {0, 1, 2, 3};
  out[G] = mine[L % 5];  // error: out-of-bounds
}

int fifth(const int* values) {
  return values[4];  // error: out-of-bounds
}

KERNEL(private_array_at_a_constant_index) {
  int mine[4] = {0, 1, 2, 3};
  out[G] = fifth(mine);  // error: out-of-bounds
}

KERNEL(constant_table) {
  out[G] = table[L % 5];  // error: out-of-bounds
}

KERNEL(const_cast_away) {
  ((global int*)in)[G] = 0;  // error: out-of-bounds
}

KERNEL(chosen_pointer) {
  local int small[8], large[64];
  local int* p = B == 0 ? large : small;
  p[L] = 1;  // error: out-of-bounds
}

KERNEL(swapped_pointers) {
  local int a[64], b[64];
  local int *from = a, *to = b;
  from[L] = L;
  for (int round = 0; round < 5 + zero; ++round) {
    barrier(CLK_LOCAL_MEM_FENCE);
    to[L] = from[63 - L];
    local int* spare = from;
    from = to;
    to = spare;
  }
  out[G] = from[L];
}

KERNEL(pointers_kept_in_memory) {
  local int a[64], b[64];
  local int* ends[4] = {a, a + 64, b, b + 64};
  global int* shifted[2] = {out - 500, blank - 70000};
  ends[2 * (L % 2)][L / 2] = L;
  ends[2 * (L % 2) + 1][-1 - L / 2] = L;
  shifted[L % 2][G + (L % 2 ? 70000 : 500)] = 1;
}

KERNEL(pointer_from_memory_overruns) {
  global int* rows[2] = {out, blank};
  rows[L % 2][G + 129] = 1;  // error: out-of-bounds
}

KERNEL(null_pointer) {
  global int* p = zero ? out : 0;
  p[G] = 1;  // error: out-of-bounds
}

KERNEL(stray_atomic) {
  atomic_inc(out + 256);  // error: out-of-bounds
}

KERNEL(stray_second_result) {
  out[G] = sincos((float)L, (global float*)blank + 129 + G);  // error: out-of-bounds
}

KERNEL(second_results) {
  int exponent;
  out[G] = frexp((float)L, &exponent) + modf(0.5f * L, (global float*)blank + G);
  out[G] += exponent + blank[G];
}

KERNEL(stray_value_leads_nowhere) {
  int index = in[G + 200];  // error: out-of-bounds
  if (index < 0) out[index * 9] = 100 / (index + 1);
}

KERNEL(vector_through_a_cast) {
  out[G] = ((global const int4*)(in + 1))[L % 8].x;  // error: misaligned
}

KERNEL(word_among_bytes) {
  local uchar bytes[512];
  *(local int*)(bytes + 6 * L) = 1;  // error: misaligned
}

KERNEL(vector_at_any_element) {
  int4 four = vload4(0, in + G + 1);
  out[G] = four.x + four.w + vload3(0, in + 253).z;
}

KERNEL(division_by_zero) {
  out[G] = 10 / L;           // error: arithmetic
  blank[G] = in[G] % zero;   // error: arithmetic
  out[128 + G] = ((int2)(4, 4) / (int2)(1, L)).x;  // error: arithmetic
}

KERNEL(guarded_division) {
  out[G] = L != 0 ? 10 / L : 0;
  blank[G] = isinf(1.0f / zero);
}

KERNEL(overflows) {
  out[G] = in[G] * 100000000;             // warning: arithmetic
  blank[G] = (INT_MIN + zero) / (zero - 1);  // warning: arithmetic
  out[128 + G] = (uint)in[G] * 100000000u + (in[G] << 30);
}

KERNEL(failed_assertion) {
  assert(G < 100);  // error: assertion
}
