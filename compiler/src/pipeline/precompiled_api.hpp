#pragma once

#include <filesystem>
#include <future>
#include <string>
#include <vector>

namespace heddle::compiler {

/// <heddle/heddle.hpp> and the standard headers in it take most of a small file's compile. So they are precompiled,
/// once for each set of options, and kept in the kernel cache.
class PrecompiledApi {
 public:
  /// If the cache lacks them, they are compiled on another thread, for the next file. `folder` is for temporary files.
  PrecompiledApi(const std::vector<std::string>& options, const std::string& source,
                 const std::filesystem::path& folder);

  /// What makes Clang use them. Empty if they are not there yet, or might change the file's meaning.
  [[nodiscard]] std::vector<std::string> options() const;

  /// If Clang's log says that they are out of date, deletes them and returns true.
  bool discardIfStale(const std::string& log);

 private:
  std::filesystem::path file_;
  std::future<void> compiled_;
};

}  // namespace heddle::compiler
