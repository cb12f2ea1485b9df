// From IR to a shared object for the CPU at hand.

#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <llvm/Support/CommandLine.h>
#include <mutex>
#include "common/ir_tools.hpp"
#include "common/tools.hpp"
#include "pipeline/code_generation.hpp"
#include "pipeline/stages.hpp"

namespace heddle::compiler {
namespace {

/// Adds up the frames, whose sizes the code generator gives only as warnings, and keeps its errors.
struct FrameCounter : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& diagnostic) override {
    if (const auto* frame = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(&diagnostic)) {
      bytes += frame->getStackSize();
    } else if (diagnostic.getSeverity() == llvm::DS_Error) {
      llvm::raw_string_ostream stream(errors);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer);
    }
    return true;
  }

  std::uint64_t bytes = 0;
  std::string errors;
};

/// An option of another target's is not there.
void setOption(const char* name, const char* value) {
  if (llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name)) option->addOccurrence(0, "", value);
}

void limitSlowAnalyses() {
  // The scheduler's time grows with the cube of the accesses that it tells apart at once, 1,000 by default.
  setOption("dag-maps-huge-region", "100");
  // GVN follows each load back through this many blocks, 200 by default, and every fast check ends one.
  setOption("memdep-block-number-limit", "24");
  // Following variables through machine code is slow, and only debug code describes any.
  setOption("experimental-debug-variable-locations", "false");
}

/// What `addPassesToEmitFile` adds, with a pass of Heddle's before the object is written.
void addCodeGeneration(llvm::legacy::PassManager& passes, llvm::LLVMTargetMachine& machine,
                       llvm::raw_pwrite_stream& object) {
  auto* machineModule = new llvm::MachineModuleInfoWrapperPass(&machine);
  llvm::TargetPassConfig* pipeline = machine.createPassConfig(passes);
  pipeline->setDisableVerify(true);
  passes.add(pipeline);
  passes.add(machineModule);
  pipeline->addISelPasses();
  pipeline->addMachinePasses();
  pipeline->setInitialized();
  passes.add(createOperandSeparator());
  machine.addAsmPrinter(passes, object, nullptr, llvm::CodeGenFileType::ObjectFile,
                        machineModule->getMMI().getContext());
  passes.add(llvm::createFreeMachineFunctionPass());
}

}  // namespace

std::unique_ptr<llvm::TargetMachine> makeTargetMachine(const protocol::Target& settings) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  static std::once_flag limited;
  std::call_once(limited, limitSlowAnalyses);
  const std::string triple = llvm::sys::getProcessTriple();
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) throw Refusal(problem);

  std::string cpu = settings.cpu;
  llvm::SubtargetFeatures features;
  if (cpu.empty()) {
    cpu = llvm::sys::getHostCPUName();
    for (const auto& feature : llvm::sys::getHostCPUFeatures()) features.AddFeature(feature.first(), feature.second);
  } else if (!std::unique_ptr<llvm::MCSubtargetInfo>(target->createMCSubtargetInfo(triple, "", ""))
                  ->isCPUStringValid(cpu)) {
    throw Refusal("HEDDLE_CPU is '" + cpu +
                  "', which LLVM does not know; `clang-19 --print-supported-cpus` lists them");
  }
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.TrapUnreachable = 1;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, cpu, features.getString(), options, llvm::Reloc::PIC_, std::nullopt,
                                  settings.debug ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Default));
}

std::uint64_t emitSharedObject(llvm::Module& module, llvm::TargetMachine& machine,
                               const std::filesystem::path& folder) {
  auto counter = std::make_unique<FrameCounter>();
  const FrameCounter& frames = *counter;
  module.getContext().setDiagnosticHandler(std::move(counter));

  // With AVX-512, this pass's time grows with the square of a long chain of integer operations.
  constexpr unsigned mostForReassignment = 4000;
  if (module.getInstructionCount() > mostForReassignment) setOption("disable-x86-domain-reassignment", "true");

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  addCodeGeneration(passes, static_cast<llvm::LLVMTargetMachine&>(machine), stream);
  passes.run(module);
  if (!frames.errors.empty()) throw Refusal("cannot generate code for this CPU: " + frames.errors);

  writeFile(folder / "kernel.o", object.str());
  const ToolResult link = runTool({clangInstallation().tool("ld"), "-shared", "--eh-frame-hdr", "--build-id", "-z",
                                   "noexecstack", "-o", folder / "output", folder / "kernel.o"},
                                  folder);
  if (!link.succeeded) throw Refusal("cannot link the kernel:\n" + link.log);
  return frames.bytes;
}

}  // namespace heddle::compiler
