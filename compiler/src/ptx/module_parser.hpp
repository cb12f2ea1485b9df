#pragma once

// The syntax of a whole module of PTX.

#include <map>

#include "ptx/parser.hpp"

namespace heddle::compiler::ptx {

enum class Linkage { Internal, Visible, Weak, External };

struct Function {
  std::string name;
  Linkage linkage = Linkage::Internal;
  bool isKernel = false;
  std::vector<Variable> results{};
  std::vector<Variable> parameters{};
  std::map<std::string, std::vector<std::uint64_t>> directives{};  ///< Such as "maxntid", with its numbers.
  std::vector<Statement> body{};                                   ///< With its braces. Empty for a declaration.
  unsigned line = 0;
};

struct Module {
  std::vector<std::pair<Variable, Linkage>> variables;
  std::vector<Function> functions;
  std::map<std::string, std::string> aliases;  ///< The function that each other name stands for.
  std::map<unsigned, std::string> files;       ///< By the numbers that `.loc` uses.
};

/// Throws `Invalid`, with its line.
Module parseModule(std::string_view text);

}  // namespace heddle::compiler::ptx
