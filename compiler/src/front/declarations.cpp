#include "front/declarations.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <string>

namespace heddle::compiler {
namespace {

std::size_t after(std::string_view text, std::string_view wanted, std::size_t from) {
  const std::size_t found = text.find(wanted, from);
  return found == std::string_view::npos ? text.size() : found + wanted.size();
}

/// Whether an `R` after this text begins a raw string, and is not the end of a name such as `PRIxPTR`.
bool beginsLiteral(llvm::StringRef before) {
  const std::size_t blank = before.find_last_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  const llvm::StringRef prefix = before.substr(blank + 1);
  return llvm::is_contained({"", "u8", "u", "U", "L"}, prefix);
}

/// The text with all but its code blanked.
std::string codeOf(std::string_view text) {
  std::string code(text);
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = directiveEnd(text, at).value_or(afterCommentOrLiteral(text, at));
    code.replace(at, end - at, end - at, ' ');
    at = std::max(end, at + 1);
  }
  return code;
}

std::size_t afterBrackets(const std::string& code, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < code.size(); ++at) {
    if (code[at] == '{' || code[at] == '(') ++depth;
    if ((code[at] == '}' || code[at] == ')') && --depth == 0) return at + 1;
  }
  return code.size();
}

}  // namespace

std::size_t afterCommentOrLiteral(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("//")) return afterLine(text, at);
  if (rest.starts_with("/*")) return after(text, "*/", at + 2);
  if (rest.starts_with("R\"") && beginsLiteral(text.substr(0, at)))
    return after(text, ")" + std::string(rest.substr(2, rest.find('(') - 2)) + "\"", at);
  const bool separatesDigits = at > 0 && llvm::isHexDigit(text[at - 1]);
  if (rest[0] != '"' && (rest[0] != '\'' || separatesDigits)) return at;
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != rest[0] && !endsLine(rest[end])) {
    if (rest[end++] == '\\') end += rest.substr(end).starts_with("\r\n") ? 2 : 1;
  }
  return std::min(at + end + 1, text.size());
}

std::size_t afterLine(std::string_view text, std::size_t offset) {
  const std::size_t end = text.find_first_of("\r\n", offset);
  if (end == std::string_view::npos) return text.size();
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

std::optional<std::size_t> directiveEnd(std::string_view text, std::size_t offset) {
  if (text[offset] != '#') return std::nullopt;
  std::size_t end = offset;
  do {
    end = afterLine(text, end);
  } while (end < text.size() && llvm::StringRef(text.substr(0, end - 1)).rtrim('\r').ends_with("\\"));
  return end;
}

std::optional<Declaration> declarationAt(std::string_view text, std::size_t offset) {
  static const llvm::Regex opensScope("^(inline[[:space:]]+)?(namespace([[:space:]][^=]*)?|extern[[:space:]]*)$");
  static const llvm::Regex endsLikeAFunction("\\)([[:space:]]|const|noexcept|try)*(->[^=]*)?$");
  const std::string code = codeOf(text);
  std::size_t begin = code.find_first_not_of(" \t\r\n");
  for (std::size_t at = begin; at < code.size() && begin <= offset;) {
    const llvm::StringRef head = llvm::StringRef(code).slice(begin, at);
    std::optional<Declaration> ended;
    if (code[at] == ';' || code[at] == '}' || (code[at] == '{' && opensScope.match(head))) {
      if (code[at] == ';') ended = {begin, at + 1, std::nullopt};
      ++at;
    } else if (code[at] == '{' && endsLikeAFunction.match(head)) {
      ended = {begin, afterBrackets(code, at), at};
      at = ended->end;
    } else {
      at = code[at] == '{' || code[at] == '(' ? afterBrackets(code, at) : at + 1;
      continue;
    }
    if (offset < at) return ended;
    begin = at = code.find_first_not_of(" \t\r\n", at);
  }
  return std::nullopt;
}

bool definesKernelTemplate(std::string_view text) {
  static const llvm::Regex head("template[[:space:]]*<[^;{]*(__global__|HEDDLE_KERNEL)[^;{]*\\{");
  return head.match(codeOf(text));
}

}  // namespace heddle::compiler
