#include "heddle/finding.hpp"

#include <fmt/format.h>

#include <unistd.h>
#include <algorithm>
#include <set>
#include <utility>

#include "device/wording.hpp"
#include "heddle/analysis.hpp"
#include "heddle/error.hpp"

namespace heddle {
namespace {

/// Blanks as wide as the text before a column. Tabs stay, and a UTF-8 character counts once.
std::string indentUnder(const FindingSite& site) {
  const std::string_view line = site.sourceLine;
  const std::size_t width = site.column > 0 ? site.column - 1 : line.find_first_not_of(" \t");
  std::string indent;
  for (const char byte : line.substr(0, width)) {
    if ((byte & 0xC0) != 0x80) indent += byte == '\t' ? '\t' : ' ';
  }
  return indent;
}

std::string place(const FindingSite& site) {
  return fmt::format("{}:{}{}", site.file, site.line, site.column > 0 ? fmt::format(":{}", site.column) : "");
}

/// Wraps text in a terminal's escape sequences, or leaves it alone.
struct Painter {
  bool isOn;

  std::string operator()(std::string_view style, std::string_view text) const {
    return isOn ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
  }
};

constexpr std::string_view bold = "1";
constexpr std::string_view red = "1;31";
constexpr std::string_view green = "1;32";
constexpr std::string_view magenta = "1;35";
constexpr std::string_view cyan = "1;36";

std::string excerpt(const FindingSite& site, const FindingSite& previous, Painter paint) {
  if (site.sourceLine.empty()) return fmt::format("  {}: {}\n", place(site), site.note);
  return fmt::format("{}{:5} | {}\n      | {}{}\n", site.file == previous.file ? "" : "  in " + site.file + ":\n",
                     site.line, site.sourceLine, indentUnder(site), paint(green, "^ " + site.note));
}

std::string diagnostic(const Finding& finding, std::string_view label, std::string_view color, Painter paint) {
  std::string text = finding.sites.empty() ? "" : paint(bold, place(finding.sites.front()) + ":") + " ";
  text += paint(color, fmt::format("{}:", label));
  text += " " + paint(bold, finding.message);
  text += finding.count > 1 ? fmt::format(" ({} times)\n", finding.count) : "\n";
  for (std::size_t i = 0; i < finding.sites.size(); ++i)
    text += excerpt(finding.sites[i], finding.sites[i > 0 ? i - 1 : 0], paint);
  if (!finding.help.empty()) text += fmt::format("  {} {}\n", paint(cyan, "help:"), finding.help);
  return text;
}

std::string report(const std::string& subject, const std::vector<Finding>& findings) {
  std::string text = subject + " failed:\n";
  for (const Finding& finding : findings) text += toString(finding);
  return text;
}

}  // namespace

std::string_view toString(FindingKind kind) {
  constexpr std::array<std::string_view, findingKinds.size()> names{"barrier-divergence",
                                                                    "deadlock",
                                                                    "subgroup-misuse",
                                                                    "out-of-bounds",
                                                                    "assertion",
                                                                    "fault",
                                                                    "race",
                                                                    "uninitialized",
                                                                    "misaligned",
                                                                    "arithmetic",
                                                                    "transfer",
                                                                    "use-after-free",
                                                                    "invalid-free",
                                                                    "host-access",
                                                                    "leak",
                                                                    "api-misuse",
                                                                    "timeout",
                                                                    "aliasing"};
  return names.at(static_cast<std::size_t>(kind));
}

FindingKind parseFindingKind(std::string_view name) {
  std::vector<std::string> names;
  for (const FindingKind kind : findingKinds) {
    if (names.emplace_back(toString(kind)) == name) return kind;
  }
  throw Error(fmt::format("'{}' is no kind of finding; the kinds are {}", name, quotedList(names)));
}

std::string_view toString(Severity severity) { return severity == Severity::Error ? "error" : "warning"; }

std::string toString(const Finding& finding, bool inColor) {
  return diagnostic(finding, toString(finding.severity), finding.severity == Severity::Error ? red : magenta,
                    {inColor});
}

std::string toString(const Advice& advice, bool inColor) {
  return diagnostic({.message = advice.message, .sites = {advice.place}, .help = advice.help}, "advice", cyan,
                    {inColor});
}

bool standardErrorTakesColor() {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

bool isSameDefect(const Finding& a, const Finding& b) {
  const auto linesOf = [](const Finding& finding) {
    std::set<std::pair<std::string, unsigned>> lines;
    for (const FindingSite& site : finding.sites) lines.emplace(site.file, site.line);
    return lines;
  };
  return a.kind == b.kind && linesOf(a) == linesOf(b) && (!a.sites.empty() || a.message == b.message);
}

bool hasError(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity == Severity::Error; });
}

CheckFailure::CheckFailure(const std::string& subject, std::vector<Finding> findings)
    : Error(report(subject, findings), ErrorCode::Diagnostics),
      findings_(std::make_shared<std::vector<Finding>>(std::move(findings))) {}

}  // namespace heddle
