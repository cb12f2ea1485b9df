#include "front/header_lookups.hpp"

#include <llvm/ADT/StringExtras.h>

#include "common/tools.hpp"
#include "front/directives.hpp"
#include "front/source_kinds.hpp"

namespace heddle::compiler {
namespace {

namespace fs = std::filesystem;

/// The name in a leading "name" or <name>, or else nothing.
llvm::StringRef leadingName(llvm::StringRef text) {
  if (!text.starts_with("\"") && !text.starts_with("<")) return "";
  const std::size_t end = text.find(text.front() == '<' ? '>' : '"', 1);
  return end != llvm::StringRef::npos ? text.slice(1, end) : "";
}

fs::path folderOf(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

bool isInWord(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

class LookupFinder {
 public:
  explicit LookupFinder(const std::vector<fs::path>& searchFolders) : searchFolders_(searchFolders) {}

  void scan(const fs::path& file, llvm::StringRef text) {
    const SourceKind kind = sourceKindOf(file);
    if (kind != SourceKind::BuiltIn) includers_.insert(folderOf(file));
    for (const std::string& directive : directivesIn(text)) {
      llvm::StringRef rest = llvm::StringRef(directive).ltrim();
      if (rest.starts_with("include") || rest.starts_with("import")) {
        noteOperand(file, rest.drop_while(isInWord).ltrim());
        continue;
      }
      if (kind != SourceKind::BuiltIn) noteCandidates(rest);
      noteProbes(file, rest);
    }
  }

  /// Any literal in a directive may reach an `#include` or an `__has_include` through a macro.
  void noteCandidates(llvm::StringRef text) {
    for (; !text.empty(); text = text.drop_front()) {
      const llvm::StringRef name = leadingName(text);
      if (!name.empty() && name.find_first_of(" \t") == llvm::StringRef::npos) candidates_.insert(name.str());
    }
  }

  HeaderLookups finish(const std::map<std::string, std::string>& texts) {
    // The candidates are many, and serve only a result that can be cached.
    computesNames_ = computesNames_ && lookups_.isComplete;
    std::vector<fs::path> roots = searchFolders_;
    roots.insert(roots.end(), includers_.begin(), includers_.end());
    for (const auto& [file, unused] : texts) {
      lookups_.paths.insert(fs::absolute(file));
      // A macro may have built the name, which is then the end of the path that was found.
      for (const fs::path& root : roots) {
        if (computesNames_ && isInside(file, root))
          candidates_.insert(normalized(file).lexically_relative(normalized(root)));
      }
    }
    if (!computesNames_) return std::move(lookups_);
    for (const std::string& name : candidates_) {
      for (const fs::path& root : roots) note(root, name);
    }
    return std::move(lookups_);
  }

 private:
  /// Only a literal name outside a macro says for sure what `__has_include` asks for.
  void noteProbes(const fs::path& file, llvm::StringRef directive) {
    constexpr llvm::StringLiteral probe = "__has_include";
    const bool isUsers = sourceKindOf(file) != SourceKind::BuiltIn;
    const bool defines = directive.consume_front("define");
    if (defines) directive = directive.ltrim().drop_while(isInWord);
    for (std::size_t at = directive.find(probe); at != llvm::StringRef::npos; at = directive.find(probe, at + 1)) {
      llvm::StringRef operand = directive.substr(at).drop_while(isInWord).ltrim();
      const bool isCalled = operand.consume_front("(");
      if (isUsers && (defines || (isCalled && leadingName(operand.ltrim()).empty()))) lookups_.isComplete = false;
      if (isCalled) noteOperand(file, operand.ltrim());
    }
  }

  void noteOperand(const fs::path& file, llvm::StringRef operand) {
    const std::string name = leadingName(operand).str();
    const bool isUsers = sourceKindOf(file) != SourceKind::BuiltIn;
    if (name.empty()) {
      if (!isUsers) return;
      computesNames_ = true;
      return;
    }
    if (isUsers && operand.starts_with("\"")) note(folderOf(file), name);
    for (const fs::path& folder : searchFolders_) note(folder, name);
    if (!isUsers) return;
    note("/usr/local/include", name);
    for (const fs::path& prefix : clangInstallation().systemPrefixes()) note(prefix / "include", name);
  }

  void note(const fs::path& folder, const fs::path& name) {
    std::error_code absent;
    fs::path path = fs::absolute(folder / name);
    while (!fs::exists(path.parent_path(), absent)) path = path.parent_path();
    lookups_.paths.insert(path);
  }

  const std::vector<fs::path>& searchFolders_;
  std::set<fs::path> includers_;
  std::set<std::string> candidates_;
  bool computesNames_ = false;

  HeaderLookups lookups_;
};

}  // namespace

HeaderLookups findHeaderLookups(const std::map<std::string, std::string>& texts, const std::vector<std::string>& macros,
                                const std::vector<fs::path>& searchFolders) {
  LookupFinder finder(searchFolders);
  for (const std::string& macro : macros) finder.noteCandidates(macro);
  for (const auto& [file, text] : texts) finder.scan(file, text);
  return finder.finish(texts);
}

}  // namespace heddle::compiler
