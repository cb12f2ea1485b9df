#pragma once

// The metadata by which the normal form says what its instructions alone do not.

#include <llvm/IR/Instruction.h>
#include <llvm/IR/Metadata.h>

#include <array>

namespace heddle::compiler {

/// On a conversion to an integer: the source asked for saturation, so a value out of range is no defect.
constexpr llvm::StringLiteral saturatesMark = "heddle.saturates";

/// On the load of a row by `ldmatrix`, whose bank conflicts follow a rule of their own.
constexpr llvm::StringLiteral matrixRowMark = "heddle.matrix.row";

/// On a conversion to an integer: it follows NVIDIA's `cvt`.
constexpr llvm::StringLiteral nvidiaConversionMark = "heddle.cvt";

/// On an atomic addition of floats: in global memory it flushes denormals, as NVIDIA's `atom.add.f32` does.
constexpr llvm::StringLiteral flushesMark = "heddle.flushes";

/// On a barrier or a group operation: it pairs with any other that has this mark, as PTX's `barrier.sync` does.
constexpr llvm::StringLiteral anyPlaceMark = "heddle.any.place";

/// On a branch: it stands for a predicate, or lies within one instruction, so a GPU does not diverge there.
constexpr llvm::StringLiteral predicateMark = "heddle.predicate";

/// On an `asm` statement: it is valid PTX, and is left for an NVIDIA GPU's own compiler.
constexpr llvm::StringLiteral keptPtxMark = "heddle.kept.ptx";

/// While the fast checks are added: on the load of a pointer that an argument holds, which counts as an object.
constexpr llvm::StringLiteral argumentPointerMark = "heddle.argument.pointer";

/// On a sub-group operation that the fast checks add: it is no sync point, and takes the lanes that are active. A
/// companion repeats the next operation on another value.
constexpr llvm::StringLiteral auxiliaryMark = "heddle.auxiliary";
constexpr llvm::StringLiteral companionMark = "heddle.companion";

/// In code that runs in rounds: on a sub-group operation that the lanes of a vector complete in place.
constexpr llvm::StringLiteral inPlaceMark = "heddle.in.place";

/// On an atomic or volatile access: a number. Accesses with different numbers never touch the same byte.
constexpr llvm::StringLiteral aliasClassMark = "heddle.alias.class";

/// On the address of a work-item's first element in an interleaved private array: the number of its elements.
constexpr llvm::StringLiteral elementCountMark = "heddle.element.count";

inline constexpr std::array normalFormMarks{saturatesMark, matrixRowMark, nvidiaConversionMark,
                                            flushesMark,   anyPlaceMark,  predicateMark};

inline void addMark(llvm::Instruction& instruction, llvm::StringRef mark) {
  instruction.setMetadata(mark, llvm::MDNode::get(instruction.getContext(), {}));
}

/// The attribute of a function that has the checks, and with them its spin waits.
constexpr llvm::StringLiteral checkedAttribute = "heddle-checked";

/// The attribute that stands for `restrict` on a parameter, once the optimiser must no longer see that.
constexpr llvm::StringLiteral restrictAttribute = "heddle-restrict";

}  // namespace heddle::compiler
