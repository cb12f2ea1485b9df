// Binds the operands of an `asm` statement to registers, and lowers its PTX into a function that takes and returns
// them.

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

#include <llvm/ADT/SmallVectorExtras.h>
#include "common/asm_statement.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "ptx/emitter.hpp"
#include "ptx/passes.hpp"

namespace heddle::compiler {
namespace {

using namespace ptx;

constexpr llvm::StringLiteral objectionMetadata = "heddle.objection";

struct AsmStatement {
  llvm::CallInst* call;
  std::vector<AsmOperand> bindings;
  std::vector<Statement> statements;
};

AsmStatement parseAsm(llvm::CallInst& call) {
  std::vector<AsmOperand> bindings = operandsOfAsm(call);
  const std::string text = textOfAsm(call, bindings);
  if (llvm::Regex("^[[:space:]]*(s|v|ds|buffer|global|flat)_[a-z0-9_]+([[:space:]]|$)").match(text))
    throw Invalid("the emulator does not support AMD's assembly");
  return {&call, std::move(bindings), parse(text)};
}

void defineBody(llvm::Function& function, const AsmStatement& statement, llvm::ArrayRef<Declaration> outliving,
                const Setting& setting) {
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  Scopes scopes(function, statement.statements, outliving);
  llvm::SmallVector<Register> results;
  for (const auto& [number, binding] : llvm::enumerate(statement.bindings)) {
    if (!binding.type->isSingleValueType()) throw Invalid("an operand of the asm statement fits no register");
    const Register operand = scopes.addRegister("%" + std::to_string(number), binding.type);
    if (binding.argument)
      builder.CreateStore(convertBits(builder, function.getArg(*binding.argument), binding.type), operand.storage);
    if (binding.result) results.push_back(operand);
  }
  for (const Statement& one : statement.statements) lowerStatement(builder, scopes, one, setting);

  llvm::Type* type = function.getReturnType();
  llvm::Value* returned = type->isVoidTy() ? nullptr : llvm::Constant::getNullValue(type);
  for (const auto& [index, result] : llvm::enumerate(results)) {
    llvm::Value* value = builder.CreateLoad(result.type, result.storage);
    returned = type->isStructTy() ? builder.CreateInsertValue(returned, value, index) : value;
  }
  returned != nullptr ? builder.CreateRet(returned) : builder.CreateRetVoid();
}

/// Null if the statement cannot be lowered.
llvm::Function* functionFor(const AsmStatement& statement, llvm::ArrayRef<Declaration> outliving, Setting setting) {
  llvm::CallInst& call = *statement.call;
  auto* function =
      llvm::Function::Create(call.getFunctionType(), llvm::GlobalValue::InternalLinkage, "asm", call.getModule());
  setting.isVolatile = llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->hasSideEffects();
  try {
    defineBody(*function, statement, outliving, setting);
    return function;
  } catch (const Invalid& problem) {
    function->eraseFromParent();
    setObjection(call, problem.what());
    return nullptr;
  }
}

/// Whether it needs hardware that C cannot reach.
bool needsOwnInstruction(const llvm::Function* lowered) {
  using enum Intrinsic;
  return lowered != nullptr && llvm::any_of(llvm::instructions(*lowered), [](const llvm::Instruction& instruction) {
           return llvm::is_contained(
               {Matrix, BulkCopy, ClusterSize, ClusterBarrier, BeginOwnCopy, BarrierStep, AsyncStep},
               intrinsicOf(instruction).value_or(Query));
         });
}

/// The PTX of one of NVVM's built-ins, whose result is operand 0. Empty for any other function.
std::string ptxOfBuiltIn(llvm::StringRef name) {
  if (!name.consume_front("llvm.nvvm.")) return "";
  if (name.consume_front("read.ptx.sreg.")) {
    std::string special = name == "warpsize" ? "WARP_SZ" : "%" + name.str();
    if (name.starts_with("lanemask.")) std::ranges::replace(special, '.', '_');
    return "mov.b64 $0, " + special + ";";
  }
  if (name.starts_with("membar.")) return name.str() + ";";
  if (name.starts_with("shfl.sync.") && name.ends_with("32"))
    return name.drop_back(3).str() + "b32 $0, $2, $3, $4, $1;";
  static const llvm::StringMap<const char*> others{{"barrier0", "bar.sync 0;"},
                                                   {"bar.sync", "bar.sync $0;"},
                                                   {"barrier.sync", "barrier.sync $0;"},
                                                   {"barrier.sync.cnt", "barrier.sync $0, $1;"},
                                                   {"bar.warp.sync", "bar.warp.sync $0;"},
                                                   {"activemask", "activemask.b32 $0;"},
                                                   {"vote.all.sync", "vote.sync.all.pred $0, $2, $1;"},
                                                   {"vote.any.sync", "vote.sync.any.pred $0, $2, $1;"},
                                                   {"vote.ballot.sync", "vote.sync.ballot.b32 $0, $2, $1;"},
                                                   {"prmt", "prmt.b32 $0, $1, $2, $3;"},
                                                   {"exit", "exit;"}};
  return others.contains(name) ? others.at(name) : "";
}

void spellAsAsm(llvm::CallInst& call) {
  const std::string text = ptxOfBuiltIn(call.getCalledOperand()->getName());
  if (text.empty()) return;
  llvm::SmallVector<llvm::StringRef> constraints(call.arg_size(), "r");
  if (!call.getType()->isVoidTy()) constraints.insert(constraints.begin(), "=r");
  call.setCalledOperand(llvm::InlineAsm::get(call.getFunctionType(), text, llvm::join(constraints, ","), true));
}

}  // namespace

void lowerInlinePtx(llvm::Module& module, const InstructionSet& set) {
  std::vector<AsmStatement> parsed;
  std::vector<Declaration> outliving;
  Setting setting = Setting::of(set);
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(module)) {
    spellAsAsm(*call);
    if (!call->isInlineAsm() || isCompilerBarrier(*call)) continue;
    try {
      parsed.push_back(parseAsm(*call));
    } catch (const std::runtime_error& problem) {
      setObjection(*call, problem.what());
      continue;
    }
    llvm::append_range(outliving, outlivingDeclarations(parsed.back().statements));
    setting.noteArrivals(parsed.back().statements);
  }
  const auto functions =
      llvm::map_to_vector(parsed, [&](const AsmStatement& one) { return functionFor(one, outliving, setting); });
  // Statements share registers, barriers and groups of copies, so a GPU gets all of them as they are, or none.
  const bool keeps = set.keepsPtx && llvm::any_of(functions, needsOwnInstruction);
  for (const auto& [statement, function] : llvm::zip(parsed, functions)) {
    llvm::CallInst& call = *statement.call;
    if (function == nullptr) continue;
    if (keeps) {
      addMark(call, keptPtxMark);
      function->eraseFromParent();
    } else {
      replaceAndErase(call,
                      llvm::IRBuilder<>(&call).CreateCall(function, llvm::SmallVector<llvm::Value*>(call.args())));
    }
  }
}

void setObjection(llvm::Instruction& call, const std::string& reason) {
  llvm::LLVMContext& context = call.getContext();
  call.setMetadata(objectionMetadata, llvm::MDNode::get(context, llvm::MDString::get(context, reason)));
}

llvm::StringRef objectionTo(const llvm::Instruction& call) {
  const llvm::MDNode* note = call.getMetadata(objectionMetadata);
  return note != nullptr ? llvm::cast<llvm::MDString>(note->getOperand(0))->getString() : "";
}

}  // namespace heddle::compiler
