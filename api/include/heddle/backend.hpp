#pragma once

// The dispatch interface: what a device implements. Launches and transfers are validated above it, once.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "heddle/device.hpp"

#pragma GCC visibility push(default)

namespace heddle::backend {

/// One allocation. Destroying it frees the memory.
class Memory {
 public:
  virtual ~Memory() = default;

  /// In bytes.
  [[nodiscard]] virtual std::size_t size() const = 0;

  /// The device's own address, stable for the allocation's life.
  [[nodiscard]] virtual std::uint64_t address() const = 0;

  /// As `Buffer::unwrittenBytes`, for that part of it.
  [[nodiscard]] virtual std::vector<ByteRun> unwrittenBytes(std::size_t /*offset*/, std::size_t /*size*/) { return {}; }

  /// The same, but only for whole elements that no finding has named yet. Padding is never a whole element.
  [[nodiscard]] virtual std::vector<ByteRun> unwrittenElements(std::size_t /*offset*/, std::size_t /*size*/) {
    return {};
  }

  // The rest is for memory that the host can reach by its address, as the emulator's is. By default it does nothing.

  /// Is called at most once, from the signal handler on the thread that touched the byte at this offset. The pages are
  /// open by then, and the access goes on afterwards.
  using HostAccessHandler = std::function<void(std::size_t offset)>;

  /// Closes the pages to the host. The device opens them for its own commands.
  virtual void protect(const HostAccessHandler& /*onAccess*/) {}

  /// Frees the contents, and closes the pages to kernels too. The addresses stay reserved as long as this object lives,
  /// so that a stale pointer leads to no other allocation. No command may use it again.
  virtual void revoke(const HostAccessHandler& /*onAccess*/) {}

  /// Protected pages stay open while the result lives, which spares a series of small commands from opening them.
  [[nodiscard]] virtual std::shared_ptr<void> keepOpen() { return nullptr; }

  /// Marks all of the memory as written, since the host may have written it through its address.
  virtual void assumeWritten() {}

  /// The same for these bytes alone.
  virtual void markWritten(ByteRun /*bytes*/) {}

  /// For a pool allocator: makes these bytes an unwritten object of their own for the checks, or a freed one.
  virtual void markPiece(ByteRun /*piece*/, bool /*isLive*/) {}
};

/// One command of a queue.
class Event {
 public:
  virtual ~Event() = default;

  /// Blocks until the command has ended. The result lives as long as the event.
  virtual const Outcome& wait() = 0;

  /// The same for the library's own use: the checks do not take it for a wait of the program's.
  virtual const Outcome& peek() { return wait(); }
};

/// For a command that has ended by the time its call returns.
class EndedEvent : public Event {
 public:
  /// `wait` gives this outcome.
  explicit EndedEvent(Outcome outcome) : outcome_(std::move(outcome)) {}
  const Outcome& wait() override { return outcome_; }

 private:
  Outcome outcome_;
};

/// A kernel, which keeps alive whatever it needs of its module.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// What launches are validated against.
  [[nodiscard]] virtual const KernelInfo& info() const = 0;

  /// Compiles what a launch over this valid range needs, if that is not done yet.
  virtual void prepare(const Range& range, const Launch& launch) = 0;

  /// The bytes of the local arrays whose sizes the kernel works out from its launch.
  [[nodiscard]] virtual std::uint64_t computedLocalMemory(const Range& /*range*/,
                                                          const std::vector<Argument>& /*arguments*/) const {
    return 0;
  }

  /// For a kernel that needs no grid: one work-item for each iteration of its longest parallel loop. Empty if that
  /// cannot be told.
  [[nodiscard]] virtual std::optional<Range> loopRange(const std::vector<Argument>& /*arguments*/) const {
    return std::nullopt;
  }

  /// One for each parameter. Throws `LaunchError` if the device cannot run this launch in batches.
  virtual std::vector<AccessPattern> accessPatterns(const Range& range, const std::vector<Argument>& arguments);

  /// The text that the device's compiler gets.
  [[nodiscard]] virtual std::string source() const = 0;
};

/// The sizes that a valid argument gives a `Span`, with 1 beyond its rank.
Extent shapeOf(const Parameter& parameter, const BufferArgument& argument);

/// A built program.
class Module {
 public:
  virtual ~Module() = default;

  /// Each kernel's full name, with namespace and template arguments. An instance has the name it was asked for by.
  [[nodiscard]] virtual std::vector<std::string> kernelNames() const = 0;

  /// Their mangled names, in the same order.
  [[nodiscard]] virtual std::vector<std::string> kernelLinkNames() const { return kernelNames(); }

  /// By its index in `kernelNames()`. Throws `CompileError` if the kernel uses what the device cannot do.
  virtual std::shared_ptr<Kernel> kernel(std::size_t index) = 0;

  /// The program's `__device__` and `__constant__` variables.
  [[nodiscard]] virtual std::vector<Parameter> symbols() const = 0;

  /// By its index in `symbols()`.
  virtual std::shared_ptr<Memory> symbolMemory(std::size_t index) = 0;

  /// The compiler's warnings.
  [[nodiscard]] virtual std::string log() const = 0;

  /// The text of each header that was read, by its path. Unit 0 is the program's own source.
  [[nodiscard]] virtual std::map<std::string, std::string> headersOf(std::size_t /*unit*/) const { return {}; }
};

/// Commands take effect in order, and may run before or after their call returns. A queue that runs them later keeps
/// their buffers and kernels alive. Every buffer and kernel that it is given is its own device's.
class Queue {
 public:
  virtual ~Queue() = default;

  /// As in `heddle::Queue`. The bytes are known to fit.
  virtual std::shared_ptr<Event> write(const Buffer& to, std::span<const std::byte> from) = 0;
  virtual std::shared_ptr<Event> read(const Buffer& from, std::span<std::byte> to) = 0;
  virtual std::shared_ptr<Event> copy(const Buffer& to, const Buffer& from) = 0;

  /// `range` is the launch's own, with the local size filled in. A `Reduce` gets a buffer with an element for each
  /// group, which must leave its own result there.
  virtual std::shared_ptr<Event> launch(const std::shared_ptr<Kernel>& kernel, const Range& range,
                                        const Launch& launch) = 0;

  /// The event may be of another device.
  virtual void waitFor(const std::shared_ptr<Event>& event) = 0;

  /// Blocks until every command so far has ended.
  virtual void finish() = 0;
};

/// Every member may be called from several threads at once.
class Device {
 public:
  virtual ~Device() = default;

  /// It must not change, and lives as long as the device.
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  /// Each is as in `heddle::Device`.
  virtual std::shared_ptr<Memory> allocate(std::size_t bytes, const std::string& label) = 0;
  virtual std::shared_ptr<Queue> createQueue() = 0;
  virtual std::shared_ptr<Module> build(const Program& program) = 0;
  virtual std::shared_ptr<Kernel> build(const HostKernel& kernel) = 0;

  /// As `heddle::Device::allocatePinned`. By default it is ordinary memory.
  virtual std::shared_ptr<std::byte[]> allocatePinned(std::size_t bytes) {
    return std::make_shared<std::byte[]>(bytes);
  }

  /// As `heddle::Device::exact`. Null if the device is always exact.
  virtual std::shared_ptr<Device> exactTwin() { return nullptr; }

  /// Null unless the device checks the order of its commands.
  virtual detail::CommandOrder* commandOrder() { return nullptr; }

  /// As `heddle::Device::adopt`. Null if the device cannot reach the host's memory.
  virtual std::shared_ptr<Memory> adopt(std::span<std::byte> /*bytes*/) { return nullptr; }

  /// As `heddle::Device::holds`.
  [[nodiscard]] virtual bool holds(std::uint64_t /*address*/) const { return false; }

  /// As `heddle::Device::configured`. Null if the device has no such settings.
  virtual std::shared_ptr<Device> configuredTwin(const EmulatorOptions& /*options*/) { return nullptr; }
};

/// A family of devices.
class Backend {
 public:
  virtual ~Backend() = default;

  /// What its devices' ids begin with, such as "opencl".
  [[nodiscard]] virtual std::string name() const = 0;

  /// Called once. If there is no device, it throws an `Error` that says what was tried.
  virtual std::vector<std::shared_ptr<Device>> discover() = 0;

  /// Called after `discover`: a message for each driver that is installed and could not be loaded.
  virtual std::vector<std::string> failedDrivers() { return {}; }
};

/// Adds a backend from outside the tree to `devices()` and `findDevice`. Throws if its name is taken.
void registerBackend(std::unique_ptr<Backend> backend);

/// Those with no device too. It loads no driver.
std::vector<std::string> registeredBackends();

}  // namespace heddle::backend

#pragma GCC visibility pop
