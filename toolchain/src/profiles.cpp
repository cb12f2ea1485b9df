// The table of emulated GPUs.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include <map>
#include "heddle/error.hpp"
#include "heddle/profile.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t int32Max = std::numeric_limits<std::int32_t>::max();
constexpr std::uint64_t int64Max = std::numeric_limits<std::int64_t>::max();

Profile defaultProfile(Language language) {
  if (language == Language::Cuda || language == Language::Ptx) return Profile::Nvidia;
  return language == Language::Hip ? Profile::Amd : Profile::Portable;
}

DeviceProfile rowOf(Profile profile) {
  switch (profile) {
    case Profile::Nvidia:
      return {.profile = profile,
              .limits = {1024, {1024, 1024, 64}, {int32Max, 65535, 65535}, 48 << 10, 32},
              .mostLocalMemory = 227 << 10,  // What an H100 grants a block that asks.
              .enforcesConstantMemory = true,
              .allowsEarlyReturn = true,
              .pairsBarriers = true,
              .majorVersion = 8,
              .macros = {"__HEDDLE_PROFILE_NVIDIA__=1"}};
    case Profile::Amd:
      return {.profile = profile,
              .limits = {1024, {1024, 1024, 1024}, {int32Max, 65536, 65536}, 64 << 10, 64, (1ULL << 32) - 1},

              .macros = {"__HEDDLE_PROFILE_AMD__=1"}};
    case Profile::Portable: break;
  }
  return {.limits = {1024, {1024, 1024, 1024}, {int64Max, int64Max, int64Max}, 48 << 10, 32},
          .macros = {"__HEDDLE_PROFILE_PORTABLE__=1"}};
}

void applyNvidiaArchitecture(DeviceProfile& device, const std::string& name) {
  // The shared memory that a block can ask for, in KiB, from each compute capability on.
  static const std::map<unsigned, unsigned, std::greater<>> mostShared{
      {0, 48}, {70, 96}, {75, 64}, {80, 163}, {86, 99}, {87, 163}, {89, 99}, {90, 227}, {120, 99}};
  const unsigned capability = std::strtoul(name.substr(name.find('_') + 1).c_str(), nullptr, 10);
  if (capability < 30 || capability > 999)
    throw Error(fmt::format("'{}' is no architecture of NVIDIA's, such as sm_90", name));
  device.majorVersion = capability / 10;
  device.minorVersion = capability % 10;
  device.mostLocalMemory = mostShared.lower_bound(capability)->second << 10;
  if (capability >= 90) device.limits.clusterSize = 16;
  if (name.ends_with('a')) device.deviceMacros.push_back(fmt::format("__CUDA_ARCH_FEAT_SM{}_ALL=1", capability));
}

/// The name has the major version, and then a digit each for the minor version and the stepping.
void applyAmdArchitecture(DeviceProfile& device, const std::string& target) {
  const std::string name = target.substr(0, target.find(':'));
  const auto isWellFormed =
      name.size() >= 6 && name.size() <= 7 && name.find_first_not_of("0123456789abcdef", 3) == std::string::npos;
  if (!isWellFormed) throw Error(fmt::format("'{}' is no architecture of AMD's, such as gfx90a", name));
  device.gcnArchitecture = name;
  device.majorVersion = std::strtoul(name.substr(3, name.size() - 5).c_str(), nullptr, 10);
  device.minorVersion = name.end()[-2] - '0';
  device.limits.subGroupSize = device.majorVersion >= 10 && !target.ends_with(":wavefrontsize64") ? 32 : 64;
  device.deviceMacros = {fmt::format("__{}__=1", name), fmt::format("__GFX{}__=1", device.majorVersion)};
}

/// Empty unless it is newer than the default, which runs older PTX as a GPU does.
std::string targetOfPtx(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  for (std::size_t at = text.find(".target"); at != std::string_view::npos; at = text.find(".target", at + 1)) {
    if (text.substr(0, at).substr(text.rfind('\n', at) + 1).find("//") != std::string_view::npos) continue;
    const std::string_view rest = text.substr(std::min(text.find("sm_", at), text.size()));
    const std::string name(rest.substr(0, std::min(rest.find_first_of(blanks), rest.find_first_of(",/"))));
    return name.size() > 3 && std::strtoul(&name[3], nullptr, 10) > 80 ? name : "";
  }
  return "";
}

}  // namespace

std::string architectureOf(const Program& program) {
  std::string name = program.language() == Language::Ptx ? targetOfPtx(program.text()) : "";
  bool hasWideWaves = false;
  for (const std::string& option : program.buildOptions("emulator")) {
    const std::string key = option.substr(0, option.find('=') + 1);
    if (key.starts_with('-') && (key.ends_with("-arch=") || key.ends_with("-gpu-architecture=")))
      name = option.substr(key.size());
    hasWideWaves = hasWideWaves || option == "-mwavefrontsize64";
  }
  return hasWideWaves && name.starts_with("gfx") ? name + ":wavefrontsize64" : name;
}

DeviceProfile profileFor(Language language, const ProfileOptions& options) {
  DeviceProfile device = rowOf(options.profile.value_or(defaultProfile(language)));
  const std::string& name = options.architecture;
  if (device.profile == Profile::Nvidia && (name.starts_with("sm_") || name.starts_with("compute_")))
    applyNvidiaArchitecture(device, name);
  if (device.profile == Profile::Amd) applyAmdArchitecture(device, name.starts_with("gfx") ? name : "gfx90a");
  device.macros.push_back(fmt::format("__HEDDLE_ARCHITECTURE__={}{}0", device.majorVersion, device.minorVersion));
  Limits& limits = device.limits;
  limits.subGroupSize = options.subGroupSize.value_or(limits.subGroupSize);
  if (limits.subGroupSize < 8 || limits.subGroupSize > 64 || !std::has_single_bit(limits.subGroupSize)) {
    throw Error(fmt::format("the sub-group size is {}; it must be 8, 16, 32 or 64", limits.subGroupSize));
  }
  limits.localMemory = options.localMemory.value_or(limits.localMemory);
  // The CUDA runtime asks for all that any architecture has, and holds each kernel to its own architecture's.
  if (device.profile == Profile::Nvidia && limits.localMemory == rowOf(Profile::Nvidia).mostLocalMemory)
    limits.localMemory = device.mostLocalMemory;
  if (limits.localMemory > device.mostLocalMemory) {
    throw Error(fmt::format("{} bytes of local memory were asked for; this profile has at most {}", limits.localMemory,
                            device.mostLocalMemory));
  }
  if (isOfCudaFamily(language)) {
    // gridDim and blockIdx are 32 bits wide.
    for (std::uint64_t& groups : limits.groupCount) groups = std::min(groups, int32Max);
  }
  device.macros.push_back(fmt::format("__HEDDLE_SUB_GROUP_SIZE__={}", limits.subGroupSize));
  device.macros.emplace_back("__HEDDLE__=1");
  return device;
}

}  // namespace heddle
