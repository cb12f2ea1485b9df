#include "common/abi_access.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"

namespace heddle::compiler {

AbiAccess::AbiAccess(llvm::IRBuilder<>& builder, llvm::Value* item)
    : builder_(builder), item_(item != nullptr ? item : callIntrinsic(builder, Intrinsic::WorkItem, {})) {}

llvm::Value* AbiAccess::group() { return loadPointer(item_, offsetof(abi::WorkItem, group)); }

llvm::Value* AbiAccess::launch() { return loadPointer(group(), offsetof(abi::Group, launch)); }

llvm::LoadInst* AbiAccess::load(llvm::Type* type, llvm::Value* base, std::size_t offset) {
  llvm::LoadInst* value = loadChanging(type, base, offset);
  value->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(builder_.getContext(), {}));
  return value;
}

llvm::LoadInst* AbiAccess::loadChanging(llvm::Type* type, llvm::Value* base, std::size_t offset) {
  return builder_.CreateAlignedLoad(type, builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), base, offset),
                                    llvm::Align(1));
}

llvm::Value* AbiAccess::loadPointer(llvm::Value* base, std::size_t offset) {
  return load(builder_.getPtrTy(), base, offset);
}

void AbiAccess::storeToItem(llvm::Value* value, std::size_t offset) {
  builder_.CreateStore(value, builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), item_, offset));
}

llvm::Value* AbiAccess::loadService(std::size_t offset) {
  return loadPointer(launch(), offsetof(abi::Launch, services) + offset);
}

llvm::CallInst* AbiAccess::callService(std::size_t offset, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  return callWithItem(loadService(offset), result, arguments);
}

llvm::CallInst* AbiAccess::callWithItem(llvm::Value* callee, llvm::Type* result,
                                        llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Value*> all{item_};
  all.append(arguments.begin(), arguments.end());
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : all) types.push_back(argument->getType());
  return builder_.CreateCall(llvm::FunctionType::get(result, types, false), callee, all);
}

llvm::GlobalVariable& importsOf(llvm::Module& module) {
  if (llvm::GlobalVariable* imports = module.getNamedGlobal(abi::importsSymbol)) return *imports;
  auto* type =
      llvm::ArrayType::get(llvm::PointerType::get(module.getContext(), 0), sizeof(abi::Imports) / sizeof(void*));
  auto* imports = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(abi::importsSymbol, type));
  imports->setInitializer(llvm::Constant::getNullValue(type));
  imports->setVisibility(llvm::GlobalValue::ProtectedVisibility);
  return *imports;
}

void emitRarely(llvm::IRBuilder<>& builder, llvm::Value* condition, llvm::function_ref<void()> body) {
  llvm::Instruction* next = &*builder.GetInsertPoint();
  const llvm::DebugLoc place = builder.getCurrentDebugLocation();
  llvm::MDNode* weights = llvm::MDBuilder(builder.getContext()).createUnlikelyBranchWeights();
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, next, false, weights));
  builder.SetCurrentDebugLocation(place);
  body();
  builder.SetInsertPoint(next);
  builder.SetCurrentDebugLocation(place);
}

llvm::BasicBlock::iterator startOf(llvm::Function& function) {
  return function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
}

llvm::Value* storeArguments(llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  llvm::Type* word = builder.getInt64Ty();
  llvm::Value* record = addVariable(*call.getFunction(), llvm::ArrayType::get(word, call.arg_size()));
  for (const llvm::Use& argument : call.args())
    builder.CreateStore(argument, builder.CreateConstGEP1_64(word, record, argument.getOperandNo()));
  return record;
}

llvm::Value* emitIsLocal(llvm::IRBuilder<>& builder, llvm::Value* pointer) {
  AbiAccess abi(builder);
  llvm::Type* word = builder.getInt64Ty();
  llvm::Value* start = builder.CreatePtrToInt(abi.loadPointer(abi.group(), offsetof(abi::Group, localMemory)), word);
  return builder.CreateICmpULT(builder.CreateSub(builder.CreatePtrToInt(pointer, word), start),
                               abi.load(word, abi.launch(), offsetof(abi::Launch, localBytes)));
}

}  // namespace heddle::compiler
