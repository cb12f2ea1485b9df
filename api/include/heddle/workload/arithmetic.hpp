#pragma once

// Arithmetic in a launch's sizes and arguments, as in `--global N/2`. docs/command.md has the grammar.

#include <map>
#include <set>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)

namespace heddle {

/// The text that each name stands for, which may be arithmetic itself.
using NamedValues = std::map<std::string, std::string, std::less<>>;

/// The value as a number's text. The operators are C's, and so whole numbers divide to a whole number. Throws `Error`,
/// quoting the text.
std::string evaluate(std::string_view expression, const NamedValues& names);

/// A list of sizes or a SPEC, with each piece of arithmetic replaced by its value. All else stays as it is.
std::string withArithmeticDone(std::string_view text, const NamedValues& names);

/// The words in a text that could be names.
std::set<std::string> namesIn(std::string_view text);

}  // namespace heddle

#pragma GCC visibility pop
