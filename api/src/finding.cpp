#include "heddle/finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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

std::string excerpt(const FindingSite& site, const FindingSite& first) {
  if (site.sourceLine.empty()) return fmt::format("  {}: {}\n", place(site), site.note);
  return fmt::format("{}{:5} | {}\n      | {}^ {}\n", site.file == first.file ? "" : "  in " + site.file + ":\n",
                     site.line, site.sourceLine, indentUnder(site), site.note);
}

std::string report(const std::string& subject, const std::vector<Finding>& findings) {
  std::string text = subject + " failed:\n";
  for (const Finding& finding : findings) text += toString(finding);
  return text;
}

}  // namespace

std::string_view toString(FindingKind kind) {
  switch (kind) {
    case FindingKind::BarrierDivergence: return "barrier-divergence";
    case FindingKind::Deadlock: return "deadlock";
    case FindingKind::SubgroupMisuse: return "subgroup-misuse";
    case FindingKind::OutOfBounds: return "out-of-bounds";
    case FindingKind::Assertion: return "assertion";
    case FindingKind::Fault: break;
  }
  return "fault";
}

std::string_view toString(Severity severity) { return severity == Severity::Error ? "error" : "warning"; }

std::string toString(const Finding& finding) {
  std::string text = finding.sites.empty() ? "" : place(finding.sites.front()) + ": ";
  text += fmt::format("{}: {}", toString(finding.severity), finding.message);
  text += finding.count > 1 ? fmt::format(" ({} times)\n", finding.count) : "\n";
  for (const FindingSite& site : finding.sites) text += excerpt(site, finding.sites.front());
  if (!finding.help.empty()) text += "  help: " + finding.help + "\n";
  return text;
}

bool hasError(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity == Severity::Error; });
}

CheckFailure::CheckFailure(const std::string& subject, std::vector<Finding> findings)
    : Error(report(subject, findings)), findings_(std::make_shared<std::vector<Finding>>(std::move(findings))) {}

}  // namespace heddle
