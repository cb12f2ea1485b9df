#pragma once

#include <array>

namespace heddle {

/// The Clang options for Heddle's dialect of CUDA and HIP. A file's kernels and its host code are compiled separately,
/// and must be parsed alike. The toolkit's version is pinned, so that an installed toolkit changes nothing.
inline constexpr std::array cudaDialectOptions{"-nogpuinc",
                                               "-Xclang",
                                               "-target-sdk-version=12.3",
                                               "-Xclang",
                                               "-fcuda-allow-variadic-functions",
                                               "-Wno-c++11-narrowing",
                                               "-Wno-register",
                                               "-Wno-reserved-user-defined-literal",
                                               "-Wno-invalid-constexpr",
                                               "-Wno-c++20-extensions",
                                               "-include",
                                               "heddle_cuda/prelude.h"};

}  // namespace heddle
