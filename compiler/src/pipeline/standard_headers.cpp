#include "pipeline/standard_headers.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/LockFileManager.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include "common/tools.hpp"
#include "os/files.hpp"

namespace heddle::compiler {
namespace {

constexpr const char* standardHeaders =
    "algorithm array atomic bit chrono concepts cstddef cstdint cstring filesystem functional initializer_list "
    "iterator "
    "limits map memory mutex new optional ranges set span stdexcept string string_view tuple type_traits utility "
    "variant "
    "vector";

/// The precompiled headers are read before the file's first line, so no macro of the file's own may come before them.
bool beginsWithHeddle(const std::string& text) {
  static const llvm::Regex start(
      "^([[:space:]]|//[^\n]*\n|/\\*([^*]|\\*+[^*/])*\\*+/|#include <([a-z_]+|(gtest|gmock|benchmark)/[a-z_]+\\.h)>)*"
      "#include <heddle/(heddle|gtest|benchmark)\\.hpp>");
  return start.match(llvm::StringRef(text).take_front(8192));
}

/// Those that can change what a standard header means. It reads only macros that begin with an underscore.
std::vector<std::string> relevantOf(const std::vector<std::string>& options) {
  static const llvm::Regex idle("^-([DU][A-Za-z].*|I.+|W[^,]*|g.*)$");
  std::vector<std::string> relevant;
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (options[i] == "-isystem" || options[i] == "-I") {
      ++i;
    } else if (!idle.match(options[i])) {
      relevant.push_back(options[i]);
    }
  }
  return relevant;
}

void precompileHeaders(std::vector<std::string> words, const std::filesystem::path& file,
                       const std::filesystem::path& folder) {
  // In a parallel build, one compile does it for all.
  const llvm::LockFileManager lock(file.native());
  if (lock.getState() != llvm::LockFileManager::LFS_Owned) return;
  words.insert(words.begin(), HEDDLE_CLANG);
  for (const llvm::StringRef header : llvm::split(standardHeaders, ' '))
    words.insert(words.end(), {"-include", header.str()});
  words.insert(words.end(), {"-fpch-instantiate-templates", "-x", "c++-header", "/dev/null", "-o", file});
  std::filesystem::create_directories(folder);
  runTool(words, folder);
}

}  // namespace

StandardHeaders::StandardHeaders(const std::vector<std::string>& options, const std::string& source,
                                 const std::filesystem::path& folder) {
  const std::filesystem::path cache = os::cacheFolder();
  if (cache.empty() || !beginsWithHeddle(os::tryReadFile(source).value_or(""))) return;
  const std::vector<std::string> relevant = relevantOf(options);
  const std::filesystem::path file =
      cache /
      (llvm::utohexstr(llvm::xxh3_64bits(HEDDLE_CLANG + llvm::join(relevant, "\n") + standardHeaders)) + ".pch");
  // The cache evicts what was used longest ago.
  std::error_code absent;
  std::filesystem::last_write_time(file, std::filesystem::file_time_type::clock::now(), absent);
  if (!absent) file_ = file;
  if (absent) compiled_ = std::async(std::launch::async, precompileHeaders, relevant, file, folder / "headers");
}

std::vector<std::string> StandardHeaders::options() const {
  return file_.empty() ? std::vector<std::string>() : std::vector<std::string>{"-include-pch", file_};
}

bool StandardHeaders::discardIfStale(const std::string& log) {
  if (file_.empty() || !llvm::Regex("PCH|AST file|precompiled header").match(log)) return false;
  std::error_code gone;
  std::filesystem::remove(std::exchange(file_, {}), gone);
  return true;
}

}  // namespace heddle::compiler
