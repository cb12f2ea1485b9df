#include "compiler_protocol.hpp"

#include <nlohmann/json.hpp>

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  // NOLINTBEGIN(readability-identifier-naming)
  static void to_json(json& to, const std::optional<T>& from) { to = from ? json(*from) : json(); }
  static void from_json(const json& from, std::optional<T>& to) {
    to = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
  // NOLINTEND(readability-identifier-naming)
};

namespace heddle::protocol {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unit, path, text, options, headers, isPtx)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrontRequest, units, dialect, macros, instances, isStrict, ptxArchitecture, isNvidia,
                                   subGroupSize, architecture, keepsPtx)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, offset, type, count, isPointer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Variable, name, typeName, passing, type, size, readOnly, fields, rank,
                                                reduction, symbol, plainTypeName, openClObject, qualifiers, alignment,
                                                mayBeAddress)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Term, operation, bits, operands)
// Users' objects embed it, and those of an earlier build lack the newer members.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Kernel, name, symbol, refusal, refusalCause, parameters,
                                                staticLocalBytes, requiredLocalSize, maxGroupSize, assumptions,
                                                needsGrid, takesContext, terms, localArrays, loops, loopsAreKnown,
                                                hints, allowsUnevenGroups, approximations, requiredClusterSize,
                                                keepsTensorCopies, privateArrayBytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FrontReply, log, kernels, symbols, symbolsStartAsZero, constantBytes,
                                                headers, offered, wanted, skipsConstructors, respellsAlignments,
                                                textsForHost)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EmbeddedKernels, version, description, bitcode)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EmbeddedVersion, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VectorLaunch, localSize, hasOffset, wideOffsets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, instrumentation, wideIds, oneTrip, buffersOverlap, vector, watched)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, cpu, subGroupSize, allowsEarlyReturn, pairsBarriers, debug, fuse, lockStep)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeRequest, symbol, target, variant, onlyIfQuick)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FastCode, granule, step, localGranule, loadsPointers, watchesExactly)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLocation, file, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Operations, halves, floats, doubles, integers, functions, matrix)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeteredSite, place, meter, kind, isLocal, mayBeLocal, bytes, rowLength, elementBytes,
                                   instructions, operations, isMatrixRow)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeReply, declinedFor, isSlowToCompile, takesSeveralGroups, needsToken,
                                   readsCurrentWorkItem, staticLocalBytes, privateBytes, scratchBytes, fast,
                                   needsDeepStack, followsPointers, hasGlobalAtomics, readsUnchecked, runsInRounds,
                                   showsOrder, hasClusterBarrier, separateBuffers, meters, meteredSites, metersRepeat)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessRequest, symbol, oneTrip, subGroupSize)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParameterAccess, bytesPerItem, written)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TranslateRequest, symbol, isOpenCl, isNvidia, exact, vendorFunctions, subGroupSize,
                                   hasSubGroups, pinsSubGroupSize, maxGroupSize, parameterNames, rank, wideIds, oneTrip,
                                   isShifted, flattenedGroup)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stop, message, file, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TranslateReply, name, variables, stops, firstValues, usesSubGroups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, cause, dependencies, result, isCacheable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CacheEntry, result, payload, dependencies)

template <class Message>
std::string encode(const Message& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  return bytes;
}

template <class Message>
Message decode(std::string_view bytes) {
  return nlohmann::json::from_cbor(bytes).get<Message>();
}

#define HEDDLE_MESSAGE(Message)                \
  template std::string encode(const Message&); \
  template Message decode(std::string_view);
HEDDLE_MESSAGE(FrontRequest)
HEDDLE_MESSAGE(FrontReply)
HEDDLE_MESSAGE(EmbeddedKernels)
HEDDLE_MESSAGE(EmbeddedVersion)
HEDDLE_MESSAGE(NativeRequest)
HEDDLE_MESSAGE(NativeReply)
HEDDLE_MESSAGE(HostLinesRequest)
HEDDLE_MESSAGE(HostLines)
HEDDLE_MESSAGE(LocateRequest)
HEDDLE_MESSAGE(std::vector<SourceLocation>)
HEDDLE_MESSAGE(AccessRequest)
HEDDLE_MESSAGE(std::vector<ParameterAccess>)
HEDDLE_MESSAGE(TranslateRequest)
HEDDLE_MESSAGE(TranslateReply)
HEDDLE_MESSAGE(Reply)
HEDDLE_MESSAGE(CacheEntry)
HEDDLE_MESSAGE(std::vector<std::string>)
#undef HEDDLE_MESSAGE

}  // namespace heddle::protocol
