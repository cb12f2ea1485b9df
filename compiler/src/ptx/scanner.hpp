#pragma once

#include "ptx/parser.hpp"

namespace heddle::compiler::ptx {

/// Reads PTX's tokens, constant expressions and operands, and passes over comments. It throws `Invalid`.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text), counted_(text.data()) {}

  /// Returns what is left of the text.
  std::string_view skipSpace();
  void skipPast(std::string_view end);

  /// That of the first character that has not been taken, from 1.
  unsigned line();

  [[noreturn]] void fail(const std::string& wanted);

  bool take(std::string_view token);
  void expect(std::string_view token);

  /// Takes a dot and this whole word.
  bool takeDirective(std::string_view directive);

  /// Such as ".shared::cta", without its dot.
  std::string modifier();

  bool isAtName();
  bool isAtNumber();
  std::string name();
  std::string quoted();
  std::uint64_t number(std::uint64_t most);
  std::int64_t expression(unsigned leastPrecedence = 1);

  Operand operand();

  /// A name or a literal.
  Operand scalar();

 private:
  std::string word();

  /// After its opening brace.
  Operand vector();
  std::optional<Operand> floatLiteral();
  std::uint64_t digits(int base);
  std::int64_t term();
  std::int64_t unnestedTerm();

  std::string_view rest_;
  const char* counted_;
  unsigned line_ = 1;
  unsigned depth_ = 0;
};

}  // namespace heddle::compiler::ptx
