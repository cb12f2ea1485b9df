#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "plan/port.hpp"

namespace heddle::detail {

/// Bytes that a plan holds: a buffer on each device that uses them, of which some are current. Contents that no device
/// is to hold, as in a batch, are set aside in the plan's own host memory.
class Storage {
 public:
  Storage(std::size_t size, std::string label) : size_(size), label_(std::move(label)) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool hasContents() const { return hasContents_; }

  /// A logical time, which is greater for a later write. 0 if no task has written it.
  [[nodiscard]] std::uint64_t lastWrite() const { return lastWrite_; }
  [[nodiscard]] std::uint64_t deviceBytes() const { return copies_.size() * size_; }

  /// Allocates if need be. The buffer may not be current.
  Buffer bufferOn(const Device& device);
  void makeCurrentOn(const Device& device, Port& port, const std::string& task);

  /// Empty if no device has the contents.
  [[nodiscard]] std::optional<Buffer> currentBuffer() const;

  /// Notes that a task writes it on this device, or with no device, the contents set aside.
  void noteWrite(const std::optional<Device>& device);

  /// With no device, it writes the contents set aside.
  void write(std::span<const std::byte> from, std::size_t offset, const std::optional<Device>& device, Port& port,
             const std::string& task);
  void read(std::span<std::byte> to, std::size_t offset, Port& port, const std::string& task);

  /// Frees the buffers on all other devices, and loses nothing.
  void keepOnlyOn(const std::vector<Device>& devices, Port& port, const std::string& task);

  /// The contents while there is no buffer, to read or to change.
  std::span<std::byte> setAside();

  /// Returns a function that puts the contents back as they are now.
  std::function<void()> checkpoint(Port& port);
  void clear();

 private:
  struct Copy {
    Device device;
    Buffer buffer;
    bool isCurrent;
  };

  Copy& copyOn(const Device& device);
  void makeOnlyCurrent(const Device& device);

  std::size_t size_;
  std::string label_;
  std::mutex mutex_;  // Tasks on several devices may read it at once.
  std::vector<Copy> copies_;
  std::vector<std::byte> aside_;  // Empty unless it is current.
  bool hasContents_ = false;
  std::uint64_t lastWrite_ = 0;
};

}  // namespace heddle::detail
