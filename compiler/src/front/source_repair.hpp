#pragma once

#include <llvm/ADT/StringRef.h>

#include <set>
#include <string>

#include "front/clang.hpp"

namespace heddle::compiler {

/// The call that replaces the body of a function that did not compile. A kernel that reaches it is refused.
constexpr llvm::StringLiteral unbuiltFunction = "__heddle_did_not_compile";

/// What `#line` calls the code that names the wanted instances of templates.
constexpr llvm::StringLiteral instanceNamesFile = "<kernel name>";

struct RepairedCompile {
  std::string warnings;
  std::string errorsSetAside;  ///< Clang's messages about the code that was left out.
  std::set<std::string>
      functionsLeftOut;  ///< Device functions by their bare names. A call may have gone to an overload instead.
  bool leavesCodeOut = false;
  bool lacksHeaders = false;
  bool skipsConstructors = false;  ///< Of `__shared__` variables.
  bool respellsAlignments = false;
};

/// Compiles an application's own file, whose host code may need headers that are not here. A missing header is taken as
/// empty, and code that does not compile is left out, so long as that cannot change what a kernel computes. Otherwise
/// it throws `Refusal` with Clang's messages, as it does at once if `isStrict`.
RepairedCompile compileWithRepairs(Clang& clang, bool isStrict);

}  // namespace heddle::compiler
