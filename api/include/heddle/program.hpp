#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace heddle {

/// The language of a kernel's source.
enum class Language { OpenCL, Cuda, Hip, Cpp, Ptx };

/// Whether its kernels have CUDA's threads, blocks and vectors.
constexpr bool isOfCudaFamily(Language language) { return language != Language::OpenCL && language != Language::Cpp; }

struct ProgramKernel;

/// Kernel source with its build options. It is plain data: `Device::build` compiles it.
class Program {
 public:
  /// Reads the file now. Unless it is named, its extension (.cl, .cu, .cuh, .hip, .cpp, .ptx) gives the language.
  static Program fromFile(const std::filesystem::path& path, std::optional<Language> language = std::nullopt);

  /// `name` stands for the file in messages, and includes are looked for beside it.
  static Program fromSource(std::string text, Language language, std::string name = "");

  /// As -D does: "NAME" or "NAME=VALUE".
  Program& define(const std::string& macro);

  /// As -I does.
  Program& include(const std::filesystem::path& folder);

  /// Options as a shell would split them, for the compiler of one backend ("emulator"), or of all if none is named.
  Program& withBuildOptions(const std::string& options, const std::string& backend = "");

  /// The same for one word, which is taken as it is.
  Program& withBuildOption(const std::string& word, const std::string& backend = "");

  /// The compiler finds this text at that path, whatever the disk has there.
  Program& withHeader(const std::string& path, std::string text);

  /// Compiles another source of the same language by itself, and links it to this one. CUDA and PTX mix; C++ does not
  /// link.
  Program& link(const Program& unit);

  /// A missing header, and any code that does not compile, fail the build though no kernel needs them.
  Program& strictly();

  /// Makes a template kernel exist for these arguments, such as "reduce<float, 256>".
  Program& instantiate(const std::string& instance);

  /// Names one kernel, for a task. A template's instance is made if need be.
  [[nodiscard]] ProgramKernel kernel(const std::string& name) const;

  /// Each gives what the members above have set.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Language language() const { return language_; }
  [[nodiscard]] const std::vector<std::string>& instances() const { return instances_; }
  [[nodiscard]] const std::map<std::string, std::string>& headers() const { return headers_; }
  [[nodiscard]] const std::vector<Program>& linkedUnits() const { return units_; }
  [[nodiscard]] bool isStrict() const { return isStrict_; }

  /// The words that a backend's compiler gets: those for all backends, then its own.
  [[nodiscard]] std::vector<std::string> buildOptions(const std::string& backend) const;

  /// Whether source and options are all alike.
  bool operator==(const Program&) const = default;

 private:
  friend class Module;

  Program() = default;

  std::string name_;
  std::string text_;
  Language language_ = Language::OpenCL;
  std::map<std::string, std::vector<std::string>> options_;
  std::vector<std::string> instances_;
  std::map<std::string, std::string> headers_;
  std::vector<Program> units_;
  bool isStrict_ = false;
};

/// One kernel of a program, by name.
struct ProgramKernel {
  Program program;
  std::string name;
};

}  // namespace heddle

#pragma GCC visibility pop
