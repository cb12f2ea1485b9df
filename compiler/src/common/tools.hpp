#pragma once

// The files and programs that the compiler works with.

#include <llvm/IR/Module.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "clang_installation.hpp"

namespace heddle::compiler {

std::string readFile(const std::filesystem::path& path);
void writeFile(const std::filesystem::path& path, std::string_view bytes);

/// Where the compiler and its files lie.
std::filesystem::path resourceFolder();

const ClangInstallation& clangInstallation();

/// The headers that Heddle gives to kernels.
const std::filesystem::path& includeFolder();

std::unique_ptr<llvm::Module> loadModule(const std::filesystem::path& path, llvm::LLVMContext& context);

/// The same, but it may leave out the bodies of functions that the one of this symbol cannot reach.
std::unique_ptr<llvm::Module> loadModuleFor(const std::string& symbol, const std::filesystem::path& path,
                                            llvm::LLVMContext& context);

std::string bitcodeOf(const llvm::Module& module);

/// The built-in functions, with their bodies read only on demand.
std::unique_ptr<llvm::Module> loadLibrary(llvm::LLVMContext& context);

struct ToolResult {
  bool succeeded;
  std::string log;
};

/// Runs the first word as a program, with no shell between.
ToolResult runTool(const std::vector<std::string>& words, const std::filesystem::path& folder);

}  // namespace heddle::compiler
