#include "lowering/ids.hpp"

#include <llvm/IR/MDBuilder.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {

Ids::Ids(llvm::IRBuilder<>& builder, AbiAccess& abi, bool wide)
    : builder_(builder), item_(abi.item()), type_(builder.getIntNTy(wide ? 64 : 32)) {
  llvm::Value* launch = abi.launch();
  const auto load = [&](llvm::Value* base, std::size_t offset) {
    llvm::LoadInst* word = abi.load(builder.getInt64Ty(), base, offset);
    if (!wide)
      word->setMetadata(llvm::LLVMContext::MD_range,
                        llvm::MDBuilder(builder.getContext()).createRange({64, 0}, {64, 1ULL << 31}));
    return builder.CreateTrunc(word, type_, "", true, true);
  };
  const auto loadTriple = [&](unsigned what, llvm::Value* base, std::size_t offset) {
    for (std::size_t axis = 0; axis < 3; ++axis) of(what)[axis] = load(base, offset + axis * sizeof(std::uint64_t));
  };
  loadTriple(__HEDDLE_LOCAL_ID, abi.item(), offsetof(abi::WorkItem, localId));
  loadTriple(__HEDDLE_GROUP_ID, abi.group(), offsetof(abi::Group, id));
  loadTriple(__HEDDLE_LOCAL_SIZE, abi.group(), offsetof(abi::Group, size));
  loadTriple(__HEDDLE_FULL_LOCAL_SIZE, launch, offsetof(abi::Launch, localSize));
  loadTriple(__HEDDLE_GROUP_COUNT, launch, offsetof(abi::Launch, groupCount));
  loadTriple(__HEDDLE_GLOBAL_SIZE, launch, offsetof(abi::Launch, globalSize));
  loadTriple(__HEDDLE_GLOBAL_OFFSET, launch, offsetof(abi::Launch, offset));
  of(__HEDDLE_RANK).fill(load(launch, offsetof(abi::Launch, rank)));
}

void Ids::derive() {
  const auto add = [&](llvm::Value* left, llvm::Value* right) {
    return builder_.CreateAdd(left, right, "", true, true);
  };
  const auto multiply = [&](llvm::Value* left, llvm::Value* right) {
    return builder_.CreateMul(left, right, "", true, true);
  };
  llvm::Value* linear = llvm::ConstantInt::get(type_, 0);
  llvm::Value* flat = linear;
  for (int axis = 2; axis >= 0; --axis) {
    llvm::Value* size = of(__HEDDLE_FULL_LOCAL_SIZE)[axis];
    llvm::Value* base = add(of(__HEDDLE_GLOBAL_OFFSET)[axis], multiply(of(__HEDDLE_GROUP_ID)[axis], size));
    of(__HEDDLE_GLOBAL_ID)[axis] = add(base, of(__HEDDLE_LOCAL_ID)[axis]);
    linear = add(multiply(linear, of(__HEDDLE_LOCAL_SIZE)[axis]), of(__HEDDLE_LOCAL_ID)[axis]);
    llvm::Value* before =
        add(multiply(flat, of(__HEDDLE_GLOBAL_SIZE)[axis]), multiply(of(__HEDDLE_GROUP_ID)[axis], size));
    of(__HEDDLE_FLAT_ID)[axis] = flat = add(before, of(__HEDDLE_LOCAL_ID)[axis]);
  }
  of(__HEDDLE_LOCAL_LINEAR_ID).fill(linear);
}

void Ids::answer(llvm::CallInst& query) {
  llvm::IRBuilder<> builder(&query);
  const std::uint64_t what = constantArgument(query, 0);
  const bool isSize = asksForSize(what);
  llvm::Value* value = llvm::ConstantInt::get(type_, isSize ? 1 : 0);
  for (unsigned axis = 0; axis < 3; ++axis) {
    llvm::Value* isAsked = builder.CreateICmpEQ(query.getArgOperand(1), builder.getInt32(axis));
    if (isAsked == builder.getFalse()) continue;
    value = isAsked == builder.getTrue() ? of(what)[axis] : builder.CreateSelect(isAsked, of(what)[axis], value);
  }
  replaceAndErase(query, builder.CreateZExt(value, builder.getInt64Ty(), "", true));
}

void Ids::resolve(llvm::Function& function) {
  for (llvm::CallInst* query : callsIn(function, Intrinsic::Query)) answer(*query);
  for (llvm::CallInst* call : callsIn(function, Intrinsic::WorkItem)) replaceAndErase(*call, item_);
}

bool resolveRemainingWorkItems(llvm::Module& module) {
  bool any = false;
  for (llvm::Function& function : module) {
    if (callsIn(function, Intrinsic::Query).empty() && callsIn(function, Intrinsic::WorkItem).empty()) continue;
    any = true;
    llvm::IRBuilder<> builder(&*startOf(function));
    builder.SetCurrentDebugLocation({});
    llvm::Value* getter =
        AbiAccess(builder, &importsOf(module)).loadPointer(&importsOf(module), offsetof(abi::Imports, currentWorkItem));
    llvm::Value* item = builder.CreateCall(llvm::FunctionType::get(builder.getPtrTy(), false), getter);
    AbiAccess abi(builder, item);
    Ids ids(builder, abi, true);
    ids.derive();
    ids.resolve(function);
  }
  return any;
}

void answerConstantQueries(llvm::Module& module, unsigned subGroupSize, bool oneTrip) {
  for (llvm::CallInst* query : callsTo(module, Intrinsic::Query)) {
    const std::uint64_t what = constantArgument(*query, 0);
    if (what == __HEDDLE_SUB_GROUP_SIZE)
      replaceAndErase(*query, llvm::ConstantInt::get(query->getType(), subGroupSize));
    if (what == __HEDDLE_ONE_TRIP) replaceAndErase(*query, llvm::ConstantInt::get(query->getType(), oneTrip ? 1 : 0));
  }
}

}  // namespace heddle::compiler
