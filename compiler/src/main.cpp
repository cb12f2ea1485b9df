// The library runs `heddle-compiler STAGE FOLDER`: see compiler_protocol.hpp. A build runs `heddle-compiler launch
// COMMAND`.

#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/raw_ostream.h>

#include <string_view>

#include "stages.hpp"
#include "toolchain.hpp"
#include "watchdog.hpp"

namespace heddle::compiler {
namespace {

protocol::Reply answer(std::string_view stage, const std::filesystem::path& folder) {
  try {
    const auto request = nlohmann::json::from_cbor(readFile(folder / "request"));
    startWatchdog(folder, stage == "native" && request.at("isForVectors") == true);
    if (stage == "locate") return runLocateStage(request, folder);
    if (stage == "access") return runAccessStage(request, folder);
    if (stage == "translate") return runTranslateStage(request, folder);
    return stage == "front" ? runFrontStage(request, folder) : runNativeStage(request, folder);
  } catch (const Refusal& refusal) {
    return {.error = refusal.what()};
  }
}

}  // namespace
}  // namespace heddle::compiler

int main(int argc, char** argv) try {
  const llvm::InitLLVM printStackOnCrash(argc, argv);
  if (argc > 2 && std::string_view(argv[1]) == "launch")
    return heddle::compiler::launchCompiler(llvm::ArrayRef(argv, argc).drop_front(2));
  if (argc != 3) {
    llvm::errs() << "This program is a part of Heddle's library. To compile a kernel, use the heddle command.\n";
    return 2;
  }
  heddle::compiler::writeReply(argv[2], heddle::compiler::answer(argv[1], argv[2]));
  return 0;
} catch (const std::exception& problem) {
  llvm::errs() << problem.what() << "\n";
  return 1;
}
