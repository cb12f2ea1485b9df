#include "gpu_timeout.hpp"

#include <fmt/format.h>

#include <future>

#include "process.hpp"
#include "report.hpp"

namespace heddle::cli {

Outcome runWithinTimeout(Workload& workload, const std::function<void(std::string_view)>& print) {
  const DeviceInfo& device = workload.device().info();
  const std::chrono::nanoseconds timeout = workload.timeout();
  if (timeout.count() == 0 || device.capabilities.stopsAtTimeout) return workload.run(print);
  std::future<Outcome> ended = std::async(std::launch::async, [&] { return workload.run(print); });
  if (ended.wait_for(timeout) == std::future_status::ready) return ended.get();
  const std::string cause =
      fmt::format("the kernel '{}' was still running on {} after {:g} s; the same on the emulator says where",
                  workload.kernelName(), device.id, std::chrono::duration<double>(timeout).count());
  const int status = refuse(cause, answerStream() != stdout);
  std::fflush(answerStream());
  endRunningProgram();
  std::_Exit(status);
}

}  // namespace heddle::cli
