#pragma once

// How a call of the driver API runs over the runtime's context.

#include <cuda.h>

#include "cuda/context.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the vendor's headers name it.
struct CUctx_st : heddle::dropin::Handle<CUctx_st> {
  static constexpr cudaError_t staleCode = cudaErrorDeviceUninitialized;
  static constexpr const char* noun = "context";

  CUctx_st(int device, unsigned flags, bool isPrimary) : device(device), flags(flags), isPrimary(isPrimary) {}

  const int device;
  unsigned flags;
  const bool isPrimary;
  static inline unsigned long long made = 0;
  const unsigned long long id = ++made;
  unsigned users = 0;
};

namespace heddle::dropin {

/// What a program must have done before a call.
enum class Needs { Nothing, Initialization, Context };

/// Runs calls of the runtime under the driver's name for them, and gives the driver's code for their result.
CUresult asDriver(const std::function<cudaError_t()>& calls, Needs needs = Needs::Context,
                  const char* name = __builtin_FUNCTION());

/// The same for a body that throws `CallFailure`.
CUresult guardDriver(const std::function<void(Context&)>& body, Needs needs = Needs::Context,
                     const char* name = __builtin_FUNCTION());

/// Null for a code that the driver does not have.
const char* driverNameOf(int code);

// contexts.cpp. The caller holds the context's lock.

/// Null if the thread has none. The runtime makes the primary context of its device current.
CUcontext currentContext(Context& context);
CUcontext primaryContext(Context& context, int device);

}  // namespace heddle::dropin
