#include "verification.hpp"

#include <fmt/format.h>

namespace heddle::cli {

const Observation& Verifier::referenceFor(const Configuration& configuration) {
  if (!reference_ || reference_->first != configuration.label) {
    reference_.reset();
    reference_ = {configuration.label,
                  experimentOf(configuration.options)(emulator(configuration.options.emulator), {.countsWork = true})};
  }
  return reference_->second;
}

const std::vector<Finding>* Verifier::errorsOf(const Configuration& configuration, bool insists) {
  // Up to so many bytes and operations, a checked run takes about as long as its compile.
  constexpr std::uint64_t affordableWork = 1 << 26;
  if (const auto known = errors_.find(configuration.label); known != errors_.end()) return &known->second;
  if (!insists) {
    const Work& work = referenceFor(configuration).outcome.work;
    if (work.bytes + work.operations > affordableWork) return nullptr;
  }
  LaunchOptions options = configuration.options;
  options.emulator.engine = Engine::Auto;
  options.checks = options.checks.value_or(CheckOptions::ofEnvironment().value_or(CheckOptions{}));
  options.checks->echo = false;
  const auto ignore = [](std::string_view) {};
  std::vector<Finding> errors = Workload(options, emulator(options.emulator), ignore).run(ignore).findings;
  // The checks are slower, so it is no defect if only they run out of time.
  std::erase_if(errors,
                [](const Finding& one) { return one.severity != Severity::Error || one.kind == FindingKind::Timeout; });
  for (Finding& error : errors) {
    error.message += ", with " + configuration.label;
    printToStandardError(toString(error, options.usesColor()));
  }
  return &(errors_[configuration.label] = std::move(errors));
}

void Verifier::setStandard(const Configuration& configuration, Observation results) {
  standards_[configuration.problem] = {configuration.label, std::move(results)};
}

bool Verifier::givesSameResults(const Configuration& configuration, const Observation& results) {
  const auto& [label, standard] = standards_.at(configuration.problem);
  std::string difference = standard.arrays.size() == results.arrays.size() ? "" : "it has other buffers";
  for (std::size_t i = 0; i < standard.arrays.size() && difference.empty(); ++i) {
    const ObservedArray& expected = standard.arrays[i];
    const ObservedArray& actual = results.arrays[i];
    if (expected.rule.ignored) continue;
    if (expected.type != actual.type || expected.bytes.size() != actual.bytes.size()) {
      difference = fmt::format("'{}' has another size or type", expected.name);
    } else if (const std::optional<Mismatch> mismatch =
                   findMismatch(expected.elements(), actual.elements(), expected.rule)) {
      difference = fmt::format("in '{}', {}", expected.name, toString(*mismatch));
    }
  }
  if (!difference.empty() && told_.insert(configuration.label).second) {
    printToStandardError(fmt::format(
        "{} gives other results than {}, so it cannot be the best: {}\n{}", configuration.label, label, difference,
        told_.size() > 1 ? ""
                         : "  help: the first configuration sets the results; --expect tests that one too, and "
                           "--ignore or --tolerance allows a difference\n"));
  }
  return difference.empty();
}

}  // namespace heddle::cli
