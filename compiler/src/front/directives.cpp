#include "front/directives.hpp"

#include <llvm/ADT/StringExtras.h>

namespace heddle::compiler {
namespace {

/// The text with continued lines joined, and a blank for each comment.
std::string withoutComments(llvm::StringRef spelt) {
  std::string joined;
  while (!spelt.empty()) {
    if (spelt.consume_front("\\\n") || spelt.consume_front("\\\r\n")) continue;
    joined += spelt.front();
    spelt = spelt.drop_front();
  }
  std::string plain;
  char quote = 0;
  for (llvm::StringRef text = joined; !text.empty();) {
    if (quote == 0 && text.starts_with("/*")) {
      text = text.drop_front(2).split("*/").second;
      plain += ' ';
    } else if (quote == 0 && text.starts_with("//")) {
      text = text.drop_until([](char letter) { return letter == '\n' || letter == '\r'; });
    } else {
      const char letter = text.front();
      const std::size_t length = quote != 0 && letter == '\\' ? 2 : 1;
      quote =
          letter == quote || letter == '\n' ? '\0' : (quote == 0 && (letter == '"' || letter == '\'') ? letter : quote);
      plain += text.take_front(length);
      text = text.substr(length);
    }
  }
  return plain;
}

}  // namespace

std::vector<std::string> directivesIn(llvm::StringRef spelt) {
  spelt.consume_front("\xEF\xBB\xBF");
  const std::string plain = withoutComments(spelt);
  llvm::SmallVector<llvm::StringRef> lines;
  llvm::SplitString(plain, lines, "\r\n");
  std::vector<std::string> directives;
  for (llvm::StringRef line : lines) {
    line = line.trim();
    if (line.consume_front("#")) directives.emplace_back(line);
  }
  return directives;
}

}  // namespace heddle::compiler
