#pragma once

#include "check/objects.hpp"
#include "fast_check_abi.hpp"
#include "memory/mapping.hpp"
#include "run/workers.hpp"

namespace heddle::emulation {

/// Global memory with the fast checker's stamps: one object, or several that overlap. If the kernel may write it, a
/// copy of its contents is kept for a bail-out.
class StampedMemory {
 public:
  /// The memory starts where `first` does. The object and the workers must outlive it.
  StampedMemory(const abi::Object& first, std::uint64_t bytes, bool mayBeWritten, std::uint64_t granule,
                Workers& workers);

  /// For an object that lies in it.
  [[nodiscard]] abi::Stamp* stampsOf(const abi::Object& object) const {
    return stamps_.data() + (object.begin - first_.begin) / granule_;
  }

  /// The number of granules that have been accessed.
  [[nodiscard]] std::uint64_t countTouched() const;

  /// Gives every accessor the number 1, which frees all higher numbers. No group may be running.
  void renumber() const;

  /// Restores the contents.
  void undo() const;

  /// Restores the stamps, for another run.
  void resetStamps() const;

  void noteWhatIsWritten() const;
  void addTo(Footprint& footprint, const abi::Variable& variable) const;

  [[nodiscard]] const abi::Object& first() const { return first_; }

 private:
  /// Zeroed bytes. Many are mapped, so that the workers can fault them in side by side.
  class Block {
   public:
    explicit Block(std::size_t bytes);
    [[nodiscard]] std::byte* data() { return few_.empty() ? many_.data() : few_.data(); }

   private:
    std::vector<std::byte> few_;
    Mapping many_;
  };

  /// Calls `work` with the ends of some parts of [0, count), on the workers if there are many.
  void inParts(std::uint64_t count, const std::function<void(std::uint64_t, std::uint64_t)>& work) const;

  const abi::Object& first_;
  std::uint64_t granule_;
  Workers& workers_;
  Block copyBlock_;
  Block stampBlock_;
  std::span<std::byte> before_;
  std::span<abi::Stamp> stamps_;
  bool wasWritten_;
};

}  // namespace heddle::emulation
