#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "heddle/queue.hpp"

namespace heddle::emulation {

/// Where the time of one launch went, for `EmulatorOptions::explains`.
class Explanation {
 public:
  void add(std::string step, std::chrono::nanoseconds time) { steps_.emplace_back(std::move(step), time); }

  /// What ran, and why nothing faster did.
  [[nodiscard]] static std::string verdictOn(const Outcome& outcome);

  /// Writes the verdict and the steps to standard error. `number` counts the kernel's launches from 1.
  void print(const std::string& kernel, std::uint64_t number, const std::string& verdict) const;

 private:
  std::vector<std::pair<std::string, std::chrono::nanoseconds>> steps_;
};

}  // namespace heddle::emulation
