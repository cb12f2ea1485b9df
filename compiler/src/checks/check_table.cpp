#include "checks/check_table.hpp"

#include <llvm/IR/DebugInfo.h>

#include "checks/passes.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/refusal.hpp"
#include "common/sites.hpp"

namespace heddle::compiler {
namespace {

using abi::Storage;

/// A C++ kernel's local array has no name of its own, so it takes that of the first variable to point to it.
std::string nameOfHolder(const llvm::Value& array, llvm::Function& kernel) {
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      if (record.isDbgValue() && !record.isKillLocation() && !record.hasArgList() &&
          withoutCasts(record.getValue()) == &array) {
        return record.getVariable()->getName().str();
      }
    }
  }
  return "";
}

const llvm::DIGlobalVariable* sourceOf(const llvm::GlobalVariable& variable) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> sources;
  variable.getDebugInfo(sources);
  return sources.empty() ? nullptr : sources.front()->getVariable();
}

/// Whether the source does not declare it, or declares it as PTX's bits.
bool isUntyped(llvm::Value& value) {
  const llvm::DIVariable* source = nullptr;
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value)) {
    source = sourceOf(*global);
    if (source == nullptr) return true;
  } else if (const auto declarations = llvm::findDVRDeclares(&value); !declarations.empty()) {
    source = declarations.front()->getVariable();
  }
  return source != nullptr && source->getType() != nullptr &&
         source->getType()->getTag() == llvm::dwarf::DW_TAG_unspecified_type;
}

std::string nameInSource(llvm::Value& value, llvm::Function& kernel) {
  if (llvm::isa<llvm::AllocaInst>(value)) {
    const auto declarations = llvm::findDVRDeclares(&value);
    return declarations.empty() ? "" : declarations.front()->getVariable()->getName().str();
  }
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  if (global != nullptr && sourceOf(*global) != nullptr) return sourceOf(*global)->getName().str();
  if (global != nullptr && global->isDeclaration()) return sourceNameOf(*global);
  return nameOfHolder(value, kernel);
}

Storage storageOf(const llvm::Value& value) {
  if (llvm::isa<llvm::Argument>(value)) return Storage::Argument;
  if (llvm::isa<llvm::LoadInst>(value)) return Storage::InArgument;
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  if (global == nullptr) return Storage::Private;
  if (symbolIndexOf(*global))
    return global->getAddressSpace() == AddressSpace::Constant ? Storage::ConstantSymbol : Storage::Symbol;
  if (global->getAddressSpace() != AddressSpace::Local) return Storage::Constant;
  return global->isDeclaration() ? Storage::DynamicLocal : Storage::Local;
}

unsigned lineInKernel(const llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc();
  while (place != nullptr && place->getInlinedAt() != nullptr) place = place->getInlinedAt();
  return place != nullptr ? place->getLine() : 0;
}

llvm::Constant* arrayOf(llvm::Module& module, llvm::ArrayRef<llvm::Constant*> records) {
  // All members are words, so a struct of them is laid out as an array is.
  llvm::Constant* all = llvm::ConstantStruct::getAnon(module.getContext(), records);
  return new llvm::GlobalVariable(module, all->getType(), true, llvm::GlobalValue::PrivateLinkage, all);
}

}  // namespace

CheckTableBuilder::CheckTableBuilder(llvm::Function& kernel) : kernel_(kernel) {
  for (const llvm::CallInst* barrier : callsTo(*kernel.getParent(), Intrinsic::Barrier))
    barrierLines_.insert(lineInKernel(*barrier));
}

llvm::Constant* CheckTableBuilder::text(llvm::StringRef value) { return internText(*kernel_.getParent(), value); }

unsigned CheckTableBuilder::addProbe(llvm::Instruction& place, llvm::StringRef name, abi::AccessContext context) {
  if (probes_.size() >> abi::probeBits != 0) {
    throw Refusal("the checks cannot take '" + sourceNameOf(kernel_) +
                  "': with its helpers inlined, it has more than " + std::to_string(probes_.size()) +
                  " places to check; split it");
  }
  llvm::IRBuilder<> types(place.getContext());
  // The members of abi::Probe.
  const auto isAbove = [&](unsigned line) { return line < lineInKernel(place); };
  probes_.push_back(
      llvm::ConstantStruct::getAnon({makeSite(place), text(name), types.getInt64(std::bit_cast<std::uint64_t>(context)),
                                     types.getInt64(llvm::count_if(barrierLines_, isAbove))}));
  return probes_.size() - 1;
}

unsigned CheckTableBuilder::numberOf(llvm::Value& variable) {
  const auto [entry, isNew] = variables_.insert({&variable, {}});
  if (isNew) entry->second.name = nameInSource(variable, kernel_);
  return entry - variables_.begin();
}

void CheckTableBuilder::addSharedVariables() {
  for (llvm::Argument& parameter : kernel_.args()) {
    if (parameter.getType()->isPointerTy() && !parameter.hasByValAttr()) numberOf(parameter);
  }
  for (llvm::GlobalObject* object : reachableFrom(kernel_)) {
    if (llvm::isa<llvm::GlobalVariable>(object)) numberOf(*object);
  }
}

void CheckTableBuilder::noteWrite(const llvm::Value* pointer) {
  const auto bases = underlyingObjectsOf(pointer);
  writesThroughUnknownPointers_ = writesThroughUnknownPointers_ || bases.empty();
  for (const llvm::Value* base : bases) {
    const auto entry = variables_.find(const_cast<llvm::Value*>(base));
    if (entry != variables_.end()) entry->second.mayBeWritten = true;
    if (entry == variables_.end() && !llvm::isa<llvm::AllocaInst>(base)) writesThroughUnknownPointers_ = true;
  }
}

void CheckTableBuilder::noteAccess(const llvm::Value& object, const MemoryAccess& access, bool addsProbe) {
  Variable& variable = variables_[const_cast<llvm::Value*>(&object)];
  variable.mayBeRead |= access.reads();
  variable.mayBeWritten |= access.writes();
  const llvm::Instruction& instruction = access.instruction();
  variable.hasAtomic |= instruction.isAtomic();
  variable.hasVolatileStore |= !instruction.isAtomic() && instruction.isVolatile() && access.writes();
  variable.hasPlainRead |= !instruction.isAtomic() && access.reads();
  std::optional<unsigned>& first = variable.firstAccess[access.writes() ? 1 : 0];
  if (addsProbe && !first) first = addProbe(access.instruction());
}

void CheckTableBuilder::noteStamping(const llvm::Value& object, abi::Stamping stamping, bool isWatched) {
  Variable& variable = variables_[const_cast<llvm::Value*>(&object)];
  variable.stamping = stamping;
  variable.isWatched = isWatched;
}

llvm::Constant* CheckTableBuilder::describe(llvm::Value& value, const Variable& variable) {
  llvm::IRBuilder<> types(value.getContext());
  const llvm::DataLayout& layout = kernel_.getDataLayout();
  auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  const auto* stack = llvm::dyn_cast<llvm::AllocaInst>(&value);
  const auto* argument = llvm::dyn_cast<llvm::Argument>(&value);

  llvm::Type* type =
      global != nullptr ? global->getValueType() : (stack != nullptr ? stack->getAllocatedType() : nullptr);
  const std::uint64_t bytes = type != nullptr ? layout.getTypeAllocSize(type).getFixedValue() : 0;
  llvm::SmallVector<std::uint64_t> sizes;
  for (; type != nullptr && type->isArrayTy(); type = type->getArrayElementType())
    sizes.push_back(type->getArrayNumElements());
  // A byte array that the source does not declare may hold elements of any type, so its element size is unknown.
  const bool isRaw = type == nullptr || (type->isIntegerTy(8) && isUntyped(value));

  // When `layOutMemory` moves the variable, it replaces this use by the variable's offset or index.
  llvm::Constant* place = global;
  if (global == nullptr) place = types.getInt64(argument != nullptr ? argument->getArgNo() : 0);
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&value)) {
    const auto [holder, offset] = fieldReadBy(*load).value();
    place = types.getInt64(offset << 32 | holder->getArgNo());
  }
  const bool isRestrict =
      argument != nullptr && kernel_.getAttributes().hasParamAttr(argument->getArgNo(), restrictAttribute);
  // The members of abi::Variable.
  return llvm::ConstantStruct::getAnon(
      {text(variable.name), types.getInt64(static_cast<std::uint64_t>(storageOf(value))), place, types.getInt64(bytes),
       types.getInt64(isRaw ? 0 : layout.getTypeAllocSize(type).getFixedValue()),
       types.getInt64(sizes.size() > 1 ? sizes.back() : 0), types.getInt64(sizes.size() > 2 ? sizes.end()[-2] : 0),
       types.getInt64(variable.mayBeWritten ? 1 : 0), types.getInt64(variable.mayBeRead ? 1 : 0),
       types.getInt64(isRestrict ? 1 : 0), types.getInt64(variable.firstAccess[0].value_or(0)),
       types.getInt64(variable.firstAccess[1].value_or(0)),
       types.getInt64(static_cast<std::uint64_t>(variable.stamping)), types.getInt64(variable.isWatched ? 1 : 0),
       types.getInt64(variable.hasVolatileStore || (variable.hasAtomic && variable.hasPlainRead) ? 1 : 0)});
}

void CheckTableBuilder::emit() {
  llvm::Module& module = *kernel_.getParent();
  llvm::IRBuilder<> types(module.getContext());
  llvm::SmallVector<llvm::Constant*> variables;
  for (auto& [value, variable] : variables_) variables.push_back(describe(*value, variable));
  // The members of abi::CheckTable.
  llvm::Constant* table = llvm::ConstantStruct::getAnon(
      {arrayOf(module, probes_), arrayOf(module, variables), types.getInt64(variables.size()),
       types.getInt64(writesThroughUnknownPointers_ ? 1 : 0), types.getInt64(hasFences ? 1 : 0),
       types.getInt64(hasSubGroupBarriers ? 1 : 0)});
  llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(abi::checkTableSymbol, table->getType()))
      ->setInitializer(table);
}

}  // namespace heddle::compiler
