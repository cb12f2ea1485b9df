// Partitions a kernel's atomic and volatile accesses into classes that never touch the same byte. Only the order within
// a class can be seen, so a minimum and a maximum of different words need not take turns.

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/Support/KnownBits.h>

#include <set>

#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "common/memory_access.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

/// Every pair is compared, so more accesses than this stay one class.
constexpr std::size_t mostClassified = 512;

/// The bytes that an access may touch, in any work-item.
struct Reach {
  const llvm::Value* object = nullptr;  ///< Null if it is not known.
  llvm::ConstantRange offsets = llvm::ConstantRange::getFull(64);
  std::uint64_t period = 1;  ///< The access starts at `start` plus a multiple of this power of two. 0 stands for 2^64.
  std::uint64_t start = 0;
  std::uint64_t bytes = 1;
};

Reach reachOf(const llvm::Instruction& instruction) {
  const std::optional<MemoryAccess> access = MemoryAccess::of(instruction);
  const auto objects = access ? underlyingObjectsOf(access->address()) : llvm::SmallVector<const llvm::Value*, 2>();
  if (objects.size() != 1) return {};
  const llvm::DataLayout& layout = instruction.getDataLayout();
  llvm::MapVector<llvm::Value*, llvm::APInt> terms;
  llvm::APInt fixed(64, 0);
  for (const llvm::Value* at = access->address(); at != objects.front();
       at = llvm::cast<llvm::User>(at)->getOperand(0)) {
    const auto* step = llvm::dyn_cast<llvm::GEPOperator>(at);
    if (step != nullptr ? !step->collectOffset(layout, 64, terms, fixed) : !llvm::isa<llvm::AddrSpaceCastOperator>(at))
      return {objects.front()};
  }
  Reach reach{objects.front(), {fixed, fixed + access->bytes()}, 0, fixed.getZExtValue(), access->bytes()};
  for (const auto& [index, scale] : terms) {
    const llvm::KnownBits bits = llvm::computeKnownBits(index, layout).sextOrTrunc(64);
    reach.offsets = reach.offsets.add(llvm::ConstantRange::fromKnownBits(bits, true).multiply(scale));
    reach.period = llvm::MinAlign(reach.period, scale.shl(bits.countMinTrailingZeros()).getZExtValue());
  }
  return reach;
}

bool mayMeetInOneObject(const Reach& one, const Reach& other) {
  const std::uint64_t low = llvm::MinAlign(one.period, other.period) - 1;
  const bool areInterleaved =
      ((other.start - one.start) & low) >= one.bytes && ((one.start - other.start) & low) >= other.bytes;
  return !areInterleaved && !one.offsets.intersectWith(other.offsets).isEmptySet();
}

class Classifier {
 public:
  Classifier(const llvm::Function& kernel, bool buffersOverlap) : kernel_(kernel), buffersOverlap_(buffersOverlap) {}

  bool mayMeet(const Reach& one, const Reach& other) {
    if (!isIdentified(one.object) || !isIdentified(other.object)) return true;
    if (one.object == other.object) return mayMeetInOneObject(one, other);
    // All of a kernel's `extern __shared__` arrays are one memory.
    if (isDynamicLocal(one.object) && isDynamicLocal(other.object)) return true;
    if (staysInGroup(one.object) || staysInGroup(other.object)) return false;
    const auto* first = llvm::dyn_cast<llvm::Argument>(one.object);
    const auto* second = llvm::dyn_cast<llvm::Argument>(other.object);
    if (first == nullptr && second == nullptr) return false;
    if (first == nullptr || second == nullptr || buffersOverlap_) return true;
    separateBuffers.insert({first->getArgNo(), second->getArgNo()});
    return false;
  }

  std::set<std::uint64_t> separateBuffers;

 private:
  [[nodiscard]] bool isIdentified(const llvm::Value* object) const {
    const auto* parameter = llvm::dyn_cast_or_null<llvm::Argument>(object);
    if (parameter != nullptr)
      return parameter->getParent() == &kernel_ && kernel_.use_empty() && !parameter->hasByValAttr();
    return llvm::isa_and_nonnull<llvm::GlobalVariable, llvm::AllocaInst>(object);
  }

  static bool isDynamicLocal(const llvm::Value* object) {
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object);
    return variable != nullptr && variable->isDeclaration();
  }

  const llvm::Function& kernel_;
  bool buffersOverlap_;
};

}  // namespace

std::vector<std::uint64_t> markAliasClasses(llvm::ArrayRef<llvm::Instruction*> accesses, const llvm::Function& kernel,
                                            bool buffersOverlap) {
  if (accesses.size() > mostClassified) return {};
  const auto reaches = llvm::to_vector_of<Reach>(
      llvm::map_range(accesses, [](const llvm::Instruction* access) { return reachOf(*access); }));
  Classifier classifier(kernel, buffersOverlap);
  llvm::IntEqClasses classes(accesses.size());
  for (unsigned i = 0; i < accesses.size(); ++i) {
    for (unsigned j = 0; j < i; ++j) {
      if (classifier.mayMeet(reaches[i], reaches[j])) classes.join(i, j);
    }
  }
  for (const auto& [i, access] : llvm::enumerate(accesses)) {
    auto* number = llvm::ConstantAsMetadata::get(llvm::IRBuilder<>(access).getInt32(classes.findLeader(i)));
    access->setMetadata(aliasClassMark, llvm::MDNode::get(access->getContext(), number));
  }
  return {classifier.separateBuffers.begin(), classifier.separateBuffers.end()};
}

llvm::SmallVector<llvm::SmallVector<llvm::Instruction*>> byAliasClass(llvm::ArrayRef<llvm::Instruction*> effects) {
  const bool areMarked = llvm::all_of(effects, [](const llvm::Instruction* effect) {
    return hasRole(*effect, Role::Prints) || effect->hasMetadata(aliasClassMark);
  });
  llvm::MapVector<std::pair<int, const llvm::MDNode*>, llvm::SmallVector<llvm::Instruction*>> classes;
  for (llvm::Instruction* effect : effects)
    classes[{hasRole(*effect, Role::Prints), areMarked ? effect->getMetadata(aliasClassMark) : nullptr}].push_back(
        effect);
  return llvm::to_vector_of<llvm::SmallVector<llvm::Instruction*>>(llvm::make_second_range(classes));
}

}  // namespace heddle::compiler
