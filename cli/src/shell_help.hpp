#pragma once

// The man page and the shells' completions, made of the command's own grammar so that they cannot fall behind it.

#include <CLI/CLI.hpp>

namespace heddle::cli {

std::string manPage(const CLI::App& app);

/// zsh takes it too, after `bashcompinit`.
std::string bashCompletion(const CLI::App& app);

}  // namespace heddle::cli
