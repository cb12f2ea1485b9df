#include "toolchain/compiler_driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include <atomic>
#include <mutex>
#include "compiler_process.hpp"
#include "heddle/detail/toolchain.hpp"
#include "heddle/error.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "toolchain/kernel_cache.hpp"

namespace heddle::toolchain {
namespace {

namespace fs = std::filesystem;

/// Changes with the contents of any program or file that takes part in a compile. The folders count too, since results
/// name the headers in them.
const std::string& compilerIdentity() {
  static const std::string& identity = *[] {
    std::string text = detail::resourceFolder().native() + clangInstallation().prefix().native();
    for (const fs::path& tool : {compilerPath(), detail::resourceFolder() / "builtins.bc", detail::clangPath()}) {
      try {
        text += contentHash(os::MappedFile(tool).bytes());
      } catch (const Error& problem) {
        throw Error(fmt::format("compiling a kernel needs a file of Heddle's or Clang's: {}", problem.what()));
      }
    }
    // Clang's program is a stub for these libraries. Their first page has the build id, which is a hash of the rest.
    for (const char* library : {"lib/libLLVM.so.19.1", "lib/libclang-cpp.so.19.1"}) {
      std::array<char, 4096> page{};
      std::ifstream(clangInstallation().prefix() / library, std::ios::binary).read(page.data(), page.size());
      text += contentHash({page.data(), page.size()});
    }
    return new std::string(text);
  }();
  return identity;
}

/// The same with the CPU.
const std::string& toolchainIdentity() {
  static const std::string& identity = *[] {
    std::string text = compilerIdentity();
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

/// Returns the stage's reply, encoded. `context` is whatever else the result depends on.
std::string compileEncoded(const std::string& stage, const std::string& request, const std::string& input,
                           const std::string& context, const std::function<void(Artifact&)>& use,
                           const Patience& patience) {
  const std::string key =
      contentHash(fmt::format("{}\n{}\n{}\n{}\n{}{}", toolchainIdentity(), stage, context,
                              os::environmentVariable("HEDDLE_VERIFY_IR"), request, contentHash(input)));
  const KernelCache cache;
  // Only a compile that really runs can dump its IR.
  if (std::optional<Artifact> cached =
          os::environmentVariable("HEDDLE_DUMP_IR").empty() ? cache.find(key) : std::nullopt) {
    use(*cached);
    return std::move(cached->description);
  }

  if (patience.takesOnlyCached) return protocol::encode(protocol::NativeReply{.isSlowToCompile = true});
  const std::unique_ptr<CompilerProcess> compiler = CompilerProcess::take(stage);
  protocol::Reply reply = compiler->ask(request, input, patience.stop);
  Artifact artifact{.bytes = os::readFile(compiler->folder() / "output")};
  artifact.file = compiler->folder() / contentHash(artifact.bytes);
  fs::rename(compiler->folder() / "output", artifact.file);
  artifact.description = reply.result;

  // A header that was saved during the compile may not be the one that was read.
  const fs::file_time_type start = fs::last_write_time(compiler->folder() / "request");
  const fs::file_time_type end = fs::last_write_time(compiler->folder() / "reply");
  const bool raced = std::ranges::any_of(reply.dependencies, [&](const std::string& path) {
    std::error_code absent;
    const fs::file_time_type saved = fs::last_write_time(path, absent);
    return saved > start && saved <= end;
  });
  if (!raced && reply.isCacheable) cache.store(key, artifact, reply.dependencies);
  use(artifact);
  return std::move(reply.result);
}

/// Each is a key of `offerKeyOf`, the length of a description in as many digits, that description, and its bitcode.
struct Offers {
  std::mutex mutex;
  std::vector<std::string> saved;
  std::atomic<bool> takesEveryForm = false;
};

Offers& offers() {
  static Offers& all = *new Offers;
  return all;
}

std::string offerKeyOf(const protocol::FrontRequest& request) {
  return contentHash(compilerIdentity() + protocol::encode(request));
}

std::optional<NormalForm> findOffer(const protocol::FrontRequest& request) {
  const std::scoped_lock lock(offers().mutex);
  if (offers().saved.empty() || !os::environmentVariable("HEDDLE_DUMP_IR").empty()) return std::nullopt;
  const std::string key = offerKeyOf(request);
  for (const std::string_view saved : offers().saved) {
    if (!saved.starts_with(key)) continue;
    const std::size_t length = std::stoull(std::string(saved.substr(key.size(), key.size())));
    return NormalForm{protocol::decode<protocol::FrontReply>(saved.substr(2 * key.size(), length)),
                      std::string(saved.substr(2 * key.size() + length))};
  }
  return std::nullopt;
}

template <class Result, class Request>
Result compile(
    const std::string& stage, const Request& request, const std::string& input, const std::string& context = "",
    const std::function<void(Artifact&)>& use = [](Artifact&) {}, const Patience& patience = {}) {
  return protocol::decode<Result>(compileEncoded(stage, protocol::encode(request), input, context, use, patience));
}

}  // namespace

CompileError compileError(const std::string& message, protocol::Cause cause) {
  constexpr std::array codes{ErrorCode::Other, ErrorCode::Diagnostics, ErrorCode::UndefinedSymbol,
                             ErrorCode::BuildOption};
  return {message, codes.at(static_cast<std::size_t>(cause))};
}

std::string saveNormalForm(const protocol::FrontRequest& request, const NormalForm& form) {
  const std::string key = offerKeyOf(request);
  const std::string description = protocol::encode(form.description);
  return fmt::format("{}{:0{}}{}{}", key, description.size(), key.size(), description, form.bitcode);
}

void offerNormalForm(std::string saved) {
  const std::scoped_lock lock(offers().mutex);
  if (!saved.empty()) offers().saved.push_back(std::move(saved));
}

void keepNormalForms() { offers().takesEveryForm = true; }

NormalForm compileToNormalForm(const protocol::FrontRequest& request) {
  if (std::optional<NormalForm> offered = findOffer(request)) return std::move(*offered);
  // Relative paths start at the working folder, and Clang reads these variables.
  std::string context = fs::current_path();
  for (const char* variable : protocol::includeVariables) context += "\n" + os::environmentVariable(variable);
  NormalForm form;
  form.description = compile<protocol::FrontReply>(
      "front", request, "", context, [&](Artifact& artifact) { form.bitcode = std::move(artifact.bytes); });
  if (offers().takesEveryForm) offerNormalForm(saveNormalForm(request, form));
  return form;
}

std::vector<protocol::ParameterAccess> analyseAccesses(const protocol::AccessRequest& request,
                                                       const std::string& bitcode) {
  return compile<std::vector<protocol::ParameterAccess>>("access", request, bitcode);
}

Translation translate(const protocol::TranslateRequest& request, const std::string& bitcode) {
  Translation translation;
  translation.description = compile<protocol::TranslateReply>(
      "translate", request, bitcode, "", [&](Artifact& artifact) { translation.text = std::move(artifact.bytes); });
  return translation;
}

protocol::NativeReply compileToNative(protocol::NativeRequest request, const std::string& bitcode,
                                      const std::function<void(Artifact&)>& load, const Patience& patience) {
  request.target.cpu = os::environmentVariable("HEDDLE_CPU");
  return compile<protocol::NativeReply>("native", request, bitcode, "", load, patience);
}

std::vector<protocol::SourceLocation> locateInSource(const protocol::LocateRequest& request,
                                                     const std::string& sharedObject) {
  return compile<std::vector<protocol::SourceLocation>>("locate", request, sharedObject);
}

protocol::HostLines locateInHostCode(const protocol::HostLinesRequest& request) {
  return protocol::decode<protocol::HostLines>(
      CompilerProcess("host-lines").ask(protocol::encode(request), "", {}).result);
}

}  // namespace heddle::toolchain
