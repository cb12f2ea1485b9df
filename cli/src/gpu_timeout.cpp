#include "gpu_timeout.hpp"

#include <fmt/format.h>

#include <future>

#include "report.hpp"

namespace heddle::cli {

void runOrExit(const std::function<void()>& launch, std::chrono::nanoseconds timeout, const std::string& device) {
  std::future<void> ended = std::async(std::launch::async, launch);
  if (ended.wait_for(timeout) == std::future_status::ready) return ended.get();
  const std::string cause =
      fmt::format("the kernel was still running on {} after {:g} s; the same on the emulator says where", device,
                  std::chrono::duration<double>(timeout).count());
  const int status = refuse(cause, answerStream() != stdout);
  std::fflush(answerStream());
  std::_Exit(status);
}

}  // namespace heddle::cli
