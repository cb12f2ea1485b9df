#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace heddle::cli {

/// No driver can stop a GPU's kernel, but each gives it up with its process. So if `launch` has not returned in time,
/// this ends the command with an error.
void runOrExit(const std::function<void()>& launch, std::chrono::nanoseconds timeout, const std::string& device);

}  // namespace heddle::cli
