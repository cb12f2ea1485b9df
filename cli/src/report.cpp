#include "report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdio>

#include "commands.hpp"
#include "npy.hpp"
#include "text.hpp"

namespace heddle::cli {
namespace {

Json toJson(const Finding& finding) {
  Json sites = Json::array();
  for (const FindingSite& site : finding.sites) {
    sites.push_back({{"file", site.file}, {"line", site.line}, {"column", site.column}, {"note", site.note}});
  }
  return {{"kind", toString(finding.kind)},
          {"severity", toString(finding.severity)},
          {"message", finding.message},
          {"count", finding.count},
          {"sites", sites},
          {"help", finding.help}};
}

/// JSON has no NaN or infinity, so those are strings.
Json toJson(const Elements& elements) {
  Json values = Json::array();
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const std::string text = elements.text(i);
    if (!std::isfinite(elements[i])) {
      values.push_back(text);
    } else {
      values.push_back(isFloatingPoint(elements.type) ? Json(std::strtod(text.c_str(), nullptr)) : Json::parse(text));
    }
  }
  return values;
}

}  // namespace

void printJson(const Json& object) { fmt::print("{}\n", object.dump(-1, ' ', false, Json::error_handler_t::replace)); }

void printToStandardError(std::string_view text) {
  std::fflush(stdout);
  fmt::print(stderr, "{}", text);
}

int refuse(std::string_view cause, bool json) {
  cause = trimmed(cause);
  if (json) printJson({{"error", cause}});
  const bool isDiagnostic = cause.find(": error: ") != std::string_view::npos;
  printToStandardError(fmt::format("{}{}\n", isDiagnostic ? "" : "heddle: error: ", cause));
  return couldNotRun;
}

Report::Report(const LaunchOptions& options, Workload& workload)
    : options_(options), workload_(workload), expectations_(expectationsOf(options, workload)) {
  for (const std::string& name : options.dumps) dumps_.push_back(workload.find(name));
  for (const std::string& text : options.saves) {
    const auto [name, path] = splitNamed(text, "--save");
    saves_.emplace_back(workload.find(name), path);
  }
}

void Report::runAndInspect() {
  const Outcome outcome = workload_.run(options_.json ? printToStandardError : std::function<void(std::string_view)>());
  addFindings(outcome.findings);
  if (!outcome.engine.empty()) json_["engine"] = outcome.engine;
  json_["buffers"] = json_["digests"] = Json::object();
  for (const NamedBuffer& buffer : dumps_) dump(buffer);
  for (const NamedBuffer& buffer : workload_.buffers()) {
    if (options_.json) json_["digests"][buffer.name] = workload_.fetch(buffer).elements().digest();
  }
  for (const Expectation& expectation : expectations_) compare(expectation);
  for (const auto& [buffer, path] : saves_) writeNpy(path, workload_.fetch(buffer));
}

void Report::addFindings(const std::vector<Finding>& findings) {
  failed_ = hasError(findings);
  json_["findings"] = Json::array();
  for (const Finding& finding : findings) {
    printToStandardError(toString(finding));
    json_["findings"].push_back(toJson(finding));
  }
}

void Report::dump(const NamedBuffer& buffer) {
  const HostArray array = workload_.fetch(buffer);
  const Elements elements = array.elements();
  if (options_.json) {
    json_["buffers"][buffer.name] = toJson(elements);
    return;
  }
  fmt::print("{} =", buffer.name);
  for (std::size_t i = 0; i < elements.size(); ++i) fmt::print("{} {}", i > 0 ? "," : "", elements.text(i));
  fmt::print("\n");
}

void Report::compare(const Expectation& expectation) {
  const std::string& name = expectation.buffer.name;
  const HostArray actual = workload_.fetch(expectation.buffer);
  const std::optional<Mismatch> mismatch =
      findMismatch(expectation.contents.elements(), actual.elements(), expectation.rule);
  Json entry{{"buffer", name}, {"agrees", !mismatch}};
  if (mismatch) {
    failed_ = true;
    entry["mismatches"] = mismatch->count;
    entry["message"] = toString(*mismatch);
    printToStandardError(fmt::format("error: '{}' is not as expected: {}\n", name, toString(*mismatch)));
  } else if (!expectation.rule.ignored) {
    printToStandardError(fmt::format("'{}' is as expected ({} elements)\n", name, actual.elements().size()));
  }
  json_["expectations"].push_back(entry);
}

}  // namespace heddle::cli
