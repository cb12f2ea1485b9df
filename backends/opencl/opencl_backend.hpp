#pragma once

#include "heddle/backend.hpp"

namespace heddle::gpu {

/// Every device of every platform that the ICD loader finds.
std::unique_ptr<backend::Backend> makeOpenClBackend();

}  // namespace heddle::gpu
