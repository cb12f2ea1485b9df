// PTX computes addresses in integer registers. This finds which parameters and loads are pointers, and rebuilds each
// address as an offset from its pointer, so that the checks know its object and the vectoriser its stride. An address
// whose base is in doubt stays an integer, and the checks then look its object up by value.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "ptx/emitter.hpp"
#include "ptx/passes.hpp"

namespace heddle::compiler {
namespace {

using namespace llvm::PatternMatch;
using llvm::Value;
using Op = llvm::Instruction;

/// What an integer derives from: no address, a generic one, one in the shared space, or several, as `p - q` does.
enum Origin : unsigned { FromNumber = 0, FromPointer = 1, FromShared = 2, FromSeveral = 3 };

Value* operandOf(Value* value, unsigned index) { return llvm::cast<llvm::User>(value)->getOperand(index); }

bool isWindow(Value* value) {
  return llvm::Operator::getOpcode(value) == Op::Sub && intrinsicOf(*operandOf(value, 0)) == Intrinsic::LocalMemory;
}

/// These undo `ptx::toShared` and `ptx::fromShared`, and give null for any other value.
Value* genericIn(Value* value) {
  return llvm::Operator::getOpcode(value) == Op::Sub && isWindow(operandOf(value, 1)) ? operandOf(value, 0) : nullptr;
}
Value* sharedIn(Value* value) {
  if (llvm::Operator::getOpcode(value) != Op::Add || !isWindow(operandOf(value, 1))) return nullptr;
  Value* masked = operandOf(value, 0);
  return llvm::Operator::getOpcode(masked) == Op::And ? operandOf(masked, 0) : masked;
}

/// The operands that a phi or a select chooses from; none for any other value.
llvm::MutableArrayRef<llvm::Use> waysOf(Value* value) {
  if (!llvm::isa<llvm::PHINode, llvm::SelectInst>(value)) return {};
  auto* choice = llvm::cast<llvm::User>(value);
  return {choice->op_begin() + (llvm::isa<llvm::SelectInst>(value) ? 1 : 0), choice->op_end()};
}

/// Such as `p & 15`, which keeps too few bits to be an address.
bool keepsLowBits(Value* value, std::uint64_t end) {
  const llvm::APInt* mask = nullptr;
  return match(value, m_c_And(m_Value(), m_APInt(mask))) && mask->ult(end);
}

class Origins {
 public:
  explicit Origins(llvm::Function& function) {
    const llvm::ReversePostOrderTraversal<llvm::Function*> blocks(&function);
    for (bool hasChanged = true; std::exchange(hasChanged, false);) {
      for (llvm::BasicBlock* block : blocks) {
        for (llvm::Instruction& step : *block) {
          const auto origin = static_cast<Origin>(derive(&step) | of(&step));
          if (origin == of(&step)) continue;
          known_[&step] = origin;
          hasChanged = true;
        }
      }
    }
  }

  [[nodiscard]] Origin of(Value* value) const {
    return llvm::isa<llvm::ConstantExpr>(value) ? derive(value) : known_.lookup(value);
  }

 private:
  [[nodiscard]] Origin derive(Value* value) const {
    if (!value->getType()->isIntegerTy(32) && !value->getType()->isIntegerTy(64)) return FromNumber;
    const auto operand = [&](unsigned index) { return of(operandOf(value, index)); };
    const auto convert = [](Origin origin, Origin from, Origin to) {
      return origin == FromNumber ? FromNumber : (origin == from ? to : FromSeveral);
    };
    if (Value* generic = genericIn(value)) return convert(of(generic), FromPointer, FromShared);
    if (Value* shared = sharedIn(value)) return convert(of(shared), FromShared, FromPointer);
    switch (llvm::Operator::getOpcode(value)) {
      case Op::PtrToInt: return value->getType()->isIntegerTy(64) ? FromPointer : FromNumber;
      case Op::Trunc: return static_cast<Origin>(operand(0) == FromPointer ? FromNumber : operand(0));
      case Op::ZExt:
      case Op::SExt: return operand(0);
      case Op::Sub: return operand(1) == FromNumber ? operand(0) : FromSeveral;
      case Op::And:
        if (keepsLowBits(value, (operand(0) | operand(1)) == FromPointer ? 1ULL << 32 : +__HEDDLE_FIRST_SHARED_ADDRESS))
          return FromNumber;
        [[fallthrough]];
      case Op::Add:
      case Op::Or:
      case Op::Xor:
        return operand(0) != FromNumber && operand(1) != FromNumber ? FromSeveral
                                                                    : static_cast<Origin>(operand(0) | operand(1));
      default: break;
    }
    unsigned all = FromNumber;
    for (Value* way : waysOf(value)) all |= of(way);
    return static_cast<Origin>(all);
  }

  llvm::DenseMap<Value*, Origin> known_;
};

/// Finds the parameters and the loads that must be pointers, since an address has no other base.
class BaseSearch {
 public:
  explicit BaseSearch(llvm::Function& function) : origins_(function) {
    for (llvm::Argument& parameter : function.args()) addIfOpaque(&parameter);
    for (llvm::Instruction& step : llvm::instructions(function)) addIfOpaque(&step);
    for (std::size_t next = 0; next < mayBeAddress_.size(); ++next) {
      for (llvm::User* user : mayBeAddress_[next]->users()) {
        if (llvm::is_contained(possibleBasesOf(user), mayBeAddress_[next])) mayBeAddress_.insert(user);
      }
    }
    for (llvm::IntToPtrInst* cast : instructionsOf<llvm::IntToPtrInst>(function))
      addresses_.insert(cast->getOperand(0));
  }

  llvm::SmallVector<Value*> run() {
    llvm::SmallVector<Value*> bases;
    for (std::size_t next = 0; next < addresses_.size(); ++next) {
      Value* address = addresses_[next];
      if (!mayBeAddress_.contains(address) || origins_.of(address) == FromSeveral) continue;
      if (llvm::isa<llvm::Argument, llvm::LoadInst>(address)) bases.push_back(address);
      llvm::SmallVector<Value*, 2> sources = possibleBasesOf(address);
      if (waysOf(address).empty()) {
        // Beside a known pointer, the other operand is an offset.
        const bool isKnown = origins_.of(address) != FromNumber;
        llvm::erase_if(sources, [&](Value* one) {
          return isKnown ? origins_.of(one) == FromNumber : !mayBeAddress_.contains(one) && !isLarge(one);
        });
        if (sources.size() > 1) continue;
      }
      addresses_.insert(sources.begin(), sources.end());
    }

    return bases;
  }

 private:
  /// An address that a run-time compiler has put into the code.
  static bool isLarge(Value* value) {
    const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value);
    return number != nullptr && number->getValue().sge(1LL << 32);
  }

  static llvm::SmallVector<Value*, 2> possibleBasesOf(Value* value) {
    const unsigned opcode = llvm::Operator::getOpcode(value);
    if (opcode == Op::Sub) return {operandOf(value, 0)};
    if ((opcode == Op::Add || Op::isBitwiseLogicOp(opcode)) && !keepsLowBits(value, 1ULL << 32) && !sharedIn(value))
      return {operandOf(value, 0), operandOf(value, 1)};
    return {waysOf(value).begin(), waysOf(value).end()};
  }

  /// A shift by 32 is the upper half of a value that was taken apart, as for a shuffle.
  void addIfOpaque(Value* value) {
    if (!value->getType()->isIntegerTy(64) || intrinsicOf(*value) == Intrinsic::Query) return;
    if (llvm::isa<llvm::Argument, llvm::LoadInst, llvm::CallInst, llvm::AtomicRMWInst, llvm::ExtractElementInst,
                  llvm::ExtractValueInst, llvm::BitCastInst>(value) ||
        match(value, m_Shl(m_Value(), m_SpecificInt(32))))
      mayBeAddress_.insert(value);
  }

  Origins origins_;
  llvm::SetVector<Value*> mayBeAddress_;
  llvm::SetVector<Value*> addresses_;
};

/// Repeats the computation of addresses on pointers.
class Rebuilding {
 public:
  explicit Rebuilding(llvm::Function& function) : function_(function), origins_(function) {}

  void run() {
    std::vector<std::pair<llvm::Instruction*, llvm::WeakTrackingVH>> replaced;
    for (llvm::Instruction* step : instructionsOf(function_)) {
      if (!llvm::isa<llvm::IntToPtrInst, llvm::StoreInst>(step)) continue;
      Value* integer = step->getOperand(0);
      const Origin origin = origins_.of(integer);
      if (llvm::isa<llvm::StoreInst>(step)) {
        if (origin == FromPointer && !step->isAtomic()) step->setOperand(0, pointerOf(integer));
      } else if (origin == FromPointer) {
        replaced.emplace_back(step, pointerOf(integer));
      } else if (origin == FromSeveral) {
        // The checks follow no pointer through a product, and so cannot pick the wrong one.
        step->setOperand(0, llvm::IRBuilder<>(step).CreateMul(integer, llvm::ConstantInt::get(integer->getType(), 1)));
      }
    }
    for (const auto& [cast, pointer] : replaced) replaceAndErase(*cast, pointer);
  }

 private:
  /// An address in the shared space. Its offset has 32 bits, and wraps as the address does.
  struct Shared {
    Value* pointer;
    Value* offset;
  };

  void placeAfter(llvm::IRBuilder<>& builder, Value* value) {
    auto* step = llvm::dyn_cast<llvm::Instruction>(value);
    builder.SetInsertPoint(step != nullptr ? *step->getInsertionPointAfterDef()
                                           : function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    if (step != nullptr) builder.SetCurrentDebugLocation(step->getDebugLoc());
  }

  /// A phi or a select like this one, whose ways are yet to be set.
  static llvm::Instruction* mirror(Value* value, llvm::Type* type) {
    auto* choice = llvm::cast<llvm::Instruction>(value);
    llvm::Instruction* copy = llvm::IRBuilder<>(choice).Insert(choice->clone());
    copy->mutateType(type);
    return copy;
  }

  /// Scales an index in the step itself, where the vectoriser can see how narrow it is.
  static Value* advance(llvm::IRBuilder<>& builder, Value* pointer, Value* bytes) {
    Value* index = nullptr;
    std::uint64_t factor = 0;
    const bool shifts = match(bytes, m_Shl(m_Value(index), m_ConstantInt(factor)));
    if (shifts ? factor > 20 : !match(bytes, m_Mul(m_Value(index), m_ConstantInt(factor))) || factor - 1 >= 1 << 20)
      return builder.CreatePtrAdd(pointer, bytes);
    return builder.CreateGEP(llvm::ArrayType::get(builder.getInt8Ty(), shifts ? 1ULL << factor : factor), pointer,
                             index);
  }

  Value* pointerOf(Value* value) {
    if (Value* known = pointers_.lookup(value)) return known;
    llvm::IRBuilder<> builder(function_.getContext());
    const bool isKnown = origins_.of(value) == FromPointer;
    if (isKnown && !waysOf(value).empty()) {
      llvm::Instruction* choice = mirror(value, builder.getPtrTy());
      pointers_[value] = choice;
      for (const llvm::Use& way : waysOf(value)) choice->setOperand(way.getOperandNo(), pointerOf(way));
      return choice;
    }
    Value* pointer = nullptr;
    placeAfter(builder, value);
    if (!isKnown) {
      pointer = builder.CreateIntToPtr(value, builder.getPtrTy());
    } else if (Value* shared = sharedIn(value)) {
      const Shared place = sharedOf(shared);
      pointer = builder.CreatePtrAdd(place.pointer, builder.CreateSExt(place.offset, builder.getInt64Ty()));
    } else if (llvm::isa<llvm::PtrToIntOperator>(value)) {
      pointer = builder.CreateAddrSpaceCast(operandOf(value, 0), builder.getPtrTy());
    } else {
      const auto [base, distance] = split(builder, value);
      pointer = advance(builder, pointerOf(base), distance);
    }
    return pointers_[value] = pointer;
  }

  Shared sharedOf(Value* value) {
    if (const auto known = shared_.find(value); known != shared_.end()) return known->second;
    llvm::IRBuilder<> builder(function_.getContext());
    const bool isKnown = origins_.of(value) == FromShared;
    if (isKnown && !waysOf(value).empty()) {
      llvm::Instruction* pointer = mirror(value, builder.getPtrTy());
      llvm::Instruction* offset = mirror(value, builder.getInt32Ty());
      shared_[value] = {pointer, offset};
      for (const llvm::Use& way : waysOf(value)) {
        const Shared one = sharedOf(way);
        pointer->setOperand(way.getOperandNo(), one.pointer);
        offset->setOperand(way.getOperandNo(), one.offset);
      }
      return {pointer, offset};
    }
    Shared place{llvm::Constant::getNullValue(builder.getPtrTy()), builder.getInt32(0)};
    placeAfter(builder, value);
    if (!isKnown) {
      // All ones is a register that nobody wrote.
      if (!match(value, m_AllOnes()))
        place.pointer = builder.CreateIntToPtr(
            ptx::fromShared(builder, builder.CreateZExt(value, builder.getInt64Ty())), builder.getPtrTy());
    } else if (Value* generic = genericIn(value)) {
      place.pointer = pointerOf(generic);
    } else if (Op::isCast(llvm::Operator::getOpcode(value))) {
      place = sharedOf(operandOf(value, 0));
    } else {
      const auto [base, distance] = split(builder, value);
      place = sharedOf(base);
      place.offset = builder.CreateAdd(builder.CreateTrunc(distance, builder.getInt32Ty()), place.offset);
    }
    return shared_[value] = place;
  }

  /// The operand that is an address, and how far the result lies from it.
  std::pair<Value*, Value*> split(llvm::IRBuilder<>& builder, Value* value) const {
    const unsigned side = origins_.of(operandOf(value, 0)) != FromNumber ? 0 : 1;
    Value* base = operandOf(value, side);
    switch (llvm::Operator::getOpcode(value)) {
      case Op::Add: return {base, operandOf(value, 1 - side)};
      case Op::Sub: return {base, builder.CreateNeg(operandOf(value, 1))};
      default: return {base, builder.CreateSub(value, base)};
    }
  }

  llvm::Function& function_;
  Origins origins_;
  llvm::DenseMap<Value*, Value*> pointers_;
  llvm::DenseMap<Value*, Shared> shared_;
};

/// Makes the other users see the base through a pointer.
llvm::Instruction* markAsPointer(llvm::Function& function, Value& base) {
  auto* load = llvm::dyn_cast<llvm::Instruction>(&base);
  llvm::IRBuilder<> builder(load != nullptr ? load->getNextNode()
                                            : &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  auto* pointer = llvm::cast<llvm::Instruction>(builder.CreateIntToPtr(&base, builder.getPtrTy()));
  base.replaceUsesWithIf(builder.CreatePtrToInt(pointer, base.getType()),
                         [&](const llvm::Use& use) { return use.getUser() != pointer; });
  return pointer;
}

void retypeParameters(llvm::Function& kernel, const llvm::DenseMap<Value*, llvm::Instruction*>& pointers) {
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Argument& parameter : kernel.args())
    types.push_back(pointers.contains(&parameter) ? pointers.at(&parameter)->getType() : parameter.getType());
  auto* retyped = llvm::Function::Create(llvm::FunctionType::get(kernel.getReturnType(), types, false),
                                         kernel.getLinkage(), "", kernel.getParent());
  retyped->setAttributes(kernel.getAttributes());
  retyped->copyMetadata(&kernel, 0);
  retyped->takeName(&kernel);
  retyped->splice(retyped->end(), &kernel);
  for (const auto& [old, parameter] : llvm::zip(kernel.args(), retyped->args())) {
    parameter.takeName(&old);
    pointers.contains(&old) ? replaceAndErase(*pointers.at(&old), &parameter) : old.replaceAllUsesWith(&parameter);
  }
  kernel.replaceAllUsesWith(retyped);
  kernel.eraseFromParent();
}

/// Undoes strength reduction: `p += step` becomes `start + counter`. The counter is mostly the same in all threads, so
/// the vectoriser still knows the stride of the address after a barrier.
void separateCounters(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  for (llvm::PHINode* phi : instructionsOf<llvm::PHINode>(function)) {
    llvm::BinaryOperator* next = nullptr;
    Value* start = nullptr;
    Value* step = nullptr;
    if (!llvm::matchSimpleRecurrence(phi, next, start, step) || next->getOpcode() != Op::Add || step == phi ||
        llvm::isa<llvm::ConstantInt>(start) || !dominators.dominates(start, phi))
      continue;
    llvm::IRBuilder<> builder(phi);
    llvm::PHINode* counter = builder.CreatePHI(phi->getType(), 2);
    Value* counted = llvm::IRBuilder<>(next).CreateAdd(counter, step);
    for (const llvm::Use& way : phi->incoming_values())
      counter->addIncoming(way == next ? counted : llvm::Constant::getNullValue(phi->getType()),
                           phi->getIncomingBlock(way));
    builder.SetInsertPoint(phi->getParent()->getFirstInsertionPt());
    replaceAndErase(*phi, builder.CreateAdd(start, counter));
  }
}

void recoverIn(llvm::Function& function, bool isKernel) {
  llvm::DenseMap<Value*, llvm::Instruction*> pointers;
  for (bool hasFound = true; std::exchange(hasFound, false);) {
    for (Value* base : BaseSearch(function).run()) {
      if (pointers.contains(base)) continue;
      pointers[base] = markAsPointer(function, *base);
      hasFound = true;
    }
  }
  separateCounters(function);
  Rebuilding(function).run();
  for (llvm::LoadInst* load : instructionsOf<llvm::LoadInst>(function)) {
    if (!pointers.contains(load)) continue;
    load->mutateType(pointers.at(load)->getType());
    replaceAndErase(*pointers.at(load), load);
    pointers.erase(load);
  }
  if (isKernel) retypeParameters(function, pointers);
}

}  // namespace

void recoverPointers(llvm::Module& module) {
  const auto kernels = annotated(module, "kernel");
  for (llvm::Function* function :
       llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(module, isFromPtx)))) {
    if (kernels.contains(function) || !function->use_empty() || !function->hasLocalLinkage())
      recoverIn(*function, kernels.contains(function) && function->use_empty());
  }
  for (llvm::CallInst* window : callsTo(module, Intrinsic::LocalMemory)) markIfPure(*window->getCalledFunction());
  for (llvm::Function& function : llvm::make_filter_range(module, isFromPtx)) runPasses(function, "adce");
}

}  // namespace heddle::compiler
