#include "saving.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <heddle/error.hpp>

namespace heddle::cli {

void saveFile(const std::filesystem::path& path, const std::vector<std::string_view>& parts) {
  namespace fs = std::filesystem;
  // A pipe or a device must not be replaced by a file, nor a link by what it leads to.
  std::error_code problem;
  const bool inPlace = fs::exists(path, problem) && !fs::is_regular_file(path, problem);
  const fs::path target = inPlace ? path : fs::weakly_canonical(path, problem);
  const fs::path draft = inPlace ? path : fs::path(target) += fmt::format(".{}.draft", getpid());
  std::ofstream file(draft, std::ios::binary);
  for (const std::string_view part : parts) file << part;
  file.close();
  problem.assign(file ? 0 : errno, std::generic_category());
  if (!problem && !inPlace) fs::rename(draft, target, problem);
  if (!problem) return;
  const std::string cause = problem.message();
  if (!inPlace) fs::remove(draft, problem);
  throw Error(fmt::format("cannot save '{}': {}", path.string(), cause));
}

}  // namespace heddle::cli
