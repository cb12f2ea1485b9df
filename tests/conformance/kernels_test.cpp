// Correct kernels in OpenCL C and in CUDA, each natively where that can be, and translated.

#include <dlfcn.h>
#include <fstream>
#include <set>

#include "annotated_kernel.hpp"
#include "conformance/devices.hpp"
#include "experiment.hpp"
#include "support/tiers.hpp"

namespace heddle::test {
namespace {

struct Sample {
  std::string name;
  LaunchDescription launch;

  std::string noLaunch;  ///< Why it must not run on a GPU, if that is so.

  friend std::ostream& operator<<(std::ostream& stream, const Sample& sample) { return stream << sample.name; }
};

Sample sampleOf(const AnnotatedKernel& kernel) {
  Sample sample{kernel.name(), kernel.smallLaunch()};
  if (kernel.field("expect") != "clean") sample.noLaunch = "it has a defect";
  if (sample.launch.emulator.subGroupSize) sample.noLaunch = "its result is for one size of sub-group";
  if (!kernel.field("on-gpus").empty()) sample.noLaunch = kernel.field("on-gpus");

  return sample;
}

std::vector<Sample> samples() {
  std::vector<Sample> all;
  for (const char* folder : {"bench/kernels", "tests/cases"})
    std::ranges::transform(AnnotatedKernel::allIn(folder), std::back_inserter(all), sampleOf);
  const std::filesystem::directory_iterator files(HEDDLE_SOURCE_DIR "/tests/conformance/kernels");
  for (const std::filesystem::path& file : std::set<std::filesystem::path>(begin(files), end(files))) {
    std::ifstream text(file);
    for (std::string line; std::getline(text, line);) {
      if (!line.starts_with("KERNEL(")) continue;
      const std::string name = line.substr(7, line.find(')') - 7);
      all.push_back({testNameOf(name + file.extension().string()),
                     {.file = file,
                      .kernel = name,
                      .global = "256",
                      .local = "64",
                      .arguments = {"int[1024]=random", "float[1024]=random", "int[4096]=0", "float[4096]=0"}}});
    }
  }
  return all;
}

void expectAgreement(const LaunchDescription& launch, const Device& device) {
  const cli::LaunchOptions options{launch};
  const auto ignore = [](std::string_view) {};
  Workload workload(options, emulator(options.emulator), ignore);
  const DeviceComparison comparison =
      compare(cli::experimentOf(options), cli::observe(options, workload, workload.run(ignore)), {device},
              {.emulator = options.emulator})
          .devices.front();
  // A device may fuse, and some results magnify that past any tolerance.
  EXPECT_TRUE(comparison.agrees() || (!options.exact && comparison.cause == Cause::FusedMultiplyAdd))
      << (options.exact ? "exact: " : "") << toString(comparison);
  EXPECT_TRUE(comparison.isTranslated || !options.translates);
}

/// The stand-in loads only real code for its architecture that has the kernel, and records what it is asked to launch.
void expectLaunchOnStandIn(const LaunchDescription& options, const Device& device) {
  auto& recorded = *static_cast<std::array<unsigned, 7>*>(
      dlsym(dlopen(std::getenv("HEDDLE_HIP_LIBRARY"), RTLD_LAZY | RTLD_NOLOAD), "standInLaunch"));
  recorded = {};
  Workload workload(options, device, [](std::string_view) {});
  const Outcome outcome = workload.run({});
  const Extent global = workload.launch().range.global;
  const Extent local = workload.launch().range.local.value();
  EXPECT_THAT(std::vector<std::uint64_t>(recorded.begin(), recorded.end() - 1),
              testing::ElementsAre(global[0] / local[0], global[1] / local[1], global[2] / local[2], local[0], local[1],
                                   local[2]));
  EXPECT_GE(recorded[6], options.sharedBytes);
  EXPECT_TRUE(outcome.isTranslated || (!options.translates && !options.file.ends_with(".cl")));
}

class SampleOnDevice : public testing::TestWithParam<std::tuple<Device, Sample>> {};

TEST_P(SampleOnDevice, AgreesWithTheEmulator) {
  const Device& device = std::get<Device>(GetParam());
  const Sample& sample = std::get<Sample>(GetParam());
  LaunchDescription options = sample.launch;
  if (onlyCompiles(device)) {
    for (const bool translates : {false, true}) {
      options.translates = translates;
      expectLaunchOnStandIn(options, device);
    }
    return;
  }
  if (!sample.noLaunch.empty()) GTEST_SKIP() << sample.noLaunch;
  unlessExcused(device, [&] {
    options.emulator.subGroupSize = device.info().limits.subGroupSize;
    for (const bool translates : {true, false}) {
      if (!translates && sample.name == "saturating_product_cl" && isNvidiasOpenCl(device))
        GTEST_SKIP() << "the translation ran; NVIDIA's own mad_sat of longs misses overflows below the least value";
      options.translates = translates;
      options.exact = false;
      expectAgreement(options, device);
      options.exact = true;
      expectAgreement(options, device.exact());
    }
  });
}

std::vector<SampleOnDevice::ParamType> samplesOnDevices() {
  std::vector<SampleOnDevice::ParamType> all;
  for (const Device& device : otherDevices()) {
    for (const Sample& sample : samples()) all.emplace_back(device, sample);
  }
  return all;
}

std::string nameOfSample(const testing::TestParamInfo<SampleOnDevice::ParamType>& info) {
  return testNameOf(std::get<Device>(info.param).info().id) + "_" + std::get<Sample>(info.param).name;
}

HEDDLE_INSTANTIATE_IN_TIERS(SampleOnDevice, samplesOnDevices(), 41, nameOfSample);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SampleOnDevice);

}  // namespace
}  // namespace heddle::test
