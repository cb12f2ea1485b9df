#pragma once

// The syntax of PTX's statements. It knows no instruction, and needs nothing of LLVM.

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace heddle::compiler::ptx {

/// Why some PTX cannot be lowered, as a whole sentence.
struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;

  unsigned line = 0;  ///< In a module.
};

struct Operand {
  enum class Kind {
    Name,     ///< A register, a variable or a label, with `bits` added to it.
    Integer,  ///< The value of a constant expression.
    Single,   ///< A float that is given by its bits.
    Double,
    Sink,     ///< `_`
    Vector,   ///< `{a, b}`
    Address,  ///< `[a + 4]`, whose first part is a name or an integer; or a tensor's `[map, {x, y}]`.
    Pair,     ///< `d|p`
    List      ///< `(a, b)` in a call
  };

  Kind kind = Kind::Name;
  std::string name{};
  std::string selector{};  ///< What follows the name's dot, as in `%tid.x` and `a.b0`.
  std::uint64_t bits = 0;
  bool isInverted = false;  ///< `!p`
  bool isNegated = false;   ///< `-a`
  std::vector<Operand> parts{};
};

struct Instruction {
  std::optional<Operand> guard;
  std::string opcode;  ///< With its modifiers, such as "ld.global.u32".
  std::vector<Operand> operands;
  unsigned line = 0;
};

/// `.reg .b32 r<4>` declares r0 to r3: it has the name "r" and the count 4.
struct Declaration {
  std::string type;
  unsigned lanes = 1;
  std::string name;
  std::optional<unsigned> count;
};

/// What is declared in a state space, or as a parameter.
struct Variable {
  std::string space;  ///< Such as "shared" or "param".
  std::string type;
  std::string name;
  std::uint64_t alignment = 0;  ///< 0 for that of its type.
  std::uint64_t count = 1;      ///< Its scalars, through all dimensions and lanes. 0 if that is left open.
  bool isArray = false;
  bool isPointer = false;
  bool isManaged = false;
  std::vector<std::pair<std::uint64_t, Operand>> values{};  ///< The first value of the scalar with each index.
  unsigned line = 0;
};

struct Label {
  std::string name;
};

/// The labels that `brx.idx` chooses from.
struct BranchTargets {
  std::string name;
  std::vector<std::string> labels;
};

/// `.loc`. A place is a file's number, a line and a column.
struct Location {
  using Place = std::array<unsigned, 3>;

  Place place;
  std::optional<Place> inlinedAt;
};

struct OpenScope {};
struct CloseScope {};

using Statement =
    std::variant<Instruction, Declaration, Variable, Label, BranchTargets, Location, OpenScope, CloseScope>;

/// For an `asm` statement. Throws `Invalid`. The braces need not match, since a scope may span several statements.
std::vector<Statement> parse(std::string_view text);

class Scanner;

/// Reads one statement, which may be empty, or declare several names.
void parseStatement(Scanner& scanner, std::vector<Statement>& statements);

/// Reads what follows the state space, up to the name.
Variable parseType(Scanner& scanner, std::string space);

/// Reads a name, with its dimensions and its first values.
Variable parseDeclarator(Scanner& scanner, Variable typed);

[[noreturn]] void refuseDirective(const std::string& kind);

}  // namespace heddle::compiler::ptx
