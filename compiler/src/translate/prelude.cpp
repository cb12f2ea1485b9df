// Picks the pieces of compiler/portable/prelude.in that a translation needs.

#include <llvm/ADT/StringExtras.h>

#include "common/tools.hpp"
#include "translate/passes.hpp"

namespace heddle::compiler {
namespace {

bool hasWord(llvm::StringRef text, llvm::StringRef word) {
  for (std::size_t at = text.find(word); at != llvm::StringRef::npos; at = text.find(word, at + 1)) {
    const llvm::StringRef after = text.substr(at + word.size(), 1);
    if (after.empty() || (!llvm::isAlnum(after.front()) && after != "_")) return true;
  }
  return false;
}

}  // namespace

std::string preludeFor(const std::string& code, const protocol::TranslateRequest& request) {
  const std::string file = readFile(resourceFolder() / "prelude.in");
  llvm::SmallVector<llvm::StringRef> pieces;
  llvm::StringRef(file).split(pieces, "\n//@ ");
  const llvm::StringRef language = request.isOpenCl ? "opencl" : "hip";
  const llvm::StringRef vendor = request.isNvidia ? "nvidia" : "other";
  const llvm::StringRef folds = hasWord(code, "HD_DOUBLES") ? "doubles" : "singles";
  std::string prelude;
  // Walk backwards: each piece comes after those that it needs, so its needs are known before they are reached.
  for (const llvm::StringRef piece : llvm::reverse(llvm::drop_begin(pieces))) {
    const auto [heading, body] = piece.split('\n');
    const auto [names, conditions] = heading.split(" for ");
    const auto isNeeded = [&](llvm::StringRef name) {
      return name == "*" || hasWord(code, name) || hasWord(prelude, name);
    };
    const auto holds = [&](llvm::StringRef word) {
      return word.empty() || word == language || word == vendor || word == folds;
    };
    if (llvm::any_of(llvm::split(names, ' '), isNeeded) && llvm::all_of(llvm::split(conditions, ' '), holds))
      prelude.insert(0, body.trim().str() + "\n");
  }
  if (hasWord(prelude, "HD_DEVICE_LANES"))
    prelude.insert(0, "#define HD_DEVICE_LANES " + std::to_string(request.subGroupSize) + "\n");
  return prelude;
}

}  // namespace heddle::compiler
