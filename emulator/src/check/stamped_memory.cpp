#include "check/stamped_memory.hpp"

#include <algorithm>
#include <atomic>

namespace heddle::emulation {

StampedMemory::Block::Block(std::size_t bytes) {
  if (bytes < (2 << 20)) {
    few_.resize(bytes + 1);
  } else {
    many_ = Mapping(bytes, 0);
    many_.preferHugePages();
  }
}

StampedMemory::StampedMemory(const abi::Object& first, std::uint64_t bytes, bool mayBeWritten, std::uint64_t granule,
                             Workers& workers)
    : first_(first),
      granule_(granule),
      workers_(workers),
      copyBlock_(mayBeWritten ? bytes : 0),
      stampBlock_(bytes / granule * sizeof(abi::Stamp)),
      before_(copyBlock_.data(), mayBeWritten ? bytes : 0),
      stamps_(reinterpret_cast<abi::Stamp*>(stampBlock_.data()), bytes / granule),
      wasWritten_(first.written->isWritten(first.shadowOf(first.begin), bytes)) {
  inParts(before_.size(), [&](std::uint64_t begin, std::uint64_t end) {
    std::copy(first_.begin + begin, first_.begin + end, before_.data() + begin);
  });
  static_assert(abi::stamp::untouched == 0);
  if (!wasWritten_) resetStamps();
}

void StampedMemory::inParts(std::uint64_t count, const std::function<void(std::uint64_t, std::uint64_t)>& work) const {
  const auto parts = static_cast<unsigned>(std::min<std::uint64_t>(workers_.count(), count >> 18));
  if (parts < 2) return work(0, count);
  workers_.run(parts, [&](unsigned part) { work(count * part / parts, count * (part + 1) / parts); });
}

void StampedMemory::resetStamps() const {
  inParts(stamps_.size(), [&](std::uint64_t begin, std::uint64_t end) {
    const std::uint64_t start = first_.shadowOf(first_.begin);
    // Most memory is all written or all unwritten, so look at 64 bytes at a time.
    for (std::uint64_t i = begin; i < end;) {
      const std::uint64_t at = start + i * granule_;
      const bool isWhole = at % 64 == 0 && i + 64 / granule_ <= end;
      if (wasWritten_ || (isWhole && first_.written->isAlignedUniform(at))) {
        const std::uint64_t count = wasWritten_ ? end - i : 64 / granule_;
        std::fill_n(&stamps_[i], count,
                    first_.written->isAlignedWritten(at, granule_) ? abi::stamp::untouched : abi::stamp::unwritten);
        i += count;
      } else {
        stamps_[i++] = first_.written->isAlignedWritten(at, granule_) ? abi::stamp::untouched : abi::stamp::unwritten;
      }
    }
  });
}

std::uint64_t StampedMemory::countTouched() const {
  std::atomic<std::uint64_t> touched = 0;
  inParts(stamps_.size(), [&](std::uint64_t begin, std::uint64_t end) {
    touched += std::count_if(stamps_.data() + begin, stamps_.data() + end,
                             [](abi::Stamp one) { return one >= abi::stamp::firstNumber; });
  });
  return touched;
}

void StampedMemory::renumber() const {
  using namespace abi::stamp;
  for (abi::Stamp& one : stamps_) one = one >= firstNumber ? firstNumber | (one & race << launchShift) : one;
}

void StampedMemory::undo() const {
  inParts(before_.size(), [&](std::uint64_t begin, std::uint64_t end) {
    std::copy(before_.data() + begin, before_.data() + end, first_.begin + begin);
  });
}

void StampedMemory::noteWhatIsWritten() const {
  for (auto run = stamps_.begin(); !wasWritten_ && !before_.empty() && run != stamps_.end();) {
    const auto end = std::find(run, stamps_.end(), abi::stamp::unwritten);
    first_.written->markWritten(first_.shadowOf(first_.begin) + (run - stamps_.begin()) * granule_,
                                (end - run) * granule_);
    run = std::find_if(end, stamps_.end(), [](abi::Stamp one) { return one != abi::stamp::unwritten; });
  }
}

void StampedMemory::addTo(Footprint& footprint, const abi::Variable& variable) const {
  using Use = Footprint::Use;
  for (std::size_t i = 0; first_.space == Space::Global && i < stamps_.size(); ++i) {
    const abi::Stamp kinds = stamps_[i] >> abi::stamp::launchShift & abi::stamp::write;
    if (kinds == 0) continue;
    const Use use = kinds == abi::stamp::read ? Use::Read : (kinds == abi::stamp::atomic ? Use::Atomic : Use::Write);
    footprint.add({reinterpret_cast<std::uintptr_t>(first_.begin) + i * granule_, granule_, use,
                   static_cast<std::uint32_t>(use == Use::Read ? variable.firstRead : variable.firstWrite)});
  }
}

}  // namespace heddle::emulation
