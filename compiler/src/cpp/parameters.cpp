// Gives a C++ kernel the parameters that a launch packs. The host's calling convention splits, merges and drops
// parameters, differently on each CPU. But unoptimised code reassembles each in a variable, which the debug information
// names. So the kernel's copy ignores the old arguments, and fills those variables from its new ones.

#include <llvm/IR/DebugInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "cpp/passes.hpp"
#include "front/passes.hpp"
#include "heddle_intrinsics.h"

namespace heddle::compiler {
namespace {

using protocol::Passing;

struct Slot {
  llvm::DbgVariableRecord* declaration;
  CppParameter parameter;
  bool isCaptures;
};

std::vector<Slot> slotsOf(llvm::Function& body, bool isLambda) {
  std::vector<Slot> slots;
  for (llvm::Instruction& instruction : body.getEntryBlock()) {
    for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      const llvm::DILocalVariable& variable = *record.getVariable();
      if (!variable.isParameter()) continue;
      const bool isCaptures = isLambda && variable.getArg() == 1;
      slots.push_back({&record, describeCppParameter(variable, isCaptures), isCaptures});
    }
  }
  llvm::sort(slots, [](const Slot& a, const Slot& b) {
    return a.declaration->getVariable()->getArg() < b.declaration->getVariable()->getArg();
  });
  return slots;
}

llvm::Value* addStorage(llvm::Function& function, std::uint64_t bytes) {
  llvm::AllocaInst* storage =
      addVariable(function, llvm::ArrayType::get(llvm::Type::getInt8Ty(function.getContext()), bytes));
  storage->setAlignment(llvm::Align(std::min<std::uint64_t>(llvm::PowerOf2Ceil(bytes), 128)));
  return storage;
}

llvm::Constant* identityFor(const protocol::Variable& reduce, llvm::Type* type) {
  const bool isMin = reduce.reduction == __HEDDLE_MIN;
  if (!isMin && reduce.reduction != __HEDDLE_MAX) {
    const unsigned value = reduce.reduction == __HEDDLE_MUL ? 1 : 0;
    return type->isIntegerTy() ? llvm::ConstantInt::get(type, value) : llvm::ConstantFP::get(type, value);
  }
  if (!type->isIntegerTy()) return llvm::ConstantFP::getInfinity(type, !isMin);
  const unsigned bits = type->getIntegerBitWidth();
  const llvm::APInt greatest =
      reduce.type.starts_with('u') ? llvm::APInt::getMaxValue(bits) : llvm::APInt::getSignedMaxValue(bits);
  return llvm::ConstantInt::get(type, isMin ? greatest : ~greatest);
}

/// Adds the work-item's partial result, and a group reduction of those at each return. Returns the partial's address.
llvm::Value* addReduction(llvm::IRBuilder<>& start, const protocol::Variable& reduce, llvm::Value* ofGroups) {
  llvm::Function& kernel = *start.GetInsertBlock()->getParent();
  // In the order of __HEDDLE_I32 and its kin.
  constexpr std::array<llvm::StringLiteral, 6> types{"int", "uint", "long", "ulong", "float", "double"};
  const auto code = static_cast<unsigned>(llvm::find(types, reduce.type) - types.begin());
  llvm::Type* bits = start.getIntNTy(8 * reduce.size);
  llvm::Value* partial = addStorage(kernel, reduce.size);
  start.CreateStore(
      identityFor(reduce,
                  code < __HEDDLE_F32 ? bits : (code == __HEDDLE_F32 ? start.getFloatTy() : start.getDoubleTy())),
      partial);

  for (llvm::ReturnInst* leave : instructionsOf<llvm::ReturnInst>(kernel)) {
    llvm::IRBuilder<> builder(leave);
    llvm::Type* word = builder.getInt64Ty();
    const auto collective =
        kernel.getParent()->getOrInsertFunction("__heddle_group_collective", word, builder.getInt32Ty(), word, word);
    llvm::Value* total = builder.CreateCall(
        collective, {builder.getInt32(__HEDDLE_FOLD(__HEDDLE_REDUCE, reduce.reduction, code)),
                     builder.CreateZExt(builder.CreateLoad(bits, partial), word), builder.getInt64(0)});
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
        builder.CreateIsNull(emitQuery(builder, __HEDDLE_LOCAL_LINEAR_ID, 0)), leave, false));
    llvm::Value* group = builder.getInt64(0);
    for (int axis = 2; axis >= 0; --axis) {
      llvm::Value* before = builder.CreateMul(group, emitQuery(builder, __HEDDLE_GROUP_COUNT, axis));
      group = builder.CreateAdd(before, emitQuery(builder, __HEDDLE_GROUP_ID, axis));
    }
    builder.CreateStore(builder.CreateTrunc(total, bits), builder.CreateGEP(bits, ofGroups, group));
  }
  return partial;
}

/// The same for a user's operator or type, by the functions of reduce.hpp.
llvm::Value* addOwnReduction(llvm::IRBuilder<>& start, const CppParameter& reduce, llvm::Value* ofGroups) {
  llvm::Function& kernel = *start.GetInsertBlock()->getParent();
  const auto call = [&](llvm::Instruction* before, const llvm::DISubprogram* declared,
                        llvm::ArrayRef<llvm::Value*> arguments) {
    const auto defined = llvm::find_if(*kernel.getParent(), [&](const llvm::Function& function) {
      return function.getSubprogram() != nullptr && function.getSubprogram()->getDeclaration() == declared;
    });
    llvm::DISubprogram* scope = kernel.getSubprogram();
    llvm::IRBuilder<>(before)
        .CreateCall(&*defined, arguments)
        ->setDebugLoc(llvm::DILocation::get(kernel.getContext(), scope->getLine(), 0, scope));
  };
  llvm::Value* partial = addStorage(kernel, reduce.variable.size);
  call(&*start.GetInsertPoint(), reduce.start, partial);
  for (llvm::ReturnInst* leave : instructionsOf<llvm::ReturnInst>(kernel))
    call(leave, reduce.finish, {partial, ofGroups});
  return partial;
}

/// Initialises the slot's variable from the next arguments, and advances `argument` past them.
void fill(const Slot& slot, llvm::Function::arg_iterator& argument) {
  llvm::Instruction* place = slot.declaration->getMarker()->MarkedInstr;
  llvm::Function& kernel = *place->getFunction();
  llvm::IRBuilder<> builder(place);
  builder.SetCurrentDebugLocation({});
  const auto& [variable, bytes, isContext, isReference, objection, start, finish] = slot.parameter;
  llvm::Value* object = slot.declaration->getAddress();
  if (isReference) {
    llvm::Value* reference = std::exchange(object, addStorage(kernel, bytes));
    builder.CreateStore(object, reference);
  }
  if (isContext) {
    builder.CreateCall(kernel.getParent()->getFunction("heddleMakeContext"), object);
  } else if (variable.passing == Passing::Reduce) {
    builder.CreateStore(start != nullptr ? addOwnReduction(builder, slot.parameter, argument++)
                                         : addReduction(builder, variable, argument++),
                        object);
  } else if (variable.passing == Passing::Span) {
    for (unsigned word = 0; word <= variable.rank; ++word)
      builder.CreateStore(argument++, builder.CreateConstGEP1_64(builder.getInt64Ty(), object, word));
  } else {
    argument->addAttr(
        llvm::Attribute::getWithByValType(kernel.getContext(), llvm::ArrayType::get(builder.getInt8Ty(), bytes)));
    builder.CreateMemCpy(object, {}, argument++, {}, bytes);
  }
}

}  // namespace

llvm::Function* moveBody(llvm::Function& from, llvm::ArrayRef<llvm::Type*> parameters) {
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(from.getContext()), parameters, false);
  auto* to = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "", from.getParent());
  to->takeName(&from);
  to->setSubprogram(from.getSubprogram());
  from.setSubprogram(nullptr);
  to->splice(to->begin(), &from);
  return to;
}

CppKernel flattenParameters(const CppSource& source) {
  protocol::Kernel description{.name = sourceNameOf(*source.body), .needsGrid = false};
  llvm::ValueToValueMapTy unused;
  llvm::Function* copy = llvm::CloneFunction(source.body, unused);
  copy->takeName(source.body);
  source.body->setName(copy->getName() + ".helper");
  const std::vector<Slot> slots = slotsOf(*copy, source.isLambda);

  llvm::IRBuilder<> types(copy->getContext());
  llvm::SmallVector<llvm::Type*> parameters;
  for (const Slot& slot : slots) {
    const protocol::Variable& variable = slot.parameter.variable;
    if (description.refusal.empty()) description.refusal = slot.parameter.objection;
    description.needsGrid = description.takesContext = description.takesContext || slot.parameter.isContext;
    if (slot.parameter.isContext) continue;
    parameters.push_back(types.getPtrTy());
    if (variable.passing == Passing::Span) parameters.append(variable.rank, types.getInt64Ty());
    if (!slot.isCaptures) description.parameters.push_back(variable);
  }
  const llvm::DISubprogram& place = *copy->getSubprogram();
  if (place.getType()->getTypeArray()[0] != nullptr) {
    description.refusal =
        (place.getFilename() + ":" + llvm::Twine(place.getLine()) + ": error: a kernel must return void").str();
  }
  if (!description.refusal.empty()) return {copy, description};

  llvm::Function* kernel = moveBody(*copy, parameters);
  for (llvm::Argument& old : copy->args()) {
    const auto slot = llvm::find_if(slots, [&](const Slot& one) { return one.declaration->getAddress() == &old; });
    old.replaceAllUsesWith(slot != slots.end() ? addStorage(*kernel, slot->parameter.bytes)
                                               : llvm::Constant::getNullValue(old.getType()));
  }
  copy->eraseFromParent();
  llvm::Function::arg_iterator argument = kernel->arg_begin();
  for (const Slot& slot : slots) fill(slot, argument);
  return {kernel, description};
}

}  // namespace heddle::compiler
