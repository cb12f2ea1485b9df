#pragma once

// One suite for every device present.

#include "support/task_run.hpp"

namespace heddle {

// NOLINTNEXTLINE(readability-identifier-naming)
inline void PrintTo(const Device& device, std::ostream* stream) { *stream << device.info().name; }

namespace test {

/// The stand-in for AMD's runtime compiles for real, and runs nothing.
inline bool onlyCompiles(const Device& device) { return device.info().name.starts_with("A stand-in"); }

inline std::string testNameOf(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return text;
}

inline std::string nameOfDevice(const testing::TestParamInfo<Device>& info) { return testNameOf(info.param.info().id); }

inline bool isNvidiasOpenCl(const Device& device) {
  return device.info().backend == "opencl" && device.info().name.find("NVIDIA") != std::string::npos;
}

/// For a test that skips a fault of one release of PoCL.
inline bool isPocl(const Device& device, int majorVersion) {
  return device.info().name.ends_with("(Portable Computing Language)") &&
         device.info().driverVersion.starts_with(std::to_string(majorVersion) + ".");
}

/// What the device cannot do by its nature, if that is why it refused. Any other refusal is a failure.
inline std::string excuseFor(const Device& device, const std::string& refusal) {
  if (!device.info().hasSubGroups && refusal.find("cannot have sub-group operations") != std::string::npos)
    return "the device has no sub-groups";
  if (refusal.find("its driver gives it sub-groups of") != std::string::npos)
    return "the driver chooses another size of sub-group for this size of group";
  return "";
}

/// Calls `attempt`, and skips the test if the device refuses it with an excuse.
inline void unlessExcused(const Device& device, const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const Error& refusal) {
    if (excuseFor(device, refusal.what()).empty()) throw;
    GTEST_SKIP() << excuseFor(device, refusal.what());
  }
}

/// For tests that need a device to run what it is given.
class OnRunningDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (onlyCompiles(GetParam())) GTEST_SKIP() << "the stand-in for AMD's runtime runs nothing";
  }
};

}  // namespace test
}  // namespace heddle
