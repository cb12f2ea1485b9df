#pragma once

#include "report.hpp"

namespace heddle::cli {

/// What `bench --html` shows. `answer` is what --json gives.
std::string benchPageBody(const Json& answer);

}  // namespace heddle::cli
