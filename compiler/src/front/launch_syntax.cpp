#include "front/launch_syntax.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "front/declarations.hpp"

namespace heddle::compiler {
namespace {

/// The offset of each character but those of comments, blanks and continuations. A literal has only its first.
std::vector<std::size_t> offsetsOfCode(std::string_view text) {
  std::vector<std::size_t> offsets;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = afterCommentOrLiteral(text, at);
    const bool isComment = end > at && text[at] == '/';
    if (!isComment && !llvm::isSpace(text[at]) && text[at] != '\\') offsets.push_back(at);
    at = std::max(end, at + 1);
  }
  return offsets;
}

/// Where the `>>>` of a launch is, in code that has no blanks. A template's `>` may come just before it.
std::optional<std::size_t> closingBracketAfter(llvm::StringRef code, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open + 3; at < code.size() && depth >= 0; ++at) {
    depth += static_cast<int>(llvm::StringRef("([{").contains(code[at])) -
             static_cast<int>(llvm::StringRef(")]}").contains(code[at]));
    if (depth != 0) continue;
    if (code[at] == ';') break;
    const llvm::StringRef next = code.substr(at + 3, 1);
    if (code.substr(at).starts_with(">>>") && (next.empty() || !llvm::StringRef(">:,{").contains(next))) return at;
  }
  return std::nullopt;
}

}  // namespace

std::string withLaunchBracketsJoined(std::string text) {
  if (!llvm::StringRef(text).contains("<<")) return text;
  const std::vector<std::size_t> offsets = offsetsOfCode(text);
  std::string code;
  for (const std::size_t at : offsets) code += text[at];

  // nvcc reads a shift and one more bracket, so only the third may stand apart.
  const auto join = [&](std::size_t first) {
    if (offsets[first + 1] != offsets[first] + 1) return;
    const auto third = text.begin() + static_cast<std::ptrdiff_t>(offsets[first + 2]);
    std::rotate(text.begin() + static_cast<std::ptrdiff_t>(offsets[first + 1]), third, third + 1);
  };
  for (std::size_t open = code.find("<<<"); open != std::string::npos; open = code.find("<<<", open + 3)) {
    if (llvm::StringRef(code).take_front(open).ends_with("operator")) continue;
    join(open);
    const std::optional<std::size_t> close = closingBracketAfter(code, open);
    if (!close) continue;
    join(*close);
    open = *close;
  }
  return text;
}

}  // namespace heddle::compiler
