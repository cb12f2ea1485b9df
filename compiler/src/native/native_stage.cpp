#include <llvm/IR/DebugInfo.h>

#include "checks/passes.hpp"
#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "native/passes.hpp"
#include "stages.hpp"
#include "toolchain.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// Leaves the kernel, or the initialiser, and what it reaches.
llvm::Function& selectRoot(llvm::Module& module, const std::string& symbol) {
  llvm::Function& root = symbol.empty() ? buildInitializer(module) : *module.getFunction(symbol);
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (symbolIndexOf(variable)) variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
  }
  keepOnly(module, &root);
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (object.isDeclaration() || (symbol.empty() && &object == &root)) continue;
    object.setLinkage(llvm::GlobalValue::InternalLinkage);
    // A kernel may be named like something that the generated code needs.
    const llvm::StringRef name = object.getName();
    if (name.starts_with("heddle_") || name.starts_with("mem") || name.starts_with("fma"))
      object.setName(name + ".user");
  }
  return root;
}

bool callsThroughPointers(llvm::Module& module) {
  return llvm::any_of(instructionsOf<llvm::CallInst>(module),
                      [](const llvm::CallInst* call) { return call->isIndirectCall(); });
}

bool readsUsersMemory(const llvm::Function& builtin) {
  return builtin.getName() == "__heddle_memcmp" || builtin.getName() == "__heddle_strlen";
}

void buildForFibers(llvm::Function& root, const protocol::NativeRequest& request, llvm::TargetMachine& machine,
                    protocol::NativeReply& reply) {
  llvm::Module& module = *root.getParent();
  const bool isKernel = !request.symbol.empty();
  makeGroupAtomicsPlain(module);
  lowerServiceCalls(module, isKernel ? &root : nullptr, request.debug);
  if (request.debug) describeIdsToDebugger(module);
  reply.staticLocalBytes = layOutMemory(module, request.debug);
  if (isKernel) buildFiberEntry(root, request);
  reply.readsCurrentWorkItem |= resolveRemainingWorkItems(module);
  importsOf(module);
  linkBuiltIns(module, machine);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) setCodeAttributes(function, machine, !request.debug);
  }
  requireValid(module);
  if (!request.debug) optimizeForFibers(module, machine);
}

}  // namespace

protocol::Reply runNativeStage(const protocol::NativeRequest& request, const std::filesystem::path& folder) try {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> owner = loadModule(folder / "input", context);
  llvm::Module& module = *owner;
  const std::unique_ptr<llvm::TargetMachine> machine = makeTargetMachine(request);
  labelPointedFunctions(module);
  if (request.checked) callCopiesDirectly(*module.getFunction(request.symbol));
  llvm::Function& root = selectRoot(module, request.symbol);

  retarget(module, *machine);
  answerConstantQueries(module, request);
  const bool indirect = callsThroughPointers(module);
  protocol::NativeReply reply{.readsCurrentWorkItem = indirect};
  if (request.checked || request.screens) linkLibrary(module, *machine, readsUsersMemory);
  if (request.checked) addChecks(root, request);
  if (request.screens && !indirect) reply.granule = addScreen(root, request);
  dropCheckHints(module);
  defineResults(module);
  relaxAlignments(module);
  for (llvm::Function& function : module) {
    if (!isChecked(function)) poisonVariables(function);
  }
  lowerMultiplyAdds(module, request.fuse);
  if (!request.debug) llvm::stripNonLineTableDebugInfo(module);
  if (request.countsWork) inlineEverything(root);
  inlineCooperatingHelpers(module, root, request.debug);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !isChecked(function)) instrumentFutileWaits(function);
  }

  if (request.countsWork) countWork(module);
  const bool stopsOrPrints = !callsTo(module, Intrinsic::Stop).empty() || !callsTo(module, Intrinsic::Print).empty();
  reply.takesTurns = orderAtomics(module, request.checked || request.screens);
  const bool unboundedCalls = guardRecursion(module) || indirect;
  reply.needsDeepStack = request.checked || unboundedCalls || stopsOrPrints;
  if (request.isForVectors) {
    if (unboundedCalls) throw NeedsFibers{"recursion or a call through a pointer"};
    buildVectorEntry(root, request, *machine, reply);
  } else {
    buildForFibers(root, request, *machine, reply);
  }
  const std::uint64_t frames = emitSharedObject(module, *machine, folder);
  if (!request.isForVectors) reply.privateBytes = frames;
  return {.result = reply};
} catch (const NeedsFibers& refusal) {
  return {.result = protocol::NativeReply{.needsFibersFor = refusal.what()}};
}

}  // namespace heddle::compiler
