#include "fuzz/parsers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <heddle/checks.hpp>
#include <heddle/error.hpp>
#include <map>
#include <sstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <heddle/workload/arithmetic.hpp>
#include <heddle/workload/data_spec.hpp>
#include <heddle/workload/npy.hpp>
#include "exchange/capture_file.hpp"
#include "ptx/module_parser.hpp"

namespace heddle::test {
namespace {

void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

std::string fileWith(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes), "it is written");
  return "/proc/self/fd/" + std::to_string(file);
}

void requireWhole(const ArrayData& array) {
  require(array.isUnwritten() || array.bytes.size() == array.count() * array.elementBytes(),
          "the shape fits the bytes");
}

void feedArgument(std::string_view text) {
  if (text.find('@') != std::string_view::npos) return;  // It would read the machine's files.
  const DataSpec spec = parseDataSpec(text, 0);
  if (spec.kind == DataSpec::Kind::Array || spec.kind == DataSpec::Kind::Value) requireWhole(spec.data);
}

void feedArithmetic(std::string_view text) {
  const NamedValues names{{"N", "12"}, {"HALF", "N/2.0"}};
  const std::string done = withArithmeticDone(text, names);
  require(withArithmeticDone(done, names) == done, "nothing is left to do");
}

void feedNpy(std::string_view bytes) {
  std::istringstream file{std::string(bytes)};
  const ArrayData array = readNpy(file);
  requireWhole(array);
  require(!array.isUnwritten() && array.bytes.size() < bytes.size(), "the elements come from the file");
}

void feedSuppressions(std::string_view text) {
  for (const Suppression& suppression : readSuppressions(fileWith(text))) {
    require(!suppression.file.empty(), "each names a file");
    const Finding finding{.kind = suppression.kind, .sites = {{suppression.file, suppression.line}}};
    require(!CheckOptions{.suppressions = {suppression}}.reports(finding), "each accepts its own place");
  }
}

void requireWellFormed(const compiler::ptx::Operand& operand) {
  using Kind = compiler::ptx::Operand::Kind;
  require(operand.kind != Kind::Name || !operand.name.empty(), "a name has letters");
  require(operand.kind != Kind::Address || operand.parts.size() == 1, "an address has one part");
  require(operand.kind != Kind::Pair || operand.parts.size() == 2, "a pair has two parts");
  require(operand.kind != Kind::Vector || !operand.parts.empty(), "a vector has elements");
  for (const compiler::ptx::Operand& part : operand.parts) requireWellFormed(part);
}

void requireWellFormed(const std::vector<compiler::ptx::Statement>& statements) {
  for (const compiler::ptx::Statement& statement : statements) {
    const auto* instruction = std::get_if<compiler::ptx::Instruction>(&statement);
    if (instruction == nullptr) continue;
    require(!instruction->opcode.empty(), "an instruction has an opcode");
    for (const compiler::ptx::Operand& operand : instruction->operands) requireWellFormed(operand);
  }
}

void feedPtx(std::string_view text) try {
  requireWellFormed(compiler::ptx::parse(text));
} catch (const compiler::ptx::Invalid& invalid) {
  throw Error(invalid.what());
}

void feedPtxModule(std::string_view text) try {
  for (const compiler::ptx::Function& function : compiler::ptx::parseModule(text).functions) {
    require(!function.name.empty() && function.line > 0, "a function has a name and a line");
    requireWellFormed(function.body);
  }
} catch (const compiler::ptx::Invalid& invalid) {
  require(invalid.line > 0 && std::cmp_less_equal(invalid.line, std::ranges::count(text, '\n') + 1),
          "an error has a line of the text");
  throw Error(invalid.what());
}

/// The bytes are a capture's CBOR, since no mutation would get past the checksum.
void feedCapture(std::string_view contents) {
  const std::array<std::uint64_t, 3> words{1, contents.size(), XXH3_64bits(contents.data(), contents.size())};
  const Capture capture = dropin::loadCapture(
      fileWith("HEDDLECA" + std::string(reinterpret_cast<const char*>(&words), sizeof words) + std::string(contents)));
  for (const CapturedBytes& memory : capture.memories) {
    for (const CapturedPointer& pointer : memory.pointers)
      require(pointer.memory < capture.memories.size() && pointer.at < memory.bytes.size(), "pointers are in place");
  }
}

}  // namespace

bool feedParser(const std::string& name, std::string_view bytes) try {
  static const std::map<std::string, void (*)(std::string_view)> parsers{
      {"argument", feedArgument}, {"arithmetic", feedArithmetic}, {"capture", feedCapture},          {"npy", feedNpy},
      {"ptx", feedPtx},           {"ptx_module", feedPtxModule},  {"suppressions", feedSuppressions}};
  parsers.at(name)(bytes);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace heddle::test
