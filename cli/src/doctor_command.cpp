// `heddle doctor`: tries each thing that Heddle needs, and says how to get what is missing.

#include <fmt/format.h>
#include <unistd.h>

#include <heddle/detail/toolchain.hpp>
#include <heddle/error.hpp>

#include "commands.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace heddle::cli {
namespace {

struct Requirement {
  std::string name;
  std::string neededFor;  ///< Empty if no kernel runs without it.
  std::string remedy;
  std::function<void()> attempt;  ///< Throws if it is missing.
};

void tryProgram(const std::string& program) {
  const os::TemporaryFolder folder;
  if (os::waitFor(os::start({program, "--version"}, {.log = folder.path() / "log"})) != 0)
    throw Error(fmt::format("`{} --version` fails: {}", program, os::readFile(folder.path() / "log")));
}

std::string installing(std::string_view fromApt, std::string_view fromConda) {
  return fmt::format("apt install {}, or conda install -c conda-forge {}", fromApt, fromConda);
}

std::function<void()> running(const std::string& source, Language language) {
  return [=] {
    const Device device = emulator();
    const Kernel kernel = device.build(Program::fromSource(source, language).strictly()).kernel("trial");
    device.createQueue().launch(kernel, {.checks = CheckOptions{}}).wait();
  };
}

void writeToCache() {
  std::filesystem::create_directories(os::cacheFolder());
  if (access(os::cacheFolder().c_str(), W_OK) != 0) throw Error(os::cacheFolder().string() + " is not writable");
}

std::vector<Requirement> requirements() {
  const std::string cuda = "__global__ void trial() {}";
  const std::string reinstall = "mend what is missing above, or else install Heddle again";
  return {
      {"Clang 19", "", installing("clang-19", "clangxx=19 gxx=14"), [] { tryProgram(detail::clangPath()); }},
      {"ld", "", installing("binutils", "binutils"), [] { tryProgram(detail::binaryTool("ld")); }},
      {"OpenCL C kernels", "", reinstall, running("kernel void trial() {}", Language::OpenCL)},
      {"CUDA and HIP kernels", "", reinstall, running("#include <cmath>\n" + cuda, Language::Cuda)},
      {"Thrust, CUB and libcu++", "programs that include them",
       installing("libthrust-dev libcub-dev libcu++-dev", "cccl"),
       running("#include <thrust/version.h>\n#include <cub/version.cuh>\n#include <cuda/std/cstddef>\n" + cuda,
               Language::Cuda)},
      {"The kernel cache", "compiling each kernel only once", "set HEDDLE_CACHE to a writable folder", writeToCache},
      {"gdb", "`heddle debug` and --break", installing("gdb", "gdb"), [] { tryProgram("gdb"); }},
      {"CMake", "building CMake projects under `heddle env`", installing("cmake", "cmake"),
       [] { tryProgram("cmake"); }}};
}

}  // namespace

int doctorCommand() {
  int status = 0;
  for (const auto& [name, neededFor, remedy, attempt] : requirements()) {
    try {
      attempt();
      fmt::print("found    {}\n", name);
    } catch (const std::exception& problem) {
      const std::string_view cause = problem.what();
      fmt::print("missing  {}: {}\n  It is needed for {}.\n  help: {}\n", name, cause.substr(0, cause.find('\n')),
                 neededFor.empty() ? "running kernels" : neededFor, remedy);
      if (neededFor.empty()) status = 1;
    }
  }
  for (const Device& device : devices()) fmt::print("found    device {}: {}\n", device.info().id, device.info().name);
  for (const auto& [backend, reason] : unavailableBackends())
    fmt::print("missing  {} devices: {}\n  They are needed only to compare with a GPU, or to time one.\n", backend,
               reason);
  return status;
}

}  // namespace heddle::cli
