// Takes the place of amd_api.cpp where ROCm's headers are not installed.

#include "heddle/error.hpp"
#include "hip/hip_api.hpp"

namespace heddle::gpu {

std::shared_ptr<const HipApi> loadAmdApi() {
  throw Error("this Heddle was built without ROCm's headers; install ROCm, and build it again");
}

}  // namespace heddle::gpu
