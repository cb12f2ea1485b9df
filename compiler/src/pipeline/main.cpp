// The library runs `heddle-compiler STAGE FOLDER`: see compiler_protocol.hpp. A build runs `heddle-compiler launch
// COMMAND`, and a developer `heddle-compiler opt`.

#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/raw_ostream.h>

#include <sys/resource.h>
#include <unistd.h>

#include <iostream>
#include <string_view>

#include "common/tools.hpp"
#include "pipeline/stages.hpp"
#include "pipeline/watchdog.hpp"

namespace heddle::compiler {
namespace {

protocol::Reply runStage(std::string_view stage, const std::filesystem::path& folder) try {
  using namespace protocol;
  const std::string request = readFile(folder / "request");
  startWatchdog(folder, stage == "native" && decode<NativeRequest>(request).variant.vector);
  if (stage == "front") return runFrontStage(decode<FrontRequest>(request), folder);
  if (stage == "native") return runNativeStage(decode<NativeRequest>(request), folder);
  if (stage == "translate") return runTranslateStage(decode<TranslateRequest>(request), folder);
  if (stage == "access") return runAccessStage(decode<AccessRequest>(request), folder);
  if (stage == "locate") return runLocateStage(decode<LocateRequest>(request), folder);
  if (stage == "host-lines") return runHostLinesStage(decode<HostLinesRequest>(request));
  throw Refusal("there is no stage '" + std::string(stage) + "'");
} catch (const Refusal& refusal) {
  return {.error = refusal.what(), .cause = refusal.cause()};
}

/// LLVM's analyses recurse along chains of values, and unrolled kernels have long ones.
void allowDeepStack() {
  constexpr rlim_t bytes = 120 << 20;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(bytes, limit.rlim_max));
  setrlimit(RLIMIT_STACK, &limit);
}

/// The library may start this process before it has a request. It ends the input when it has one, or never will.
void serve(std::string_view stage, const std::filesystem::path& folder) {
  allowDeepStack();
  // With a process group of its own it outlasts a Ctrl-C, and can clear up. One signal also ends it and its Clang.
  setpgid(0, 0);
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  if (std::filesystem::exists(folder / "request")) return writeReply(folder, runStage(stage, folder));
  for (const char* file : {"log", "input", "output"}) std::filesystem::remove(folder / file);
  std::filesystem::remove(folder);
}

}  // namespace
}  // namespace heddle::compiler

int main(int argc, char** argv) try {
  const llvm::InitLLVM printStackOnCrash(argc, argv);
  if (argc > 2 && std::string_view(argv[1]) == "launch")
    return heddle::compiler::launchCompiler(llvm::ArrayRef(argv, argc).drop_front(2));
  if (argc > 1 && std::string_view(argv[1]) == "opt")
    return heddle::compiler::runOpt(llvm::ArrayRef(argv, argc).drop_front());
  if (argc != 3) {
    llvm::errs() << "This program is a part of Heddle's library. To compile a kernel, use the heddle command.\n";
    return 2;
  }
  heddle::compiler::serve(argv[1], argv[2]);
  // LLVM's static destructors would only keep the library waiting.
  std::_Exit(0);
} catch (const std::exception& problem) {
  llvm::errs() << problem.what() << "\n";
  return 1;
}
