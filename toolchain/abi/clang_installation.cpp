#include "clang_installation.hpp"

#include <heddle/error.hpp>
#include <sstream>

#include "os/process.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

/// Clang's own headers show its version. A wrapper of the same name, such as ccache's, has none beside it.
bool isClang19(const fs::path& candidate) {
  std::error_code absent;
  const fs::path program = fs::canonical(candidate, absent);
  return program.filename().native().starts_with("clang") && fs::is_regular_file(program, absent) &&
         fs::exists(program.parent_path().parent_path() / "lib/clang/19/include/stddef.h", absent);
}

fs::path findClang(const fs::path& resourceFolder) {
  if (std::string chosen = os::environmentVariable("HEDDLE_CLANG"); !chosen.empty()) {
    if (!isClang19(chosen)) throw Error("HEDDLE_CLANG is '" + chosen + "', which is not the path of a Clang 19");
    return chosen;
  }
  std::vector<fs::path> folders{resourceFolder.parent_path().parent_path() / "bin"};
  std::istringstream path(os::environmentVariable("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) folders.emplace_back(folder);
  folders.emplace_back("/usr/lib/llvm-19/bin");
  for (const fs::path& folder : folders) {
    if (folder.is_absolute() && isClang19(folder / "clang-19")) return folder / "clang-19";
  }
  throw Error(
      "compiling a kernel needs clang-19, which is not on the PATH; install it, or set HEDDLE_CLANG to its path");
}

}  // namespace

ClangInstallation::ClangInstallation(const fs::path& resourceFolder)
    : program_(fs::canonical(findClang(resourceFolder))), prefix_(program_.parent_path().parent_path()) {
  if (!isInEnvironment()) return;
  systemPrefixes_.push_back(prefix_);
  for (const fs::path& target : fs::directory_iterator(prefix_)) {
    if (std::error_code absent; fs::is_directory(target / "sysroot", absent))
      systemPrefixes_.insert(systemPrefixes_.end(), {target, target / "sysroot/usr"});
  }
}

bool ClangInstallation::isInEnvironment() const {
  return prefix_ != "/usr" && fs::exists(prefix_ / "lib/libstdc++.so.6");
}

std::vector<fs::path> ClangInstallation::includeFolders() const {
  if (!isInEnvironment()) return {};
  return {prefix_ / "include/cccl", prefix_ / "include"};
}

std::vector<std::string> ClangInstallation::includeOptions() const {
  std::vector<std::string> words;
  for (const fs::path& folder : includeFolders()) words.insert(words.end(), {"-idirafter", folder});
  return words;
}

std::string ClangInstallation::tool(const std::string& name) const {
  const fs::path beside = program_.parent_path() / name;
  return fs::exists(beside) ? beside.native() : name;
}

}  // namespace heddle
