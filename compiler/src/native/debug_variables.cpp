// Describes, in DWARF, variables that are not in the shared object. gdb finds each by following pointers from the
// module's abi::Imports to the abi::DebugView of the running work-item.

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>

#include "ir_tools.hpp"
#include "native/abi_access.hpp"
#include "native/passes.hpp"

namespace heddle::compiler {
namespace {

namespace dwarf = llvm::dwarf;

/// The address of a member of the view, followed by further steps.
llvm::DIExpression* inView(llvm::LLVMContext& context, std::size_t member, llvm::ArrayRef<std::uint64_t> steps = {}) {
  llvm::SmallVector<std::uint64_t> path{dwarf::DW_OP_plus_uconst, offsetof(abi::Imports, debugView), dwarf::DW_OP_deref,
                                        dwarf::DW_OP_plus_uconst, member};
  path.append(steps.begin(), steps.end());
  return llvm::DIExpression::get(context, path);
}

void moveDescription(llvm::GlobalVariable& variable, llvm::DIExpression* address) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
  variable.getDebugInfo(descriptions);
  for (llvm::DIGlobalVariableExpression* description : descriptions) {
    importsOf(*variable.getParent())
        .addDebugInfo(
            llvm::DIGlobalVariableExpression::get(variable.getContext(), description->getVariable(), address));
  }
}

/// Clang describes no `extern __shared__` array. Its IR has lost the elements' sign, and a struct is shown as bytes.
void describeDynamicArray(llvm::GlobalVariable& variable) {
  llvm::DICompileUnit* unit = *variable.getParent()->debug_compile_units_begin();
  llvm::DIBuilder builder(*variable.getParent(), true, unit);
  const llvm::Type* element = variable.getValueType();
  while (element->isArrayTy()) element = element->getArrayElementType();
  const unsigned bits = std::max(8U, element->getScalarSizeInBits());
  const bool isFloat = element->isFloatingPointTy();
  llvm::DIType* scalar = builder.createBasicType((isFloat ? "float" : "int") + std::to_string(bits), bits,
                                                 isFloat ? dwarf::DW_ATE_float : dwarf::DW_ATE_signed);
  llvm::DIType* array =
      builder.createArrayType(0, 0, scalar, builder.getOrCreateArray({builder.getOrCreateSubrange(0, -1)}));
  variable.addDebugInfo(
      builder.createGlobalVariableExpression(unit, sourceNameOf(variable), "", unit->getFile(), 0, array, true));
  builder.finalize();
}

}  // namespace

void describeLocalToDebugger(llvm::GlobalVariable& variable, std::uint64_t offset) {
  if (variable.isDeclaration()) describeDynamicArray(variable);
  moveDescription(variable, inView(variable.getContext(), offsetof(abi::DebugView, localMemory),
                                   {dwarf::DW_OP_deref, dwarf::DW_OP_plus_uconst, offset}));
}

void describeSymbolToDebugger(llvm::GlobalVariable& variable, unsigned index) {
  moveDescription(variable,
                  inView(variable.getContext(), offsetof(abi::DebugView, symbols),
                         {dwarf::DW_OP_deref, dwarf::DW_OP_plus_uconst, index * sizeof(void*), dwarf::DW_OP_deref}));
}

void describeIdsToDebugger(llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  for (llvm::GlobalVariable& variable : module.globals()) {
    // NVPTX's address classes, which gdb cannot evaluate.
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
    variable.getDebugInfo(descriptions);
    variable.eraseMetadata(llvm::LLVMContext::MD_dbg);
    for (llvm::DIGlobalVariableExpression* description : descriptions) {
      variable.addDebugInfo(llvm::DIGlobalVariableExpression::get(context, description->getVariable(),
                                                                  llvm::DIExpression::get(context, {})));
    }
  }

  llvm::DICompileUnit* unit = *module.debug_compile_units_begin();
  llvm::DIFile* file = unit->getFile();
  llvm::DIBuilder builder(module, true, unit);
  llvm::DIType* word = builder.createBasicType("unsigned long", 64, dwarf::DW_ATE_unsigned);
  llvm::SmallVector<llvm::Metadata*> members;
  for (const char* axis : {"x", "y", "z"}) {
    members.push_back(
        builder.createMemberType(unit, axis, file, 0, 64, 0, 64 * members.size(), llvm::DINode::FlagZero, word));
  }
  llvm::DIType* triple = builder.createStructType(unit, "heddle_id", file, 0, 192, 0, llvm::DINode::FlagZero, nullptr,
                                                  builder.getOrCreateArray(members));
  using View = abi::DebugView;
  for (const auto& [name, member] : {std::pair{"global_id", offsetof(View, globalId)},
                                     {"local_id", offsetof(View, localId)},
                                     {"group_id", offsetof(View, groupId)},
                                     {"threadIdx", offsetof(View, localId)},
                                     {"blockIdx", offsetof(View, groupId)},
                                     {"blockDim", offsetof(View, localSize)},
                                     {"gridDim", offsetof(View, groupCount)}}) {
    importsOf(module).addDebugInfo(
        builder.createGlobalVariableExpression(unit, name, "", file, 0, triple, true, true, inView(context, member)));
  }
  builder.finalize();
}

}  // namespace heddle::compiler
