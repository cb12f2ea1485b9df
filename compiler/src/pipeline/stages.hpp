#pragma once

// The compiler's stages. Each reads the file "input" of the folder, and writes "output".

#include <llvm/ADT/ArrayRef.h>

#include <filesystem>

#include "common/refusal.hpp"
#include "compiler_protocol.hpp"

namespace heddle::compiler {

/// Source to the normal form: NVPTX-flavoured IR, unoptimised, in which a language's built-ins have become LLVM's
/// atomics, the intrinsics of intrinsics.hpp, and calls to the built-in library.
protocol::Reply runFrontStage(const protocol::FrontRequest& request, const std::filesystem::path& folder);

/// One kernel of the normal form to a shared object for the emulator.
protocol::Reply runNativeStage(const protocol::NativeRequest& request, const std::filesystem::path& folder);

/// One kernel of the normal form to the language of a GPU's own compiler.
protocol::Reply runTranslateStage(const protocol::TranslateRequest& request, const std::filesystem::path& folder);

/// Which of a kernel's buffers may be streamed in batches.
protocol::Reply runAccessStage(const protocol::AccessRequest& request, const std::filesystem::path& folder);

/// Code offsets in a kernel's shared object to places in its source.
protocol::Reply runLocateStage(const protocol::LocateRequest& request, const std::filesystem::path& folder);

/// Addresses in a program's host code to lines of its source.
protocol::Reply runHostLinesStage(const protocol::HostLinesRequest& request);

/// Runs a build's compile command, with Clang and the kernel compiler if its file has kernels. Returns the exit status.
int launchCompiler(llvm::ArrayRef<char*> words);

/// Runs named passes on a file of IR and prints the result, as LLVM's `opt` does. Returns the exit status.
int runOpt(llvm::ArrayRef<char*> words);

}  // namespace heddle::compiler
