// Gives each access and each basic block a meter, and describes what the meters stand for in the source.

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include "analysis/issued_accesses.hpp"
#include "analysis/operations.hpp"
#include "analysis/passes.hpp"
#include "analysis_abi.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/memory_access.hpp"
#include "common/sites.hpp"

namespace heddle::compiler {
namespace {

using abi::MeterKind;
using protocol::MeteredSite;

/// The optimiser drops the location of what it moves or merges. The address or a user mostly still has the line.
const llvm::DILocation* locationNear(const llvm::Instruction& instruction) {
  llvm::SmallVector<const llvm::Value*> near{&instruction};
  if (const auto access = MemoryAccess::of(instruction)) near.push_back(access->address());
  llvm::append_range(near, instruction.users());
  llvm::append_range(near, instruction.operand_values());
  near.push_back(instruction.getParent()->getTerminator());
  for (const llvm::Value* value : near) {
    const auto* placed = llvm::dyn_cast<llvm::Instruction>(value);
    if (placed != nullptr && placed->getDebugLoc() && placed->getDebugLoc().getLine() != 0)
      return placed->getDebugLoc();
  }
  return nullptr;
}

/// Whether a GPU needs no instruction for it.
bool isFree(const llvm::Instruction& instruction) {
  const auto* jump = llvm::dyn_cast<llvm::BranchInst>(&instruction);
  return (jump != nullptr && jump->isUnconditional()) || intrinsicOf(instruction) == Intrinsic::Query ||
         llvm::isa<llvm::PHINode, llvm::AllocaInst, llvm::BitCastInst, llvm::AddrSpaceCastInst, llvm::FreezeInst,
                   llvm::ExtractElementInst, llvm::InsertElementInst, llvm::ExtractValueInst, llvm::InsertValueInst>(
             instruction);
}

class MeterPlacer {
 public:
  MeterPlacer(KernelBuild& build, IsUsersFile isUsersFile)
      : sites_(build.reply.meteredSites),
        meters_(build.reply.meters),
        isUsersFile_(isUsersFile),
        countsLanesTogether_(build.request.variant.vector && !build.runsInRounds && !build.reply.metersRepeat) {}

  void place(llvm::Function& function) {
    IterationCounts counts(function);
    // The counts of iterations are instructions too, so all is described before any is made.
    notes_.clear();
    describe(function);
    for (const Note& note : notes_) {
      llvm::Value* iteration = counts.hashAt(*note.before);
      llvm::IRBuilder<> builder(note.before);
      llvm::Value* value = note.value->getType()->isPointerTy()
                               ? builder.CreatePtrToInt(builder.CreatePtrAdd(note.value, builder.getInt64(note.offset)),
                                                        builder.getInt64Ty())
                               : builder.CreateZExt(note.value, builder.getInt64Ty());
      llvm::CallInst* call =
          callIntrinsic(builder, Intrinsic::Meter,
                        {builder.getInt32(note.meter), builder.getInt32(static_cast<unsigned>(note.kind)),
                         emitQuery(builder, __HEDDLE_LOCAL_LINEAR_ID, 0), iteration, value});
      for (const auto kind : {llvm::Attribute::Convergent, llvm::Attribute::NoMerge, llvm::Attribute::NoUnwind,
                              llvm::Attribute::WillReturn})
        call->addFnAttr(kind);
      if (!countsLanesTogether_) meterLaneByLane(*call);
    }
  }

 private:
  struct Note {
    llvm::Instruction* before;
    std::uint32_t meter;
    MeterKind kind;
    llvm::Value* value;
    std::int64_t offset = 0;
  };

  /// The innermost of the user's own lines.
  protocol::SourceLocation placeOf(const llvm::Instruction& instruction) {
    const llvm::DILocation* place = locationNear(instruction);
    while (place != nullptr && place->getInlinedAt() != nullptr && !isOwn(*place)) place = place->getInlinedAt();
    if (place != nullptr) return {place->getFilename().str(), place->getLine(), place->getColumn()};
    const llvm::DISubprogram* function = instruction.getFunction()->getSubprogram();
    if (function == nullptr) return {"<built-in>"};
    return {function->getFilename().str(), function->getLine()};
  }

  bool isOwn(const llvm::DILocation& place) {
    const auto [known, isNew] = isUsers_.try_emplace(place.getFile());
    if (isNew) known->second = isUsersFile_(place.getFilename());
    return known->second && place.getLine() != 0;
  }

  void describe(llvm::Function& function) {
    llvm::DominatorTree dominators(function);
    llvm::LoopInfo loops(dominators);
    llvm::AssumptionCache assumptions(function);
    const llvm::TargetLibraryInfoImpl none;
    llvm::TargetLibraryInfo library(none);
    llvm::ScalarEvolution evolution(function, library, assumptions, dominators, loops);
    for (llvm::BasicBlock& block : function) {
      localMeters_.clear();
      for (const IssuedAccess& issued : issuedAccessesOf(block, evolution)) describeAccess(issued);
      describeBlock(block);
    }
  }

  void describeBlock(llvm::BasicBlock& block) {
    std::map<std::pair<std::string, unsigned>, MeteredSite> lines;
    const std::uint32_t meter = meters_++;
    for (llvm::Instruction& instruction : block) {
      if (isFree(instruction)) continue;
      const protocol::SourceLocation place = placeOf(instruction);
      MeteredSite& line =
          lines.try_emplace({place.file, place.line}, MeteredSite{{place.file, place.line}, meter}).first->second;
      ++line.instructions;
      addOperations(instruction, line.operations);

      if (intrinsicOf(instruction) == Intrinsic::Barrier) sites_.push_back({place, meter, MeteredSite::Kind::Barrier});
    }
    if (lines.empty()) return;
    llvm::append_range(sites_, llvm::make_second_range(lines));
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    llvm::Value* way = llvm::ConstantInt::getFalse(block.getContext());
    if (branch != nullptr && branch->isConditional() && !branch->hasMetadata(predicateMark)) {
      way = branch->getCondition();
      auto* test = llvm::dyn_cast<llvm::CmpInst>(way);
      sites_.push_back({placeOf(test != nullptr && test->getDebugLoc() ? *test : *block.getTerminator()), meter,
                        MeteredSite::Kind::Branch});
    }
    // Code after a stop is never reached.
    notes_.push_back({llvm::isa<llvm::UnreachableInst>(block.getTerminator()) ? &*block.getFirstNonPHIOrDbgOrAlloca()
                                                                              : block.getTerminator(),
                      meter, MeterKind::Block, way});
  }

  void describeAccess(const IssuedAccess& issued) {
    using enum MeteredSite::Kind;
    const MemoryAccess& access = issued.access;
    const MemorySpace space = spaceReachedBy(access.address());
    MeteredSite site{.place = placeOf(access.instruction()),
                     .kind = access.isLoad() ? Load : (access.isStore() ? Store : Atomic),
                     .mayBeLocal = space == MemorySpace::Unknown,
                     .bytes = static_cast<unsigned>(issued.bytes),
                     .isMatrixRow = access.instruction().hasMetadata(matrixRowMark)};
    describeRows(access.address(), site);
    const MeterKind kind =
        site.mayBeLocal ? MeterKind::Generic : (space == MemorySpace::Local ? MeterKind::Local : MeterKind::Global);
    // Local accesses that lie whole words apart in every lane have the same conflicts, so one meter serves them all.
    if (kind == MeterKind::Local) {
      const auto [shared, isNew] = localMeters_.try_emplace(
          {issued.base, issued.constant & 3, issued.bytes, site.kind, site.isMatrixRow}, meters_);
      site.isLocal = true;
      site.meter = shared->second;
      if (!isNew) return sites_.push_back(site);
    }
    notes_.push_back({&access.instruction(), meters_, kind, access.address(), issued.offset});
    for (const bool isLocal : {false, true}) {
      if (kind != MeterKind::Generic && isLocal != (kind == MeterKind::Local)) continue;
      site.isLocal = isLocal;
      site.meter = meters_++;
      sites_.push_back(site);
    }
  }

  static void describeRows(const llvm::Value* address, MeteredSite& site) {
    const auto objects = underlyingObjectsOf(address);
    const auto* array = objects.size() == 1 ? llvm::dyn_cast<llvm::GlobalVariable>(objects.front()) : nullptr;
    if (array == nullptr || !array->getValueType()->isArrayTy()) return;
    for (llvm::Type* row = array->getValueType()->getArrayElementType(); row->isArrayTy();
         row = row->getArrayElementType()) {
      site.rowLength = row->getArrayNumElements();
      site.elementBytes = array->getDataLayout().getTypeAllocSize(row->getArrayElementType());
    }
  }

  std::vector<MeteredSite>& sites_;
  std::uint32_t& meters_;
  IsUsersFile isUsersFile_;
  bool countsLanesTogether_;
  std::vector<Note> notes_;
  std::map<std::tuple<const llvm::SCEV*, std::int64_t, std::uint64_t, MeteredSite::Kind, bool>, std::uint32_t>
      localMeters_;  // Of one block.
  llvm::DenseMap<const llvm::DIFile*, bool> isUsers_;
};

}  // namespace

void addMeters(llvm::Module& module, KernelBuild& build, IsUsersFile isUsersFile) {
  build.reply.metersRepeat = llvm::count_if(module, [](const llvm::Function& one) { return !one.isDeclaration(); }) > 1;
  MeterPlacer placer(build, isUsersFile);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) placer.place(function);
  }
}

}  // namespace heddle::compiler
