// Translates Heddle's own intrinsics to C: ids, barriers, collectives, printf and stops.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Support/Regex.h>

#include "common/collective_call.hpp"
#include "common/ir_tools.hpp"
#include "kernel_abi.hpp"
#include "translate/c_values.hpp"

namespace heddle::compiler {
namespace {

std::string idExpression(const CValues& values, DeviceId id, unsigned axis) {
  const auto index = static_cast<unsigned>(id);
  if (id >= DeviceId::Offset) return fmt::format("hd_shift.at[{}]", id == DeviceId::Offset ? axis : index - 2);
  if (values.request.isOpenCl)
    return fmt::format("get_{}({})", std::array{"local_id", "group_id", "local_size", "num_groups"}.at(index), axis);
  return fmt::format("{}.{}", std::array{"threadIdx", "blockIdx", "blockDim", "gridDim"}.at(index), "xyz"[axis]);
}

std::string constantText(const llvm::CallInst& call, const llvm::Value* pointer) {
  llvm::StringRef text;
  if (!llvm::getConstantStringInfo(pointer->stripPointerCasts(), text))
    refuseOnDevice(call, "printing a string that is no literal");
  return text.str();
}

/// The two languages differ in their vectors and lengths, so each conversion is written anew for its argument.
void writePrint(CValues& values, const llvm::CallInst& call) {
  const std::string whole = constantText(call, call.getArgOperand(0));
  const llvm::Regex conversion("%([-+ #0]*[0-9]*(\\.[0-9]*)?)(v[0-9]+)?([hlLzjt]*)(.)");
  std::string format;
  Scalars arguments;
  unsigned next = 1;
  llvm::StringRef rest = whole;
  for (llvm::SmallVector<llvm::StringRef> parts; conversion.match(rest, &parts);
       rest = rest.substr(parts[0].end() - rest.begin())) {
    format += rest.take_front(parts[0].begin() - rest.begin());
    const char letter = parts[5].front();
    if (letter == '%') {
      format += "%%";
      continue;
    }
    if (next == call.arg_size() || !llvm::StringRef("diouxXcaAeEfFgGsp").contains(letter))
      refuseOnDevice(call, "the conversion '" + parts[0] + "' of printf, or one with no argument");
    const llvm::Value* argument = call.getArgOperand(next++);
    llvm::Type* type = argument->getType()->getScalarType();
    const bool isWide = letter == 'p' || type->isIntegerTy(64);
    const Scalars lanes = letter == 's' ? Scalars{literalOf(constantText(call, argument))} : values.of(argument);
    for (const std::string& lane : lanes) {
      const llvm::StringRef length =
          isWide ? (values.request.isOpenCl ? "l" : "ll") : (parts[4] == "h" || parts[4] == "hh" ? parts[4] : "");
      format += fmt::format("{}%{}{}{}", &lane == lanes.data() ? "" : ",", parts[1].str(), length.str(),
                            letter == 'p' ? 'x' : letter);
      const bool isSigned = type->isIntegerTy() && (letter == 'd' || letter == 'i');
      arguments.push_back(letter == 'p' ? "(u64)" + lane : (isSigned ? values.asSigned(lane, type) : lane));
    }
  }
  arguments.insert(arguments.begin(), literalOf(format + rest.str()));
  values.add(fmt::format("printf({});", fmt::join(arguments, ", ")));
}

void writeStop(CValues& values, const llvm::CallInst& call, protocol::TranslateReply& reply) {
  llvm::StringRef text = "the kernel stopped";
  llvm::getConstantStringInfo(call.getArgOperand(1)->stripPointerCasts(), text);
  const auto* reason = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(0));
  const bool asserts = reason != nullptr && reason->equalsInt(static_cast<unsigned>(abi::StopReason::Assertion));
  protocol::Stop& stop = reply.stops.emplace_back(protocol::Stop{(asserts ? "assertion failed: " : "") + text.str()});
  if (const llvm::DILocation* place = call.getDebugLoc())
    stop = {stop.message, place->getFilename().str(), place->getLine(), place->getColumn()};
  values.add(fmt::format("*hd_stopped = {};", reply.stops.size()));
}

/// The arguments after the operation, for a function of the prelude that combines values.
std::string foldArguments(const CValues& values, const abi::Collective& operation) {
  const bool keepsOrder = values.request.exact && operation.isFloat();
  // The prelude has code for doubles only if it sees this name, since some devices have none.
  const std::string type = operation.type == __HEDDLE_F64 ? "HD_DOUBLES" : std::to_string(+operation.type);
  return fmt::format("{}, {}, {}, {}", +operation.kind, +operation.op, type, keepsOrder);
}

std::string groupCollective(CValues& values, const CollectiveCall& call) {
  const abi::Collective operation = call.operationFor(Consumer::Translator);
  const std::string& value = values.of(call.value()).front();
  // Only __syncthreads_count and its kin are fenced.
  if (operation.isFenced && !values.request.isOpenCl) return fmt::format("__syncthreads_count({} != 0)", value);
  switch (operation.kind) {
    case __HEDDLE_SHUFFLE:
      return fmt::format("hd_group_broadcast(hd_scratch, {}, {})", value, values.of(call.source()).front());
    case __HEDDLE_REDUCE:
    case __HEDDLE_INCLUSIVE_SCAN:
    case __HEDDLE_EXCLUSIVE_SCAN:
      return fmt::format("hd_group_fold(hd_scratch, {}, {})", value, foldArguments(values, operation));
    default: refuseOnDevice(call.call(), "this group operation");
  }
}

std::string subGroupCollective(CValues& values, const CollectiveCall& call) {
  if (!values.request.hasSubGroups)
    refuseOnDevice(call.call(), "sub-group operations, since the device has no sub-groups");
  const abi::Collective operation = call.operationFor(Consumer::Translator);
  if (operation.info().translation.empty()) refuseOnDevice(call.call(), "this sub-group operation");
  const bool isNarrow = llvm::computeKnownBits(call.value(), call.call().getDataLayout()).countMaxActiveBits() <= 32;
  return fmt::format(fmt::runtime(operation.info().translation),
                     fmt::arg("mask", operation.isMasked ? values.of(call.mask()).front() : "hd_active_lanes()"),
                     fmt::arg("value", values.of(call.value()).front()),
                     fmt::arg("source", values.of(call.source()).front()), fmt::arg("bits", isNarrow ? 32 : 64),
                     fmt::arg("fold", foldArguments(values, operation)));
}

}  // namespace

bool writeCall(CValues& values, const llvm::CallInst& call, protocol::TranslateReply& reply) {
  if (call.isInlineAsm()) {
    if (!isCompilerBarrier(call)) writeAssembly(values, call);
    return true;
  }
  if (call.isIndirectCall()) refuseOnDevice(call, "a call through a pointer");
  if (call.getCalledFunction()->getName() == idFunction) {
    values.define(call,
                  {idExpression(values, static_cast<DeviceId>(constantArgument(call, 0)), constantArgument(call, 1))});
    return true;
  }
  if (!call.getCalledFunction()->isDeclaration()) refuseOnDevice(call, "recursion");
  const std::optional<Intrinsic> intrinsic = intrinsicOf(call);
  if (!intrinsic) return writeIntrinsic(values, call);
  switch (*intrinsic) {
    case Intrinsic::Barrier:
      values.add(fmt::format("hd_barrier({});", values.of(call.getArgOperand(0)).front()));
      break;
    case Intrinsic::Fence:
      values.add(constantArgument(call, 1) == __HEDDLE_SCOPE_GROUP ? "hd_fence_group();" : "hd_fence_device();");
      break;
    case Intrinsic::GroupCollective: values.define(call, {groupCollective(values, CollectiveCall(call))}); break;
    case Intrinsic::SubGroupCollective:
      reply.usesSubGroups = true;
      values.define(call, {subGroupCollective(values, CollectiveCall(call))});
      break;
    case Intrinsic::LocalMemory:
      if (!values.request.isNvidia || values.request.isOpenCl) refuseIntrinsic(Consumer::Translator, call);
      values.define(call, {fmt::format("(u64)__cvta_shared_to_generic({})", +__HEDDLE_FIRST_SHARED_ADDRESS)});
      break;
    case Intrinsic::Print: writePrint(values, call); break;
    case Intrinsic::Stop: writeStop(values, call, reply); break;
    default: refuseIntrinsic(Consumer::Translator, call);
  }
  return true;
}

}  // namespace heddle::compiler
