#include "fuzz/parsers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <heddle/checks.hpp>
#include <heddle/error.hpp>
#include <heddle/profile.hpp>
#include <map>
#include <sstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <heddle/detail/text.hpp>
#include <heddle/workload/arithmetic.hpp>
#include <heddle/workload/data_spec.hpp>
#include <heddle/workload/npy.hpp>
#include "baseline.hpp"
#include "driver/rtc_options.hpp"
#include "exchange/capture_file.hpp"
#include "exchange/cc_options.hpp"
#include "exchange/packing.hpp"
#include "front/declarations.hpp"
#include "front/directives.hpp"
#include "front/launch_syntax.hpp"
#include "ptx/module_parser.hpp"
#include "run/kernel_printf.hpp"
#include "sweep.hpp"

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

/// What reads a kernel's source without Clang.
void feedSource(std::string_view text) {
  for (const std::size_t offset : {std::size_t{0}, text.size() / 2, text.size()}) {
    const auto found = compiler::declarationAt(text, offset);
    require(!found || (found->begin <= offset && offset < found->end && found->end <= text.size()),
            "a declaration is around its offset");
  }
  require(!compiler::definesKernelTemplate(text) || text.find("template") != std::string_view::npos,
          "a template has its keyword");
  for (const std::string& directive : compiler::directivesIn(text))
    require(directive.find_first_of("\r\n") == std::string::npos, "a directive is one line");
  const auto withoutBrackets = [](std::string whole) {
    std::erase_if(whole, [](char letter) { return letter == '<' || letter == '>'; });
    return whole;
  };
  const std::string joined = compiler::withLaunchBracketsJoined(std::string(text));
  require(joined.size() == text.size() && withoutBrackets(joined) == withoutBrackets(std::string(text)),
          "only angle brackets move");
}

/// The input is the CBOR alone, since no mutation would get past the checksum.
std::string sealed(const std::string& magic, std::string_view contents) {
  const std::array<std::uint64_t, 3> words{1, contents.size(), XXH3_64bits(contents.data(), contents.size())};
  return magic + std::string(reinterpret_cast<const char*>(&words), sizeof words) + std::string(contents);
}

void feedCapture(std::string_view contents) {
  const Capture capture = dropin::loadCapture(fileWith(sealed("HEDDLECA", contents)));
  for (const CapturedBytes& memory : capture.memories) {
    for (const CapturedPointer& pointer : memory.pointers)
      require(pointer.memory < capture.memories.size() && pointer.at < memory.bytes.size(), "pointers are in place");
  }
}

void feedPackedProgram(std::string_view contents) {
  const dropin::PackedProgram packed = dropin::unpackProgram(sealed("HEDDLEPR", contents));
  require(dropin::pack(dropin::unpackTextImage(dropin::packAsText(packed))) == dropin::pack(packed),
          "it comes back whole from a text image");
}

std::vector<std::string> linesOf(std::string_view text) {
  std::vector<std::string> lines;
  return boost::split(lines, text, [](char letter) { return letter == '\n'; });
}

/// Such options would read the machine's files.
bool namesOptionsFile(std::string_view text) {
  return std::ranges::any_of(std::array{"@", "optf", "options-file"},
                             [&](const char* part) { return text.find(part) != std::string_view::npos; });
}

void feedCcOptions(std::string_view text) {
  if (namesOptionsFile(text)) return;
  const dropin::CcOptions options = dropin::parseCcOptions(linesOf(text));
  for (const std::string& word : options.preprocessing) require(word.starts_with('-'), "Clang takes none for a file");
  for (const Language language : {Language::Cuda, Language::Hip})
    std::ignore = profileFor(
        language, {.architecture = architectureOf(dropin::targeted(Program::fromSource("", language), options))});
}

void feedRtcOptions(std::string_view text) {
  if (namesOptionsFile(text)) return;
  const Program program = dropin::withRtcOptions(Program::fromSource("", Language::Cuda), linesOf(text));
  for (const std::string& word : program.buildOptions("emulator")) require(word.starts_with('-'), "each is an option");
}

/// The lines are --global, --local, --offset and --timeout.
void feedRange(std::string_view text) {
  std::vector<std::string> lines = linesOf(text);
  lines.resize(4);
  const std::optional<Range> range = rangeOf({.global = lines[0], .local = lines[1], .offset = lines[2]}, true);
  require(range.has_value(), "a launch that needs a grid has one");
  require(detail::parseDuration(lines[3]).count() >= 0, "no time is negative");
}

/// The first line is --restrict, and each other one a --sweep.
void feedSweep(std::string_view text) {
  if (std::ranges::count(text, ',') > 12) return;  // More values only take longer.
  const std::vector<std::string> lines = linesOf(text);
  cli::LaunchOptions options;
  options.global = "64";
  const cli::SearchSpace space(options, {.sweeps = {lines.begin() + 1, lines.end()}, .restrictions = {lines.front()}});
  require(space.size() > 0 && space.sweepsOf(0).size() == lines.size() - 1, "a point has a value of each sweep");
}

void feedBaseline(std::string_view text) {
  const cli::Baseline baseline(fileWith(text), 1);
  cli::Json row{{"device", "emulator"}, {"configuration", ""}, {"kernel", "scale"},
                {"kernel_ms", 1.0},     {"spread", 0.0},       {"runs", 5}};
  const bool regresses = baseline.regresses(row);
  row["kernel_ms"] = 2.0;
  require(!regresses || baseline.regresses(row), "a longer time is no better");
}

void feedPrintf(std::string_view format) {
  const char* const word = "word";
  const std::array<float, 4> numbers{1, -2.5, 0, 1e30};
  const int whole = -7;
  const std::array<abi::PrintArgument, 4> arguments{{{&whole, 4, 1, 0},
                                                     {static_cast<const void*>(&word), 8, 1, 0},
                                                     {numbers.data(), 4, 4, 1},
                                                     {numbers.data(), 4, 1, 1}}};
  const std::string text = emulation::formatKernelPrintf(format, arguments, [](const void*) { return 0; });
  require(text.starts_with(format.substr(0, format.find('%'))), "plain text is printed as it is");
}

}  // namespace

bool feedParser(const std::string& name, std::string_view bytes) try {
  static const std::map<std::string, void (*)(std::string_view)> parsers{{"argument", feedArgument},
                                                                         {"arithmetic", feedArithmetic},
                                                                         {"baseline", feedBaseline},
                                                                         {"capture", feedCapture},
                                                                         {"cc_options", feedCcOptions},
                                                                         {"npy", feedNpy},
                                                                         {"packed_program", feedPackedProgram},
                                                                         {"printf", feedPrintf},
                                                                         {"ptx", feedPtx},
                                                                         {"ptx_module", feedPtxModule},
                                                                         {"range", feedRange},
                                                                         {"rtc_options", feedRtcOptions},
                                                                         {"source", feedSource},
                                                                         {"suppressions", feedSuppressions},
                                                                         {"sweep", feedSweep}};
  parsers.at(name)(bytes);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace heddle::test
