// Constant expressions are read by precedence climbing.

#include "ptx/scanner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>

namespace heddle::compiler::ptx {
namespace {

constexpr unsigned deepestNesting = 64;

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool isOfName(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

struct BinaryOperator {
  std::string_view spelling;
  unsigned precedence;
  std::int64_t (*apply)(std::int64_t, std::int64_t);
};

using Signed = std::int64_t;
using Unsigned = std::uint64_t;

/// Dividing by -1 may overflow.
Signed quotientOf(Signed a, Signed b) {
  if (b == 0) throw Invalid("the PTX divides a constant by zero");
  return b == -1 ? Signed(0 - Unsigned(a)) : a / b;
}

// A spelling comes before those that it begins with.
constexpr auto binaryOperators = std::to_array<BinaryOperator>({
    {"||", 1, [](Signed a, Signed b) { return Signed{a != 0 || b != 0}; }},
    {"&&", 2, [](Signed a, Signed b) { return Signed{a != 0 && b != 0}; }},
    {"|", 3, [](Signed a, Signed b) { return a | b; }},
    {"^", 4, [](Signed a, Signed b) { return a ^ b; }},
    {"&", 5, [](Signed a, Signed b) { return a & b; }},
    {"==", 6, [](Signed a, Signed b) { return Signed{a == b}; }},
    {"!=", 6, [](Signed a, Signed b) { return Signed{a != b}; }},
    {"<<", 8, [](Signed a, Signed b) { return a << (b & 63); }},
    {">>", 8, [](Signed a, Signed b) { return a >> (b & 63); }},
    {"<=", 7, [](Signed a, Signed b) { return Signed{a <= b}; }},
    {">=", 7, [](Signed a, Signed b) { return Signed{a >= b}; }},
    {"<", 7, [](Signed a, Signed b) { return Signed{a < b}; }},
    {">", 7, [](Signed a, Signed b) { return Signed{a > b}; }},
    {"+", 9, [](Signed a, Signed b) { return Signed(Unsigned(a) + Unsigned(b)); }},
    {"-", 9, [](Signed a, Signed b) { return Signed(Unsigned(a) - Unsigned(b)); }},
    {"*", 10, [](Signed a, Signed b) { return Signed(Unsigned(a) * Unsigned(b)); }},
    {"/", 10, quotientOf},
    {"%", 10, [](Signed a, Signed b) { return Signed(Unsigned(a) - Unsigned(quotientOf(a, b)) * Unsigned(b)); }},
});

}  // namespace

unsigned Scanner::line() {
  line_ += std::count(counted_, std::to_address(rest_.begin()), '\n');
  counted_ = rest_.data();
  return line_;
}

bool Scanner::takeDirective(std::string_view directive) {
  const std::string_view start = skipSpace();
  if (take(".") && word() == directive) return true;
  rest_ = start;
  return false;
}

bool Scanner::isAtNumber() { return !skipSpace().empty() && isDigit(rest_.front()); }

std::uint64_t Scanner::number(std::uint64_t most) {
  const std::string_view start = skipSpace();
  const auto value = static_cast<Unsigned>(term());
  if (value <= most) return value;
  rest_ = start;
  fail("a number up to " + std::to_string(most));
}

/// A backslash starts up to three octal digits, or else stands before the character itself.
std::string Scanner::quoted() {
  expect("\"");
  std::string text;
  while (!rest_.starts_with('"')) {
    const bool isEscaped = rest_.starts_with('\\');
    rest_.remove_prefix(isEscaped ? 1 : 0);
    if (rest_.empty() || rest_.front() == '\n') throw Invalid("a string of the PTX has no end");
    unsigned code = static_cast<unsigned char>(rest_.front());
    const std::string_view digits = rest_.substr(0, isEscaped ? 3 : 0);
    const char* after = std::from_chars(digits.data(), digits.data() + digits.size(), code, 8).ptr;
    rest_.remove_prefix(std::max<std::ptrdiff_t>(after - rest_.data(), 1));
    text += static_cast<char>(code);
  }
  rest_.remove_prefix(1);
  return text;
}

void Scanner::fail(const std::string& wanted) {
  const std::string_view found = skipSpace().substr(0, std::min<std::size_t>(rest_.find('\n'), 24));
  throw Invalid("the PTX needs " + wanted + (found.empty() ? " at its end" : " before '" + std::string(found) + "'"));
}

void Scanner::skipPast(std::string_view end) {
  const std::size_t at = rest_.find(end);
  rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
}

std::string_view Scanner::skipSpace() {
  while (true) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\v\f"), rest_.size()));
    if (!rest_.starts_with("//") && !rest_.starts_with("/*")) return rest_;
    const bool isLine = rest_[1] == '/';
    rest_.remove_prefix(2);
    if (!isLine && rest_.find("*/") == std::string_view::npos) throw Invalid("a comment of the PTX has no end");
    skipPast(isLine ? "\n" : "*/");
  }
}

bool Scanner::take(std::string_view token) {
  if (!skipSpace().starts_with(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!take(token)) fail("'" + std::string(token) + "'");
}

std::string Scanner::word() {
  std::string letters(rest_.begin(), std::ranges::find_if_not(rest_, isOfName));
  rest_.remove_prefix(letters.size());
  return letters;
}

bool Scanner::isAtName() {
  constexpr std::string_view constant = "WARP_SZ";
  if (skipSpace().empty()) return false;
  if (rest_.starts_with(constant)) return rest_.size() > constant.size() && isOfName(rest_[constant.size()]);
  return rest_.front() == '%' || (isOfName(rest_.front()) && !isDigit(rest_.front()));
}

std::string Scanner::name() {
  if (!isAtName()) fail("a name");
  const std::string start = take("%") ? "%" : "";
  return start + word();
}

std::string Scanner::modifier() {
  expect(".");
  std::string text = word();
  while (rest_.starts_with("::") && take("::")) text += "::" + word();
  if (text.empty()) fail("a word after the dot");
  return text;
}

Operand Scanner::operand() {
  if (take("{")) return vector();
  if (take("[")) {
    Operand address{.kind = Operand::Kind::Address, .parts = {scalar()}};
    while (take(",")) address.parts.push_back(take("{") ? vector() : scalar());
    expect("]");
    return address;
  }
  Operand first = scalar();
  return take("|") ? Operand{.kind = Operand::Kind::Pair, .parts = {first, scalar()}} : first;
}

Operand Scanner::vector() {
  Operand all{Operand::Kind::Vector};
  do all.parts.push_back(scalar());
  while (take(","));
  expect("}");
  return all;
}

Operand Scanner::scalar() {
  const std::string_view start = skipSpace();
  Operand result{.isInverted = take("!"), .isNegated = take("-")};
  if (isAtName()) {
    result.name = name();
    if (result.name == "_") return {Operand::Kind::Sink};
    if (rest_.starts_with('.')) result.selector = modifier();
    if (skipSpace().starts_with('+') || rest_.starts_with('-')) result.bits = expression();
    return result;
  }
  if (std::optional<Operand> real = result.isInverted ? std::nullopt : floatLiteral()) {
    if (result.isNegated) real->bits ^= 1ULL << (real->kind == Operand::Kind::Single ? 31 : 63);
    return *real;
  }
  rest_ = start;
  return {.kind = Operand::Kind::Integer, .bits = static_cast<Unsigned>(expression())};
}

std::optional<Operand> Scanner::floatLiteral() {
  for (const auto& [prefix, kind] : {std::pair{"0f", Operand::Kind::Single},
                                     {"0F", Operand::Kind::Single},
                                     {"0d", Operand::Kind::Double},
                                     {"0D", Operand::Kind::Double}}) {
    if (take(prefix)) return Operand{.kind = kind, .bits = digits(16)};
  }
  const std::size_t end = rest_.find_first_not_of("0123456789");
  if (end == std::string_view::npos || (rest_[end] != '.' && (end == 0 || (rest_[end] != 'e' && rest_[end] != 'E'))))
    return std::nullopt;
  double value = 0;
  const auto [after, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
  if (problem != std::errc()) fail("a number");
  rest_.remove_prefix(after - rest_.data());
  return Operand{.kind = Operand::Kind::Double, .bits = std::bit_cast<Unsigned>(value)};
}

Unsigned Scanner::digits(int base) {
  Unsigned value = 0;
  const auto [after, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
  if (problem != std::errc()) fail("an operand");
  rest_.remove_prefix(after - rest_.data());
  if (rest_.starts_with('U') || rest_.starts_with('u')) rest_.remove_prefix(1);
  return value;
}

Signed Scanner::term() {
  if (++depth_ > deepestNesting) fail("a simpler expression");
  const Signed value = unnestedTerm();
  --depth_;
  return value;
}

Signed Scanner::unnestedTerm() {
  if (take("+")) return term();
  if (take("-")) return Signed(0 - Unsigned(term()));
  if (take("~")) return ~term();
  if (take("!")) return Signed{term() == 0};
  if (take("WARP_SZ")) return 32;
  if (take("0x") || take("0X")) return Signed(digits(16));
  if (take("0b") || take("0B")) return Signed(digits(2));
  if (!take("(")) return Signed(digits(rest_.starts_with('0') ? 8 : 10));
  Signed value = expression();
  if (take("?")) {
    const Signed ifTrue = expression();
    expect(":");
    const Signed ifFalse = expression();
    value = value != 0 ? ifTrue : ifFalse;
  }
  expect(")");
  return value;
}

Signed Scanner::expression(unsigned leastPrecedence) {
  Signed value = term();
  while (true) {
    const auto* const next = std::ranges::find_if(
        binaryOperators, [&](const BinaryOperator& one) { return skipSpace().starts_with(one.spelling); });
    if (next == binaryOperators.end() || next->precedence < leastPrecedence) return value;
    take(next->spelling);
    value = next->apply(value, expression(next->precedence + 1));
  }
}

}  // namespace heddle::compiler::ptx
