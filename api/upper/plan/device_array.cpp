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
  // Two arrays of one size, of which one follows the other, are the same memory.
  if (follows(other) || other.follows(*this)) return;
  std::swap(storage_, other.storage_);
  std::swap(start_, other.start_);
  std::swap(source_, other.source_);
}

void DeviceArray::mapOnto(const DeviceArray& other, std::size_t start) {
  storage_.reset();
  start_ = start;
  source_ = &other;
}

bool DeviceArray::agreesWithHost(Port& port) const {
  std::vector<std::byte> contents(host_.size());
  storage().read(contents, start(), port, "");
  return std::ranges::equal(contents, host_);
}

std::function<void()> DeviceArray::checkpoint(Port& port) {
  return [this, place = std::tuple(storage_, start_, source_), restore = storage().checkpoint(port)] {
    std::tie(storage_, start_, source_) = place;
    restore();
  };
}

std::optional<Finding> ArrayPart::findUnwritten(const CheckOptions& checks) const {
  const std::optional<Buffer> current = storage().currentBuffer();
  if (!current) return std::nullopt;
  return findUnwrittenResults(current->slice(offset(), host.size()), "'" + array->label() + "'", checks);
}

}  // namespace heddle::detail
