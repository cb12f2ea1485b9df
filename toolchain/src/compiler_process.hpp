#pragma once

#include <sys/types.h>

#include <memory>
#include <stop_token>
#include <string>

#include "compiler_protocol.hpp"
#include "os/files.hpp"

namespace heddle::toolchain {

std::filesystem::path compilerPath();

/// One run of `heddle-compiler`, in a folder of its own. It starts at once, and waits for its request.
class CompilerProcess {
 public:
  explicit CompilerProcess(const std::string& stage);
  CompilerProcess(const CompilerProcess&) = delete;
  CompilerProcess& operator=(const CompilerProcess&) = delete;
  ~CompilerProcess();

  /// One for the stage: that which was started early, if there is one. If early starts are on, a process for the stage
  /// "front" starts one for "native", since loading LLVM is half of that stage's time for a small kernel.
  static std::unique_ptr<CompilerProcess> take(const std::string& stage);

  /// Call it once. It throws what the compiler refused.
  protocol::Reply ask(const std::string& request, const std::string& input, const std::stop_token& stop);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  os::TemporaryFolder folder_;
  pid_t child_ = 0;  // 0 once it has ended.
  int gate_ = -1;    // Its input. It starts to work when that ends.
};

}  // namespace heddle::toolchain
