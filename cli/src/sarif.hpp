#pragma once

#include <heddle/analysis.hpp>
#include <heddle/finding.hpp>
#include <string>
#include <vector>

namespace heddle::cli {

/// Writes a SARIF 2.1.0 log. A finding with no place of its own is put at `kernelFile`. Advice is a warning, and a
/// count in excess of its limit or its baseline an error.
void writeSarif(const std::string& path, const std::vector<Finding>& findings, const std::string& kernelFile,
                const std::vector<Advice>& advice = {}, const std::vector<Advice>& excesses = {});

}  // namespace heddle::cli
