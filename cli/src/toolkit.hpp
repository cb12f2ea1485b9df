#pragma once

// Heddle's folder is laid out as a vendor's toolkit, so that build systems take it for one. This is what its tools tell
// them.

#include <optional>
#include <string_view>

#include "exchange/cc_options.hpp"

namespace heddle::cli {

using dropin::Words;

/// What the tool prints, if the words only ask about the toolkit. Throws `Error` for a question that it cannot answer.
std::optional<std::string> answerAs(std::string_view tool, const Words& words);

/// The lines of `nvcc -v` from which CMake learns the toolkit's folders, its default architecture and how to link.
std::string nvccSettings();

}  // namespace heddle::cli
