// A plan as a series of launches for the differential test.

#include "os/files.hpp"
#include "plan/plan.hpp"
#include "plan/task_snapshot.hpp"

namespace heddle {
namespace detail {
namespace {

/// While it lives, the plan runs on the reference, and each of its launches is compared.
class ComparedPlan {
 public:
  ComparedPlan(Plan& plan, const std::vector<Device>& devices, const CompareOptions& options)
      : series(devices, options, false), plan_(plan), options_(options) {
    if (plan.settings.observer) throw Error("the plan is being compared already; its driver cannot compare it again");
    for (const auto& [array, rule] : options.rules) std::ignore = plan.arrays().partsOf(array);
    release_ = plan.confineTo(emulator(options.emulator));
    plan.settings.observer = std::bind_front(&ComparedPlan::launchAndCompare, this);
  }
  ComparedPlan(const ComparedPlan&) = delete;
  ComparedPlan& operator=(const ComparedPlan&) = delete;
  ~ComparedPlan() {
    release_();
    plan_.settings.observer = nullptr;
  }

  void beginTrial() {
    launchesByTask_.clear();
    launches_ = 0;
  }

  SeriesComparison series;

  bool hasFailedOnReference = false;

 private:
  Outcome launchAndCompare(PlannedTask& task, const std::function<Outcome()>& launch) {
    kernels_.setFlags(plan_.compilerFlags());
    // A port keeps a queue on each device, and a diagnosis makes many devices.
    Port port(unrecorded_);
    TaskSnapshot snapshot(task, options_, port);
    task.launch().countsWork = options_.countsWork && !task.launch().checks;
    const Outcome outcome = launch();
    task.launch().countsWork = false;
    const Experiment experiment = [&](const Device& device, const Probe& probe) {
      return snapshot.replay(device, probe, kernels_);
    };
    Observation reference = snapshot.observeLaunched(outcome);
    if (options_.countsWork && task.launch().checks)
      reference.outcome.work = experiment(task.device(), {.countsWork = true}).outcome.work;
    hasFailedOnReference = hasError(outcome.findings);
    series.add({task.name(), true, ++launchesByTask_[task.name()], ++launches_}, experiment, reference,
               options_.emulator);
    return outcome;
  }

  Plan& plan_;
  const CompareOptions& options_;
  std::function<void()> release_;
  Recorder unrecorded_;
  KernelStore kernels_;
  std::uint64_t launches_ = 0;
  std::map<std::string, std::uint64_t> launchesByTask_;
};

Comparison compareDriven(ExecutionPlan& handle, const PlanDriver& driver, const std::vector<Device>& devices,
                         const CompareOptions& options, unsigned trials) {
  Plan& plan = Plan::of(handle);
  ComparedPlan compared(plan, devices, options);

  const std::function<void()> restore = trials > 1 ? plan.checkpoint(true) : nullptr;
  unsigned trial = 0;
  for (; trial < trials && compared.series.agrees(); ++trial) {
    if (trial > 0) restore();
    compared.beginTrial();
    try {
      driver(handle, trial);
      plan.awaitPending();
    } catch (const CheckFailure&) {
      // The comparison holds the findings of a launch.
      if (!compared.hasFailedOnReference) throw;
    }
  }
  Comparison comparison = compared.series.result();
  comparison.trials = trial;
  if (!options.html.empty()) os::saveFile(options.html, {toHtml(comparison)});
  return comparison;
}

}  // namespace
}  // namespace detail

Comparison compare(ExecutionPlan& plan, const PlanDriver& driver, const std::vector<Device>& devices,
                   const CompareOptions& options) {
  if (options.trials == 0) throw Error("a comparison needs at least one trial");
  Comparison comparison = detail::compareDriven(plan, driver, devices, options, options.trials);
  if (comparison.kernels.empty())
    throw Error("the driver executed no task of the plan that it was given, so nothing was compared");
  return comparison;
}

Comparison compare(const ImmutableTaskGraph& graph, const GridScheduler& scheduler, const std::vector<Device>& devices,
                   const CompareOptions& options) {
  if (options.trials != 1)
    throw Error("trials need fresh inputs; compare a plan, with a driver that makes them from the trial's number");
  ExecutionPlan plan(graph);
  plan.withGridScheduler(scheduler);
  detail::Plan::of(plan).settings.isIsolated = true;
  // Only what a condition of `repeatUntil` reads is copied back.
  const std::shared_ptr<void> atEnd(nullptr,
                                    [restore = detail::Plan::of(plan).checkpoint(false)](void*) { restore(); });
  return detail::compareDriven(plan, [&] { plan.execute(); }, devices, options, 1);
}

}  // namespace heddle
