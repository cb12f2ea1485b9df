#pragma once

#include <heddle/finding.hpp>
#include <string>
#include <vector>

namespace heddle::cli {

/// Writes a SARIF 2.1.0 log. A finding with no place of its own is put at `kernelFile`.
void writeSarif(const std::string& path, const std::vector<Finding>& findings, const std::string& kernelFile);

}  // namespace heddle::cli
