#include "heddle/detail/host_stack.hpp"

#include <dlfcn.h>

#include <cstring>
#include <filesystem>
#include <heddle/detail/toolchain.hpp>
#include <span>

#include HEDDLE_BACKTRACE_HEADER
#include "os/files.hpp"

namespace heddle::detail {
namespace {

thread_local const ScriptLine* threadsScriptLine = nullptr;

void ignoreFailure(void* /*data*/, const char* /*message*/, int /*number*/) {}

backtrace_state* debugInformation() {
  static backtrace_state* const state = backtrace_create_state(nullptr, 1, ignoreFailure, nullptr);
  return state;
}

/// In libheddle or in a drop-in.
bool isInHeddle(std::uintptr_t place) {
  Dl_info file{};
  if (dladdr(reinterpret_cast<void*>(place), &file) == 0) return false;  // NOLINT(performance-no-int-to-ptr)
  const std::string name = std::filesystem::path(file.dli_fname).filename();
  return name.starts_with("libheddle") || name.starts_with("libcuda.so");
}

/// Debian's libraries name their sources by relative paths.
bool isProgramsSource(const std::string& path) {
  return path.starts_with('/') && !path.starts_with("/usr/include/") && !path.starts_with("/usr/lib/") &&
         !path.starts_with(resourceFolder().native()) && !isLibraryHeader(path);
}

/// libbacktrace puts the compilation's folder even before a DWARF 5 file name that is absolute.
std::filesystem::path sourcePath(std::string_view file) {
  const std::size_t seam = file.find("//");
  std::error_code absent;
  if (seam != std::string_view::npos && !std::filesystem::exists(file, absent)) file.remove_prefix(seam + 1);
  std::filesystem::path path = std::filesystem::path(file).lexically_normal();
  if (path.is_absolute() || path.empty()) return path;
  // It also leaves a header's path relative to the compilation's folder, and does not say which that was.
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", absent).parent_path();
  for (const std::filesystem::path& folder : {std::filesystem::current_path(absent), program, program.parent_path()}) {
    if (std::filesystem::exists(folder / path, absent)) return (folder / path).lexically_normal();
  }
  return path;
}

FindingSite siteAt(const std::filesystem::path& path, unsigned line) {
  std::error_code noFolder;
  const std::filesystem::path near = path.lexically_relative(std::filesystem::current_path(noFolder));
  return {near.empty() || *near.begin() == ".." ? path : near, line, 0,
          os::lineOf(os::tryReadFile(path).value_or(""), line), "called from here"};
}

}  // namespace

void HostStack::setScriptLine(const ScriptLine* line) { threadsScriptLine = line; }

HostStack HostStack::here() {
  HostStack stack;
  stack.scriptLine_ = threadsScriptLine;
  if (stack.scriptLine_ != nullptr) return stack;
  std::span<std::uintptr_t> room = stack.places_;
  const auto add = [](void* data, std::uintptr_t place) {
    auto& left = *static_cast<std::span<std::uintptr_t>*>(data);
    left.front() = place;
    left = left.subspan(1);
    return left.empty() ? 1 : 0;
  };
  backtrace_simple(debugInformation(), 1, add, ignoreFailure, &room);
  return stack;
}

std::vector<FindingSite> HostStack::sites(const std::string& note, std::size_t most) const {
  std::vector<FindingSite> found;
  if (scriptLine_ != nullptr && !scriptLine_->file.empty())
    found.push_back(siteAt(scriptLine_->file, scriptLine_->line));
  const auto add = [](void* data, std::uintptr_t /*place*/, const char* file, int line, const char* function) {
    if (function != nullptr && std::strstr(function, "__device_stub__") != nullptr) return 0;
    const std::filesystem::path path = sourcePath(file != nullptr ? file : "");
    if (line > 0 && isProgramsSource(path)) static_cast<std::vector<FindingSite>*>(data)->push_back(siteAt(path, line));
    return 0;
  };
  for (const std::uintptr_t place : places_) {
    if (place != 0 && found.size() < most && !isInHeddle(place))
      backtrace_pcinfo(debugInformation(), place, add, ignoreFailure, &found);
  }
  found.resize(std::min(found.size(), most));
  if (!found.empty()) found.front().note = note;
  return found;
}

}  // namespace heddle::detail
