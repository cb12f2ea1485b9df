#pragma once

#include <llvm/IR/Function.h>

#include <filesystem>

namespace heddle::compiler {

/// Who owns a source file.
enum class SourceKind {
  /// Heddle's own headers, and the C and C++ libraries. To a user their functions are the language's: they are inlined,
  /// and findings and gdb show the line of the call.
  BuiltIn,
  /// Any other header under /usr/include, or in Clang's environment. Its code is checked like the user's, and may
  /// define kernels. But it is never
  /// edited, nor packed with a program.
  System,
  User
};

SourceKind sourceKindOf(const std::filesystem::path& path);

/// A function with no debug information is one that the compiler made.
SourceKind sourceKindOf(const llvm::Function& function);

std::filesystem::path normalized(const std::filesystem::path& path);
bool isInside(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace heddle::compiler
