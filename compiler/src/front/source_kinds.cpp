#include "front/source_kinds.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/Regex.h>

#include "common/tools.hpp"

namespace heddle::compiler {
namespace {

/// A C++ file may find Heddle's public headers under any prefix. The compiler has a copy of each.
bool isPublicHeader(const std::filesystem::path& path) {
  const std::size_t at = path.native().rfind("include/heddle/");
  return at != std::string::npos && std::filesystem::is_regular_file(resourceFolder() / path.native().substr(at));
}

}  // namespace

std::filesystem::path normalized(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

bool isInside(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return normalized(path).native().starts_with((normalized(folder) / "").native());
}

SourceKind sourceKindOf(const std::filesystem::path& path) {
  static const llvm::Regex standardLibrary(R"(^(lib/gcc|include(/[^/]+-linux-[^/]+)?/(c\+\+|bits))/)");
  if (isPublicHeader(path)) return SourceKind::BuiltIn;
  if (!path.is_absolute()) return SourceKind::User;
  if (isInside(path, includeFolder()) || isInside(path, clangInstallation().prefix() / "lib/clang"))
    return SourceKind::BuiltIn;
  for (const std::filesystem::path& prefix : clangInstallation().systemPrefixes()) {
    if (!isInside(path, prefix)) continue;
    if (standardLibrary.match(normalized(path).lexically_relative(prefix).native())) return SourceKind::BuiltIn;
    if (isInside(path, prefix / "include")) return SourceKind::System;
  }
  return SourceKind::User;
}

SourceKind sourceKindOf(const llvm::Function& function) {
  const llvm::DISubprogram* source = function.getSubprogram();
  if (source == nullptr) return SourceKind::BuiltIn;
  const SourceKind kind =
      sourceKindOf(std::filesystem::path(source->getDirectory().str()) / source->getFilename().str());
  // The C library's inline functions lie directly in /usr/include, and stand for those of its shared object.
  return kind == SourceKind::System && function.hasAvailableExternallyLinkage() ? SourceKind::BuiltIn : kind;
}

}  // namespace heddle::compiler
