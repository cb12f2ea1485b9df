#include "build/compiler_driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "build/kernel_cache.hpp"
#include "heddle/error.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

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

protocol::Reply askCompiler(const std::string& stage, const std::string& request, const std::string& input,
                            const fs::path& folder) {
  os::saveFile(folder / "input", {input});
  os::saveFile(folder / "output", {});
  os::saveFile(folder / "request", {request});
  const pid_t compiler = os::start({compilerPath(), stage, folder}, {.log = folder / "log"});
  const int status = os::waitFor(compiler);
  if (WIFSIGNALED(status)) kill(-compiler, SIGKILL);  // Its Clang may have outlived it.
  const std::optional<std::string> bytes = os::tryReadFile(folder / "reply");
  // The compiler ends itself by SIGKILL when its time is up.
  if (!bytes || (status != 0 && WTERMSIG(status) != SIGKILL)) {
    if (fs::space(folder).available == 0)
      throw Error(fmt::format("the disk of '{}' is full; make room, or set TMPDIR", folder.parent_path().string()));
    throw CompileError(
        fmt::format("the kernel compiler {}:\n{}",
                    WIFSIGNALED(status) ? fmt::format("crashed (SIG{})", sigabbrev_np(WTERMSIG(status))) : "failed",
                    os::tryReadFile(folder / "log").value_or("")));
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

  const os::TemporaryFolder scratch;
  protocol::Reply reply = askCompiler(stage, requestBytes, input, scratch.path());
  Artifact artifact{.bytes = os::readFile(scratch.path() / "output")};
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
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    context += "\n" + os::environmentVariable(variable);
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
                                      const std::function<void(Artifact&)>& load) {
  request.cpu = os::environmentVariable("HEDDLE_CPU");
  // Vector code that was given up for its time may be made with more.
  const std::string seconds = request.isForVectors ? os::environmentVariable("HEDDLE_COMPILE_SECONDS") : "";
  return compile("native", request, bitcode, seconds, load);
}

std::vector<protocol::SourcePlace> locateInSource(const protocol::LocateRequest& request,
                                                  const std::string& sharedObject) {
  return compile("locate", request, sharedObject, "locate", [](const Artifact&) {});
}

}  // namespace heddle::emulation
