#include "cpp/passes.hpp"
#include "front/passes.hpp"
#include "ir_tools.hpp"
#include "toolchain.hpp"

namespace heddle::compiler {

protocol::FrontReply normalizeCpp(llvm::Module& module, const std::vector<CppSource>& sources,
                                  const std::string& errorsSetAside) {
  const std::unique_ptr<llvm::Module> library = loadLibrary(module.getContext());
  keepOnlyKernels(module, sources);
  lowerExceptions(module);
  lowerPrimitives(module);
  lowerCLibrary(module, *library);
  std::vector<CppKernel> kernels;
  llvm::transform(sources, std::back_inserter(kernels), flattenParameters);
  inlineHeaderFunctions(module);
  planLaunches(module, kernels);

  protocol::FrontReply reply;
  llvm::SmallVector<llvm::Constant*> roots;
  for (auto& [function, description] : kernels) {
    describeCode(*function, description);
    roots.push_back(function);
  }
  dropAssumptions(module);
  for (auto& [function, description] : kernels) {
    if (description.refusal.empty()) description.refusal = findRefusal(*function, {*library, errorsSetAside, true});
    reply.kernels.push_back(std::move(description));
  }
  keepOnly(module, roots);
  return reply;
}

}  // namespace heddle::compiler
