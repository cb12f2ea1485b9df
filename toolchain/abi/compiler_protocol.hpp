#pragma once

// How the library and the kernel compiler talk. `heddle-compiler STAGE FOLDER` reads the folder's files "request" and
// "input", and writes "reply" and "output". Both sides come from one build, so only `EmbeddedKernels` has a version.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::protocol {

enum class Dialect { OpenCl, Cuda, Cpp };

/// Why a compile failed, for callers that act on it. `heddle::ErrorCode` explains each.
enum class Cause { Other, Diagnostics, UndefinedSymbol, BuildOption };

/// The environment variables that give Clang further folders to search for headers.
inline constexpr std::array includeVariables{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};

/// Texts by their paths.
using Headers = std::map<std::string, std::string>;

/// What Clang compiles in one go.
struct Unit {
  std::string path;
  std::string text;
  std::vector<std::string> options;
  Headers headers;
  bool isPtx = false;  ///< Its text is a module of PTX, in a request of CUDA.
};

/// The stage "front" links the units, and gives bitcode in the normal form. A `static` kernel or variable of unit N
/// whose name is taken gets ".unitN" after it.
struct FrontRequest {
  std::vector<Unit> units;
  Dialect dialect = Dialect::OpenCl;
  std::vector<std::string> macros;  ///< The device's own, as NAME=VALUE.
  std::vector<std::string> instances;
  bool isStrict = false;
  std::string ptxArchitecture;  ///< What Clang compiles CUDA and HIP for, such as "sm_80".
  bool isNvidia = false;        ///< CUDA and HIP get the arithmetic of NVIDIA's GPUs.
  unsigned subGroupSize = 32;
  std::string architecture = "sm_80";  ///< Whose matrix instructions there are, such as "sm_90a" or "gfx942".
  bool keepsPtx = false;  ///< For an NVIDIA GPU: a module that uses tensor cores keeps its `asm` statements.
};

/// Types have OpenCL's names, and are empty where there is none.
struct Field {
  std::string name;
  std::uint64_t offset = 0;
  std::string type;
  std::uint64_t count = 1;
  bool isPointer = false;
};

/// In the normal form, an image is a pointer to its texels and this many further parameters of 64 bits.
constexpr unsigned imageWords = 2;

enum class Passing { Value, Buffer, Local, Span, Reduce };

/// A `Reduce` whose operator or type is the user's own.
constexpr unsigned ownReduction = 255;

struct Variable {
  std::string name;
  std::string typeName;
  Passing passing = Passing::Value;
  std::string type;
  std::uint64_t size = 0;
  bool readOnly = false;
  std::vector<Field> fields;
  unsigned rank = 1;
  unsigned reduction = 0;  ///< __HEDDLE_ADD, one of its kin, or `ownReduction`.
  std::string symbol;
  std::string plainTypeName;
  std::string openClObject;  ///< "sampler_t", "image2d_t" or one of its kin; empty for any other type.
  std::vector<std::string> qualifiers;
  std::uint64_t alignment = 0;  ///< Of a parameter's value; 0 if it is not known.
  bool mayBeAddress = false;
};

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

struct Kernel {
  std::string name;
  std::string symbol;
  std::string refusal;  ///< Why it cannot run, as a compiler's diagnostic.
  Cause refusalCause = Cause::Diagnostics;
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

  std::vector<std::string> hints;  ///< OpenCL's attributes that change nothing, such as "vec_type_hint(float4)".
  bool allowsUnevenGroups = false;
  std::vector<std::string> approximations;  ///< The functions that it calls whose bits are each vendor's own.
  std::vector<std::uint64_t> requiredClusterSize;
  bool keepsTensorCopies = false;  ///< With `FrontRequest::keepsPtx`: it needs tensor maps.
  std::uint64_t privateArrayBytes = 0;
};

struct FrontReply {
  std::string log;
  std::vector<Kernel> kernels;
  std::vector<Variable> symbols;
  bool symbolsStartAsZero = true;
  std::uint64_t constantBytes = 0;
  std::vector<Headers> headers;      ///< Those that each unit read, but for the system's.
  std::vector<std::string> offered;  ///< The symbols of the functions and variables that other units may use.
  std::vector<std::string> wanted;   ///< Those that no unit defines.
  bool skipsConstructors = false;    ///< A `__shared__` variable has one, which is not run.
  bool respellsAlignments = false;   ///< An `alignas` follows `__shared__`.
  Headers textsForHost;              ///< What Clang must read in place of these files, to build the host's side.
};

/// The embedded kernels in a C++ file's object. They may come from another release than the library.
struct EmbeddedKernels {
  std::string version;
  FrontReply description;
  std::string bitcode;
};

/// The part of `EmbeddedKernels` that every release can read.
struct EmbeddedVersion {
  std::string version;
};

/// What is compiled into a kernel beside its own code.
enum class Instrumentation {
  None,
  WorkCounts,
  FastChecks,
  FullChecks,
  FullChecksAndNonFinite,
  GeneralFastChecks,  ///< The launch may ask for more of an object's stamps than the code alone would need.
  Meters
};

/// The facts of a launch that vector code is specialised for.
struct VectorLaunch {
  std::array<std::uint64_t, 3> localSize{};
  bool hasOffset = false;
  bool wideOffsets = false;  ///< An object may have 2 GiB or more.

  auto operator<=>(const VectorLaunch&) const = default;
};

/// One of the forms in which a device compiles a kernel. The launch decides which it needs.
struct Variant {
  Instrumentation instrumentation = Instrumentation::None;
  bool wideIds = false;                  ///< A global id may not fit in 31 bits.
  bool oneTrip = false;                  ///< No work-item has more than one iteration of a parallel loop.
  bool buffersOverlap = false;           ///< Some of `NativeReply::separateBuffers` share memory.
  std::optional<VectorLaunch> vector;    ///< Empty for the fibers, which cannot run `FastChecks`.
  std::vector<std::uint64_t> watched{};  ///< With the fast checks: the variables that the race detector is to watch.

  [[nodiscard]] bool hasFastChecks() const {
    return instrumentation == Instrumentation::FastChecks || instrumentation == Instrumentation::GeneralFastChecks;
  }
  [[nodiscard]] bool hasFullChecks() const {
    return instrumentation == Instrumentation::FullChecks || instrumentation == Instrumentation::FullChecksAndNonFinite;
  }
  [[nodiscard]] bool isChecked() const { return hasFastChecks() || hasFullChecks(); }

  auto operator<=>(const Variant&) const = default;
};

/// The settings that all code of one emulator shares.
struct Target {
  std::string cpu;  ///< LLVM's name for it; if empty, the one at hand.
  unsigned subGroupSize = 0;
  bool allowsEarlyReturn = false;  ///< A barrier does not wait for work-items that have returned.
  bool pairsBarriers = false;      ///< Whole sub-groups that wait at different barriers release each other.
  bool debug = false;
  bool fuse = false;
  bool lockStep = false;  ///< A sub-group's lanes meet at each volatile access.
};

/// The stage "native" takes the normal form, and gives a shared object for one kernel.
struct NativeRequest {
  std::string symbol;  ///< If empty, the entry is the module's initialiser.
  Target target;
  Variant variant;
  bool onlyIfQuick = false;  ///< Give up, with `NativeReply::isSlowToCompile`, if the code is large.
};

/// How the fast checks were compiled.
struct FastCode {
  std::uint64_t granule = 0;  ///< The bytes of global memory for each stamp.
  std::uint64_t step = 0;     ///< Its accesses are made of aligned blocks this large, and use the first stamp of each.
  std::uint64_t localGranule = 0;
  bool loadsPointers = false;
  /// The race detector gets all that the full checks would tell it of the watched variables, so its findings stand.
  bool watchesExactly = false;
};

struct SourceLocation {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// Of one lane.
struct Operations {
  std::uint64_t halves = 0;
  std::uint64_t floats = 0;
  std::uint64_t doubles = 0;
  std::uint64_t integers = 0;
  std::uint64_t functions = 0;
  std::uint64_t matrix = 0;
};

/// What a meter of an analysed launch counts in the source. A block's meter has a site for each of its lines.
struct MeteredSite {
  /// As `SiteCost::Kind`.
  enum class Kind { Computation, Branch, Barrier, Load, Store, Atomic };

  SourceLocation place;
  std::uint32_t meter = 0;
  Kind kind = Kind::Computation;
  bool isLocal = false;
  bool mayBeLocal = false;  ///< Its pointer may lead to any memory.
  unsigned bytes = 0;
  std::uint64_t rowLength = 0;  ///< Of a local array of several dimensions.
  std::uint64_t elementBytes = 0;
  std::uint64_t instructions = 0;
  Operations operations{};
  bool isMatrixRow = false;  ///< A load of `ldmatrix`.
};

struct NativeReply {
  /// The construct that the vector engine or the fast checker cannot take. If it is set, no code was generated.
  std::string declinedFor;
  bool isSlowToCompile = false;     ///< Likewise no code was generated.
  bool takesSeveralGroups = false;  ///< The entry runs consecutive groups along x, and fills their local memory itself.
  bool needsToken = false;          ///< Groups wait for the ordering token before an effect that reveals their order.
  bool readsCurrentWorkItem = false;
  std::uint64_t staticLocalBytes = 0;
  std::uint64_t privateBytes = 0;  ///< Of one work-item.
  std::uint64_t scratchBytes = 0;  ///< Of one group, in the vector engine.
  FastCode fast;
  bool needsDeepStack = false;   ///< It recurses, prints, is checked or may stop.
  bool followsPointers = false;  ///< It may reach memory that is no argument's or variable's.
  bool hasGlobalAtomics = false;
  bool readsUnchecked = false;  ///< It prints, or calls through a pointer, and so may read what the checks do not see.
  bool runsInRounds = false;    ///< The vector engine's entry runs one sub-group from one sync point to the next.
  bool showsOrder = false;      ///< In rounds: the order of work-items within a round can be seen.
  bool hasClusterBarrier = false;
  std::vector<std::uint64_t> separateBuffers;  ///< The parameters, by number, that the code takes to share no memory.
  std::uint32_t meters = 0;
  std::vector<MeteredSite> meteredSites;
  bool metersRepeat = false;  ///< A lane may come to a meter twice in one iteration, by recursion or through a pointer.
};

/// The stage "locate" takes a shared object, and call stacks as offsets into it, each with its innermost frame first.
/// It gives a list of `SourceLocation`, for the last stack that has any source lines.
using LocateRequest = std::vector<std::vector<std::uint64_t>>;

/// The stage "host-lines" takes places in a running program, each as the path of a loaded file and an address in it.
using HostLinesRequest = std::vector<std::pair<std::string, std::uint64_t>>;

/// For each place, its lines in the program's own source. Inlining may give it several, and the innermost is first.
using HostLines = std::vector<std::vector<SourceLocation>>;

/// The stage "access" takes the normal form, and finds which buffers can be streamed in batches.
struct AccessRequest {
  std::string symbol;
  bool oneTrip = false;
  unsigned subGroupSize = 0;
};

/// The stage "access" gives one of these for each of the kernel's parameters in the IR.
struct ParameterAccess {
  std::uint64_t bytesPerItem = 0;
  bool written = true;
};

/// The stage "translate": the normal form in, one kernel in OpenCL C or in HIP out.
struct TranslateRequest {
  std::string symbol;  ///< If empty, it gives only the variables' first values.
  bool isOpenCl = false;
  bool isNvidia = false;
  bool exact = false;
  std::vector<std::string> vendorFunctions;  ///< An exact translation leaves these to the vendor all the same.
  unsigned subGroupSize = 0;
  bool hasSubGroups = true;
  bool pinsSubGroupSize = false;  ///< The kernel must ask for that size, by Intel's attribute.
  std::uint64_t maxGroupSize = 0;
  std::vector<std::string> parameterNames;

  unsigned rank = 1;
  bool wideIds = false;
  bool oneTrip = false;
  bool isShifted = false;  ///< The launch has an offset or a window, or in OpenCL a buffer that starts inside another.

  /// If not empty, the kernel's own local size, and the launch lays each group out along x. OpenCL does not say how a
  /// group of several dimensions is cut into sub-groups.
  std::vector<std::uint64_t> flattenedGroup;
};

struct Stop {
  std::string message;
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

constexpr std::int64_t dynamicSharedMemory = -1;

/// The translated kernel takes its own parameters; then its `variables`; if it is shifted, the prelude's `hd_shifts`;
/// and if it has `stops`, a pointer to a word that receives the number of the stop reached, from 1. In a shifted OpenCL
/// kernel, each buffer except that word is followed by its offset from its allocation's start.
struct TranslateReply {
  std::string name;
  std::vector<std::int64_t> variables;  ///< A symbol's index, or `dynamicSharedMemory`.
  std::vector<Stop> stops;
  std::vector<std::vector<std::uint8_t>> firstValues;
  bool usesSubGroups = false;
};

/// What the file "reply" holds.
struct Reply {
  std::string error;  ///< If not empty, only `cause` is set beside it.
  Cause cause = Cause::Other;
  std::vector<std::string> dependencies;  ///< Files that the result depends on, or whose absence it does.
  std::string result;                     ///< The stage's own reply, encoded.
  bool isCacheable =
      true;  ///< False if the result may depend on a file that cannot be named, or on the machine's load.
};

/// What the kernel cache keeps of a reply.
struct CacheEntry {
  std::string result;
  std::string payload;                                            ///< The hash of the file "output".
  std::vector<std::pair<std::string, std::string>> dependencies;  ///< Each path, with the hash of its contents.
};

/// To and from CBOR. They are instantiated in compiler_protocol.cpp, so that nothing else has to parse the JSON
/// library.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string_view bytes);

}  // namespace heddle::protocol
