// A global of the IR exists once, but a local array exists once for each group, and a __device__ variable once for each
// module on each device. Their uses become offsets from pointers that the emulator supplies.

#include <llvm/IR/ReplaceConstant.h>

#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

/// `locate` emits the address at the start of each function that uses the variable. The checks' table gets
/// `place` instead.
void relocate(llvm::GlobalVariable& variable, std::uint64_t place,
              llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> locate) {
  llvm::convertUsersOfConstantsToInstructions(&variable);
  llvm::DenseMap<llvm::Function*, llvm::Value*> addresses;
  for (llvm::Use& use : llvm::make_early_inc_range(variable.uses())) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user == nullptr) continue;
    llvm::Value*& address = addresses[user->getFunction()];
    if (address == nullptr) {
      llvm::IRBuilder<> builder(&*startOf(*user->getFunction()));
      builder.SetCurrentDebugLocation({});
      address = builder.CreateAddrSpaceCast(locate(builder), variable.getType());
    }
    use.set(address);
  }
  variable.replaceAllUsesWith(
      llvm::ConstantExpr::getIntToPtr(llvm::IRBuilder<>(variable.getContext()).getInt64(place), variable.getType()));
  variable.eraseFromParent();
}

void placeLocal(llvm::GlobalVariable& variable, std::uint64_t offset, bool debug) {
  if (debug) describeLocalToDebugger(variable, offset);
  relocate(variable, offset, [&](llvm::IRBuilder<>& builder) {
    AbiAccess abi(builder);
    return builder.CreateConstGEP1_64(builder.getInt8Ty(),
                                      abi.loadPointer(abi.group(), offsetof(abi::Group, localMemory)), offset);
  });
}

void placeSymbol(llvm::GlobalVariable& variable, unsigned index, bool debug) {
  if (debug) describeSymbolToDebugger(variable, index);
  relocate(variable, index, [&](llvm::IRBuilder<>& builder) {
    llvm::Function& function = *builder.GetInsertBlock()->getParent();
    const bool initializes = function.getName() == abi::entrySymbol;
    AbiAccess abi(builder, initializes ? function.getArg(0) : nullptr);
    llvm::Value* table =
        initializes ? function.getArg(0) : abi.loadPointer(abi.launch(), offsetof(abi::Launch, symbols));
    return abi.loadPointer(table, index * sizeof(void*));
  });
}

/// Stores a first value, skipping zeros: the memory starts zeroed, and Clang puts a large array's zeros in their own
/// member.
void initialize(llvm::IRBuilder<>& builder, llvm::Value* place, llvm::Constant* value) {
  if (value->isNullValue() || llvm::isa<llvm::UndefValue>(value)) return;
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  if (auto* members = llvm::dyn_cast<llvm::ConstantStruct>(value)) {
    for (unsigned i = 0; i < members->getNumOperands(); ++i)
      initialize(builder, builder.CreateStructGEP(value->getType(), place, i), members->getOperand(i));
  } else if (value->needsRelocation() || !value->getType()->isArrayTy()) {
    builder.CreateAlignedStore(value, place, llvm::Align());
  } else {
    // A store of a large table would take the code generator minutes.
    auto* copy = new llvm::GlobalVariable(module, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value);
    builder.CreateMemCpy(place, {}, copy, {}, module.getDataLayout().getTypeAllocSize(value->getType()));
  }
}

}  // namespace

std::uint64_t layOutMemory(llvm::Module& module, bool debug) {
  std::uint64_t localBytes = 0;
  llvm::SmallVector<llvm::GlobalVariable*> dynamic;
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (const std::optional<unsigned> index = symbolIndexOf(variable)) {
      placeSymbol(variable, *index, debug);
    } else if (variable.getAddressSpace() == AddressSpace::Local && variable.isDeclaration()) {
      dynamic.push_back(&variable);
    } else if (variable.getAddressSpace() == AddressSpace::Local) {
      const std::uint64_t offset =
          llvm::alignTo(localBytes, std::max(llvm::Align(16), variable.getAlign().valueOrOne()));
      localBytes = offset + module.getDataLayout().getTypeAllocSize(variable.getValueType());
      placeLocal(variable, offset, debug);
    }
  }
  for (const llvm::GlobalVariable* variable : dynamic)
    localBytes = llvm::alignTo(localBytes, variable->getAlign().valueOrOne());
  for (llvm::GlobalVariable* variable : dynamic)
    placeLocal(*variable, llvm::alignTo(localBytes, abi::localAlignment), debug);
  return localBytes;
}

llvm::Function& buildInitializer(llvm::Module& module) {
  llvm::IRBuilder<> builder(module.getContext());
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false);
  auto* initializer = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, abi::entrySymbol, module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", initializer));
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (symbolIndexOf(variable)) initialize(builder, &variable, variable.getInitializer());
  }
  builder.CreateRetVoid();
  return *initializer;
}

}  // namespace heddle::compiler
