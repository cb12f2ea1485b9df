#pragma once

// Whole files and temporary folders. A failure throws `Error`, with the path and the cause.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::os {

std::string readFile(const std::filesystem::path& path);

/// Empty where `readFile` would throw.
std::optional<std::string> tryReadFile(const std::filesystem::path& path);

/// Writes the parts, one after another. Nobody sees half a file, and after a failure the old one stays.
void saveFile(const std::filesystem::path& path, const std::vector<std::string_view>& parts);

/// Counted from 1, and without its ending. Empty if the text has no such line.
std::string lineOf(const std::string& text, unsigned number);

/// The kernel cache's folder, which only this user can write. Empty if there is none to be had.
std::filesystem::path cacheFolder();

/// A file's bytes, read without a copy.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(pages_), size_}; }

 private:
  void* pages_;
  std::size_t size_;
};

/// Only its user can enter it. It is deleted with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace heddle::os
