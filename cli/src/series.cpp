#include "series.hpp"

#include <fmt/format.h>

#include <cstring>

#include <boost/core/demangle.hpp>
#include "exchange/capture_file.hpp"
#include "exchange/settings.hpp"

namespace heddle::cli {

namespace {

/// The first release's captures have only the mangled name.
std::string nameOf(const Capture& capture) {
  if (!capture.name.empty()) return capture.name;
  if (!capture.kernel.starts_with("_Z")) return capture.kernel;
  const std::string whole = boost::core::demangle(capture.kernel.c_str());
  const std::size_t start = whole.starts_with("void ") ? 5 : 0;
  return whole.substr(start, whole.rfind('(') - start);
}

}  // namespace

bool isFolderOfCaptures(const LaunchOptions& options) {
  std::error_code absent;
  return std::filesystem::is_directory(options.file, absent);
}

void forEachCapture(const LaunchOptions& options,
                    const std::function<void(dropin::SentLaunch, const std::string&)>& take) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(options.file)) {
    // Copying a folder on macOS leaves a hidden file beside each.
    if (entry.path().extension() == dropin::captureExtension && !entry.path().filename().string().starts_with("._"))
      files.push_back(entry);
  }
  if (files.empty())
    throw Error(fmt::format("the folder '{}' holds no capture; `heddle exec --capture` makes them", options.file));
  std::ranges::sort(files, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  std::map<std::string, std::uint64_t> counts;
  std::uint64_t place = 0;
  for (const std::filesystem::path& file : files) {
    Capture capture = dropin::loadCapture(file);
    const std::string kernel = nameOf(capture);
    if (!options.kernel.empty() && !dropin::matchesKernel(options.kernel, kernel)) continue;
    ++counts[kernel];
    ++place;
    // The first release's captures do not say which launches they are.
    const std::uint64_t number = capture.number != 0 ? capture.number : counts[kernel];
    const std::uint64_t sequence = capture.sequence != 0 ? capture.sequence : place;
    take({kernel, number, sequence, std::move(capture)}, file.filename());
  }
  if (place == 0) throw Error(fmt::format("--kernel '{}' matches no capture in '{}'", options.kernel, options.file));
}

LaunchOptions Replays::optionsFor(dropin::SentLaunch launch) const {
  if (!launch.capture) throw Error(launch.refusal);
  LaunchOptions options = options_;
  useCapture(options, std::move(*launch.capture));
  return options;
}

const Device& Replays::emulatorFor(const LaunchOptions& options) {
  const EmulatorOptions& settings = options.emulator;
  const std::tuple key{settings.profile, settings.subGroupSize, settings.localMemory, settings.lockStep};
  if (!emulators_.contains(key)) emulators_.emplace(key, emulator(settings));
  return emulators_.at(key);
}

}  // namespace heddle::cli
