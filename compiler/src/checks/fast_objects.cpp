// Resolves each access to its underlying object at compile time, so that the fast checks need no look-up at run time.

#include "checks/fast_objects.hpp"

#include <llvm/Analysis/Utils/Local.h>

#include "checks/passes.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/memory_access.hpp"
#include "common/refusal.hpp"
#include "fast_check_abi.hpp"

namespace heddle::compiler {
namespace {

constexpr const char* untraceable = "a pointer whose object is not known";

bool isInLocalMemory(const llvm::Value* object) {
  return object->getType()->getPointerAddressSpace() == AddressSpace::Local;
}

/// The table's variables that the pointer may point into. Empty for a private variable or an argument passed by value.
llvm::SmallVector<const llvm::Value*, 2> sharedObjectsOf(const llvm::Value* pointer) {
  auto objects = underlyingObjectsOf(pointer);
  const auto isOwn = [](const llvm::Value* object) {
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(object);
    return llvm::isa<llvm::AllocaInst>(object) || (parameter != nullptr && parameter->hasByValAttr());
  };
  if (objects.size() == 1 && isOwn(objects.front())) return {};
  if (objects.empty() || llvm::any_of(objects, isOwn) || !llvm::all_equal(llvm::map_range(objects, isInLocalMemory)))
    throw Declined{untraceable};
  return objects;
}

}  // namespace

FastObjects::FastObjects(llvm::IRBuilder<>& prologue, CheckTableBuilder& table,
                         llvm::ArrayRef<llvm::Instruction*> accesses, bool stampsInputs)
    : prologue_(prologue), table_(table) {
  AbiAccess abi(prologue);
  fastCheck_ = abi.loadPointer(abi.group(), offsetof(abi::Group, fastCheck));
  objects_ = abi.loadPointer(fastCheck_, offsetof(abi::FastCheckState, objects));
  // An access needs stamps in all of the objects that it may lead to, or in none.
  for (std::size_t known = ~0ULL; std::exchange(known, stamped_.size()) != stamped_.size();) {
    for (const llvm::Instruction* instruction : accesses) {
      const MemoryAccess access = *MemoryAccess::of(*instruction);
      const auto objects = sharedObjectsOf(access.address());
      if (access.reads()) table.noteRead(access.address());
      const auto needsStamps = [&](const llvm::Value* object) {
        return access.writes() || isInLocalMemory(object) || stamped_.contains(object);
      };
      if (llvm::none_of(objects, needsStamps)) continue;
      stamped_.insert(objects.begin(), objects.end());
      table.noteWrite(access.address());
      granule_ = llvm::MinAlign(granule_, llvm::MinAlign(access.bytes(), access.alignment().value()));
    }
  }
  if (!stampsInputs) return;
  for (llvm::Instruction* instruction : accesses) {
    const MemoryAccess access = *MemoryAccess::of(*instruction);
    const auto objects = sharedObjectsOf(access.address());
    if (objects.empty()) continue;
    stamped_.insert(objects.begin(), objects.end());
    table.noteFirstAccess(*instruction, access.address(), access.writes());
    granule_ = llvm::MinAlign(granule_, llvm::MinAlign(access.bytes(), access.alignment().value()));
  }
}

FastObjects::Base FastObjects::baseOf(llvm::Value* pointer) {
  if (const auto known = bases_.find(pointer); known != bases_.end()) return known->second;
  if (llvm::isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator>(pointer))
    return baseOf(llvm::cast<llvm::User>(pointer)->getOperand(0));
  llvm::Type* type = prologue_.getPtrTy();
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(pointer);
  if (llvm::isa<llvm::Argument, llvm::GlobalVariable>(pointer) ||
      (load != nullptr && load->hasMetadata(argumentPointerMark))) {
    const std::uint64_t offset = table_.numberOf(*pointer) * sizeof(abi::FastCheckedObject);
    return bases_[pointer] = {prologue_.CreateAddrSpaceCast(pointer, type),
                              prologue_.CreatePtrAdd(objects_, prologue_.getInt64(offset))};
  }
  if (!llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer)) throw Declined{untraceable};

  // Mirror the phi or select on the bases. Record it before visiting its operands, which in a loop may lead back to it.
  auto* choice = llvm::cast<llvm::Instruction>(pointer);
  Base base;
  for (llvm::Value*& part : base) {
    part = llvm::IRBuilder<>(choice).Insert(choice->clone());
    part->mutateType(type);
  }
  bases_[pointer] = base;
  for (const llvm::Use& way : choice->operands()) {
    if (!way->getType()->isPointerTy()) continue;
    for (const auto& [part, value] : llvm::zip(base, baseOf(way)))
      llvm::cast<llvm::User>(part)->setOperand(way.getOperandNo(), value);
  }
  return base;
}

/// Repeats the pointer's address arithmetic on its variable's shadow, and adds the steps to `offset`.
llvm::Value* FastObjects::mirrorInShadow(llvm::IRBuilder<>& builder, llvm::Value* pointer, llvm::Value*& offset) {
  if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(pointer)) {
    llvm::Value*& shadow = shadows_[variable];
    if (shadow == nullptr) shadow = llvm::IRBuilder<>(variable).Insert(variable->clone());
    return shadow;
  }
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
  if (step == nullptr) throw Declined{untraceable};
  offset = builder.CreateAdd(offset, llvm::emitGEPOffset(&builder, step->getDataLayout(), step, true));
  llvm::Instruction* copy = step->clone();
  copy->setOperand(0, mirrorInShadow(builder, step->getPointerOperand(), offset));
  return builder.Insert(copy);
}

FastObjects::Location FastObjects::locate(llvm::IRBuilder<>& builder, llvm::Value* pointer) {
  const auto objects = sharedObjectsOf(pointer);
  Location location;
  if (objects.empty()) {
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(underlyingObjectsOf(pointer).front());
    if (variable == nullptr) return location;
    location = {builder.getInt64(0), builder.getInt64(*variable->getAllocationSize(variable->getDataLayout()))};
    location.shadow = mirrorInShadow(builder, pointer, location.offset);
    return location;
  }
  const auto [start, object] = baseOf(pointer);
  const auto number = [&](llvm::Value* address) { return builder.CreatePtrToInt(address, builder.getInt64Ty()); };
  AbiAccess abi(builder, fastCheck_);
  location.offset = builder.CreateSub(number(pointer), number(start));
  if (!isInLocalMemory(objects.front()))
    location.offset = builder.CreateSub(
        location.offset, abi.load(builder.getInt64Ty(), object, offsetof(abi::FastCheckedObject, origin)));
  location.bytes = abi.load(builder.getInt64Ty(), object, offsetof(abi::FastCheckedObject, bytes));
  location.isLocal = isInLocalMemory(objects.front());
  if (stamped_.contains(objects.front()))
    location.stamps = abi.loadPointer(object, offsetof(abi::FastCheckedObject, stamps));
  return location;
}

}  // namespace heddle::compiler
