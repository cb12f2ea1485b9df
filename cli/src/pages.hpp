#pragma once

// What --html writes. A page needs no other file, and runs no script.

#include <heddle/differential.hpp>
#include <map>

#include "report.hpp"

namespace heddle::cli {

/// `answer` is what --json gives.
void writeBenchPage(const std::string& path, const LaunchOptions& options, const Json& answer);

/// `rowLengths` has, for each buffer, the scalars in one of its rows, or 0 if it has none.
void writeDiffPage(const std::string& path, const LaunchOptions& options, const Comparison& comparison,
                   const std::map<std::string, std::uint64_t>& rowLengths, const Json& answer);

}  // namespace heddle::cli
