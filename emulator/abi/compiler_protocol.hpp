#pragma once

// How the library and the kernel compiler talk. `heddle-compiler STAGE FOLDER` reads the folder's "request" (CBOR) and
// "input", and writes its "reply" (CBOR) and "output". Both sides come from one build, so there is no version.

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace heddle::protocol {

/// The stage "front": source in, bitcode in the normal form out.
struct FrontRequest {
  std::string path;
  bool isOpenCl = true;
  std::vector<std::string> options;
  std::vector<std::string> macros;  ///< The device's own, as NAME=VALUE.
  std::vector<std::string> instances;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrontRequest, path, isOpenCl, options, macros, instances)

/// Types have OpenCL's names, and are empty where there is none.
struct Field {
  std::string name;
  std::uint64_t offset = 0;
  std::string type;
  std::uint64_t count = 1;
  bool isPointer = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, offset, type, count, isPointer)

enum class Passing { Value, Buffer, Local };

struct Variable {
  std::string name;
  std::string typeName;
  Passing passing = Passing::Value;
  std::string type;
  std::uint64_t size = 0;
  bool readOnly = false;
  std::vector<Field> fields;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, typeName, passing, type, size, readOnly, fields)

struct Kernel {
  std::string name;
  std::string symbol;
  std::string refusal;  ///< Why it cannot run, as a compiler's diagnostic.
  std::vector<Variable> parameters;
  std::uint64_t staticLocalBytes = 0;
  std::vector<std::uint64_t> requiredLocalSize;
  std::uint64_t maxGroupSize = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, name, symbol, refusal, parameters, staticLocalBytes, requiredLocalSize,
                                   maxGroupSize)

struct FrontReply {
  std::string log;
  std::vector<Kernel> kernels;
  std::vector<Variable> symbols;
  bool symbolsStartAsZero = true;
  std::uint64_t constantBytes = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrontReply, log, kernels, symbols, symbolsStartAsZero, constantBytes)

/// The stage "native": that bitcode in, a shared object for one kernel out.
struct NativeRequest {
  std::string symbol;  ///< If empty, the entry is the module's initialiser.
  std::string cpu;     ///< LLVM's name for it; if empty, the one at hand.
  bool debug = false;
  bool fuse = false;
  bool allowLoops = false;
  bool wideIds = false;  ///< A global id may not fit in 31 bits.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeRequest, symbol, cpu, debug, fuse, allowLoops, wideIds)

struct NativeReply {
  bool runsAsLoops = false;
  std::string needsFibersFor;      ///< What keeps it from running as loops.
  bool takesRowsOfGroups = false;  ///< As loops, it may be given several groups at once.
  bool takesTurns = false;
  bool readsCurrentWorkItem = false;
  std::uint64_t staticLocalBytes = 0;
  std::uint64_t privateBytes = 0;  ///< All of its frames together.
  bool needsDeepStack = false;     ///< It recurses, prints or may stop.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeReply, runsAsLoops, needsFibersFor, takesRowsOfGroups, takesTurns,
                                   readsCurrentWorkItem, staticLocalBytes, privateBytes, needsDeepStack)

/// What the file "reply" holds.
struct Reply {
  std::string error;                      ///< If not empty, there is nothing else.
  std::vector<std::string> dependencies;  ///< Files that the result depends on, or whose absence it does.
  nlohmann::json result;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, dependencies, result)

}  // namespace heddle::protocol
