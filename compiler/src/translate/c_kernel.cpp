// Writes the translated kernel's signature, its variables and its control flow, which is labels and gotos.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "common/ir_tools.hpp"
#include "common/memory_access.hpp"
#include "translate/c_values.hpp"

namespace heddle::compiler {
namespace {

class KernelWriter {
 public:
  KernelWriter(llvm::Function& kernel, const protocol::TranslateRequest& request, protocol::TranslateReply& reply)
      : kernel_(kernel), request_(request), reply_(reply), values_(kernel, request) {
    values_.place = &kernel.getEntryBlock().front();
  }

  std::string write() {
    for (const llvm::Argument& parameter : kernel_.args()) addParameter(parameter);
    for (const llvm::GlobalVariable& variable : kernel_.getParent()->globals()) addVariable(variable);
    addBody();
    if (request_.isShifted) parameters_.emplace_back("hd_shifts hd_shift");
    if (!reply_.stops.empty()) parameters_.push_back(values_.qualifierOf(Memory::Global) + "u32* hd_stopped");
    if (values_.statements.find("hd_scratch") != std::string::npos)
      arrays_ += fmt::format("  {} u64 hd_scratch[1024];\n", localWord());

    reply_.name = values_.nameFor(kernel_, kernel_.getSubprogram()->getName());
    const std::string bounds =
        request_.maxGroupSize > 0 ? fmt::format("__launch_bounds__({}) ", request_.maxGroupSize) : "";
    const std::string lanes = reply_.usesSubGroups && request_.pinsSubGroupSize
                                  ? "__attribute__((intel_reqd_sub_group_size(HD_LANES))) "
                                  : "";
    return fmt::format("{}\n{}{}({}) {{\n{}{}\n{}}}\n", constants_,
                       request_.isOpenCl ? lanes + "kernel void " : "extern \"C\" __global__ void " + bounds,
                       reply_.name, fmt::join(parameters_, ", "), arrays_, values_.declarations, values_.statements);
  }

 private:
  [[nodiscard]] const char* localWord() const { return request_.isOpenCl ? "local" : "__shared__"; }

  static std::string aligned(llvm::MaybeAlign alignment) {
    return fmt::format("__attribute__((aligned({})))", std::max<std::uint64_t>(alignment.valueOrOne().value(), 16));
  }

  [[nodiscard]] bool isWritten(const llvm::Argument& parameter) const {
    return llvm::any_of(llvm::instructions(kernel_), [&](const llvm::Instruction& instruction) {
      const llvm::Value* target = addressWrittenBy(instruction);
      return target != nullptr && llvm::is_contained(underlyingObjectsOf(target), &parameter);
    });
  }

  /// An OpenCL buffer cannot start at an arbitrary byte, so in a shifted launch each comes with an offset.
  void addBuffer(const llvm::Value& pointer, const std::string& name, bool isRestricted) {
    const char* restricted = request_.isOpenCl ? "restrict " : "__restrict__ ";
    parameters_.push_back(
        fmt::format("{} {}{}", values_.typeOf(pointer.getType(), &pointer), isRestricted ? restricted : "", name));
    if (request_.isShifted && request_.isOpenCl) {
      parameters_.push_back(fmt::format("s64 {}_start", name));
      values_.add(fmt::format("{0} += {0}_start;", name));
    }
    values_.bind(pointer, {name});
  }

  /// HIP has one block of dynamic local memory, so there a parameter is an offset into that.
  void addDynamicLocal(const llvm::Value& pointer, const std::string& name) {
    // NVIDIA's driver aligns the block only as far as the parameter's type asks.
    parameters_.push_back((request_.isOpenCl ? "local uint4* " : "u64 ") + name);
    if (request_.isOpenCl) return values_.bind(pointer, {fmt::format("((local u8*){})", name)});
    if (arrays_.find("hd_dynamic") == std::string::npos)
      arrays_ += fmt::format("  extern __shared__ {} u8 hd_dynamic[];\n",
                             aligned(std::max(llvm::Align(128), pointer.getPointerAlignment(kernel_.getDataLayout()))));
    values_.define(pointer, {"hd_dynamic + (u32)" + name});
  }

  void addParameter(const llvm::Argument& parameter) {
    llvm::Type* type = splitIfWide(parameter.getType());
    const std::size_t number = parameter.getArgNo();
    if (number < request_.parameterNames.size()) values_.suggestName(parameter, request_.parameterNames[number]);
    const std::string name = values_.nameFor(parameter, "argument");
    if (type->isPointerTy() && !parameter.hasByValAttr()) {
      if (values_.memoryOf(parameter) == Memory::Local) return addDynamicLocal(parameter, name);
      return addBuffer(parameter, name, parameter.hasNoAliasAttr());
    }
    if (!parameter.hasByValAttr() && !type->isVectorTy()) {
      parameters_.push_back(fmt::format("{} {}", type->isIntegerTy(1) ? "u8" : values_.typeOf(type), name));
      return values_.bind(parameter, {name});
    }
    // A struct or a vector comes as its words.
    const std::uint64_t bytes = packedBytesOf(parameter);
    const std::uint64_t word = std::min<std::uint64_t>(bytes & -bytes, 8);
    const std::string member =
        type->isVectorTy() ? values_.typeOf(type->getScalarType()) : fmt::format("u{}", 8 * word);
    const std::uint64_t count = type->isVectorTy() ? bytes / (type->getScalarSizeInBits() / 8) : bytes / word;
    // A tensor map works only where it was passed.
    if (request_.isNvidia && !request_.isOpenCl && parameter.getParamAlign().valueOrOne() >= 64 &&
        !isWritten(parameter)) {
      constants_ +=
          fmt::format("struct {} {}_type {{ {} at[{}]; }};\n", aligned(parameter.getParamAlign()), name, member, count);
      parameters_.push_back(fmt::format("const __grid_constant__ {0}_type {0}", name));
      return values_.bind(parameter, {fmt::format("((u8*)&{})", name)});
    }
    constants_ += fmt::format("typedef struct {{ {} at[{}]; }} {}_type;\n", member, count, name);
    parameters_.push_back(fmt::format("{0}_type {0}", name));
    Scalars scalars;
    for (unsigned lane = 0; type->isVectorTy() && lane < laneCount(type); ++lane)
      scalars.push_back(fmt::format("{}.at[{}]", name, lane));
    if (!type->isVectorTy()) {
      arrays_ += fmt::format("  {0}_type {0}_copy {1};\n", name, aligned(parameter.getParamAlign()));
      values_.add(fmt::format("{0}_copy = {0};", name));
      scalars = {fmt::format("((u8*)&{}_copy)", name)};
    }
    values_.bind(parameter, scalars);
  }

  void addVariable(const llvm::GlobalVariable& variable) {
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> sources;
    variable.getDebugInfo(sources);
    const std::string name =
        values_.nameFor(variable, sources.empty() ? "data" : sources.front()->getVariable()->getName());
    const Memory memory = values_.memoryOf(variable);
    if (const std::optional<unsigned> index = symbolIndexOf(variable)) {
      reply_.variables.emplace_back(*index);
      return addBuffer(variable, name, variable.getAddressSpace() == AddressSpace::Constant);
    }
    if (memory == Memory::Local && variable.isDeclaration()) {
      // All `extern __shared__` arrays are the same memory.
      if (dynamicShared_ != nullptr) return values_.bind(variable, values_.of(dynamicShared_));
      reply_.variables.push_back(protocol::dynamicSharedMemory);
      return addDynamicLocal(*(dynamicShared_ = &variable), name);
    }
    const std::uint64_t words = std::max<std::uint64_t>(
        1, llvm::divideCeil(kernel_.getDataLayout().getTypeAllocSize(variable.getValueType()), 4));
    values_.bind(variable, {fmt::format("(({}u8*){})", values_.qualifierOf(memory), name)});
    if (memory == Memory::Local) {
      arrays_ += fmt::format("  {} u32 {}[{}] {};\n", localWord(), name, words, aligned(variable.getAlign()));
      return;
    }
    std::optional<std::vector<std::uint8_t>> bytes =
        bytesOfConstant(*variable.getInitializer(), kernel_.getDataLayout());
    if (!bytes)
      refuseOnDevice(*values_.place, "a constant that holds an address, such as a table of virtual functions");
    std::vector<std::uint32_t> contents(words);
    llvm::copy(*bytes, reinterpret_cast<std::uint8_t*>(contents.data()));
    constants_ +=
        fmt::format("{} u32 {}[] {} = {{{:#x}}};\n", request_.isOpenCl ? "constant" : "static __device__ const", name,
                    aligned(variable.getAlign()), fmt::join(contents, ", "));
  }

  /// Each edge sets a second set of variables for the target's phis, since one phi may read another's old value.
  std::string jump(const llvm::BasicBlock& from, const llvm::BasicBlock& to) {
    std::string steps;
    for (const llvm::PHINode& phi : to.phis()) {
      if (!arriving_.contains(&phi)) arriving_[&phi] = values_.declare(phi);
      for (const auto& [variable, value] :
           llvm::zip(arriving_[&phi], values_.adopted(phi.getIncomingValueForBlock(&from), phi)))
        steps += fmt::format("{} = {}; ", variable, value);
    }
    return fmt::format("{}goto block{};", steps, numbers_.lookup(&to));
  }

  void addInstruction(const llvm::Instruction& instruction) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) return values_.define(*phi, arriving_.at(phi));
    if (llvm::isa<llvm::ReturnInst, llvm::UnreachableInst>(instruction)) return values_.add("return;");
    if (branch != nullptr) {
      const auto way = [&](unsigned index) { return jump(*branch->getParent(), *branch->getSuccessor(index)); };
      if (branch->isConditional())
        values_.add(fmt::format("if ({}) {{ {} }}", values_.of(branch->getCondition()).front(), way(0)));
      return values_.add(way(branch->getNumSuccessors() - 1));
    }
    if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      const std::string name = values_.nameFor(*variable);
      arrays_ += fmt::format("  u8 {}[{}] {};\n", name,
                             std::max<std::uint64_t>(1, *variable->getAllocationSize(kernel_.getDataLayout())),
                             aligned(variable->getAlign()));
      return values_.bind(*variable, {name});
    }
    if (writeWideComputation(values_, instruction) || writeComputation(values_, instruction) ||
        writeAccess(values_, instruction) || (call != nullptr && writeCall(values_, *call, reply_)))
      return;
    refuseOnDevice(instruction,
                   "'" + (call != nullptr ? call->getCalledOperand()->getName() : instruction.getOpcodeName()) + "'");
  }

  void addBody() {
    const llvm::ReversePostOrderTraversal<const llvm::Function*> order(&kernel_);
    for (const llvm::BasicBlock* block : order) numbers_.try_emplace(block, numbers_.size());
    for (const llvm::BasicBlock* block : order) {
      if (!block->isEntryBlock()) values_.statements += fmt::format("block{}:\n", numbers_.lookup(block));
      for (const llvm::Instruction& instruction : *block) addInstruction(*(values_.place = &instruction));
    }
  }

  llvm::Function& kernel_;
  const protocol::TranslateRequest& request_;
  protocol::TranslateReply& reply_;
  CValues values_;
  std::string constants_;
  Scalars parameters_;
  std::string arrays_;
  const llvm::Value* dynamicShared_ = nullptr;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> numbers_;
  std::map<const llvm::PHINode*, Scalars> arriving_;
};

}  // namespace

std::string writeKernel(llvm::Function& kernel, const protocol::TranslateRequest& request,
                        protocol::TranslateReply& reply) {
  return KernelWriter(kernel, request, reply).write();
}

}  // namespace heddle::compiler
