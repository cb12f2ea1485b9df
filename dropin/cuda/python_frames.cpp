#include "cuda/python_frames.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <heddle/detail/host_stack.hpp>
#include <regex>
#include <set>

#include "os/files.hpp"

namespace heddle::dropin {
namespace {

/// The functions of CPython's stable ABI that are needed, if this process has them.
struct Interpreter {
  using Object = void*;

  template <class Function>
  Function* find(const char* name) {
    void* found = dlsym(RTLD_DEFAULT, name);
    isPresent = isPresent && found != nullptr;
    return reinterpret_cast<Function*>(found);
  }

  bool isPresent = true;
  int (*isInitialized)() = find<int()>("Py_IsInitialized");
  void* (*stateOfThread)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*lock)() = find<int()>("PyGILState_Ensure");
  void (*unlock)(int) = find<void(int)>("PyGILState_Release");
  Object (*frameOf)(void*) = find<Object(void*)>("PyThreadState_GetFrame");
  Object (*callerOf)(Object) = find<Object(Object)>("PyFrame_GetBack");
  Object (*codeOf)(Object) = find<Object(Object)>("PyFrame_GetCode");
  int (*lineOf)(Object) = find<int(Object)>("PyFrame_GetLineNumber");
  Object (*attribute)(Object, const char*) = find<Object(Object, const char*)>("PyObject_GetAttrString");
  Object (*encodePath)(Object) = find<Object(Object)>("PyUnicode_EncodeFSDefault");
  const char* (*bytesOf)(Object) = find<const char*(Object)>("PyBytes_AsString");
  void (*release)(Object) = find<void(Object)>("Py_DecRef");
};

using OwnedObject = std::unique_ptr<void, void (*)(void*)>;

bool isOfInstalledPackage(std::string_view path) {
  return path.starts_with('<') || path.find("/lib/python3") != std::string_view::npos ||
         path.find("-packages/") != std::string_view::npos;
}

detail::ScriptLine innermostOwnLine(const Interpreter& python) {
  for (OwnedObject frame(python.frameOf(python.stateOfThread()), python.release); frame != nullptr;
       frame.reset(python.callerOf(frame.get()))) {
    const OwnedObject code(python.codeOf(frame.get()), python.release);
    const OwnedObject name(python.attribute(code.get(), "co_filename"), python.release);
    const OwnedObject path(python.encodePath(name.get()), python.release);
    if (path != nullptr && !isOfInstalledPackage(python.bytesOf(path.get())))
      return {python.bytesOf(path.get()), static_cast<unsigned>(python.lineOf(frame.get()))};
  }
  return {};
}

std::vector<std::string> linesOf(const std::string& text) {
  std::vector<std::string> lines;
  return boost::split(lines, text, boost::is_any_of("\n"));
}

/// The index of the script's line that holds the source's, and around which most of the others stand too.
std::optional<std::size_t> matchLine(const std::vector<std::string>& source, std::size_t line,
                                     const std::vector<std::string>& script) {
  constexpr std::ptrdiff_t reach = 20;
  const auto holds = [&](std::size_t at, std::size_t own) {
    return at < script.size() && own < source.size() && !boost::trim_copy(source[own]).empty() &&
           script[at].find(boost::trim_copy(source[own])) != std::string::npos;
  };
  std::optional<std::size_t> best;
  int most = 0;
  for (std::size_t at = 0; at < script.size(); ++at) {
    if (!holds(at, line)) continue;
    int matches = 0;
    for (std::ptrdiff_t step = -reach; step <= reach; ++step) matches += holds(at + step, line + step) ? 1 : 0;
    if (matches >= most) best = matches > most ? std::optional(at) : std::nullopt;
    most = std::max(most, matches);
  }
  return best;
}

/// As in "between lines 6 and 7".
std::string withLinesMoved(std::string_view help, long distance) {
  static const std::regex numbers(R"((lines? )(\d+)(?:( and )(\d+))?)");
  std::string text;
  for (std::cmatch found; std::regex_search(help.begin(), help.end(), found, numbers);
       help.remove_prefix(found.position() + found.length())) {
    text += found.prefix();
    for (int part = 1; part < 5 && found[part].matched; part += 2)
      text += found.str(part) + std::to_string(std::stol(found[part + 1]) + distance);
  }
  return text.append(help);
}

}  // namespace

PythonCaller::PythonCaller(bool isWanted) {
  static const Interpreter python;
  if (!isWanted || !python.isPresent || python.isInitialized() == 0 || python.stateOfThread() == nullptr) return;
  const int before = python.lock();
  // Stacks point to these for as long as the process lives. The interpreter's lock guards them.
  static auto& lines = *new std::set<detail::ScriptLine>;
  detail::HostStack::setScriptLine(&*lines.insert(innermostOwnLine(python)).first);
  python.unlock(before);
}

PythonCaller::~PythonCaller() { detail::HostStack::setScriptLine(nullptr); }

void placeInScript(Finding& finding, const Program& program, const std::string& script) {
  const std::vector<std::string> source = linesOf(program.text());
  const std::vector<std::string> lines = linesOf(os::tryReadFile(script).value_or(""));
  std::optional<long> moved;
  for (FindingSite& site : finding.sites) {
    const auto at = site.file == program.name() ? matchLine(source, site.line - 1, lines) : std::nullopt;
    if (!at) continue;
    if (!moved) moved = static_cast<long>(*at + 1) - site.line;
    const std::string code = boost::trim_copy(source[site.line - 1]);
    const std::size_t shift = lines[*at].find(code) - source[site.line - 1].find(code);
    site = {script, static_cast<unsigned>(*at + 1), site.column != 0 ? static_cast<unsigned>(site.column + shift) : 0,
            boost::trim_right_copy(lines[*at]), site.note};
  }
  if (moved) finding.help = withLinesMoved(finding.help, *moved);
}

}  // namespace heddle::dropin
