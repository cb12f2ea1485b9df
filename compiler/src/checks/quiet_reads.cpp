// Finds the reads of local memory that cannot race, such as those of a tile between the barriers around its use. The
// fast checks then only test that the memory is written, and leave its stamps alone.

#include <llvm/ADT/SetVector.h>

#include "checks/passes.hpp"
#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/memory_access.hpp"

namespace heddle::compiler {
namespace {

/// One that pairs with barriers elsewhere does not count, since the code after those is in the same interval.
bool startsInterval(const llvm::Instruction& instruction) {
  if (intrinsicOf(instruction) != Intrinsic::Barrier || instruction.hasMetadata(anyPlaceMark)) return false;
  return (constantBehindMarks(instruction.getOperand(0)).value_or(0) & __HEDDLE_FENCE_LOCAL) != 0;
}

struct Interval {
  llvm::SmallVector<MemoryAccess> accesses;
  bool completesCopies = false;  ///< That counts as a write of their targets.
};

Interval intervalFrom(llvm::Instruction& first) {
  Interval interval;
  llvm::SetVector<llvm::Instruction*> starts;
  starts.insert(&first);
  for (std::size_t next = 0; next < starts.size(); ++next) {
    llvm::Instruction* step = starts[next];
    for (; !step->isTerminator() && !startsInterval(*step); step = step->getNextNode()) {
      if (const std::optional<MemoryAccess> access = MemoryAccess::of(*step)) interval.accesses.push_back(*access);
      interval.completesCopies |= intrinsicOf(*step) == Intrinsic::CopyStep &&
                                  constantBehindMarks(step->getOperand(0)) != __HEDDLE_COMMIT_COPIES;
    }
    for (unsigned way = 0; step->isTerminator() && way < step->getNumSuccessors(); ++way)
      starts.insert(&step->getSuccessor(way)->front());
  }
  return interval;
}

}  // namespace

const llvm::Value* memoryOf(const llvm::Value* object) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object);
  return variable != nullptr && variable->getAddressSpace() == AddressSpace::Local && variable->isDeclaration()
             ? nullptr
             : object;
}

llvm::SmallPtrSet<const llvm::Instruction*, 16> findQuietReads(llvm::Function& kernel) {
  llvm::SmallPtrSet<const llvm::Instruction*, 16> quiet;
  llvm::SmallPtrSet<const llvm::Instruction*, 16> exposed;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const bool isEntry = &instruction == &kernel.getEntryBlock().front();
    if (!isEntry && !startsInterval(instruction)) continue;
    const auto [accesses, completesCopies] =
        intervalFrom(startsInterval(instruction) ? *instruction.getNextNode() : instruction);
    llvm::SmallPtrSet<const llvm::Value*, 8> written;
    bool writesAnywhere = completesCopies;
    for (const MemoryAccess& access : accesses) {
      if (!access.writes()) continue;
      const auto objects = underlyingObjectsOf(access.address());
      writesAnywhere |= objects.empty();
      for (const llvm::Value* object : objects) written.insert(memoryOf(object));
    }
    for (const MemoryAccess& access : accesses) {
      const auto objects = underlyingObjectsOf(access.address());
      const bool mayConflict =
          writesAnywhere || objects.empty() ||
          llvm::any_of(objects, [&](const llvm::Value* object) { return written.contains(memoryOf(object)); });
      (mayConflict ? exposed : quiet).insert(&access.instruction());
    }
  }
  for (const llvm::Instruction* access : exposed) quiet.erase(access);
  return quiet;
}

}  // namespace heddle::compiler
