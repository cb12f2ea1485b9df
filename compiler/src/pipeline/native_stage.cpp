// The stage "native": runs the shared passes and then one engine's, and generates a shared object.

#include "pipeline/native_stage.hpp"

#include <fmt/ranges.h>

#include <llvm/IR/DebugInfo.h>

#include "analysis/passes.hpp"
#include "checks/passes.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/tools.hpp"
#include "fibers/passes.hpp"
#include "front/source_kinds.hpp"
#include "pipeline/code_generation.hpp"
#include "pipeline/stages.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// Skips the functions with checks, which went through the step when they were instrumented.
void forEachUnchecked(llvm::Module& module, void (*step)(llvm::Function&)) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !isChecked(function)) step(function);
  }
}

/// Catches an intrinsic that the table says an engine handles, and that none of its passes did.
void requireLowered(llvm::Module& module, Consumer engine) {
  for (const llvm::CallInst* call : instructionsOf<llvm::CallInst>(module)) {
    if (intrinsicOf(*call)) refuseIntrinsic(engine, *call);
  }
}

/// Whether the code may read or write through a pointer that is neither an argument nor the address of a variable.
bool followsPointers(llvm::Module& module) {
  return llvm::any_of(instructionsOf(module), [](const llvm::Instruction* instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (call != nullptr && (call->isIndirectCall() || intrinsicOf(*call) == Intrinsic::Print))
      return call->isIndirectCall();
    return instruction->mayReadOrWriteMemory() &&
           llvm::any_of(instruction->operand_values(), [](const llvm::Value* operand) {
             return operand->getType()->isPointerTy() && llvm::isa<llvm::Instruction>(operand) &&
                    underlyingObjectsOf(operand).empty();
           });
  });
}

Consumer engineOf(const protocol::Variant& variant) { return variant.vector ? Consumer::Vectorizer : Consumer::Fibers; }

std::string titleOf(const protocol::NativeRequest& request) {
  constexpr std::array instrumentations{
      "", "-counts", "-fast-checks", "-full-checks", "-full-checks-non-finite", "-general-fast-checks", "-meters"};
  const protocol::Variant& variant = request.variant;
  return fmt::format("{:.100}-{}{}{}", request.symbol.empty() ? "initializer" : request.symbol,
                     variant.vector ? fmt::format("vector-{}", fmt::join(variant.vector->localSize, "x")) : "fibers",
                     instrumentations.at(static_cast<std::size_t>(variant.instrumentation)),
                     variant.watched.empty() ? "" : "-watching");
}

}  // namespace

Passes sharedPasses(KernelBuild& build) {
  using llvm::Module;
  const protocol::Target& target = build.request.target;
  const protocol::Variant& variant = build.request.variant;
  const bool countsWork = variant.instrumentation == protocol::Instrumentation::WorkCounts;
  const bool hasMeters = variant.instrumentation == protocol::Instrumentation::Meters;
  return {
      {"label-pointed-functions", labelPointedFunctions},
      {"call-copies-directly", [&](Module&) { callCopiesDirectly(*build.root); }, variant.hasFullChecks()},
      {"select-root",
       [&](Module& module) {
         build.root = &selectRoot(module, build.request.symbol);
         build.callsThroughPointers =
             llvm::any_of(instructionsOf<llvm::CallInst>(module), std::mem_fn(&llvm::CallInst::isIndirectCall));
       }},
      {"retarget", [&](Module& module) { retarget(module, build.machine); }},
      {"answer-constant-queries",
       [&](Module& module) { answerConstantQueries(module, target.subGroupSize, variant.oneTrip); }},
      {"stop-at-unreachable", stopAtUnreachable},
      {"keep-lanes-in-step", keepLanesInStep, target.lockStep},
      {"link-pointer-built-ins", [&](Module& module) { linkLibrary(module, build.machine, mustBeLinkedBeforeChecks); },
       variant.isChecked() || hasMeters},
      {"add-full-checks", [&](Module&) { addFullChecks(*build.root, build.request); }, variant.hasFullChecks()},
      {"add-fast-checks",
       [&](Module&) {
         if (build.callsThroughPointers) throw Declined{"a call through a pointer"};
         build.reply.fast = addFastChecks(*build.root, build.request);
       },
       variant.hasFastChecks()},
      {"delete-check-hints", [&](Module& module) { deleteIgnoredIntrinsics(module, engineOf(variant)); }},
      {"define-results", defineResults},
      {"relax-alignments", relaxAlignments, !hasMeters},
      {"align-copies-by-type", alignCopiesByType, hasMeters},
      {"fill-variables",
       [](Module& module) { forEachUnchecked(module, [](llvm::Function& function) { fillVariables(function); }); }},
      {"lower-multiply-adds", [&](Module& module) { lowerMultiplyAdds(module, target.fuse); }},
      {"keep-line-tables", llvm::stripNonLineTableDebugInfo, !target.debug},
      {"inline-small-helpers", [&](Module&) { inlineSmallHelpers(*build.root); }, !target.debug},
      {"inline-everything", [&](Module&) { inlineEverything(*build.root); }, countsWork || hasMeters},
      {"inline-cooperating-helpers",
       [&](Module& module) {
         inlineCooperatingHelpers(module, *build.root, target.debug);
         build.reply.followsPointers = followsPointers(module) || !callsTo(module, Intrinsic::BulkCopy).empty();
         build.reply.hasClusterBarrier = !callsTo(module, Intrinsic::ClusterBarrier).empty();
         const auto passesPointer = [](const llvm::CallInst* print) {
           return llvm::any_of(llvm::drop_begin(print->args()),
                               [](const llvm::Use& one) { return one->getType()->isPointerTy(); });
         };
         build.reply.readsUnchecked =
             build.callsThroughPointers || llvm::any_of(callsTo(module, Intrinsic::Print), passesPointer);
       }},
      {"instrument-spin-waits", [](Module& module) { forEachUnchecked(module, instrumentSpinWaits); }},
      {"count-work", countWork, countsWork},
      {"optimize-as-for-gpu",
       [&](Module&) { build.reply.separateBuffers = optimizeAsForGpu(*build.root, variant.buffersOverlap); },
       hasMeters},
      {"add-meters",
       [&](Module& module) {
         addMeters(module, build, [](llvm::StringRef path) { return sourceKindOf(path.str()) == SourceKind::User; });
         relaxAlignments(module);
       },
       hasMeters},
      {"order-atomics", [&](Module& module) { orderAtomics(module, build); }},
      {"guard-recursion",
       [&](Module& module) {
         build.recurses = guardRecursion(module);
         build.reply.needsDeepStack = variant.hasFullChecks() || build.recurses || build.callsThroughPointers ||
                                      !callsTo(module, Intrinsic::Stop).empty() || callsOrderedService(module);
       }},
  };
}

namespace {

protocol::NativeReply buildKernel(const protocol::NativeRequest& request, const std::filesystem::path& folder,
                                  bool runsInRounds) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = loadModuleFor(request.symbol, folder / "input", context);
  const std::unique_ptr<llvm::TargetMachine> machine = makeTargetMachine(request.target);

  KernelBuild build{request, *machine, module->getFunction(request.symbol)};
  build.runsInRounds = runsInRounds;
  Passes passes = sharedPasses(build);
  llvm::append_range(passes, request.variant.vector ? vectorPasses(build) : fiberPasses(build));
  runPipeline(*module, passes, titleOf(request) + (runsInRounds ? "-rounds" : ""));
  requireLowered(*module, engineOf(request.variant));

  const std::uint64_t frames = emitSharedObject(*module, *machine, folder);
  if (!request.variant.vector) build.reply.privateBytes = frames;
  return build.reply;
}

}  // namespace

protocol::Reply runNativeStage(const protocol::NativeRequest& request, const std::filesystem::path& folder) try {
  assert(request.variant.vector || !request.variant.hasFastChecks());
  try {
    return {.result = protocol::encode(buildKernel(request, folder, false))};
  } catch (const NeedsRounds&) {
    if (request.variant.hasFullChecks()) throw;
    return {.result = protocol::encode(buildKernel(request, folder, true))};
  }
} catch (const SlowToCompile&) {
  return {.result = protocol::encode(protocol::NativeReply{.isSlowToCompile = true})};
} catch (const Declined& declined) {
  return {.result = protocol::encode(protocol::NativeReply{.declinedFor = declined.what()})};
}

}  // namespace heddle::compiler
