#include "heddle/checks.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <fstream>
#include <mutex>

#include "device/echo.hpp"
#include "heddle/backend.hpp"
#include "heddle/error.hpp"
#include "os/ending.hpp"
#include "os/process.hpp"

namespace heddle {
namespace {

Suppression parseSuppression(const std::string& text) {
  const std::size_t blank = text.find_first_of(" \t");
  Suppression suppression{parseFindingKind(text.substr(0, blank))};
  if (blank == std::string::npos) throw Error("it names no file; write * for any");
  suppression.file = boost::trim_copy(text.substr(blank));
  const std::size_t colon = suppression.file.rfind(':');
  if (colon == std::string::npos) return suppression;
  const std::string number = suppression.file.substr(colon + 1);
  const auto [end, problem] = std::from_chars(number.data(), number.data() + number.size(), suppression.line);
  if (problem != std::errc() || *end != '\0' || suppression.line == 0 || colon == 0 ||
      suppression.file.find(':') != colon)
    throw Error("a place is FILE or FILE:LINE");
  suppression.file.resize(colon);
  return suppression;
}

bool accepts(const Suppression& suppression, const FindingSite& site) {
  const auto matches = [&](const std::string& pattern) { return fnmatch(pattern.c_str(), site.file.c_str(), 0) == 0; };
  return (suppression.line == 0 || suppression.line == site.line) &&
         (suppression.file == site.file || matches(suppression.file) || matches("*/" + suppression.file));
}

bool isAllowedByComment(FindingKind kind, const FindingSite& site) {
  constexpr std::string_view opening = "heddle:allow(";
  std::string line = site.sourceLine;
  std::erase_if(line, [](char letter) { return letter == ' ' || letter == '\t'; });
  const std::size_t start =
      line.find(opening, site.file.ends_with(".py") ? 0 : std::min(line.find("//"), line.find("/*")));
  if (start == std::string::npos) return false;
  std::vector<std::string> kinds;
  boost::split(kinds, line.substr(start + opening.size(), line.find(')', start) - start - opening.size()),
               [](char letter) { return letter == ','; });
  return std::ranges::count(kinds, toString(kind)) > 0;
}

}  // namespace

std::vector<Suppression> readSuppressions(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<Suppression> suppressions;
  unsigned number = 0;
  for (std::string line; std::getline(file, line);) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    try {
      if (line.find('\0') != std::string::npos) throw Error("it has a NUL byte; save the file as UTF-8");
      if (boost::trim_copy(line).find('\r') != std::string::npos)
        throw Error("end its lines with LF or CRLF, not with CR");
      line = boost::trim_copy(line.substr(0, line.find('#')));
      if (!line.empty()) suppressions.push_back(parseSuppression(line));
    } catch (const Error& problem) {
      throw Error(fmt::format("{}:{}: error: this is no suppression: {}", path.string(), number, problem.what()),
                  ErrorCode::Diagnostics);
    }
  }
  if (!file.eof())
    throw Error(fmt::format("cannot read '{}': {}", path.string(), std::generic_category().message(errno)));
  return suppressions;
}

Checker defaultChecker() {
  static const Checker checker = [] {
    const std::string name = os::environmentVariable("HEDDLE_CHECKER");
    if (name.empty() || name == "auto") return Checker::Auto;
    if (name == "full") return Checker::Full;
    if (name == "both") return Checker::Both;
    throw Error(fmt::format("HEDDLE_CHECKER is '{}'; set it to auto, full or both", name));
  }();
  return checker;
}

CheckOptions CheckOptions::only(const std::set<FindingKind>& kinds) {
  CheckOptions options;
  std::ranges::copy_if(findingKinds, std::inserter(options.skipped, options.skipped.end()),
                       [&](FindingKind kind) { return !kinds.contains(kind); });
  return options;
}

const std::optional<CheckOptions>& CheckOptions::ofEnvironment() {
  static const std::optional<CheckOptions> options = []() -> std::optional<CheckOptions> {
    const std::string wish = os::environmentVariable("HEDDLE_CHECK");
    if (wish.empty() || wish == "0") return std::nullopt;
    if (wish != "1") throw Error(fmt::format("HEDDLE_CHECK is '{}'; set it to 1 or 0", wish));
    const std::string file = os::environmentVariable("HEDDLE_SUPPRESSIONS");
    return CheckOptions{.echo = true,
                        .suppressions = file.empty() ? std::vector<Suppression>() : readSuppressions(file)};
  }();
  return options;
}

bool CheckOptions::reports(const Finding& finding) const {
  const auto isAccepted = [&](const FindingSite& site) {
    return isAllowedByComment(finding.kind, site) || std::ranges::any_of(suppressions, [&](const Suppression& one) {
             return one.kind == finding.kind && accepts(one, site);
           });
  };
  return !skipped.contains(finding.kind) && std::ranges::none_of(finding.sites, isAccepted);
}

std::optional<Finding> findUnwrittenResults(const Buffer& fetched, const std::string& name,
                                            const CheckOptions& options) {
  if (options.skipped.contains(FindingKind::Uninitialized)) return std::nullopt;
  const std::vector<ByteRun> runs = fetched.memory().unwrittenElements(fetched.offset(), fetched.size());
  if (runs.empty()) return std::nullopt;
  std::size_t bytes = 0;
  for (const ByteRun& run : runs) bytes += run.size;
  return Finding{.kind = FindingKind::Uninitialized,
                 .severity = options.warningsAsErrors ? Severity::Error : Severity::Warning,
                 .message = fmt::format("the host fetches unwritten elements of {}: {} of {} bytes, from byte {}", name,
                                        bytes, fetched.size(), runs.front().offset),
                 .help = "have a kernel write them, give the buffer its contents first, or fetch only what is written"};
}

void echoOnce(const Finding& finding) {
  if (finding.severity == Severity::Error && CheckOptions::ofEnvironment()) os::failAtExit();
  static std::mutex mutex;
  static std::vector<Finding> printed;
  const std::scoped_lock lock(mutex);
  if (std::ranges::any_of(printed, [&](const Finding& earlier) { return isSameDefect(earlier, finding); })) return;
  printed.push_back(finding);
  std::fputs(toString(finding, standardErrorTakesColor()).c_str(), stderr);
}

}  // namespace heddle
