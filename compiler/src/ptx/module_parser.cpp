#include "ptx/module_parser.hpp"

#include <bit>
#include <filesystem>
#include <limits>

#include "ptx/scanner.hpp"

namespace heddle::compiler::ptx {
namespace {

constexpr std::uint64_t largestNumber = std::numeric_limits<std::int32_t>::max();

/// For NVIDIA's assembler a CR ends no line, so the first comment of such a module hides all that follows.
bool endsLinesWithCr(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(std::string_view(" \t\r\n\0", 5)) + 1);
  return text.find('\r') != std::string_view::npos && text.find('\n') == std::string_view::npos;
}

class ModuleParser {
 public:
  explicit ModuleParser(std::string_view text) : text_(text), scanner_(text) {}

  Module run() try {
    if (endsLinesWithCr(text_)) throw Invalid("the lines of the PTX end with CR; end them with LF or CRLF");
    scanner_.take("\xEF\xBB\xBF");
    if (scanner_.takeDirective("heddle_image"))
      throw Invalid("this is no PTX, but source that Heddle's nvcc has packed for a program to load; name the source");
    if (!scanner_.takeDirective("version")) scanner_.fail("'.version'");
    // Before this version addresses were as wide as the host's.
    hasWideAddresses_ = std::bit_cast<double>(scanner_.scalar().bits) < 2.3;
    // Tools that write a module as a C string leave its NUL in the file.
    while (scanner_.skipSpace().find_first_not_of('\0') != std::string_view::npos) declaration();
    if (!hasWideAddresses_) throw Invalid("the emulator does not support PTX without '.address_size 64'");
    return std::move(module_);
  } catch (Invalid& problem) {
    problem.line = scanner_.line();
    throw;
  }

 private:
  void declaration() {
    if (scanner_.take(";")) return;
    std::string kind = scanner_.modifier();
    static const std::map<std::string, Linkage> linkages{{"visible", Linkage::Visible},
                                                         {"weak", Linkage::Weak},
                                                         {"common", Linkage::Weak},
                                                         {"extern", Linkage::External}};
    const Linkage linkage = linkages.contains(kind) ? linkages.at(kind) : Linkage::Internal;
    if (linkage != Linkage::Internal) kind = scanner_.modifier();
    if (kind == "entry" || kind == "func") return function({.linkage = linkage, .isKernel = kind == "entry"});
    if (kind != "global" && kind != "const" && kind != "shared") return directive(kind);
    const Variable typed = parseType(scanner_, kind);
    do module_.variables.emplace_back(parseDeclarator(scanner_, typed), linkage);
    while (scanner_.take(","));
    scanner_.expect(";");
  }

  void directive(const std::string& kind) {
    if (kind == "target") {
      do {
        if (scanner_.name() == "map_f64_to_f32" && scanner_.skipSpace().find(".f64") != std::string_view::npos)
          throw Invalid("the emulator does not support doubles under 'map_f64_to_f32'");
      } while (scanner_.take(","));
    } else if (kind == "address_size") {
      hasWideAddresses_ = scanner_.number(64) == 64;
      if (!hasWideAddresses_) throw Invalid("the emulator supports only PTX with addresses of 64 bits");
    } else if (kind == "file") {
      file();
    } else if (kind == "section" || kind == "pragma") {
      scanner_.skipPast(kind == "section" ? "}" : ";");
    } else if (kind == "alias") {
      const std::string name = scanner_.name();
      scanner_.expect(",");
      module_.aliases[name] = scanner_.name();
    } else {
      refuseDirective(kind);
    }
  }

  /// A folder may stand before the name, and a time and a size after it.
  void file() {
    std::string& path = module_.files[scanner_.number(largestNumber)];
    path = scanner_.quoted();
    if (scanner_.skipSpace().starts_with('"')) path = std::filesystem::path(path) / scanner_.quoted();
    while (scanner_.take(",")) scanner_.expression();
  }

  std::vector<Variable> parameters() {
    std::vector<Variable> all;
    if (!scanner_.take("(") || scanner_.take(")")) return all;
    do {
      const bool isRegister = scanner_.takeDirective("reg");
      if (!isRegister && !scanner_.takeDirective("param")) scanner_.fail("'.param'");
      all.push_back(parseDeclarator(scanner_, parseType(scanner_, isRegister ? "reg" : "param")));
    } while (scanner_.take(","));
    scanner_.expect(")");
    return all;
  }

  void function(Function function) {
    function.results = parameters();
    function.name = scanner_.name();
    function.line = scanner_.line();
    function.parameters = parameters();
    while (scanner_.skipSpace().starts_with('.')) {
      if (scanner_.takeDirective("pragma")) {
        scanner_.skipPast(";");
        continue;
      }
      std::vector<std::uint64_t>& numbers = function.directives[scanner_.modifier()];
      while (numbers.empty() ? scanner_.isAtNumber() : scanner_.take(","))
        numbers.push_back(scanner_.number(largestNumber));
    }
    if (scanner_.take("{")) {
      body(function);
    } else {
      scanner_.expect(";");
    }
    module_.functions.push_back(std::move(function));
  }

  /// After its opening brace.
  void body(Function& function) {
    function.body = {OpenScope{}};
    for (std::size_t depth = 1; depth > 0;) {
      const std::string_view rest = scanner_.skipSpace();
      if (rest.empty()) scanner_.fail("the '}' of '" + function.name + "'");
      if (rest.starts_with('{')) ++depth;
      if (rest.starts_with('}')) --depth;
      parseStatement(scanner_, function.body);
    }
  }

  std::string_view text_;
  Scanner scanner_;
  Module module_;
  bool hasWideAddresses_ = false;
};

}  // namespace

Module parseModule(std::string_view text) { return ModuleParser(text).run(); }

}  // namespace heddle::compiler::ptx
