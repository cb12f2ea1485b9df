#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace heddle::cli {

/// Writes the parts, one after another. If that fails it throws `Error`, and the old file stays.
void saveFile(const std::filesystem::path& path, const std::vector<std::string_view>& parts);

}  // namespace heddle::cli
