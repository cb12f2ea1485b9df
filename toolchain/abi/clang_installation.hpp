#pragma once

// The Clang that compiles kernels. The library and the kernel compiler each look for it, and must find the same one.

#include <filesystem>
#include <string>
#include <vector>

namespace heddle {

class ClangInstallation {
 public:
  /// Takes `HEDDLE_CLANG`, or else the first `clang-19` in Heddle's own prefix, on the PATH, or in Debian's place.
  /// Throws `Error` if there is none.
  explicit ClangInstallation(const std::filesystem::path& resourceFolder);

  [[nodiscard]] const std::filesystem::path& program() const { return program_; }

  /// It has Clang's `bin` and `lib`.
  [[nodiscard]] const std::filesystem::path& prefix() const { return prefix_; }

  /// Whether it lies in an environment such as conda's, which has its own C++ library and other packages.
  [[nodiscard]] bool isInEnvironment() const;

  /// The environment's headers, which its Clang does not search by itself. Empty outside one.
  [[nodiscard]] std::vector<std::filesystem::path> includeFolders() const;

  /// Clang's options for those folders.
  [[nodiscard]] std::vector<std::string> includeOptions() const;

  /// The folders that are laid out as `/usr` is, and hold the system's headers.
  [[nodiscard]] const std::vector<std::filesystem::path>& systemPrefixes() const { return systemPrefixes_; }

  /// A program of binutils: the one beside Clang if there is one, or else its bare name, to be found on the PATH.
  [[nodiscard]] std::string tool(const std::string& name) const;

 private:
  std::filesystem::path program_;
  std::filesystem::path prefix_;
  std::vector<std::filesystem::path> systemPrefixes_{"/usr"};
};

}  // namespace heddle
