// What follows from the lists of calls: a refusal for each that is not supported, and for each that takes a stream a
// twin whose default stream is the thread's own.

#include "cuda/listed_calls.hpp"

namespace heddle::dropin {
namespace {

cudaError_t refuseCall(const char* name, const char* topic) {
  return guardQuery([=](Context&) { throw Unsupported{topic}; }, name);
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming, readability-named-parameter)
#define __MODULES "the runtime's calls for modules"
#define __MULTI_GRID "one launch on several devices"

#define __WAITS_ON_MEMORY "a stream that waits for a value in memory"
#define __DRIVER_STYLE "HIP's copy of CUDA's driver API"

#undef __CALL
#undef __STREAM_CALL
#undef __REFUSED
#undef __OR
#define __OR(value)
#define __CALL(name, ...)
#define __REFUSED(name, topic, ...)                                               \
  __API(Error_t) __API(name)(__VA_ARGS__) {                                       \
    return static_cast<__API(Error_t)>(refuseCall(__SYMBOL_PREFIX #name, topic)); \
  }

// The list has no names for the parameters, so the loader is given the twin's address by an indirect function.
#define __STREAM_CALL(name, ...)                                                                                       \
  extern "C" Function __API(name##_resolve)() {                                                                        \
    return reinterpret_cast<Function>(&OnOwnStream<static_cast<__API(Error_t) (*)(__VA_ARGS__)>(&__API(name))>::call); \
  }                                                                                                                    \
  extern "C" void __API(name##_ptsz)() __attribute__((ifunc(__SYMBOL_PREFIX #name "_resolve")));

#define __API(name) cuda##name
#define __SYMBOL_PREFIX "cuda"
#include <heddle_cuda/api/calls.h>
#undef __API
#undef __SYMBOL_PREFIX

#define __API(name) hip##name
#define __SYMBOL_PREFIX "hip"
#include <heddle_cuda/api/hip_calls.h>
#undef __API
#undef __SYMBOL_PREFIX
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming, readability-named-parameter)
