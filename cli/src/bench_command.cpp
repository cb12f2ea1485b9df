#include <fmt/format.h>

#include "tuning.hpp"

namespace heddle::cli {

int benchCommand(const LaunchOptions& given, const BenchOptions& benchOptions) {
  LaunchOptions options = given;
  options.emulator.waitsForCompiler = true;
  BenchSession session(options, benchOptions);
  const std::vector<Device> devices = devicesOf(options);
  Json answer{{"findings", Json::array()}};
  if (isFolderOfCaptures(options)) {
    forEachCapture(options, [&](dropin::SentLaunch launch, const std::string& /*file*/) {
      session.add(std::move(launch), devices);
    });
    if (benchOptions.verifies) requireRulesMatched(options);
    answer["findings"] = session.lastReport["findings"];
  } else {
    const std::size_t configurations = tune(options, benchOptions, devices, session);
    answer = session.lastReport;
    if (!benchOptions.sweeps.empty()) answer["configurations"] = configurations;
    if (!benchOptions.budget.empty())
      printToStandardError(fmt::format("note: the search tried {} of {} configurations\n", session.records.size(),
                                       configurations * devices.size()));
  }
  session.saveSarif();
  const int status = session.conclude(answer, "heddle bench " + options.file);
  if (options.json) printJson(answer);
  return status;
}

}  // namespace heddle::cli
