// Compiles a file whose host code may not compile here: it edits an overlay of the source by Clang's diagnostics, and
// tries again.

#include "front/source_repair.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <fmt/format.h>
#include <map>
#include <set>
#include <utility>

#include "common/refusal.hpp"
#include "front/declarations.hpp"
#include "front/launch_syntax.hpp"
#include "front/source_kinds.hpp"

namespace heddle::compiler {
namespace {

constexpr unsigned maxRounds = 64;
constexpr std::size_t maxErrorsShown = 20;

using protocol::SourceLocation;

struct ClangError : Diagnostic {
  std::string text;  ///< As Clang showed it, with its notes and the lines of source.
};

/// The errors that have a place in the source. The log only supplies the text to show for each.
std::vector<ClangError> errorsAmong(const std::vector<Diagnostic>& diagnostics, llvm::StringRef log) {
  // Clang's last line counts the diagnostics.
  const std::string lines = "\n" + log.rtrim().rsplit('\n').first.str() + "\n";
  std::vector<ClangError> errors;
  std::size_t cursor = 0;
  bool isInError = false;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.locations.empty()) continue;
    std::optional<std::size_t> start;
    for (const SourceLocation& place : diagnostic.locations) {
      const std::size_t at = lines.find(fmt::format("\n{}:{}:{}: ", place.file, place.line, place.column), cursor);
      if (at != std::string::npos) cursor = at + 1;
      if (!start) start = cursor;
    }
    if (isInError) errors.back().text.resize(errors.back().text.size() - (lines.size() - *start));
    isInError = diagnostic.isError();
    if (isInError) errors.push_back({diagnostic, lines.substr(*start)});
  }
  return errors;
}

/// Clang words what the emulator lacks as the program's mistake. Its serialized diagnostics have no ids to go by.
std::string noteOn(const ClangError& error) {
  for (const auto& [pattern, feature] :
       {std::pair{"^reference to __global__ function .* in __(global|device)__", "launches from kernels"},
        {"^invalid (in|out)put constraint '[=+&]*[vsa]' in asm", "AMD's assembly"},
        {"^invalid input constraint 'C' in asm", "a string as an operand of an asm statement"},
        {"^(use of undeclared identifier|unknown type name) "
         "'(cu|hip|CU|HIP)(blas|rand|fft|sparse|BLAS|RAND|FFT|SPARSE)",
         "this part of the library"},
        {"^use of undeclared identifier '__builtin_amdgcn", "this built-in of AMD's"}}) {
    if (llvm::Regex(pattern).match(error.message))
      return fmt::format("note: the emulator does not support {}\n", feature);
  }
  for (const auto& [pattern, demand] :
       {std::pair{"^out-of-line definition of .* does not match|function .* cannot overload __(host|device)__",
                  "a function's definition to repeat the __host__ and __device__ of its declaration"},
        {"^reference to __host__ function .* in __host__ __device__",
         "a call of a host function from a __host__ __device__ one to be under #ifndef __CUDA_ARCH__"},
        {"^expected a for, while, or do-while loop to follow '#pragma", "a loop right after #pragma unroll"},
        {"^variable-sized object may not be initialized", "an array with an initializer to have a constant size"}}) {
    if (llvm::Regex(pattern).match(error.message)) return fmt::format("note: unlike nvcc, Heddle needs {}\n", demand);
  }
  const bool lacksTemplates = llvm::Regex("^'(thrust|cub|cuda)/.*' file not found").match(error.message);
  return lacksTemplates ? "note: install libthrust-dev, libcub-dev and libcu++-dev, or name CCCL's folder with -I\n"
                        : "";
}

std::size_t offsetOf(const std::string& text, const SourceLocation& place) {
  std::size_t start = 0;
  for (unsigned line = 1; line < place.line && start < text.size(); ++line) start = afterLine(text, start);
  return std::min(start + place.column - 1, text.size());
}

/// Blanks the range, but for its line breaks and directives, so that all else keeps its line and its meaning.
std::string blanked(const std::string& text, std::size_t begin, std::size_t end) {
  std::string blank;
  for (std::size_t at = begin; at < end;) {
    const llvm::StringRef before = llvm::StringRef(text).take_front(at).rtrim(" \t");
    const bool startsLine = !before.empty() && endsLine(before.back());
    const std::size_t kept = startsLine ? std::min(directiveEnd(text, at).value_or(at), end) : at;
    if (kept > at) {
      blank += text.substr(at, kept - at);
      at = kept;
    } else {
      blank += endsLine(text[at]) ? text[at] : ' ';
      ++at;
    }
  }
  return blank;
}

class Repairer {
 public:
  Repairer(Clang& clang, bool isStrict) : clang_(clang), isStrict_(isStrict) {}

  RepairedCompile run() {
    for (unsigned round = 0; round < maxRounds; ++round) {
      const ToolResult result = clang_.compile();
      if (result.succeeded)
        return {missingHeaders_ + leftOutNote() + result.log,
                missingHeaders_ + firstErrors_,
                functionsLeftOut_,
                !firstErrors_.empty(),
                !supplied_.empty(),
                skipsConstructors_,
                respellsAlignments_};
      const std::vector<ClangError> errors = errorsAmong(clang_.diagnostics(), result.log);
      // An error with no place in the source is about the command line.
      if (errors.empty()) throw Refusal(result.log, protocol::Cause::BuildOption);
      if (!isStrict_ && supplyMissingHeader(errors.back())) continue;
      if (joinLaunchBrackets(errors)) continue;
      if (!repair(errors)) break;
    }
    throw Refusal(missingHeaders_ + firstErrors_, protocol::Cause::Diagnostics);
  }

 private:
  struct Edit {
    std::size_t end;
    std::string replacement;
  };

  [[nodiscard]] std::string leftOutNote() const {
    if (leftOutCount_ == 0) return "";
    return firstLeftOut_ + (leftOutCount_ > 1 ? fmt::format(" (and in {} more places)\n", leftOutCount_ - 1) : "\n");
  }

  static std::string spell(const SourceLocation& place) { return place.file + ":" + std::to_string(place.line); }

  /// The serialized diagnostics have no ids. Of the fatal ones, only a missing header's begins with a quoted argument,
  /// which is its name after any macros.
  bool supplyMissingHeader(const ClangError& error) {
    llvm::StringRef message = error.message;
    if (error.level != Diagnostic::Level::Fatal || !message.consume_front("'")) return false;
    if (!supplied_.insert(error.text).second) return false;
    clang_.supplyEmptyHeader(message.rsplit('\'').first.str(), error.locations.front().file);
    missingHeaders_ += spell(error.locations.front()) + ": warning: " + error.message +
                       ", so it is taken as empty; if a kernel needs it, add its folder with -I\n";
    return true;
  }

  /// It comes before the other repairs, since a launch that does not parse causes further errors.
  bool joinLaunchBrackets(const std::vector<ClangError>& errors) {
    bool hasEdited = false;
    for (const ClangError& error : errors) {
      for (const SourceLocation& place : error.locations) {
        if (clang_.isOpenCl() || !isEditable(place) || !joined_.insert(place.file).second) continue;
        std::string& text = clang_.text(place.file);
        const std::string before = std::exchange(text, withLaunchBracketsJoined(text));
        hasEdited = hasEdited || text != before;
      }
    }
    return hasEdited;
  }

  bool repair(const std::vector<ClangError>& errors) {
    edits_.clear();
    std::string shown;
    std::string inInstanceName;
    std::size_t count = 0;
    bool repairable = true;
    for (const ClangError& error : errors) {
      if (unfoldShift(error) || escapePercents(error) || skipConstructor(error) || respellAlignment(error)) continue;
      if (++count <= maxErrorsShown) shown += error.text + noteOn(error);
      if (repairable && !leavesDeviceCodeOut_ && error.locations.front().file == instanceNamesFile)
        inInstanceName = error.text;
      repairable = repairable && !isStrict_ && leaveOut(error);
    }
    if (count > maxErrorsShown) shown += "and " + std::to_string(count - maxErrorsShown) + " more errors\n";
    // If only an instance's name is in the way, the errors of the host code would hide that.
    if (firstErrors_.empty()) firstErrors_ = inInstanceName.empty() ? shown : inInstanceName;
    for (auto& [file, edits] : edits_) {
      std::string& text = clang_.text(file);
      std::size_t untouched = text.size();
      for (const auto& [begin, edit] : llvm::reverse(edits)) {
        if (edit.end > untouched) continue;
        text.replace(begin, edit.end - begin, edit.replacement);
        untouched = begin;
      }
    }
    return repairable;
  }

  /// Clang folds a constant shift that is too far into an undefined value. With a count that it cannot see through, the
  /// shift reaches the native stage, and clamps like any other.
  bool unfoldShift(const ClangError& error) {
    if (error.flag != "shift-count-overflow" && error.flag != "shift-count-negative") return false;
    return llvm::any_of(error.locations, [&](const SourceLocation& place) {
      if (!isEditable(place)) return false;
      const std::string& text = clang_.text(place.file);
      const std::size_t at = offsetOf(text, place);
      const llvm::StringRef rest = llvm::StringRef(text).substr(at);
      if (!rest.starts_with("<<") && !rest.starts_with(">>")) return false;
      const std::size_t count = at + (rest.substr(2).starts_with("=") ? 3 : 2);
      edits_[place.file][count] = {count, "__heddle_opaque_zero()+"};
      return true;
    });
  }

  /// nvcc takes `%laneid` in an asm statement, where Clang wants `%%laneid`. Clang stops at a statement's first, so
  /// the rest of its string literals are mended too.
  bool escapePercents(const ClangError& error) {
    if (error.message != "invalid % escape in inline assembly string" &&
        error.message != "invalid operand number in inline asm string")
      return false;
    const auto place = llvm::find_if(llvm::reverse(error.locations), [&](const SourceLocation& one) {
      if (!isInFile(one)) return false;
      const llvm::StringRef text = clang_.text(one.file);
      const llvm::StringRef line = text.substr(offsetOf(text.str(), {one.file, one.line, 1}), one.column);
      return line.count('"') % 2 == 1 && line.rsplit('"').second.contains('%');
    });
    if (place == error.locations.rend()) return false;
    const std::string& text = clang_.text(place->file);
    bool isInLiteral = true;
    bool hasEdited = false;
    for (std::size_t at = text.rfind('"', offsetOf(text, *place)) + 1; at + 1 < text.size(); ++at) {
      if (!isInLiteral && llvm::StringRef(":;").contains(text[at])) break;
      if (text[at] == '"') isInLiteral = !isInLiteral;
      if (isInLiteral && text[at] == '%' && (llvm::isAlpha(text[at + 1]) || text[at + 1] == '_')) {
        edits_[place->file][at] = {at, "%"};
        hasEdited = true;
      }
      if (isInLiteral && (text[at] == '\\' || text.compare(at, 2, "%%") == 0)) ++at;
    }
    return hasEdited;
  }

  /// nvcc does not run the constructor of a `__shared__` variable, and Clang refuses to have one. So `__shared__ T x;`
  /// becomes a typedef of its type, a union that holds one and constructs nothing, and a reference to that.
  bool skipConstructor(const ClangError& error) {
    const SourceLocation& place = error.locations.front();
    if (error.message != "initialization is not supported for __shared__ variables" || !isInFile(place)) return false;
    const llvm::StringRef text = clang_.text(place.file);
    const std::size_t at = offsetOf(text.str(), place);
    llvm::SmallVector<llvm::StringRef> declarator;
    llvm::SmallVector<llvm::StringRef> specifiers;
    const std::size_t start = text.take_front(at).find_last_of(";{}") + 1;
    if (!llvm::Regex("^([[:alnum:]_]+)([[:space:]]*\\[[^;=]*])?[[:space:]]*[,;]").match(text.substr(at), &declarator) ||
        !llvm::Regex("^.*[^[:alnum:]_]((static[[:space:]]+)__shared__)|^.*(__shared__([[:space:]]+static)?)")
             .match(text.slice(start, at), &specifiers))
      return false;
    auto& edits = edits_[place.file];
    const llvm::StringRef keywords = specifiers[1].empty() ? specifiers[3] : specifiers[1];
    const std::size_t first = keywords.begin() - text.begin();
    edits[first] = {first + keywords.size(), "typedef"};
    const std::string name = declarator[1].str();
    if (!edits.try_emplace(at, Edit{at + name.size(), name + "_type"}).second) return true;
    const std::size_t end = text.find(';', at) + 1;
    edits.try_emplace(end, Edit{end, ""}).first->second.replacement += fmt::format(
        " __shared__ __heddle::Unconstructed<{0}_type> {0}_storage; constexpr auto& {0} = {0}_storage.value;", name);
    return skipsConstructors_ = true;
  }

  /// nvcc takes `__shared__ alignas(16)`. After an attribute, Clang takes only C's spelling.
  bool respellAlignment(const ClangError& error) {
    constexpr llvm::StringLiteral keyword = "alignas";
    if (error.message != "an attribute list cannot appear here" &&
        error.message != "'alignas' attribute cannot be applied to types")
      return false;
    return llvm::any_of(error.locations, [&](const SourceLocation& place) {
      if (!isInFile(place)) return false;
      const llvm::StringRef text = clang_.text(place.file);
      const std::size_t at = offsetOf(text.str(), place);
      if (!text.substr(at).starts_with(keyword)) return false;
      edits_[place.file][at] = {at + keyword.size(), "_Alignas"};
      return respellsAlignments_ = true;
    });
  }

  /// Clang has places such as "<command line>" and "<scratch space>" too.
  static bool isInFile(const SourceLocation& place) { return !place.file.starts_with('<'); }
  static bool isEditable(const SourceLocation& place) {
    return isInFile(place) && sourceKindOf(place.file) == SourceKind::User;
  }

  bool leaveOut(const ClangError& error) {
    const auto place = llvm::find_if(error.locations, isEditable);
    if (place == error.locations.end()) return false;
    const std::string& text = clang_.text(place->file);
    const std::size_t at = offsetOf(text, *place);
    const std::optional<Declaration> found = declarationAt(text, at);
    if (!found) return false;

    const llvm::StringRef head = llvm::StringRef(text).slice(found->begin, found->body.value_or(found->end));
    const bool isKernel = llvm::Regex("__global__|HEDDLE_KERNEL|(^|[^[:alnum:]_])(__)?kernel[[:space:]]").match(head);
    const bool isDeviceCode = isKernel || clang_.isOpenCl() || llvm::Regex("__device__|__constant__").match(head);
    // An error in device code is the user's to fix, unless a missing header may have caused it.
    if (isDeviceCode && supplied_.empty() && !clang_.mayLeaveOutKernels()) return false;
    leavesDeviceCodeOut_ = leavesDeviceCodeOut_ || isDeviceCode;

    const std::string stub = (unbuiltFunction + "();").str();
    const std::size_t inside = found->body.value_or(text.size()) + 1;
    Edit edit;
    std::size_t begin = found->begin;
    if (at >= inside && text.compare(inside, stub.size(), stub) != 0) {
      begin = inside;
      edit = {found->end - 1, stub + blanked(text, inside, found->end - 1)};
    } else if (const std::string name = isKernel ? nameOfKernel(head) : ""; !name.empty() && at < inside) {
      // The kernel keeps its name, so that asking for it gives the error.
      edit = {found->end,
              fmt::format("__global__ void {}() {{ {} }}", name, stub) + blanked(text, found->begin, found->end)};
    } else if (isKernel || llvm::Regex("^template.*(struct|class)[[:space:]]+[[:alnum:]_:]+[[:space:]]*<")
                               .match(head.split('{').first)) {
      // Never drop a kernel, nor a class's specialisation: a kernel would silently use the primary template instead.
      return false;
    } else {
      if (isDeviceCode || head.contains("constexpr")) noteFunctionsIn(head.split('{').first);
      edit = {found->end, blanked(text, found->begin, found->end)};
    }
    if (edits_[place->file].insert_or_assign(begin, edit).second) {
      if (leftOutCount_++ == 0)
        firstLeftOut_ = spell(*place) + ": warning: code that does not compile is left out: " + error.message;
    }
    return true;
  }

  /// Empty unless it is the definition of a CUDA kernel, and no specialisation.
  static std::string nameOfKernel(llvm::StringRef head) {
    static const llvm::Regex named("(^|[^[:alnum:]_:])([[:alpha:]][[:alnum:]_]*)[[:space:]]*\\(");
    llvm::SmallVector<llvm::StringRef> parts;
    const bool isNamed = named.match(head.split("__global__").second, &parts);
    return isNamed && !llvm::Regex("template[[:space:]]*<[[:space:]]*>").match(head) && !head.contains(';')
               ? parts[2].str()
               : "";
  }

  void noteFunctionsIn(llvm::StringRef code) {
    static const llvm::Regex called("([[:alpha:]_][[:alnum:]_]*)[[:space:]]*[(<]");
    if (code.contains("operator")) functionsLeftOut_.insert("operator");
    for (llvm::SmallVector<llvm::StringRef> parts; called.match(code, &parts);
         code = code.substr(parts[0].end() - code.begin())) {
      functionsLeftOut_.insert(parts[1].str());
    }
  }

  Clang& clang_;
  bool isStrict_;
  bool leavesDeviceCodeOut_ = false;
  bool skipsConstructors_ = false;
  bool respellsAlignments_ = false;
  std::set<std::string> functionsLeftOut_;
  std::set<std::string> supplied_;
  std::set<std::string> joined_;
  std::map<std::string, std::map<std::size_t, Edit>> edits_;
  std::string missingHeaders_;
  std::string firstLeftOut_;
  unsigned leftOutCount_ = 0;
  std::string firstErrors_;
};

}  // namespace

RepairedCompile compileWithRepairs(Clang& clang, bool isStrict) { return Repairer(clang, isStrict).run(); }

}  // namespace heddle::compiler
