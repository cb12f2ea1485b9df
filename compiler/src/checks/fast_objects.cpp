// Resolves each access to its underlying object at compile time, so that the fast checks need no look-up at run time.
// Only a pointer that is loaded from memory is looked up, once, where it is loaded.

#include "checks/fast_objects.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

#include "checks/check_calls.hpp"
#include "common/abi_access.hpp"
#include "common/intrinsics.hpp"
#include "common/marks.hpp"
#include "common/refusal.hpp"

namespace heddle::compiler {
namespace {

constexpr const char* untraceable = "a pointer whose object is not known";

bool isLoadedPointer(const llvm::Value* root) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(root);
  return load != nullptr && !load->hasMetadata(argumentPointerMark);
}

/// Such as a null pointer, or a variable's fill pattern. Any access through it is out of bounds.
bool leadsNowhere(const llvm::Value* root) {
  if (const auto* mark = llvm::dyn_cast<llvm::FreezeInst>(root)) root = mark->getOperand(0);
  return llvm::isa<llvm::ConstantData>(root) ||
         (llvm::Operator::getOpcode(root) == llvm::Instruction::IntToPtr &&
          llvm::isa<llvm::ConstantInt>(llvm::cast<llvm::User>(root)->getOperand(0)));
}

Pointees::Kind kindOfRoot(const llvm::Value* root) {
  if (llvm::isa<llvm::AllocaInst>(root)) return Pointees::Private;
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(root);
  if (parameter != nullptr && parameter->hasByValAttr()) return Pointees::Argument;
  const bool isLocal = root->getType()->getPointerAddressSpace() == AddressSpace::Local;
  if (!llvm::isa<llvm::Argument, llvm::GlobalVariable>(root) && (isLocal || !llvm::isa<llvm::LoadInst>(root)))
    throw Declined{untraceable};
  return isLocal ? Pointees::Local : Pointees::Global;
}

}  // namespace

Pointees pointeesOf(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*> roots;
  llvm::getUnderlyingObjects(pointer, roots, nullptr, /*MaxLookup=*/0);
  llvm::erase_if(roots, leadsNowhere);
  if (roots.empty() || !llvm::all_equal(llvm::map_range(roots, kindOfRoot))) throw Declined{untraceable};
  Pointees pointees{kindOfRoot(roots.front()), {}, llvm::any_of(roots, isLoadedPointer)};
  llvm::copy_if(roots, std::back_inserter(pointees.objects), std::not_fn(isLoadedPointer));
  return pointees;
}

FastObjects::FastObjects(llvm::IRBuilder<>& prologue, CheckTableBuilder& table) : prologue_(prologue), table_(table) {
  AbiAccess abi(prologue);
  state_ = abi.loadPointer(abi.group(), offsetof(abi::Group, fastCheck));
  objects_ = abi.loadPointer(state_, offsetof(abi::FastCheckState, objects));
}

FastObjects::Trace FastObjects::traceOfRoot(llvm::Value* root) {
  llvm::Value* zero = prologue_.getInt64(0);
  llvm::Value* null = llvm::Constant::getNullValue(prologue_.getPtrTy());
  Trace trace{zero, zero, zero, zero, objects_, prologue_.getInt32(abi::otherDoubt), null};
  if (leadsNowhere(root)) return trace;
  const llvm::DataLayout& layout = table_.kernel().getDataLayout();
  if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(root)) {
    trace[Bytes] = prologue_.getInt64(*variable->getAllocationSize(layout));
    trace[Shadow] = llvm::IRBuilder<>(variable).Insert(variable->clone());
    return trace;
  }

  llvm::IRBuilder<> builder(&*prologue_.GetInsertPoint());
  AbiAccess abi(builder, state_);
  if (isLoadedPointer(root)) {
    continueAfter(builder, *llvm::cast<llvm::Instruction>(root));
    llvm::CallInst* found = abi.callWithItem(abi.loadPointer(state_, offsetof(abi::FastCheckState, find)),
                                             builder.getPtrTy(), builder.CreateAddrSpaceCast(root, builder.getPtrTy()));
    // One pointer always gets one answer, so lanes that share it make one call.
    found->setDoesNotAccessMemory();
    found->setDoesNotThrow();
    found->addFnAttr(llvm::Attribute::WillReturn);
    trace[Object] = found;
  } else {
    trace[Number] = builder.getInt32(table_.numberOf(*root));
    trace[Object] =
        builder.CreatePtrAdd(objects_, builder.getInt64(table_.numberOf(*root) * sizeof(abi::FastCheckedObject)));
  }
  const auto member = [&](std::size_t offset) { return abi.load(builder.getInt64Ty(), trace[Object], offset); };
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(root);
  trace[Bytes] = variable != nullptr && !variable->isDeclaration()
                     ? builder.getInt64(layout.getTypeAllocSize(variable->getValueType()))
                     : static_cast<llvm::Value*>(member(offsetof(abi::FastCheckedObject, bytes)));
  // Local memory is aligned for any access.
  if (kindOfRoot(root) == Pointees::Local) return trace;
  trace[Start] = builder.CreatePtrToInt(root, builder.getInt64Ty());
  if (variable == nullptr) trace[Origin] = member(offsetof(abi::FastCheckedObject, origin));
  if (isLoadedPointer(root)) trace[Origin] = builder.CreateSub(trace[Origin], trace[Start]);
  return trace;
}

/// Mirrors a phi or a select. It is recorded before its operands are visited, which in a loop may lead back to it.
FastObjects::Trace FastObjects::traceOfChoice(llvm::Instruction& choice) {
  Trace trace = traceOfRoot(llvm::Constant::getNullValue(choice.getType()));
  for (llvm::Value*& part : trace) {
    llvm::Type* type = part->getType();
    part = llvm::IRBuilder<>(&choice).Insert(choice.clone());
    part->mutateType(type);
  }
  traces_[&choice] = trace;
  for (const llvm::Use& way : choice.operands()) {
    if (!way->getType()->isPointerTy()) continue;
    for (const auto& [part, value] : llvm::zip(trace, traceOf(way)))
      llvm::cast<llvm::User>(part)->setOperand(way.getOperandNo(), value);
  }
  return trace;
}

FastObjects::Trace FastObjects::traceOf(llvm::Value* pointer) {
  if (const auto known = traces_.find(pointer); known != traces_.end()) return known->second;
  if (llvm::isa<llvm::AddrSpaceCastOperator>(pointer)) return traceOf(llvm::cast<llvm::User>(pointer)->getOperand(0));
  if (llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer))
    return traceOfChoice(*llvm::cast<llvm::Instruction>(pointer));
  auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer);
  if (step == nullptr) {
    if (!leadsNowhere(pointer)) kindOfRoot(pointer);
    const Trace trace = traceOfRoot(pointer);
    return traces_[pointer] = trace;
  }
  Trace trace = traceOf(step->getPointerOperand());
  if (const auto known = traces_.find(pointer); known != traces_.end()) return known->second;
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(step);
  llvm::IRBuilder<> builder(instruction != nullptr ? instruction : &*prologue_.GetInsertPoint());
  trace[Distance] =
      builder.CreateAdd(trace[Distance], llvm::emitGEPOffset(&builder, table_.kernel().getDataLayout(), step, true));
  trace[Shadow] =
      builder.CreateGEP(step->getSourceElementType(), trace[Shadow], llvm::SmallVector<llvm::Value*>(step->indices()));
  return traces_[pointer] = trace;
}

FastObjects::Location FastObjects::locate(llvm::IRBuilder<>& builder, llvm::Value* pointer, llvm::Align alignment) {
  const Trace trace = traceOf(pointer);
  const bool keepsAlignment =
      llvm::computeKnownBits(trace[Distance], table_.kernel().getDataLayout()).countMinTrailingZeros() >=
      llvm::Log2(alignment);
  return {builder.CreateSub(trace[Distance], trace[Origin]),
          trace[Bytes],
          keepsAlignment ? trace[Start] : builder.CreateAdd(trace[Start], trace[Distance]),
          trace[Object],
          trace[Number],
          trace[Shadow]};
}

}  // namespace heddle::compiler
