// The stand-in for cuRAND in kernels: its distributions, over the generators of generators.h.

#pragma once
#pragma GCC system_header

#include <curand.h>
#include <heddle_cuda/libraries/generators.h>

#include <math.h>

typedef curandStateXORWOW curandState, curandState_t, curandStateXORWOW_t;
typedef curandStateMRG32k3a curandStateMRG32k3a_t;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;

// Uniform numbers are above 0 and at most 1.
__HEDDLE_BOTH float _curand_uniform(unsigned bits) { return float(bits) / (1ULL << 32) + 1.0F / (1ULL << 33); }

namespace __heddle {

// It takes 53 bits from two words.
template <class State>
__HEDDLE_BOTH double fineUniform(State* state) {
  const Count low = curand(state);
  return double(low ^ Count{curand(state)} << 21) / (1ULL << 53) + 1.0 / (1ULL << 54);
}

__HEDDLE_BOTH double fineUniform(curandStateMRG32k3a* state) { return double(step(state)) * 2.3283065498378288e-10; }

}  // namespace __heddle

template <class State>
__HEDDLE_BOTH float curand_uniform(State* state) {
  return _curand_uniform(curand(state));
}
__HEDDLE_BOTH float curand_uniform(curandStateMRG32k3a* state) { return float(__heddle::fineUniform(state)); }

template <class State>
__HEDDLE_BOTH double curand_uniform_double(State* state) {
  return __heddle::fineUniform(state);
}
__HEDDLE_BOTH double curand_uniform_double(curandStatePhilox4_32_10* state) {
  return (curand(state) + 1.0) / (1ULL << 32);
}

__HEDDLE_BOTH float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  return {curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}
__HEDDLE_BOTH double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  return {__heddle::fineUniform(state), __heddle::fineUniform(state)};
}
__HEDDLE_BOTH double4 curand_uniform4_double(curandStatePhilox4_32_10* state) {
  const double2 first = curand_uniform2_double(state), second = curand_uniform2_double(state);
  return {first.x, first.y, second.x, second.y};
}

// The Box-Muller transform gives normal numbers in pairs. A call for one keeps the other in the state, with a flag that
// says whether it is normal or log-normal. `f` ends the names of the maths functions, and `d` those of these.
#define __NORMALS(T, f, d, uniform)                                                              \
  template <class State>                                                                         \
  __HEDDLE_BOTH T##2 curand_normal2##d(State* state) {                                           \
    const T radius = sqrt##f(-2 * log##f(uniform(state))), angle = uniform(state) * T(2 * M_PI); \
    return {radius * sin##f(angle), radius * cos##f(angle)};                                     \
  }                                                                                              \
  template <class State>                                                                         \
  __HEDDLE_BOTH T##2 curand_log_normal2##d(State* state, T mean, T deviation) {                  \
    const T##2 pair = curand_normal2##d(state);                                                  \
    return {exp##f(mean + deviation * pair.x), exp##f(mean + deviation * pair.y)};               \
  }                                                                                              \
  __ONE_AND_FOUR(T, d, normal, 1, (State * state), (state))                                      \
  __ONE_AND_FOUR(T, d, log_normal, 2, (State * state, T mean, T deviation), (state, mean, deviation))

#define __ONE_AND_FOUR(T, d, name, flag, parameters, arguments)                               \
  template <class State>                                                                      \
  __HEDDLE_BOTH T curand_##name##d parameters {                                               \
    const bool isKept = state->boxmuller_flag##d == flag;                                     \
    state->boxmuller_flag##d = isKept ? 0 : flag;                                             \
    if (isKept) return state->boxmuller_extra##d;                                             \
    const T##2 pair = curand_##name##2##d arguments;                                          \
    state->boxmuller_extra##d = pair.y;                                                       \
    return pair.x;                                                                            \
  }                                                                                           \
  template <class State>                                                                      \
  __HEDDLE_BOTH T##4 curand_##name##4##d parameters {                                         \
    const T##2 first = curand_##name##2##d arguments, second = curand_##name##2##d arguments; \
    return {first.x, first.y, second.x, second.y};                                            \
  }

__NORMALS(float, f, , curand_uniform)
__NORMALS(double, , _double, __heddle::fineUniform)
#undef __NORMALS
#undef __ONE_AND_FOUR
