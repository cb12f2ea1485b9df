#include "checks/stamp_plan.hpp"

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/memory_access.hpp"
#include "common/refusal.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

using abi::Stamping;

bool hasAnyFence(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    return intrinsicOf(instruction) == Intrinsic::Fence || ordersMemory(instruction);
  });
}

/// The full checker remembers the object of a pointer that the kernel has stored, and a look-up by address does not.
bool mayStorePointers(llvm::Function& kernel) {
  const auto keepsNothing = [](const llvm::User* user) {
    return llvm::is_contained(
        {+llvm::Instruction::And, +llvm::Instruction::URem, +llvm::Instruction::ICmp, +llvm::Instruction::Sub},
        llvm::Operator::getOpcode(user));
  };
  return llvm::any_of(llvm::instructions(kernel), [&](const llvm::Instruction& instruction) {
    if (llvm::isa<llvm::PtrToIntInst>(instruction)) return !llvm::all_of(instruction.users(), keepsNothing);
    return llvm::isa<llvm::StoreInst>(instruction) &&
           llvm::isa<llvm::Instruction, llvm::Argument>(instruction.getOperand(0)) &&
           instruction.getOperand(0)->getType()->isPointerTy() && !llvm::isa<llvm::LoadInst>(instruction.getOperand(0));
  });
}

}  // namespace

StampPlan::StampPlan(CheckTableBuilder& table, const Accesses& accesses, const protocol::Variant& variant) {
  llvm::SmallVector<std::pair<MemoryAccess, Pointees>, 0> shared;
  for (llvm::Instruction* instruction : llvm::make_first_range(accesses)) {
    const MemoryAccess access = *MemoryAccess::of(*instruction);
    if (const Pointees pointees = pointeesOf(access.address()); pointees.kind >= Pointees::Local) {
      shared.emplace_back(access, pointees);
      code_.loadsPointers |= pointees.isLoaded;
    }
  }
  if (code_.loadsPointers && mayStorePointers(table.kernel())) throw Declined{"pointers that it both stores and loads"};
  isGeneral_ = code_.loadsPointers || variant.instrumentation == protocol::Instrumentation::GeneralFastChecks;

  for (const std::uint64_t number : variant.watched) treatments_[memoryOf(table.variableAt(number))].isWatched = true;
  const bool watchesAtomics = !variant.watched.empty() && hasAnyFence(table.kernel());
  llvm::SmallPtrSet<const llvm::Value*, 8> plainlyRead;
  for (const auto& [access, pointees] : shared) {
    llvm::Instruction& instruction = access.instruction();
    const bool isPeaceful = instruction.isAtomic() && !hasGroupScope(instruction) && pointees.kind == Pointees::Global;
    if (pointees.isLoaded && access.writes()) table.noteUnknownWrite();
    for (const llvm::Value* object : pointees.objects) {
      table.noteAccess(*object, access, isGeneral_);
      Treatment& own = treatments_[memoryOf(object)];
      own.step = llvm::MinAlign(own.step, llvm::MinAlign(access.bytes(), access.alignment().value()));
      own.isWatched |= watchesAtomics && showsOrder(instruction);
      if (isPeaceful) {
        own.least = std::max(own.least, Stamping::Kinds);
      } else if (access.writes() || instruction.isAtomic() || pointees.kind == Pointees::Local) {
        own.least = Stamping::Accessors;
      } else {
        plainlyRead.insert(object);
      }
    }
  }
  for (auto& [object, own] : treatments_) {
    if (own.least == Stamping::Kinds && (plainlyRead.contains(object) || code_.loadsPointers))
      own.least = Stamping::Accessors;
  }
  while (llvm::count_if(shared, [&](const auto& one) { return unify(one.second); }) > 0) {
  }

  for (const auto& [access, pointees] : shared) {
    const Treatment own = treatmentOf(pointees);
    for (const llvm::Value* object : pointees.objects) {
      const Treatment ofObject = treatmentOf({pointees.kind, {object}});
      table.noteStamping(*object, ofObject.least, ofObject.isWatched);
    }
    const std::uint64_t step = llvm::MinAlign(access.bytes(), access.alignment().value());
    if (pointees.kind == Pointees::Local) {
      code_.localGranule = llvm::MinAlign(code_.localGranule, step);
    } else if (own.isOpen || own.least != Stamping::None) {
      code_.step = llvm::MinAlign(code_.step, step);
    }
  }
  code_.granule = std::min(code_.step, sizeof(abi::Stamp));
}

/// One access must treat all the objects that it may lead to alike. Returns whether that changed any.
bool StampPlan::unify(const Pointees& pointees) {
  Treatment all;
  for (const llvm::Value* object : pointees.objects) {
    const Treatment own = treatments_[memoryOf(object)];
    all = {std::max(all.least, own.least), false, all.isWatched || own.isWatched, std::min(all.step, own.step)};
  }
  bool changes = false;
  for (const llvm::Value* object : pointees.objects) {
    const Treatment before = std::exchange(treatments_[memoryOf(object)], all);
    changes |= before.least != all.least || before.isWatched != all.isWatched || before.step != all.step;
  }
  return changes;
}

StampPlan::Treatment StampPlan::treatmentOf(const Pointees& pointees) const {
  Treatment own = pointees.isLoaded ? Treatment() : treatments_.at(memoryOf(pointees.objects.front()));
  if (own.isWatched) own.least = Stamping::Kinds;
  if (pointees.kind == Pointees::Local) return own;
  own.isOpen = isGeneral_ && !own.isWatched && own.least != Stamping::Accessors;
  own.step = code_.step;
  return own;
}

}  // namespace heddle::compiler
