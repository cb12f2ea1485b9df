#pragma once

#include <heddle/heddle.hpp>

/// Solves for the steady heat of a square plate whose edges are cold, by conjugate gradients.
class Solver {
 public:
  explicit Solver(std::size_t side);

  /// Fills `sources` with random heat.
  void randomize(unsigned seed);

  /// Runs the plan until the residual is a small share of the sources. Returns the number of steps.
  int solve();

  /// The length of what is left of the equations, as a share of the sources' length, worked out on the host.
  [[nodiscard]] double relativeResidual() const;

  const std::size_t side;
  heddle::FloatArray sources{side * side};
  heddle::FloatArray heat{side * side};

 private:
  heddle::ExecutionPlan makePlan();

  heddle::FloatArray residualSquare_{1};
  float enough_ = 0;

 public:
  heddle::ExecutionPlan plan = makePlan();
};
