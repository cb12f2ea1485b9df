#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/refusal.hpp"

#include <algorithm>
#include <array>
#include "fast_check_abi.hpp"

namespace heddle::compiler {
namespace {

constexpr llvm::StringLiteral prefix = "__heddle_";
constexpr llvm::StringLiteral symbolMetadata = "heddle.symbol";

namespace intrinsic_table {

constexpr Treatment yes = Treatment::Handled;
constexpr Treatment skip = Treatment::Ignored;
constexpr Treatment no = Treatment::Refused;
using enum Intrinsic;
using enum MemoryEffect;
using enum Wait;

// The treatments are those of the fibers, the vectoriser, the full checker, the fast checker and the translator.
// - The full checker hears of a free from the engine.
// - The checkers skip a stop, which the engine reports. The full checker does not check what printf reads for %s.
// clang-format off
constexpr auto table = std::to_array<IntrinsicInfo>({
  {Query,              "query",                "lii",    None,    Nobody,   {yes,  yes,  skip, skip, yes},  "a query of an id or a size"},
  {Barrier,            "barrier",              "vi",     Any,     Group,    {yes,  yes,  yes,  yes,  yes},  "a barrier"},
  {Fence,              "fence",                "vii",    Any,     Nobody,   {yes,  yes,  yes,  yes,  yes},  "a fence"},
  {GroupCollective,    "group_collective",     "lill",   Any,     Group,    {yes,  yes,  yes,  yes,  yes},  "a group operation"},
  {SubGroupCollective, "sub_group_collective", "lilll",  Any,     SubGroup, {yes,  yes,  yes,  yes,  yes},  "a sub-group operation"},
  {Print,              "print",                "vp.",    Any,     Nobody,   {yes,  yes,  skip, yes,  yes},  "a printf"},
  {Stop,               "stop",                 "vip",    Any,     Nobody,   {yes,  yes,  skip, skip, yes},  "an assertion or a trap"},
  {Sleep,              "sleep",                "v",      Any,     Nobody,   {yes,  yes,  skip, skip, skip}, "a sleep"},
  {Clock,              "clock",                "l",      Any,     Nobody,   {yes,  no,   skip, no,   no},   "a read of the clock"},
  {Allocate,           "allocate",             "pl",     Any,     Nobody,   {yes,  no,   skip, no,   no},   "an allocation"},
  {Free,               "free",                 "vp",     Any,     Nobody,   {yes,  no,   skip, no,   no},   "a free"},
  {SpaceOf,            "space_of",             "il",     Private, Nobody,   {yes,  no,   skip, no,   no},   "a test of a pointer's address space"},
  {LocalMemory,        "local_memory",         "l",      Private, Nobody,   {yes,  yes,  skip, skip, yes},  "a conversion between address spaces"},
  {DynamicLocalBytes,  "dynamic_local_bytes",  "l",      Private, Nobody,   {yes,  yes,  skip, skip, no},   "a query of the dynamic shared memory's size"},
  {Matrix,             "matrix",               "wl.",    Any,     SubGroup, {yes,  yes,  yes,  yes,  no},   "an instruction of the tensor cores"},
  {BulkCopy,           "bulk_copy",            "ilppllllll", Any, Nobody,   {yes,  no,   yes,  no,   no},   "a bulk copy"},
  {ClusterSize,        "cluster_size",         "li",     Private, Nobody,   {yes,  yes,  skip, skip, no},   "a query of a cluster's size"},
  {ClusterBarrier,     "cluster_barrier",      "li",     Any,     Anybody,  {yes,  no,   skip, no,   no},   "a cluster's barrier"},
  {BeginCopy,          "begin_copy",           "ll",     Any,     Nobody,   {skip, skip, yes,  no,   skip}, "a group's asynchronous copy", 0},
  {EndCopy,            "end_copy",             "v",      Any,     Nobody,   {skip, skip, yes,  yes,  skip}, "an asynchronous copy"},
  {AwaitCopies,        "await_copies",         "vll",    Any,     Nobody,   {skip, skip, yes,  no,   skip}, "a group's asynchronous copy"},
  {BeginOwnCopy,       "begin_own_copy",       "vpl",    Any,     Nobody,   {skip, skip, yes,  yes,  skip}, "an asynchronous copy"},
  {CopyStep,           "copy_step",            "vil",    Any,     Nobody,   {skip, skip, yes,  yes,  skip}, "an asynchronous copy"},
  {BarrierStep,        "barrier_step",         "vil",    Any,     Nobody,   {skip, no,   yes,  no,   no},   "an mbarrier or a barrier with a count"},
  {AsyncStep,          "async_step",           "vil",    Any,     Nobody,   {skip, no,   yes,  no,   no},   "an asynchronous operation of sm_90"},
  {GroupArgument,      "group_argument",       "vl",     Private, Nobody,   {skip, skip, yes,  no,   skip}, "a group's asynchronous copy"},
  {Bound,              "bound",                "lpll",   Private, Nobody,   {skip, skip, yes,  yes,  skip}, "an index into a Span", 1},
  {Subscript,          "subscript",            "lplli",  Private, Nobody,   {skip, skip, yes,  yes,  skip}, "a subscript", 1},
  {Spin,               "spin",                 "vbb",    Any,     Anybody,  {yes,  yes,  no,   yes,  no},   "a loop that may wait"},
  {LeaveLoop,          "leave_loop",           "vb",     Any,     Nobody,   {yes,  yes,  no,   yes,  no},   "a loop that may wait"},
  {Yield,              "yield",                "vb",     Any,     Anybody,  {yes,  yes,  no,   yes,  no},   "a loop that may wait"},
  {WorkItem,           "work_item",            "p",      Any,     Nobody,   {yes,  yes,  no,   no,   no},   "a use of the runtime's work-item"},
  {Sync,               "sync",                 "lilll",  Any,     Nobody,   {no,   yes,  no,   no,   no},   "the end of a vector region"},
  {Leave,              "leave",                "vi",     Private, Nobody,   {no,   yes,  no,   no,   no},   "a return from a vector region"},
  {Lanes,              "lanes",                "lillll", Any,     Nobody,   {no,   yes,  no,   no,   no},   "a sub-group operation on vector lanes"},
  {MatrixLanes,        "matrix_lanes",         "wlpl.",  Private, Nobody,   {no,   yes,  no,   no,   no},   "a matrix operation on vector lanes"},
  {Meter,              "meter",                "viilll", Private, Nobody,   {no,   yes,  no,   no,   no},   "a meter"},
  {BailOutIf,          "bail_out_if",          "vbi",    Private, Nobody,   {no,   yes,  no,   skip, no},   "a fast check"},
  {AddKinds,           "add_kinds",            "vpip",   Private, Nobody,   {no,   yes,  no,   no,   no},   "a fast check"},
  {StampLocal,         "stamp_local",          "vpiiiiii", Private, Nobody, {no,   yes,  no,   no,   no},   "a fast check"},
  {StampGlobal,        "stamp_global",         "vpiiiiiipp", Private, Nobody, {no, yes,  no,   no,   no},   "a fast check"},
});
// clang-format on

}  // namespace intrinsic_table

using intrinsic_table::table;

static_assert(std::ranges::all_of(table,
                                  [](const IntrinsicInfo& row) {
                                    return &row - table.data() == static_cast<int>(row.intrinsic);
                                  }),
              "the rows must be in the order of Intrinsic");

std::string nameOf(Intrinsic intrinsic) { return (prefix + infoOf(intrinsic).name).str(); }

llvm::Type* typeFor(char letter, llvm::LLVMContext& context) {
  if (letter == 'v') return llvm::Type::getVoidTy(context);
  if (letter == 'p') return llvm::PointerType::get(context, 0);
  return llvm::Type::getIntNTy(context, letter == 'b' ? 1 : (letter == 'i' ? 32 : 64));
}

llvm::SmallVector<llvm::Type*> typesOf(llvm::ArrayRef<llvm::Value*> values) {
  return llvm::to_vector(llvm::map_range(values, [](llvm::Value* value) { return value->getType(); }));
}

llvm::AtomicRMWInst::BinOp toLlvm(AtomicOperation operation, bool isFloat) {
  using Op = llvm::AtomicRMWInst;
  switch (operation.op) {
    case __HEDDLE_ADD: return isFloat ? Op::FAdd : Op::Add;
    case __HEDDLE_SUB: return isFloat ? Op::FSub : Op::Sub;
    case __HEDDLE_MIN: return isFloat ? Op::FMin : (operation.isSigned ? Op::Min : Op::UMin);
    case __HEDDLE_MAX: return isFloat ? Op::FMax : (operation.isSigned ? Op::Max : Op::UMax);
    case __HEDDLE_AND: return Op::And;
    case __HEDDLE_OR: return Op::Or;
    case __HEDDLE_XOR: return Op::Xor;
    case __HEDDLE_WRAPPING_INCREMENT: return Op::UIncWrap;
    case __HEDDLE_WRAPPING_DECREMENT: return Op::UDecWrap;
    default: return Op::Xchg;
  }
}

}  // namespace

const IntrinsicInfo& infoOf(Intrinsic intrinsic) { return table.at(static_cast<std::size_t>(intrinsic)); }

void refuse(Consumer consumer, const llvm::Instruction& place, const llvm::Twine& what) {
  if (consumer == Consumer::Vectorizer || consumer == Consumer::FastChecker) throw Declined(what.str());
  const char* who = consumer == Consumer::Fibers
                        ? "the emulator"
                        : (consumer == Consumer::FullChecker ? "the checks" : "the translation");
  throw Refusal((placeOf(place) + ": error: " + who + " cannot take " + what).str(), protocol::Cause::Diagnostics);
}

void refuseIntrinsic(Consumer consumer, const llvm::CallInst& call) {
  const Intrinsic intrinsic = intrinsicOf(call).value();
  const llvm::StringRef what = infoOf(intrinsic).description;
  // Users whose kernels are correct see the reason for declining, so it leaves out the internal name.
  if (consumer == Consumer::Vectorizer || consumer == Consumer::FastChecker) refuse(consumer, call, what);
  refuse(consumer, call, what + " ('" + nameOf(intrinsic) + "')");
}

void admitIntrinsics(llvm::Module& module, Consumer consumer) {
  for (const IntrinsicInfo& row : table) {
    if (row.treatmentBy(consumer) != Treatment::Refused) continue;
    if (const auto calls = callsTo(module, row.intrinsic); !calls.empty()) refuseIntrinsic(consumer, *calls.back());
  }
}

void deleteIgnoredIntrinsics(llvm::Module& module, Consumer consumer) {
  for (const IntrinsicInfo& row : table) {
    if (row.treatmentBy(consumer) != Treatment::Ignored) continue;
    for (llvm::CallInst* call : callsTo(module, row.intrinsic))
      replaceAndErase(*call, row.passesOn >= 0 ? call->getArgOperand(row.passesOn) : nullptr);
  }
}

bool hasRightType(const llvm::Function& function, Intrinsic intrinsic) {
  llvm::StringRef letters = infoOf(intrinsic).type;
  const auto isSpelt = [&](char letter, const llvm::Type* type) {
    if (letter == 'w') return type->isArrayTy();
    return letter == 'p' ? type->isPointerTy() : type == typeFor(letter, function.getContext());
  };
  const bool isVariadic = letters.consume_back(".");
  return isVariadic == function.isVarArg() &&
         std::ranges::equal(letters, function.getFunctionType()->subtypes(), isSpelt);
}

void markIfPure(llvm::Function& function) {
  const std::optional<Intrinsic> intrinsic = intrinsicOf(function);
  if (!intrinsic || infoOf(*intrinsic).memory != MemoryEffect::None) return;
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
}

llvm::CallInst* callIntrinsic(llvm::IRBuilder<>& builder, Intrinsic intrinsic, llvm::ArrayRef<llvm::Value*> arguments,
                              unsigned resultWords) {
  const IntrinsicInfo& info = infoOf(intrinsic);
  const bool isVariadic = info.type.ends_with(".");
  const bool givesArray = info.type.front() == 'w';
  llvm::Type* result = givesArray ? llvm::ArrayType::get(builder.getInt32Ty(), resultWords)
                                  : typeFor(info.type.front(), builder.getContext());
  auto* type = llvm::FunctionType::get(
      result, typesOf(isVariadic ? arguments.take_front(info.type.size() - 2) : arguments), isVariadic);
  const std::string name = nameOf(intrinsic) + (givesArray ? "." + std::to_string(resultWords) : "");
  llvm::CallInst* call =
      builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type), arguments);
  assert(call->getCalledFunction() == nullptr || hasRightType(*call->getCalledFunction(), intrinsic));
  if (info.memory == MemoryEffect::Private) call->setOnlyAccessesInaccessibleMemory();
  return call;
}

std::optional<Intrinsic> intrinsicOf(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  if (!name.consume_front(prefix)) return std::nullopt;
  const auto [stem, length] = name.split('.');
  const auto* row =
      std::ranges::find(table, stem, [](const IntrinsicInfo& one) -> llvm::StringRef { return one.name; });
  return row != table.end() && length.empty() != (row->type.front() == 'w') ? std::optional(row->intrinsic)
                                                                            : std::nullopt;
}

std::optional<Intrinsic> intrinsicOf(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  if (call == nullptr || call->getCalledFunction() == nullptr) return std::nullopt;
  return intrinsicOf(*call->getCalledFunction());
}

llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Module& module, Intrinsic intrinsic) {
  if (infoOf(intrinsic).type.front() != 'w') return callsTo(module, nameOf(intrinsic));
  llvm::SmallVector<llvm::CallInst*> calls;
  for (const llvm::Function& function : module) {
    if (intrinsicOf(function) == intrinsic) calls.append(callsTo(module, function.getName()));
  }
  return calls;
}

llvm::SmallVector<llvm::CallInst*> callsIn(llvm::Function& function, Intrinsic intrinsic) {
  if (infoOf(intrinsic).type.front() != 'w') return callsIn(function, nameOf(intrinsic));
  llvm::SmallVector<llvm::CallInst*> calls = callsTo(*function.getParent(), intrinsic);
  llvm::erase_if(calls, [&](const llvm::CallInst* call) { return call->getFunction() != &function; });
  return calls;
}

void bailOutIf(llvm::IRBuilder<>& builder, llvm::Value* fails, llvm::Value* doubt) {
  if (fails != builder.getFalse())
    callIntrinsic(builder, Intrinsic::BailOutIf, {fails, doubt != nullptr ? doubt : builder.getInt32(abi::otherDoubt)});
}

llvm::Value* emitQuery(llvm::IRBuilder<>& builder, unsigned what, unsigned dimension) {
  return callIntrinsic(builder, Intrinsic::Query, {builder.getInt32(what), builder.getInt32(dimension)});
}

std::uint64_t constantArgument(const llvm::CallInst& call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

llvm::CallInst* callLibrary(llvm::IRBuilder<>& builder, const llvm::Twine& name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  auto* type = llvm::FunctionType::get(result, typesOf(arguments), false);
  return builder.CreateCall(module.getOrInsertFunction((prefix + name).str(), type), arguments);
}

bool isHeddles(const llvm::Function& function) { return function.getName().starts_with(prefix); }

llvm::SyncScope::ID syncScopeOf(llvm::LLVMContext& context, unsigned scope) {
  constexpr std::array<llvm::StringLiteral, 3> scopes{"workgroup", "device", ""};
  return context.getOrInsertSyncScopeID(scopes.at(scope));
}

llvm::Value* emitAtomic(llvm::IRBuilder<>& builder, AtomicOperation operation, llvm::Value* pointer,
                        llvm::Value* operand, llvm::Value* expected) {
  const llvm::SyncScope::ID scope = syncScopeOf(builder.getContext(), operation.scope);
  if (operation.op == __HEDDLE_COMPARE_EXCHANGE) {
    const auto onFailure = llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(operation.order);
    return builder.CreateExtractValue(
        builder.CreateAtomicCmpXchg(pointer, expected, operand, {}, operation.order, onFailure, scope), 0);
  }
  return builder.CreateAtomicRMW(toLlvm(operation, operand->getType()->isFloatingPointTy()), pointer, operand, {},
                                 operation.order, scope);
}

void setSymbolIndex(llvm::GlobalVariable& variable, unsigned index) {
  llvm::LLVMContext& context = variable.getContext();
  auto* number = llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), index));
  variable.setMetadata(symbolMetadata, llvm::MDNode::get(context, number));
}

std::optional<unsigned> symbolIndexOf(const llvm::GlobalVariable& variable) {
  const llvm::MDNode* node = variable.getMetadata(symbolMetadata);
  if (node == nullptr) return std::nullopt;
  return llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getZExtValue();
}

}  // namespace heddle::compiler
