#pragma once

// How the library and the kernel compiler talk. `heddle-compiler STAGE FOLDER` reads the folder's "request" (CBOR) and
// "input", and writes its "reply" (CBOR) and "output". Both sides come from one build. Only the image that a C++ file's
// object carries may not, so that is a CBOR map of "version", "description" (a FrontReply) and "bitcode".

#include <array>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace heddle::protocol {

enum class Dialect { OpenCl, Cuda, Cpp };

/// Texts by their paths.
using Headers = std::map<std::string, std::string>;

/// What Clang compiles in one go.
struct Unit {
  std::string path;
  std::string text;
  std::vector<std::string> options;
  Headers headers;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unit, path, text, options, headers)

/// The stage "front" links the units, and gives bitcode in the normal form. A `static` kernel or variable of unit N
/// whose name is taken gets ".unitN" after it.
struct FrontRequest {
  std::vector<Unit> units;
  Dialect dialect = Dialect::OpenCl;
  std::vector<std::string> macros;  ///< The device's own, as NAME=VALUE.
  std::vector<std::string> instances;
  bool isStrict = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrontRequest, units, dialect, macros, instances, isStrict)

/// Types have OpenCL's names, and are empty where there is none.
struct Field {
  std::string name;
  std::uint64_t offset = 0;
  std::string type;
  std::uint64_t count = 1;
  bool isPointer = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, offset, type, count, isPointer)

enum class Passing { Value, Buffer, Local, Span, Reduce };

struct Variable {
  std::string name;
  std::string typeName;
  Passing passing = Passing::Value;
  std::string type;
  std::uint64_t size = 0;
  bool readOnly = false;
  std::vector<Field> fields;
  unsigned rank = 1;
  unsigned reduction = 0;  ///< __HEDDLE_ADD or one of its kin.
  std::string symbol;
  std::string plainTypeName;
  std::vector<std::string> qualifiers;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, typeName, passing, type, size, readOnly, fields, rank, reduction,
                                   symbol, plainTypeName, qualifiers)

/// The first three take numbers: a value; an offset into the packed arguments; what to ask, and the dimension. The
/// others take earlier terms.
enum class Operation {
  Constant,
  Argument,
  Query,
  Resize,
  SignExtend,
  Select,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  SignedDivide,
  SignedRemainder,
  ShiftLeft,
  ShiftRight,
  SignedShiftRight,
  And,
  Or,
  Xor,
  Equal,
  Less,
  SignedLess
};

/// One step of a formula over a launch's sizes and arguments.
struct Term {
  Operation operation = Operation::Constant;
  unsigned bits = 64;
  std::array<std::uint64_t, 3> operands{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Term, operation, bits, operands)

struct Kernel {
  std::string name;
  std::string symbol;
  std::string refusal;  ///< Why it cannot run, as a compiler's diagnostic.
  std::vector<Variable> parameters;
  std::uint64_t staticLocalBytes = 0;
  std::vector<std::uint64_t> requiredLocalSize;
  std::uint64_t maxGroupSize = 0;
  std::vector<std::array<std::uint64_t, 7>>
      assumptions;  ///< The local size, the groups, the sub-group's size; 0 for any.

  // Only a C++ kernel has these.
  bool needsGrid = true;
  bool takesContext = false;
  std::vector<Term> terms;
  std::vector<std::uint64_t> localArrays;  ///< The term for the bytes of each. They are further `local` parameters.
  std::vector<std::vector<std::uint64_t>> loops;  ///< The terms for each parallel loop's iterations, by dimension.
  bool loopsAreKnown = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, name, symbol, refusal, parameters, staticLocalBytes, requiredLocalSize,
                                   maxGroupSize, assumptions, needsGrid, takesContext, terms, localArrays, loops,
                                   loopsAreKnown)

struct FrontReply {
  std::string log;
  std::vector<Kernel> kernels;
  std::vector<Variable> symbols;
  bool symbolsStartAsZero = true;
  std::uint64_t constantBytes = 0;
  bool approximates = false;     ///< It calls a function whose bits are each vendor's own.
  std::vector<Headers> headers;  ///< Those that each unit read, but for the system's.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrontReply, log, kernels, symbols, symbolsStartAsZero, constantBytes, approximates,
                                   headers)

/// The stage "native": that bitcode in, a shared object for one kernel out.
struct NativeRequest {
  std::string symbol;  ///< If empty, the entry is the module's initialiser.
  std::string cpu;     ///< LLVM's name for it; if empty, the one at hand.
  bool debug = false;
  bool fuse = false;

  bool wideIds = false;  ///< A global id may not fit in 31 bits.
  bool oneTrip = false;
  unsigned subGroupSize = 0;
  bool checked = false;
  bool findsNonFinite = false;
  bool countsWork = false;

  // The vector engine's code is for one kind of launch.
  bool isForVectors = false;
  bool screens = false;  ///< It has the quick checks of screen_abi.hpp.
  std::array<std::uint64_t, 3> localSize{};
  bool hasOffset = false;
  bool wideOffsets = false;  ///< An address may lie 2 GiB or more from the pointer that it was made from.
  bool allowsEarlyReturn = false;

  auto operator<=>(const NativeRequest&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeRequest, symbol, cpu, debug, fuse, wideIds, oneTrip, subGroupSize, checked,
                                   findsNonFinite, countsWork, isForVectors, screens, localSize, hasOffset, wideOffsets,
                                   allowsEarlyReturn)

struct NativeReply {
  std::string needsFibersFor;      ///< What keeps it from the vector engine. Then there is no code.
  bool takesRowsOfGroups = false;  ///< It may be given several groups at once, and poisons their local memory itself.
  bool takesTurns = false;
  bool readsCurrentWorkItem = false;
  std::uint64_t staticLocalBytes = 0;
  std::uint64_t privateBytes = 0;  ///< All that one work-item has.
  std::uint64_t scratchBytes = 0;  ///< 0 for the fibers.
  std::uint64_t granule = 0;       ///< In a screen, the bytes for each stamp.
  bool needsDeepStack = false;     ///< It recurses, prints, is checked or may stop.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeReply, needsFibersFor, takesRowsOfGroups, takesTurns, readsCurrentWorkItem,
                                   staticLocalBytes, privateBytes, scratchBytes, granule, needsDeepStack)

/// The stage "locate" takes a shared object, and stacks of calls in it as offsets, each with its innermost first.
using LocateRequest = std::vector<std::vector<std::uint64_t>>;

/// It gives a list of these, for the last stack that has any lines.
struct SourcePlace {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePlace, file, line, column)

/// The stage "access" takes the same request, and gives one of these for each of the kernel's parameters in the IR.
struct Access {
  std::uint64_t bytesPerItem = 0;
  bool written = true;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Access, bytesPerItem, written)

/// The stage "translate": the normal form in, one kernel in OpenCL C or in HIP out.
struct TranslateRequest {
  std::string symbol;  ///< If empty, it gives only the variables' first values.
  bool isOpenCl = false;
  bool isNvidia = false;
  bool exact = false;
  unsigned subGroupSize = 0;
  std::uint64_t maxGroupSize = 0;
  std::vector<std::string> parameterNames;

  unsigned rank = 1;
  bool wideIds = false;
  bool oneTrip = false;
  bool isShifted = false;  ///< The launch has an offset or a window, or in OpenCL a buffer that starts inside another.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TranslateRequest, symbol, isOpenCl, isNvidia, exact, subGroupSize, maxGroupSize,
                                   parameterNames, rank, wideIds, oneTrip, isShifted)

struct Stop {
  std::string message;
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stop, message, file, line, column)

constexpr std::int64_t dynamicSharedMemory = -1;

/// The kernel takes its own parameters; then its `variables`; if it is shifted, the prelude's `hd_shifts`; and if it
/// has `stops`, a word in which it leaves the number of one, from 1. In a shifted OpenCL kernel, each buffer but that
/// last is followed by its distance from its allocation's start.
struct TranslateReply {
  std::string name;
  std::vector<std::int64_t> variables;  ///< A symbol's index, or `dynamicSharedMemory`.
  std::vector<Stop> stops;
  std::vector<std::vector<std::uint8_t>> firstValues;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TranslateReply, name, variables, stops, firstValues)

/// What the file "reply" holds.
struct Reply {
  std::string error;                      ///< If not empty, there is nothing else.
  std::vector<std::string> dependencies;  ///< Files that the result depends on, or whose absence it does.
  nlohmann::json result;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, dependencies, result)

}  // namespace heddle::protocol
