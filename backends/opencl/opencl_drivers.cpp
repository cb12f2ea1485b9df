#include "opencl/opencl_drivers.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <set>
#include <sstream>

#include "os/files.hpp"
#include "os/process.hpp"

namespace heddle::gpu {
namespace {

/// Each library, with what lists it, as Debian's loader and Khronos's look for them.
std::vector<std::pair<std::string, std::string>> listedDrivers() {
  namespace fs = std::filesystem;
  std::vector<std::pair<std::string, std::string>> drivers;
  std::istringstream named(os::environmentVariable("OCL_ICD_FILENAMES"));
  for (std::string library; std::getline(named, library, ':');) drivers.emplace_back(library, "OCL_ICD_FILENAMES");

  const std::string usual = os::environmentVariable("OPENCL_VENDOR_PATH");
  const fs::path folder = usual.empty() ? "/etc/OpenCL/vendors" : usual;
  const std::string chosen = os::environmentVariable("OCL_ICD_VENDORS");
  std::error_code absent;
  std::set<fs::path> files(fs::directory_iterator(chosen.empty() ? folder : fs::path(chosen), absent), {});
  if (absent && chosen.ends_with(".icd")) files = {fs::exists(chosen, absent) ? fs::path(chosen) : folder / chosen};
  if (absent && files.empty() && !chosen.empty()) drivers.emplace_back(chosen, "OCL_ICD_VENDORS");
  for (const fs::path& file : files) {
    if (file.extension() == ".icd") drivers.emplace_back(os::lineOf(os::tryReadFile(file).value_or(""), 1), file);
  }
  return drivers;
}

}  // namespace

std::vector<std::string> unloadableOpenClDrivers() {
  std::vector<std::string> failures;
  for (const auto& [library, list] : listedDrivers()) {
    // LD_PRELOAD cannot name a path that has a blank or a colon.
    if (library.empty() || library.find_first_of(" :") != std::string::npos) continue;
    if (dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) continue;
    // Another process tries it. The loader may have passed it over, and two drivers' copies of LLVM can clash.
    const os::TemporaryFolder folder;
    os::waitFor(os::start({"/usr/bin/env", "LD_PRELOAD=" + library, "/bin/true"}, {.log = folder.path() / "log"}));
    if (const std::string log = os::readFile(folder.path() / "log"); !log.empty())
      failures.push_back(fmt::format("the driver that {} lists failed to load: {}", list, os::lineOf(log, 1)));
  }
  return failures;
}

}  // namespace heddle::gpu
