#include "memory/definedness.hpp"

#include <algorithm>
#include <new>

namespace heddle::emulation {
namespace {

/// Calls `visit` with the index and the mask of each bitmap word that covers the bytes, until it returns false.
template <class Visit>
bool forEachWord(std::uint64_t at, std::uint64_t bytes, Visit visit) {
  for (const std::uint64_t end = at + bytes; at < end;) {
    const std::uint64_t count = std::min(end - at, 64 - at % 64);
    if (!visit(at / 64, Definedness::maskOf(at, count))) return false;
    at += count;
  }
  return true;
}

}  // namespace

void Definedness::prepare() {
  if (isBlank_) bits_.assign(size_ / 64 + 1, ~0ULL);
  isBlank_ = false;
}

bool Definedness::isWritten(std::uint64_t at, std::uint64_t bytes) const {
  return bits_.empty() ||
         forEachWord(at, bytes, [&](std::uint64_t word, std::uint64_t mask) { return (bits_[word] & mask) == 0; });
}

bool Definedness::isUnwritten(std::uint64_t at, std::uint64_t bytes) const {
  return !bits_.empty() &&
         forEachWord(at, bytes, [&](std::uint64_t word, std::uint64_t mask) { return (~bits_[word] & mask) == 0; });
}

bool Definedness::settleWritten(std::uint64_t at, std::uint64_t bytes) {
  const bool holds = isWritten(at, bytes);
  if (holds && bytes == size_) reset(true);
  return holds;
}

void Definedness::set(std::uint64_t at, std::uint64_t bytes, bool isUnwritten) {
  forEachWord(at, bytes, [&](std::uint64_t word, std::uint64_t mask) {
    bits_[word] = isUnwritten ? bits_[word] | mask : bits_[word] & ~mask;
    return true;
  });
}

void Definedness::markWritten(std::uint64_t at, std::uint64_t bytes) {
  if (!bits_.empty()) set(at, bytes, false);
}

void Definedness::markUnwritten(const Run& run) {
  if (run.bytes == 0) return;
  prepare();
  if (bits_.empty()) bits_.resize(size_ / 64 + 1);
  set(run.at, run.bytes, true);
  if (origins_ == nullptr && run.origin == 0) return;
  if (origins_ == nullptr) {
    origins_.reset(static_cast<abi::Origin*>(std::calloc(size_ / bytesPerOrigin + 1, sizeof(abi::Origin))));
    if (origins_ == nullptr) throw std::bad_alloc();
  }
  std::fill(&origins_[run.at / bytesPerOrigin], &origins_[(run.at + run.bytes - 1) / bytesPerOrigin] + 1, run.origin);
}

void Definedness::reset(bool isWritten) {
  // Keep a small bitmap's capacity, since it is reset for each group or work-item.
  constexpr std::size_t keptWords = 1 << 12;
  if (bits_.size() > keptWords) bits_ = std::vector<std::uint64_t>();
  bits_.clear();
  origins_.reset();
  isBlank_ = !isWritten;
}

void Definedness::findUnwritten(std::uint64_t at, std::uint64_t bytes, std::vector<Run>& runs) const {
  runs.clear();
  if (isBlank_) runs.push_back({at, bytes, 0});
  if (isWritten(at, bytes)) return;
  for (std::uint64_t byte = at; byte < at + bytes; ++byte) {
    if ((bits_[byte / 64] >> byte % 64 & 1) == 0) continue;
    const abi::Origin origin = origins_ != nullptr ? origins_[byte / bytesPerOrigin] : 0;
    if (runs.empty() || runs.back().at + runs.back().bytes != byte || runs.back().origin != origin)
      runs.push_back({byte, 0, origin});
    ++runs.back().bytes;
  }
}

void Definedness::receive(std::uint64_t at, std::uint64_t bytes, const Definedness* source, std::uint64_t from) {
  if (bytes == 0) return;
  std::vector<Run> runs;
  if (source != nullptr) source->findUnwritten(from, bytes, runs);
  if (bytes == size_) reset(true);
  prepare();
  markWritten(at, bytes);
  for (const Run& run : runs) markUnwritten({run.at - from + at, run.bytes, run.origin});
}

}  // namespace heddle::emulation
