#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace heddle::cli {

/// Chooses which configuration to time next, by Bayesian optimisation: a Gaussian process models the logarithm of the
/// time, and the next is the one of the greatest expected improvement (Jones, Schonlau and Welch, 1998).
class Search {
 public:
  /// Each candidate has its coordinates. Each starts at 0, and one with a wider range counts for more.
  explicit Search(std::vector<std::vector<double>> candidates);

  /// Empty once all have been tried.
  [[nodiscard]] std::optional<std::size_t> next() const;

  /// The time is empty for a candidate that was refused or wrong.
  void tell(std::size_t candidate, std::optional<double> time);

 private:
  [[nodiscard]] std::vector<double> weights(double& best) const;

  std::vector<std::vector<double>> candidates_;
  std::vector<bool> isTried_;
  std::vector<std::optional<double>> logTimes_;

  // The rows of the Cholesky factor of the tried ones' covariances; and for each candidate, its covariances with those,
  // solved against that factor.
  std::vector<std::vector<double>> factor_;
  std::vector<std::vector<double>> solved_;
};

}  // namespace heddle::cli
