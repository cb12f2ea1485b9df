// Flattens a kernel into one function that C can express. The vendor's compiler will optimise the result, so these
// passes do only what makes it expressible and legible.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "common/ir_tools.hpp"
#include "common/refusal.hpp"
#include "common/tools.hpp"
#include "lowering/passes.hpp"
#include "translate/passes.hpp"

namespace heddle::compiler {
namespace {

/// Answers every query from the few ids that both languages have.
class IdLowering {
 public:
  IdLowering(llvm::CallInst& query, const protocol::TranslateRequest& request)
      : builder_(&query), request_(request), type_(builder_.getIntNTy(request.wideIds ? 64 : 32)) {}

  llvm::Value* answer(llvm::CallInst& query) {
    const std::uint64_t what = constantArgument(query, 0);
    const bool isSize = asksForSize(what);
    llvm::Value* value = constant(isSize ? 1 : 0);
    for (unsigned axis = 0; axis < 3; ++axis)
      value = builder_.CreateSelect(builder_.CreateICmpEQ(query.getArgOperand(1), builder_.getInt32(axis)),
                                    of(what, axis), value);
    return builder_.CreateZExt(value, builder_.getInt64Ty(), "", true);
  }

 private:
  llvm::Value* constant(std::uint64_t value) { return llvm::ConstantInt::get(type_, value); }
  llvm::Value* add(llvm::Value* a, llvm::Value* b) { return builder_.CreateAdd(a, b, "", true, true); }
  llvm::Value* multiply(llvm::Value* a, llvm::Value* b) { return builder_.CreateMul(a, b, "", true, true); }

  llvm::Value* ask(DeviceId id, unsigned axis) {
    if (axis >= request_.rank) return constant(id == DeviceId::LocalSize || id == DeviceId::Groups ? 1 : 0);
    const std::vector<std::uint64_t>& sizes = request_.flattenedGroup;
    if (sizes.empty() || (id != DeviceId::Local && id != DeviceId::LocalSize)) return askDevice(id, axis);
    if (id == DeviceId::LocalSize) return constant(sizes[axis]);
    llvm::Value* place = askDevice(DeviceId::Local, 0);
    for (unsigned faster = 0; faster < axis; ++faster) place = builder_.CreateUDiv(place, constant(sizes[faster]));
    return builder_.CreateURem(place, constant(sizes[axis]));
  }

  llvm::Value* askDevice(DeviceId id, unsigned axis) {
    llvm::Type* word = builder_.getInt32Ty();
    llvm::FunctionCallee function =
        builder_.GetInsertBlock()->getModule()->getOrInsertFunction(idFunction, builder_.getInt64Ty(), word, word);
    auto* declared = llvm::cast<llvm::Function>(function.getCallee());
    declared->setDoesNotAccessMemory();
    declared->setWillReturn();
    declared->setDoesNotThrow();
    return builder_.CreateTrunc(
        builder_.CreateCall(function, {builder_.getInt32(static_cast<unsigned>(id)), builder_.getInt32(axis)}), type_);
  }

  llvm::Value* withoutOffset(unsigned axis) {
    return add(multiply(of(__HEDDLE_GROUP_ID, axis), ask(DeviceId::LocalSize, axis)), ask(DeviceId::Local, axis));
  }

  llvm::Value* of(std::uint64_t what, unsigned axis) {
    const bool isWindowed = request_.isShifted && axis == 0;
    switch (what) {
      case __HEDDLE_LOCAL_ID: return ask(DeviceId::Local, axis);
      case __HEDDLE_GROUP_ID:
        return add(ask(DeviceId::Group, axis), isWindowed ? ask(DeviceId::FirstGroup, 0) : constant(0));
      case __HEDDLE_GLOBAL_ID: return add(withoutOffset(axis), of(__HEDDLE_GLOBAL_OFFSET, axis));
      case __HEDDLE_FULL_LOCAL_SIZE:
      case __HEDDLE_LOCAL_SIZE: return ask(DeviceId::LocalSize, axis);
      case __HEDDLE_GROUP_COUNT: return ask(isWindowed ? DeviceId::AllGroups : DeviceId::Groups, axis);
      case __HEDDLE_GLOBAL_SIZE: return multiply(of(__HEDDLE_GROUP_COUNT, axis), ask(DeviceId::LocalSize, axis));
      case __HEDDLE_GLOBAL_OFFSET: return request_.isShifted ? ask(DeviceId::Offset, axis) : constant(0);
      case __HEDDLE_RANK: return constant(request_.rank);
      case __HEDDLE_FLAT_ID:
        return axis < 3 ? add(multiply(of(what, axis + 1), of(__HEDDLE_GLOBAL_SIZE, axis)), withoutOffset(axis))
                        : constant(0);
      default: break;
    }
    llvm::Value* linear = constant(0);
    for (int each = 2; each >= 0; --each)
      linear = add(multiply(linear, ask(DeviceId::LocalSize, each)), ask(DeviceId::Local, each));
    return linear;
  }

  llvm::IRBuilder<> builder_;
  const protocol::TranslateRequest& request_;
  llvm::Type* type_;
};

/// Targets NVPTX, whose cost model lets neighbouring accesses merge into vectors, as in the vendor's compiler.
std::unique_ptr<llvm::TargetMachine> makeGpuModel(llvm::Module& module) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  const std::string triple = "nvptx64-nvidia-cuda";
  std::string problem;
  std::unique_ptr<llvm::TargetMachine> machine(
      llvm::TargetRegistry::lookupTarget(triple, problem)->createTargetMachine(triple, "sm_70", "", {}, std::nullopt));
  module.setTargetTriple(triple);
  module.setDataLayout(machine->createDataLayout());
  return machine;
}

/// Links the built-in functions that the vendor's maths cannot replace. If it is exact, that replaces only those named.
void linkBuiltIns(llvm::Module& module, const protocol::TranslateRequest& request) {
  for (llvm::Function& function : module) {
    const llvm::StringRef name = function.getName();
    if (!function.isDeclaration() || !isHeddles(function) || (!name.ends_with("_f32") && !name.ends_with("_f64")))
      continue;
    const llvm::StringRef stem = name.drop_front(llvm::StringRef("__heddle_").size()).drop_back(4);
    if (!isVendorMaths(stem) || (request.exact && !llvm::is_contained(request.vendorFunctions, stem))) continue;
    function.setName("vendor." + stem + name.take_back(4));
    function.setDoesNotAccessMemory();
    function.setWillReturn();
  }
  std::unique_ptr<llvm::Module> library = loadLibrary(module.getContext());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    throw Refusal("cannot link the built-in library");
  saturateConversions(module);
  lowerMultiplyAdds(module, true);
}

void tidy(llvm::Function& kernel, llvm::TargetMachine& machine) {
  // Optimising may turn a virtual call into a direct one, which the next round inlines.
  for (int round = 0; round < 3; ++round) {
    inlineEverything(kernel);
    for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(kernel)) {
      if (const std::optional<Intrinsic> intrinsic = intrinsicOf(*call); !intrinsic || !isWait(*intrinsic)) continue;
      call->setConvergent();
      call->setCannotMerge();
    }
    runPasses(kernel, "sroa<modify-cfg>,sccp,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce", &machine);
  }
}

bool asksToUnroll(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    const llvm::MDNode* loop = instruction.getMetadata(llvm::LLVMContext::MD_loop);
    return loop != nullptr && llvm::any_of(llvm::drop_begin(loop->operands()), [](const llvm::MDOperand& hint) {
             const auto* node = llvm::dyn_cast<llvm::MDTuple>(hint);
             const auto* name = node != nullptr ? llvm::dyn_cast<llvm::MDString>(node->getOperand(0)) : nullptr;
             return name != nullptr && name->getString().starts_with("llvm.loop.unroll.");
           });
  });
}

bool hasInstruction(const llvm::AtomicRMWInst& update, const protocol::TranslateRequest& request) {
  using Op = llvm::AtomicRMWInst;
  if (update.getOperation() == Op::FAdd) return !request.exact && (!request.isOpenCl || request.isNvidia);
  if (update.getOperation() == Op::UIncWrap || update.getOperation() == Op::UDecWrap) return !request.isOpenCl;
  // hiprtc 5 has no signed 64-bit atomic minimum or maximum.
  const bool isSigned = update.getOperation() == Op::Min || update.getOperation() == Op::Max;
  return !update.isFloatingPointOperation() && update.getOperation() != Op::Nand &&
         !(isSigned && update.getType()->isIntegerTy(64));
}

void expandToSwapLoop(llvm::AtomicRMWInst& update) {
  llvm::BasicBlock* before = update.getParent();
  llvm::BasicBlock* loop = before->splitBasicBlock(&update);
  llvm::BasicBlock* after = loop->splitBasicBlock(update.getNextNode());
  llvm::IRBuilder<> builder(before->getTerminator());
  llvm::Type* bits = builder.getIntNTy(update.getType()->getScalarSizeInBits());
  llvm::Value* first = builder.CreateLoad(bits, update.getPointerOperand(), true);

  builder.SetInsertPoint(&update);
  llvm::PHINode* expected = builder.CreatePHI(bits, 2);
  llvm::Value* old = builder.CreateBitCast(expected, update.getType());
  llvm::Value* next = builder.CreateBitCast(
      llvm::buildAtomicRMWValue(update.getOperation(), builder, old, update.getValOperand()), bits);
  llvm::Value* seen = emitAtomic(builder, {__HEDDLE_COMPARE_EXCHANGE, false, __HEDDLE_SCOPE_DEVICE},
                                 update.getPointerOperand(), next, expected);
  builder.CreateCondBr(builder.CreateICmpEQ(seen, expected), after, loop);
  expected->addIncoming(first, before);
  expected->addIncoming(seen, loop);
  loop->back().eraseFromParent();
  replaceAndErase(update, old);
}

void flattenForGpu(llvm::Function& kernel, llvm::TargetMachine& machine) {
  for (llvm::Function& function : *kernel.getParent()) {
    for (const char* attribute : {"target-cpu", "target-features", "tune-cpu"}) function.removeFnAttr(attribute);
    function.addFnAttr("no-builtins");
  }
  tidy(kernel, machine);
  // Unroll here what the source asks to have unrolled, since gotos cannot carry `#pragma unroll`.
  if (asksToUnroll(kernel)) {
    runPasses(kernel, "loop-simplify,lcssa,loop(loop-rotate),loop-unroll<O1;no-partial;no-runtime;no-peeling>",
              &machine);
    tidy(kernel, machine);
  }
  runPasses(kernel, "load-store-vectorizer,lower-constant-intrinsics,lower-switch,dce", &machine);
}

}  // namespace

bool isVendorMaths(llvm::StringRef name) {
  static const std::set<llvm::StringRef> shared{
      "acos",  "acosh", "asin",  "asinh",     "atan",  "atan2", "atanh", "cbrt", "cos",   "cosh",   "cospi", "erf",
      "erfc",  "exp",   "exp10", "exp2",      "expm1", "fmax",  "fmin",  "fmod", "hypot", "lgamma", "log",   "log10",
      "log1p", "log2",  "pow",   "remainder", "round", "rsqrt", "sin",   "sinh", "sinpi", "tan",    "tanh",  "tgamma"};
  return shared.contains(name);
}

Passes translationPasses(llvm::Function& kernel, const protocol::TranslateRequest& request) {
  using llvm::Module;
  const auto machine = std::make_shared<std::unique_ptr<llvm::TargetMachine>>();
  const auto gpu = [machine](Module& module) -> llvm::TargetMachine& {
    if (*machine == nullptr) *machine = makeGpuModel(module);
    return **machine;
  };
  return {
      {"admit-to-translation",
       [&, gpu](Module& module) {
         admitIntrinsics(module, Consumer::Translator);
         deleteIgnoredIntrinsics(module, Consumer::Translator);
         gpu(module);  // It sets the module's data layout.
       }},
      {"answer-constant-queries",
       [&](Module& module) { answerConstantQueries(module, request.subGroupSize, request.oneTrip); }},
      {"define-results", defineResults},
      // The vendor's compiler is told to fuse nothing, so that the built-in functions keep their bits.
      {"lower-gpu-multiply-adds", [&](Module& module) { lowerMultiplyAdds(module, !request.exact); }},
      {"link-gpu-built-ins", [&](Module& module) { linkBuiltIns(module, request); }},
      {"lower-gpu-ids",
       [&](Module& module) {
         for (llvm::CallInst* query : callsTo(module, Intrinsic::Query))
           replaceAndErase(*query, IdLowering(*query, request).answer(*query));
       }},
      {"flatten-for-gpu", [&, gpu](Module& module) { flattenForGpu(kernel, gpu(module)); }},
      {"split-mixed-pointers", [&](Module&) { splitMixedPointers(kernel); }, request.isOpenCl},
      {"expand-gpu-atomics",
       [&](Module&) {
         for (llvm::AtomicRMWInst* update : instructionsOf<llvm::AtomicRMWInst>(kernel)) {
           if (!hasInstruction(*update, request)) expandToSwapLoop(*update);
         }
       }},
      {"expand-constants",
       [&](Module& module) {
         keepOnly(module, &kernel);
         llvm::SmallVector<llvm::Constant*> variables;
         for (llvm::GlobalVariable& variable : module.globals()) variables.push_back(&variable);
         llvm::convertUsersOfConstantsToInstructions(variables);
       }},
  };
}

}  // namespace heddle::compiler
