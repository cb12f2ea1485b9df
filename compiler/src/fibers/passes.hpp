#pragma once

// The back end of the reference engine, whose entry runs one work-item on a fiber.

#include "common/pass_manager.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {

Passes fiberPasses(KernelBuild& build);

/// Adds the entry, and answers the queries of all that is inlined into it.
void buildFiberEntry(llvm::Function& kernel, const protocol::NativeRequest& request);

/// Lets gdb print the running work-item's ids.
void describeIdsToDebugger(llvm::Module& module);

}  // namespace heddle::compiler
