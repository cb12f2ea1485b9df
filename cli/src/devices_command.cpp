#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.hpp"
#include "report.hpp"

namespace heddle::cli {
namespace {

Json describeDevice(const DeviceInfo& device) {
  const Limits& limits = device.limits;
  return {{"id", device.id},
          {"backend", device.backend},
          {"name", device.name},
          {"driver_version", device.driverVersion},
          {"compute_units", device.computeUnits},
          {"global_memory", device.globalMemory},
          {"local_memory", limits.localMemory},
          {"group_size", limits.groupSize},
          {"local_size", limits.localSize},
          {"group_count", limits.groupCount},
          {"subgroup_size", device.hasSubGroups ? limits.subGroupSize : 0}};
}

void print(const DeviceInfo& device) {
  const Limits& limits = device.limits;
  fmt::print("{}: {}\n", device.id, device.name);
  if (!device.driverVersion.empty()) fmt::print("  driver version  {}\n", device.driverVersion);
  fmt::print("  compute units   {}\n", device.computeUnits);
  fmt::print("  global memory   {} MiB\n", device.globalMemory >> 20);
  fmt::print("  local memory    {} KiB\n", limits.localMemory >> 10);
  fmt::print("  group size      {} (at most {})\n", limits.groupSize, fmt::join(limits.localSize, " x "));
  fmt::print("  sub-group size  {}\n", device.hasSubGroups ? std::to_string(limits.subGroupSize) : "none");
}

}  // namespace

int devicesCommand(bool json) {
  Json answer{{"devices", Json::array()}, {"unavailable", Json::array()}, {"failed_drivers", Json::array()}};
  for (const Device& device : devices()) {
    answer["devices"].push_back(describeDevice(device.info()));
    if (!json) print(device.info());
  }
  for (const auto& [backend, reason] : unavailableBackends()) {
    answer["unavailable"].push_back({{"backend", backend}, {"reason", reason}});
    if (!json) fmt::print("{}: unavailable: {}\n", backend, reason);
  }
  for (const auto& [backend, reason] : failedDrivers()) {
    answer["failed_drivers"].push_back({{"backend", backend}, {"reason", reason}});
    // A backend with no device has given this as its reason.
    if (!json && std::ranges::count(unavailableBackends(), backend, &UnavailableBackend::name) == 0)
      fmt::print("{}: {}\n", backend, reason);
  }
  if (json) printJson(answer);
  return allIsWell;
}

}  // namespace heddle::cli
