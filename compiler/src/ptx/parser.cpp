// A recursive-descent parser of statements and declarations.

#include "ptx/parser.hpp"

#include <bit>
#include <limits>

#include "ptx/scanner.hpp"

namespace heddle::compiler::ptx {
namespace {

constexpr std::uint64_t mostScalars = 1ULL << 36;
constexpr std::size_t mostDimensions = 32;
constexpr std::uint64_t mostUnsigned = std::numeric_limits<unsigned>::max();

Operand parseCallOperand(Scanner& scanner) {
  if (!scanner.take("(")) return scanner.scalar();
  Operand all{Operand::Kind::List};
  if (scanner.take(")")) return all;
  do all.parts.push_back(scanner.scalar());
  while (scanner.take(","));
  scanner.expect(")");
  return all;
}

Location::Place parsePlace(Scanner& scanner) {
  Location::Place place{};
  for (unsigned& number : place) number = scanner.number(mostUnsigned);
  return place;
}

Location parseLocation(Scanner& scanner) {
  Location location{parsePlace(scanner)};
  while (scanner.take(",")) {
    if (scanner.take("inlined_at")) {
      location.inlinedAt = parsePlace(scanner);
    } else {
      scanner.expect("function_name");
      scanner.take(".");
      scanner.scalar();
    }
  }
  return location;
}

void parseRegisters(Scanner& scanner, std::vector<Statement>& statements) {
  const Variable typed = parseType(scanner, "reg");
  if (typed.count > 4) scanner.fail("a vector of 2 or 4 lanes");
  do {
    Declaration declaration{typed.type, static_cast<unsigned>(typed.count), scanner.name()};
    if (scanner.take("<")) {
      declaration.count = scanner.number(mostUnsigned);
      scanner.expect(">");
    }
    statements.emplace_back(std::move(declaration));
  } while (scanner.take(","));
  scanner.expect(";");
}

void parseDirective(Scanner& scanner, std::vector<Statement>& statements) {
  const std::string kind = scanner.modifier();
  if (kind == "pragma") return scanner.skipPast(";");
  if (kind == "file") return scanner.skipPast("\n");
  if (kind == "loc") return statements.push_back(parseLocation(scanner));
  if (kind == "reg") return parseRegisters(scanner, statements);
  if (kind != "param" && kind != "local" && kind != "shared" && kind != "const" && kind != "global")
    refuseDirective(kind);
  const Variable typed = parseType(scanner, kind);
  do statements.emplace_back(parseDeclarator(scanner, typed));
  while (scanner.take(","));
  scanner.expect(";");
}

/// A label may also name a table. A call through a pointer needs none, since its operands show its type.
void parseLabelled(Scanner& scanner, const std::string& name, std::vector<Statement>& statements) {
  if (scanner.takeDirective("callprototype") || scanner.takeDirective("calltargets")) return scanner.skipPast(";");
  if (!scanner.takeDirective("branchtargets")) return statements.push_back(Label{name});
  BranchTargets targets{name};
  do targets.labels.push_back(scanner.name());
  while (scanner.take(","));
  scanner.expect(";");
  statements.emplace_back(std::move(targets));
}

/// A constant, or an address. In an array of bytes, `0xFF00(name)` is an address's second byte; the first byte stands
/// for all eight, and the others give nothing.
std::optional<Operand> parseValue(Scanner& scanner) {
  Operand value = scanner.scalar();
  const bool isMasked = value.kind == Operand::Kind::Integer && scanner.take("(");
  const std::uint64_t mask = value.bits;
  if (isMasked) value = scanner.scalar();
  if (value.name == "generic" && scanner.take("(")) {
    value = scanner.scalar();
    scanner.expect(")");
    if (scanner.take("+")) value.bits += scanner.expression();
  }
  if (!isMasked) return value;
  scanner.expect(")");
  if (value.kind == Operand::Kind::Name) return mask == 0xFF ? std::optional(value) : std::nullopt;
  value.bits = (value.bits & mask) >> std::countr_zero(mask) % 64;
  return value;
}

/// Each pair of braces holds one dimension, whose elements are so many scalars apart. Returns the index that follows.
std::uint64_t parseValues(Scanner& scanner, Variable& variable, const std::vector<std::uint64_t>& strides,
                          std::size_t depth, std::uint64_t index) {
  if (depth == strides.size() || !scanner.take("{")) {
    if (std::optional<Operand> value = parseValue(scanner)) variable.values.emplace_back(index, std::move(*value));
    return index + 1;
  }
  const std::uint64_t start = index;
  do index = parseValues(scanner, variable, strides, depth + 1, index);
  while (scanner.take(","));
  scanner.expect("}");
  const std::uint64_t room = depth > 0 ? strides[depth - 1] : variable.count;
  if ((room != 0 && index - start > room) || index > mostScalars)
    throw Invalid("the PTX variable '" + variable.name + "' has too many values");
  return depth > 0 ? start + room : index;
}

}  // namespace

void refuseDirective(const std::string& kind) {
  throw Invalid("the emulator does not support the PTX directive '." + kind + "'");
}

Variable parseType(Scanner& scanner, std::string space) {
  Variable variable{.space = std::move(space)};
  do {
    const std::string word = scanner.modifier();
    if (word == "align") {
      const std::uint64_t alignment = scanner.number(1 << 20);
      if (!std::has_single_bit(alignment)) throw Invalid("an alignment of the PTX is no power of two");
      if (!variable.isPointer) variable.alignment = alignment;
    } else if (word == "attribute") {
      scanner.expect("(");
      variable.isManaged = scanner.takeDirective("managed");
      scanner.skipPast(")");
    } else if (word == "v2" || word == "v4" || word == "v8") {
      variable.count = word[1] - '0';
      variable.isArray = true;
    } else if (word == "ptr") {
      variable.isPointer = true;
    } else if (variable.isPointer && word == "shared") {
      throw Invalid("the emulator does not support a kernel's parameter that points to shared memory");
    } else if (variable.type.empty()) {
      variable.type = word;
    } else if (!variable.isPointer) {
      throw Invalid("a declaration of the PTX has the types '." + variable.type + "' and '." + word + "'");
    }
  } while (scanner.skipSpace().starts_with('.'));
  return variable;
}

Variable parseDeclarator(Scanner& scanner, Variable typed) {
  Variable variable = std::move(typed);
  variable.name = scanner.name();
  variable.line = scanner.line();
  std::vector<std::uint64_t> sizes;
  while (sizes.size() < mostDimensions && scanner.take("[")) {
    sizes.push_back(sizes.empty() && scanner.skipSpace().starts_with(']') ? 0 : scanner.number(mostScalars));
    scanner.expect("]");
  }
  if (variable.count > 1) sizes.push_back(variable.count);
  variable.isArray = !sizes.empty();
  variable.count = 1;
  std::vector<std::uint64_t> strides(sizes.size());
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = variable.count;
    if (sizes[axis] > mostScalars / std::max<std::uint64_t>(variable.count, 1) || (sizes[axis] == 0 && axis > 0))
      throw Invalid("the PTX variable '" + variable.name + "' is too large, or has no size");
    variable.count *= sizes[axis];
  }
  if (!scanner.take("=")) return variable;
  const std::uint64_t given = parseValues(scanner, variable, strides, 0, 0);
  if (variable.count == 0) variable.count = given;
  return variable;
}

void parseStatement(Scanner& scanner, std::vector<Statement>& statements) {
  if (scanner.take(";")) return;
  if (scanner.take("{")) return statements.push_back(OpenScope{});
  if (scanner.take("}")) return statements.push_back(CloseScope{});
  if (scanner.skipSpace().starts_with('.')) return parseDirective(scanner, statements);

  Instruction instruction{.line = scanner.line()};
  if (scanner.take("@")) instruction.guard = Operand{.isInverted = scanner.take("!")};
  if (instruction.guard) instruction.guard->name = scanner.name();
  instruction.opcode = scanner.name();
  if (!instruction.guard && scanner.take(":")) return parseLabelled(scanner, instruction.opcode, statements);
  const bool isCall = instruction.opcode == "call";
  while (scanner.skipSpace().starts_with('.')) instruction.opcode += "." + scanner.modifier();
  if (!scanner.take(";")) {
    do instruction.operands.push_back(isCall ? parseCallOperand(scanner) : scanner.operand());
    while (scanner.take(","));
    scanner.expect(";");
  }
  statements.emplace_back(std::move(instruction));
}

std::vector<Statement> parse(std::string_view text) {
  Scanner scanner(text);
  std::vector<Statement> statements;
  while (!scanner.skipSpace().empty()) parseStatement(scanner, statements);
  for (const Statement& statement : statements) {
    if (const auto* variable = std::get_if<Variable>(&statement)) refuseDirective(variable->space);
  }
  return statements;
}

}  // namespace heddle::compiler::ptx
