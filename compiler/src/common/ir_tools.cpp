#include "common/ir_tools.hpp"
#include "check_abi.hpp"
#include "common/intrinsics.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <llvm/IR/InlineAsm.h>
#include <cstdlib>

#include <llvm/Transforms/Scalar/IndVarSimplify.h>
#include "common/marks.hpp"

namespace heddle::compiler {

bool hasInstruction(const llvm::GlobalObject& object, llvm::function_ref<bool(const llvm::Instruction&)> matches) {
  const auto* function = llvm::dyn_cast<llvm::Function>(&object);
  return function != nullptr && llvm::any_of(llvm::instructions(*function), matches);
}

void replaceAndErase(llvm::Instruction& old, llvm::Value* replacement) {
  if (!old.use_empty()) old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

llvm::SetVector<llvm::GlobalObject*> reachableFrom(llvm::Constant& root) {
  llvm::SetVector<llvm::Constant*> seen;
  seen.insert(&root);
  const auto visitOperands = [&](llvm::User& user) {
    for (llvm::Value* operand : user.operand_values()) {
      auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(operand);
      if (constant != nullptr && !llvm::isa<llvm::ConstantData>(constant)) seen.insert(constant);
    }
  };
  llvm::SetVector<llvm::GlobalObject*> objects;
  for (std::size_t next = 0; next < seen.size(); ++next) {
    llvm::Constant* constant = seen[next];
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(constant)) objects.insert(object);
    visitOperands(*constant);
    if (auto* function = llvm::dyn_cast<llvm::Function>(constant))
      llvm::for_each(llvm::instructions(*function), visitOperands);
  }
  return objects;
}

void keepOnly(llvm::Module& module, llvm::ArrayRef<llvm::Constant*> roots) {
  llvm::SetVector<llvm::GlobalObject*> live;
  for (llvm::Constant* root : roots) live.set_union(reachableFrom(*root));
  if (llvm::GlobalVariable* table = module.getNamedGlobal(abi::checkTableSymbol)) live.set_union(reachableFrom(*table));
  llvm::SmallVector<llvm::GlobalObject*> dead;
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (!live.contains(&object)) dead.push_back(&object);
  }
  for (llvm::GlobalObject* object : dead) object->replaceAllUsesWith(llvm::PoisonValue::get(object->getType()));
  for (llvm::GlobalObject* object : dead) object->eraseFromParent();
}

llvm::SmallPtrSet<llvm::Function*, 4> recursiveFunctions(llvm::Module& module) {
  llvm::SmallVector<llvm::Function*> addressTaken;
  for (llvm::Function& function : module) {
    if (function.hasAddressTaken()) addressTaken.push_back(&function);
  }
  llvm::DenseMap<llvm::Function*, llvm::SetVector<llvm::Function*>> callees;
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(module)) {
    if (call->isIndirectCall()) callees[call->getFunction()].insert(addressTaken.begin(), addressTaken.end());
    if (llvm::Function* callee = call->getCalledFunction()) callees[call->getFunction()].insert(callee);
  }
  // Peel off the functions that lead to no cycle, since the search below is quadratic.
  llvm::DenseMap<llvm::Function*, llvm::SmallVector<llvm::Function*>> callers;
  llvm::DenseMap<llvm::Function*, std::size_t> open;
  llvm::SmallVector<llvm::Function*> leaves;
  for (llvm::Function& function : module) {
    for (llvm::Function* callee : callees[&function]) callers[callee].push_back(&function);
    open[&function] = callees[&function].size();
    if (open[&function] == 0) leaves.push_back(&function);
  }
  while (!leaves.empty()) {
    for (llvm::Function* caller : callers[leaves.pop_back_val()]) {
      if (--open[caller] == 0) leaves.push_back(caller);
    }
  }
  llvm::SmallPtrSet<llvm::Function*, 4> recursive;
  for (llvm::Function& function : module) {
    if (open[&function] == 0) continue;
    llvm::SetVector<llvm::Function*> reached = callees[&function];
    for (std::size_t next = 0; next < reached.size(); ++next) reached.set_union(callees[reached[next]]);
    if (reached.contains(&function)) recursive.insert(&function);
  }
  return recursive;
}

void inlineCalls(llvm::Function& function, llvm::function_ref<bool(llvm::Function&)> shouldInline) {
  // Last call first: inlining splits the block after the call, and a short tail is cheap to move.
  llvm::SmallVector<llvm::CallBase*> calls = instructionsOf<llvm::CallBase>(function);
  while (!calls.empty()) {
    llvm::CallBase* call = calls.pop_back_val();
    llvm::Function* callee = call->getCalledFunction();
    if (callee == nullptr || callee->isDeclaration() || !shouldInline(*callee)) continue;
    llvm::InlineFunctionInfo inlined;
    llvm::InlineFunction(*call, inlined, false, nullptr, /*InsertLifetime=*/false);
    calls.append(inlined.InlinedCallSites);
  }
}

void runPasses(llvm::Function& function, llvm::StringRef pipeline, llvm::TargetMachine* machine) {
  llvm::PassBuilder builder(machine);
  llvm::LoopAnalysisManager loopAnalyses;
  llvm::FunctionAnalysisManager analyses;
  llvm::ModuleAnalysisManager moduleAnalyses;
  builder.registerLoopAnalyses(loopAnalyses);
  analyses.registerPass([&] { return llvm::LoopAnalysisManagerFunctionProxy(loopAnalyses); });
  loopAnalyses.registerPass([&] { return llvm::FunctionAnalysisManagerLoopProxy(analyses); });
  builder.registerFunctionAnalyses(analyses);
  analyses.registerPass([&] { return llvm::ModuleAnalysisManagerFunctionProxy(moduleAnalyses); });
  builder.registerPipelineParsingCallback([](llvm::StringRef name, llvm::LoopPassManager& loop, auto /*inner*/) {
    if (name == "indvars-no-widen") loop.addPass(llvm::IndVarSimplifyPass(/*WidenIndVars=*/false));
    return name == "indvars-no-widen";
  });
  llvm::FunctionPassManager passes;
  llvm::ExitOnError()(builder.parsePassPipeline(passes, pipeline));
  passes.run(function, analyses);
}

void inlineEverything(llvm::Function& function) {
  const auto recursive = recursiveFunctions(*function.getParent());
  inlineCalls(function, [&](llvm::Function& callee) { return !recursive.contains(&callee); });
}

void simplify(llvm::Function& function) {
  if (llvm::Function* query = function.getParent()->getFunction("__heddle_query")) {
    markIfPure(*query);
    query->addFnAttr(llvm::Attribute::Speculatable);
  }
  for (int round = 0; round < 3; ++round)
    runPasses(function, "sroa<modify-cfg>,sccp,early-cse,instcombine<no-verify-fixpoint>,simplifycfg");
}

llvm::SmallVector<llvm::CallInst*> callsIn(llvm::Function& function, llvm::StringRef name) {
  llvm::SmallVector<llvm::CallInst*> calls = instructionsOf<llvm::CallInst>(function);
  llvm::erase_if(calls, [&](const llvm::CallInst* call) { return call->getCalledOperand()->getName() != name; });
  return calls;
}

llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Module& module, llvm::StringRef name) {
  llvm::SmallVector<llvm::CallInst*> calls;
  if (llvm::Function* function = module.getFunction(name)) {
    for (llvm::User* user : function->users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) calls.push_back(call);
    }
  }
  return calls;
}

std::uint64_t packedBytesOf(const llvm::Argument& parameter) {
  return parameter.getParent()->getDataLayout().getTypeAllocSize(
      parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType());
}

unsigned laneCount(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

unsigned partCount(const llvm::Type* aggregate) {
  return aggregate->isStructTy() ? aggregate->getStructNumElements() : aggregate->getArrayNumElements();
}

const llvm::Value* withoutCasts(const llvm::Value* value) {
  while (llvm::Instruction::isCast(llvm::Operator::getOpcode(value)))
    value = llvm::cast<llvm::User>(value)->getOperand(0);
  return value;
}

bool isConversionToInteger(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr &&
         llvm::is_contained({llvm::Intrinsic::fptosi_sat, llvm::Intrinsic::fptoui_sat}, call->getIntrinsicID());
}

bool isCompilerBarrier(const llvm::CallInst& call) {
  const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
  return assembly != nullptr && llvm::StringRef(assembly->getAsmString()).trim().empty() && call.arg_empty() &&
         call.getType()->isVoidTy();
}

llvm::AllocaInst* addVariable(llvm::Function& function, llvm::Type* type) {
  return llvm::IRBuilder<>(&function.getEntryBlock(), function.getEntryBlock().begin()).CreateAlloca(type);
}

llvm::Value* buildLanes(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::function_ref<llvm::Value*(unsigned)> lane) {
  if (!type->isVectorTy()) return lane(0);
  llvm::Value* vector = llvm::Constant::getNullValue(type);
  for (unsigned i = 0; i < laneCount(type); ++i) vector = builder.CreateInsertElement(vector, lane(i), i);
  return vector;
}

llvm::Value* laneOf(llvm::IRBuilder<>& builder, llvm::Value* value, unsigned lane) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, lane) : value;
}

void emitLoop(llvm::IRBuilder<>& builder, llvm::Value* end, std::uint64_t step,
              llvm::function_ref<void(llvm::Value*)> body) {
  llvm::Constant* zero = llvm::ConstantInt::get(end->getType(), 0);
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(end); known != nullptr && known->getZExtValue() <= step)
    return body(zero);
  llvm::BasicBlock* before = builder.GetInsertBlock();
  auto* header = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent());
  builder.CreateBr(header);
  builder.SetInsertPoint(header);
  llvm::PHINode* index = builder.CreatePHI(end->getType(), 2);
  body(index);
  llvm::Value* next = builder.CreateNUWAdd(index, llvm::ConstantInt::get(end->getType(), step));
  index->addIncoming(zero, before);
  index->addIncoming(next, builder.GetInsertBlock());
  auto* after = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent());
  builder.CreateCondBr(builder.CreateICmpULT(next, end), header, after);
  builder.SetInsertPoint(after);
}

void lowerSmallBlock(llvm::MemIntrinsic& block) {
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block.getLength());
  if (length == nullptr || length->isZero() || length->getZExtValue() > abi::maxAccessBytes || block.isVolatile())
    return;
  llvm::IRBuilder<> builder(&block);
  const unsigned bytes = length->getZExtValue();
  const unsigned unit = llvm::MinAlign(bytes, 4);
  llvm::Type* type = llvm::FixedVectorType::get(builder.getIntNTy(8 * unit), bytes / unit);
  const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&block);
  llvm::Value* value = copy != nullptr
                           ? builder.CreateAlignedLoad(type, copy->getRawSource(), copy->getSourceAlign().valueOrOne())
                           : builder.CreateBitCast(builder.CreateVectorSplat(bytes, block.getArgOperand(1)), type);
  builder.CreateAlignedStore(value, block.getRawDest(), block.getDestAlign().valueOrOne());
  block.eraseFromParent();
}

llvm::SmallVector<const llvm::Value*, 2> underlyingObjectsOf(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*, 2> bases;
  llvm::SmallVector<const llvm::Value*> pending{pointer};
  llvm::SmallPtrSet<const llvm::Value*, 4> variablesSeen;
  while (!pending.empty()) {
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(pending.pop_back_val(), objects, nullptr, /*MaxLookup=*/0);
    for (const llvm::Value* object : objects) {
      const auto* load = llvm::dyn_cast<llvm::LoadInst>(object);
      if (llvm::isa<llvm::Argument, llvm::GlobalVariable, llvm::AllocaInst>(object) ||
          (load != nullptr && load->hasMetadata(argumentPointerMark))) {
        bases.push_back(object);
        continue;
      }
      // Debug code keeps its pointer variables in memory, so follow what is stored to them.
      const auto* variable = load != nullptr ? llvm::dyn_cast<llvm::AllocaInst>(load->getPointerOperand()) : nullptr;
      if (variable == nullptr || !llvm::isAllocaPromotable(variable)) return {};
      if (!variablesSeen.insert(variable).second) continue;
      for (const llvm::User* user : variable->users()) {
        const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
        const bool isFill = store != nullptr &&
                            llvm::Operator::getOpcode(store->getValueOperand()) == llvm::Instruction::IntToPtr &&
                            llvm::isa<llvm::Constant>(store->getValueOperand());
        if (store != nullptr && !isFill) pending.push_back(store->getValueOperand());
      }
    }
  }
  return bases;
}

llvm::MapVector<llvm::Function*, std::uint64_t> annotated(const llvm::Module& module, llvm::StringRef key) {
  llvm::MapVector<llvm::Function*, std::uint64_t> found;
  const llvm::NamedMDNode* annotations = module.getNamedMetadata("nvvm.annotations");
  for (unsigned i = 0; annotations != nullptr && i < annotations->getNumOperands(); ++i) {
    const llvm::MDNode& node = *annotations->getOperand(i);
    auto* function = llvm::mdconst::dyn_extract_or_null<llvm::Function>(node.getOperand(0));
    if (function == nullptr || function->isDeclaration() || !node.getOperand(1).equalsStr(key)) continue;
    found[function] = llvm::mdconst::extract<llvm::ConstantInt>(node.getOperand(2))->getZExtValue();
  }
  return found;
}

std::string placeOfFunction(const llvm::Function& function) {
  const llvm::DISubprogram* source = function.getSubprogram();
  if (source == nullptr) return sourceNameOf(function);
  return source->getFilename().str() + ":" + std::to_string(source->getLine());
}

std::string placeOf(const llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc();
  if (place == nullptr || place->getLine() == 0) return placeOfFunction(*instruction.getFunction());
  return place->getFilename().str() + ":" + std::to_string(place->getLine()) + ":" + std::to_string(place->getColumn());
}

std::string sourceNameOf(const llvm::GlobalValue& value) {
  const std::string mangled = value.getName().str();
  std::string name = llvm::demangle(mangled);
  llvm::ItaniumPartialDemangler demangler;
  if (!demangler.partialDemangle(mangled.c_str()) && demangler.isFunction()) {
    const std::unique_ptr<char, decltype(&std::free)> text(demangler.getFunctionName(nullptr, nullptr), std::free);
    name = text.get();
  }
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = name.find(anonymous); at != std::string::npos; at = name.find(anonymous))
    name.erase(at, anonymous.size());
  for (std::size_t at = name.find("[abi:"); at != std::string::npos; at = name.find("[abi:"))
    name.erase(at, std::min(name.find(']', at), name.size()) - at + 1);
  return name;
}

}  // namespace heddle::compiler
