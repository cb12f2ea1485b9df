#include "search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

namespace heddle::cli {
namespace {

/// So many of the first are only spread out, since the model knows nothing yet.
constexpr std::size_t spreadFirst = 6;

/// The model keeps this many, since its cost grows with their square.
constexpr std::size_t mostModelled = 400;

constexpr double lengthScale = 2.5;
constexpr double noise = 0.01;

/// Matérn's covariance of order 3/2.
double covariance(const std::vector<double>& a, const std::vector<double>& b) {
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  const double distance = std::sqrt(3 * squares) / lengthScale;
  return (1 + distance) * std::exp(-distance);
}

double dotProduct(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

Search::Search(std::vector<std::vector<double>> candidates)
    : candidates_(std::move(candidates)), isTried_(candidates_.size()), solved_(candidates_.size()) {}

void Search::tell(std::size_t candidate, std::optional<double> time) {
  isTried_[candidate] = true;
  if (logTimes_.size() == mostModelled) return;
  logTimes_.push_back(time ? std::optional(std::log(std::max(*time, 1e-6))) : std::nullopt);
  std::vector<double>& row = factor_.emplace_back(solved_[candidate]);
  const double pivot = std::sqrt(std::max(1 + noise - dotProduct(row, row), noise));
  for (std::size_t other = 0; other < candidates_.size(); ++other)
    solved_[other].push_back(
        (covariance(candidates_[candidate], candidates_[other]) - dotProduct(row, solved_[other])) / pivot);
  row.push_back(pivot);
}

/// The standardised times, solved against the factor. Times above the upper quartile count as that, and so do failures:
/// how slow the slow ones are says nothing of where the fastest is.
std::vector<double> Search::weights(double& best) const {
  std::vector<double> known;
  for (const std::optional<double>& time : logTimes_) {
    if (time) known.push_back(*time);
  }
  std::ranges::sort(known);
  const double cap = known.empty() ? 0 : known[known.size() * 3 / 4];
  std::vector<double> values;
  values.reserve(logTimes_.size());
  for (const std::optional<double>& time : logTimes_) values.push_back(std::min(time.value_or(cap), cap));
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  const double deviation = std::max(std::sqrt(dotProduct(values, values) / static_cast<double>(values.size())), 1e-9);
  best = std::ranges::min(values) / deviation;
  std::vector<double> solved;
  solved.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    solved.push_back((values[i] / deviation - dotProduct(solved, factor_[i])) / factor_[i][i]);
  return solved;
}

std::optional<std::size_t> Search::next() const {
  double best = 0;
  const std::vector<double> solvedTimes = logTimes_.size() < spreadFirst ? std::vector<double>() : weights(best);
  std::optional<std::size_t> chosen;
  double highest = -1;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (isTried_[i]) continue;
    const double doubt = std::sqrt(std::max(1 - dotProduct(solved_[i], solved_[i]), 1e-12));
    const double gain = (best - dotProduct(solvedTimes, solved_[i])) / doubt;
    const double density = std::exp(-gain * gain / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const double improvement = doubt * (gain * std::erfc(-gain / std::numbers::sqrt2) / 2 + density);
    if (improvement > highest) std::tie(highest, chosen) = std::pair(improvement, i);
  }
  return chosen;
}

}  // namespace heddle::cli
