#pragma once

#include <cstdint>
#include <string_view>

#include "host_array.hpp"

namespace heddle::cli {

/// Gives an array of known type and shape the contents that follow the '=' of a SPEC.
void fill(HostArray& array, std::string_view contents, std::uint64_t seed);

}  // namespace heddle::cli
