#include "os/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <heddle/error.hpp>

namespace heddle::os {
namespace {

namespace fs = std::filesystem;

std::string readOrSay(const fs::path& path, std::error_code& problem) {
  const std::uintmax_t size = fs::file_size(path, problem);
  std::string bytes(problem ? 0 : size, '\0');
  if (!problem && !std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    problem.assign(errno != 0 ? errno : EIO, std::generic_category());
  return bytes;
}

std::error_code writeParts(const fs::path& path, const std::vector<std::string_view>& parts, std::ios::openmode mode) {
  std::ofstream file(path, std::ios::binary | mode);
  for (const std::string_view part : parts) file << part;
  file.close();
  return {file ? 0 : errno, std::generic_category()};
}

std::error_code replace(const fs::path& path, const std::vector<std::string_view>& parts) {
  std::error_code problem;
  const fs::file_status old = fs::status(path, problem);
  // A pipe, a device or an open stream must not be replaced by a file, nor a link by what it leads to.
  const bool isStream = path.native().starts_with("/dev/std") || path.native().starts_with("/dev/fd/");
  if (isStream || (fs::exists(old) ? !fs::is_regular_file(old) : fs::is_symlink(path, problem)))
    return writeParts(path, parts, std::ios::app);
  if (fs::exists(old) && access(path.c_str(), W_OK) != 0) return {errno, std::generic_category()};
  const fs::path target = fs::weakly_canonical(path, problem);
  const fs::path draft = target.parent_path() / fmt::format("heddle-{}.draft", gettid());
  if (!problem) problem = writeParts(draft, parts, std::ios::trunc);
  if (!problem && fs::exists(old)) fs::permissions(draft, old.permissions(), problem);
  if (!problem) fs::rename(draft, target, problem);
  if (problem) unlink(draft.c_str());
  return problem;
}

}  // namespace

std::string readFile(const fs::path& path) {
  std::error_code problem;
  std::string bytes = readOrSay(path, problem);
  if (problem) throw Error(fmt::format("cannot read '{}': {}", path.string(), problem.message()));
  return bytes;
}

std::optional<std::string> tryReadFile(const fs::path& path) {
  std::error_code problem;
  std::string bytes = readOrSay(path, problem);
  return problem ? std::nullopt : std::optional(std::move(bytes));
}

void saveFile(const fs::path& path, const std::vector<std::string_view>& parts) {
  if (const std::error_code problem = replace(path, parts))
    throw Error(fmt::format("cannot save '{}': {}", path.string(), problem.message()));
}

std::string lineOf(const std::string& text, unsigned number) {
  if (number == 0) return "";
  // As for Clang and Python, a CR alone ends a line too.
  const auto endsLine = [](char letter) { return letter == '\n' || letter == '\r'; };
  std::string_view rest = text;
  for (; number > 1; --number) {
    rest = {std::ranges::find_if(rest, endsLine), rest.end()};
    if (rest.empty()) return "";
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  }
  return {rest.begin(), std::ranges::find_if(rest, endsLine)};
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  size_ = file < 0 ? 0 : lseek(file, 0, SEEK_END);
  pages_ = file < 0 ? MAP_FAILED : mmap(nullptr, size_, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
  const int problem = errno;
  if (file >= 0) close(file);
  if (pages_ == MAP_FAILED)
    throw Error(fmt::format("cannot read '{}': {}", path.string(), std::generic_category().message(problem)));
}

MappedFile::~MappedFile() { munmap(pages_, size_); }

TemporaryFolder::TemporaryFolder() {
  std::error_code problem;
  std::string pattern = fs::temp_directory_path(problem) / "heddle-XXXXXX";
  if (!problem && mkdtemp(pattern.data()) == nullptr) problem.assign(errno, std::generic_category());
  if (problem) throw Error(fmt::format("cannot make a temporary folder: {}; check TMPDIR", problem.message()));
  path_ = fs::absolute(pattern);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace heddle::os
