#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "heddle/emulator.hpp"

namespace heddle::emulation {

/// The emulated GPU, as data.
struct DeviceModel {
  Limits limits;
  std::uint64_t constantMemory = ~0ULL;
  std::uint64_t privateMemory = 512 << 10;  ///< For each work-item.
  std::size_t residentGroups = 64;
  bool allowsEarlyReturn = false;  ///< A barrier does not wait for work-items that have returned.
  std::vector<std::string> macros;
};

/// The profile that the options or the language pick, with the single options applied. Throws if one is invalid.
DeviceModel modelFor(const EmulatorOptions& options, Language language);

}  // namespace heddle::emulation
