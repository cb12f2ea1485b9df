#pragma once

#include "heddle/backend.hpp"

namespace heddle::gpu {

/// AMD's GPUs through ROCm, and then NVIDIA's through the CUDA driver.
std::unique_ptr<backend::Backend> makeHipBackend();

}  // namespace heddle::gpu
