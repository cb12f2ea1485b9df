#include <llvm/IR/DebugInfo.h>
#include <llvm/Linker/Linker.h>

#include "checks/passes.hpp"
#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "native/passes.hpp"
#include "stages.hpp"
#include "toolchain.hpp"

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

std::string reasonForFibers(llvm::Module& module, bool unboundedCalls) {
  for (const auto& [intrinsic, reason] : {std::pair{Intrinsic::Barrier, "a barrier"},
                                          {Intrinsic::GroupCollective, "a work-group operation"},
                                          {Intrinsic::SubGroupCollective, "a sub-group operation"},
                                          {Intrinsic::Lap, "a loop that may wait"}}) {
    if (!callsTo(module, intrinsic).empty()) return reason;
  }
  return unboundedCalls ? "recursion or a call through a pointer" : "";
}

bool usesLocalMemory(const llvm::Function& kernel) {
  const auto isLocal = [](const llvm::Value& value) {
    return value.getType()->isPointerTy() && value.getType()->getPointerAddressSpace() == AddressSpace::Local;
  };
  return llvm::any_of(kernel.args(), isLocal) || llvm::any_of(kernel.getParent()->globals(), isLocal);
}

bool readsUsersMemory(const llvm::Function& builtin) {
  return builtin.getName() == "__heddle_memcmp" || builtin.getName() == "__heddle_strlen";
}

void linkLibrary(llvm::Module& module, const llvm::TargetMachine& machine, bool (*isWanted)(const llvm::Function&)) {
  if (llvm::none_of(module,
                    [&](const llvm::Function& function) { return isWanted(function) && !function.use_empty(); }))
    return;
  std::unique_ptr<llvm::Module> library = loadLibrary(module.getContext());
  for (llvm::Function& function : *library) {
    if (isHeddles(function) && !isWanted(function)) function.deleteBody();
  }
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    throw Refusal("cannot link the built-in library");
  retarget(module, machine);
}

}  // namespace

protocol::Reply runNativeStage(const protocol::NativeRequest& request, const std::filesystem::path& folder) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> owner = loadModule(folder / "input", context);
  llvm::Module& module = *owner;
  const std::unique_ptr<llvm::TargetMachine> machine = makeTargetMachine(request);
  labelPointedFunctions(module);
  if (request.checked) callCopiesDirectly(*module.getFunction(request.symbol));
  llvm::Function& root = selectRoot(module, request.symbol);
  const bool isKernel = !request.symbol.empty();

  retarget(module, *machine);
  answerConstantQueries(module, request);
  const bool indirect = callsThroughPointers(module);
  if (request.checked) {
    linkLibrary(module, *machine, readsUsersMemory);
    addChecks(root, request);
  }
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
  const bool stops = !callsTo(module, Intrinsic::Stop).empty();
  const AtomicOrder order = orderAtomics(module, request.checked);
  const bool unboundedCalls = guardRecursion(module) || indirect;
  protocol::NativeReply reply{
      .needsFibersFor = reasonForFibers(module, unboundedCalls),
      .takesTurns = order.takesTurns,
      .needsDeepStack = request.checked || unboundedCalls || stops || !callsTo(module, Intrinsic::Print).empty()};
  reply.runsAsLoops = request.allowLoops && reply.needsFibersFor.empty();
  reply.takesRowsOfGroups = reply.runsAsLoops && !order.takesTurns && !stops && !usesLocalMemory(root);

  lowerServiceCalls(module, isKernel ? &root : nullptr, request.debug);
  if (request.debug) describeIdsToDebugger(module);
  reply.staticLocalBytes = layOutMemory(module, request.debug);
  if (isKernel) {
    buildEntry(root, {.loops = reply.runsAsLoops,
                      .rows = reply.takesRowsOfGroups,
                      .independent = !order.ordersWorkItems && !request.countsWork,
                      .wideIds = request.wideIds,
                      .inlineKernel = !request.debug});
  }
  reply.readsCurrentWorkItem = resolveRemainingWorkItems(module) || indirect;
  importsOf(module);
  linkLibrary(module, *machine, isHeddles);
  saturateConversions(module);
  // One fixed way, so that the maths functions give the same bits on every CPU.
  lowerMultiplyAdds(module, true);
  reply.privateBytes = emitSharedObject(module, *machine, !request.debug, folder);
  return {.result = reply};
}

}  // namespace heddle::compiler
