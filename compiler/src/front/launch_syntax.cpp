#include "front/launch_syntax.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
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

}  // namespace

std::string withLaunchBracketsJoined(std::string text) {
  if (!llvm::StringRef(text).contains("<<")) return text;
  const std::vector<std::size_t> offsets = offsetsOfCode(text);
  std::string code;
  for (const std::size_t at : offsets) code += text[at];

  bool hasLaunch = false;
  for (std::size_t i = 0; i + 2 < code.size(); ++i) {
    const llvm::StringRef rest = llvm::StringRef(code).substr(i);
    const bool opens = rest.starts_with("<<<");
    // Those that end three lists of template arguments may be joined too.
    const bool closes = hasLaunch && rest.starts_with(">>>") && !rest.starts_with(">>>=");
    if (!opens && !closes) continue;
    if (offsets[i + 1] != offsets[i] + 1 || llvm::StringRef(code).take_front(i).ends_with("operator")) continue;
    hasLaunch = true;
    const auto third = text.begin() + static_cast<std::ptrdiff_t>(offsets[i + 2]);
    std::rotate(text.begin() + static_cast<std::ptrdiff_t>(offsets[i + 1]), third, third + 1);
    i += 2;
  }
  return text;
}

}  // namespace heddle::compiler
