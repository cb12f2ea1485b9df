#include "pipeline/precompiled_api.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/LockFileManager.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include "common/tools.hpp"
#include "os/files.hpp"

namespace heddle::compiler {
namespace {

/// The precompiled headers are read before the file's first line, so no macro of the file's own may come before them.
bool beginsWithHeddle(const std::string& text) {
  static const llvm::Regex start(
      "^([[:space:]]|//[^\n]*\n|/\\*([^*]|\\*+[^*/])*\\*+/|#include <([a-z_]+|(gtest|gmock|benchmark)/[a-z_]+\\.h)>)*"
      "#include <heddle/(heddle|gtest|benchmark)\\.hpp>");
  return start.match(llvm::StringRef(text).take_front(8192));
}

/// Those that can change what the headers mean, so that projects share the result. They read no macro of a project's.
std::vector<std::string> relevantOf(const std::vector<std::string>& options) {
  static const llvm::Regex idle("^-([DU][A-Za-z].*|W[^,]*|g.*)$");
  static const llvm::Regex read("^-[DU](NDEBUG|HEDDLE_WITH_KERNELS)(=.*)?$");
  std::vector<std::string> relevant;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    const bool takesFolder = (option == "-isystem" || option == "-I") && i + 1 < options.size();
    if (takesFolder || option.starts_with("-I")) {
      const std::filesystem::path folder = std::filesystem::absolute(takesFolder ? options[++i] : option.substr(2));
      if (std::error_code absent; std::filesystem::exists(folder / "heddle", absent))
        relevant.insert(relevant.end(), {takesFolder ? option : "-I", folder});
    } else if (!idle.match(option) || read.match(option)) {
      relevant.push_back(option);
    }
  }
  return relevant;
}

void precompileHeaders(std::vector<std::string> words, const std::filesystem::path& file,
                       const std::filesystem::path& folder) {
  // In a parallel build, one compile does it for all.
  const llvm::LockFileManager lock(file.native());
  if (lock.getState() != llvm::LockFileManager::LFS_Owned) return;
  words.insert(words.begin(), clangInstallation().program());
  llvm::append_range(words, clangInstallation().includeOptions());
  words.insert(words.end(), {"-include", "heddle/heddle.hpp", "-fpch-instantiate-templates", "-x", "c++-header",
                             "/dev/null", "-o", file});
  std::filesystem::create_directories(folder);
  runTool(words, folder);
}

}  // namespace

PrecompiledApi::PrecompiledApi(const std::vector<std::string>& options, const std::string& source,
                               const std::filesystem::path& folder) {
  const std::filesystem::path cache = os::cacheFolder();
  if (cache.empty() || !beginsWithHeddle(os::tryReadFile(source).value_or(""))) return;
  const std::vector<std::string> relevant = relevantOf(options);
  const std::filesystem::path file =
      cache / (llvm::utohexstr(llvm::xxh3_64bits(clangInstallation().program().native() + llvm::join(relevant, "\n"))) +
               ".pch");
  // The cache evicts what was used longest ago.
  std::error_code absent;
  std::filesystem::last_write_time(file, std::filesystem::file_time_type::clock::now(), absent);
  if (!absent) file_ = file;
  if (absent) compiled_ = std::async(std::launch::async, precompileHeaders, relevant, file, folder / "headers");
}

std::vector<std::string> PrecompiledApi::options() const {
  if (file_.empty()) return {};
  // Installed headers are system headers, which Clang would otherwise take to be unchanged.
  return {"-include-pch", file_, "-Xclang", "-fmodules-validate-system-headers"};
}

bool PrecompiledApi::discardIfStale(const std::string& log) {
  if (file_.empty() || !llvm::Regex("PCH file|AST file|precompiled header").match(log)) return false;
  std::error_code gone;
  std::filesystem::remove(std::exchange(file_, {}), gone);
  return true;
}

}  // namespace heddle::compiler
