#include "report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdio>

#include <unistd.h>
#include <heddle/detail/text.hpp>
#include <heddle/workload/npy.hpp>
#include "commands.hpp"
#include "gpu_timeout.hpp"
#include "os/ending.hpp"
#include "sarif.hpp"

namespace heddle::cli {
namespace {

std::string textOf(const Json& object) { return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

/// JSON has no NaN or infinity, so those are strings.
Json valuesOf(const Elements& elements) {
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

Json toJson(const FindingSite& site) {
  return {{"file", site.file}, {"line", site.line}, {"column", site.column}, {"note", site.note}};
}

Json toJson(const Finding& finding) {
  Json sites = Json::array();
  for (const FindingSite& site : finding.sites) sites.push_back(toJson(site));
  return {{"kind", toString(finding.kind)},
          {"severity", toString(finding.severity)},
          {"message", finding.message},
          {"count", finding.count},
          {"sites", sites},
          {"help", finding.help}};
}

Finding findingOf(const Json& object) {
  Finding finding{.kind = parseFindingKind(object.at("kind").get<std::string>()),
                  .severity = object.at("severity") == "error" ? Severity::Error : Severity::Warning,
                  .message = object.at("message"),
                  .count = object.at("count"),
                  .help = object.at("help")};
  for (const Json& site : object.at("sites"))
    finding.sites.push_back({site.at("file"), site.at("line"), site.at("column"), "", site.at("note")});
  return finding;
}

bool isNew(const Finding& finding, const std::vector<Finding>& known) {
  return std::ranges::none_of(known, [&](const Finding& earlier) {
    return isSameDefect(earlier, finding) && earlier.severity >= finding.severity;
  });
}

std::string problemsOnTheEmulator(const Json& answer) {
  std::string lines;
  for (const Json& finding : answer.value("findings", Json::array())) {
    if (finding["severity"] == "error") lines += fmt::format("error: {}\n", finding["message"].get<std::string>());
  }
  for (const Json& expectation : answer.value("expectations", Json::array())) {
    if (!expectation["agrees"])
      lines += fmt::format("'{}' is not as expected: {}\n", expectation["buffer"].get<std::string>(),
                           expectation["message"].get<std::string>());
  }
  return lines;
}

void printJson(const Json& object) { std::fputs(textOf(object).c_str(), answerStream()); }

int refuse(std::string_view cause, bool json, ErrorCode code) {
  cause = detail::trimmed(cause);
  if (json) printJson({{"error", cause}});
  const bool isDiagnostic = code == ErrorCode::Diagnostics || code == ErrorCode::UndefinedSymbol;
  printToStandardError(fmt::format("{}{}\n", isDiagnostic ? "" : "heddle: error: ", cause));
  return couldNotRun;
}

void printKernel(const Workload& workload) {
  fmt::print("// {} on {}\n{}\n", workload.kernelName(), workload.device().info().id, workload.kernel().source());
}

void addChecker(Json& object, const std::string& checker, const std::string& reason) {
  if (!checker.empty()) object["checker"] = checker;
  if (!reason.empty()) object["checker_reason"] = reason;
}

Report::Report(const LaunchOptions& options, Workload& workload)
    : options_(options), workload_(workload), expectations_(expectationsOf(options, workload)) {
  for (const std::string& name : options.dumps) dumps_.push_back(workload.find(name));
  for (const std::string& text : options.saves) {
    const auto [name, path] = detail::splitNamed(text, "--save");
    saves_.emplace_back(workload.find(name), path);
  }
}

Outcome Report::run() {
  ProgressBar bar;
  auto& onProgress = workload_.launch().onProgress;
  if (ProgressBar::isWanted() && !options_.emulator.debug)
    onProgress = [&](std::uint64_t done, std::uint64_t total) { bar.advance(done, total); };
  // The library prints the findings of an interrupted launch as text. A reader of the JSON needs them too.
  os::LastWords text(STDERR_FILENO);
  os::LastWords answer(fileno(answerStream()));
  std::string found;
  Json soFar{{"findings", Json::array()}, {"cut_short", true}};
  auto& onFinding = workload_.launch().onFinding;
  const auto earlier = onFinding;
  if (options_.json && !earlier) {
    onFinding = [&](const Finding& finding) {
      text.set(found += toString(finding));
      soFar["findings"].push_back(toJson(finding));
      answer.set(textOf(soFar));
    };
  }
  Outcome outcome = runWithinTimeout(workload_, [&](std::string_view printed) {
    bar.hide();
    std::fwrite(printed.data(), 1, printed.size(), stdout);
  });
  onProgress = nullptr;
  onFinding = earlier;
  return outcome;
}

Outcome Report::runAndInspect() {
  Outcome outcome = run();
  json_["findings"] = Json::array();
  for (const Finding& finding : outcome.findings) add(finding);
  if (outcome.isCutShort) {
    printToStandardError("note: an error cut the launch short, so its results are incomplete\n");
    json_["cut_short"] = true;
  }
  if (options_.checks) warnOfUnwrittenResults();
  if (!outcome.engine.empty()) json_["engine"] = outcome.engine;
  if (!outcome.engineReason.empty()) json_["engine_reason"] = outcome.engineReason;
  if (outcome.engine.empty()) json_["translated"] = outcome.isTranslated;
  if (!outcome.translationReason.empty()) {
    json_["translation_reason"] = outcome.translationReason;
    printToStandardError(fmt::format("note: to be exact, {} runs a translation, since {}\n",
                                     workload_.device().info().id, outcome.translationReason));
  }
  addChecker(json_, outcome.checker, outcome.checkerReason);
  json_["buffers"] = json_["digests"] = Json::object();
  for (const NamedBuffer& buffer : dumps_) dump(buffer);
  for (const NamedBuffer& buffer : workload_.buffers()) {
    if (options_.json) json_["digests"][buffer.name] = workload_.fetch(buffer).elements().digest();
  }
  for (const Expectation& expectation : expectations_) compare(expectation);
  if (!options_.checks && !hasError(outcome.findings) && failed_)
    printToStandardError("  help: run the same launch under `heddle check`, which finds races and stray accesses\n");
  for (const auto& [buffer, path] : saves_) writeNpy(path, workload_.fetch(buffer));
  return outcome;
}

void Report::warnOfUnwrittenResults() {
  std::map<std::string, Buffer> fetched;
  for (const NamedBuffer& named : dumps_) fetched.emplace(named.name, named.buffer);
  for (const auto& [named, path] : saves_) fetched.emplace(named.name, named.buffer);
  for (const Expectation& expectation : expectations_)
    fetched.emplace(expectation.buffer.name, expectation.buffer.buffer);
  for (const auto& [name, buffer] : fetched) {
    if (const auto finding = findUnwrittenResults(buffer, "'" + name + "'", options_.checks.value())) add(*finding);
  }
}

void Report::add(const Finding& finding) {
  failed_ = failed_ || finding.severity == Severity::Error;
  printToStandardError(toString(finding, options_.usesColor()));
  json_["findings"].push_back(toJson(finding));
  findings_.push_back(finding);
}

void Report::addFurtherFindings(const std::vector<Finding>& findings, const std::string& flags) {
  for (const Finding& finding : findings) {
    if (!isNew(finding, findings_)) continue;
    add(finding);
    printToStandardError(fmt::format("  replay with: {}\n", flags));
    json_["findings"].back()["flags"] = flags;
  }
}

void Report::conclude() const {
  if (!options_.sarif.empty()) writeSarif(options_.sarif, findings_, options_.file);
  sumUp();
}

void Report::sumUp() const {
  if (!options_.checks) return;
  const auto counted = [&](Severity severity) {
    const auto count =
        std::ranges::count(findings_, severity, &Finding::severity) + std::ranges::count(others_, severity);
    return detail::plural(count, toString(severity));
  };
  printToStandardError(fmt::format("{}, {}\n", counted(Severity::Error), counted(Severity::Warning)));
}

void Report::dump(const NamedBuffer& buffer) {
  if (!buffer.isOfStructs) return dump(buffer.name, workload_.fetch(buffer).elements());
  for (const ObservedArray& member :
       observeResults(workload_.queue(), {{buffer.name, buffer.buffer, buffer.declaration}}, {}))
    dump(member.name, member.elements());
}

void Report::dump(const std::string& name, const Elements& elements) {
  if (options_.json) {
    json_["buffers"][name] = valuesOf(elements);
    return;
  }
  fmt::print("{} =", name);
  for (std::size_t i = 0; i < elements.size(); ++i) fmt::print("{} {}", i > 0 ? "," : "", elements.text(i));
  fmt::print("\n");
}

void Report::compare(const Expectation& expectation) {
  const std::string& name = expectation.buffer.name;
  const ArrayData actual = workload_.fetch(expectation.buffer);
  const std::optional<Mismatch> mismatch =
      findMismatch(expectation.contents.elements(), actual.elements(), expectation.rule);
  Json entry{{"buffer", name}, {"agrees", !mismatch}};
  if (mismatch) {
    count(Severity::Error);
    entry["mismatches"] = mismatch->count;
    entry["message"] = toString(*mismatch);
    printToStandardError(fmt::format("error: '{}' is not as expected: {}\n", name, toString(*mismatch)));
  } else if (expectation.rule.ignored) {
    printToStandardError(fmt::format("note: '{}' is ignored, so what is expected of it is not compared\n", name));
  } else {
    printToStandardError(fmt::format("'{}' is as expected ({} elements)\n", name, actual.elements().size()));
  }
  json_["expectations"].push_back(entry);
}

}  // namespace heddle::cli
