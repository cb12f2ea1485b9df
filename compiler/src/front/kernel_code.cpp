// The steps to the normal form that every language takes, once its built-ins are lowered.

#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/Regex.h>

#include <llvm/IR/InlineAsm.h>
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "front/passes.hpp"
#include "front/source_kinds.hpp"
#include "ptx/passes.hpp"

namespace heddle::compiler {
namespace {

constexpr llvm::StringLiteral assumeName = "heddleAssumeGrid";

bool holdsArray(const llvm::Type* type) { return type->isArrayTy() || llvm::any_of(type->subtypes(), holdsArray); }

/// Only a declared variable counts: the temporaries of Clang and of the built-ins have no debug information.
std::uint64_t privateArrayBytesOf(llvm::Function& function) {
  std::uint64_t bytes = 0;
  for (llvm::AllocaInst* variable : instructionsOf<llvm::AllocaInst>(function)) {
    if (holdsArray(variable->getAllocatedType()) && !llvm::findDVRDeclares(variable).empty())
      bytes += function.getDataLayout().getTypeAllocSize(variable->getAllocatedType());
  }
  return bytes;
}

bool isKeptTensorCopy(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const auto* kept = call != nullptr ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
  return kept != nullptr && llvm::StringRef(kept->getAsmString()).contains("async.bulk.tensor");
}

}  // namespace

void inlineBuiltIns(llvm::Module& module) {
  const auto recursive = recursiveFunctions(module);
  const auto isBuiltIn = [&](llvm::Function& function) {
    return function.getSubprogram() == nullptr && !recursive.contains(&function);
  };
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || sourceKindOf(function) != SourceKind::BuiltIn) continue;
    llvm::stripDebugInfo(function);
    runPasses(function, "sroa<preserve-cfg>");
  }
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !isBuiltIn(function)) inlineCalls(function, isBuiltIn);
  }
}

Passes deviceCodePasses(const llvm::Module& library, bool isOpenCl, bool computesAsNvidia, const InstructionSet& set) {
  return {
      {"resolve-ptx-calls", resolvePtxCalls, !isOpenCl},
      {"recover-pointers", recoverPointers, !isOpenCl},
      {"guard-speculated-loads", guardSpeculatedLoads, !isOpenCl},
      {"join-member-steps", joinMemberSteps},
      {"inline-function-arguments", inlineFunctionArguments, !isOpenCl},
      {"narrow-vector-accesses", narrowVectorAccesses},
      {"spell-out-local-addresses", spellOutLocalAddresses},
      {"define-opencl-built-ins", [&](llvm::Module& module) { defineOpenClBuiltins(module, library); }, isOpenCl},
      {"lower-half-arithmetic", lowerHalfArithmetic, isOpenCl},
      {"lower-inline-ptx", [=](llvm::Module& module) { lowerInlinePtx(module, set); }},
      {"lower-amd-matrices", [=](llvm::Module& module) { lowerAmdMatrices(module, set); }, !isOpenCl},
      {"lower-c-library", [&](llvm::Module& module) { lowerCLibrary(module, library); }},
      {"mark-nvidia-arithmetic", markNvidiaArithmetic, computesAsNvidia},
      {"inline-built-ins", inlineBuiltIns},
      {"resolve-thread-state", resolveThreadState},
  };
}

std::set<std::string> approximationsOf(llvm::Function& kernel) {
  static const llvm::Regex loose(
      "^(mad|(native|half)_[a-z0-9]+|__(sin|cos|tan|sincos|exp|exp10|log|log2|log10|pow|fdivide)f)$");
  static const llvm::Regex maths("^__heddle_(.*)_f(32|64)$");
  static const llvm::Regex exact(
      "^(ceil|clamp|copysign|fabs|fdim|floor|fma|fm(ax|in|od)|fract|frexp|(c_)?i?logb|is[a-z]*|ldexp|"
      "l*(rint|round)|m(ax|in)(mag)?|modf|nearbyint|nextafter|rem[a-z]*|scalbl?n|sign(bit)?|sqrt|step|trunc)$");
  std::set<std::string> names;
  for (const llvm::GlobalObject* object : reachableFrom(kernel)) {
    llvm::StringRef name = object->getName();
    llvm::SmallVector<llvm::StringRef> parts;
    if (maths.match(name, &parts) && !exact.match(parts[1])) names.insert(parts[1].str());
    std::size_t length = 0;
    if (!name.consume_front("_ZL")) name.consume_front("_Z");
    if (!name.consumeInteger(10, length) && loose.match(name.take_front(length)))
      names.insert(name.take_front(length).str());
  }
  return names;
}

std::uint64_t bytesOf(const llvm::GlobalObject& variable) {
  return variable.getDataLayout().getTypeAllocSize(variable.getValueType());
}

void describeCode(llvm::Function& function, protocol::Kernel& kernel) {
  kernel.symbol = function.getName();
  for (const std::string& name : approximationsOf(function)) kernel.approximations.push_back(name);
  const auto reached = reachableFrom(function);
  for (llvm::GlobalObject* object : reached) {
    if (object->getAddressSpace() == AddressSpace::Local && !object->isDeclaration() &&
        object->getName() != namedBarriersSymbol)
      kernel.staticLocalBytes += bytesOf(*object);
    if (auto* helper = llvm::dyn_cast<llvm::Function>(object)) kernel.privateArrayBytes += privateArrayBytesOf(*helper);
    kernel.keepsTensorCopies |= hasInstruction(*object, isKeptTensorCopy);
  }
  for (llvm::CallInst* call : callsTo(*function.getParent(), assumeName)) {
    if (!reached.contains(call->getFunction())) continue;
    std::array<std::uint64_t, 7> sizes{};
    for (unsigned i = 0; i < sizes.size(); ++i) sizes[i] = std::max(0, static_cast<int>(constantArgument(*call, i)));
    if (!llvm::is_contained(kernel.assumptions, sizes)) kernel.assumptions.push_back(sizes);
  }
}

void dropAssumptions(llvm::Module& module) {
  for (llvm::CallInst* call : callsTo(module, assumeName)) call->eraseFromParent();
}

}  // namespace heddle::compiler
