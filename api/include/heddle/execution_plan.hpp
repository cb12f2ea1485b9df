#pragma once

#include <concepts>
#include <memory>
#include <utility>
#include <vector>

#include "heddle/device.hpp"
#include "heddle/finding.hpp"
#include "heddle/task_graph.hpp"
#include "heddle/worker_grid.hpp"

namespace heddle {

/// What one execution gave. Later executions do not change it.
class ExecutionResult {
 public:
  explicit ExecutionResult(std::vector<Finding> findings) : findings_(std::move(findings)) {}

  /// The warnings. An error throws `CheckFailure` instead.
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

 private:
  std::vector<Finding> findings_;
};

/// Runs graphs. It owns device memory, queues and compiled kernels, so executing again compiles and allocates nothing.
class ExecutionPlan {
 public:
  template <std::same_as<ImmutableTaskGraph>... Graphs>
  explicit ExecutionPlan(const ImmutableTaskGraph& first, const Graphs&... others)
      : ExecutionPlan(std::vector<ImmutableTaskGraph>{first, others...}) {}
  explicit ExecutionPlan(std::vector<ImmutableTaskGraph> graphs);
  ExecutionPlan(ExecutionPlan&&) noexcept;
  ExecutionPlan& operator=(ExecutionPlan&&) noexcept;
  ~ExecutionPlan();

  /// Runs every task there. The default is `defaultDevice()`.
  ExecutionPlan& withDevice(const Device& device);

  ExecutionPlan& withGridScheduler(const GridScheduler& scheduler);

  /// Runs the graphs in order. If it throws, no host data of the failing graph has changed.
  ExecutionResult execute();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle
