#include "sarif.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <heddle/error.hpp>

#include <set>
#include "os/files.hpp"
#include "report.hpp"

namespace heddle::cli {
namespace {

/// In the order of `findingKinds`.
constexpr std::array ruleDescriptions{"Only part of a group reaches a barrier",
                                      "Every work-item waits, and nothing changes",
                                      "A sub-group operation has a wrong mask, or reads a lane that takes no part",
                                      "An access lies outside the object that its pointer came from",
                                      "An assertion fails, or the kernel traps",
                                      "An access reaches an unmapped address, or the stack is full",
                                      "Two accesses to one byte are unordered, and one of them writes",
                                      "An unwritten value decides a branch or an address, or goes into a result",
                                      "An address lacks the alignment of the type that is accessed",
                                      "An operation has no defined result, or gives no finite one",
                                      "The host's and the device's copies of an array have come apart",
                                      "Freed memory is used",
                                      "Memory is freed twice, or by a wrong pointer",
                                      "The host uses a device pointer",
                                      "Device memory is never freed",
                                      "A call of OpenCL, CUDA or HIP fails or is misused",
                                      "A launch runs out of time",
                                      "Two restrict pointers reach one byte, and one of them writes"};
static_assert(ruleDescriptions.size() == findingKinds.size());

Json ruleOf(FindingKind kind) {
  const std::string description = ruleDescriptions.at(static_cast<std::size_t>(kind));
  return {
      {"id", toString(kind)},
      {"shortDescription", {{"text", description}}},
      {"fullDescription", {{"text", description + "."}}},
      {"help", {{"text", fmt::format("{}. Heddle's docs/findings/{}.md explains it.", description, toString(kind))}}}};
}

std::string uriOf(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool isPlain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(static_cast<char>(byte)) != std::string::npos;
    uri += isPlain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// A single brace would open a placeholder.
Json messageOf(std::string text) {
  boost::replace_all(text, "{", "{{");
  boost::replace_all(text, "}", "}}");
  return {{"text", text}};
}

Json locationOf(const FindingSite& site) {
  Json place{{"artifactLocation", {{"uri", uriOf(site.file)}}}};
  if (site.line > 0) place["region"]["startLine"] = site.line;
  if (site.line > 0 && site.column > 0) {
    // A finding's column counts bytes, and SARIF's counts characters.
    const auto continuations = std::ranges::count_if(site.sourceLine.substr(0, site.column - 1),
                                                     [](char byte) { return (byte & 0xC0) == 0x80; });
    place["region"]["startColumn"] = site.column - continuations;
  }
  Json location{{"physicalLocation", place}};
  if (!site.note.empty()) location["message"] = messageOf(site.note);
  return location;
}

Json resultOf(const Finding& finding, const std::string& kernelFile) {
  Json result{{"ruleId", toString(finding.kind)},
              {"level", toString(finding.severity)},
              {"message", messageOf(finding.message + (finding.help.empty() ? "" : "\nhelp: " + finding.help))},
              {"locations", {locationOf(finding.sites.empty() ? FindingSite{kernelFile} : finding.sites.front())}},
              {"occurrenceCount", finding.count}};
  for (std::size_t i = 1; i < finding.sites.size(); ++i)
    result["relatedLocations"].emplace_back(locationOf(finding.sites[i]))["id"] = i;
  return result;
}

}  // namespace

void writeSarif(const std::string& path, const std::vector<Finding>& findings, const std::string& kernelFile,
                const std::vector<Advice>& advice, const std::vector<Advice>& excesses) {
  Json run{{"tool", {{"driver", {{"name", "Heddle"}, {"version", HEDDLE_VERSION}}}}},
           {"columnKind", "unicodeCodePoints"},
           {"results", Json::array()}};
  for (const FindingKind kind : findingKinds) run["tool"]["driver"]["rules"].push_back(ruleOf(kind));
  for (const Finding& finding : findings) run["results"].push_back(resultOf(finding, kernelFile));
  std::set<std::string> kinds;
  for (const auto& [all, severity] : {std::pair{&advice, Severity::Warning}, {&excesses, Severity::Error}}) {
    for (const Advice& one : *all) {
      const Finding like{.severity = severity, .message = one.message, .sites = {one.place}, .help = one.help};
      run["results"].emplace_back(resultOf(like, kernelFile))["ruleId"] = one.kind;
      if (kinds.insert(one.kind).second) {
        run["tool"]["driver"]["rules"].push_back(
            {{"id", one.kind}, {"help", {{"text", "Heddle's docs/analysis.md explains it."}}}});
      }
    }
  }
  const Json log{
      {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", {run}}};
  const std::string text = log.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  os::saveFile(path, {text});
}

}  // namespace heddle::cli
