#include <dlfcn.h>

#include <memory>

#include "cuda_dialect.hpp"
#include "heddle/detail/toolchain.hpp"
#include "heddle/emulator.hpp"
#include "kernel_abi.hpp"
#include "toolchain/compiler_driver.hpp"

namespace heddle {

const std::filesystem::path& detail::resourceFolder() {
  // Never destroyed, since a program's static objects may launch kernels as they end.
  static const std::filesystem::path& folder = *[] {
    Dl_info library{};
    // A constant's address is always in this library. An exported function's may be that of a stub in the program.
    dladdr(HEDDLE_VERSION, &library);
    return new std::filesystem::path(std::filesystem::weakly_canonical(library.dli_fname).parent_path() / "heddle");
  }();
  return folder;
}

const ClangInstallation& toolchain::clangInstallation() {
  static const ClangInstallation& found = *new ClangInstallation(detail::resourceFolder());
  return found;
}

std::filesystem::path detail::clangPath() { return toolchain::clangInstallation().program(); }

std::string detail::binaryTool(const std::string& name) { return toolchain::clangInstallation().tool(name); }

std::vector<std::string> detail::environmentOptions() {
  const ClangInstallation& clang = toolchain::clangInstallation();
  std::vector<std::string> words = clang.includeOptions();
  if (clang.isInEnvironment()) {
    const std::string libraries = clang.prefix() / "lib";
    words.push_back("-L" + libraries);
    // For the libraries that Heddle's own need, the linker would look for an -rpath inside the sysroot.
    for (const char* option : {"-rpath=", "-rpath-link="}) words.insert(words.end(), {"-Xlinker", option + libraries});
  }
  return words;
}

std::vector<std::string> detail::hostSideOptions(const Program& program) {
  std::vector<std::string> words(cudaDialectOptions.begin(), cudaDialectOptions.end());
  words.insert(words.end(), {"-x", "cuda", "--cuda-host-only", "-nogpulib", "-Wno-unknown-pragmas"});
  for (const std::string& macro : profileFor(program.language(), {.architecture = architectureOf(program)}).macros)
    words.push_back("-D" + macro);
  return words;
}

bool detail::isLibraryHeader(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  if (has("/cub/")) return path.ends_with(".cuh");
  if (has("/thrust/")) return path.ends_with(".h") || path.ends_with(".inl");
  // The public headers of libcu++ have no extension.
  const std::size_t folder = path.rfind("/cuda/");
  return has("/cuda/std/") || has("/cuda/__") ||
         (folder != std::string_view::npos && path.find_first_of("./", folder + 6) == std::string_view::npos);
}

bool detail::isInCompiledKernel(const void* address) {
  Dl_info file{};
  if (dladdr(address, &file) == 0) return false;
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD), dlclose);
  return library != nullptr && dlsym(library.get(), abi::entrySymbol) != nullptr;
}

std::filesystem::path gdbScript() { return detail::resourceFolder() / "heddle_gdb.py"; }

}  // namespace heddle
