// Three published generators, with the seeding and the states' layouts that cuRAND gives them.

#pragma once

// Marsaglia, "Xorshift RNGs", 2003.
struct curandStateXORWOW {
  unsigned d, v[5];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};

// L'Ecuyer, "Good Parameters and Implementations for Combined Multiple Recursive Random Number Generators", 1999.
struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};

// Salmon and others, "Parallel Random Numbers: As Easy as 1, 2, 3", 2011.
struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};

namespace __heddle {

using Count = unsigned long long;

// XORWOW's shifts are linear over GF(2). So n steps are the polynomial x^n, reduced by their characteristic polynomial,
// and applied to the state: Haramoto and others, "Efficient Jump Ahead for F2-Linear Random Number Generators", 2008.
struct Polynomial {
  Count low, middle, high;
};

__HEDDLE_BOTH Polynomial product(Polynomial a, Polynomial b) {
  constexpr Polynomial characteristic{0x861003000060001, 0xF3C003500062121, 0x100000F0E};
  Polynomial sum{};
  for (int bit = 0; bit < 160; ++bit) {
    const Count takes = -(b.low & 1), overflows = -(a.high >> 31);
    sum = {sum.low ^ (a.low & takes), sum.middle ^ (a.middle & takes), sum.high ^ (a.high & takes)};
    b = {b.low >> 1 | b.middle << 63, b.middle >> 1 | b.high << 63, b.high >> 1};
    a = {a.low << 1 ^ (characteristic.low & overflows),
         (a.middle << 1 | a.low >> 63) ^ (characteristic.middle & overflows),
         (a.high << 1 | a.middle >> 63) ^ (characteristic.high & overflows)};
  }
  return sum;
}

// The matrix of some steps of one of MRG32k3a's two recurrences.
template <Count Modulus>
struct Steps {
  Count at[3][3];
};

template <Count Modulus>
__HEDDLE_VALUE Steps<Modulus> product(const Steps<Modulus>& a, const Steps<Modulus>& b) {
  Steps<Modulus> result{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      for (int k = 0; k < 3; ++k)
        result.at[row][column] = (result.at[row][column] + a.at[row][k] * b.at[k][column]) % Modulus;
    }
  }
  return result;
}

// The exponent is not 0.
template <class Base>
__HEDDLE_BOTH Base power(Base base, Count exponent) {
  Base result = base;
  for (int bit = 62 - __builtin_clzll(exponent); bit >= 0; --bit) {
    result = product(result, result);
    if ((exponent >> bit & 1) != 0) result = product(result, base);
  }
  return result;
}

__HEDDLE_BOTH void shift(unsigned (&v)[5]) {
  const unsigned mixed = v[0] ^ v[0] >> 2, last = v[4];
  v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = last;
  v[4] = last ^ last << 4 ^ mixed ^ mixed << 1;
}

__HEDDLE_BOTH void jump(curandStateXORWOW* state, Polynomial base, Count times) {
  if (times == 0) return;
  Polynomial steps = power(base, times);
  unsigned* own = state->v;
  unsigned v[5] = {own[0], own[1], own[2], own[3], own[4]}, sum[5] = {};
  for (; (steps.low | steps.middle | steps.high) != 0; shift(v)) {
    const unsigned takes = -unsigned(steps.low & 1);
    sum[0] ^= v[0] & takes, sum[1] ^= v[1] & takes, sum[2] ^= v[2] & takes, sum[3] ^= v[3] & takes,
        sum[4] ^= v[4] & takes;
    steps = {steps.low >> 1 | steps.middle << 63, steps.middle >> 1 | steps.high << 63, steps.high >> 1};
  }
  own[0] = sum[0], own[1] = sum[1], own[2] = sum[2], own[3] = sum[3], own[4] = sum[4];
}

constexpr unsigned weylStep = 362437;
constexpr Count firstModulus = 4294967087, secondModulus = 4294944443;

template <Count Modulus>
__HEDDLE_VALUE Steps<Modulus> doubledSteps(int doublings) {
  constexpr bool isFirst = Modulus == firstModulus;
  Steps<Modulus> steps{
      {{0, 1, 0}, {0, 0, 1}, {Modulus - (isFirst ? 810728 : 1370589), isFirst ? 1403580 : 0, isFirst ? 0 : 527612}}};
  while (doublings-- > 0) steps = product(steps, steps);
  return steps;
}

// Makes `times` jumps of 2^Doublings steps.
template <int Doublings, Count Modulus>
__HEDDLE_BOTH void jump(unsigned (&values)[3], Count times) {
  if (times == 0) return;
  __HEDDLE_CONSTEXPR Steps<Modulus> base = doubledSteps<Modulus>(Doublings);
  const Steps<Modulus> after = product(power(base, times), Steps<Modulus>{{{values[0]}, {values[1]}, {values[2]}}});
  for (int i = 0; i < 3; ++i) values[i] = after.at[i][0];
}

template <int Doublings>
__HEDDLE_BOTH void jump(curandStateMRG32k3a* state, Count times) {
  jump<Doublings, firstModulus>(state->s1, times);
  jump<Doublings, secondModulus>(state->s2, times);
}

// From 1 to the first modulus.
__HEDDLE_BOTH Count step(curandStateMRG32k3a* state) {
  unsigned *first = state->s1, *second = state->s2;
  const Count a = (1403580ULL * first[1] + 810728 * (firstModulus - first[0])) % firstModulus;
  const Count b = (527612ULL * second[2] + 1370589 * (secondModulus - second[0])) % secondModulus;
  first[0] = first[1], first[1] = first[2], first[2] = a;
  second[0] = second[1], second[1] = second[2], second[2] = b;
  return a > b ? a - b : a + firstModulus - b;
}

// Adds to the two halves of the counter, and computes its block.
__HEDDLE_BOTH void advance(curandStatePhilox4_32_10* state, Count blocks, Count sequences) {
  const Count low = (Count{state->ctr.y} << 32 | state->ctr.x) + blocks;
  const Count high = (Count{state->ctr.w} << 32 | state->ctr.z) + sequences + (low < blocks);
  uint4 block = state->ctr = {unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32)};
  for (unsigned round = 0; round < 10; ++round) {
    const Count left = 0xD2511F53ULL * block.x, right = 0xCD9E8D57ULL * block.z;
    block = {unsigned(right >> 32) ^ block.y ^ (state->key.x + round * 0x9E3779B9), unsigned(right),
             unsigned(left >> 32) ^ block.w ^ (state->key.y + round * 0xBB67AE85), unsigned(left)};
  }
  state->output = block;
}

}  // namespace __heddle

__HEDDLE_BOTH void skipahead(unsigned long long count, curandStateXORWOW* state) {
  __heddle::jump(state, {2, 0, 0}, count);
  state->d += __heddle::weylStep * unsigned(count);
}

// A sequence has 2^67 steps. This is x to that power.
__HEDDLE_BOTH void skipahead_sequence(unsigned long long count, curandStateXORWOW* state) {
  __heddle::jump(state, {0x77BBC24826294934, 0x930052D41A87DAD0, 0x947E6DD2}, count);
}

__HEDDLE_BOTH void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset,
                               curandStateXORWOW* state) {
  const unsigned low = 1099087573 * (unsigned(seed) ^ 0xAAD26B49),
                 high = 2591861531U * (unsigned(seed >> 32) ^ 0xF7DCEFDD);
  *state = {6615241 + low + high, {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  skipahead_sequence(sequence, state);
  skipahead(offset, state);
}

__HEDDLE_BOTH unsigned curand(curandStateXORWOW* state) {
  __heddle::shift(state->v);
  return state->v[4] + (state->d += __heddle::weylStep);
}

__HEDDLE_BOTH void skipahead(unsigned long long count, curandStateMRG32k3a* state) { __heddle::jump<0>(state, count); }
__HEDDLE_BOTH void skipahead_subsequence(unsigned long long count, curandStateMRG32k3a* state) {
  __heddle::jump<76>(state, count);
}
__HEDDLE_BOTH void skipahead_sequence(unsigned long long count, curandStateMRG32k3a* state) {
  __heddle::jump<127>(state, count);
}

__HEDDLE_BOTH void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                               curandStateMRG32k3a* state) {
  const auto start = [seed](bool isHigh, __heddle::Count modulus) {
    const __heddle::Count half = isHigh ? seed >> 32 ^ 0xAAAAAAAA : unsigned(seed) ^ 0x55555555;
    return unsigned(12345 * (seed != 0 ? half : 1) % modulus);
  };
  constexpr __heddle::Count first = __heddle::firstModulus, second = __heddle::secondModulus;
  *state = {{start(false, first), start(true, first), start(false, first)},
            {start(true, second), start(false, second), start(true, second)}};
  skipahead_subsequence(subsequence, state);
  skipahead(offset, state);
}

// The factor stretches the generator's range to 32 bits.
__HEDDLE_BOTH unsigned curand(curandStateMRG32k3a* state) {
  return unsigned(double(__heddle::step(state)) * 1.000000048662);
}

__HEDDLE_BOTH void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
  const unsigned place = state->STATE + unsigned(count % 4);
  state->STATE = place % 4;
  __heddle::advance(state, count / 4 + place / 4, 0);
}

__HEDDLE_BOTH void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) {
  __heddle::advance(state, 0, count);
}

__HEDDLE_BOTH void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset,
                               curandStatePhilox4_32_10* state) {
  *state = {{}, {}, {unsigned(seed), unsigned(seed >> 32)}, unsigned(offset % 4)};
  __heddle::advance(state, offset / 4, sequence);
}

__HEDDLE_BOTH unsigned curand(curandStatePhilox4_32_10* state) {
  const uint4 block = state->output;
  const unsigned place = state->STATE;
  state->STATE = (place + 1) % 4;
  if (place == 3) __heddle::advance(state, 1, 0);
  return place < 2 ? (place == 0 ? block.x : block.y) : (place == 2 ? block.z : block.w);
}

__HEDDLE_BOTH uint4 curand4(curandStatePhilox4_32_10* state) {
  return {curand(state), curand(state), curand(state), curand(state)};
}
