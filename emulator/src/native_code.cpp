#include "native_code.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <mutex>

#include "heddle/error.hpp"
#include "kernel_abi.hpp"
#include "run/debugger_view.hpp"
#include "run/fiber.hpp"
#include "toolchain/compiler_driver.hpp"

namespace heddle::emulation {

NativeCode::NativeCode(const protocol::NativeRequest& request, const std::string& bitcode,
                       const toolchain::Patience& patience)
    : isVectorized_(request.variant.vector.has_value()) {
  description_ = toolchain::compileToNative(
      request, bitcode,
      [&](toolchain::Artifact& artifact) {
        file_ = std::move(artifact.bytes);
        if (file_.empty()) return;
        void* handle = dlopen(artifact.file.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (handle == nullptr)
          throw Error(fmt::format(
              "cannot load a compiled kernel: {}; HEDDLE_CACHE and TMPDIR must allow programs to run", dlerror()));
        library_.reset(handle, dlclose);
      },
      patience);
  if (!description_.declinedFor.empty() || description_.isSlowToCompile) return;
  entry_ = dlsym(library_.get(), abi::entrySymbol);
  checkTable_ = static_cast<const abi::CheckTable*>(dlsym(library_.get(), abi::checkTableSymbol));

  // Another device may have loaded the same file, and be running it now.
  static std::mutex importing;
  const std::scoped_lock lock(importing);
  auto* imports = static_cast<abi::Imports*>(dlsym(library_.get(), abi::importsSymbol));
  if (imports->currentWorkItem == nullptr) *imports = {currentWorkItem, &DebuggerView::shared()};
}

}  // namespace heddle::emulation
