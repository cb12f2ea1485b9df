#pragma once

// Phrases that several error messages share.

#include <string>
#include <string_view>
#include <vector>

#include "heddle/range.hpp"
#include "heddle/signature.hpp"

namespace heddle {

/// "16,16" for rank 2: the spelling that the command takes.
std::string spell(const Extent& extent, unsigned rank);

/// The name of the parameter at `index`, or "arg1" for the first if the source gives it none.
std::string parameterName(const Parameter& parameter, std::size_t index);

/// "'a', 'b'", or "none".
std::string quotedList(const std::vector<std::string>& names);

/// The candidate that takes the fewest edits to reach from `name`. There must be one.
const std::string& nearest(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace heddle
