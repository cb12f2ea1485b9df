#pragma once

#include <string>
#include <string_view>

namespace heddle::test {

/// Gives the bytes to the parser that a folder of corpus/ is named after, and says whether it took them. Anything but
/// a sound result or an `Error` is a defect, and throws `std::logic_error` or crashes.
bool feedParser(const std::string& name, std::string_view bytes);

}  // namespace heddle::test
