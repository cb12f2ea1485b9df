#include "idle_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include "series.hpp"

namespace heddle::cli {
namespace {

class Applicability {
 public:
  explicit Applicability(const IsGiven& isGiven) : isGiven_(isGiven) {}

  /// `condition` completes "it applies only ...".
  void require(bool holds, std::initializer_list<const char*> options, std::string_view condition) const {
    for (const char* option : options) {
      if (!holds && isGiven_(option)) throw Error(fmt::format("{} applies only {}", option, condition));
    }
  }

  void requireOf(const EmulatorOptions& emulator, const std::optional<CheckOptions>& checks) const {
    require(emulator.schedule == Schedule::Random, {"--seed"},
            "with --schedule random; --data-seed is for random data");
    require(!emulator.debug, {"--threads"}, "without --debug, which has one thread");
    if (!checks) return;
    require(!checks->skipped.contains(FindingKind::Arithmetic), {"--non-finite"},
            "if findings of the kind 'arithmetic' are reported");
    require(checks->skipped.size() < findingKinds.size(), {"--only", "--skip"},
            "if it leaves some kind of finding to report");
  }

  void requireOfTiming() const {
    require(isGiven_("--sweep"), {"--restrict", "--budget", "--resume"}, "with --sweep");
    require(isGiven_("--baseline"), {"--max-slowdown", "--max-growth"}, "with --baseline");
  }

 private:
  const IsGiven& isGiven_;
};

}  // namespace

void refuseIdleOptions(const std::string& verb, const LaunchOptions& options, const IsGiven& isGiven) {
  const Applicability given(isGiven);
  given.requireOf(options.emulator, options.checks);
  const auto isRandom = [](const std::string& spec) { return spec.find("random") != std::string::npos; };
  const auto isOfPrograms = [](FindingKind kind) {
    using enum FindingKind;
    return std::ranges::count(std::array{Transfer, UseAfterFree, InvalidFree, HostAccess, Leak}, kind) > 0;
  };
  given.require(!options.checks || !std::ranges::all_of(findingKinds,
                                                        [&](FindingKind kind) {
                                                          return isOfPrograms(kind) ||
                                                                 options.checks->skipped.contains(kind);
                                                        }),
                {"--only"}, "to kinds of finding that one kernel can have; the others need `heddle exec`");
  given.require(std::filesystem::path(options.file).extension() != ".cl", {"--shared-bytes"},
                "to CUDA and HIP; give a `local` parameter --arg 'local[BYTES]'");
  given.require(!isFolderOfCaptures(options),
                {"--global", "--blocks", "--local", "--cluster", "--offset", "--shared-bytes", "--arg", "--symbol",
                 "--data-seed", "--dump", "--save", "--expect", "--explore", "--break", "--trials", "--sweep"},
                "to one launch, and not to a folder of captures");
  given.requireOfTiming();
  if (verb == "diff" || verb == "bench") return;
  given.require(!isFolderOfCaptures(options), {"--print-kernel"}, "to one launch, and not to a folder of captures");
  given.require(std::ranges::any_of(options.arguments, isRandom) || std::ranges::any_of(options.symbols, isRandom) ||
                    std::ranges::any_of(options.expectations, isRandom),
                {"--data-seed"}, "to data that is random");
  given.require(!options.expectations.empty() || options.explore > 0,
                {"--tolerance", "--exact", "--ignore", "--unordered"}, "with --expect or --explore");
  const bool isEmulated = std::ranges::any_of(
      devicesOf(options), [](const Device& device) { return device.info().capabilities.isReference; });
  given.require(isEmulated || !isFolderOfCaptures(options), {"--device"},
                "to diff and bench of a folder; only the emulator checks and analyses captures");
  given.require(!isEmulated, {"--translate"}, "to a GPU; name one with --device");
  given.require(isEmulated,
                {"--engine", "--threads", "--profile", "--subgroup-size", "--local-memory", "--schedule", "--fuse",
                 "--debug", "--lock-step", "--explain"},
                "to the emulator");
}

void refuseIdleOptions(const ExecOptions& options, const IsGiven& isGiven) {
  const Applicability given(isGiven);
  const dropin::Settings& settings = options.settings;
  given.requireOf(settings.emulator, settings.checks);
  given.require(settings.checks || settings.analysis || settings.takesLaunches(), {"--kernel", "--launches"},
                "with --check, --analyze, --capture, --diff or --bench");
  given.require(settings.lastSent > 0,
                {"--tolerance", "--exact", "--ignore", "--unordered", "--translate", "--build-options"},
                "with --diff or --bench");
  given.require(!settings.checks && settings.lastSent == 0 && options.explore == 0 && !options.usesGdb, {"--analyze"},
                "in a run of its own, without --check, --diff, --bench, --explore and --gdb");
  given.require(options.analyzes, {"--sample", "--limit", "--max-growth", "--fail-on-advice"}, "with --analyze");
  given.require(options.analyzes || options.diffDevices.empty() != options.benchDevices.empty(), {"--html"},
                "with either --diff or --bench, or with --analyze");
  given.require(options.analyzes || !options.benchDevices.empty(), {"--baseline"}, "with --bench or --analyze");
  given.require(!options.benchDevices.empty(), {"--runs", "--no-verify", "--cold-cache", "--max-slowdown", "--csv"},
                "with --bench");
  given.requireOfTiming();
  given.require(settings.devices >= 1 && settings.devices <= 16, {"--devices"}, "with a number from 1 to 16");
  given.require(settings.emulator.schedule == Schedule::InOrder && !options.usesGdb && !settings.breaks &&
                    !settings.takesLaunches(),
                {"--explore"}, "without --schedule, --capture, --diff, --bench, --gdb and --break");
}

}  // namespace heddle::cli
