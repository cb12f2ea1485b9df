#include "memory/device_memory.hpp"

#include <cstring>
#include <utility>

#include "kernel_abi.hpp"
#include "memory/mapping.hpp"
#include "os/resources.hpp"

namespace heddle::emulation {
namespace {

constexpr std::size_t guardBytes = 1 << 20;
constexpr std::size_t hugePageBytes = 2 << 20;

// A process has about 65,000 mappings, and a guarded buffer takes two. Unguarded neighbours merge into one.
constexpr std::size_t maxGuardedAllocations = 8192;

// Stagger the buffers' offsets in their pages: otherwise those that a kernel walks together compete for one cache set.
constexpr std::size_t alignment = 256;
std::size_t leadFor(std::uint64_t serial) { return (serial * 5 % 16 + 1) * alignment; }

}  // namespace

Allocation::Allocation(std::shared_ptr<DeviceMemory> owner, std::size_t bytes, std::string label, std::uint64_t serial,
                       bool guarded)
    : owner_(std::move(owner)),
      mapping_(leadFor(serial) + bytes + alignment, guarded ? guardBytes : 0),
      data_(mapping_.data() + leadFor(serial)),
      size_(bytes),
      label_(std::move(label)),
      serial_(serial),
      written_(bytes, bytes == 0) {
  if (bytes >= hugePageBytes) mapping_.preferHugePages();
  // Fill the margins too, so that a read just outside the buffer does not get a plausible zero.
  std::memset(mapping_.data(), abi::fillByte, leadFor(serial) + bytes + alignment);
  joinOwner();
}

Allocation::Allocation(std::shared_ptr<DeviceMemory> owner, std::span<std::byte> bytes, std::uint64_t serial)
    : owner_(std::move(owner)),

      data_(bytes.data()),
      size_(bytes.size()),
      serial_(serial),
      written_(bytes.size(), true) {
  joinOwner();
}

void Allocation::joinOwner() {
  const std::scoped_lock lock(owner_->mutex_);
  owner_->live_[data_] = this;
  if (size_ >= DeviceMemory::largeBytes) ++owner_->largeAllocations_;
  owner_->mayHaveUnwritten_ = true;
}

Allocation::~Allocation() { leaveOwner(); }

void Allocation::leaveOwner() {
  owner_->order.forget(address(), size_);
  const std::scoped_lock lock(owner_->mutex_);
  if (owner_->live_.erase(data_) == 0) return;
  if (size_ >= DeviceMemory::largeBytes) --owner_->largeAllocations_;
  if (protection_) --owner_->protectedAllocations_;
}

void Allocation::protect(const HostAccessHandler& onAccess) {
  const std::scoped_lock lock(owner_->mutex_);
  if (!protection_) ++owner_->protectedAllocations_;
  protection_.emplace(std::span(data_, size_), onAccess);
}

void Allocation::revoke(const HostAccessHandler& onAccess) {
  leaveOwner();
  written_.reset(true);
  mapping_.discard();
  protection_.emplace(std::span(data_, size_), onAccess);
}

std::shared_ptr<void> Allocation::keepOpen() {
  // The pointer is null if another thread is destroying this.
  const std::shared_ptr<Allocation> self = protection_ ? weak_from_this().lock() : nullptr;
  if (self == nullptr) return nullptr;
  protection_->open();
  return {this, [self](Allocation*) { self->protection_->close(); }};
}

std::optional<AllocationOffset> Allocation::locate(const void* pointer) const {
  if (!mapping_.surrounds(pointer)) return std::nullopt;
  return AllocationOffset{label_, serial_, static_cast<const std::byte*>(pointer) - data_, size_};
}

std::vector<ByteRun> Allocation::unwrittenBytes(std::size_t offset, std::size_t size) {
  if (!mayHaveUnwritten_) return {};
  const std::scoped_lock lock(owner_->definednessMutex);
  std::vector<Definedness::Run> runs;
  written_.findUnwritten(offset, size, runs);
  std::vector<ByteRun> unwritten;
  unwritten.reserve(runs.size());
  for (const Definedness::Run& run : runs) unwritten.push_back({run.at - offset, run.bytes});
  return unwritten;
}

std::vector<ByteRun> Allocation::unwrittenElements(std::size_t offset, std::size_t size) {
  if (!mayHaveUnwritten_) return {};
  const std::scoped_lock lock(owner_->definednessMutex);
  std::vector<Definedness::Run> runs;
  written_.findUnwritten(offset, size, runs);
  // With no type to go by, take for padding what is shorter than any usual struct's could be.
  constexpr std::uint64_t longestPadding = 63;
  const std::uint64_t element = std::max<std::uint64_t>(elementBytes_, 1);
  std::vector<ByteRun> elements;
  for (auto run = runs.begin(); run != runs.end();) {
    const auto isNamed = [](const Definedness::Run& one) {
      return (one.origin & abi::warnedBit) != 0 || (one.origin & ~abi::computedBit) == abi::alreadyReported;
    };
    const std::uint64_t begin = run->at;
    std::uint64_t end = begin;
    for (; run != runs.end() && run->at == end && !isNamed(*run); ++run) end += run->bytes;
    if (end == begin) ++run;
    const std::uint64_t first = (begin + element - 1) / element * element;
    const bool mayBePadding = elementBytes_ == 0 && end - begin <= longestPadding && end - begin < size_;
    if (first + element <= end && !mayBePadding)
      elements.push_back({first - offset, (end - first) / element * element});
  }
  return elements;
}

void Allocation::markPiece(ByteRun piece, bool isLive) {
  const std::scoped_lock lock(owner_->definednessMutex);
  setPiece(piece, isLive);
}

void Allocation::setPiece(ByteRun piece, bool isLive) {
  auto earlier = pieces_.upper_bound(piece.offset + piece.size);
  while (earlier != pieces_.end() && earlier->first + earlier->second.bytes.size > piece.offset)
    earlier = pieces_.erase(earlier);
  pieces_[piece.offset] = {piece, isLive};
  if (isLive) written().markUnwritten({piece.offset, piece.size, 0});
}

const Allocation::Piece* Allocation::pieceAt(const std::byte* address) const {
  const std::size_t offset = address - data_;
  const auto below = pieces_.lower_bound(offset);
  return below != pieces_.end() && offset - below->first < below->second.bytes.size ? &below->second : nullptr;
}

Definedness& Allocation::written() {
  mayHaveUnwritten_ = owner_->mayHaveUnwritten_ = true;
  return written_;
}

void Allocation::receive(std::uint64_t at, std::uint64_t bytes, const Buffer* source) {
  if (!mayHaveUnwritten_ && (source == nullptr || !of(*source).mayHaveUnwritten_)) return;
  const std::scoped_lock lock(owner_->definednessMutex);
  written().receive(at, bytes, source != nullptr ? &of(*source).written_ : nullptr,
                    source != nullptr ? source->offset() : 0);
  mayHaveUnwritten_ = !written_.isAllWritten();
}

std::shared_ptr<Allocation> DeviceMemory::allocate(std::size_t bytes, const std::string& label) {
  os::requireMemory(bytes, label.empty() ? "" : "for '" + label + "'");
  std::unique_lock lock(mutex_);
  const std::uint64_t serial = ++allocationsMade_;
  const bool guarded = live_.size() < maxGuardedAllocations;
  lock.unlock();
  return std::make_shared<Allocation>(shared_from_this(), bytes, label, serial, guarded);
}

std::shared_ptr<Allocation> DeviceMemory::adopt(std::span<std::byte> bytes) {
  std::unique_lock lock(mutex_);
  const std::uint64_t serial = ++allocationsMade_;
  lock.unlock();
  return std::make_shared<Allocation>(shared_from_this(), bytes, serial);
}

std::optional<AllocationOffset> DeviceMemory::locate(const void* address) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [begin, allocation] : live_) {
    if (auto found = allocation->locate(address)) return found;
  }
  return std::nullopt;
}

Allocation* DeviceMemory::find(const void* address) const {
  const std::scoped_lock lock(mutex_);
  const auto below = live_.lower_bound(address);
  return below != live_.end() && address < below->second->data() + below->second->size() ? below->second : nullptr;
}

std::vector<std::shared_ptr<void>> DeviceMemory::keepAllOpen() const {
  std::vector<std::shared_ptr<void>> open;
  const std::scoped_lock lock(mutex_);
  open.reserve(live_.size());
  for (const auto& [begin, allocation] : live_) open.push_back(allocation->keepOpen());
  return open;
}

void DeviceMemory::assumeAllWritten() {
  if (!mayHaveUnwritten_) return;
  const std::scoped_lock lock(definednessMutex, mutex_);
  mayHaveUnwritten_ = false;
  for (const auto& [begin, allocation] : live_) {
    allocation->written_.reset(true);
    allocation->mayHaveUnwritten_ = false;
  }
}

}  // namespace heddle::emulation
