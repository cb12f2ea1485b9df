#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <span>
#include "heddle/buffer.hpp"
#include "heddle/module.hpp"
#include "heddle/program.hpp"
#include "heddle/queue.hpp"
#include "heddle/range.hpp"

#pragma GCC visibility push(default)

namespace heddle {

namespace detail {
class CommandOrder;
}

struct EmulatorOptions;
struct HostKernel;

/// What a device can do beyond running kernels. The emulator has all of it, and a GPU none.
struct Capabilities {
  bool checks = false;          ///< It takes `Launch::checks`.
  bool countsWork = false;      ///< It heeds `Launch::countsWork`.
  bool debugs = false;          ///< gdb can step through its kernels.
  bool stopsAtTimeout = false;  ///< It can end a launch that runs too long, and stay usable.
  bool isReference = false;     ///< Its results are those that other devices are compared with.
  bool analyzes = false;        ///< It takes `Launch::analysis`.
};

/// What a device is. Where its limits depend on a kernel's language, `KernelInfo::limits` has those that apply.
struct DeviceInfo {
  std::string id;       ///< What `findDevice` takes, such as "emulator".
  std::string backend;  ///< The name of its backend.
  std::string name;
  unsigned computeUnits = 0;
  std::uint64_t globalMemory = 0;  ///< In bytes.
  Limits limits;
  Capabilities capabilities{};
  bool hasSubGroups = true;     ///< If not, `Limits::subGroupSize` is only what its kernels are told.
  std::string driverVersion{};  ///< As an OpenCL driver gives it. Empty for the other backends.
};

/// A handle to a device. Threads may share it.
class Device {
 public:
  /// For backends. Others call `devices`, `findDevice` or `emulator`.
  explicit Device(std::shared_ptr<backend::Device> device) : device_(std::move(device)) {}

  /// Its names and limits.
  [[nodiscard]] const DeviceInfo& info() const;

  /// Memory that nobody has written yet. Messages call it by `label`.
  [[nodiscard]] Buffer allocate(std::size_t bytes, const std::string& label = "") const;

  /// Host memory that the device copies to and from directly: faster, and without holding up the call.
  [[nodiscard]] std::shared_ptr<std::byte[]> allocatePinned(std::size_t bytes) const;

  /// A buffer that is these bytes of the host's, which must outlive it. Throws `Error` unless the device is an
  /// emulator.
  [[nodiscard]] Buffer adopt(std::span<std::byte> bytes) const;

  /// Whether the address is in a live allocation, even one that a kernel made. Only an emulator can tell.
  [[nodiscard]] bool holds(std::uint64_t address) const;

  /// For a front that orders commands by rules of its own. Null unless the device is an emulator.
  [[nodiscard]] detail::CommandOrder* commandOrder() const;

  /// The same hardware as a device of its own, whose kernels fuse nothing, and round each division and square root
  /// correctly, as the emulator's do.
  [[nodiscard]] Device exact() const;

  /// A new device of the same kind with these settings, or this one if it has none to set.
  [[nodiscard]] Device configured(const EmulatorOptions& options) const;

  /// A new queue, independent of the others.
  [[nodiscard]] Queue createQueue() const;

  /// Throws `CompileError` with the compiler's log.
  [[nodiscard]] Module build(const Program& program) const;

  /// Makes a C++ kernel ready to launch.
  [[nodiscard]] Kernel build(const HostKernel& kernel) const;

  /// Whether both are handles to one device.
  bool operator==(const Device&) const = default;

 private:
  std::shared_ptr<backend::Device> device_;
};

/// A backend that has no device to offer, and why.
struct UnavailableBackend {
  std::string name;
  std::string reason;
};

/// Every device of every backend, the emulator first.
std::vector<Device> devices();

/// The backends that `devices()` found nothing in.
std::vector<UnavailableBackend> unavailableBackends();

/// The drivers that the system lists and that failed to load, each under its backend's name, even if that has devices.
std::vector<UnavailableBackend> failedDrivers();

/// By "backend:index", or by "backend" for its first device. Throws `Error`, listing those that exist.
Device findDevice(std::string_view id);

/// The device that the environment variable HEDDLE_DEVICE names, or else the emulator.
Device defaultDevice();

}  // namespace heddle

#pragma GCC visibility pop
