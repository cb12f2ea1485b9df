#pragma once

// The syntax of PTX's statements. It knows no instruction, and needs nothing of LLVM.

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
    Pair      ///< `d|p`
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
};

/// `.reg .b32 r<4>` declares r0 to r3: it has the name "r" and the count 4.
struct Declaration {
  std::string type;
  unsigned lanes = 1;
  std::string name;
  std::optional<unsigned> count;
};

struct Label {
  std::string name;
};

struct OpenScope {};
struct CloseScope {};

using Statement = std::variant<Instruction, Declaration, Label, OpenScope, CloseScope>;

/// Throws `Invalid`. The braces need not match, since a scope may span several `asm` statements.
std::vector<Statement> parse(std::string_view text);

}  // namespace heddle::compiler::ptx
