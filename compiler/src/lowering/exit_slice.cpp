// Program slicing for spin-wait detection. Slices a loop backwards from its exits: through operands, through the
// branches that decide whether an instruction runs, and through the stores that a load may see.

#include "lowering/exit_slice.hpp"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/memory_access.hpp"

namespace heddle::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

/// The address of a load, a store or an atomic.
const Value* addressOf(const Instruction& access) {
  const std::optional<MemoryAccess> view = MemoryAccess::of(access);
  return view ? view->address() : nullptr;
}

bool isOpaqueCall(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr || call->isInlineAsm()) return false;
  const llvm::Function* callee = call->getCalledFunction();
  return callee == nullptr || (!callee->isIntrinsic() && !isHeddles(*callee));
}

llvm::SmallVector<const Value*, 2> addressesRead(const Instruction& instruction) {
  if (const Value* address = addressReadBy(instruction)) return {address};
  return {};
}

llvm::SmallVector<const Value*, 2> addressesWritten(const Instruction& instruction) {
  if (const Value* address = addressWrittenBy(instruction)) return {address};
  llvm::SmallVector<const Value*, 2> addresses;
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction); call != nullptr && !intrinsicOf(instruction)) {
    llvm::copy_if(call->args(), std::back_inserter(addresses),
                  [](const Value* argument) { return argument->getType()->isPointerTy(); });
  }
  return addresses;
}

bool isHiddenVariable(const Value* base) {
  return llvm::isa<llvm::AllocaInst>(base) && !llvm::PointerMayBeCaptured(base, true, true);
}

/// Different arguments count as different buffers. If they do alias, the hashed loads still show the change.
bool mayShareAnObject(const Value* first, const Value* second) {
  const auto firsts = underlyingObjectsOf(first);
  const auto seconds = underlyingObjectsOf(second);
  if (firsts.empty() || seconds.empty()) {
    const auto& known = firsts.empty() ? seconds : firsts;
    return known.empty() || !llvm::all_of(known, isHiddenVariable);
  }
  return llvm::any_of(firsts, [&](const Value* base) { return llvm::is_contained(seconds, base); });
}

/// Two scalar accesses at different constant offsets into one object.
bool areApart(const Instruction& reader, const Instruction& writer) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&writer);
  if (store == nullptr || addressOf(reader) == nullptr) return false;
  const llvm::DataLayout& layout = reader.getDataLayout();
  const auto locate = [&](const Value* address, llvm::Type* type) {
    llvm::APInt offset(64, 0);
    const Value* base = address->stripAndAccumulateConstantOffsets(layout, offset, true);
    const auto bases = underlyingObjectsOf(base);
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(base);
    if (load != nullptr && bases.size() == 1) base = load->getPointerOperand();  // The same variable, in debug code.
    return std::tuple(base, offset.getSExtValue(),
                      offset.getSExtValue() + static_cast<std::int64_t>(layout.getTypeStoreSize(type)));
  };
  const auto [readBase, readBegin, readEnd] = locate(addressOf(reader), reader.getAccessType());
  const auto [writeBase, writeBegin, writeEnd] = locate(store->getPointerOperand(), store->getAccessType());
  return readBase == writeBase && (readEnd <= writeBegin || writeEnd <= readBegin);
}

bool mayWriteWhatIsRead(const Instruction& writer, const Instruction& reader) {
  return llvm::any_of(addressesRead(reader), [&](const Value* read) {
    const auto bases = underlyingObjectsOf(read);
    if (isOpaqueCall(writer)) return bases.empty() || !llvm::all_of(bases, isHiddenVariable);
    return !areApart(reader, writer) && llvm::any_of(addressesWritten(writer), [&](const Value* written) {
      return mayShareAnObject(read, written);
    });
  });
}

bool isPoll(const Instruction& instruction) {
  const auto read = addressesRead(instruction);
  return (instruction.isAtomic() || instruction.isVolatile()) && !read.empty() &&
         !llvm::isa<llvm::AllocaInst>(read.front()->stripInBoundsOffsets());
}

bool isInvariant(const llvm::Loop& loop, const Value* value) {
  if (loop.isLoopInvariant(value)) return true;
  const auto* instruction = llvm::cast<Instruction>(value);
  return (llvm::isa<llvm::BinaryOperator, llvm::CastInst>(instruction) ||
          intrinsicOf(*instruction) == Intrinsic::Query) &&
         llvm::all_of(instruction->operand_values(), [&](const Value* operand) { return isInvariant(loop, operand); });
}

/// Whether every iteration steps the phi by a loop-invariant amount, so that the loop's state never repeats.
bool isCounter(const llvm::Loop& loop, const llvm::PHINode& phi) {
  return llvm::all_of(phi.blocks(), [&](const llvm::BasicBlock* from) {
    if (!loop.contains(from)) return true;
    const auto* step = llvm::dyn_cast<Instruction>(withoutCasts(phi.getIncomingValueForBlock(from)));
    return step != nullptr &&
           llvm::is_contained({+Instruction::Add, +Instruction::Sub, +Instruction::GetElementPtr}, step->getOpcode()) &&
           step->getNumOperands() == 2 && withoutCasts(step->getOperand(0)) == &phi &&
           isInvariant(loop, step->getOperand(1));
  });
}

/// Whether a call that was not inlined may poll. Helpers that do are inlined, unless they recurse or are called through
/// a pointer.
bool mayHideAPoll(const Instruction& instruction) {
  if (!isOpaqueCall(instruction)) return false;
  const auto hasPoll = [](const llvm::GlobalObject& object) { return hasInstruction(object, isPoll); };
  llvm::Function* callee = llvm::cast<llvm::CallInst>(instruction).getCalledFunction();
  if (callee == nullptr) return llvm::any_of(*instruction.getModule(), hasPoll);
  return llvm::any_of(reachableFrom(*callee), [&](const llvm::GlobalObject* object) { return hasPoll(*object); });
}

class Slicer {
 public:
  explicit Slicer(const llvm::Loop& loop) : loop_(loop) {
    for (llvm::BasicBlock* block : loop.blocks()) {
      for (Instruction& instruction : *block) {
        if (isOpaqueCall(instruction) || !addressesWritten(instruction).empty()) writers_.push_back(&instruction);
      }
    }
  }

  std::optional<ExitSlice> run() {
    const bool isPolling = polls(loop_);
    addExits();
    for (std::size_t next = 0; next < slice_.size(); ++next) {
      Instruction& instruction = *slice_[next];
      if (isOpaqueCall(instruction) || intrinsicOf(instruction) == Intrinsic::Clock) return std::nullopt;
      visit(instruction);
      // Without atomics or volatiles, only a loop that changes nothing at all is taken for a wait.
      if (!isPolling && (!result_.state.empty() || !writersAdded_.empty())) return std::nullopt;
    }
    if (result_.observations.empty() && !result_.state.empty()) return std::nullopt;
    for (llvm::PHINode* phi : std::exchange(result_.state, {})) {
      if (!isCounter(loop_, *phi)) {
        result_.state.push_back(phi);
      } else if (!addRemaindersOf(*phi)) {
        return std::nullopt;
      }
    }
    return result_;
  }

  llvm::SmallVector<const Instruction*> findPolls() {
    const auto mayPoll = [](const Instruction& instruction) {
      return isPoll(instruction) || mayHideAPoll(instruction);
    };
    if (llvm::none_of(loop_.blocks(), [&](const llvm::BasicBlock* block) { return llvm::any_of(*block, mayPoll); }))
      return {};
    addExits();
    llvm::SmallVector<const Instruction*> found;
    for (std::size_t next = 0; next < slice_.size(); ++next) {
      if (mayPoll(*slice_[next])) found.push_back(slice_[next]);
      visit(*slice_[next]);
    }
    return found;
  }

 private:
  void addExits() {
    for (llvm::BasicBlock* block : loop_.blocks()) {
      if (loop_.isLoopExiting(block)) add(block->getTerminator());
    }
  }

  /// A counter never repeats, but its remainders do, as in `box[i % 4]`. Returns false if more of it is in the slice.
  bool addRemaindersOf(llvm::PHINode& counter) {
    if (!counter.getType()->isIntegerTy()) return false;
    llvm::SetVector<Value*> counts;
    counts.insert(&counter);
    for (std::size_t next = 0; next < counts.size(); ++next) {
      for (llvm::User* user : counts[next]->users()) {
        auto* step = llvm::cast<Instruction>(user);
        if (!slice_.contains(step)) continue;
        const auto* constant =
            llvm::isa<llvm::BinaryOperator>(step) ? llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(1)) : nullptr;
        const unsigned opcode = step->getOpcode();
        if (step == &counter || opcode == Instruction::Freeze ||
            (constant != nullptr && (opcode == Instruction::Add || opcode == Instruction::Sub))) {
          counts.insert(step);
          continue;
        }
        if (constant == nullptr || !constant->getValue().isStrictlyPositive()) return false;
        if (opcode != Instruction::And && opcode != Instruction::URem && opcode != Instruction::SRem) return false;
        const std::uint64_t number = constant->getLimitedValue();
        result_.remainders.emplace_back(
            &counter, llvm::ConstantInt::get(counter.getType(),
                                             opcode == Instruction::And ? llvm::NextPowerOf2(number) : number));
      }
    }
    return true;
  }

  void add(Value* value) {
    auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction != nullptr && loop_.contains(instruction)) slice_.insert(instruction);
  }

  /// The blocks from which an iteration can end without passing this one.
  [[nodiscard]] llvm::SetVector<llvm::BasicBlock*> blocksAvoiding(const llvm::BasicBlock* block) const {
    llvm::SetVector<llvm::BasicBlock*> avoiding;
    for (llvm::BasicBlock* last : loop_.blocks()) {
      if (last != block && (loop_.isLoopLatch(last) || loop_.isLoopExiting(last))) avoiding.insert(last);
    }
    for (std::size_t next = 0; next < avoiding.size(); ++next) {
      if (avoiding[next] == loop_.getHeader()) continue;
      for (llvm::BasicBlock* from : llvm::predecessors(avoiding[next])) {
        if (from != block) avoiding.insert(from);
      }
    }
    return avoiding;
  }

  /// Adds the block's control dependences: branches with one edge that must lead to it in this iteration, and one that
  /// need not.
  void addBranchesDeciding(llvm::BasicBlock* block) {
    if (!controlAdded_.insert(block).second) return;
    const auto avoiding = blocksAvoiding(block);
    const auto leadsThere = [&](llvm::BasicBlock* next) {
      return next != loop_.getHeader() && loop_.contains(next) && !avoiding.contains(next);
    };
    for (llvm::BasicBlock* branching : loop_.blocks()) {
      const auto ways = llvm::successors(branching);
      if (llvm::any_of(ways, leadsThere) && !llvm::all_of(ways, leadsThere)) add(branching->getTerminator());
    }
  }

  void visit(Instruction& instruction) {
    llvm::for_each(instruction.operand_values(), [&](Value* operand) { add(operand); });
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) return visitPhi(*phi);
    const std::optional<Intrinsic> intrinsic = intrinsicOf(instruction);
    const bool observes = (intrinsic && isWait(*intrinsic)) || !addressesRead(instruction).empty();
    if (observes || instruction.isTerminator()) addBranchesDeciding(instruction.getParent());
    if (observes && !instruction.getType()->isVoidTy()) result_.observations.push_back(&instruction);
    for (Instruction* writer : writers_) {
      if (!writersAdded_.contains(writer) && mayWriteWhatIsRead(*writer, instruction)) addWriter(*writer);
    }
  }

  void visitPhi(llvm::PHINode& phi) {
    if (phi.getParent() == loop_.getHeader()) result_.state.push_back(&phi);
    llvm::SmallPtrSet<Value*, 2> choices;
    for (llvm::BasicBlock* from : phi.blocks()) {
      if (loop_.contains(from)) choices.insert(phi.getIncomingValueForBlock(from));
    }
    for (llvm::BasicBlock* from : phi.blocks()) {
      if (choices.size() > 1) add(from->getTerminator());
    }
  }

  /// Of an update such as `*p += n`, only `n` joins the slice: if an exit reads `*p`, that load shows the change.
  void addWriter(Instruction& writer) {
    writersAdded_.insert(&writer);
    addBranchesDeciding(writer.getParent());
    if (llvm::isa<llvm::CallInst>(writer)) return add(&writer);
    for (Value* operand : writer.operand_values()) {
      auto* update = llvm::dyn_cast<llvm::BinaryOperator>(operand);
      const auto* old = update != nullptr ? llvm::dyn_cast<llvm::LoadInst>(update->getOperand(0)) : nullptr;
      add(old != nullptr && old->getPointerOperand() == addressOf(writer) ? update->getOperand(1) : operand);
    }
  }

  const llvm::Loop& loop_;
  llvm::SmallVector<Instruction*> writers_;
  llvm::SetVector<Instruction*> slice_;
  llvm::SmallPtrSet<const Instruction*, 8> writersAdded_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 8> controlAdded_;
  ExitSlice result_;
};

}  // namespace

bool polls(const llvm::Loop& loop) {
  return llvm::any_of(loop.blocks(), [](const llvm::BasicBlock* block) { return llvm::any_of(*block, isPoll); });
}

bool mustYield(const llvm::Loop& loop) {
  const auto has = [&](auto matches) {
    return llvm::any_of(loop.blocks(), [&](const llvm::BasicBlock* block) { return llvm::any_of(*block, matches); });
  };
  // Only another work-item can change what it reads there.
  const auto samplesOnePlace = [&](const Instruction& read) {
    const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&read);
    const auto* operand = update != nullptr ? llvm::dyn_cast<llvm::Constant>(update->getValOperand()) : nullptr;
    const bool onlyReads = llvm::isa<llvm::LoadInst>(read) || (operand != nullptr && operand->isNullValue());
    return onlyReads && isPoll(read) && !read.use_empty() && isInvariant(loop, read.getOperand(0)) &&
           !has([&](const Instruction& other) {
             return llvm::isa<llvm::StoreInst>(other) && other.isVolatile() && mayWriteWhatIsRead(other, read);
           });
  };
  return has([](const Instruction& step) { return intrinsicOf(step) == Intrinsic::Sleep; }) || has(samplesOnePlace) ||
         !pollsDecidingExit(loop).empty();
}

llvm::SmallVector<const Instruction*> pollsDecidingExit(const llvm::Loop& loop) { return Slicer(loop).findPolls(); }

std::optional<ExitSlice> sliceIfItMayWait(const llvm::Loop& loop) { return Slicer(loop).run(); }

}  // namespace heddle::compiler
