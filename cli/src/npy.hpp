#pragma once

// NumPy's .npy files, versions 1 to 3.

#include <filesystem>
#include <istream>

#include "host_array.hpp"

namespace heddle::cli {

/// Gives the elements in C order and this machine's byte order. A complex number is a vector of two.
HostArray readNpy(std::istream& file);
HostArray readNpy(const std::filesystem::path& path);

/// If it fails, an earlier file of that name is left as it was.
void writeNpy(const std::filesystem::path& path, const HostArray& array);

}  // namespace heddle::cli
