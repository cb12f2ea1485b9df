// The verb `cc`. Clang builds a file's host code, with the file's own source as data in place of a GPU's binary. The
// runtime builds the kernels from that, for whatever device `heddle exec` asks for.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <fstream>
#include <heddle/detail/toolchain.hpp>
#include <heddle/error.hpp>
#include <map>
#include <ranges>
#include <set>

#include "commands.hpp"
#include "exchange/packing.hpp"
#include "os/files.hpp"
#include "process.hpp"
#include "terminal.hpp"
#include "toolkit.hpp"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

using dropin::CcOptions;

/// A tool failed, and has printed its own error.
struct ToolFailure {};

void extend(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

void runTool(const Words& words) {
  const int status = runToItsEnd(words);
  // A shell's loop stops only if this process ends by the signal too.
  if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM)) std::raise(WTERMSIG(status));
  if (status != 0) throw ToolFailure{};
}

bool isQualified(const Parameter& variable, std::string_view word) {
  return std::ranges::count(variable.qualifiers, word) > 0;
}

/// Source that names the device's symbols to the host's linker, which then takes the members of an archive that only
/// device code needs. An undefined name that nothing refers to is no error.
std::string linkerMarks(const detail::Precompiled& code) {
  const auto isPlain = [](const std::string& name) {
    return std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
  };
  std::string text;
  for (const std::string& name : code.offered | std::views::filter(isPlain))
    text += fmt::format("__asm__(\".weak __heddle_device_{0}; .set __heddle_device_{0}, 0\");\n", name);
  for (const std::string& name : code.wanted | std::views::filter(isPlain))
    text += fmt::format("__asm__(\".globl __heddle_device_{}\");\n", name);
  return text;
}

/// What stands for a file's language if it is HIP, and uses NVIDIA's own templates.
constexpr const char* hipOnNvidia = "hip-on-nvidia";

class ProgramBuild {
 public:
  explicit ProgramBuild(CcOptions options) : options_(std::move(options)) {
    if (options_.isRelocatable) options_.preprocessing.emplace_back("-D__CUDACC_RDC__");
    deleteAtAnyEnd(folder_.path());
    detail::compileSourcesOnce();
  }

  void run() {
    try {
      build();
    } catch (const CompileError& problem) {
      throw CompileError(problem.what() + absenceNote(), problem.code());
    } catch (const ToolFailure&) {
      if (!absent_.empty()) printToStandardError(absenceNote().substr(1) + "\n");
      throw;
    }
  }

 private:
  /// An error may come from a library that the build names and the emulator lacks.
  [[nodiscard]] std::string absenceNote() const {
    std::string note;
    for (const std::string& name : absent_)
      note += fmt::format("\nnote: '{}' is of a vendor's library, which the emulator does not support", name);
    return note;
  }

  void build() {
    if (options_.inputs.empty()) throw Error("name a file, as in `heddle cc app.cu -o app`");
    if (options_.linksDeviceCode) {
      // The runtime links relocatable code itself.
      return clang({"-x", "c", "-c", "/dev/null", "-o", options_.output.empty() ? "a_dlink.o" : options_.output});
    }
    if (!options_.stage.empty() && !options_.output.empty() &&
        std::ranges::count_if(options_.inputs, [&](const auto& input) { return !namedLanguage(input).empty(); }) > 1)
      throw Error(fmt::format("with {} and -o there can be only one source", options_.stage));
    if ((!options_.stage.empty() || !options_.imageExtension.empty()) &&
        std::ranges::all_of(options_.inputs, [](const auto& input) { return namedLanguage(input).empty(); }))
      throw Error(
          "no input is a source by its extension (.cu, .hip, .cpp, .cc, .cxx or .c); name its language with -x");
    // Heddle's folder comes first, since a Makefile may name that of a real toolkit.
    Words linked{"--driver-mode=g++", "-L" + (detail::resourceFolder() / "lib").native()};
    for (const CcOptions::Input& input : options_.inputs) {
      if (fs::exists(options_.output) && fs::exists(input.word) && fs::equivalent(options_.output, input.word))
        throw Error(fmt::format("the output would overwrite the input '{}'", input.word));
      const std::string language = languageOf(input);
      if (!language.empty() && !options_.imageExtension.empty()) {
        writeImage(input.word, language);
        continue;
      }
      linked.push_back(language.empty() ? input.word : compile(input.word, language, linked.size()));
    }
    if (!options_.stage.empty()) return;
    if (options_.makesArchive) return archive(linked);
    absent_ = {options_.absentLibraries.begin(), options_.absentLibraries.end()};
    // The host's code calls Clang's OpenMP runtime, which serves GCC's objects too.
    for (std::string& word : linked) {
      if (word == "-lgomp" || fs::path(word).filename() == "libgomp.so") word = "-fopenmp";
    }
    extend(linked, options_.host);
    // CMake reads this line to learn how another compiler must link, and knows these names.
    extend(linked,
           {options_.isHip ? "-lamdhip64" : "-lcudart", "-o", options_.output.empty() ? "a.out" : options_.output});
    clang(linked);
  }

  void archive(const Words& linked) const {
    const std::string output = options_.output.empty() ? "a.a" : options_.output;
    fs::remove(output);
    Words words{detail::binaryTool("ar"), "qcs", output};
    std::ranges::copy_if(linked, std::back_inserter(words),
                         [](const std::string& word) { return !word.starts_with('-'); });
    runTool(words);
  }

  void clang(Words words) const {
    words.insert(words.begin(), detail::clangPath());
    extend(words, detail::environmentOptions());
    extend(words, {"--cuda-path=/nonexistent", "-Wno-unknown-warning-option", "-Wno-unused-command-line-argument"});
    if (options_.isVerbose) printToStandardError(fmt::format("{}\n", fmt::join(words, " ")));
    runTool(words);
  }

  /// As Clang's -x names it; empty for what goes to the linker.
  static std::string namedLanguage(const CcOptions::Input& input) {
    static const std::map<std::string, std::string> known{
        {".cu", "cuda"}, {".hip", "hip"}, {".cpp", "c++"}, {".cc", "c++"}, {".cxx", "c++"}, {".C", "c++"}, {".c", "c"}};
    const std::string extension = fs::path(input.word).extension();
    if (input.word.starts_with('-') || extension == ".o" || extension == ".a" || extension == ".so") return "";
    if (!input.language.empty() && input.language != "none") return input.language == "cu" ? "cuda" : input.language;
    return known.contains(extension) ? known.at(extension) : "";
  }

  static bool hasDeviceSide(const std::string& language) {
    return language == "cuda" || language == "hip" || language == hipOnNvidia;
  }

  [[nodiscard]] Words preprocessingFor(const std::string& language) const {
    Words words = options_.preprocessing;
    if (language == hipOnNvidia) words.emplace_back("-D__HEDDLE_HIP_ON_NVIDIA__");
    return words;
  }

  /// What picks the language, for the host's side of a file.
  [[nodiscard]] Words languageOptions(const std::string& language) const {
    Words words = preprocessingFor(language);
    extend(words, {"-isystem", detail::resourceFolder() / "include"});
    if (language != "c")
      extend(words, {"-std=gnu++" + options_.standard, "-Wno-c++17-extensions", "-Wno-reserved-user-defined-literal"});
    if (!hasDeviceSide(language)) return extend(words, {"-x", language}), words;
    extend(words, detail::hostSideOptions(
                      targeted(Program::fromSource("", language == "hip" ? Language::Hip : Language::Cuda), options_)));
    return words;
  }

  /// For hipcc, a .cpp or a .cu file is HIP. The file's includes show whether it uses HIP, or a vendor's library.
  std::string languageOf(const CcOptions::Input& input) {
    std::string language = namedLanguage(input);
    if (language.empty()) return language;
    const bool mayBeHip = language != "c" && input.language != "c++";
    if (options_.isHip && mayBeHip) language = "hip";
    Words words = languageOptions(language);
    extend(words, {"-D__HEDDLE_LISTS_HEADERS__", "-w", "-M", "-MG", "-MF", folder_.path() / "headers", input.word});
    clang(words);
    std::ifstream headers(folder_.path() / "headers");
    absent_.clear();
    bool usesTemplates = false;
    for (std::string path; headers >> path;) {
      usesTemplates = usesTemplates || detail::isLibraryHeader(path);
      if (mayBeHip && path.ends_with("heddle_cuda/hip.h")) language = "hip";
      for (const std::string_view folder : {"/usr/include/", "/heddle/include/"}) {
        const std::size_t at = path.find(folder);
        const std::string name = at == std::string::npos ? path : path.substr(at + folder.size());
        if (dropin::isOfAbsentLibrary(name) && (at != std::string::npos || !fs::exists(path))) absent_.insert(name);
      }
    }
    return language == "hip" && usesTemplates ? hipOnNvidia : language;
  }

  [[nodiscard]] Program deviceSourceOf(const std::string& file, const std::string& language) const {
    Program program = targeted(Program::fromFile(file, language == "hip" ? Language::Hip : Language::Cuda), options_);
    program.strictly().withBuildOptions("-w -std=gnu++" + options_.standard);
    for (const std::string& word : preprocessingFor(language)) program.withBuildOption(word);
    return program;
  }

  /// Builds the device's side, so that what the emulator lacks fails now.
  [[nodiscard]] Module deviceSideOf(const Program& program) const {
    Module module = emulator().build(program);
    for (const std::string& name : module.kernelNames()) {
      try {
        std::ignore = module.kernel(name);
      } catch (const CompileError& refusal) {
        if (refusal.code() != ErrorCode::UndefinedSymbol) throw;
        if (!options_.isRelocatable)
          throw CompileError(fmt::format("{}; if another file has it, add -rdc=true", refusal.what()), refusal.code());
      }
    }
    return module;
  }

  /// Clang remaps a file by its identity, so any path to the user's file leads to the edited text.
  [[nodiscard]] Words hostOptionsOf(const detail::Precompiled& precompiled) const {
    Words words = precompiled.hostOptions;
    for (const auto& [path, text] : precompiled.hostTexts) {
      const fs::path copy = folder_.path() / fmt::format("text-{}", words.size());
      os::saveFile(copy, {text});
      extend(words, {"-Xclang", "-remap-file", "-Xclang", path + ";" + copy.native()});
    }
    return words;
  }

  /// Returns the options that put the device's side into the host's object.
  [[nodiscard]] Words embed(const Program& source, const Module& module) const {
    auto [packed, precompiled] = dropin::packForLater(source, module);
    packed.isRelocatable = options_.isRelocatable;
    for (const Symbol& symbol : module.symbols()) {
      if (isQualified(symbol.declaration, "managed")) packed.managedVariables.push_back(symbol.declaration.linkName);
    }
    os::saveFile(folder_.path() / "image", {pack(packed)});
    Words words{"-Xclang", "-fcuda-include-gpubinary", "-Xclang", folder_.path() / "image"};
    extend(words, hostOptionsOf(precompiled));
    if (!options_.isRelocatable) return words;
    os::saveFile(folder_.path() / "symbols.h", {linkerMarks(precompiled)});
    extend(words, {"-include", folder_.path() / "symbols.h"});
    return words;
  }

  /// Clang keeps the host's side of a device variable to its file. Other relocatable files must be able to name it.
  static void shareVariables(const Module& module, const std::string& object) {
    Words words{detail::binaryTool("objcopy"), object};
    for (const Symbol& symbol : module.symbols()) {
      const Parameter& variable = symbol.declaration;
      const bool isInFunction = variable.linkName.starts_with("_ZZ");
      if (!isQualified(variable, "static") && !isInFunction && variable.name.find('<') == std::string::npos)
        words.push_back("--globalize-symbol=" + variable.linkName);
    }
    if (words.size() > 2) runTool(words);
  }

  void writeImage(const std::string& file, const std::string& language) const {
    if (!hasDeviceSide(language)) throw Error(fmt::format("'{}' is not CUDA or HIP, so it has no device code", file));
    const Program source = deviceSourceOf(file, language);
    const fs::path byDefault = fs::path(options_.outputFolder) / fs::path(file).stem() += "." + options_.imageExtension;
    const auto [packed, precompiled] = dropin::packForLater(source, deviceSideOf(source));
    os::saveFile(options_.output.empty() ? byDefault : fs::path(options_.output), {packAsText(packed)});
    if (options_.dependencies.empty()) return;
    Words words{"-fsyntax-only", file};
    for (const Words& more : {hostOptionsOf(precompiled), options_.dependencies, languageOptions(language)})
      words.insert(words.begin(), more.begin(), more.end());
    clang(words);
  }

  /// Returns the object's path.
  [[nodiscard]] std::string compile(const std::string& file, const std::string& language, std::size_t number) const {
    // A finding in the host's code needs its lines, the frame of each call, and the names that tell Clang's stubs.
    // Programs are tested with GCC, where an overflow mostly wraps.
    Words words{"-gline-tables-only",
                "-fdebug-info-for-profiling",
                "-fno-optimize-sibling-calls",
                "-fwrapv",
                "-Wno-implicit-const-int-float-conversion",
                options_.stage.empty() ? "-c" : options_.stage};
    for (const Words& more : {options_.host, options_.dependencies, languageOptions(language)}) extend(words, more);
    std::string output =
        options_.stage.empty() ? std::string(folder_.path() / fmt::format("{}.o", number)) : options_.output;
    if (output.empty() && options_.stage == "-c")
      output = fs::path(options_.outputFolder) / fs::path(file).stem() += ".o";
    std::optional<Module> module;
    if (hasDeviceSide(language) && (options_.stage.empty() || options_.stage == "-c")) {
      const Program source = deviceSourceOf(file, language);
      module = deviceSideOf(source);
      extend(words, embed(source, *module));
    }
    if (!output.empty()) extend(words, {"-o", output});
    words.push_back(file);
    clang(words);
    if (module && options_.isRelocatable) shareVariables(*module, output);
    return output;
  }

  CcOptions options_;
  std::set<std::string> absent_;  // For the step that is running.
  os::TemporaryFolder folder_;
};

}  // namespace

int ccCommand(const std::vector<std::string>& words) try {
  const bool isStandIn = words.size() > 1 && words.front() == "--as";
  const std::string tool = isStandIn ? words[1] : "";
  const Words own(words.begin() + (isStandIn ? 2 : 0), words.end());
  if (const std::optional<std::string> answer = isStandIn ? answerAs(tool, own) : std::nullopt) {
    fmt::print(answerStream(), "{}", *answer);
    return allIsWell;
  }
  CcOptions options = dropin::parseCcOptions(own, {.isHip = tool == "hipcc", .passesUnknownOptions = isStandIn});
  if (options.isVerbose && tool == "nvcc") printToStandardError(nvccSettings());
  if (options.isVerbose && isStandIn) options.host.emplace_back("-v");
  ProgramBuild(std::move(options)).run();
  return allIsWell;
} catch (const ToolFailure&) {
  return couldNotRun;
}

}  // namespace heddle::cli
