// The function that a fiber calls: it unpacks the arguments, and runs one work-item.

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "fibers/passes.hpp"
#include "lowering/ids.hpp"

namespace heddle::compiler {

void buildFiberEntry(llvm::Function& kernel, const protocol::NativeRequest& request) {
  llvm::Module& module = *kernel.getParent();
  llvm::Function& entry = declareEntry(module);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", &entry));
  if (!request.target.debug) builder.SetCurrentDebugLocation(describeEntry(entry, kernel));
  AbiAccess abi(builder, entry.getArg(0));
  Ids ids(builder, abi, request.variant.wideIds);
  ids.derive();
  callKernel(builder, abi, kernel, abi.loadPointer(abi.launch(), offsetof(abi::Launch, arguments)));
  builder.CreateRetVoid();

  if (request.target.debug) return;
  unsigned copies = 0;  // One is enough even if the kernel calls itself.
  inlineCalls(entry, [&](llvm::Function& callee) { return &callee == &kernel && copies++ == 0; });
  ids.resolve(entry);
  keepOnly(module, {&entry, &importsOf(module)});
}

}  // namespace heddle::compiler
