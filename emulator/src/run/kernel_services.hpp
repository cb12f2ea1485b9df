#pragma once

#include "kernel_abi.hpp"

namespace heddle::emulation {

/// What compiled kernels call. Unless `trackSwitches` is set, a barrier is Boost.Context's bare switch.
abi::Services kernelServices(bool trackSwitches);

}  // namespace heddle::emulation
