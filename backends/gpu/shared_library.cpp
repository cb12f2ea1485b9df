#include "gpu/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <link.h>
#include <set>
#include "heddle/error.hpp"
#include "os/process.hpp"

namespace heddle::gpu {

SharedLibrary::SharedLibrary(const char* variable, std::vector<std::string> candidates, const Test& test) {
  if (const std::string named = os::environmentVariable(variable); !named.empty()) candidates = {named};
  std::vector<std::string> missing;
  std::string objections;
  std::set<void*> tried;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
      const std::string reason = dlerror();
      missing.push_back(reason.starts_with(candidate + ": cannot open") ? candidate : reason);
    }
    if (handle_ == nullptr || !tried.insert(handle_).second) continue;
    try {
      if (test) test(*this);
      return;
    } catch (const Error& objection) {
      objections += fmt::format("with {}, {}; ", path().string(), objection.what());
    }
  }
  if (!missing.empty()) objections += fmt::format("cannot load {}; ", fmt::join(missing, ", "));
  throw Error(fmt::format("{}{} may name the library", objections, variable));
}

std::filesystem::path SharedLibrary::path() const {
  const link_map* loaded = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0 ? loaded->l_name : "";
}

bool SharedLibrary::has(const char* name) const { return dlsym(handle_, name) != nullptr; }

void* SharedLibrary::find(const char* name) const {
  if (!has(name)) throw Error(fmt::format("{} has no function {}, so it is too old", path().string(), name));
  return dlsym(handle_, name);
}

}  // namespace heddle::gpu
