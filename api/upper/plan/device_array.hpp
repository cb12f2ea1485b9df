#pragma once

#include "plan/storage.hpp"

namespace heddle::detail {

/// The device's side of a run of host memory. It has storage of its own, until it is swapped with another array or
/// mapped onto one.
class DeviceArray {
 public:
  /// `name` is the user's, if there is one. `label` says where the array is used.
  DeviceArray(std::span<std::byte> host, const std::string& name, const std::string& label)
      : host_(host),
        label_(name.empty() ? label : name),
        name_(name),
        storage_(std::make_shared<Storage>(host.size(), label_)) {}

  [[nodiscard]] std::span<std::byte> host() const { return host_; }
  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Storage& storage() const { return isMapped() ? source_->storage() : *storage_; }

  /// Where it starts in its storage.
  [[nodiscard]] std::size_t start() const { return isMapped() ? source_->start() + start_ : 0; }
  [[nodiscard]] bool isMapped() const { return source_ != nullptr; }

  /// Whether it is mapped onto the other, directly or through further arrays.
  [[nodiscard]] bool follows(const DeviceArray& other) const {
    return isMapped() && (source_ == &other || source_->follows(other));
  }

  void swapWith(DeviceArray& other);

  /// From now on it is the other's bytes from this one on, whatever that is later swapped with or mapped onto.
  void mapOnto(const DeviceArray& other, std::size_t start);

  /// Whether a fetch would change nothing.
  bool agreesWithHost(Port& port) const;

  /// Returns a function that puts its storage, and that storage's contents, back as they are now.
  std::function<void()> checkpoint(Port& port);

 private:
  std::span<std::byte> host_;
  std::string label_;
  std::string name_;
  std::shared_ptr<Storage> storage_;
  const DeviceArray* source_ = nullptr;
  std::size_t start_ = 0;  // In the source.
};

/// A part of a `DeviceArray`.
struct ArrayPart {
  DeviceArray* array = nullptr;
  std::span<std::byte> host;

  [[nodiscard]] Storage& storage() const { return array->storage(); }

  /// In its storage.
  [[nodiscard]] std::size_t offset() const { return array->start() + (host.data() - array->host().data()); }
  [[nodiscard]] Buffer bufferOn(const Device& device) const {
    return storage().bufferOn(device).slice(offset(), host.size());
  }
  [[nodiscard]] bool overlaps(const ArrayPart& other) const {
    return &storage() == &other.storage() && offset() < other.offset() + other.host.size() &&
           other.offset() < offset() + host.size();
  }

  /// With no device, it is sent to the contents set aside.
  void send(const std::optional<Device>& device, Port& port, const std::string& task) const {
    storage().write(host, offset(), device, port, task);
  }
  void fetch(Port& port, const std::string& task) const { storage().read(host, offset(), port, task); }

  /// The finding for fetching it, if it has unwritten elements.
  [[nodiscard]] std::optional<Finding> findUnwritten(const CheckOptions& checks) const;
};

/// What is left of these pieces of host memory without the other.
std::vector<std::span<std::byte>> without(const std::vector<std::span<std::byte>>& pieces, std::span<std::byte> other);

/// Empty if they do not overlap.
std::span<std::byte> intersection(std::span<std::byte> a, std::span<std::byte> b);

}  // namespace heddle::detail
