#pragma once

// Matchers for GoogleTest. Link GTest::gmock beside heddle::heddle.

#include <gmock/gmock.h>

#include <ostream>
#include <utility>

#include "heddle/heddle.hpp"

namespace heddle {

// NOLINTBEGIN(readability-identifier-naming): GoogleTest's own spelling, and the names that it looks for.

inline void PrintTo(const Finding& finding, std::ostream* stream) { *stream << toString(finding); }
inline void PrintTo(const TaskGraph& /*graph*/, std::ostream* stream) { *stream << "a task graph"; }
inline void PrintTo(const ImmutableTaskGraph& /*graph*/, std::ostream* stream) { *stream << "a task graph"; }
inline void PrintTo(const ExecutionPlan& /*plan*/, std::ostream* stream) { *stream << "an execution plan"; }

namespace detail {

class RunsCleanMatcher {
 public:
  RunsCleanMatcher(std::optional<GridScheduler> scheduler, CheckOptions options)
      : scheduler_(std::move(scheduler)), options_(std::move(options)) {}

  bool MatchAndExplain(const TaskGraph& graph, testing::MatchResultListener* listener) const {
    return MatchAndExplain(graph.snapshot(), listener);
  }

  bool MatchAndExplain(const ImmutableTaskGraph& graph, testing::MatchResultListener* listener) const {
    ExecutionPlan plan(graph);
    return MatchAndExplain(plan.withDevice(findDevice("emulator")), listener);
  }

  bool MatchAndExplain(const ExecutionPlan& plan, testing::MatchResultListener* listener) const {
    // EXPECT_THAT asks again to explain a failure, and a second run would start from what the first one left.
    const std::optional<std::string> failure = listener->IsInterested() && unexplained_
                                                   ? std::exchange(unexplained_, {})
                                                   : run(const_cast<ExecutionPlan&>(plan));
    if (!listener->IsInterested()) unexplained_ = failure;
    *listener << failure.value_or("");
    return !failure;
  }

  static void DescribeTo(std::ostream* stream) { *stream << "runs on the emulator with no error"; }
  static void DescribeNegationTo(std::ostream* stream) { *stream << "does not run on the emulator without an error"; }

 private:
  /// Returns the report if it is not clean. A plan that cannot run at all throws, so that no negation passes it.
  std::optional<std::string> run(ExecutionPlan& plan) const {
    if (scheduler_) plan.withGridScheduler(*scheduler_);
    try {
      plan.withChecks(options_).execute();
      return std::nullopt;
    } catch (const CheckFailure& failure) {
      return std::string("in which ") + failure.what();
    }
  }

  std::optional<GridScheduler> scheduler_;
  CheckOptions options_;
  mutable std::optional<std::string> unexplained_;
};

}  // namespace detail

/// `EXPECT_THAT(graph, RunsClean(scheduler))` executes a graph once, on the emulator and with its checks on, and fails
/// with the report of any error. It also takes a plan, which keeps its devices, and keeps the checks on afterwards.
inline auto RunsClean(std::optional<GridScheduler> scheduler = std::nullopt, CheckOptions options = {}) {
  options.collectOnly = false;
  return testing::MakePolymorphicMatcher(detail::RunsCleanMatcher(std::move(scheduler), std::move(options)));
}

inline auto RunsClean(CheckOptions options) { return RunsClean(std::nullopt, std::move(options)); }

// NOLINTEND(readability-identifier-naming)

}  // namespace heddle
