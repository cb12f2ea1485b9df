// The function that the emulator calls. For the fibers it unpacks the arguments and runs one work-item. A kernel that
// never waits needs no fibers: its entry loops over the work-items, in a form that LLVM can vectorise.

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include <array>

#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "native/passes.hpp"

namespace heddle::compiler {
namespace {

using Triple = std::array<llvm::Value*, 3>;

/// The answers to __heddle_query. Where they fit, they are 32 bits wide, as a kernel's own indices mostly are.
class Ids {
 public:
  Ids(llvm::IRBuilder<>& builder, AbiAccess& abi, bool wide)
      : builder_(builder), type_(builder.getIntNTy(wide ? 64 : 32)) {
    llvm::Value* launch = abi.launch();
    const auto load = [&](llvm::Value* base, std::size_t offset) {
      return builder.CreateTrunc(abi.load(builder.getInt64Ty(), base, offset), type_, "", true, true);
    };
    const auto loadTriple = [&](unsigned what, llvm::Value* base, std::size_t offset) {
      for (std::size_t axis = 0; axis < 3; ++axis) of(what)[axis] = load(base, offset + axis * sizeof(std::uint64_t));
    };
    loadTriple(__HEDDLE_LOCAL_ID, abi.item(), offsetof(abi::WorkItem, localId));
    loadTriple(__HEDDLE_GROUP_ID, abi.group(), offsetof(abi::Group, id));
    loadTriple(__HEDDLE_LOCAL_SIZE, launch, offsetof(abi::Launch, localSize));
    loadTriple(__HEDDLE_GROUP_COUNT, launch, offsetof(abi::Launch, groupCount));
    loadTriple(__HEDDLE_GLOBAL_SIZE, launch, offsetof(abi::Launch, globalSize));
    loadTriple(__HEDDLE_GLOBAL_OFFSET, launch, offsetof(abi::Launch, offset));
    of(__HEDDLE_RANK).fill(load(launch, offsetof(abi::Launch, rank)));
  }

  Triple& of(unsigned what) { return values_.at(what); }
  [[nodiscard]] llvm::Type* type() const { return type_; }
  llvm::Value* add(llvm::Value* left, llvm::Value* right) { return builder_.CreateAdd(left, right, "", true, true); }
  llvm::Value* multiply(llvm::Value* left, llvm::Value* right) {
    return builder_.CreateMul(left, right, "", true, true);
  }

  /// Works out the global and linear ids from the local and group ids.
  void derive() {
    llvm::Value* linear = llvm::ConstantInt::get(type_, 0);
    llvm::Value* flat = linear;
    for (int axis = 2; axis >= 0; --axis) {
      llvm::Value* size = of(__HEDDLE_LOCAL_SIZE)[axis];
      llvm::Value* origin = add(of(__HEDDLE_GLOBAL_OFFSET)[axis], multiply(of(__HEDDLE_GROUP_ID)[axis], size));
      of(__HEDDLE_GLOBAL_ID)[axis] = add(origin, of(__HEDDLE_LOCAL_ID)[axis]);
      linear = add(multiply(linear, size), of(__HEDDLE_LOCAL_ID)[axis]);
      llvm::Value* before =
          add(multiply(flat, of(__HEDDLE_GLOBAL_SIZE)[axis]), multiply(of(__HEDDLE_GROUP_ID)[axis], size));
      of(__HEDDLE_FLAT_ID)[axis] = flat = add(before, of(__HEDDLE_LOCAL_ID)[axis]);
    }
    of(__HEDDLE_LOCAL_LINEAR_ID).fill(linear);
  }

  void answer(llvm::CallInst& query) {
    llvm::IRBuilder<> builder(&query);
    const std::uint64_t what = constantArgument(query, 0);
    const bool isSize = what == __HEDDLE_LOCAL_SIZE || what == __HEDDLE_GROUP_COUNT || what == __HEDDLE_GLOBAL_SIZE;
    llvm::Value* value = llvm::ConstantInt::get(type_, isSize ? 1 : 0);
    for (unsigned axis = 0; axis < 3; ++axis) {
      llvm::Value* isAsked = builder.CreateICmpEQ(query.getArgOperand(1), builder.getInt32(axis));
      if (isAsked == builder.getFalse()) continue;
      value = isAsked == builder.getTrue() ? of(what)[axis] : builder.CreateSelect(isAsked, of(what)[axis], value);
    }
    replaceAndErase(query, builder.CreateZExt(value, builder.getInt64Ty(), "", true));
  }

 private:
  llvm::IRBuilder<>& builder_;
  llvm::Type* type_;
  std::array<Triple, __HEDDLE_FLAT_ID + 1> values_{};
};

llvm::SmallVector<llvm::CallInst*> callsIn(llvm::Function& function, Intrinsic intrinsic) {
  llvm::SmallVector<llvm::CallInst*> calls = instructionsOf<llvm::CallInst>(function);
  llvm::erase_if(calls, [&](const llvm::CallInst* call) { return intrinsicOf(*call) != intrinsic; });
  return calls;
}

/// Whether the value is this query about x, or may be, through casts that keep 32 bits.
bool asksAboutX(const llvm::Value* value, unsigned what, bool surely) {
  while (llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(value) &&
         value->getType()->getScalarSizeInBits() >= 32) {
    value = llvm::cast<llvm::CastInst>(value)->getOperand(0);
  }
  if (intrinsicOf(*value) != Intrinsic::Query) return false;
  const auto& query = *llvm::cast<llvm::CallInst>(value);
  const auto* axis = llvm::dyn_cast<llvm::ConstantInt>(query.getArgOperand(1));
  return constantArgument(query, 0) == what && (axis != nullptr ? axis->isZero() : !surely);
}

/// If the kernel cannot tell where a group ends in x, a row of groups is one long loop.
bool seesGroupsInX(llvm::Function& kernel) {
  return llvm::any_of(callsIn(kernel, Intrinsic::Query), [](const llvm::CallInst* query) {
    return asksAboutX(query, __HEDDLE_LOCAL_ID, false) || asksAboutX(query, __HEDDLE_GROUP_ID, false) ||
           asksAboutX(query, __HEDDLE_LOCAL_LINEAR_ID, false);
  });
}

/// A loop from 0 to `count`, which is at least 1. Returns its back edge.
llvm::Instruction* emitLoop(llvm::IRBuilder<>& builder, llvm::Value* count,
                            llvm::function_ref<void(llvm::Value*)> body) {
  llvm::BasicBlock* before = builder.GetInsertBlock();
  auto* header = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent());
  builder.CreateBr(header);
  builder.SetInsertPoint(header);
  llvm::PHINode* index = builder.CreatePHI(count->getType(), 2);
  body(index);
  llvm::Value* next = builder.CreateAdd(index, llvm::ConstantInt::get(count->getType(), 1), "", true, true);
  index->addIncoming(llvm::ConstantInt::get(count->getType(), 0), before);
  index->addIncoming(next, builder.GetInsertBlock());
  auto* after = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent());
  llvm::Instruction* backEdge = builder.CreateCondBr(builder.CreateICmpSLT(next, count), header, after);
  builder.SetInsertPoint(after);
  return backEdge;
}

void tagAsIndependent(llvm::Instruction& backEdge) {
  llvm::LLVMContext& context = backEdge.getContext();
  llvm::MDNode* properties = llvm::MDNode::getDistinct(
      context, {nullptr, llvm::MDNode::get(context, llvm::MDString::get(context, independentLoopTag))});
  properties->replaceOperandWith(0, properties);
  backEdge.setMetadata(llvm::LLVMContext::MD_loop, properties);
}

/// The groups of a row are the loop around x, so that memory is walked along whole rows.
void emitWorkItemLoops(llvm::IRBuilder<>& builder, Ids& ids, llvm::Value* groups, bool asOneRow, bool independent,
                       llvm::function_ref<void()> workItem) {
  const Triple size = ids.of(__HEDDLE_LOCAL_SIZE);
  Triple& local = ids.of(__HEDDLE_LOCAL_ID);
  llvm::Value* firstGroup = ids.of(__HEDDLE_GROUP_ID)[0];
  const auto alongX = [&](llvm::Value* count) {
    llvm::Instruction* backEdge = emitLoop(builder, count, [&](llvm::Value* x) {
      local[0] = x;
      workItem();
    });
    if (independent) tagAsIndependent(*backEdge);
  };
  emitLoop(builder, size[2], [&](llvm::Value* z) {
    emitLoop(builder, size[1], [&](llvm::Value* y) {
      local = {nullptr, y, z};
      if (asOneRow) return alongX(ids.multiply(groups, size[0]));
      emitLoop(builder, groups, [&](llvm::Value* group) {
        ids.of(__HEDDLE_GROUP_ID)[0] = ids.add(firstGroup, group);
        alongX(size[0]);
      });
    });
  });
}

llvm::SmallVector<llvm::Value*> unpackArguments(llvm::IRBuilder<>& builder, AbiAccess& abi,
                                                const llvm::Function& kernel) {
  llvm::Value* block = abi.loadPointer(abi.launch(), offsetof(abi::Launch, arguments));
  llvm::SmallVector<llvm::Value*> arguments;
  std::uint64_t offset = 0;
  for (const llvm::Argument& parameter : kernel.args()) {
    llvm::Type* type = parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
    const std::uint64_t size = packedBytesOf(parameter);
    if (parameter.hasByValAttr()) {
      llvm::AllocaInst* aligned = builder.CreateAlloca(type);
      aligned->setAlignment(std::max(aligned->getAlign(), parameter.getParamAlign().valueOrOne()));
      aligned->moveBefore(&*aligned->getParent()->begin());
      builder.CreateMemCpy(aligned, {}, builder.CreateConstGEP1_64(builder.getInt8Ty(), block, offset), {}, size);
      arguments.push_back(aligned);
    } else if (type->isPointerTy() && type->getPointerAddressSpace() == AddressSpace::Local) {
      llvm::Value* base = abi.loadPointer(abi.group(), offsetof(abi::Group, localMemory));
      llvm::Value* place = builder.CreatePtrAdd(base, abi.load(builder.getInt64Ty(), block, offset));
      arguments.push_back(builder.CreateAddrSpaceCast(place, type));
    } else {
      arguments.push_back(type->isIntegerTy(1) ? builder.CreateIsNotNull(abi.load(builder.getInt8Ty(), block, offset))
                                               : abi.load(type, block, offset));
    }
    offset += size;
  }
  return arguments;
}

/// Inlined code keeps its lines, for perf and gdb, only if the function around it is described too.
llvm::DebugLoc describeEntry(llvm::Function& entry, const llvm::DISubprogram& kernel) {
  llvm::DIBuilder builder(*entry.getParent(), true, kernel.getUnit());
  llvm::DISubprogram* source =
      builder.createFunction(kernel.getFile(), entry.getName(), "", kernel.getFile(), 0,
                             builder.createSubroutineType(builder.getOrCreateTypeArray({})), 0,
                             llvm::DINode::FlagArtificial, llvm::DISubprogram::SPFlagDefinition);
  entry.setSubprogram(source);
  builder.finalizeSubprogram(source);
  return llvm::DILocation::get(entry.getContext(), 0, 0, source);
}

void resolve(llvm::Function& function, llvm::Value* item, Ids& ids) {
  for (llvm::CallInst* query : callsIn(function, Intrinsic::Query)) ids.answer(*query);
  for (llvm::CallInst* call : callsIn(function, Intrinsic::WorkItem)) replaceAndErase(*call, item);
}

}  // namespace

void recognizeGlobalIds(llvm::Function& kernel) {
  namespace match = llvm::PatternMatch;
  for (llvm::BinaryOperator* sum : instructionsOf<llvm::BinaryOperator>(kernel)) {
    llvm::Value* first = nullptr;
    llvm::Value* second = nullptr;
    llvm::Value* local = nullptr;
    if (!match::match(
            sum, match::m_c_Add(match::m_Mul(match::m_Value(first), match::m_Value(second)), match::m_Value(local))))
      continue;
    if (asksAboutX(second, __HEDDLE_GROUP_ID, true)) std::swap(first, second);
    if (!asksAboutX(first, __HEDDLE_GROUP_ID, true) || !asksAboutX(second, __HEDDLE_LOCAL_SIZE, true) ||
        !asksAboutX(local, __HEDDLE_LOCAL_ID, true)) {
      continue;
    }
    llvm::IRBuilder<> builder(sum);
    const auto query = [&](unsigned what) { return builder.CreateTrunc(emitQuery(builder, what, 0), sum->getType()); };
    llvm::Value* global = query(__HEDDLE_GLOBAL_ID);
    sum->replaceAllUsesWith(builder.CreateSub(global, query(__HEDDLE_GLOBAL_OFFSET), "", true, true));
  }
  runPasses(kernel, "dce");
}

void answerConstantQueries(llvm::Module& module, const protocol::NativeRequest& request) {
  for (llvm::CallInst* query : callsTo(module, Intrinsic::Query)) {
    const std::uint64_t what = constantArgument(*query, 0);
    if (what == __HEDDLE_SUB_GROUP_SIZE)
      replaceAndErase(*query, llvm::ConstantInt::get(query->getType(), request.subGroupSize));
    if (what == __HEDDLE_ONE_TRIP)
      replaceAndErase(*query, llvm::ConstantInt::get(query->getType(), request.oneTrip ? 1 : 0));
  }
}

void buildEntry(llvm::Function& kernel, const EntryShape& shape) {
  llvm::LLVMContext& context = kernel.getContext();
  llvm::IRBuilder<> builder(context);
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), builder.getInt64Ty()}, false);
  auto* entry = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, abi::entrySymbol, kernel.getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", entry));
  if (shape.inlineKernel) builder.SetCurrentDebugLocation(describeEntry(*entry, *kernel.getSubprogram()));

  AbiAccess abi(builder, entry->getArg(0));
  Ids ids(builder, abi, shape.wideIds);
  const llvm::SmallVector<llvm::Value*> arguments = unpackArguments(builder, abi, kernel);
  const auto workItem = [&] {
    ids.derive();
    builder.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes().removeFnAttributes(context));
  };
  if (shape.loops) {
    if (shape.rows && !shape.wideIds) recognizeGlobalIds(kernel);
    llvm::Value* groups =
        shape.rows ? builder.CreateTrunc(entry->getArg(1), ids.type()) : llvm::ConstantInt::get(ids.type(), 1);
    emitWorkItemLoops(builder, ids, groups, !seesGroupsInX(kernel), shape.independent, workItem);
  } else {
    workItem();
  }
  builder.CreateRetVoid();

  if (!shape.inlineKernel) return;
  unsigned copies = 0;  // One is enough even if the kernel calls itself.
  inlineCalls(*entry, [&](llvm::Function& callee) { return &callee == &kernel && copies++ == 0; });
  resolve(*entry, entry->getArg(0), ids);
  keepOnly(*entry->getParent(), {entry, &importsOf(*entry->getParent())});
}

bool resolveRemainingWorkItems(llvm::Module& module) {
  bool any = false;
  for (llvm::Function& function : module) {
    if (callsIn(function, Intrinsic::Query).empty() && callsIn(function, Intrinsic::WorkItem).empty()) continue;
    any = true;
    llvm::IRBuilder<> builder(&*startOf(function));
    builder.SetCurrentDebugLocation({});
    llvm::Value* getter =
        AbiAccess(builder, &importsOf(module)).loadPointer(&importsOf(module), offsetof(abi::Imports, currentWorkItem));
    llvm::Value* item = builder.CreateCall(llvm::FunctionType::get(builder.getPtrTy(), false), getter);
    AbiAccess abi(builder, item);
    Ids ids(builder, abi, true);
    ids.derive();
    resolve(function, item, ids);
  }
  return any;
}

}  // namespace heddle::compiler
