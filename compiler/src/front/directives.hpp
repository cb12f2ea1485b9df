#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace heddle::compiler {

/// The preprocessor's directives, without their `#`, their comments and the continuations of their lines.
std::vector<std::string> directivesIn(llvm::StringRef spelt);

}  // namespace heddle::compiler
