#include "common.h"

constant int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

typedef struct {
  char tag;
  float2 place;
  short counts[3];
} Particle;

Particle moved(Particle particle, float by) {
  particle.place += by;
  particle.counts[particle.tag & 1] += 7;
  return particle;
}

KERNEL(structs) {
  local Particle all[64];
  Particle mine = {ints[G], (float2)(floats[G], floats[G + 1]), {1, 2, (short)G}};
  all[L] = moved(mine, 0.5f);
  barrier(CLK_LOCAL_MEM_FENCE);
  Particle other = all[63 - L];
  OUT(0) = other.tag + other.counts[0] * 3 + other.counts[1] * 5 + other.counts[2];
  REAL(0) = other.place.x + other.place.y;
}

KERNEL(vectors) {
  float4 a = vload4(0, floats + G), b = ((global const float4*)floats)[G];
  float3 c = cross(a.xyz, b.wzy);
  int4 mask = a < b;
  uchar16 bytes = as_uchar16(vload4(G, ints));
  vstore4(select(a, b.yzwx, mask) + (float4)(c, dot(a, b)), G * 4, real);
  vstore4(mask + convert_int4(bytes.s0f3c), G * 4, out);
  OUT(4) = any(mask) + 2 * all(mask) + shuffle(mask, (uint4)(3, 2, 1, G)).w;
  OUT(5) = as_int(convert_char4_sat(vload4(G, ints) >> 23));
}

KERNEL(control_flow) {
  int table[8], sum = 0;
  for (int i = 0; i < 8; ++i) table[i] = primes[(i + G) & 7];
  for (int i = 0; i < (ints[G] & 15); ++i) {
    if (table[i & 7] == 7) continue;
    switch (table[(i * 3) & 7]) {
      case 2: sum += 1;
      case 3: sum += 10; break;
      case 19: goto done;
      default: sum ^= i;
    }
  }
done:
  OUT(0) = sum;
}

KERNEL(integers) {
  int a = ints[G], b = ints[G + 256];
  long wide = upsample(a, (uint)b), other = upsample(ints[G + 512], (uint)ints[G + 768]);
  OUT(0) = clz(a & 0xFFFFF) + 100 * popcount(b) + 10000 * clz((short)a);
  OUT(1) = rotate(a, b) ^ mul_hi(a, b) ^ hadd(a, b) ^ abs_diff(a, b);
  OUT(2) = add_sat(a, b) ^ sub_sat((uint)a, (uint)b) ^ add_sat((char)a, (char)b);
  OUT(3) = a / (b >> 20 | 1) ^ (uint)a % (uint)(b >> 20 | 1);
  OUT(4) = (uint)a << b ^ a >> b;
  vstore2(as_int2(mul_hi(wide, other)), 0, &OUT(6));
  vstore2(as_int2(mul_hi((ulong)wide, (ulong)other) ^ rhadd(wide, other)), 0, &OUT(8));
  vstore2(as_int2(add_sat((ulong)wide, (ulong)other) ^ sub_sat(wide, other)), 0, &OUT(12));
}

KERNEL(saturating_product) {
  long wide = upsample(ints[G], (uint)ints[G + 256]), other = upsample(ints[G + 512], (uint)ints[G + 768]);
  vstore2(as_int2(mad_sat(wide >> 30, other >> 33, wide)), 0, &OUT(0));
}

KERNEL(conversions) {
  float x = floats[G] * 600 - 300;
  OUT(0) = convert_int_rte(x) + 1000 * convert_int_rtn(x);
  OUT(1) = convert_uchar_sat(x) + 1000 * convert_char_sat_rtp(x);
  OUT(2) = convert_int_sat(x * 1e8f);
  REAL(0) = convert_float_rtz(ints[G]);
  vstore_half(x, 0, (global half*)&OUT(3));
  REAL(1) = vload_half(0, (global half*)&OUT(3));
}

KERNEL(maths) {
  float x = floats[G] + 0.25f, y = floats[G + 256] + 0.5f;
  REAL(0) = sin(x) + cos(y);
  REAL(1) = exp(x) * log(y + 1);
  REAL(2) = pow(x, y) + atan2(x, y);
  REAL(3) = sqrt(x) / y + rsqrt(y);
  REAL(4) = fma(x, y, 1) + mad(x, y, 2);
  REAL(5) = fmod(x * 8, 1.0f) + floor(x * 8) + fmin(x, y) + clamp(x, 0.5f, 0.75f);
  REAL(6) = length((float3)(x, y, 1)) + tanh(x) + erf(y);
  REAL(7) = (float)(exp((double)x) / sqrt((double)y));
}

KERNEL(atomics) {
  local int least;
  local uint bits, tickets;
  if (L == 0) least = INT_MAX, bits = tickets = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_min(&least, ints[G]);
  atomic_xor(&bits, ints[G]);
  atomic_add(out + 1, atomic_inc(&tickets));
  atomic_max(out + 2, ints[G]);
  atomic_sub(out + 3, G);
  atom_add((global long*)(out + 4), (long)ints[G] * 4096);
  for (int seen = 0, old; (old = atomic_cmpxchg(out + 6, seen, seen + 3)) != seen;) seen = old;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (L == 0) OUT(8) = least, OUT(9) = bits;
}

KERNEL(async_copies) {
  local float stage[64];
  event_t copied = async_work_group_copy(stage, floats + B * 64, 64, 0);
  wait_group_events(1, &copied);
  REAL(0) = stage[63 - L];
}
