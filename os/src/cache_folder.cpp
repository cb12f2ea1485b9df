#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <heddle/error.hpp>

#include "os/files.hpp"
#include "os/process.hpp"

namespace heddle::os {
namespace {

namespace fs = std::filesystem;

fs::path cacheRoot() {
  if (const std::string named = os::environmentVariable("HEDDLE_CACHE"); !named.empty()) return fs::absolute(named);
  if (const fs::path base = os::environmentVariable("XDG_CACHE_HOME"); base.is_absolute()) return base / "heddle";
  if (const fs::path home = os::environmentVariable("HOME"); home.is_absolute()) return home / ".cache" / "heddle";
  return {};
}

}  // namespace

fs::path cacheFolder() {
  const fs::path root = cacheRoot();
  if (root.empty()) return {};
  // A folder of our own inside the named one, so that eviction can never delete a user's files.
  fs::path folder = root / fmt::format("kernels-{}", geteuid());
  std::error_code ignored;
  fs::create_directories(root, ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0) return {};
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Error(
        fmt::format("the kernel cache '{}' is not a folder that only you can write, and what it holds gets "
                    "executed; delete it, or set HEDDLE_CACHE to another place",
                    folder.string()));
  }
  return folder;
}

}  // namespace heddle::os
