// Correct kernels in OpenCL C and in CUDA, each natively where that can be, and translated.

#include <fstream>
#include <set>

#include "annotated_kernel.hpp"
#include "conformance/devices.hpp"
#include "experiment.hpp"

namespace heddle::test {
namespace {

struct Sample {
  std::string name;
  cli::LaunchOptions launch;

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

void expectAgreement(const cli::LaunchOptions& options, const Device& device) {
  const auto ignore = [](std::string_view) {};
  cli::Workload workload(options, emulator(options.emulator), ignore);
  const DeviceComparison comparison =
      cli::compareWithEmulator(options, cli::observe(options, workload, workload.run(ignore)), device);
  // A device may fuse, and some results magnify that past any tolerance.
  EXPECT_TRUE(comparison.agrees() || (!options.exact && comparison.cause == Cause::FusedMultiplyAdd))
      << (options.exact ? "exact: " : "") << toString(comparison);
  EXPECT_TRUE(comparison.isTranslated || !options.translates);
}

class SampleOnDevice : public testing::TestWithParam<std::tuple<Device, Sample>> {};

TEST_P(SampleOnDevice, AgreesWithTheEmulator) {
  const Device& device = std::get<Device>(GetParam());
  const Sample& sample = std::get<Sample>(GetParam());
  cli::LaunchOptions options = sample.launch;
  if (onlyCompiles(device)) {
    options.devices = {device.info().id};
    EXPECT_NO_THROW(run(options));
    options.translates = true;
    EXPECT_NO_THROW(run(options));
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

INSTANTIATE_TEST_SUITE_P(Each, SampleOnDevice,
                         testing::Combine(testing::ValuesIn(otherDevices()), testing::ValuesIn(samples())),
                         [](const auto& info) {
                           return testNameOf(std::get<Device>(info.param).info().id) + "_" +
                                  std::get<Sample>(info.param).name;
                         });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SampleOnDevice);

}  // namespace
}  // namespace heddle::test
