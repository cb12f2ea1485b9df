#include "heddle/detail/host_stack.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <filesystem>
#include <heddle/detail/toolchain.hpp>
#include <heddle/error.hpp>
#include <map>
#include <mutex>
#include <span>

#include "os/files.hpp"
#include "toolchain/compiler_driver.hpp"

namespace heddle::detail {
namespace {

thread_local const ScriptLine* threadsScriptLine = nullptr;

/// The loaded files that hold these places, with the address in each. Heddle's own files are left out.
protocol::HostLinesRequest placesInFiles(std::span<const std::uintptr_t> places) {
  protocol::HostLinesRequest found;
  for (const std::uintptr_t place : places) {
    Dl_info info{};
    link_map* file = nullptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (dladdr1(reinterpret_cast<void*>(place), &info, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP) == 0) continue;
    const std::string name = std::filesystem::path(file->l_name).filename();
    if (name.starts_with("libheddle") || name.starts_with("libcuda.so")) continue;
    // The program itself has no name here. The link leads to it even if it has been built again since.
    found.emplace_back(name.empty() ? fmt::format("/proc/{}/exe", getpid()) : file->l_name, place - file->l_addr);
  }
  return found;
}

/// Each place is looked up once, since that starts a process.
std::vector<protocol::SourceLocation> linesAt(const protocol::HostLinesRequest& places) {
  struct Known {
    std::mutex mutex;
    std::map<protocol::HostLinesRequest::value_type, std::vector<protocol::SourceLocation>> lines;
  };
  static Known& known = *new Known;  // Leaks are reported as the program ends.
  const std::scoped_lock lock(known.mutex);
  protocol::HostLinesRequest unknown;
  std::ranges::copy_if(places, std::back_inserter(unknown),
                       [](const auto& place) { return !known.lines.contains(place); });
  if (!unknown.empty()) {
    protocol::HostLines found(unknown.size());
    try {
      found = toolchain::locateInHostCode(unknown);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the finding must be reported, with or without its lines.
    }
    for (std::size_t i = 0; i < unknown.size(); ++i) known.lines[unknown[i]] = std::move(found[i]);
  }
  std::vector<protocol::SourceLocation> lines;
  for (const auto& place : places) std::ranges::copy(known.lines.at(place), std::back_inserter(lines));
  return lines;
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
  const auto add = [](_Unwind_Context* frame, void* data) {
    auto& left = *static_cast<std::span<std::uintptr_t>*>(data);
    // A return address may lie on the line after its call. That of a signal's frame is the instruction itself.
    int isExact = 0;
    const std::uintptr_t place = _Unwind_GetIPInfo(frame, &isExact);
    left.front() = isExact != 0 || place == 0 ? place : place - 1;
    left = left.subspan(1);
    return left.empty() ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(add, &room);
  return stack;
}

std::vector<FindingSite> HostStack::sites(const std::string& note, std::size_t most) const {
  std::vector<FindingSite> found;
  if (scriptLine_ != nullptr && !scriptLine_->file.empty())
    found.push_back(siteAt(scriptLine_->file, scriptLine_->line));
  for (const protocol::SourceLocation& line : linesAt(placesInFiles(places_))) {
    if (found.size() < most && !isLibraryHeader(line.file)) found.push_back(siteAt(line.file, line.line));
  }
  if (!found.empty()) found.front().note = note;
  return found;
}

}  // namespace heddle::detail
