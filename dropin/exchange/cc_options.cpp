#include "exchange/cc_options.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <deque>
#include <filesystem>
#include <fstream>
#include <heddle/error.hpp>
#include <heddle/profile.hpp>
#include <optional>
#include <sstream>
#include <utility>

namespace heddle::dropin {
namespace {

using Names = std::initializer_list<std::string_view>;

constexpr std::string_view blanks = " \t\r\n";

/// A quotation may begin anywhere in a word, as in CMake's -I"a folder", and a backslash protects any character.
Words splitQuoted(std::string_view text, std::string_view separators, std::string_view quotes) {
  Words words;
  bool isInWord = false;
  char open = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (open == '\0' && separators.find(text[i]) != std::string_view::npos) {
      isInWord = false;
      continue;
    }
    if (!std::exchange(isInWord, true)) words.emplace_back();
    if (text[i] == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (open != '\0' ? text[i] == open : quotes.find(text[i]) != std::string_view::npos) {
      open = open != '\0' ? '\0' : text[i];
    } else {
      words.back() += text[i];
    }
  }
  if (open != '\0') throw Error(fmt::format("a {} is never closed in the option '{}'", open, words.back()));
  return words;
}

/// nvcc takes a list for most options, as in -lcublas,curand.
Words itemsOf(const std::string& list) {
  Words items;
  boost::split(items, list, boost::is_any_of(","));
  std::erase(items, "");
  return items;
}

/// A path that exists may hold commas of its own.
Words pathsOf(const std::string& list) {
  std::error_code unreadable;
  return std::filesystem::exists(list, unreadable) ? Words{list} : itemsOf(list);
}

/// nvcc takes -DA=1,B=2 for two macros, and hipcc takes -DA=1,2 for one. Only a list of whole definitions is split.
Words macrosOf(const std::string& list) {
  const Words items = itemsOf(list);
  const auto isDefinition = [](const std::string& item) {
    const std::string name = item.substr(0, item.find('='));
    return !name.empty() && !boost::is_digit()(name.front()) &&
           boost::all(name, boost::is_alnum() || boost::is_any_of("_"));
  };
  const auto hasValue = [](const std::string& item) { return item.find('=') != std::string::npos; };
  const bool isList = std::ranges::all_of(items, isDefinition) && !items.empty() &&
                      (!hasValue(items.front()) || std::ranges::all_of(items, hasValue));
  return isList ? items : Words{list};
}

// These choose a GPU, tune its code or steer the vendor's own tools.
const Names ignoredWithValue{"-ccbin",
                             "--compiler-bindir",
                             "-Xptxas",
                             "--ptxas-options",
                             "-Xcudafe",
                             "-Xnvlink",
                             "--nvlink-options",
                             "-Xfatbin",
                             "-maxrregcount",
                             "--maxrregcount",
                             "-cudart",
                             "--cudart",
                             "-fmad",
                             "--fmad",
                             "-ftz",
                             "--ftz",
                             "-prec-div",
                             "--prec-div",
                             "-prec-sqrt",
                             "--prec-sqrt",
                             "-t",
                             "--threads",
                             "-m",
                             "--machine",
                             "-diag-suppress",
                             "--diag-suppress",
                             "-dopt",
                             "--dopt",
                             "--rocm-path",
                             "--hip-path",
                             "--cuda-path",
                             "-mllvm",
                             "--keep-dir",
                             "-keep-dir",
                             "--gpu-max-threads-per-block",
                             "--rocm-device-lib-path",
                             "--hip-device-lib-path",
                             "-Xarch_device",
                             "-Xoffload-linker",
                             "-diag-warn",
                             "--diag-warn",
                             "-diag-error",
                             "--diag-error",
                             "-split-compile",
                             "--split-compile",
                             "-compress-mode",
                             "--compress-mode",
                             "-cudadevrt",
                             "--cudadevrt",
                             "-static-global-template-stub",
                             "--static-global-template-stub",
                             "-device-entity-has-hidden-visibility",
                             "--device-entity-has-hidden-visibility"};
const Names ignoredAlone{"-lineinfo", "--generate-line-info", "-use_fast_math", "--use_fast_math", "--extended-lambda",
                         "-extended-lambda", "--expt-extended-lambda", "-expt-extended-lambda",
                         "--expt-relaxed-constexpr", "-expt-relaxed-constexpr", "-restrict", "--restrict", "-res-usage",
                         "--resource-usage", "-src-in-ptx", "--source-in-ptx", "-keep", "--keep", "--save-temps",

                         "-allow-unsupported-compiler", "--allow-unsupported-compiler", "--extra-device-vectorization",
                         "--Wno-deprecated-gpu-targets", "-dlto", "--hip-link", "-munsafe-fp-atomics", "-fno-gpu-rdc",
                         "-fgpu-flush-denormals-to-zero", "-link", "--link", "-mno-wavefrontsize64", "-mcumode",
                         "-mno-cumode", "-fhip-new-launch-api", "--offload-compress", "-Wno-deprecated-gpu-targets",
                         "-use-fast-math", "--display-error-number", "--ptxas-options=-v",
                         "-extra-device-vectorization",
                         // Heddle's runtime stands for these.
                         "-lcudart", "-lcudart_static", "-lcudadevrt", "-lcuda", "-lnvrtc", "-lhiprtc", "-lamdhip64",
                         "-lculibos", "-lnvToolsExt", "-lroctx64"};

// It has the stand-ins for these too, whose names begin so.
const Names standIns{"cublas", "cufft", "curand", "cusparse", "hipblas", "hipfft", "hiprand", "hipsparse"};

class CcParser {
 public:
  CcParser(const Words& words, CcOptions options) : words_(words.begin(), words.end()), options_(std::move(options)) {}

  CcOptions parse() {
    while (!words_.empty()) {
      word_ = takeWord();
      if (word_.starts_with('@')) {
        insertFile(word_.substr(1), "\"'");
      } else if (!word_.starts_with('-')) {
        options_.inputs.push_back({word_, language_});
      } else if (!is(ignoredAlone) && !takeFlag() && !takeTarget() && !takeOption() && !valueOf(ignoredWithValue)) {
        takeForHost();
      }
    }
    return options_;
  }

 private:
  std::string takeWord() {
    std::string word = words_.front();
    words_.pop_front();
    return word;
  }

  [[nodiscard]] bool is(Names names) const { return std::ranges::count(names, word_) > 0; }

  /// The value follows as a word, after '=', or for the `joined` name at once.
  std::optional<std::string> valueOf(Names names, std::string_view joined = "") {
    if (is(names) || word_ == joined) {
      if (words_.empty()) throw Error(fmt::format("the option {} needs a value", word_));
      return takeWord();
    }
    for (const std::string_view name : names) {
      if (word_.starts_with(name) && word_[name.size()] == '=') return word_.substr(name.size() + 1);
    }
    return !joined.empty() && word_.starts_with(joined) ? std::optional(word_.substr(joined.size())) : std::nullopt;
  }

  bool takeFlag() {
    if (is({"-c", "--compile", "-dc", "--device-c", "-dw", "--device-w"})) {
      options_.stage = "-c";
      options_.isRelocatable = options_.isRelocatable || is({"-dc", "--device-c"});
    } else if (is({"-E", "--preprocess", "-M", "-MM"})) {
      options_.stage = word_ == "--preprocess" ? "-E" : word_;
    } else if (is({"-MD", "-MMD", "-MP"})) {
      options_.dependencies.push_back(word_);
    } else if (is({"-dlink", "--device-link"})) {
      options_.linksDeviceCode = true;
    } else if (is({"-lib", "--lib"})) {
      options_.makesArchive = true;
    } else if (is({"-fgpu-rdc"})) {
      options_.isRelocatable = true;
    } else if (is({"-G", "--device-debug", "--debug"})) {
      options_.host.emplace_back("-g");
    } else if (is({"--disable-warnings", "--profile"})) {
      options_.host.emplace_back(word_ == "--profile" ? "-pg" : "-w");
    } else if (is({"-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler"})) {
      options_.passesUnknownOptions = true;
    } else if (is({"-v", "--verbose"})) {
      options_.isVerbose = true;
    } else if (is({"-ptx", "--ptx", "-cubin", "--cubin", "-fatbin", "--fatbin", "--genco"})) {
      options_.stage = "-c";
      options_.imageExtension = word_ == "--genco" ? "hsaco" : word_.substr(word_.rfind('-') + 1);
    } else if (is({"-S", "-run", "--run"})) {
      throw Error(
          fmt::format("`heddle cc` has no {}: it makes only objects, libraries and programs for the emulator", word_));
    } else {
      return false;
    }
    return true;
  }

  /// The options that describe the GPU, and how its runtime is to behave.
  bool takeTarget() {
    if (const auto amd = valueOf({"--offload-arch", "--amdgpu-target"})) {
      options_.isHip = true;
      addArchitectures(*amd);
    } else if (const auto nvidia =
                   valueOf({"-arch", "--gpu-architecture", "-gencode", "--generate-code", "--cuda-gpu-arch"})) {
      addArchitectures(*nvidia);
    } else if (is({"-mwavefrontsize64"})) {
      options_.hasWideWaves = true;
    } else if (const auto stream = valueOf({"-default-stream", "--default-stream", "-fgpu-default-stream"})) {
      if (stream == "per-thread") options_.preprocessing.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
    } else {
      return valueOf({"-code", "--gpu-code"}).has_value();
    }
    return true;
  }

  /// `native`, `all` and their kin name no architecture, and so leave the default.
  void addArchitectures(const std::string& list) {
    Words parts;
    boost::split(parts, list, boost::is_any_of(",;=[]\" "));
    for (const std::string& part : parts) {
      if (part.starts_with("sm_") || part.starts_with("compute_"))
        options_.architectures.push_back("sm_" + part.substr(part.find('_') + 1));
      if (part.starts_with("gfx")) options_.architectures.push_back(part.substr(0, part.find(':')));
    }
  }

  bool takeOption() {
    const std::string name = word_.substr(0, word_.find('='));
    if (const auto list = valueOf({"-Xcompiler", "--compiler-options"})) {
      Words parts = splitQuoted(*list, list->starts_with("-Wl,") ? " " : ", ", "\"");
      std::erase(parts, "");
      words_.insert(words_.begin(), parts.begin(), parts.end());
    } else if (const auto file = valueOf({"-optf", "--options-file"})) {
      const Words files = pathsOf(*file);
      for (auto last = files.rbegin(); last != files.rend(); ++last) insertFile(*last, "\"");
    } else if (const auto forLinker = valueOf({"-Xlinker", "--linker-options"})) {
      options_.inputs.push_back({"-Wl," + *forLinker});
    } else if (const auto truth = valueOf({"-rdc", "--relocatable-device-code"})) {
      options_.isRelocatable = truth == "true";
    } else if (const auto standard = valueOf({"-std", "--std"})) {
      takeStandard(*standard);
    } else if (const auto level = valueOf({"--optimize"});
               level || (word_ == "-O" && !words_.empty() && words_.front().size() == 1)) {
      options_.host.push_back("-O" + (level ? *level : takeWord()));
    } else if (const auto outputFolder = valueOf({"-odir", "--output-directory"})) {
      options_.outputFolder = *outputFolder;
    } else if (const auto system = valueOf({"-isystem", "--system-include"}, "-isystem")) {
      for (const std::string& item : pathsOf(*system)) takeIncludeFolder(item);
    } else if (const auto target = valueOf({"-MF", "-MT"})) {
      options_.dependencies.insert(options_.dependencies.end(), {name, *target});
    } else if (const auto folder = valueOf({"--include-path"}, "-I")) {
      for (const std::string& item : pathsOf(*folder)) takeIncludeFolder(item);
    } else if (const auto macro = valueOf({"--define-macro"}, "-D")) {
      for (const std::string& item : macrosOf(*macro)) options_.preprocessing.push_back("-D" + item);
    } else if (const auto undefined = valueOf({"--undefine-macro"}, "-U")) {
      for (const std::string& item : itemsOf(*undefined)) options_.preprocessing.push_back("-U" + item);
    } else if (const auto header = valueOf({"-include", "--pre-include"})) {
      for (const std::string& item : pathsOf(*header)) options_.preprocessing.push_back("-include" + item);
    } else if (const auto path = valueOf({"--library-path"}, "-L")) {
      for (const std::string& item : pathsOf(*path)) options_.inputs.push_back({"-L" + item});
    } else if (const auto library = valueOf({"--library"}, "-l")) {
      for (const std::string& item : itemsOf(*library)) takeLibrary(item);
    } else if (const auto language = valueOf({"--x"}, "-x")) {
      language_ = *language;
    } else if (const auto output = valueOf({"--output-file"}, "-o")) {
      options_.output = *output;
    } else {
      return false;
    }
    return true;
  }

  /// Clang warns of other things than the compiler that the program was written for, so no warning is an error.
  void takeForHost() {
    if (is({"-Werror", "--Werror"}) && !words_.empty() &&
        std::ranges::count(Names{"all-warnings", "cross-execution-space-call", "reorder", "deprecated-declarations"},
                           words_.front()) > 0)
      takeWord();
    if (word_.starts_with("-Werror") || word_.starts_with("--Werror")) return;
    if (word_.starts_with("-Wl,")) return options_.inputs.push_back({word_});
    if (word_ == "--shared") word_ = "-shared";
    if (!is({"-shared", "-pthread", "-w", "-pedantic", "-pipe", "-rdynamic", "-s", "-pg", "-pie", "-no-pie"}) &&
        word_.find_first_of("OgWfm") != 1 && !options_.passesUnknownOptions)
      throw Error(fmt::format("`heddle cc` does not know the option '{}'; see `heddle cc --help`", word_));
    options_.host.push_back(word_);
  }

  void insertFile(const std::string& path, std::string_view quotes) {
    std::ifstream file(path);
    if (!file || ++filesRead_ > 100) throw Error(fmt::format("cannot read the options in '{}'", path));
    const Words words = splitQuoted((std::ostringstream() << file.rdbuf()).str(), blanks, quotes);
    words_.insert(words_.begin(), words.begin(), words.end());
  }

  /// Heddle's headers need C++14, which takes nearly all earlier code.
  void takeStandard(const std::string& standard) {
    const std::size_t plus = standard.find("++");
    if (plus == std::string::npos) return;
    const std::string year = standard.substr(plus + 2);
    options_.standard = year == "17" || year == "1z" || year.starts_with('2') ? year : "14";
  }

  /// A vendor's own folder would hide Heddle's headers.
  void takeIncludeFolder(const std::filesystem::path& folder) {
    std::error_code unreadable;
    if (!exists(folder / "cuda_runtime.h", unreadable) && !exists(folder / "hip/hip_runtime.h", unreadable))
      options_.preprocessing.push_back("-I" + folder.native());
  }

  void takeLibrary(const std::string& library) {
    if (std::ranges::count(ignoredAlone, "-l" + library) > 0) return;
    if (std::ranges::any_of(standIns, [&](std::string_view name) { return library.starts_with(name); })) return;
    if (isOfAbsentLibrary(library)) return options_.absentLibraries.push_back(library);
    options_.inputs.push_back({"-l" + library});
  }

  std::deque<std::string> words_;
  std::string word_;
  std::string language_;
  unsigned filesRead_ = 0;
  CcOptions options_;
};

/// The one to emulate among those that a build names. Empty for the default.
std::string chooseArchitecture(const Words& architectures, bool isHip) {
  Words own;
  std::ranges::copy_if(architectures, std::back_inserter(own),
                       [&](const std::string& name) { return name.starts_with("gfx") == isHip; });
  if (own.empty() || std::ranges::count(own, defaultArchitecture(isHip)) > 0) return "";
  if (isHip) return own.front();
  // The newest that the emulator knows, or else the oldest.
  constexpr long newestKnown = 90;
  return *std::ranges::max_element(own, {}, [](const std::string& name) {
    const long capability = std::strtol(name.substr(std::string_view("sm_").size()).c_str(), nullptr, 10);
    return std::pair(capability <= newestKnown ? capability : -capability, name);
  });
}

}  // namespace

std::string defaultArchitecture(bool isHip) {
  const DeviceProfile device = profileFor(isHip ? Language::Hip : Language::Cuda);
  return isHip ? device.gcnArchitecture : fmt::format("sm_{}{}", device.majorVersion, device.minorVersion);
}

bool isOfAbsentLibrary(std::string_view name) {
  static constexpr std::array beginnings{"cudnn",     "cusolver",  "nccl",    "npp",      "nvjpeg",  "nvml",
                                         "nvidia-ml", "hipsolver", "rocblas", "rocfft",   "rocrand", "rocsolver",
                                         "rocsparse", "rccl",      "MIOpen",  "rocprim/", "cutlass/"};
  return std::ranges::any_of(beginnings, [&](std::string_view beginning) { return name.starts_with(beginning); });
}

Program targeted(Program program, const CcOptions& options) {
  const bool isHip = program.language() == Language::Hip;
  const std::string architecture = chooseArchitecture(options.architectures, isHip);
  if (!architecture.empty()) program.withBuildOption((isHip ? "--offload-arch=" : "-arch=") + architecture, "emulator");
  if (isHip && options.hasWideWaves) program.withBuildOption("-mwavefrontsize64", "emulator");
  return program;
}

CcOptions parseCcOptions(const Words& words, CcOptions options) { return CcParser(words, std::move(options)).parse(); }

}  // namespace heddle::dropin
