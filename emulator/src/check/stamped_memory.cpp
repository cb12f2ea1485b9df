#include "check/stamped_memory.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace heddle::emulation {
namespace {

/// Another worker updates a stamp as soon as it sees it, with no lock. So none may be stored twice, as `memset` may do
/// where its blocks overlap. Atomic stores would promise that too, but are not vectorised.
__attribute__((no_sanitize("thread"))) void publishStamps(abi::Stamp* stamps, std::size_t count, abi::Stamp value) {
  using Four [[gnu::vector_size(4 * sizeof(abi::Stamp))]] = abi::Stamp;
  auto* fours = reinterpret_cast<volatile Four*>(stamps);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count / 4; ++i) fours[i] = Four{value, value, value, value};
}

}  // namespace

StampedMemory::StampedMemory(EmulatorCore& core, const abi::Object& whole, const protocol::FastCode& code, bool isDense)
    : core_(core),
      whole_(whole),
      granule_(code.granule),
      step_(code.step),
      writableBegin_(whole.begin + whole.bytes),
      writableEnd_(whole.begin) {
  const std::uint64_t count = (whole.bytes / granule_ / stampsPerChunk + 1) * stampsPerChunk;
  pages_ = core.shadows.take(count * sizeof(abi::Stamp), whole.bytes);
  stamps_ = {reinterpret_cast<abi::Stamp*>(pages_.stamps.data()), count};
  constexpr std::uint64_t hugePageBytes = 2 << 20;
  if (!isDense || whole.bytes < 2 * hugePageBytes) return;
  pages_.stamps.preferHugePages();
  pages_.copies.preferHugePages();
}

StampedMemory::~StampedMemory() {
  const bool isClear = std::ranges::all_of(stripes_, [](const Stripe& stripe) { return stripe.chunks.empty(); });
  if (isClear && ShadowPool::keeps(pages_)) core_.shadows.giveBack(std::move(pages_));
}

void StampedMemory::allowWrites(const abi::Object& object) {
  writableBegin_ = std::min(writableBegin_, object.begin);
  writableEnd_ = std::max(writableEnd_, object.begin + object.bytes);
}

std::span<abi::Stamp> StampedMemory::stampsOf(const Chunk& chunk) const {
  return stamps_.subspan(chunk.first, stampsPerChunk);
}

std::span<std::byte> StampedMemory::writableOf(const Chunk& chunk) const {
  std::byte* begin = std::max(whole_.begin + chunk.first * granule_, writableBegin_);
  return {begin, std::max(begin, std::min(whole_.begin + (chunk.first + stampsPerChunk) * granule_, writableEnd_))};
}

abi::Stamp StampedMemory::prepare(abi::Stamp* stamp) {
  const std::uint64_t number = (stamp - stamps_.data()) / stampsPerChunk;
  Stripe& stripe = stripes_[number / chunksPerRun % stripes_.size()];
  // A chunk is prepared sooner than a sleeping thread could be woken.
  constexpr int spinsBeforeSleep = 2000;
  std::unique_lock lock(stripe.mutex, std::defer_lock);
  for (int spin = 0; !lock.try_lock();) {
    if (++spin < spinsBeforeSleep) continue;
    lock.lock();
    break;
  }
  if (*stamp != abi::stamp::unprepared) return *stamp;

  Chunk& chunk = stripe.chunks.emplace_back(Chunk{number * stampsPerChunk});
  if (const std::span<const std::byte> bytes = writableOf(chunk); !bytes.empty()) {
    chunk.fill = bytes.front();
    // A fresh result is all zeros, or all the fill pattern.
    if (std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) != 0) {
      std::byte* copy = pages_.copies.data() + copiedBytes_.fetch_add(bytes.size(), std::memory_order_relaxed);
      chunk.copy = static_cast<std::byte*>(std::memcpy(copy, bytes.data(), bytes.size()));
    }
  }
  // Another worker writes the memory as soon as it sees a stamp, so the copy must be complete first.
  stripe.copies.fetch_add(1, std::memory_order_acq_rel);
  initialize(chunk);
  return *stamp;
}

void StampedMemory::initialize(Chunk& chunk) const {
  using namespace abi::stamp;
  const Definedness& written = *whole_.written;
  const std::span<abi::Stamp> stamps = stampsOf(chunk);
  const std::uint64_t start = chunk.first * granule_;
  const std::uint64_t bytes = std::min(stampsPerChunk * granule_, whole_.bytes - start);
  if (written.isWritten(start, bytes)) return publishStamps(stamps.data(), stamps.size(), untouched);
  chunk.hadUnwritten = !writableOf(chunk).empty();
  if (written.isUnwritten(start, bytes)) return publishStamps(stamps.data(), stamps.size(), unwritten);
  for (std::uint64_t i = 0; i < stamps.size(); ++i) {
    const std::uint64_t at = i * granule_ / step_ * step_;
    const bool isWritten = at < bytes && written.isAlignedWritten(start + at, step_);
    std::atomic_ref(stamps[i]).store(isWritten ? untouched : unwritten, std::memory_order_relaxed);
  }
}

void StampedMemory::forEachChunk(const std::function<void(Chunk&)>& work) {
  constexpr std::size_t fewestChunksOfWorker = 64;
  std::size_t chunks = 0;
  for (const Stripe& stripe : stripes_) chunks += stripe.chunks.size();
  const auto parts =
      static_cast<unsigned>(std::clamp<std::size_t>(chunks / fewestChunksOfWorker, 1, core_.workers.count()));
  std::atomic<std::size_t> next = 0;
  core_.workers.run(parts, [&](unsigned /*part*/) {
    for (std::size_t own = next++; own < stripes_.size(); own = next++)
      std::ranges::for_each(stripes_[own].chunks, std::cref(work));
  });
}

void StampedMemory::renumber() {
  using namespace abi::stamp;
  for (const Stripe& stripe : stripes_) {
    for (const Chunk& chunk : stripe.chunks) {
      for (abi::Stamp& one : stampsOf(chunk))
        one = one >= firstNumber ? firstNumber | (one & race << launchShift) : one;
    }
  }
}

void StampedMemory::clear(const Chunk& chunk) const {
  if (!chunk.isCleared) std::ranges::fill(stampsOf(chunk), abi::stamp::unprepared);
}

/// It clears most chunks while they are in the cache.
std::uint64_t StampedMemory::finishRun() {
  std::atomic<std::uint64_t> touched = 0;
  forEachChunk([&](Chunk& chunk) {
    const abi::Stamp* stamps = stampsOf(chunk).data();
    std::uint32_t withoutAccessor = 0;
    std::uint32_t unwritten = 0;
    for (std::size_t i = 0; i < stampsPerChunk; ++i) {
      withoutAccessor += stamps[i] >> abi::stamp::numberShift == 0 ? 1 : 0;
      unwritten += stamps[i] == abi::stamp::unwritten ? 1 : 0;
    }
    touched.fetch_add(stampsPerChunk - withoutAccessor, std::memory_order_relaxed);
    if (chunk.hadUnwritten && unwritten > 0) return;
    clear(chunk);
    chunk.isCleared = true;
  });
  return touched;
}

void StampedMemory::undo() {
  forEachChunk([&](Chunk& chunk) {
    const std::span<std::byte> bytes = writableOf(chunk);
    chunk.copy != nullptr ? std::copy_n(chunk.copy, bytes.size(), bytes.begin()) : std::ranges::fill(bytes, chunk.fill);
    clear(chunk);
  });
  for (Stripe& stripe : stripes_) stripe.chunks.clear();
  copiedBytes_ = 0;
}

void StampedMemory::noteWritten(const Chunk& chunk) const {
  const std::uint64_t start = chunk.first * granule_;
  const std::uint64_t bytes = std::min(stampsPerChunk * granule_, whole_.bytes - start);
  if (chunk.isCleared) return whole_.written->markWritten(start, bytes);
  const abi::Stamp* stamps = stampsOf(chunk).data();
  for (std::uint64_t at = 0; at < bytes; at += step_, stamps += step_ / granule_) {
    if (*stamps != abi::stamp::unwritten) whole_.written->markAlignedWritten(start + at, step_);
  }
}

/// Chunks are whole words of the record of written bytes, so workers may change it side by side.
void StampedMemory::keep() {
  forEachChunk([&](Chunk& chunk) {
    if (chunk.hadUnwritten) noteWritten(chunk);
    clear(chunk);
  });
  for (Stripe& stripe : stripes_) stripe.chunks.clear();
  copiedBytes_ = 0;
}

void StampedMemory::addTo(Footprint& footprint, const abi::Object& object, const abi::Variable& variable) {
  using Use = Footprint::Use;
  std::vector<std::uint64_t> firsts;
  for (const Stripe& stripe : stripes_)
    std::ranges::transform(stripe.chunks, std::back_inserter(firsts), &Chunk::first);
  std::ranges::sort(firsts);
  for (const std::uint64_t first : firsts) {
    for (std::uint64_t i = first; i < first + stampsPerChunk; i += step_ / granule_) {
      const abi::Stamp kinds = stamps_[i] >> abi::stamp::launchShift & abi::stamp::write;
      if (kinds == 0) continue;
      const Use use = kinds == abi::stamp::read ? Use::Read : (kinds == abi::stamp::atomic ? Use::Atomic : Use::Write);
      footprint.add({reinterpret_cast<std::uintptr_t>(object.shadowed) + i * granule_, step_, use,
                     static_cast<std::uint32_t>(use == Use::Read ? variable.firstRead : variable.firstWrite)});
    }
  }
}

}  // namespace heddle::emulation
