#pragma once

#include <heddle/finding.hpp>
#include <map>

namespace heddle::dropin {

/// Fails the test of GoogleTest, pytest or CTest that is running, if there is one.
class TestRunners {
 public:
  /// Returns the test's name, or nothing. A test is told of each defect once.
  std::string fail(const Finding& error);

 private:
  std::map<std::string, std::vector<Finding>> told_;
};

}  // namespace heddle::dropin
