#pragma once

// The passes of an analysed launch: one makes the code what a GPU's compiler would, and the other adds its meters.

#include <llvm/IR/Function.h>

#include "lowering/passes.hpp"

namespace heddle::compiler {

/// Clang gives `*(float4*)&array[i]` the alignment of the declared array, and nvcc that of the type.
void alignCopiesByType(llvm::Module& module);

/// The kernel has its helpers inlined. Returns the `restrict` parameters, by number, that it takes to share no memory.
std::vector<std::uint64_t> optimizeAsForGpu(llvm::Function& kernel, bool buffersOverlap);

using IsUsersFile = llvm::function_ref<bool(llvm::StringRef path)>;

/// Adds the meters, and describes them in the reply.
void addMeters(llvm::Module& module, KernelBuild& build, IsUsersFile isUsersFile);

enum class MemorySpace { Unknown, Global, Local, Other };

/// `Other` is private or constant memory.
MemorySpace spaceReachedBy(const llvm::Value* pointer);

}  // namespace heddle::compiler
