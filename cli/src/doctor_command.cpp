// `heddle doctor`: tries each thing that Heddle needs, and says how to get what is missing.

#include <dlfcn.h>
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
  std::function<std::string()> attempt;  ///< Says where it is, if that is of use. Throws if it is missing.
  bool needsCompiler = false;
};

std::string tryProgram(const std::string& program) {
  const os::TemporaryFolder folder;
  if (os::waitFor(os::start({program, "--version"}, {.log = folder.path() / "log"})) != 0)
    throw Error(fmt::format("`{} --version` fails: {}", program, os::readFile(folder.path() / "log")));
  return program.starts_with('/') ? program : "";
}

std::string loadOpenCl() {
  if (dlopen("libOpenCL.so.1", RTLD_LAZY) == nullptr) throw Error(dlerror());
  return "";
}

std::string installing(std::string_view fromApt, std::string_view fromConda) {
  return fmt::format("apt install {}, or conda install -c conda-forge {}", fromApt, fromConda);
}

std::function<std::string()> running(const std::string& source, Language language) {
  return [=] {
    const Device device = emulator();
    const Kernel kernel = device.build(Program::fromSource(source, language).strictly()).kernel("trial");
    device.createQueue().launch(kernel, {.checks = CheckOptions{}}).wait();
    return std::string();
  };
}

std::string writeToCache() {
  std::filesystem::create_directories(os::cacheFolder());
  if (access(os::cacheFolder().c_str(), W_OK) != 0) throw Error(os::cacheFolder().string() + " is not writable");
  return os::cacheFolder();
}

std::vector<Requirement> requirements() {
  const std::string cuda = "__global__ void trial() {}";
  const std::string reinstall = "install Heddle again";
  const std::string forClang = os::environmentVariable("HEDDLE_CLANG").empty()
                                   ? installing("clang-19", "clangxx=19 gxx=14")
                                   : "correct HEDDLE_CLANG, or unset it";
  return {
      {"Clang 19", "", forClang, [] { return tryProgram(detail::clangPath()); }},
      {"ld", "", installing("binutils", "binutils"), [] { return tryProgram(detail::binaryTool("ld")); }, true},
      {"OpenCL C kernels", "", reinstall, running("kernel void trial() {}", Language::OpenCL), true},
      {"CUDA and HIP kernels", "", reinstall, running("#include <cmath>\n" + cuda, Language::Cuda), true},
      {"Thrust, CUB and libcu++", "programs that include them",
       installing("libthrust-dev libcub-dev libcu++-dev", "cccl"),
       running("#include <thrust/version.h>\n#include <cub/version.cuh>\n#include <cuda/std/cstddef>\n" + cuda,
               Language::Cuda),
       true},
      {"The OpenCL loader", "OpenCL programs under `heddle exec`", installing("ocl-icd-libopencl1", "ocl-icd"),
       loadOpenCl},
      {"The kernel cache", "compiling each kernel only once", "set HEDDLE_CACHE to a writable folder", writeToCache},
      {"gdb", "`heddle debug` and --break", installing("gdb", "gdb"), [] { return tryProgram("gdb"); }},
      {"CMake", "building CMake projects under `heddle env`", installing("cmake", "cmake"),
       [] { return tryProgram("cmake"); }}};
}

}  // namespace

int doctorCommand() {
  int status = 0;
  for (const auto& [name, neededFor, remedy, attempt, needsCompiler] : requirements()) {
    if (needsCompiler && status != 0) {
      fmt::print("untried  {}\n", name);
      continue;
    }
    try {
      const std::string place = attempt();
      fmt::print("found    {}{}{}\n", name, place.empty() ? "" : ": ", place);
    } catch (const std::exception& problem) {
      const std::string_view cause = problem.what();
      fmt::print("missing  {}: {}\n  It is needed for {}.\n  help: {}\n", name, cause.substr(0, cause.find('\n')),
                 neededFor.empty() ? "running kernels" : neededFor, remedy);
      if (neededFor.empty()) status = 1;
    }
  }
  for (const Device& device : devices()) fmt::print("found    device {}: {}\n", device.info().id, device.info().name);
  for (const auto& [backend, reason] : unavailableBackends()) {
    fmt::print(
        "missing  {} devices\n  They are needed only to compare with a GPU, or to time one. `heddle devices` says what "
        "was tried.\n  help: {}\n",
        backend,
        backend == "opencl" ? "install your GPU's OpenCL driver; or, for one that runs on the CPU, " +
                                  installing("pocl-opencl-icd", "pocl-cpu")
                            : "install NVIDIA's driver and NVRTC, or AMD's ROCm");
  }
  return status;
}

}  // namespace heddle::cli
