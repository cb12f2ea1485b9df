#pragma once

#include "commands.hpp"

namespace heddle::cli {

/// One point of a sweep.
struct Configuration {
  std::string label;    ///< Such as "N=1024 TILE=8 local=8x8". Empty if nothing is swept.
  std::string problem;  ///< The part of the label that sizes the data, such as "N=1024".
  LaunchOptions options;
};

/// The combinations of the --sweep options' values that meet every --restrict, in order.
class SearchSpace {
 public:
  /// Throws `Error` for a sweep or a restriction that is malformed.
  SearchSpace(const LaunchOptions& options, const BenchOptions& bench);

  [[nodiscard]] std::size_t size() const { return points_.size(); }
  [[nodiscard]] std::string labelOf(std::size_t point) const { return spell(point, false); }
  [[nodiscard]] std::string problemOf(std::size_t point) const { return spell(point, true); }

  /// Throws `Error` if its arithmetic has no value.
  [[nodiscard]] Configuration at(std::size_t point) const;

  /// The --sweep options that give this point alone.
  [[nodiscard]] std::vector<std::string> sweepsOf(std::size_t point) const;

  /// For a search: of each point, the place of each value in its sweep, and the sizes of the launch.
  [[nodiscard]] std::vector<std::vector<double>> coordinatesOf(const std::vector<std::size_t>& points) const;

 private:
  struct Axis {
    std::string name;
    std::vector<std::string> values;
    std::size_t stride = 1;
    bool sizesData = false;
    bool isMacro = true;
  };

  void addAxis(const std::string& sweep);
  void findProblemSizes();
  void spareVariables();
  static const std::string& valueOf(const Axis& axis, std::size_t combination);
  [[nodiscard]] NamedValues namesOf(std::size_t combination) const;
  [[nodiscard]] std::string spell(std::size_t point, bool onlyProblem) const;

  LaunchOptions options_;
  std::vector<Axis> axes_;
  std::size_t combinations_ = 1;
  std::vector<std::size_t> points_;  // The numbers of the combinations that are kept.
};

}  // namespace heddle::cli
