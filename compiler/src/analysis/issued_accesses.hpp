#pragma once

#include <llvm/Analysis/ScalarEvolution.h>

#include "analysis/passes.hpp"
#include "common/memory_access.hpp"

namespace heddle::compiler {

/// One instruction of a GPU's: so many bytes, at this offset from the address of one of the IR's accesses.
struct IssuedAccess {
  MemoryAccess access;
  std::int64_t offset;
  std::uint64_t bytes;
  const llvm::SCEV* base;  ///< With `constant`, its address.
  std::int64_t constant;
};

/// The block's accesses to global and local memory. As a GPU's compiler does, it splits each into pieces that are
/// aligned to their size, and joins the neighbours that are known to lie in 8 or 16 aligned bytes.
std::vector<IssuedAccess> issuedAccessesOf(llvm::BasicBlock& block, llvm::ScalarEvolution& evolution);

}  // namespace heddle::compiler
