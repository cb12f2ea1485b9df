#pragma once

#include <memory>

#include "heddle/backend.hpp"

namespace heddle::emulation {

/// The backend whose one device is an emulator with the default options.
std::unique_ptr<backend::Backend> makeBackend();

}  // namespace heddle::emulation
