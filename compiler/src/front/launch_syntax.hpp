#pragma once

#include <string>

namespace heddle::compiler {

/// nvcc takes `kernel << <1, 1>> >()`, as Visual Studio formats a launch, and Clang only `<<<` and `>>>`. This closes
/// each such gap, in macros too, and keeps the lines and the length of the text.
std::string withLaunchBracketsJoined(std::string text);

}  // namespace heddle::compiler
