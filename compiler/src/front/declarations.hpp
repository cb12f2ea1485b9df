#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace heddle::compiler {

/// A declaration at namespace scope, as offsets into its file.
struct Declaration {
  std::size_t begin;
  std::size_t end;
  std::optional<std::size_t> body;  ///< The opening brace, if it is a function's definition.
};

/// Finds the declaration around an offset by its brackets alone, since the file may be one that does not compile.
std::optional<Declaration> declarationAt(std::string_view text, std::size_t offset);

/// Whether it has the body of a kernel that is a template, even if nothing names an instance.
bool definesKernelTemplate(std::string_view text);

/// As for Clang, a line ends with LF, CRLF or CR.
constexpr bool endsLine(char letter) { return letter == '\n' || letter == '\r'; }

/// Where the comment or the literal that starts here ends; `at` itself if none does.
std::size_t afterCommentOrLiteral(std::string_view text, std::size_t at);

/// Where the next line starts, or else the text's end.
std::size_t afterLine(std::string_view text, std::size_t offset);

/// Whether the text at this offset is a preprocessor directive, and if so where its last line ends.
std::optional<std::size_t> directiveEnd(std::string_view text, std::size_t offset);

}  // namespace heddle::compiler
