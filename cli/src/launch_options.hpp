#pragma once

#include <heddle/workload/arithmetic.hpp>
#include <heddle/workload/launch_description.hpp>

namespace heddle::cli {

/// A launch, and what the command line asks to be done with it and told about it.
struct LaunchOptions : LaunchDescription {
  bool printsKernel = false;
  std::vector<std::string> dumps;
  std::vector<std::string> saves;
  std::vector<std::string> expectations;
  std::vector<std::string> tolerances;
  std::vector<std::string> ignored;
  std::vector<std::string> unordered;
  bool json = false;
  std::string sarif;
  std::optional<bool> color;  ///< If empty, the terminal decides.
  bool breaks = false;
  unsigned explore = 0;
  std::string sharedBytesText;  ///< As it was typed, which may be arithmetic.
  std::string commandLine;      ///< As a shell takes it.

  /// Set for a series of launches, in which a rule need not name a buffer of every kernel. It gathers those that did.
  std::shared_ptr<std::set<std::string>> matchedRules;

  [[nodiscard]] bool usesColor() const { return color.value_or(standardErrorTakesColor()); }
};

/// The values of the macros, which the launch's arithmetic may name.
NamedValues valuesOfMacros(const LaunchOptions& options);

/// Replaces the arithmetic in the sizes and the SPECs by its values.
void doArithmetic(LaunchOptions& options, const NamedValues& names);

}  // namespace heddle::cli
