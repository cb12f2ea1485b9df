#include "heddle/workload/arithmetic.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "heddle/detail/text.hpp"
#include "heddle/error.hpp"

namespace heddle {
namespace {

bool isNameLetter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }
bool startsNumber(std::string_view text) {
  return !text.empty() && (std::isdigit(static_cast<unsigned char>(text[0])) != 0 || text[0] == '.');
}

std::string_view leadingWord(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, isNameLetter)};
}

/// A `long double` holds every 64-bit integer.
struct Number {
  long double value;
  bool isWhole = true;
};

/// Precedence climbing.
class Evaluator {
 public:
  Evaluator(std::string_view text, const NamedValues& names, unsigned& steps)
      : rest_(text), names_(names), steps_(steps) {}

  Number whole() {
    const Number result = binary(0);
    if (!detail::trimmed(rest_).empty())
      throw Error(fmt::format("'{}' is no operator", detail::trimmed(rest_).substr(0, 1)));
    return result;
  }

 private:
  bool take(std::string_view token) {
    rest_ = detail::trimmed(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void require(std::string_view token) {
    if (!take(token)) throw Error(fmt::format("a '{}' is missing", token));
  }

  Number binary(int weakest) {
    // An operator comes before any that it begins with.
    static constexpr std::array<std::pair<std::string_view, int>, 15> operators{{{"||", 0},
                                                                                 {"&&", 1},
                                                                                 {"==", 2},
                                                                                 {"!=", 2},
                                                                                 {"<<", 4},
                                                                                 {">>", 4},
                                                                                 {"<=", 3},
                                                                                 {">=", 3},
                                                                                 {"<", 3},
                                                                                 {">", 3},
                                                                                 {"+", 5},
                                                                                 {"-", 5},
                                                                                 {"*", 6},
                                                                                 {"/", 6},
                                                                                 {"%", 6}}};
    Number left = operand();
    for (;;) {
      rest_ = detail::trimmed(rest_);
      const auto* next = std::ranges::find_if(operators, [&](const auto& one) { return rest_.starts_with(one.first); });
      if (next == operators.end() || next->second < weakest) return left;
      take(next->first);
      // As in C, a condition guards the division after it.
      const bool isDecided = (next->first == "&&" && left.value == 0) || (next->first == "||" && left.value != 0);
      const bool wasIdle = std::exchange(isIdle_, isIdle_ || isDecided);
      const Number right = binary(next->second + 1);
      isIdle_ = wasIdle;
      left = apply(next->first, left, right);
    }
  }

  [[nodiscard]] Number apply(std::string_view name, Number left, Number right) const {
    const auto [a, b] = std::pair(left.value, right.value);
    const bool isWhole = left.isWhole && right.isWhole;
    if (isIdle_) return {0};
    if (b == 0 && (name == "/" || name == "%" || name == "ceildiv" || name == "roundup"))
      throw Error("it divides by zero");
    const std::map<std::string_view, bool> tests{{"||", a != 0 || b != 0},
                                                 {"&&", a != 0 && b != 0},
                                                 {"==", a == b},
                                                 {"!=", a != b},
                                                 {"<", a < b},
                                                 {"<=", a <= b},
                                                 {">", a > b},
                                                 {">=", a >= b}};
    if (tests.contains(name)) return {tests.at(name) ? 1.0L : 0.0L};
    const long double remainder = std::fmod(a, b);
    const long double ceiling = (a - remainder) / b + (remainder / b > 0 ? 1 : 0);
    const std::map<std::string_view, long double> values{{"+", a + b},
                                                         {"-", a - b},
                                                         {"*", a * b},
                                                         {"/", (isWhole ? a - remainder : a) / b},
                                                         {"%", remainder},
                                                         {"<<", a * std::exp2(b)},
                                                         {">>", std::floor(a / std::exp2(b))},
                                                         {"min", std::min(a, b)},
                                                         {"max", std::max(a, b)},
                                                         {"ceildiv", ceiling},
                                                         {"roundup", ceiling * b}};
    if (!values.contains(name))
      throw Error(fmt::format("there is no function '{}'; they are min, max, ceildiv and roundup", name));
    if (!(std::fabs(values.at(name)) < (isWhole ? 0x1p64L : 1e308L))) throw Error("its value is too large");
    return {isWhole ? std::trunc(values.at(name)) : values.at(name), isWhole};
  }

  Number operand() {
    // This bounds the depth too, and ends names that stand for each other.
    if (++steps_ > 1000) throw Error("it is too long, or a name stands for itself");
    if (take("-")) return apply("-", {0}, operand());
    if (take("+")) return operand();
    if (take("!")) return apply("==", operand(), {0});
    if (take("(")) {
      const Number inner = binary(0);
      require(")");
      return inner;
    }
    if (startsNumber(rest_)) return literal();
    const std::string_view name = leadingWord(rest_);
    if (name.empty()) throw Error("a number or a name is missing");
    take(name);
    if (take("(")) {
      const Number first = binary(0);
      require(",");
      const Number second = binary(0);
      require(")");
      return apply(name, first, second);
    }
    const auto known = names_.find(name);
    if (known == names_.end()) throw Error(fmt::format("'{}' has no value; give it one with -D or --sweep", name));
    return Evaluator(known->second, names_, steps_).whole();
  }

  Number literal() {
    const std::string text(rest_.substr(0, 100));
    char* end = nullptr;
    const long double value = std::strtold(text.c_str(), &end);
    const std::string_view digits(text.c_str(), end);
    if (digits.empty() || std::isinf(value)) throw Error(fmt::format("'{}' is no number", text));
    rest_.remove_prefix(digits.size());
    rest_.remove_prefix(std::min(rest_.find_first_not_of("uUlLfF"), rest_.size()));
    return {value, digits.find_first_of(digits.find_first_of("xX") == 1 ? ".pP" : ".eE") == std::string::npos};
  }

  std::string_view rest_;
  const NamedValues& names_;
  unsigned& steps_;
  bool isIdle_ = false;
};

/// Whether the piece is more than a number, a type or another word of a SPEC.
bool isArithmetic(std::string_view piece, const NamedValues& names) {
  if (piece.starts_with('-') || piece.starts_with('+')) piece.remove_prefix(1);
  const std::string_view word = leadingWord(piece);
  const std::string text(piece);
  char* end = nullptr;
  std::strtold(text.c_str(), &end);
  if (names.contains(word)) return true;
  if (*end == '\0') return false;
  // No word of a SPEC has a capital, so one that has is a name whose value was forgotten.
  if (word.size() == piece.size()) return std::isupper(static_cast<unsigned char>(word[0])) != 0;
  return std::string_view(end).find_first_of("+-*/%<>(") != std::string::npos;
}

std::string pieceDone(std::string_view given, const NamedValues& names) {
  const std::string_view piece = detail::trimmed(given);
  // The bounds of `random`, and a list in parentheses.
  const std::string_view bracketed = detail::trimmed(piece.substr(piece.starts_with("random") ? 6 : 0));
  if (bracketed.starts_with('(') && bracketed.ends_with(')')) {
    const std::vector<std::string_view> parts = detail::splitList(bracketed.substr(1, bracketed.size() - 2));
    if (parts.size() > 1) {
      std::vector<std::string> done;
      done.reserve(parts.size());
      for (const std::string_view part : parts)
        done.push_back(isArithmetic(part, names) ? evaluate(part, names) : std::string(part));
      return fmt::format("{}({})", piece.starts_with("random") ? "random" : "", fmt::join(done, ","));
    }
  }
  return !piece.starts_with("random") && isArithmetic(piece, names) ? evaluate(piece, names) : std::string(given);
}

}  // namespace

std::string evaluate(std::string_view expression, const NamedValues& names) try {
  unsigned steps = 0;
  const Number result = Evaluator(expression, names, steps).whole();
  if (result.value == std::trunc(result.value) && std::fabs(result.value) < 0x1p64L)
    return fmt::format("{:.0f}", result.value + 0);
  return fmt::to_string(static_cast<double>(result.value));
} catch (const Error& problem) {
  throw Error(fmt::format("cannot work out '{:.200}': {}", detail::trimmed(expression), problem.what()));
}

std::string withArithmeticDone(std::string_view text, const NamedValues& names) {
  std::string done;
  std::size_t start = 0;
  int parentheses = 0;
  int braces = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : ',';
    parentheses += letter == '(' ? 1 : (letter == ')' ? -1 : 0);
    if (at < text.size() && (parentheses > 0 || std::string_view("[]{},=").find(letter) == std::string::npos)) continue;
    const std::string_view piece = text.substr(start, at - start);
    const std::string_view bare = detail::trimmed(piece);
    const bool isFile = bare.find('@') != std::string::npos;
    if ((isFile && braces == 0) || bare == "sampler") return done + std::string(text.substr(start));
    const bool isType = letter == '[' || letter == '=';
    done += (isFile || isType ? std::string(piece) : pieceDone(piece, names)) + std::string(text.substr(at, 1));
    braces += letter == '{' ? 1 : (letter == '}' ? -1 : 0);
    start = at + 1;
  }
  return done;
}

std::set<std::string> namesIn(std::string_view text) {
  std::set<std::string> names;
  while (!text.empty()) {
    const std::string_view word = leadingWord(text);
    if (!word.empty() && !startsNumber(word)) names.emplace(word);
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return names;
}

}  // namespace heddle
