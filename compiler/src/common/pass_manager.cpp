#include "common/pass_manager.hpp"

#include <fmt/format.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/Process.h>

#include <filesystem>

#include "common/refusal.hpp"
#include "common/tools.hpp"

namespace heddle::compiler {
namespace {

void runUnlessFailed(std::exception_ptr& failure, llvm::function_ref<void()> work) {
  if (failure) return;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
}

/// LLVM's `PassInfoMixin` takes a pass's name from its type, and these passes share one type.
class NamedPass : public llvm::detail::PassConcept<llvm::Module, llvm::ModuleAnalysisManager> {
 public:
  NamedPass(const Pass& pass, std::exception_ptr& failure) : pass_(pass), failure_(failure) {}

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) override {
    runUnlessFailed(failure_, [&] { pass_.run(module); });
    return llvm::PreservedAnalyses::none();
  }

  void printPipeline(llvm::raw_ostream& stream,
                     llvm::function_ref<llvm::StringRef(llvm::StringRef)> /*nameOfClass*/) override {
    stream << pass_.name;
  }

  [[nodiscard]] llvm::StringRef name() const override { return pass_.name; }
  [[nodiscard]] bool isRequired() const override { return true; }

 private:
  const Pass& pass_;
  std::exception_ptr& failure_;
};

struct OnePass : llvm::ModulePassManager {
  OnePass(const Pass& pass, std::exception_ptr& failure) {
    Passes.push_back(std::make_unique<NamedPass>(pass, failure));
  }
};

bool verifiesEachPass() {
  if (const std::optional<std::string> wish = llvm::sys::Process::GetEnv("HEDDLE_VERIFY_IR")) return *wish == "1";
#ifdef NDEBUG
  return false;
#else
  return true;
#endif
}

class Dumps {
 public:
  explicit Dumps(const std::string& title) : folder_(llvm::sys::Process::GetEnv("HEDDLE_DUMP_IR").value_or("")) {
    if (folder_.empty()) return;
    folder_ /= title;
    std::error_code problem;
    std::filesystem::create_directories(folder_, problem);
    if (problem)
      throw Refusal(
          fmt::format("HEDDLE_DUMP_IR: cannot make the folder '{}': {}", folder_.string(), problem.message()));
  }

  void add(const llvm::Module& module, llvm::StringRef name) {
    if (folder_.empty()) return;
    std::string text;
    llvm::raw_string_ostream(text) << module;
    writeFile(folder_ / fmt::format("{:02}-{}.ll", count_++, name.str()), text);
  }

 private:
  std::filesystem::path folder_;
  unsigned count_ = 0;
};

}  // namespace

void addPass(llvm::ModulePassManager& manager, const Pass& pass, std::exception_ptr& failure) {
  manager.addPass<llvm::ModulePassManager>(OnePass(pass, failure));
}

void runPipeline(llvm::Module& module, const Passes& passes, const std::string& title) {
  std::exception_ptr failure;
  llvm::ModulePassManager manager;
  for (const Pass& pass : passes) {
    if (pass.isOn) addPass(manager, pass, failure);
  }

  Dumps dumps(title);
  dumps.add(module, "input");
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerAfterPassCallback(
      [&, verifies = verifiesEachPass()](llvm::StringRef name, llvm::Any, const llvm::PreservedAnalyses&) {
        runUnlessFailed(failure, [&] {
          dumps.add(module, name);
          // The vectoriser's regions borrow the kernel's source locations until they are inlined into the entry.
          if (verifies) requireValid(module, "after '" + name + "'", false);
        });
      });
  llvm::ModuleAnalysisManager analyses;
  analyses.registerPass([&] { return llvm::PassInstrumentationAnalysis(&callbacks); });
  manager.run(module, analyses);
  if (failure) std::rethrow_exception(failure);
}

void requireValid(const llvm::Module& module, const llvm::Twine& when, bool checksDebugInfo) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  bool hasBrokenDebugInfo = false;
  if (llvm::verifyModule(module, &stream, checksDebugInfo ? nullptr : &hasBrokenDebugInfo))
    throw Refusal(
        ("the kernel compiler's code is invalid " + when + ", which is a defect of Heddle's:\n" + problems).str());
}

}  // namespace heddle::compiler
