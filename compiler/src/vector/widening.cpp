#include "vector/widening.hpp"

#include "common/ir_tools.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {

Widening::Widening(llvm::Function& empty, const Uniformity& analysis, unsigned lanes, bool hasWideOffsets,
                   const llvm::TargetMachine& forMachine)
    : Lanes(empty.getContext(), lanes),
      uniformity(analysis),
      wideOffsets(hasWideOffsets),
      function(empty),
      machine(forMachine),
      target(machine.getTargetTransformInfo(*analysis.flow().blocks().front()->getParent())) {
  builder.SetInsertPoint(llvm::BasicBlock::Create(empty.getContext(), "", &function));
}

void Widening::define(const llvm::Value& value, Forms forms) { definitions_[&value] = {forms, source, levelStart}; }

llvm::AllocaInst* Widening::addVariableAt(llvm::Instruction* start, llvm::Constant* initial) {
  llvm::AllocaInst* variable = addVariable(function, initial->getType());
  llvm::IRBuilder<>(start).CreateStore(initial, variable);
  return variable;
}

/// A block that may be skipped dominates nothing, so a value reaches other blocks through a variable.
llvm::Value* Widening::reach(llvm::Value* made, const Definition& definition) {
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(made);
  if (instruction == nullptr || definition.source == source) return made;
  llvm::AllocaInst*& home = homes_[made];
  if (home == nullptr) {
    home = addVariableAt(definition.levelStart, llvm::PoisonValue::get(made->getType()));
    llvm::IRBuilder<>(instruction->getParent(), *instruction->getInsertionPointAfterDef()).CreateStore(made, home);
  }
  return builder.CreateLoad(made->getType(), home);
}

llvm::Value* Widening::first(llvm::Value* value) {
  const auto known = definitions_.find(value);
  return known != definitions_.end() ? reach(known->second.forms.first, known->second) : value;
}

llvm::Value* Widening::wide(llvm::Value* value) {
  const VectorShape shape = uniformity.of(value);
  assert(shape.isKnown() || definitions_.at(value).forms.wide != nullptr);
  if (!shape.isKnown()) return reach(definitions_.at(value).forms.wide, definitions_.at(value));
  if (shape.isUniform()) return splat(first(value));
  if (value->getType()->isPointerTy())
    return builder.CreatePtrAdd(first(value), steps(builder.getInt64Ty(), shape.stride));
  return builder.CreateAdd(splat(first(value)), steps(value->getType(), shape.stride));
}

llvm::Value* Widening::inLane(llvm::Value* value, llvm::Value* lane) {
  return uniformity.of(value).isUniform() ? first(value) : extract(wide(value), value->getType(), lane);
}

llvm::Value* Widening::laneByLane(llvm::Instruction& instruction) {
  llvm::SmallVector<std::function<llvm::Value*(llvm::Value*)>> operands;
  for (llvm::Value* operand : instruction.operand_values()) {
    if (!uniformity.of(operand).isUniform() && canSpill(operand->getType())) {
      operands.push_back(spill(wide(operand)));
    } else {
      operands.emplace_back([this, operand](llvm::Value* lane) { return inLane(operand, lane); });
    }
  }
  return forEachLane(mask, instruction.getType(), [&](llvm::Value* lane) {
    llvm::Instruction* copy = instruction.clone();
    for (llvm::Use& operand : copy->operands()) operand.set(operands[operand.getOperandNo()](lane));
    return builder.Insert(copy);
  });
}

}  // namespace heddle::compiler
