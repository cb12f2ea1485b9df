#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "compiler_protocol.hpp"

namespace heddle::compiler {

/// The vendors' instructions that a program may use.
struct InstructionSet {
  unsigned subGroupSize = 32;
  std::string architecture = "sm_80";  ///< As in `protocol::FrontRequest`, and so is the next.
  bool keepsPtx = false;
};

/// Throws `Refusal`, with the line, for a damaged module. A function that cannot be lowered has an objection. The
/// result needs the next two passes.
std::unique_ptr<llvm::Module> lowerPtxModule(const std::string& path, std::string_view text, llvm::LLVMContext& context,
                                             const InstructionSet& set);

/// Fits the calls of PTX's functions to their callees, inlines them, and lowers `vprintf`.
void resolvePtxCalls(llvm::Module& module);

/// Turns the integers that are addresses into pointers, also among a kernel's parameters.
void recoverPointers(llvm::Module& module);

/// Makes a load that an optimiser has hoisted out of its condition run only when its value is wanted.
void guardSpeculatedLoads(llvm::Module& module);

constexpr llvm::StringLiteral ptxFunctionAttribute = "heddle-ptx";
inline bool isFromPtx(const llvm::Function& function) { return function.hasFnAttribute(ptxFunctionAttribute); }

std::vector<protocol::Variable> describePtxParameters(const llvm::Function& kernel);

/// On a kernel: the three sizes of its clusters.
constexpr llvm::StringLiteral clusterSizeMetadata = "heddle.cluster";

/// Turns each `asm` statement, and each of NVVM's built-ins that is one instruction, into a call of a new function in
/// the normal form. One that cannot be lowered stays, with an objection.
void lowerInlinePtx(llvm::Module& module, const InstructionSet& set);

/// Why this `asm` statement, or this call of a vendor's built-in, was not lowered. Empty if nobody tried.
llvm::StringRef objectionTo(const llvm::Instruction& call);
void setObjection(llvm::Instruction& call, const std::string& reason);

/// Gives each thread the registers that outlive an `asm` statement, and lowers `exit`. Run it after inlining the
/// functions that `lowerInlinePtx` made.
void resolveThreadState(llvm::Module& module);

/// The local array in which the emulator keeps the named barriers. It does not count against a kernel's limit.
constexpr llvm::StringLiteral namedBarriersSymbol = "heddle.named.barriers";

}  // namespace heddle::compiler
