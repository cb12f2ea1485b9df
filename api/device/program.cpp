#include "heddle/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/tokenizer.hpp>
#include <fstream>
#include <iterator>
#include <system_error>
#include <utility>

#include "heddle/error.hpp"

namespace heddle {
namespace {

constexpr std::uintmax_t maxSourceBytes = 64 << 20;

void requireWithinLimit(const std::string& name, std::uintmax_t size) {
  if (size <= maxSourceBytes) return;
  throw Error(fmt::format("'{}' has {} bytes, and the limit for a source is {}; pass large tables in buffers", name,
                          size, maxSourceBytes));
}

Language languageOf(const std::filesystem::path& path) {
  const std::string extension = boost::to_lower_copy(path.extension().string());
  if (extension == ".cl") return Language::OpenCL;
  if (extension == ".cu" || extension == ".cuh") return Language::Cuda;
  if (extension == ".hip") return Language::Hip;
  if (extension == ".ptx") return Language::Ptx;
  if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") return Language::Cpp;
  throw Error(fmt::format(
      "cannot tell the language of '{}': name it .cl (OpenCL C), .cu (CUDA), .hip (HIP), .cpp (C++) or .ptx",
      path.string()));
}

const char* defaultName(Language language) {
  switch (language) {
    case Language::OpenCL: return "source.cl";
    case Language::Cuda: return "source.cu";
    case Language::Hip: return "source.hip";
    case Language::Ptx: return "source.ptx";
    case Language::Cpp: break;
  }
  return "source.cpp";
}

}  // namespace

Program Program::fromFile(const std::filesystem::path& path, std::optional<Language> language) {
  std::error_code problem;
  const std::uintmax_t size = std::filesystem::file_size(path, problem);
  if (problem) throw Error(fmt::format("cannot read '{}': {}", path.string(), problem.message()));
  requireWithinLimit(path.string(), size);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(fmt::format("cannot read '{}': {}", path.string(), std::generic_category().message(errno)));
  std::string text(std::istreambuf_iterator<char>(file), {});
  // Some tools end a file with NULs, and Clang passes over those.
  if (const std::size_t nul = text.find('\0'); text.find_first_not_of('\0', nul) != std::string::npos)
    throw Error(
        fmt::format("'{}' has a NUL at byte {}, as UTF-16 and binary files do; save it as UTF-8", path.string(), nul));
  return fromSource(std::move(text), language ? *language : languageOf(path), path.string());
}

Program Program::fromSource(std::string text, Language language, std::string name) {
  Program program;
  program.name_ = name.empty() ? defaultName(language) : std::move(name);
  requireWithinLimit(program.name_, text.size());
  program.text_ = std::move(text);
  program.language_ = language;
  return program;
}

Program& Program::define(const std::string& macro) {
  options_[""].insert(options_[""].end(), {"-D", macro});
  return *this;
}

Program& Program::include(const std::filesystem::path& folder) {
  options_[""].insert(options_[""].end(), {"-I", folder.string()});
  return *this;
}

Program& Program::withBuildOptions(const std::string& options, const std::string& backend) {
  using Separator = boost::escaped_list_separator<char>;
  std::vector<std::string> words;
  try {
    const boost::tokenizer<Separator> tokens(options, Separator("\\", " \t\r\n", "\"'"));
    words.assign(tokens.begin(), tokens.end());
  } catch (const boost::escaped_list_error& problem) {
    throw Error(fmt::format("cannot split the build options '{}': {}", options, problem.what()));
  }
  std::ranges::remove_copy(words, std::back_inserter(options_[backend]), "");
  return *this;
}

Program& Program::withBuildOption(const std::string& word, const std::string& backend) {
  options_[backend].push_back(word);
  return *this;
}

Program& Program::withHeader(const std::string& path, std::string text) {
  headers_[std::filesystem::path(path).lexically_normal()] = std::move(text);
  return *this;
}

Program& Program::link(const Program& unit) {
  const auto familyOf = [](Language language) { return language == Language::Ptx ? Language::Cuda : language; };
  if (language_ == Language::Cpp || familyOf(unit.language_) != familyOf(language_))
    throw Error(fmt::format("cannot link '{}' to '{}': both must be OpenCL C, HIP, or CUDA or PTX", unit.name_, name_));
  Program first = unit;
  const std::vector<Program> rest = std::exchange(first.units_, {});
  units_.push_back(std::move(first));
  units_.insert(units_.end(), rest.begin(), rest.end());
  return *this;
}

Program& Program::strictly() {
  isStrict_ = true;
  return *this;
}

Program& Program::instantiate(const std::string& instance) {
  if (std::ranges::find(instances_, instance) == instances_.end()) instances_.push_back(instance);
  return *this;
}

ProgramKernel Program::kernel(const std::string& name) const {
  ProgramKernel kernel{*this, name};
  if (name.find('<') != std::string::npos) kernel.program.instantiate(name);
  return kernel;
}

std::vector<std::string> Program::buildOptions(const std::string& backend) const {
  std::vector<std::string> words;
  for (const auto& [owner, options] : options_) {
    if (owner.empty() || owner == backend) words.insert(words.end(), options.begin(), options.end());
  }
  return words;
}

}  // namespace heddle
