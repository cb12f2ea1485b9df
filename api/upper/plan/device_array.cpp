#include "plan/device_array.hpp"

#include <algorithm>

namespace heddle::detail {

std::span<std::byte> intersection(std::span<std::byte> a, std::span<std::byte> b) {
  std::byte* begin = std::max(a.data(), b.data());
  return {begin, std::max(begin, std::min(a.data() + a.size(), b.data() + b.size()))};
}

std::vector<std::span<std::byte>> without(const std::vector<std::span<std::byte>>& pieces, std::span<std::byte> other) {
  std::vector<std::span<std::byte>> left;
  for (const std::span<std::byte> piece : pieces) {
    const std::span<std::byte> shared = intersection(piece, other);
    const std::size_t before = shared.empty() ? piece.size() : shared.data() - piece.data();
    for (const std::span<std::byte> rest : {piece.first(before), piece.subspan(before + shared.size())}) {
      if (!rest.empty()) left.push_back(rest);
    }
  }
  return left;
}

void DeviceArray::swapWith(DeviceArray& other) {
  std::swap(storage_, other.storage_);
  std::swap(start_, other.start_);
  std::swap(isMapped_, other.isMapped_);
}

void DeviceArray::mapOnto(const DeviceArray& other, std::size_t start) {
  storage_ = other.storage_;
  start_ = start;
  isMapped_ = true;
}

bool DeviceArray::agreesWithHost(Port& port) const {
  std::vector<std::byte> contents(host_.size());
  storage_->read(contents, start_, port, "");
  return std::ranges::equal(contents, host_);
}

std::function<void()> DeviceArray::checkpoint(Port& port) {
  return [this, place = std::tuple(storage_, start_, isMapped_), restore = storage_->checkpoint(port)] {
    std::tie(storage_, start_, isMapped_) = place;
    restore();
  };
}

std::optional<Finding> ArrayPart::findUnwritten(const CheckOptions& checks) const {
  const std::optional<Buffer> current = storage().currentBuffer();
  if (!current) return std::nullopt;
  return findUnwrittenResults(current->slice(offset(), host.size()), "'" + array->label() + "'", checks);
}

}  // namespace heddle::detail
