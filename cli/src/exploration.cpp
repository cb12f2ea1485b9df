#include "exploration.hpp"
#include "gpu_timeout.hpp"

#include <fmt/format.h>

#include <heddle/error.hpp>

#include <heddle/detail/text.hpp>

namespace heddle::cli {
namespace {

/// One run, and the flags that replay it.
struct Trial {
  std::string flags;
  std::map<std::string, ArrayData> outputs;
};

class Explorer {
 public:
  Explorer(const LaunchOptions& options, const Workload& workload, Report& report)
      : options_(options), rules_(options, workload), report_(report) {}

  /// The schedules are in-order, reverse, and then random ones.
  Trial run(unsigned subGroupSize, unsigned schedule) {
    EmulatorOptions& settings = options_.emulator;
    settings.subGroupSize = subGroupSize;
    settings.schedule = schedule < 2 ? static_cast<Schedule>(schedule) : Schedule::Random;
    settings.seed = schedule < 2 ? 0 : schedule - 1;
    const std::array names{"in-order", "reverse"};
    Trial trial{fmt::format("--subgroup-size {} --schedule {}", subGroupSize,
                            schedule < 2 ? names[schedule] : fmt::format("random --seed {}", settings.seed))};
    const auto ignore = [](std::string_view) {};
    Workload workload(options_, emulator(settings), ignore);
    const std::vector<Finding> findings = runWithinTimeout(workload, ignore).findings;
    report_.addFurtherFindings(findings, trial.flags);
    if (std::ranges::count(findings, FindingKind::Timeout, &Finding::kind) > 0) {
      ++unfinished_;
      return trial;
    }
    for (const NamedBuffer& buffer : workload.results()) trial.outputs[buffer.name] = workload.fetch(buffer);
    ++runs_;
    return trial;
  }

  /// Tells of the first difference in each buffer, and of the first beyond its tolerance.
  void compare(const Trial& reference, const Trial& trial, const std::string& cause) {
    if (trial.outputs.empty()) return;
    for (const auto& [name, expected] : reference.outputs) {
      Rule rule = rules_.of(name);
      const Elements actual = trial.outputs.at(name).elements();
      const bool matters = findMismatch(expected.elements(), actual, rule).has_value();
      rule.exact = true;
      const std::optional<Mismatch> mismatch = findMismatch(expected.elements(), actual, rule);
      if (!mismatch || told_.contains({cause, name, true}) || !told_.insert({cause, name, matters}).second) continue;
      report_.count(matters ? Severity::Error : Severity::Warning);
      printToStandardError(fmt::format(
          "{}: '{}' depends on the {}{}: {}\n  expected with: {}\n  replay with:   {}\n", matters ? "error" : "warning",
          name, cause, matters ? "" : ", within its tolerance", toString(*mismatch), reference.flags, trial.flags));
      differences_.push_back({{"buffer", name},
                              {"cause", cause},
                              {"within_tolerance", !matters},
                              {"message", toString(*mismatch)},
                              {"reference_flags", reference.flags},
                              {"flags", trial.flags}});
    }
  }

  void conclude(const std::string& skipped) {
    const auto dependsOn = [&](const std::string& cause) {
      return std::ranges::any_of(told_, [&](const auto& difference) { return std::get<0>(difference) == cause; });
    };
    report_.json()["exploration"] = {{"runs", runs_},
                                     {"depends_on_schedule", dependsOn("schedule")},
                                     {"depends_on_subgroup_size", dependsOn("sub-group size")},
                                     {"differences", differences_},
                                     {"skipped", skipped}};
    if (!skipped.empty()) printToStandardError("note: " + skipped + "\n");
    if (unfinished_ > 0)
      printToStandardError(
          fmt::format("note: {} ran out of time, and could not be compared\n", detail::plural(unfinished_, "run")));
    if (!told_.empty() || unfinished_ > 0) return;
    if (options_.explore == 1)
      return printToStandardError(
          fmt::format("note: {}only one schedule ran; --explore 2 or more compares schedules\n",
                      skipped.empty() ? "the outputs do not depend on the sub-group size, but " : ""));
    printToStandardError(fmt::format("in {} runs, the outputs do not depend on the schedule{}\n", runs_,
                                     skipped.empty() ? " or on the sub-group size" : ""));
  }

 private:
  LaunchOptions options_;
  Rules rules_;
  Report& report_;
  unsigned runs_ = 0;
  unsigned unfinished_ = 0;
  std::set<std::tuple<std::string, std::string, bool>> told_;
  Json differences_ = Json::array();
};

}  // namespace

void explore(const LaunchOptions& options, const Workload& workload, Report& report) {
  Explorer explorer(options, workload, report);
  std::optional<Trial> narrow;
  std::string skipped;
  for (const unsigned size : {32, 64}) {
    Trial inOrder;
    try {
      inOrder = explorer.run(size, 0);
    } catch (const Error& refusal) {
      // A kernel may state, or assert, the size that it is for.
      if (!skipped.empty()) throw;
      skipped = fmt::format("it does not run with sub-groups of {}: {}", size, detail::trimmed(refusal.what()));
      continue;
    }
    for (unsigned schedule = 1; schedule < options.explore; ++schedule)
      explorer.compare(inOrder, explorer.run(size, schedule), "schedule");
    if (narrow) explorer.compare(*narrow, inOrder, "sub-group size");
    narrow = std::move(inOrder);
  }
  explorer.conclude(skipped);
}

}  // namespace heddle::cli
