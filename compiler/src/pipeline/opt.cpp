// `heddle-compiler opt` runs Heddle's passes and LLVM's by name, for debugging and for the tests in tests/passes.

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Support/CommandLine.h>

#include "common/tools.hpp"
#include "cpp/passes.hpp"
#include "fibers/passes.hpp"
#include "front/passes.hpp"
#include "pipeline/code_generation.hpp"
#include "pipeline/native_stage.hpp"
#include "pipeline/stages.hpp"
#include "translate/passes.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

namespace cl = llvm::cl;

struct OptOptions {
  cl::OptionCategory ours{"Heddle's options"};
  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE.ll"), cl::cat(ours)};
  cl::opt<std::string> passes{"passes", cl::Required, cl::desc("Heddle's passes and LLVM's, with commas between"),
                              cl::cat(ours)};
  cl::opt<std::string> kernel{"kernel", cl::init("k"), cl::desc("The kernel's symbol (k)"), cl::cat(ours)};
  cl::opt<std::string> cpu{"cpu", cl::desc("The CPU to vectorise for (this one)"), cl::cat(ours)};
  cl::opt<unsigned> localSize{"local-size", cl::init(64), cl::desc("The group's size, for the vectoriser (64)"),
                              cl::cat(ours)};
  cl::opt<bool> fuse{"fuse", cl::desc("Fuse multiply-adds"), cl::cat(ours)};
};

/// Runs the named passes. As in LLVM's `opt`, -print-after, -print-after-all and -time-passes work.
void runNamed(llvm::Module& module, llvm::StringRef names, const Passes& known, llvm::TargetMachine& machine) {
  std::exception_ptr failure;
  llvm::PassInstrumentationCallbacks callbacks;
  for (const Pass& pass : known) callbacks.addClassToPassName(pass.name, pass.name);
  callbacks.registerShouldRunOptionalPassCallback([&](llvm::StringRef, llvm::Any) { return !failure; });
  llvm::StandardInstrumentations instrumentations(module.getContext(), false);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  instrumentations.registerCallbacks(callbacks, &modules);

  llvm::PassBuilder builder(&machine, {}, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  builder.registerPipelineParsingCallback(
      [&](llvm::StringRef name, llvm::ModulePassManager& manager, llvm::ArrayRef<llvm::PassBuilder::PipelineElement>) {
        const auto pass = std::ranges::find(known, name, &Pass::name);
        if (pass != known.end()) addPass(manager, *pass, failure);
        return pass != known.end();
      });

  llvm::ModulePassManager manager;
  if (llvm::Error problem = builder.parsePassPipeline(manager, names)) {
    std::set<llvm::StringRef> ours;
    for (const Pass& pass : known) ours.insert(pass.name);
    throw Refusal(llvm::toString(std::move(problem)) + "; Heddle's are " + llvm::join(ours, ", "));
  }
  manager.run(module, modules);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

int runOpt(llvm::ArrayRef<char*> words) try {
  OptOptions options;
  cl::HideUnrelatedOptions(options.ours);
  cl::ParseCommandLineOptions(static_cast<int>(words.size()), words.data());

  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = loadModule(options.file.getValue(), context);
  llvm::Function* kernel = module->getFunction(options.kernel);
  if (kernel == nullptr) throw Refusal("the file has no function '" + options.kernel + "'; name one with --kernel");
  const std::unique_ptr<llvm::Module> library = loadLibrary(context);

  const protocol::NativeRequest native{options.kernel,
                                       {.cpu = options.cpu, .subGroupSize = 32, .fuse = options.fuse},
                                       {.vector = protocol::VectorLaunch{{options.localSize, 1, 1}}}};
  const protocol::TranslateRequest translation{.symbol = options.kernel, .subGroupSize = 32};
  const std::unique_ptr<llvm::TargetMachine> machine = makeTargetMachine(native.target);
  KernelBuild build{native, *machine, kernel};

  Passes known = deviceCodePasses(*library, true, true, {});
  for (const Passes& more : {Passes{{"flush-denormals", flushDenormals}}, cppPasses(*library), sharedPasses(build),
                             fiberPasses(build), vectorPasses(build), translationPasses(*kernel, translation)}) {
    llvm::append_range(known, more);
  }
  runNamed(*module, options.passes, known, *machine);
  requireValid(*module, "after these passes", false);
  llvm::outs() << *module;
  return 0;
} catch (const Declined& declined) {
  llvm::errs() << "declined: the kernel has " << declined.what() << "\n";
  return 1;
}

}  // namespace heddle::compiler
