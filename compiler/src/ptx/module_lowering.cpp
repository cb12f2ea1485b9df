// Lowers a module of PTX to IR, function by function. Every scalar is an integer, and every register and parameter a
// variable, until `recoverPointers` has run.

#include <llvm/Transforms/Utils/Local.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/refusal.hpp"
#include "ptx/debug_info.hpp"
#include "ptx/emitter.hpp"
#include "ptx/passes.hpp"
#include "ptx/variables.hpp"

namespace heddle::compiler {
namespace {

using namespace ptx;

constexpr llvm::StringLiteral ptxTypeAttribute = "heddle-ptx-type";

/// Gives what `step` throws a line, unless it has one.
template <class Step>
void atLine(unsigned line, Step step) try {
  step();
} catch (Invalid& problem) {
  if (problem.line == 0) problem.line = line;
  throw;
}

class ModuleLowering {
 public:
  ModuleLowering(const ptx::Module& source, llvm::Module& module, const InstructionSet& set)
      : source_(source),
        module_(module),
        builder_(module.getContext()),
        debug_(module, module.getSourceFileName(), source.files),
        setting_(Setting::of(set)) {
    setting_.isVolatile = setting_.isModule = true;
    for (const ptx::Function& function : source.functions) setting_.noteArrivals(function.body);
  }

  void run() {
    for (const bool hasBody : {true, false}) {
      for (const ptx::Function& function : source_.functions) {
        if (function.body.empty() != hasBody) atLine(function.line, [&] { declare(function); });
      }
    }
    defineVariables();
    for (const ptx::Function& function : source_.functions) {
      if (!function.body.empty()) defineOrObject(function);
    }
    for (const auto& [name, target] : source_.aliases) {
      llvm::Function* alias = module_.getFunction(name);
      if (alias != nullptr && module_.getFunction(target) != nullptr && name != target)
        alias->replaceAllUsesWith(module_.getFunction(target));
    }
    debug_.finish();
  }

 private:
  void requireNew(const std::string& name) const {
    if (module_.getNamedValue(name) != nullptr) throw Invalid("the PTX defines '" + name + "' twice");
    if (name.starts_with("__heddle")) throw Invalid("the name '" + name + "' is the emulator's own");
  }

  void defineVariables() {
    std::vector<const Variable*> declared;
    for (const bool isExternal : {false, true}) {
      for (const auto& entry : source_.variables) {
        const Variable& variable = entry.first;
        // A kernel that uses a texture reference is refused at that instruction.
        if ((entry.second == Linkage::External) != isExternal || variable.type.ends_with("ref")) continue;
        if (isExternal && module_.getNamedValue(variable.name) != nullptr) continue;
        atLine(variable.line, [&] {
          requireNew(variable.name);
          declareVariable(module_, variable, entry.second);
        });
        declared.push_back(&variable);
      }
    }
    for (const Variable* variable : declared) {
      atLine(variable->line,
             [&] { debug_.describe(initialize(*module_.getNamedGlobal(variable->name), *variable), *variable); });
    }
  }

  void declare(const ptx::Function& function) {
    if (function.body.empty() && module_.getFunction(function.name) != nullptr) return;
    requireNew(function.name);
    llvm::LLVMContext& context = module_.getContext();
    llvm::SmallVector<llvm::Type*> types;
    for (const Variable& parameter : function.parameters) {
      llvm::Type* type = typeOf(parameter, context);
      const bool isPointer = parameter.isArray || (parameter.isPointer && type->isIntegerTy(64));
      types.push_back(function.isKernel && isPointer ? builder_.getPtrTy() : type);
    }
    if (function.results.size() > (function.isKernel ? 0 : 1))
      throw Invalid("the emulator does not support the results of the PTX function '" + function.name + "'");
    llvm::Type* result = function.results.empty() ? builder_.getVoidTy() : typeOf(function.results.front(), context);
    const bool isNamedOutside = function.body.empty() || (function.isKernel && function.linkage == Linkage::Internal);
    auto* made =
        llvm::Function::Create(llvm::FunctionType::get(result, types, false),
                               toLlvm(isNamedOutside ? Linkage::Visible : function.linkage), function.name, module_);
    if (!function.isKernel || function.body.empty()) return;
    for (const auto& [argument, parameter] : llvm::zip(made->args(), function.parameters)) {
      argument.setName(parameter.name);
      argument.addAttr(llvm::Attribute::get(context, ptxTypeAttribute, parameter.type));
      if (!parameter.isArray) continue;
      argument.addAttr(llvm::Attribute::getWithByValType(context, typeOf(parameter, context)));
      argument.addAttr(llvm::Attribute::getWithAlignment(context, alignmentOf(parameter)));
    }
    annotateKernel(*made, function);
  }

  /// In the form that Clang gives NVPTX's kernels.
  void annotateKernel(llvm::Function& made, const ptx::Function& kernel) {
    llvm::LLVMContext& context = module_.getContext();
    const auto number = [&](std::uint64_t value) { return llvm::ConstantAsMetadata::get(builder_.getInt64(value)); };
    const auto annotate = [&](const std::string& key, std::uint64_t value) {
      module_.getOrInsertNamedMetadata("nvvm.annotations")
          ->addOperand(llvm::MDNode::get(
              context, {llvm::ValueAsMetadata::get(&made), llvm::MDString::get(context, key), number(value)}));
    };
    annotate("kernel", 1);
    for (auto [directive, size] : kernel.directives) {
      size.resize(3, 1);
      if (directive == "maxntid") annotate("maxntidx", size[0] * size[1] * size[2]);
      if (directive == "reqntid" || directive == "reqnctapercluster")
        made.setMetadata(directive == "reqntid" ? "reqd_work_group_size" : clusterSizeMetadata,
                         llvm::MDNode::get(context, {number(size[0]), number(size[1]), number(size[2])}));
    }
  }

  /// What cannot be lowered refuses only the kernels that reach it.
  void defineOrObject(const ptx::Function& function) {
    llvm::Function& made = *module_.getFunction(function.name);
    try {
      atLine(function.line, [&] { define(made, function); });
    } catch (const Invalid& problem) {
      for (llvm::BasicBlock& block : made) block.dropAllReferences();
      while (!made.empty()) made.begin()->eraseFromParent();
      builder_.SetInsertPoint(llvm::BasicBlock::Create(module_.getContext(), "", &made));
      builder_.SetCurrentDebugLocation(debug_.inPtx(problem.line));
      setObjection(*builder_.CreateCall(module_.getOrInsertFunction("heddle.refused", builder_.getVoidTy())),
                   problem.what());
      builder_.CreateUnreachable();
    }
    made.addFnAttr(ptxFunctionAttribute);
  }

  void define(llvm::Function& made, const ptx::Function& function) {
    debug_.enter(made, function);
    builder_.SetInsertPoint(llvm::BasicBlock::Create(module_.getContext(), "", &made));
    builder_.SetCurrentDebugLocation(debug_.inPtx(function.line));
    Scopes scopes(made, function.body, {});
    for (const auto& [argument, parameter] : llvm::zip(made.args(), function.parameters)) {
      if (argument.hasByValAttr()) {
        scopes.addVariable(parameter.name, {&argument, true});
        continue;
      }
      const Register home = addParameter(scopes, parameter);
      builder_.CreateStore(builder_.CreateBitOrPointerCast(&argument, home.type), home.storage);
    }
    std::optional<Register> result;
    if (!function.results.empty()) result = addParameter(scopes, function.results.front());
    scopes.leave = [&] {
      result ? builder_.CreateRet(builder_.CreateLoad(result->type, result->storage)) : builder_.CreateRetVoid();
    };
    for (const Statement& statement : function.body) lower(scopes, statement);
    scopes.leave();
    llvm::removeUnreachableBlocks(made);
    debug_.leave(made);
  }

  llvm::AllocaInst* addPrivate(Scopes& scopes, const Variable& variable) {
    llvm::AllocaInst* storage =
        addVariable(*builder_.GetInsertBlock()->getParent(), typeOf(variable, module_.getContext()));
    storage->setAlignment(alignmentOf(variable));
    scopes.addVariable(variable.name, {storage, variable.space == "param"});
    return storage;
  }

  Register addParameter(Scopes& scopes, const Variable& parameter) {
    llvm::Type* type = typeOf(parameter, module_.getContext());
    if (parameter.space != "reg") return {addPrivate(scopes, parameter), type};
    if (parameter.isArray) throw Invalid("the emulator does not support the vector parameter '" + parameter.name + "'");
    return scopes.addRegister(parameter.name, type);
  }

  void addInBody(Scopes& scopes, const Variable& variable) {
    if (variable.space != "param" && variable.space != "local") {
      llvm::GlobalVariable& made = initialize(declareVariable(module_, variable, Linkage::Internal), variable);
      debug_.describe(made, variable);
      return scopes.addVariable(variable.name, {&made});
    }
    if (!variable.values.empty())
      throw Invalid("the " + variable.space + " variable '" + variable.name + "' has a value");
    llvm::AllocaInst* storage = addPrivate(scopes, variable);
    if (variable.space == "local") debug_.describe(*storage, variable);
  }

  void lower(Scopes& scopes, const Statement& statement) {
    if (const auto* location = std::get_if<Location>(&statement)) return debug_.moveTo(*location);
    if (const auto* variable = std::get_if<Variable>(&statement))
      return atLine(variable->line, [&] { addInBody(scopes, *variable); });
    const auto* instruction = std::get_if<Instruction>(&statement);
    if (instruction != nullptr) builder_.SetCurrentDebugLocation(debug_.placeOf(instruction->line));
    atLine(instruction != nullptr ? instruction->line : 0,
           [&] { lowerStatement(builder_, scopes, statement, setting_); });
  }

  const ptx::Module& source_;
  llvm::Module& module_;
  llvm::IRBuilder<> builder_;
  DebugInfo debug_;
  Setting setting_;
};

}  // namespace

std::unique_ptr<llvm::Module> lowerPtxModule(const std::string& path, std::string_view text, llvm::LLVMContext& context,
                                             const InstructionSet& set) try {
  auto module = std::make_unique<llvm::Module>(path, context);
  module->setTargetTriple("nvptx64-nvidia-cuda");
  module->setDataLayout("e-i64:64-i128:128-v16:16-v32:32-n16:32:64");
  ModuleLowering(parseModule(text), *module, set).run();
  return module;
} catch (const Invalid& problem) {
  throw Refusal(path + ":" + std::to_string(problem.line) + ": error: " + problem.what(), protocol::Cause::Diagnostics);
}

std::vector<protocol::Variable> describePtxParameters(const llvm::Function& kernel) {
  std::vector<protocol::Variable> parameters;
  for (const llvm::Argument& argument : kernel.args()) {
    const llvm::StringRef spelling =
        kernel.getAttributes().getParamAttr(argument.getArgNo(), ptxTypeAttribute).getValueAsString();
    protocol::Variable& parameter = parameters.emplace_back(argument.getName().str(), "." + spelling.str());
    if (argument.hasByValAttr()) {
      parameter.size = kernel.getDataLayout().getTypeAllocSize(argument.getParamByValType());
      parameter.alignment = argument.getParamAlign().valueOrOne().value();
      continue;
    }
    if (argument.getType()->isPointerTy()) {
      parameter.passing = protocol::Passing::Buffer;

      continue;
    }
    const Type type = Type::named(spelling).value();
    parameter.alignment = parameter.size = type.size() / 8;
    const unsigned rank = llvm::Log2_64(parameter.size);
    if (type.lanes > 1 || rank > 3) continue;
    if (type.kind == Type::Kind::Float) parameter.type = std::array{"", "half", "float", "double"}.at(rank);
    if (type.kind == Type::Kind::Signed || type.kind == Type::Kind::Unsigned)
      parameter.type = std::string(type.isSigned() ? "" : "u") + std::array{"char", "short", "int", "long"}.at(rank);
    parameter.mayBeAddress = type.bits == 64 && !type.isReal();
  }
  return parameters;
}

}  // namespace heddle::compiler
