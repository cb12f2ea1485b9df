#include "checks/screen_objects.hpp"

#include <llvm/Analysis/Utils/Local.h>

#include "checks/passes.hpp"
#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "screen_abi.hpp"
#include "stages.hpp"

namespace heddle::compiler {
namespace {

constexpr const char* untraceable = "a pointer whose object is not known";

bool isInLocalMemory(const llvm::Value* object) {
  return object->getType()->getPointerAddressSpace() == AddressSpace::Local;
}

/// Those of the table that it may point into. Empty for a private variable or an argument's own bytes.
llvm::SmallVector<const llvm::Value*, 2> sharedObjectsOf(const llvm::Value* pointer) {
  auto objects = originsOf(pointer);
  const auto isOwn = [](const llvm::Value* object) {
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(object);
    return llvm::isa<llvm::AllocaInst>(object) || (parameter != nullptr && parameter->hasByValAttr());
  };
  if (objects.size() == 1 && isOwn(objects.front())) return {};
  if (objects.empty() || llvm::any_of(objects, isOwn) || !llvm::all_equal(llvm::map_range(objects, isInLocalMemory)))
    throw NeedsFibers{untraceable};
  return objects;
}

}  // namespace

ScreenObjects::ScreenObjects(llvm::IRBuilder<>& prologue, CheckTableBuilder& table,
                             llvm::ArrayRef<llvm::Instruction*> accesses)
    : prologue_(prologue), table_(table) {
  AbiAccess abi(prologue);
  screen_ = abi.loadPointer(abi.group(), offsetof(abi::Group, screen));
  objects_ = abi.loadPointer(screen_, offsetof(abi::Screen, objects));
  // An access needs stamps in all of the objects that it may lead to, or in none.
  for (std::size_t known = ~0ULL; std::exchange(known, stamped_.size()) != stamped_.size();) {
    for (llvm::Instruction* access : accesses) {
      const auto objects = sharedObjectsOf(addressOf(*access));
      const auto needsStamps = [&](const llvm::Value* object) {
        return !llvm::isa<llvm::LoadInst>(access) || isInLocalMemory(object) || stamped_.contains(object);
      };
      if (llvm::none_of(objects, needsStamps)) continue;
      stamped_.insert(objects.begin(), objects.end());
      table.noteWrite(addressOf(*access));
      const std::uint64_t bytes = access->getDataLayout().getTypeStoreSize(access->getAccessType());
      granule_ = llvm::MinAlign(granule_, llvm::MinAlign(bytes, alignmentOf(*access).value()));
    }
  }
}

ScreenObjects::Origin ScreenObjects::originOf(llvm::Value* pointer) {
  if (const auto known = origins_.find(pointer); known != origins_.end()) return known->second;
  if (llvm::isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator>(pointer))
    return originOf(llvm::cast<llvm::User>(pointer)->getOperand(0));
  llvm::Type* type = prologue_.getPtrTy();
  if (llvm::isa<llvm::Argument, llvm::GlobalVariable>(pointer)) {
    const std::uint64_t place = table_.numberOf(*pointer) * sizeof(abi::ScreenedObject);
    return origins_[pointer] = {prologue_.CreateAddrSpaceCast(pointer, type),
                                prologue_.CreatePtrAdd(objects_, prologue_.getInt64(place))};
  }
  if (!llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer)) throw NeedsFibers{untraceable};

  // The same choice is made of the origins. It stands first, since in a loop its operands may lead back to it.
  auto* choice = llvm::cast<llvm::Instruction>(pointer);
  Origin origin;
  for (llvm::Value*& part : origin) {
    part = llvm::IRBuilder<>(choice).Insert(choice->clone());
    part->mutateType(type);
  }
  origins_[pointer] = origin;
  for (const llvm::Use& way : choice->operands()) {
    if (!way->getType()->isPointerTy()) continue;
    for (const auto& [part, value] : llvm::zip(origin, originOf(way)))
      llvm::cast<llvm::User>(part)->setOperand(way.getOperandNo(), value);
  }
  return origin;
}

/// Takes the pointer's steps from its variable again, from that variable's shadow, and adds them up.
llvm::Value* ScreenObjects::mirrorInShadow(llvm::IRBuilder<>& builder, llvm::Value* pointer, llvm::Value*& offset) {
  if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(pointer)) {
    llvm::Value*& shadow = shadows_[variable];
    if (shadow == nullptr) shadow = llvm::IRBuilder<>(variable).Insert(variable->clone());
    return shadow;
  }
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
  if (step == nullptr) throw NeedsFibers{untraceable};
  offset = builder.CreateAdd(offset, llvm::emitGEPOffset(&builder, step->getDataLayout(), step, true));
  llvm::Instruction* copy = step->clone();
  copy->setOperand(0, mirrorInShadow(builder, step->getPointerOperand(), offset));
  return builder.Insert(copy);
}

ScreenObjects::Place ScreenObjects::locate(llvm::IRBuilder<>& builder, llvm::Value* pointer) {
  const auto objects = sharedObjectsOf(pointer);
  Place place;
  if (objects.empty()) {
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(originsOf(pointer).front());
    if (variable == nullptr) return place;
    place = {builder.getInt64(0), builder.getInt64(*variable->getAllocationSize(variable->getDataLayout()))};
    place.shadow = mirrorInShadow(builder, pointer, place.offset);
    return place;
  }
  const auto [start, object] = originOf(pointer);
  const auto number = [&](llvm::Value* address) { return builder.CreatePtrToInt(address, builder.getInt64Ty()); };
  AbiAccess abi(builder, screen_);
  place.offset = builder.CreateSub(number(pointer), number(start));
  place.bytes = abi.load(builder.getInt64Ty(), object, offsetof(abi::ScreenedObject, bytes));
  place.isLocal = isInLocalMemory(objects.front());
  if (stamped_.contains(objects.front())) place.stamps = abi.loadPointer(object, offsetof(abi::ScreenedObject, stamps));
  return place;
}

}  // namespace heddle::compiler
