#include "check/access_history.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <span>

namespace heddle::emulation {
namespace {

constexpr std::uint64_t largestGranule = 16;

}  // namespace

void AccessHistory::refine(std::uint64_t at, std::uint64_t bytes) {
  Chunk& chunk = chunks_[at / chunkBytes];
  const std::uint32_t shift = std::countr_zero(at | bytes | largestGranule);
  Chunk finer{std::make_unique<Record[]>(chunkBytes >> shift), nullptr, 1U << shift, shift};
  if (chunk.second != nullptr) finer.second = std::make_unique<Record[]>(chunkBytes >> shift);

  const std::uint64_t begin = at / chunkBytes * chunkBytes;
  for (std::uint64_t byte = begin; chunk.granule != 0 && byte < begin + chunkBytes; byte += finer.granule) {
    finer.first[finer.indexOf(byte)] = chunk.first[chunk.indexOf(byte)];
    if (!chunk.hasSeveral(chunk.indexOf(byte))) continue;
    finer.second[finer.indexOf(byte)] = chunk.second[chunk.indexOf(byte)];
    if (chunk.second[chunk.indexOf(byte)] == overflowed)
      overflows_.try_emplace(byte, overflows_.at(byte - byte % chunk.granule));
  }
  chunk = std::move(finer);
}

void AccessHistory::load(std::uint64_t at, std::vector<Record>& records) const {
  const Chunk& chunk = chunks_[at / chunkBytes];
  const std::uint64_t index = chunk.indexOf(at);
  records.clear();
  if (chunk.first[index] != 0) records.push_back(chunk.first[index]);
  if (!chunk.hasSeveral(index)) return;
  if (chunk.second[index] != overflowed) return records.push_back(chunk.second[index]);
  const std::vector<Record>& overflow = overflows_.at(at);
  records.insert(records.end(), overflow.begin(), overflow.end());
}

void AccessHistory::store(std::uint64_t at, const std::vector<Record>& records) {
  Chunk& chunk = chunks_[at / chunkBytes];
  const std::uint64_t index = chunk.indexOf(at);
  assert(!records.empty() && chunk.granule != 0 && at % chunk.granule == 0);
  chunk.first[index] = records.front();
  if (chunk.second == nullptr) {
    if (records.size() == 1) return;
    chunk.second = std::make_unique<Record[]>(chunkBytes >> chunk.shift);
    doubled_.push_back(at / chunkBytes);
  }
  if (records.size() > 2) {
    overflows_[at].assign(records.begin() + 1, records.end());
    chunk.second[index] = overflowed;
    return;
  }
  if (chunk.second[index] == overflowed) overflows_.erase(at);
  chunk.second[index] = records.size() == 2 ? records.back() : 0;
}

std::vector<Record>* AccessHistory::overflowAt(std::uint64_t at) {
  const Chunk& chunk = chunkAt(at);
  return chunk.second != nullptr && chunk.second[chunk.indexOf(at)] == overflowed ? &overflows_.at(at) : nullptr;
}

void AccessHistory::forEachGranule(
    const std::function<void(std::uint64_t, std::uint64_t, const std::vector<Record>&)>& visit) const {
  std::vector<Record> records;
  for (std::uint64_t number = 0; number < chunks_.size(); ++number) {
    const Chunk& chunk = chunks_[number];
    if (chunk.granule == 0) continue;
    const std::span firsts(chunk.first.get(), chunkBytes >> chunk.shift);
    const auto isUsed = [](Record first) { return first != 0; };
    for (auto used = firsts.begin(); (used = std::find_if(used, firsts.end(), isUsed)) != firsts.end(); ++used) {
      const std::uint64_t at = number * chunkBytes + (static_cast<std::uint64_t>(used - firsts.begin()) << chunk.shift);
      load(at, records);
      visit(at, chunk.granule, records);
    }
  }
}

void AccessHistory::sweep(const std::function<void(std::vector<Record>&)>& prune) {
  // Sweep only once the list of chunks has doubled, so that the cost is amortised over the accesses.
  constexpr std::size_t fewChunks = 64;
  if (doubled_.size() < 2 * keptBySweep_ + fewChunks) return;
  std::vector<Record> records;
  std::erase_if(doubled_, [&](std::uint64_t number) {
    Chunk& chunk = chunks_[number];
    bool isNeeded = false;
    for (std::uint64_t at = number * chunkBytes; at < (number + 1) * chunkBytes; at += chunk.granule) {
      if (!chunk.hasSeveral(chunk.indexOf(at))) continue;
      load(at, records);
      prune(records);
      store(at, records);
      isNeeded = isNeeded || records.size() > 1;
    }
    if (!isNeeded) chunk.second.reset();
    return !isNeeded;
  });
  keptBySweep_ = doubled_.size();
}

}  // namespace heddle::emulation
