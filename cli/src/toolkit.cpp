#include "toolkit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <heddle/detail/toolchain.hpp>
#include <heddle/error.hpp>
#include <heddle/profile.hpp>
#include <map>

#include "commands.hpp"
#include "os/process.hpp"
#include "terminal.hpp"

namespace heddle::cli {
namespace {

using dropin::defaultArchitecture;

// They agree with the runtime's headers.
constexpr const char* cudaRelease = "12.9";
constexpr const char* hipRelease = "6.2.0";

constexpr const char* ownName = "heddle " HEDDLE_VERSION;

std::string toolkitRoot() { return detail::resourceFolder(); }

std::string hipConfiguration(const Words& words) {
  const std::map<std::pair<std::string, std::string>, std::string> answers{
      {{"-R", "--rocmpath"}, toolkitRoot()},
      {{"-p", "--path"}, toolkitRoot()},
      {{"-l", "--hipclangpath"}, toolkitRoot() + "/bin"},
      {{"-P", "--platform"}, "amd"},
      {{"-c", "--compiler"}, "clang"},
      {{"-r", "--runtime"}, "rocclr"},
      {{"-v", "--version"}, hipRelease},
      {{"-C", "--cpp_config"}, fmt::format("-D__HIP_PLATFORM_AMD__= -I{}/include", toolkitRoot())}};
  for (const auto& [names, answer] : answers) {
    if (words == Words{names.first} || words == Words{names.second}) return answer;
  }
  throw Error(
      "this hipconfig takes one of --rocmpath, --path, --hipclangpath, --platform, --compiler, --runtime, "
      "--version and --cpp_config");
}

std::map<std::string, std::string> toolkitVariables() {
  const std::string root = toolkitRoot();
  std::map<std::string, std::string> variables{
      {"CUDACXX", root + "/bin/nvcc"}, {"HIPCXX", root + "/bin/amdclang++"}, {"HIP_PLATFORM", "amd"}};
  for (const char* name :
       {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT", "HIP_PATH", "ROCM_PATH", "ROCM_HOME"})
    variables[name] = root;
  for (const auto& [name, first] : {std::pair{"PATH", root + "/bin"}, {"CMAKE_PREFIX_PATH", root}}) {
    const std::string others = os::environmentVariable(name);
    variables[name] = others.empty() ? first : fmt::format("{}:{}", first, others);
  }
  return variables;
}

}  // namespace

std::optional<std::string> answerAs(std::string_view tool, const Words& words) {
  if (tool == "hipconfig") return hipConfiguration(words);
  if (tool == "__nvcc_device_query") return defaultArchitecture(false).substr(std::string_view("sm_").size());
  if (tool == "rocm_agent_enumerator" || tool == "amdgpu-arch") return defaultArchitecture(true) + "\n";
  const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
  if (tool == "nvcc" && (has("--version") || has("-V"))) {
    // Build systems know the compiler and its release by these words.
    return fmt::format(
        "{0}, in place of nvcc: NVIDIA (R) Cuda compiler driver\n"
        "Cuda compilation tools, release {1}, V{1}.0\n",
        ownName, cudaRelease);
  }
  if (has("--version")) return fmt::format("HIP version: {}\n{}, with clang version 19\n", hipRelease, ownName);
  return std::nullopt;
}

std::string nvccSettings() {
  const std::string libraries = fmt::format(R"("-L{}/lib")", toolkitRoot());
  return fmt::format(
      "#$ TOP={0}\n#$ INCLUDES=\"-I{0}/include\"\n#$ LIBRARIES={1}\n#$ -arch compute_{2}\n"
      "#$ \"{0}/bin/nvcc\" {1} -lcudadevrt -lcudart_static\n",
      toolkitRoot(), libraries, defaultArchitecture(false).substr(std::string_view("sm_").size()));
}

int envCommand(const std::vector<std::string>& command) {
  for (const auto& [name, value] : toolkitVariables()) {
    if (command.empty()) fmt::print(answerStream(), "export {}={}\n", name, quotedForShell(value));
    setenv(name.c_str(), value.c_str(), 1);
  }
  if (!command.empty()) os::become(command);
  return allIsWell;
}

}  // namespace heddle::cli
