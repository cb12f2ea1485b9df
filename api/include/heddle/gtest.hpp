#pragma once

// Matchers for GoogleTest. Link GTest::gmock beside heddle::heddle.

#include <gmock/gmock.h>

#include <ostream>
#include <utility>

#include "heddle/heddle.hpp"

namespace heddle {

// NOLINTBEGIN(readability-identifier-naming): GoogleTest's own spelling, and the names that it looks for.

/// How GoogleTest shows these in a failure.
inline void PrintTo(const Finding& finding, std::ostream* stream) { *stream << toString(finding); }
inline void PrintTo(const TaskGraph& /*graph*/, std::ostream* stream) { *stream << "a task graph"; }
inline void PrintTo(const ImmutableTaskGraph& /*graph*/, std::ostream* stream) { *stream << "a task graph"; }
inline void PrintTo(const ExecutionPlan& /*plan*/, std::ostream* stream) { *stream << "an execution plan"; }

namespace detail {

/// Remembers a failure's report: EXPECT_THAT asks a matcher again to explain a failure, and a second run might not fail
/// in the same way.
class FailureMemo {
 public:
  /// `run` gives the report of a failure, or nothing.
  template <class Run>
  bool matches(testing::MatchResultListener* listener, const Run& run) {
    const std::optional<std::string> failure =
        listener->IsInterested() && unexplained_ ? std::exchange(unexplained_, {}) : run();
    if (!listener->IsInterested()) unexplained_ = failure;
    *listener << failure.value_or("");
    return !failure;
  }

 private:
  std::optional<std::string> unexplained_;
};

inline void executeOnce(ExecutionPlan& plan) { plan.execute(); }

class RunsCleanMatcher {
 public:
  RunsCleanMatcher(std::optional<GridScheduler> scheduler, CheckOptions options, PlanDriver driver = executeOnce)
      : scheduler_(std::move(scheduler)), options_(std::move(options)), driver_(std::move(driver)) {}

  bool MatchAndExplain(const TaskGraph& graph, testing::MatchResultListener* listener) const {
    return MatchAndExplain(graph.snapshot(), listener);
  }

  bool MatchAndExplain(const ImmutableTaskGraph& graph, testing::MatchResultListener* listener) const {
    ExecutionPlan plan(graph);
    return MatchAndExplain(plan.withDevice(findDevice("emulator")), listener);
  }

  bool MatchAndExplain(const ExecutionPlan& plan, testing::MatchResultListener* listener) const {
    return memo_.matches(listener, [&] { return run(const_cast<ExecutionPlan&>(plan)); });
  }

  static void DescribeTo(std::ostream* stream) { *stream << "runs on the emulator with no error"; }
  static void DescribeNegationTo(std::ostream* stream) { *stream << "does not run on the emulator without an error"; }

 private:
  /// Returns the report if it is not clean. A plan that cannot run at all throws, so that no negation passes it.
  std::optional<std::string> run(ExecutionPlan& plan) const {
    if (scheduler_) plan.withGridScheduler(*scheduler_);
    try {
      driver_(plan.withChecks(options_));
      return std::nullopt;
    } catch (const CheckFailure& failure) {
      return std::string("in which ") + failure.what();
    }
  }

  std::optional<GridScheduler> scheduler_;
  CheckOptions options_;
  PlanDriver driver_;
  mutable FailureMemo memo_;
};

class AgreesOnMatcher {
 public:
  using is_gtest_matcher = void;

  explicit AgreesOnMatcher(std::vector<Device> devices) : devices_(std::move(devices)) {}

  AgreesOnMatcher& withGridScheduler(const GridScheduler& scheduler) {
    scheduler_ = scheduler;
    return *this;
  }
  AgreesOnMatcher& withOptions(const CompareOptions& options) {
    options_ = options;
    return *this;
  }
  AgreesOnMatcher& drivenBy(const PlanDriver& driver) {
    driver_ = driver;
    return *this;
  }

  bool MatchAndExplain(const TaskGraph& graph, testing::MatchResultListener* listener) const {
    return MatchAndExplain(graph.snapshot(), listener);
  }

  /// A graph that cannot run at all throws, so that no negation passes it.
  bool MatchAndExplain(const ImmutableTaskGraph& graph, testing::MatchResultListener* listener) const {
    if (driver_) {
      ExecutionPlan plan(graph);
      return MatchAndExplain(plan, listener);
    }
    return memo_.matches(
        listener, [&] { return failureOf(compare(graph, scheduler_.value_or(GridScheduler()), devices_, options_)); });
  }

  bool MatchAndExplain(const ExecutionPlan& matched, testing::MatchResultListener* listener) const {
    auto& plan = const_cast<ExecutionPlan&>(matched);
    if (scheduler_) plan.withGridScheduler(*scheduler_);
    return memo_.matches(listener,
                         [&] { return failureOf(compare(plan, driver_.value_or(executeOnce), devices_, options_)); });
  }

  void DescribeTo(std::ostream* stream) const {
    *stream << "gives the emulator's results on";
    for (const Device& device : devices_) *stream << " " << device.info().id;
  }
  static void DescribeNegationTo(std::ostream* stream) { *stream << "differs from the emulator on some device"; }

 private:
  static std::optional<std::string> failureOf(const Comparison& comparison) {
    return comparison.agrees() ? std::nullopt : std::optional("for which\n" + toString(comparison));
  }

  std::vector<Device> devices_;
  std::optional<GridScheduler> scheduler_;
  std::optional<PlanDriver> driver_;
  CompareOptions options_;
  mutable FailureMemo memo_;
};

inline void addDevices(std::vector<Device>& all, const Device& device) { all.push_back(device); }
inline void addDevices(std::vector<Device>& all, std::string_view id) { all.push_back(findDevice(id)); }
inline void addDevices(std::vector<Device>& all, const std::vector<Device>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// Why the device is missing, or empty if it exists. With no id, any device but the emulator will do.
inline std::string absenceOf(std::string_view id = "") {
  try {
    requireDevicesToCompare(id.empty() ? otherDevices() : std::vector{findDevice(id)});
    return "";
  } catch (const Error& absence) {
    return absence.what();
  }
}

}  // namespace detail

/// `EXPECT_THAT(graph, RunsClean(scheduler))` executes a graph once, on the emulator and with its checks on, and fails
/// with the report of any error. It also takes a plan, which keeps its devices, and keeps the checks on afterwards.
inline auto RunsClean(std::optional<GridScheduler> scheduler = std::nullopt, CheckOptions options = {}) {
  options.collectOnly = false;
  return testing::MakePolymorphicMatcher(detail::RunsCleanMatcher(std::move(scheduler), std::move(options)));
}

/// The same, where no task needs a grid.
inline auto RunsClean(CheckOptions options) { return RunsClean(std::nullopt, std::move(options)); }

/// `EXPECT_THAT(plan, RunsClean(driver))` has the driver execute it.
inline auto RunsClean(const PlanDriver& driver, CheckOptions options = {}) {
  options.collectOnly = false;
  return testing::MakePolymorphicMatcher(detail::RunsCleanMatcher(std::nullopt, std::move(options), driver));
}

/// `EXPECT_THAT(graph, AgreesOn("opencl:0", device).withGridScheduler(scheduler))` is `compare`, and fails with its
/// report. It takes devices, their ids and lists of devices; with none, all but the emulator. `withOptions` gives
/// rules. `EXPECT_THAT(plan, AgreesOn().drivenBy(driver))` compares all that the driver executes.
template <class... Devices>
detail::AgreesOnMatcher AgreesOn(const Devices&... devices) {
  std::vector<Device> all = sizeof...(devices) == 0 ? otherDevices() : std::vector<Device>();
  (detail::addDevices(all, devices), ...);
  return detail::AgreesOnMatcher(all);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace heddle

/// Skips the running test, with the reason, if there is no device of this id. With no id, any but the emulator will do.
#define HEDDLE_SKIP_WITHOUT_DEVICE(...)                                                                    \
  if (const std::string heddleAbsence = ::heddle::detail::absenceOf(__VA_ARGS__); heddleAbsence.empty()) { \
  } else                                                                                                   \
    GTEST_SKIP() << heddleAbsence
