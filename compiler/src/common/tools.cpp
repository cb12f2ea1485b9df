#include "common/tools.hpp"

#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include "common/refusal.hpp"

namespace heddle::compiler {
namespace {

#ifdef __SANITIZE_THREAD__
// The cap is set between fork and exec, where ThreadSanitizer's own mappings would then fail.
constexpr unsigned toolMegabytes = 0;
#else
// A macro that explodes must not take the machine down.
constexpr unsigned toolMegabytes = 4096;
#endif

std::unique_ptr<llvm::Module> required(std::unique_ptr<llvm::Module> module, const llvm::SMDiagnostic& problem) {
  if (!module) throw Refusal("cannot read '" + problem.getFilename().str() + "': " + problem.getMessage().str());
  return module;
}

}  // namespace

std::filesystem::path resourceFolder() {
  return std::filesystem::path(llvm::sys::fs::getMainExecutable(nullptr, nullptr)).parent_path();
}

std::string readFile(const std::filesystem::path& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer) throw Refusal("cannot read '" + path.string() + "': " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

void writeFile(const std::filesystem::path& path, std::string_view bytes) {
  llvm::Error problem = llvm::writeToOutput(path.string(), [&](llvm::raw_ostream& file) {
    file << bytes;
    return llvm::Error::success();
  });
  if (problem) throw Refusal("cannot write " + llvm::toString(std::move(problem)));
}

const ClangInstallation& clangInstallation() {
  static const ClangInstallation found(resourceFolder());
  return found;
}

const std::filesystem::path& includeFolder() {
  static const std::filesystem::path folder = resourceFolder() / "include";
  return folder;
}

std::unique_ptr<llvm::Module> loadModule(const std::filesystem::path& path, llvm::LLVMContext& context) {
  llvm::SMDiagnostic problem;
  return required(llvm::parseIRFile(path.string(), problem, context), problem);
}

std::unique_ptr<llvm::Module> loadModuleFor(const std::string& symbol, const std::filesystem::path& path,
                                            llvm::LLVMContext& context) {
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = required(llvm::getLazyIRFileModule(path.string(), problem, context), problem);
  llvm::SetVector<llvm::Function*> reached;
  if (llvm::Function* root = module->getFunction(symbol)) reached.insert(root);
  bool callsThroughPointers = reached.empty();
  for (std::size_t next = 0; next < reached.size(); ++next) {
    llvm::cantFail(reached[next]->materialize());
    for (llvm::Instruction& instruction : llvm::instructions(*reached[next])) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr) continue;
      callsThroughPointers = callsThroughPointers || call->getCalledFunction() == nullptr;
      if (call->getCalledFunction() != nullptr) reached.insert(call->getCalledFunction());
    }
  }
  // A pointer to a function may be made in one kernel and called in another, so such programs are read whole.
  if (!callsThroughPointers &&
      llvm::none_of(*module, [](const llvm::Function& function) { return function.hasAddressTaken(); })) {
    for (llvm::Function& function : *module) {
      if (!function.isMaterializable()) continue;
      function.deleteBody();
      function.setComdat(nullptr);
    }
  }
  llvm::cantFail(module->materializeAll());
  return module;
}

std::string bitcodeOf(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return bitcode;
}

std::unique_ptr<llvm::Module> loadLibrary(llvm::LLVMContext& context) {
  llvm::SMDiagnostic problem;
  return required(llvm::getLazyIRFileModule((resourceFolder() / "builtins.bc").string(), problem, context), problem);
}

ToolResult runTool(const std::vector<std::string>& words, const std::filesystem::path& folder) {
  const auto program = llvm::sys::findProgramByName(words.front());
  if (!program) throw Refusal("compiling a kernel needs the program '" + words.front() + "', which is not on the PATH");
  const std::string log = folder / "tool-log";
  std::filesystem::remove(log);
  std::string failure;
  const int status = llvm::sys::ExecuteAndWait(*program, std::vector<llvm::StringRef>(words.begin(), words.end()),
                                               std::nullopt, {std::nullopt, log, log}, 0, toolMegabytes, &failure);
  // Clang catches its own crashes, and then gives a status of its own.
  if (status != 0 && status != 1) {
    throw Refusal(fmt::format("'{}' crashed; the source may be too deeply nested, or need more than {} MiB\n{:.1000}",
                              *program, toolMegabytes, failure + readFile(log)));
  }
  return {status == 0, readFile(log)};
}

}  // namespace heddle::compiler
