// Branches, calls, endings, and the instructions that only steer a GPU's scheduler.

#include "common/intrinsics.hpp"
#include "ptx/instructions.hpp"
#include "ptx/thread_state.hpp"

namespace heddle::compiler::ptx {
namespace {

void branch(Emitter& e) {
  e.take("uni");
  e.builder.CreateBr(e.scopes.label(e.operand(0).name));
  e.builder.SetInsertPoint(e.addBlock());
}

/// An index past the table is undefined.
void branchByIndex(Emitter& e) {
  e.take("uni");
  llvm::BasicBlock* beyond = e.addBlock();
  llvm::SwitchInst* choice = e.builder.CreateSwitch(e.read(0, b32), beyond);
  for (const std::string& label : e.scopes.branchTargets(e.operand(1).name))
    choice->addCase(e.builder.getInt32(choice->getNumCases()), e.scopes.label(label));
  e.builder.SetInsertPoint(beyond);
  e.builder.CreateUnreachable();
  e.builder.SetInsertPoint(e.addBlock());
}

void leave(Emitter& e) {
  e.require(e.setting.isModule);
  e.take("uni");
  e.scopes.leave();
  e.builder.SetInsertPoint(e.addBlock());
}

/// What a call passes or gets back is in a parameter variable or in a register. A literal has neither.
std::optional<Register> homeOf(Emitter& e, const Operand& passed) {
  if (const Storage variable = e.scopes.findVariable(passed.name); variable.isParameter)
    return Register{variable.pointer, variable.type()};
  const auto lanes = e.scopes.find(passed.name);
  return lanes.size() == 1 ? std::optional(lanes.front()) : std::nullopt;
}

/// `call (result), target, (arguments), prototype`, of which only the target must be there.
void call(Emitter& e) {
  e.require(e.setting.isModule);
  e.take("uni");
  std::size_t next = 0;
  const auto takeList = [&] {
    return next < e.operandCount() && e.operand(next).kind == Operand::Kind::List ? e.operand(next++).parts
                                                                                  : std::vector<Operand>();
  };
  const std::vector<Operand> results = takeList();
  const Operand& target = e.operand(next++);
  auto* callee = llvm::dyn_cast_or_null<llvm::Function>(e.scopes.findVariable(target.name).pointer);
  llvm::SmallVector<Value*> arguments;
  llvm::SmallVector<llvm::Type*> types;
  for (const Operand& passed : takeList()) {
    const std::optional<Register> home = homeOf(e, passed);
    e.require(home || (callee != nullptr && types.size() < callee->arg_size()));
    types.push_back(home ? home->type : callee->getArg(types.size())->getType());
    e.require(home || types.back()->isIntegerTy());
    arguments.push_back(home ? e.builder.CreateLoad(home->type, home->storage)
                             : e.read(passed, {Type::Kind::Bits, types.back()->getIntegerBitWidth()}));
  }
  if (callee == nullptr) e.operand(next);
  const std::optional<Register> result = results.size() == 1 ? homeOf(e, results.front()) : std::nullopt;
  e.require(result || results.empty());
  Value* returned = e.builder.CreateCall(
      llvm::FunctionType::get(result ? result->type : e.builder.getVoidTy(), types, false),
      callee != nullptr ? callee : e.builder.CreateIntToPtr(e.read(target, b64), e.builder.getPtrTy()), arguments);
  if (result) e.builder.CreateStore(returned, result->storage);
}

void trap(Emitter& e) { e.builder.CreateIntrinsic(llvm::Intrinsic::trap, {}, {}); }

void sleep(Emitter& e) {
  e.read(0, e.takeType());
  callIntrinsic(e.builder, Intrinsic::Sleep, {});
}

void signalEvent(Emitter& e) {
  e.take("mask");
  e.constant(0);
}

/// A launch starts only when the one before it in its stream has ended.
void controlDependents(Emitter& e) { e.choose({"wait", "launch_dependents"}); }

}  // namespace

llvm::ArrayRef<Row> controlRows() {
  static constexpr auto rows = std::to_array<Row>({
      {"bra", "", branch},
      {"brx.idx", "", branchByIndex},
      {"call", "", call},
      {"ret", "", leave},
      {"exit", "", [](Emitter& e) { emitExit(e.builder); }},
      {"trap", "", trap},
      {"brkpt", "", trap},
      {"nanosleep", "u32", sleep},
      {"pmevent", "", signalEvent},
      {"griddepcontrol", "", controlDependents},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
