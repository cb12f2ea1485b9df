#include "plan/storage.hpp"

#include <algorithm>
#include <atomic>

namespace heddle::detail {

Storage::Copy& Storage::copyOn(const Device& device) {
  const auto found = std::ranges::find(copies_, device, &Copy::device);
  return found != copies_.end() ? *found : copies_.emplace_back(Copy{device, device.allocate(size_, label_), false});
}

Buffer Storage::bufferOn(const Device& device) { return copyOn(device).buffer; }

void Storage::read(std::span<std::byte> to, std::size_t offset, Port& port, const std::string& task) {
  const auto current = std::ranges::find_if(copies_, &Copy::isCurrent);
  if (current != copies_.end()) return port.read(current->device, current->buffer.slice(offset, to.size()), to, task);
  if (!hasContents()) {
    // The fill pattern, which unwritten memory holds on the emulator.
    std::ranges::fill(to, std::byte{0xFF});
    return;
  }
  std::ranges::copy(std::span(aside_).subspan(offset, to.size()), to.begin());
}

void Storage::makeCurrentOn(const Device& device, Port& port, const std::string& task) {
  const std::scoped_lock lock(mutex_);
  Copy& copy = copyOn(device);
  if (copy.isCurrent || !hasContents()) return;
  std::vector<std::byte> contents(size_);
  read(contents, 0, port, task);
  port.write(device, copy.buffer, contents, task);
  copy.isCurrent = true;
  aside_ = std::vector<std::byte>();
}

void Storage::makeOnlyCurrent(const Device& device) {
  for (Copy& copy : copies_) copy.isCurrent = copy.device == device;
  aside_ = std::vector<std::byte>();
  hasContents_ = true;
}

void Storage::noteWrite(const std::optional<Device>& device) {
  static std::atomic<std::uint64_t> writes = 0;
  if (device) makeOnlyCurrent(*device);
  lastWrite_ = ++writes;
}

void Storage::write(std::span<const std::byte> from, std::size_t offset, const std::optional<Device>& device,
                    Port& port, const std::string& task) {
  if (!device) {
    keepOnlyOn({}, port, task);
    std::ranges::copy(from, setAside().subspan(offset).begin());
    return;
  }
  if (from.size() < size_) makeCurrentOn(*device, port, task);
  port.write(*device, bufferOn(*device).slice(offset, from.size()), from, task);
  makeOnlyCurrent(*device);
}

std::optional<Buffer> Storage::currentBuffer() const {
  const auto current = std::ranges::find_if(copies_, &Copy::isCurrent);
  return current != copies_.end() ? std::optional(current->buffer) : std::nullopt;
}

void Storage::keepOnlyOn(const std::vector<Device>& devices, Port& port, const std::string& task) {
  const auto goes = [&](const Copy& copy) { return std::ranges::count(devices, copy.device) == 0; };
  const bool survives = std::ranges::any_of(copies_, [&](const Copy& copy) { return copy.isCurrent && !goes(copy); });
  if (!survives && std::ranges::any_of(copies_, &Copy::isCurrent)) {
    std::vector<std::byte> contents(size_);
    read(contents, 0, port, task);
    aside_ = std::move(contents);
  }
  std::erase_if(copies_, goes);
}

std::span<std::byte> Storage::setAside() {
  const std::scoped_lock lock(mutex_);
  aside_.resize(size_, std::byte{0xFF});
  hasContents_ = true;
  return aside_;
}

std::function<void()> Storage::checkpoint(Port& port) {
  std::vector<std::byte> contents(hasContents() ? size_ : 0);
  if (hasContents()) read(contents, 0, port, "");
  std::vector<Device> holders;
  for (const Copy& copy : copies_) {
    if (copy.isCurrent) holders.push_back(copy.device);
  }
  return [this, &port, contents = std::move(contents), holders, had = hasContents_, written = lastWrite_] {
    clear();
    aside_ = contents;
    hasContents_ = had;
    lastWrite_ = written;
    for (const Device& device : holders) makeCurrentOn(device, port, "");
  };
}

void Storage::clear() {
  copies_.clear();
  aside_ = std::vector<std::byte>();
  hasContents_ = false;
  lastWrite_ = 0;
}

}  // namespace heddle::detail
