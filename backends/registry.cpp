// The list of backends: the built-in ones, and those that register themselves.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "emulator/backend.hpp"
#include "heddle/backend.hpp"
#include "heddle/error.hpp"
#include "hip/hip_backend.hpp"
#include "opencl/opencl_backend.hpp"
#include "os/process.hpp"

namespace heddle {
namespace {

struct Discovery {
  std::string backend;
  std::vector<Device> devices;
  std::string reasonForNone = "it found no device";
  std::vector<std::string> failedDrivers;
};

class Registry {
 public:
  static Registry& instance() {
    // Never destroyed: a driver may be gone at exit, and the objects not returned to it would look leaked.
    static Registry& registry = *new Registry;
    return registry;
  }

  void add(std::unique_ptr<backend::Backend> backend) {
    const std::scoped_lock lock(mutex_);
    const std::string name = backend->name();
    if (std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.backend->name() == name; })) {
      throw Error(fmt::format("a backend named '{}' is already registered", name));
    }
    entries_.push_back({std::move(backend)});
  }

  std::vector<std::string> names() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> all(entries_.size());
    std::ranges::transform(entries_, all.begin(), [](const Entry& entry) { return entry.backend->name(); });
    return all;
  }

  /// Asks only the backend named, or all if none is, since loading a driver is slow.
  std::vector<Discovery> discover(std::string_view only = "") {
    const std::scoped_lock lock(mutex_);
    std::vector<Discovery> discoveries;
    for (Entry& entry : entries_) {
      if (!only.empty() && entry.backend->name() != only) continue;
      if (!entry.discovery) entry.discovery = ask(*entry.backend);
      discoveries.push_back(*entry.discovery);
    }
    return discoveries;
  }

 private:
  struct Entry {
    std::unique_ptr<backend::Backend> backend;
    std::optional<Discovery> discovery;
  };

  Registry() {
    add(emulation::makeBackend());
    add(gpu::makeOpenClBackend());
    add(gpu::makeHipBackend());
  }

  static Discovery ask(backend::Backend& backend) {
    Discovery discovery{backend.name()};
    try {
      for (const auto& device : backend.discover()) discovery.devices.emplace_back(device);
    } catch (const Error& problem) {
      discovery.reasonForNone = problem.what();
    }
    discovery.failedDrivers = backend.failedDrivers();
    if (discovery.devices.empty() && !discovery.failedDrivers.empty())
      discovery.reasonForNone = fmt::to_string(fmt::join(discovery.failedDrivers, "; "));
    return discovery;
  }

  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace

void backend::registerBackend(std::unique_ptr<Backend> backend) { Registry::instance().add(std::move(backend)); }

std::vector<std::string> backend::registeredBackends() { return Registry::instance().names(); }

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const Discovery& found : Registry::instance().discover()) {
    all.insert(all.end(), found.devices.begin(), found.devices.end());
  }
  return all;
}

std::vector<UnavailableBackend> unavailableBackends() {
  std::vector<UnavailableBackend> unavailable;
  for (const Discovery& found : Registry::instance().discover()) {
    if (found.devices.empty()) unavailable.push_back({found.backend, found.reasonForNone});
  }
  return unavailable;
}

std::vector<UnavailableBackend> failedDrivers() {
  std::vector<UnavailableBackend> failed;
  for (const Discovery& found : Registry::instance().discover()) {
    for (const std::string& reason : found.failedDrivers) failed.push_back({found.backend, reason});
  }
  return failed;
}

Device findDevice(std::string_view id) {
  for (const Discovery& found : Registry::instance().discover(id.substr(0, id.find(':')))) {
    if (found.devices.empty()) throw Error(fmt::format("there is no device '{}': {}", id, found.reasonForNone));
    for (std::size_t index = 0; index < found.devices.size(); ++index) {
      if (id == found.backend || id == fmt::format("{}:{}", found.backend, index)) return found.devices[index];
    }
  }
  std::vector<std::string> ids;
  for (const Device& device : devices()) ids.push_back(device.info().id);
  std::string failures;
  for (const UnavailableBackend& driver : failedDrivers()) failures += "; " + driver.reason;
  throw Error(fmt::format("there is no device '{}'; the devices are: {}{}", id, fmt::join(ids, ", "), failures));
}

Device emulator(const EmulatorOptions& options) { return Device(emulation::makeDevice(options)); }

Device defaultDevice() {
  const std::string named = os::environmentVariable("HEDDLE_DEVICE");
  return findDevice(named.empty() ? "emulator" : named);
}

}  // namespace heddle
