// Names what a kernel uses that the emulator cannot run, at its line. Other kernels of the file are not affected.

#include <llvm/IR/DebugInfo.h>

#include <llvm/Support/Regex.h>

#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "front/passes.hpp"
#include "front/source_repair.hpp"
#include "ptx/passes.hpp"

namespace heddle::compiler {
namespace {

/// Why a kernel cannot run. Its text is empty if it can.
struct Objection {
  Objection(std::string text = "", protocol::Cause cause = protocol::Cause::Diagnostics)
      : text(std::move(text)), cause(cause) {}

  std::string text;
  protocol::Cause cause;
};

std::string unsupported(const std::string& feature) { return "the emulator does not support " + feature; }

constexpr const char* noVirtualCalls = "a kernel cannot make virtual calls, nor call through a pointer; use a template";

std::string whyHostOnly(const llvm::GlobalObject& object, const std::string& name) {
  if (name.starts_with("vtable for")) return noVirtualCalls;
  if (llvm::isa<llvm::GlobalVariable>(object)) {
    return "a kernel cannot use the host's variable '" + name + "'; pass it as an argument, or make it constexpr";
  }
  if (llvm::Regex("^([cm]alloc|realloc|free|aligned_alloc|operator (new|delete).*)$").match(name)) {
    return "a kernel cannot allocate memory ('" + name + "'); use an array of fixed size, a local array or an argument";
  }
  if (llvm::Regex("^(__(mul|div)[sd]c3|c(abs|arg|exp|log|pow|sqrt)f?)$").match(name)) {
    return "a kernel cannot use std::complex's products, quotients or functions; write them out from the parts";
  }
  if (name == "__cxa_begin_catch") return "a kernel cannot catch an exception";
  if (name.starts_with("heddle")) return "a recursive function cannot have a parallel loop or allocate a local array";
  return "a kernel cannot call '" + name + "', which is defined neither in its file nor in that file's headers";
}

Objection whyUndefined(const llvm::GlobalObject& object, const RefusalRules& rules) {
  const std::string name = sourceNameOf(object);
  if (name == unbuiltFunction)
    return "the kernel needs this function, which does not compile:\n" + rules.errorsSetAside;
  if (rules.isCpp) return whyHostOnly(object, name);
  for (const auto& [pattern, feature] : {
           std::pair{"^((read|write)_image|get_image_)", "this kind of image"},
           {"^(tex[123]D|texCubemap|llvm.nvvm.texsurf)", "texture references"},
           {"^llvm.nvvm.w?mma", "NVVM's built-ins for tensor cores; use <mma.h> or PTX"},
           {"^(cuda|hip)[A-Z]|^__cudaPushCall", "the runtime API inside a kernel"},

           {"^(llvm.nvvm|__builtin_amdgcn)", "a vendor compiler's built-ins"},
       }) {
    if (llvm::Regex(pattern).match(name)) return unsupported(feature) + " ('" + name + "')";
  }
  return {"'" + name + "' is neither defined in this program nor a built-in that the emulator supports",
          protocol::Cause::UndefinedSymbol};
}

bool isUndefined(const llvm::GlobalObject& object, const RefusalRules& rules) {
  if (object.getAddressSpace() == AddressSpace::Local) return false;
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&object);
  if (rules.isCpp && variable != nullptr && (!variable->isConstant() || variable->getName().starts_with("_ZTV")))
    return true;
  if (!object.isDeclaration()) return false;
  const auto* function = llvm::dyn_cast<llvm::Function>(&object);
  if (function == nullptr) return true;
  if (function->isIntrinsic()) return function->isTargetIntrinsic();
  if (const std::optional<Intrinsic> intrinsic = intrinsicOf(*function)) return !hasRightType(*function, *intrinsic);
  return !(isHeddles(*function) && rules.library.getFunction(function->getName()) != nullptr);
}

/// Looks through constants and initialisers, but not into other functions.
const llvm::GlobalObject* undefinedIn(const llvm::Value& value, const RefusalRules& rules,
                                      llvm::SmallPtrSetImpl<const llvm::Value*>& seen) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(&value);
  if (constant == nullptr || !seen.insert(constant).second) return nullptr;
  const auto* object = llvm::dyn_cast<llvm::GlobalObject>(constant);
  if (object != nullptr && isUndefined(*object, rules)) return object;
  for (const llvm::Value* operand : constant->operand_values()) {
    if (const llvm::GlobalObject* found = undefinedIn(*operand, rules, seen)) return found;
  }
  return nullptr;
}

Objection objection(const llvm::Instruction& instruction, const RefusalRules& rules,
                    llvm::SmallPtrSetImpl<const llvm::Value*>& seen) {
  if (const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      array != nullptr && !array->isStaticAlloca()) {
    return unsupported("private arrays whose size is not a constant");
  }
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      rules.isCpp && call != nullptr && call->isIndirectCall())
    return {noVirtualCalls};
  if (const llvm::StringRef reason = objectionTo(instruction); !reason.empty()) return reason.str();
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction); call != nullptr && call->isInlineAsm())
    return isCompilerBarrier(*call) || call->hasMetadata(keptPtxMark) ? "" : unsupported("inline assembly");
  for (const llvm::Value* operand : instruction.operand_values()) {
    if (const llvm::GlobalObject* undefined = undefinedIn(*operand, rules, seen))
      return whyUndefined(*undefined, rules);
  }
  if (intrinsicOf(instruction) == Intrinsic::GroupCollective ||
      intrinsicOf(instruction) == Intrinsic::SubGroupCollective) {
    const std::string unknown = CollectiveCall(llvm::cast<llvm::CallInst>(instruction)).objection();
    if (!unknown.empty()) return unsupported(unknown);
  }
  return {};
}

/// Such a function is refused: each kernel has its own layout of local memory, and any kernel may call the pointer.
bool usesLocalMemoryThroughPointer(llvm::Function& function) {
  return function.hasAddressTaken() && llvm::any_of(reachableFrom(function), [](const llvm::GlobalObject* object) {
           return object->getAddressSpace() == AddressSpace::Local;
         });
}

Objection findObjection(llvm::Function& kernel, const RefusalRules& rules) {
  llvm::SmallPtrSet<const llvm::Value*, 32> seen;
  for (llvm::GlobalObject* object : reachableFrom(kernel)) {
    if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object);
        variable != nullptr && holdsLocalAddress(*variable)) {
      return placeOfFunction(kernel) + ": error: '" + sourceNameOf(*variable) +
             "' is shared by all groups, so it cannot start as the address of one group's local array";
    }
    auto* function = llvm::dyn_cast<llvm::Function>(object);
    if (function == nullptr) continue;
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const auto [reason, cause] = objection(instruction, rules, seen);
      if (reason.empty()) continue;
      return {(function->getSubprogram() != nullptr ? placeOf(instruction) : placeOfFunction(kernel)) +
                  ": error: " + reason,
              cause};
    }
    if (function != &kernel && usesLocalMemoryThroughPointer(*function)) {
      return placeOfFunction(*function) +
             ": error: " + unsupported("__shared__ variables in a function that is called through a pointer");
    }
  }
  return {};
}

}  // namespace

void findRefusal(llvm::Function& function, const RefusalRules& rules, protocol::Kernel& kernel) {
  Objection found = findObjection(function, rules);
  kernel.refusal = std::move(found.text);
  kernel.refusalCause = found.cause;
}

}  // namespace heddle::compiler
