// These compilers take nvcc's options, or hipcc's, and a few of their own.

#include "driver/rtc_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <heddle/error.hpp>

#include "exchange/cc_options.hpp"

namespace heddle::dropin {
namespace {

/// They tune the code, or steer the compiler's own work.
bool isIdleInRtc(std::string_view option) {
  return std::ranges::any_of(std::array{"-builtin-",
                                        "--builtin-",
                                        "-pch",
                                        "--pch",
                                        "-device-int128",
                                        "--device-int128",
                                        "-minimal",
                                        "--minimal",
                                        "-no-source-include",
                                        "--no-source-include",
                                        "-no-display-error",
                                        "--no-display-error",
                                        "-no-cache",
                                        "--no-cache",
                                        "-dlink-time-opt",
                                        "--dlink-time-opt",
                                        "--extensible-whole-program",
                                        "-ewp",
                                        "--brief-diagnostics",
                                        "-Ofc",
                                        "--Ofast-compile",
                                        "--no-err-no",
                                        "-err-no"},
                             [&](std::string_view start) { return option.starts_with(start); });
}

constexpr const char* defaultDeviceHeader = "/heddle/default_device.h";

}  // namespace

Program withRtcOptions(Program program, const std::vector<std::string>& options) {
  Words words;
  for (const std::string& option : options) {
    // An option and its value may be one word, with a blank between.
    const std::size_t blank = option.starts_with("-D") && option[2] != ' ' ? std::string::npos : option.find(' ');
    if (option == "-default-device" || option == "--device-as-default-execution-space") {
      program.withHeader(defaultDeviceHeader, "#pragma clang force_cuda_host_device begin\n");
      program.withBuildOption(fmt::format("-include{}", defaultDeviceHeader));
    } else if (blank != std::string::npos && option.find_first_of("=/") > blank) {
      words.insert(words.end(), {option.substr(0, blank), option.substr(blank + 1)});
    } else if (!option.empty() && !isIdleInRtc(option)) {
      words.push_back(option);
    }
  }
  const CcOptions parsed = parseCcOptions(words);
  if (!parsed.inputs.empty()) throw Error(fmt::format("'{}' is no option", parsed.inputs.front().word));
  program = targeted(program, parsed).withBuildOption("-std=gnu++" + parsed.standard);
  if (std::ranges::count(parsed.host, "-w") > 0) program.withBuildOption("-w");
  for (const std::string& word : parsed.preprocessing) program.withBuildOption(word);
  return program;
}

}  // namespace heddle::dropin
