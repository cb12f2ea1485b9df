#include "ptx/scopes.hpp"

#include "common/ir_tools.hpp"
#include "ptx/thread_state.hpp"
#include "ptx/types.hpp"

namespace heddle::compiler::ptx {
namespace {

bool declares(const Declaration& declaration, llvm::StringRef name) {
  if (!name.consume_front(declaration.name)) return false;
  unsigned number = 0;
  return declaration.count ? !name.getAsInteger(10, number) && number < *declaration.count : name.empty();
}

llvm::Type* laneTypeOf(const Declaration& declaration, llvm::LLVMContext& context) {
  const std::optional<Type> type = Type::named(declaration.type);
  if (!type) throw Invalid("PTX has no type '." + declaration.type + "'");
  return llvm::Type::getIntNTy(context, type->size());
}

}  // namespace

llvm::Type* Storage::type() const {
  const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(pointer);
  return variable != nullptr ? variable->getAllocatedType() : llvm::cast<llvm::Argument>(pointer)->getParamByValType();
}

std::vector<Declaration> outlivingDeclarations(const std::vector<Statement>& statements) {
  std::vector<Declaration> live;
  std::vector<std::size_t> starts;
  for (const Statement& statement : statements) {
    if (const auto* declaration = std::get_if<Declaration>(&statement)) live.push_back(*declaration);
    if (std::holds_alternative<OpenScope>(statement)) starts.push_back(live.size());
    if (std::holds_alternative<CloseScope>(statement) && !starts.empty()) {
      live.resize(starts.back());
      starts.pop_back();
    }
  }
  return live;
}

/// A branch may come before its label, so all names are collected first.
Scopes::Scopes(llvm::Function& function, const std::vector<Statement>& statements,
               llvm::ArrayRef<Declaration> outliving)
    : function_(function), outliving_(outliving), scopes_(1) {
  std::vector<std::size_t> open{0};
  for (const Statement& statement : statements) {
    Scope& scope = scopes_[open.back()];
    if (const auto* declaration = std::get_if<Declaration>(&statement)) {
      scope.declarations.push_back(*declaration);
    } else if (const auto* label = std::get_if<Label>(&statement)) {
      if (!scope.labels.try_emplace(label->name, llvm::BasicBlock::Create(function.getContext(), "", &function)).second)
        throw Invalid("the PTX has the label '" + label->name + "' twice");
    } else if (const auto* targets = std::get_if<BranchTargets>(&statement)) {
      scope.branchTargets[targets->name] = targets->labels;
    } else if (std::holds_alternative<OpenScope>(statement)) {
      open.push_back(scopes_.size());
      scopes_.emplace_back();
    } else if (std::holds_alternative<CloseScope>(statement) && open.size() > 1) {
      scope.isClosed = true;
      open.pop_back();
    }
  }
}

void Scopes::close() {
  if (open_.size() > 1) open_.pop_back();
}

/// It starts as the fill pattern, like any variable that nobody wrote.
Register Scopes::makeRegister(llvm::Type* type) {
  llvm::AllocaInst* storage = compiler::addVariable(function_, type);
  llvm::IRBuilder<> builder(storage->getParent(), std::next(storage->getIterator()));
  llvm::Type* bits = builder.getIntNTy(function_.getDataLayout().getTypeSizeInBits(type));
  builder.CreateStore(builder.CreateBitOrPointerCast(llvm::Constant::getAllOnesValue(bits), type), storage);
  return {storage, type};
}

Register Scopes::addRegister(const std::string& name, llvm::Type* type) {
  return (scopes_[open_.back()].registers[name] = {makeRegister(type)}).front();
}

llvm::SmallVector<Register, 1> Scopes::find(llvm::StringRef name) {
  const auto isItsDeclaration = [&](const Declaration& one) { return declares(one, name); };
  const auto lanesOf = [&](const Declaration& declaration, bool outlives) {
    llvm::Type* type = laneTypeOf(declaration, function_.getContext());
    llvm::SmallVector<Register, 1> lanes;
    for (unsigned lane = 0; lane < declaration.lanes; ++lane) {
      lanes.push_back(
          outlives ? Register{&threadVariable(*function_.getParent(), name + "." + llvm::Twine(lane), type), type}
                   : makeRegister(type));
    }
    return lanes;
  };
  for (const std::size_t index : llvm::reverse(open_)) {
    Scope& scope = scopes_[index];
    if (const auto known = scope.registers.find(name); known != scope.registers.end()) return known->second;
    const auto declaration = llvm::find_if(scope.declarations, isItsDeclaration);
    if (declaration == scope.declarations.end()) continue;
    const llvm::SmallVector<Register, 1> lanes = lanesOf(*declaration, !scope.isClosed);
    return scope.registers[name] = lanes;
  }
  const auto* const declaration = llvm::find_if(outliving_, isItsDeclaration);
  return declaration != outliving_.end() ? lanesOf(*declaration, true) : llvm::SmallVector<Register, 1>();
}

llvm::BasicBlock* Scopes::label(llvm::StringRef name) {
  for (const std::size_t index : llvm::reverse(open_)) {
    if (llvm::BasicBlock* block = scopes_[index].labels.lookup(name)) return block;
  }
  if (leave) throw Invalid("the PTX has no label '" + name.str() + "'");
  throw Invalid("the emulator does not support a branch to '" + name.str() + "', which is outside its asm statement");
}

const std::vector<std::string>& Scopes::branchTargets(llvm::StringRef name) const {
  for (const std::size_t index : llvm::reverse(open_)) {
    if (scopes_[index].branchTargets.contains(name)) return scopes_[index].branchTargets.at(name);
  }
  throw Invalid("the PTX has no branch targets '" + name.str() + "'");
}

Storage Scopes::findVariable(llvm::StringRef name) const {
  for (const std::size_t index : llvm::reverse(open_)) {
    if (scopes_[index].variables.contains(name)) return scopes_[index].variables.at(name);
  }
  return {function_.getParent()->getNamedValue(name)};
}

Register Scopes::carryFlag() {
  llvm::Type* type = llvm::Type::getInt1Ty(function_.getContext());
  return {&threadVariable(*function_.getParent(), "carry", type), type};
}

}  // namespace heddle::compiler::ptx
