#pragma once

// What the tensor cores' instructions share.

#include "common/matrix_call.hpp"
#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {

using Words = llvm::SmallVector<Value*>;

/// Takes the shape, such as `.m16n8k16`, and the modifiers `.sync.aligned`.
abi::MatrixOperation beginOperation(Emitter& e, abi::MatrixKind kind);

/// Takes the next of the elements' types.
abi::Element takeElement(Emitter& e);

/// Takes the modifiers that say how products are summed, and refuses a form that the architecture lacks.
void finishProduct(Emitter& e, abi::MatrixOperation& operation);

/// The registers of a fragment, which must have this many words.
Words readFragment(Emitter& e, std::size_t index, abi::Element element, unsigned words);
void writeFragment(Emitter& e, std::size_t index, abi::Element element, llvm::ArrayRef<Value*> words);

/// Lowers `d, a, b, c` of a product whose modifiers have been taken.
void multiplyFragments(Emitter& e, const abi::MatrixOperation& operation);

}  // namespace heddle::compiler::ptx
