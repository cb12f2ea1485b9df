#include "front/clang.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <cstdlib>
#include <set>

#include <fmt/format.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/YAMLParser.h>
#include "common/refusal.hpp"
#include "cuda_dialect.hpp"
#include "front/source_kinds.hpp"

namespace heddle::compiler {
namespace {

namespace fs = std::filesystem;

// Clang's driver wants its input on the disk, whatever the overlay says. This file stands in for a source in memory.
constexpr const char* standInName = "stand-in";

// This folder exists only in the overlay.
constexpr const char* missingHeaderFolder = "/heddle-missing-headers";

// -O0 would drop the bodies of C99 inline functions.
constexpr const char* commonOptions =
    "-O1 -funroll-loops -fno-strict-aliasing -ffp-contract=on -fno-builtin-printf -ferror-limit=0 "
    "-fno-color-diagnostics "
    "-fno-crash-diagnostics "
    "-Xclang -sys-header-deps -Wno-unknown-pragmas -Wno-unused-command-line-argument --cuda-path=/nonexistent "
    "-nogpulib";

constexpr const char* cppOptions = "-x c++ -std=gnu++20 -DHEDDLE_WITH_KERNELS -include heddle_cpp.h";

constexpr const char* openClOptions =
    "-x cl --target=nvptx64-unknown-nvidiacl -cl-std=CL1.2 -Xclang -fpreserve-vec3-type -nostdlibinc "
    "-Xclang -cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+cl_khr_byte_addressable_store,"
    "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,"
    "+cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,"
    "+cl_khr_fp16,+cl_khr_3d_image_writes,+__opencl_c_3d_image_writes,+__opencl_c_images,+__opencl_c_read_write_images,"
    "+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst,"
    "+cl_clang_storage_class_specifiers -D__IMAGE_SUPPORT__=1 -U__NVPTX__ -U__PTX__ -include heddle_opencl.h";

// PTX's version is pinned, so that an installed toolkit changes nothing.
constexpr const char* cudaOptions =
    "-x cuda --cuda-device-only --cuda-feature=+ptx80 --cuda-noopt-device-debug -std=gnu++17 "
    "-Werror=shift-count-overflow -Werror=shift-count-negative -fmacro-backtrace-limit=0";

const llvm::Regex passedOptions(
    "^(-w|-W[a-z][a-z0-9=+-]*|-cl-single-precision-constant|-cl-uniform-work-group-size|-cl-std=[A-Za-z0-9.+]+|-?-std=["
    "a-z0-9+]+)$");

// These options allow a compiler to be less exact or to tune its code, and the emulator does neither.
const llvm::Regex ignoredOptions(
    "^(-O[0-3s]?|-g|-G|-lineinfo|-cl-(opt-disable|mad-enable|no-signed-zeros|unsafe-math-optimizations|finite-math-"
    "only|"
    "denorms-are-zero|strict-aliasing|fp32-correctly-rounded-divide-sqrt|kernel-arg-info|no-"
    "subgroup-ifp|nv-.*)"
    "|"
    "-?-use_fast_math|-ffast-math|-?-(arch|gpu-architecture|offload-arch|maxrregcount)=.*|-mwavefrontsize64|--expt-.*|-"
    "-extended-lambda)"
    "$");

std::string underName(llvm::StringRef text, const std::string& name) {
  text.consume_front("\xEF\xBB\xBF");
  std::string named;
  llvm::raw_string_ostream(named).write_escaped(name);
  return "#line 1 \"" + named + "\"\n" + text.str();
}

std::vector<std::string> wordsOfRule(llvm::StringRef rule) {
  std::vector<std::string> words(1);
  while (!rule.empty()) {
    if (rule.consume_front("\\\n") || rule.consume_front(" ") || rule.consume_front("\n")) {
      if (!words.back().empty()) words.emplace_back();
      continue;
    }
    if (rule.starts_with("\\ ") || rule.starts_with("\\#") || rule.starts_with("$$")) rule = rule.drop_front();
    words.back() += rule.front();
    rule = rule.drop_front();
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace

Clang::Clang(const protocol::FrontRequest& request, const protocol::Unit& unit, fs::path folder)
    : dialect_(request.dialect),
      unit_(unit),
      folder_(std::move(folder)),
      source_(unit.path),
      words_{clangInstallation().program()} {
  // The overlay is keyed by real paths. Clang would follow $PWD, which may lead through a symbolic link, and miss it.
  unsetenv("PWD");
  const char* ofDialect = std::array{openClOptions, cudaOptions, cppOptions}.at(static_cast<std::size_t>(dialect_));
  for (const char* options : {unoptimisedIrOptions.data(), commonOptions, ofDialect}) {
    for (const llvm::StringRef word : llvm::split(options, ' ')) words_.push_back(word.str());
  }
  if (dialect_ == protocol::Dialect::Cuda) {
    words_.push_back("--cuda-gpu-arch=" + request.ptxArchitecture);
    words_.insert(words_.end(), cudaDialectOptions.begin(), cudaDialectOptions.end());
  }
  if (!isOpenCl()) llvm::append_range(words_, clangInstallation().includeOptions());
  for (const std::string& macro : request.macros) words_.push_back("-D" + macro);
  // Clang would warn of enabling these extensions, which it knows only from OpenCL C 2.0 on.
  if (unit.text.find("cl_khr_subgroup") != std::string::npos) words_.emplace_back("-Wno-ignored-pragmas");
  // Parsing this header would slow down every kernel that cannot use it.
  if (isOpenCl() && llvm::Regex("image|include").match(unit.text + llvm::join(unit.options, " ")))
    words_.insert(words_.end(), {"-include", "heddle_images.h"});
  addUserOptions(unit.options);
  for (const char* variable : protocol::includeVariables) {
    const std::string folders = llvm::sys::Process::GetEnv(variable).value_or("");
    if (folders.empty()) continue;
    for (const llvm::StringRef entry : llvm::split(folders, ':'))
      searchFolders_.emplace_back(entry.empty() ? "." : entry.str());
  }
  llvm::append_range(words_, std::array<std::string, 3>{"-MD", "-MF", folder_ / "rule"});
  // Source repair tells a missing header by its being fatal.
  words_.emplace_back("-Wno-fatal-errors");
  // Clang would take such a path for an option or a response file.
  if (unit.path.starts_with('-') || unit.path.starts_with('@')) source_ = "." / source_;
  words_.insert(words_.end(), {"-isystem", includeFolder(), "-idirafter", missingHeaderFolder, "-Xclang",
                               "-header-include-file", "-Xclang", folder_ / "headers", "-ivfsoverlay",
                               folder_ / "overlay", "-serialize-diagnostics", folder_ / "diagnostics", "-o", output()});
  if (fs::is_regular_file(source_)) {
    words_.push_back(source_);
  } else {
    words_.insert(words_.end(),
                  {"-iquote", source_.has_parent_path() ? source_.parent_path() : ".", folder_ / standInName});
  }
  for (const auto& [path, text] : unit.headers) overlay_[normalized(path)] = text;
  overlay_[normalized(source_)] = unit.text;
}

void Clang::addUserOptions(const std::vector<std::string>& options) {
  for (std::size_t i = 0; i < options.size(); ++i) {
    std::string option = options[i];
    const bool takesValue = option.starts_with("-D") || option.starts_with("-U") || option.starts_with("-I");
    if (takesValue && option.size() == 2) {
      if (++i == options.size() || options[i].empty())
        throw Refusal("the build option " + option + " needs a value", protocol::Cause::BuildOption);
      option += options[i];
    }
    if (option.starts_with("-I")) searchFolders_.emplace_back(option.substr(2));
    if (takesValue || option.starts_with("-include") || passedOptions.match(option)) {
      words_.push_back(option);
    } else if (option == "-fonly-held-headers") {
      seesOnlyHeldHeaders_ = true;
      // Clang crashes unless it can see the working folder.
      overlay_.try_emplace(normalized(".heddle"));
    } else if (option == "-fleave-out-broken-kernels") {
      mayLeaveOutKernels_ = true;
    } else if (option == "-fflush-denormals") {
      flushesDenormals_ = true;
    } else if (option == "-cl-fast-relaxed-math") {
      words_.emplace_back("-D__FAST_RELAXED_MATH__=1");
    } else if (!ignoredOptions.match(option)) {
      throw Refusal("the emulator does not know the build option '" + option +
                        "'; it takes -D, -U, -I, -w, -W..., -std= and OpenCL's -cl-... options",
                    protocol::Cause::BuildOption);
    }
  }
}

std::string& Clang::text(const std::string& path) {
  const auto entry = overlay_.find(normalized(path));
  return entry != overlay_.end() ? entry->second : overlay_[normalized(path)] = readFile(path);
}

void Clang::supplyEmptyHeader(const std::string& name, const std::string& includer) {
  overlay_.try_emplace(normalized(fs::path(includer).parent_path() / name));
  overlay_.try_emplace(normalized(fs::path(missingHeaderFolder) / name));
}

std::string Clang::writeOverlay() const {
  llvm::vfs::YAMLVFSWriter writer;
  writer.setUseExternalNames(false);
  unsigned number = 0;
  for (const auto& [path, text] : overlay_) {
    const fs::path copy = folder_ / ("text-" + std::to_string(number++));
    writeFile(copy, text);
    writer.addFileMapping(path.native(), copy.native());
  }
  std::string yaml;
  llvm::raw_string_ostream stream(yaml);
  writer.write(stream);
  if (!seesOnlyHeldHeaders_) return yaml;

  // The writer cannot remap a folder, which here hides every file but the system's, Heddle's and this compile's.
  std::vector<fs::path> seen{"/lib", clangInstallation().prefix() / "lib", includeFolder(), folder_};
  for (const fs::path& prefix : clangInstallation().systemPrefixes())
    seen.insert(seen.end(), {prefix / "include", prefix / "lib"});
  std::string folders;
  for (const fs::path& folder : seen)
    folders += fmt::format(R"(, {{'type': 'directory-remap', 'name': "{0}", 'external-contents': "{0}"}})",
                           llvm::yaml::escape(normalized(folder).native()));
  return yaml.substr(0, yaml.rfind(']')) + folders + "], 'redirecting-with': 'redirect-only'}";
}

ToolResult Clang::compile() {
  writeFile(folder_ / "overlay", writeOverlay());
  writeFile(folder_ / "headers", "");
  fs::remove(folder_ / "diagnostics");
  if (words_.back() != source_) writeFile(folder_ / standInName, underName(text(source_), source_));
  return runTool(words_, folder_);
}

std::vector<Diagnostic> Clang::diagnostics() const {
  // Clang writes none if it stops at its options.
  const fs::path file = folder_ / "diagnostics";
  return parseDiagnostics(fs::exists(file) ? readFile(file) : "");
}

std::set<std::string> Clang::headersRead() const {
  std::set<std::string> headers;
  const std::string list = readFile(folder_ / "headers");
  for (const llvm::StringRef line : llvm::split(list, '\n')) {
    std::string path;  // Clang writes a backslash before each backslash and quote.
    for (std::size_t i = 0; i < line.size(); ++i) path += line[line[i] == '\\' && i + 1 < line.size() ? ++i : i];
    if (!path.empty()) headers.insert(path);
  }
  return headers;
}

bool Clang::mayLeaveOutKernels() const {
  return mayLeaveOutKernels_ || headersRead().contains(includeFolder() / "heddle_cuda/absent_library.h");
}

protocol::Headers Clang::ownHeaders() const {
  std::set<std::string> paths = headersRead();
  // The rule for make also has the files that `__has_include` found.
  for (const std::string& path : wordsOfRule(readFile(folder_ / "rule"))) {
    if (!isInside(path, folder_) && normalized(path) != normalized(source_)) paths.insert(path);
  }
  protocol::Headers own;
  for (const std::string& path : paths) {
    if (sourceKindOf(path) == SourceKind::User && fs::is_regular_file(path) &&
        !unit_.headers.contains(fs::path(path).lexically_normal()))
      own[path] = readFile(path);
  }
  return own;
}

HeaderLookups Clang::lookups() const {
  std::map<std::string, std::string> texts{{source_, unit_.text}};
  for (const std::string& path : headersRead()) {
    // The file itself counts, not the overlay's repair of it. One that the unit holds is on no disk.
    const auto held = overlay_.find(normalized(path));
    const bool isOnDisk = fs::is_regular_file(path) && !unit_.headers.contains(fs::path(path).lexically_normal());
    texts.try_emplace(path, isOnDisk || held == overlay_.end() ? readFile(path) : held->second);
  }
  std::vector<std::string> macros;
  for (const std::string& word : words_) {
    if (word.starts_with("-D")) macros.push_back(word);
    // Clang looks for this header in the working folder first.
    if (word.starts_with("-include") && word != "-include")
      texts["<options>"] += "#include \"" + word.substr(std::strlen("-include")) + "\"\n";
  }
  return findHeaderLookups(texts, macros, searchFolders_);
}

}  // namespace heddle::compiler
