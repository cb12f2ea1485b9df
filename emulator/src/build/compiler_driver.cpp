#include "build/compiler_driver.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "build/files.hpp"
#include "build/kernel_cache.hpp"
#include "heddle/error.hpp"

namespace heddle::emulation {
namespace {

namespace fs = std::filesystem;

fs::path compilerPath() { return resourceFolder() / "heddle-compiler"; }

/// Changes with any program or file that takes part in a compile, and with the CPU.
const std::string& toolchainIdentity() {
  static const std::string& identity = *[] {
    std::string text;
    for (const fs::path& tool : {compilerPath(), resourceFolder() / "builtins.bc", fs::path(HEDDLE_CLANG)}) {
      std::error_code problem;
      const std::uintmax_t size = fs::file_size(tool, problem);
      if (problem) throw Error(fmt::format("compiling a kernel needs '{}': {}", tool.string(), problem.message()));
      text += fmt::format("{} {} {}\n", tool.string(), size, fs::last_write_time(tool).time_since_epoch().count());
    }
    std::ifstream cpus("/proc/cpuinfo");
    for (std::string line; std::getline(cpus, line) && !line.empty();) {
      if (line.starts_with("model") || line.starts_with("flags") || line.starts_with("Features") ||
          line.starts_with("CPU ")) {
        text += line;
      }
    }
    return new std::string(text);
  }();
  return identity;
}

class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code problem;
    std::string pattern = fs::temp_directory_path(problem) / "heddle-XXXXXX";
    if (problem || mkdtemp(pattern.data()) == nullptr) {
      throw Error(fmt::format("cannot make a temporary folder for the kernel compiler: {}; check TMPDIR",
                              problem ? problem.message() : std::generic_category().message(errno)));
    }
    path_ = fs::absolute(pattern);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Returns the status as `waitpid` gives it.
int runCompiler(std::string stage, const fs::path& folder) {
  std::string program = compilerPath();
  std::string folderName = folder;
  const std::array<char*, 4> words{program.data(), stage.data(), folderName.data(), nullptr};
  const fs::path log = folder / "log";

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int problem = posix_spawn(&child, program.c_str(), &streams, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (problem != 0)
    throw Error(fmt::format("cannot start '{}': {}", program, std::generic_category().message(problem)));

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

protocol::Reply askCompiler(const std::string& stage, const std::string& request, const std::string& input,
                            const fs::path& folder) {
  if (!writeFile(folder / "request", request) || !writeFile(folder / "input", input)) {
    throw Error(fmt::format("cannot write in '{}': {}", folder.string(), std::generic_category().message(errno)));
  }
  const int status = runCompiler(stage, folder);
  const std::optional<std::string> bytes = readFile(folder / "reply");
  if (status != 0 || !bytes) {
    throw CompileError(
        fmt::format("the kernel compiler {}:\n{}",
                    WIFSIGNALED(status) ? fmt::format("crashed (SIG{})", sigabbrev_np(WTERMSIG(status))) : "failed",
                    readFile(folder / "log").value_or("")));
  }
  auto reply = nlohmann::json::from_cbor(*bytes).get<protocol::Reply>();
  if (!reply.error.empty()) throw CompileError(reply.error);
  return reply;
}

/// `context` is whatever else the result depends on.
nlohmann::json compile(const std::string& stage, const nlohmann::json& request, const std::string& input,
                       const std::string& context, const std::function<void(Artifact&)>& use) {
  std::string requestBytes;
  nlohmann::json::to_cbor(request, requestBytes);
  const std::string key = contentHash(toolchainIdentity() + context + requestBytes + contentHash(input));
  const KernelCache cache;
  if (std::optional<Artifact> cached = cache.find(key)) {
    use(*cached);
    return nlohmann::json::from_cbor(cached->description);
  }

  const ScratchFolder scratch;
  protocol::Reply reply = askCompiler(stage, requestBytes, input, scratch.path());
  Artifact artifact{.bytes = readFile(scratch.path() / "output").value_or("")};
  artifact.file = scratch.path() / contentHash(artifact.bytes);
  fs::rename(scratch.path() / "output", artifact.file);
  nlohmann::json::to_cbor(reply.result, artifact.description);

  // A header that was saved during the compile may not be the one that was read.
  const fs::file_time_type start = fs::last_write_time(scratch.path() / "request");
  const fs::file_time_type end = fs::last_write_time(scratch.path() / "reply");
  const bool raced = std::ranges::any_of(reply.dependencies, [&](const std::string& path) {
    std::error_code absent;
    const fs::file_time_type saved = fs::last_write_time(path, absent);
    return saved > start && saved <= end;
  });
  if (!raced) cache.store(key, artifact, reply.dependencies);
  use(artifact);
  return std::move(reply.result);
}

}  // namespace

const fs::path& resourceFolder() {
  // Never destroyed, since a program's static objects may launch kernels as they end.
  static const fs::path& folder = *[] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&resourceFolder), &library);
    return new fs::path(fs::weakly_canonical(library.dli_fname).parent_path() / "heddle");
  }();
  return folder;
}

NormalForm compileToNormalForm(const protocol::FrontRequest& request) {
  // Relative paths start at the working folder, and Clang reads these variables.
  std::string context = fs::current_path();
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    const char* value = std::getenv(variable);
    context += fmt::format("\n{}", value != nullptr ? value : "");
  }
  NormalForm form;
  compile("front", request, "", context, [&](Artifact& artifact) {
    form.bitcode = std::move(artifact.bytes);
  }).get_to(form.description);
  return form;
}

std::vector<protocol::Access> analyseAccesses(const protocol::NativeRequest& request, const std::string& bitcode) {
  return compile("access", request, bitcode, "access", [](const Artifact&) {});
}

Translation translate(const protocol::TranslateRequest& request, const std::string& bitcode) {
  Translation translation;
  compile("translate", request, bitcode, "translate", [&](Artifact& artifact) {
    translation.text = std::move(artifact.bytes);
  }).get_to(translation.description);
  return translation;
}

protocol::NativeReply compileToNative(protocol::NativeRequest request, const std::string& bitcode,
                                      const std::function<void(const fs::path&)>& load) {
  if (const char* cpu = std::getenv("HEDDLE_CPU")) request.cpu = cpu;
  return compile("native", request, bitcode, "", [&](const Artifact& artifact) { load(artifact.file); });
}

}  // namespace heddle::emulation
