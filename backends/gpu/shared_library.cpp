#include "gpu/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "heddle/error.hpp"
#include "os/process.hpp"

namespace heddle::gpu {

SharedLibrary::SharedLibrary(const char* variable, std::vector<std::string> candidates) {
  if (const std::string named = os::environmentVariable(variable); !named.empty()) candidates = {named};
  std::vector<std::string> reasons;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    path_ = candidate;
    if (handle_ != nullptr) return;
    const std::string reason = dlerror();
    reasons.push_back(reason.starts_with(candidate + ": cannot open") ? candidate : reason);
  }
  throw Error(fmt::format("cannot load {}; {} may name the library", fmt::join(reasons, ", "), variable));
}

bool SharedLibrary::has(const char* name) const { return dlsym(handle_, name) != nullptr; }

void* SharedLibrary::find(const char* name) const {
  if (!has(name)) throw Error(fmt::format("{} has no function {}, so it is too old", path_, name));
  return dlsym(handle_, name);
}

}  // namespace heddle::gpu
