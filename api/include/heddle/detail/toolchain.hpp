#pragma once

// What the command and the drop-in libraries need to know of the kernel compiler. Not for users.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "heddle/program.hpp"

#pragma GCC visibility push(default)

namespace heddle::detail {

/// Holds the kernel compiler, its headers and the drop-in libraries. It lies beside libheddle, wherever that is.
const std::filesystem::path& resourceFolder();

/// The Clang that compiles kernels. Throws `Error` if there is none.
std::filesystem::path clangPath();

/// How to start a program of binutils, such as `ld`.
std::string binaryTool(const std::string& name);

/// Where Clang lies in an environment such as conda's: the options that find the environment's headers and libraries.
std::vector<std::string> environmentOptions();

/// What makes that Clang read the host side of a CUDA or HIP file as the kernel compiler reads its device side.
std::vector<std::string> hostSideOptions(const Program& program);

/// What an object of `heddle cc` holds beside its source.
struct Precompiled {
  std::string bytes;                             ///< For `offerPrecompiled`.
  std::vector<std::string> offered;              ///< The symbols that its device code defines for other files.
  std::vector<std::string> wanted;               ///< Those that it needs of them.
  std::vector<std::string> hostOptions;          ///< What Clang needs beside `hostSideOptions` for this file.
  std::map<std::string, std::string> hostTexts;  ///< What it must read in place of the files at these paths.
};

/// Compiles `source` for the emulator's default settings, to stand for `packed`, which is the same with its headers.
Precompiled precompile(const Program& source, const Program& packed);

/// Spares this process a compile, if it builds that program with the same compiler and settings.
void offerPrecompiled(std::string bytes);

/// Has this process compile each source only once, even one that the cache cannot hold. No header may change meanwhile.
void compileSourcesOnce();

/// Starts each compile of native code while its source is still being compiled. The process must not fork afterwards.
void startCompilersEarly();

/// Whether the path is that of a header of CUB, Thrust or libcu++, wherever those lie.
bool isLibraryHeader(std::string_view path);

/// Whether the address lies in a shared object that the kernel compiler made.
bool isInCompiledKernel(const void* address);

}  // namespace heddle::detail

#pragma GCC visibility pop
