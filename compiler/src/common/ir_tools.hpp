#pragma once

// Small steps on IR that several passes take.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Target/TargetMachine.h>
#include <string>

namespace heddle::compiler {

/// A copy of the list, so that the caller may change the function while it walks.
template <class Kind = llvm::Instruction>
llvm::SmallVector<Kind*> instructionsOf(llvm::Function& function) {
  llvm::SmallVector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* match = llvm::dyn_cast<Kind>(&instruction)) found.push_back(match);
  }
  return found;
}

template <class Kind = llvm::Instruction>
llvm::SmallVector<Kind*> instructionsOf(llvm::Module& module) {
  llvm::SmallVector<Kind*> found;
  for (llvm::Function& function : module) found.append(instructionsOf<Kind>(function));
  return found;
}

/// False for a variable, so that it takes all that `reachableFrom` gives.
bool hasInstruction(const llvm::GlobalObject& object, llvm::function_ref<bool(const llvm::Instruction&)> matches);

void replaceAndErase(llvm::Instruction& old, llvm::Value* replacement);

/// The functions and variables that a constant names, and those that they name in turn, in the order met.
llvm::SetVector<llvm::GlobalObject*> reachableFrom(llvm::Constant& root);

/// Deletes every function and variable that neither the roots nor the checks' table reach.
void keepOnly(llvm::Module& module, llvm::ArrayRef<llvm::Constant*> roots);

/// The functions that may be entered again before they return.
llvm::SmallPtrSet<llvm::Function*, 4> recursiveFunctions(llvm::Module& module);

/// Inlines each call in the function that `shouldInline` accepts, and those that inlining brings in.
void inlineCalls(llvm::Function& function, llvm::function_ref<bool(llvm::Function&)> shouldInline);

/// Runs passes on one function, named as `opt -passes` takes them.
void runPasses(llvm::Function& function, llvm::StringRef pipeline, llvm::TargetMachine* machine = nullptr);

/// Inlines every call except those of recursive functions.
void inlineEverything(llvm::Function& function);

/// Optimises a function for analysis only: the result may not compute what the emulator promises.
void simplify(llvm::Function& function);

/// The calls of the function with this name, if the module has one.
llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Module& module, llvm::StringRef name);

/// The calls of the named function within `function`, in layout order.
llvm::SmallVector<llvm::CallInst*> callsIn(llvm::Function& function, llvm::StringRef name);

/// The room that a kernel's parameter takes among a launch's packed arguments.
std::uint64_t packedBytesOf(const llvm::Argument& parameter);

/// The lanes of a vector, or 1.
unsigned laneCount(const llvm::Type* type);

/// The members of a struct, or the elements of an array.
unsigned partCount(const llvm::Type* aggregate);

/// A value of a scalar or vector type, made one lane at a time.
llvm::Value* buildLanes(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::function_ref<llvm::Value*(unsigned)> lane);

/// A vector's lane, or the scalar itself.
llvm::Value* laneOf(llvm::IRBuilder<>& builder, llvm::Value* value, unsigned lane);

const llvm::Value* withoutCasts(const llvm::Value* value);

/// Whether it converts a float to an integer. The normal form does that with LLVM's saturating intrinsics.
bool isConversionToInteger(const llvm::Instruction& instruction);

/// Whether it is an empty `asm` statement with no operands, which only restrains the optimiser.
bool isCompilerBarrier(const llvm::CallInst& call);

/// Adds an alloca to the entry block.
llvm::AllocaInst* addVariable(llvm::Function& function, llvm::Type* type);

/// Ends the builder's block with a loop from 0 up to `end`, which is at least 1.
void emitLoop(llvm::IRBuilder<>& builder, llvm::Value* end, std::uint64_t step,
              llvm::function_ref<void(llvm::Value*)> body);

/// Turns a copy or a fill of a small, fixed size into vector accesses. Leaves any other alone.
void lowerSmallBlock(llvm::MemIntrinsic& block);

/// The objects that a pointer may point into: arguments, variables and allocas. Empty if that is not known.
llvm::SmallVector<const llvm::Value*, 2> underlyingObjectsOf(const llvm::Value* pointer);

/// The value of one of NVPTX's annotations, such as "maxntidx", for each function that has it.
llvm::MapVector<llvm::Function*, std::uint64_t> annotated(const llvm::Module& module, llvm::StringRef key);

/// "file:line", or the function's name if it has no debug information.
std::string placeOfFunction(const llvm::Function& function);

/// "file:line:column"
std::string placeOf(const llvm::Instruction& instruction);

/// A function's or variable's name as its source spells it, with namespaces and template arguments.
std::string sourceNameOf(const llvm::GlobalValue& value);

}  // namespace heddle::compiler
