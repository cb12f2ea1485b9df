#include "commands.hpp"
#include "report.hpp"

namespace heddle::cli {

int runCommand(const LaunchOptions& options) {
  const std::vector<Device> devices = devicesOf(options);
  if (devices.size() > 1) throw Error("a run has one device; name only one with --device");
  Workload workload(options, devices.front(), printToStandardError);
  Report report(options, workload);
  report.runAndInspect();
  if (options.json) printJson(report.json());
  return report.failed() ? foundError : allIsWell;
}

}  // namespace heddle::cli
