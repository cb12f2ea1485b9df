// Tracks pointer provenance, as SoftBound does: each pointer has its underlying object in a value beside it. An access
// is checked against that object, since an out-of-bounds address may lie inside another one.

#include "checks/provenance.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"

namespace heddle::compiler {
namespace {

using abi::CheckServices;
using llvm::Instruction;

/// Whether it is what `__cvta_generic_to_shared` subtracts.
bool isSharedWindow(const llvm::Value* value) {
  while (llvm::is_contained({+Instruction::Sub, +Instruction::Freeze}, llvm::Operator::getOpcode(value)))
    value = llvm::cast<llvm::User>(value)->getOperand(0);
  return intrinsicOf(*value) == Intrinsic::LocalMemory;
}

/// Whether the value is a pointer, or an integer derived from one. The difference of two pointers is neither. Only an
/// address in CUDA's shared space outlasts a cut to 32 bits, or a swizzle; `isShared` asks for one of those.
bool holdsPointer(const llvm::Value& value, llvm::SmallPtrSetImpl<const llvm::Value*>& seen, bool isShared = false) {
  if (value.getType()->isPointerTy()) return !isShared;
  if (!seen.insert(&value).second) return false;
  const unsigned opcode = llvm::Operator::getOpcode(&value);
  if (opcode == Instruction::Sub) {
    const llvm::Value* subtracted = llvm::cast<llvm::User>(value).getOperand(1);
    llvm::SmallPtrSet<const llvm::Value*, 8> apart(seen.begin(), seen.end());
    if (holdsPointer(*subtracted, apart)) return false;
    isShared = isShared && !isSharedWindow(subtracted);
  }
  isShared = isShared || value.getType()->getScalarSizeInBits() < 64 || opcode == Instruction::Xor;
  return llvm::any_of(carriersOf(value),
                      [&](const llvm::Value* carrier) { return holdsPointer(*carrier, seen, isShared); });
}

bool holdsPointer(const llvm::Value* value) {
  llvm::SmallPtrSet<const llvm::Value*, 8> seen;
  return holdsPointer(*value, seen);
}

}  // namespace

llvm::SmallVector<llvm::Value*, 2> carriersOf(const llvm::Value& value) {
  const auto* user = llvm::dyn_cast<llvm::User>(&value);
  switch (llvm::Operator::getOpcode(&value)) {
    case Instruction::GetElementPtr:
    case Instruction::AddrSpaceCast:
    case Instruction::BitCast:
    case Instruction::Freeze:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr:
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::SExt:
    case Instruction::Sub: return {user->getOperand(0)};
    case Instruction::Add:
    case Instruction::And:
    case Instruction::Or:
    case Instruction::Xor:
    case Instruction::PHI: return llvm::to_vector<2>(const_cast<llvm::User*>(user)->operand_values());
    case Instruction::Select: return {user->getOperand(1), user->getOperand(2)};
    default: return {};
  }
}

void Provenance::declare(llvm::AllocaInst& variable) {
  // Over-align the variable, so that the offset alone decides whether an access is aligned.
  variable.setAlignment(std::max(variable.getAlign(), llvm::Align(16)));
  llvm::IRBuilder<>& builder = calls_.prologue();
  objects_[&variable] = calls_.call(builder, offsetof(CheckServices, declare), builder.getPtrTy(),
                                    {&variable, builder.getInt32(table_.numberOf(variable))});
}

llvm::Value* Provenance::objectOf(llvm::Value* pointer) {
  if (llvm::Value* known = objects_.lookup(pointer)) return known;
  llvm::Value* object = derive(*pointer);
  return objects_[pointer] = object;
}

void Provenance::escape(llvm::IRBuilder<>& builder, llvm::Value* value) {
  if (!value->getType()->isPointerTy() || llvm::isa<llvm::ConstantData, llvm::Function>(value)) return;
  calls_.call(builder, offsetof(CheckServices, escape), builder.getVoidTy(), {objectOf(value), value});
}

llvm::Value* Provenance::identify(llvm::IRBuilder<>& builder, llvm::Value& pointer) {
  return calls_.call(builder, offsetof(CheckServices, identify), builder.getPtrTy(), &pointer);
}

llvm::Value* Provenance::derive(llvm::Value& pointer) {
  if (llvm::isa<llvm::GlobalVariable>(pointer)) return calls_.object(abi::SpecialObjects + table_.numberOf(pointer));
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(&pointer);
      parameter != nullptr && holdsPointer(parameter)) {
    if (parameter->getParent() != &table_.kernel()) return identify(calls_.prologue(), pointer);
    return calls_.object(parameter->hasByValAttr() ? abi::CompilerOwned
                                                   : abi::SpecialObjects + table_.numberOf(pointer));
  }

  const auto carriers = carriersOf(pointer);
  const auto* const carrier = llvm::find_if(carriers, [](const llvm::Value* one) { return holdsPointer(one); });
  auto* instruction = llvm::dyn_cast<Instruction>(&pointer);
  if (carrier == carriers.end() && (instruction == nullptr || !pointer.getType()->isPointerTy()))
    return calls_.object(abi::Anywhere);
  if (carrier != carriers.end() && !llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer)) return objectOf(*carrier);

  llvm::IRBuilder<> builder(instruction);
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) {
    llvm::PHINode* object = builder.CreatePHI(builder.getPtrTy(), phi->getNumIncomingValues());
    objects_[phi] = object;
    for (llvm::Use& way : phi->incoming_values()) object->addIncoming(objectOf(way), phi->getIncomingBlock(way));
    return object;
  }
  if (llvm::isa<llvm::SelectInst>(instruction)) {
    // Record the select before visiting its arms, which in a loop may lead back to it.
    llvm::Value* unknown = calls_.object(abi::Anywhere);
    Instruction* object = builder.Insert(llvm::SelectInst::Create(instruction->getOperand(0), unknown, unknown));
    objects_[instruction] = object;
    for (const unsigned arm : {1, 2}) object->setOperand(arm, objectOf(instruction->getOperand(arm)));
    return object;
  }
  continueAfter(builder, *instruction);
  return identify(builder, pointer);
}

}  // namespace heddle::compiler
