#pragma once

#include <heddle/program.hpp>

namespace heddle::dropin {

/// Adds what the options of NVRTC or hiprtc mean to the emulator. Throws `Error` for one that it does not know.
Program withRtcOptions(Program program, const std::vector<std::string>& options);

}  // namespace heddle::dropin
