// The command line's grammar. docs/command.md explains it.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <heddle/detail/toolchain.hpp>
#include <heddle/error.hpp>
#include <map>
#include <ranges>

#include <fmt/format.h>
#include <csignal>
#include <fstream>
#include <heddle/detail/text.hpp>
#include "commands.hpp"
#include "debugger.hpp"
#include "exchange/capture_file.hpp"
#include "idle_options.hpp"
#include "section.hpp"
#include "series.hpp"
#include "shell_help.hpp"
#include "terminal.hpp"

namespace heddle::cli {
namespace {

constexpr const char* exampleLaunch =
    " saxpy.cl --global 1024 --local 256 \\\n"
    "    --arg 'float[1024]=iota' --arg 'float[1024]=random' --arg 'float[1024]=uninit' --arg float=2.5 --arg int=1024";

constexpr const char* specHelp =
    "A SPEC is a value (int=250, float4=1,2,3,4), a struct ({int=3,float=0.5}), local memory in bytes (local[1024]), "
    "null,\n"
    "or a buffer: @FILE.npy, or TYPE[N]= and then iota, random, random(LOW,HIGH), uninit, one value or a list.\n"
    "A buffer of structs is such as {float=random,int=iota}[256]. Numbers may be arithmetic on the names of -D and "
    "--sweep.\n"
    "An image is a buffer with its sizes (float4[32,64]=random, norm:uchar4[32,64]=0); a sampler is such as "
    "sampler=linear,clamp.\n\n";

constexpr const char* ccHelp =
    "It takes .cu, .hip, .cpp and .c files, objects and libraries, and nvcc's and hipcc's usual options: -c, -o, -I, "
    "-D,\n"
    "-l, -O, -g, -std, -x, -Xcompiler, -Xlinker, -rdc, -dc and -arch. Those that tune for a GPU change nothing.\n\n"
    "Example:\n  heddle cc -O2 -arch=sm_80 app.cu -o app && heddle exec --check -- ./app";

void addEmulatorOptions(CLI::App& verb, EmulatorOptions& options) {
  Section section(verb, "Emulator");
  section.choice<Engine>("--engine", options.engine,
                         {{"auto", Engine::Auto}, {"fibers", Engine::Fibers}, {"vector", Engine::Vector}},
                         "How work-items run");
  section.count<unsigned>("--threads", options.threads, "Workers; by default one for each core");
  section.choice<Profile>("--profile", options.profile,
                          {{"portable", Profile::Portable}, {"nvidia", Profile::Nvidia}, {"amd", Profile::Amd}},
                          "The emulated device; by default the file's language picks it");
  section.count<unsigned>("--subgroup-size", options.subGroupSize, "8, 16, 32 or 64");
  section.count<std::uint64_t>("--local-memory", options.localMemory, "The most bytes of local memory for a group");
  section.choice<Schedule>(
      "--schedule", options.schedule,
      {{"in-order", Schedule::InOrder}, {"reverse", Schedule::Reverse}, {"random", Schedule::Random}},
      "The order of groups and work-items");
  section.count<std::uint64_t>("--seed", options.seed, "For the random schedule");
  section.parsed("--timeout", "TIME", "Ends a launch that runs longer, such as 10 or 500ms, and says where it was",
                 [&](const std::string& text) { options.timeout = detail::parseDuration(text); });
  section.flag("--lock-step", options.lockStep, "A sub-group's lanes run in step at each volatile access");
  section.flag("--fuse", options.fuse, "Fuse multiply-adds, as GPUs do");
  section.flag("--explain", options.explains, "Say which engine and checker ran, why, and where the time went");
  section.flag("--debug", options.debug, "Unoptimised, one thread, fibers: for gdb");
}

/// What the command line says of the checks, as it was typed.
struct CheckWords {
  std::vector<std::string> only;
  std::vector<std::string> skipped;
  std::vector<std::string> suppressionFiles;
  bool nonFinite = false;
  bool warningsAsErrors = false;
  std::optional<Checker> checker;

  bool operator==(const CheckWords&) const = default;
};

void addCheckOptions(CLI::App& verb, CheckWords& words) {
  Section section(verb, "Checks");
  section.list("--only", words.only, "KIND,...", "Reports only these kinds, such as race,out-of-bounds");
  section.list("--skip", words.skipped, "KIND,...", "Does not report these kinds");
  section.list("--suppressions", words.suppressionFiles, "FILE", "Accepts the findings that its lines name");
  section.flag("--non-finite", words.nonFinite, "Warns where a NaN or an infinity is first made");
  section.flag("--warnings-as-errors", words.warningsAsErrors, "A warning fails the run too");
  section.choice<Checker>("--checker", words.checker,
                          {{"auto", Checker::Auto}, {"full", Checker::Full}, {"both", Checker::Both}},
                          "Full skips the fast checker; both fails if the two disagree");
}

std::set<FindingKind> kindsOf(const std::vector<std::string>& lists) {
  std::set<FindingKind> kinds;
  for (const std::string& list : lists)
    std::ranges::transform(detail::splitList(list), std::inserter(kinds, kinds.end()), parseFindingKind);
  return kinds;
}

CheckOptions checksOf(const CheckWords& words) {
  CheckOptions checks = words.only.empty() ? CheckOptions{} : CheckOptions::only(kindsOf(words.only));
  checks.skipped.merge(kindsOf(words.skipped));
  checks.nonFinite = words.nonFinite;
  if (words.checker) checks.checker = *words.checker;
  checks.warningsAsErrors = words.warningsAsErrors;
  if (CheckOptions::ofEnvironment()) checks.suppressions = CheckOptions::ofEnvironment()->suppressions;
  for (const std::string& file : words.suppressionFiles)
    std::ranges::move(readSuppressions(file), std::back_inserter(checks.suppressions));
  return checks;
}

void addResultOptions(CLI::App& verb, LaunchOptions& options) {
  Section results(verb, "Results");
  results.list("--tolerance", options.tolerances, "[NAME=]BOUNDS", "A number, or any of abs:1e-6,rel:1e-4,ulp:4");
  results.list("--ignore", options.ignored, "NAME", "Does not compare this buffer");
  results.list("--unordered", options.unordered, "NAME", "Compares this buffer after sorting");
  results.flag("--exact", options.exact, "Demands equal bits, and has a GPU fuse and approximate nothing");
  results.flag("--json", options.json, "One JSON object on standard output");
  results.text("--sarif", options.sarif, "FILE", "Also writes the findings as SARIF");
  results.choice<std::optional<bool>>(
      "--color", options.color, {{"auto", std::nullopt}, {"always", true}, {"never", false}}, "Colours the findings");
}

void addVendorOptions(Section& build, LaunchOptions& options) {
  build.list("--build-options", options.buildOptions, "[DEVICE=]TEXT", "Options for the device's compiler");
  build.flag("--translate", options.translates, "A GPU runs the translation, even of a source that it takes");
}

void addTimingOptions(CLI::App& verb, BenchOptions& options) {
  Section section(verb, "Timing");
  section.count<unsigned>("--runs", options.runs, "Timed runs; by default, until the median is stable");
  section.negativeFlag("--no-verify", options.verifies, "Does not run the emulator to verify results and count work");
  section.flag("--cold-cache", options.coldCache, "Empties the device's caches before each run");
  section.text("--baseline", options.baseline, "FILE", "Compares with a run that --json saved");
  section.parsed("--max-slowdown", "X", "Fails if a time is beyond noise more than X times its baseline's",
                 [&](const std::string& text) {
                   options.maxSlowdown = static_cast<double>(detail::parseNumber(text, ScalarType::Double));
                   if (!(*options.maxSlowdown >= 1))
                     throw Error("give a factor of at least 1, such as 1.1 for a tenth more time");
                 });
  section.text("--csv", options.csv, "FILE", "Also writes the results as CSV");
  section.text("--html", options.html, "FILE", "Also writes a page with charts");
}

void addAnalysisOptions(CLI::App& verb, AnalyzeOptions& options) {
  Section section(verb, "Analysis");
  section.count<std::uint64_t>("--sample", options.analysis.sample, "Counts only N groups of each launch, and scales");
  section.list("--limit", options.limits, "COUNT=N", "Fails if a kernel has more, as in local_load_conflicts=0");
  section.parsed("--max-growth", "X", "The factor by which waste may exceed the baseline's; by default 1",
                 [&](const std::string& text) {
                   options.maxGrowth = static_cast<double>(detail::parseNumber(text, ScalarType::Double));
                   if (!(options.maxGrowth >= 1)) throw Error("give a factor of at least 1");
                 });
  section.flag("--fail-on-advice", options.failsOnAdvice, "Any advice fails the run");
}

CLI::App& addExecVerb(CLI::App& app, ExecOptions& options, bool& checks, CheckWords& checkWords) {
  CLI::App& verb = *app.add_subcommand("exec", "Run an OpenCL program, or one built by cc, on the emulator");
  verb.add_option("PROGRAM", options.program, "With its arguments, after --");
  verb.footer(
      "Example:\n  heddle exec --check --kernel 'reduce*' -- ./app input.dat\n  heddle exec --diff opencl:0 -- ./app");
  dropin::Settings& settings = options.settings;
  Section section(verb, "Program");
  section.flag("--check", checks, "Turns every check on");
  section.flag("--analyze", options.analyzes, "Counts each kernel's sectors, bank conflicts and divergence");
  section.list("--diff", options.diffDevices, "DEVICE",
               "Runs each launch there too, from the emulator's inputs, and compares");
  section.list("--bench", options.benchDevices, "DEVICE", "Times the first launch of each kernel there");
  section.list("--kernel", settings.kernels, "PATTERN", "Takes only the kernels that it matches");
  section.text("--capture", settings.captureFolder, "FOLDER", "Saves launches there, for check, diff and bench");
  section.parsed("--launches", "N[-M]|all", "Which launches of each kernel to save, check, compare or time",
                 [&](std::string text) {
                   if (text == "all") text = "1-" + std::to_string(~0ULL);
                   settings.firstCaptured = detail::parseCount(text.substr(0, text.find('-')));
                   settings.lastCaptured = detail::parseCount(text.substr(text.find('-') + 1));
                   if (settings.firstCaptured == 0 || settings.lastCaptured < settings.firstCaptured)
                     throw Error("count upwards from 1");
                 });
  section.count<unsigned>("--devices", settings.devices, "How many GPUs a CUDA or HIP program finds");
  section.text("--arch", settings.architecture, "NAME",
               "What the GPU says that it is, such as sm_90, unless the program was built for one");
  section.count<unsigned>("--explore", options.explore, "Runs the program N more times, with other schedules");
  section.flag("--progress", options.showsProgress, "Says how far the run is, even if this is no terminal");
  section.flag("--gdb", options.usesGdb, "Starts the program under gdb, with kernels built for it");
  section.flag("--break", settings.breaks, "Checks, and stops in gdb at the first error");
  addCheckOptions(verb, checkWords);
  addEmulatorOptions(verb, settings.emulator);
  Section build(verb, "Build");
  addVendorOptions(build, options.replays);
  addTimingOptions(verb, options.bench);
  addAnalysisOptions(verb, options.analyze);
  addResultOptions(verb, options.replays);
  return verb;
}

/// In `--device A B FILE` the file stands among the devices. No device's id has an extension, but a folder may have a
/// device's name, so the disk is asked only if no word has one.
void takeFileFromDevices(CLI::Option& file, LaunchOptions& options) {
  if (file.count() > 0 || options.devices.empty()) return;
  const auto candidates = options.devices | std::views::drop(1) | std::views::reverse;
  auto word = std::ranges::find_if(candidates, [](const std::filesystem::path& path) { return path.has_extension(); });
  if (word == candidates.end()) {
    std::error_code absent;
    word = std::ranges::find_if(candidates,
                                [&](const std::string& path) { return std::filesystem::exists(path, absent); });
  }
  if (word == candidates.end()) return;
  file.add_result(options.file = *word);
  options.devices.erase(std::next(word).base());
}

CLI::App& addLaunchVerb(CLI::App& app, const std::string& name, const std::string& help, LaunchOptions& options) {
  CLI::App& verb = *app.add_subcommand(name, help);
  CLI::Option* file =
      verb.add_option(
              "FILE", options.file,
              "OpenCL C (.cl), CUDA (.cu), HIP (.hip), PTX (.ptx), C++ (.cpp), a capture (.heddle), or a folder of "
              "captures")
          ->required();
  verb.footer(std::string(specHelp) + "Example:\n  heddle " + name + exampleLaunch);

  Section launch(verb, "Launch");
  launch.text("--kernel", options.kernel, "NAME", "Needed if the file has several; may be a template instance");
  launch.text("--global", options.global, "X[,Y[,Z]]", "Work-items");
  launch.text("--blocks", options.blocks, "X[,Y[,Z]]", "Groups, in place of --global");
  launch.text("--local", options.local, "X[,Y[,Z]]", "The size of a group");
  launch.text("--cluster", options.cluster, "X[,Y[,Z]]", "The groups in a cluster, for CUDA from sm_90 on");
  launch.text("--offset", options.offset, "X[,Y[,Z]]", "The global offset");
  launch.text("--shared-bytes", options.sharedBytesText, "N", "Dynamic shared memory");
  launch.list("--arg", options.arguments, "SPEC", "One for each parameter, in order");
  launch.list("--symbol", options.symbols, "NAME=SPEC", "Sets a __constant__ or __device__ variable");
  launch.count<std::uint64_t>("--data-seed", options.dataSeed, "For random data");
  if (name == "bench" || name == "diff") {
    launch.greedyList("--device", "ID", "One of `heddle devices`",
                      [&options, file](const std::vector<std::string>& ids) {
                        options.devices = ids;
                        takeFileFromDevices(*file, options);
                      });
  } else {
    launch.list("--device", options.devices, "ID", "One of `heddle devices`");
  }

  Section build(verb, "Build");
  build.list("-D", options.macros, "NAME[=VALUE]", "Defines a macro");
  build.list("-I", options.includeFolders, "FOLDER", "Looks for headers there");
  addVendorOptions(build, options);
  build.flag("--print-kernel", options.printsKernel, "Prints the source that the device's compiler gets");

  addEmulatorOptions(verb, options.emulator);

  Section results(verb, "Results");
  results.list("--dump", options.dumps, "NAME", "Prints a buffer, by its parameter's name");
  results.list("--save", options.saves, "NAME=FILE.npy", "Saves a buffer");
  results.list("--expect", options.expectations, "NAME=SPEC", "What a buffer must hold afterwards");
  addResultOptions(verb, options);
  return verb;
}

void addDiffOptions(CLI::App& verb, DiffOptions& options) {
  Section section(verb, "Comparison");
  section.count<unsigned>("--trials", options.trials, "Repeats with fresh random inputs, until one fails");
  section.text("--html", options.html, "FILE", "Also writes a page with a map and a histogram of the errors");
}

void addBenchOptions(CLI::App& verb, BenchOptions& options, bool& timesChecks) {
  addTimingOptions(verb, options);
  Section(verb, "Timing").flag("--check", timesChecks, "Times the emulator with its checks on");
  Section section(verb, "Tuning");
  section.list("--sweep", options.sweeps, "NAME=A,B,...",
               "Times each value of a macro or a size, or with local=8x8,16x16 each local size");
  section.list("--restrict", options.restrictions, "CONDITION", "Leaves out the combinations for which it is false");
  section.text("--budget", options.budget, "N|N%|TIME",
               "Searches for the best within so many configurations, or so long");
  section.text("--resume", options.resumeFile, "FILE",
               "Keeps each result there, and does not time again what it holds");
}

/// For the checks, the comparison and the timing, one number stands for that many first launches.
void chooseLaunches(ExecOptions& options, const CLI::Option& launches) {
  dropin::Settings& settings = options.settings;
  const bool isGiven = launches.count() > 0;
  settings.limitsChecks = isGiven && settings.captureFolder.empty();
  if (settings.limitsChecks && launches.as<std::string>().find('-') == std::string::npos) settings.firstCaptured = 1;
  if (options.diffDevices.empty() && options.benchDevices.empty()) return;
  options.benchesFirstOnly = !isGiven;
  settings.firstSent = settings.firstCaptured;
  settings.lastSent = isGiven || options.diffDevices.empty() ? settings.lastCaptured : ~0ULL;
  options.replays.emulator = settings.emulator;
  options.replays.emulator.debug = false;
  options.replays.emulator.waitsForCompiler = !options.benchDevices.empty();
  beginSeries(options.replays);
}

void refuseProgram(const std::string& verb, const std::string& file) {
  std::string start(4, '\0');
  if (std::error_code absent; !std::filesystem::is_regular_file(file, absent) ||
                              !std::ifstream(file).read(start.data(), 4) || start != "\177ELF")
    return;
  const std::string option = verb == "diff" || verb == "bench"
                                 ? "--" + verb + " DEVICE "
                                 : (verb == "run" ? "" : (verb == "debug" ? "--gdb " : "--" + verb + " "));
  throw Error(fmt::format(
      "'{0}' is a program, and `heddle {1}` takes a kernel's source or a capture; use `heddle exec {2}-- {0}`, or save "
      "its launches with `heddle exec --capture FOLDER`",
      file, verb, option));
}

void loadIfCaptured(const std::string& verb, LaunchOptions& options) {
  refuseProgram(verb, options.file);
  if (isFolderOfCaptures(options)) {
    if (verb == "run" || verb == "debug")
      throw Error(
          fmt::format("'{}' is a folder; name one capture in it, or use check, analyze, diff or bench", options.file));
    return beginSeries(options);
  }
  if (!options.file.ends_with(dropin::captureExtension)) return;
  if (!options.arguments.empty() || !options.symbols.empty() || !options.kernel.empty())
    throw Error("a capture has its own kernel and inputs; leave out --kernel, --arg and --symbol");
  useCapture(options, dropin::loadCapture(options.file));
}

int dispatch(std::span<char*> words) {
  CLI::App app("Runs GPU kernels on a CPU, exactly and deterministically.", "heddle");
  app.set_version_flag("--version", "heddle " HEDDLE_VERSION);
  app.footer("Exit status: 0 all is well; 1 an error was found, or devices differ; 2 it could not run.");
  app.get_formatter()->column_width(36);
  app.require_subcommand(0, 1);

  LaunchOptions options;
  options.commandLine = "heddle " + commandLineOf({words.begin() + 1, words.end()});

  CLI::App& devices = *app.add_subcommand("devices", "List every device and its limits");
  devices.add_flag("--json", options.json, "One JSON object on standard output");
  devices.footer("Example:\n  heddle devices --json");
  CLI::App& run = addLaunchVerb(app, "run", "Run a kernel", options);
  CLI::App& check = addLaunchVerb(app, "check", "Run a kernel on the emulator with every check on", options);
  CheckWords checkWords;
  addCheckOptions(check, checkWords);
  Section(check, "Checks").flag("--break", options.breaks, "Stops in gdb at the first finding");
  for (CLI::App* verb : {&run, &check}) {
    Section(*verb, "Emulator")
        .parsed("--explore", "N", "Also runs N schedules, with sub-groups of 32 and of 64",
                [&](const std::string& text) {
                  if (detail::parseCount(text) == 0 || detail::parseCount(text) > 1'000'000)
                    throw Error("give 1 to 1000000 schedules");
                  options.explore = detail::parseCount(text);
                });
  }
  CLI::App& analyze = addLaunchVerb(app, "analyze", "Count a kernel's sectors, bank conflicts and divergence", options);
  AnalyzeOptions analyzeOptions;
  addAnalysisOptions(analyze, analyzeOptions);
  Section(analyze, "Analysis")
      .text("--baseline", analyzeOptions.baseline, "FILE", "Fails if more is wasted than in a run that --json saved");
  Section(analyze, "Analysis")
      .text("--html", analyzeOptions.html, "FILE",
            "Also writes a page with the source, its worst requests and a roofline");
  const CLI::App& debug = addLaunchVerb(app, "debug", "Run a kernel under gdb", options);
  CLI::App& diff = addLaunchVerb(app, "diff", "Compare devices with the emulator; by default, all", options);
  DiffOptions diffOptions;
  addDiffOptions(diff, diffOptions);
  CLI::App& bench = addLaunchVerb(app, "bench", "Time a kernel", options);
  BenchOptions benchOptions;
  bool timesChecks = false;
  addBenchOptions(bench, benchOptions, timesChecks);
  addCheckOptions(bench, checkWords);
  ExecOptions execOptions;
  bool execChecks = false;
  const CLI::App& exec = addExecVerb(app, execOptions, execChecks, checkWords);
  CLI::App& cc = *app.add_subcommand("cc", "Build a CUDA or HIP program for the emulator, in place of nvcc or hipcc");
  cc.footer(ccHelp);
  cc.set_version_flag("--version,-V", "heddle " HEDDLE_VERSION);

  std::vector<std::string> underEnv;
  CLI::App& env = *app.add_subcommand("env", "Run a build with stand-ins for nvcc, hipcc and their toolkits");
  env.add_option("COMMAND", underEnv, "With its arguments, after --. With none, prints the variables for a shell");
  env.footer("Example:\n  heddle env -- cmake -S . -B build && cmake --build build");

  const CLI::App& doctor = *app.add_subcommand("doctor", "Say what is found, what is missing, and how to get it");
  const CLI::App& man = *app.add_subcommand("man", "Print the man page");
  const CLI::App& completion = *app.add_subcommand("completion", "Print the completions for bash and zsh");

  // The words of these verbs are other programs', which CLI11 must not read.
  const std::string verb = words.size() > 1 ? words[1] : "";
  if (verb == "cc" && words.size() > 2 && !std::set<std::string>{"-h", "--help", "-V", "--version"}.contains(words[2]))
    return ccCommand({words.begin() + 2, words.end()});
  const auto dashes = verb == "exec" || verb == "env" ? std::ranges::find(words, std::string_view("--")) : words.end();
  const std::vector<std::string> ofProgram(dashes + (dashes != words.end() ? 1 : 0), words.end());
  words = {words.begin(), dashes};

  if (words.size() > 1 && words[1][0] != '-' &&
      app.get_subcommands([&](CLI::App* verb) { return verb->check_name(words[1]); }).empty()) {
    throw Error("this version has no verb '" + std::string(words[1]) + "'; `heddle --help` lists them");
  }
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& problem) {
    throw Error(std::string(problem.what()) + "; see --help");
  }
  if (benchOptions.runs == 0U || execOptions.bench.runs == 0U) throw Error("--runs must be at least 1");
  if (diffOptions.trials == 0) throw Error("--trials must be at least 1");
  const IsGiven isGiven = [&](const std::string& name) {
    const CLI::Option* option = app.get_subcommands().front()->get_option_no_throw(name);
    return option != nullptr && option->count() > 0;
  };
  if (devices) return devicesCommand(options.json);
  if (doctor) return doctorCommand();
  if (man || completion) {
    fmt::print("{}", man ? manPage(app) : bashCompletion(app));
    return 0;
  }
  if (cc) return ccCommand({});
  if (env) {
    underEnv.insert(underEnv.end(), ofProgram.begin(), ofProgram.end());
    return envCommand(underEnv);
  }
  if (exec) {
    chooseLaunches(execOptions, *exec.get_option("--launches"));
    execOptions.replays.commandLine = options.commandLine;
    if (execOptions.analyzes) execOptions.settings.analysis = execOptions.analyze.analysis;
    if (execChecks || execOptions.settings.breaks || (CheckOptions::ofEnvironment() && !execOptions.analyzes))
      execOptions.settings.checks = checksOf(checkWords);
    if (!execOptions.settings.checks && checkWords != CheckWords{})
      throw Error("the options of the checks need --check");
    execOptions.program.insert(execOptions.program.end(), ofProgram.begin(), ofProgram.end());
    refuseIdleOptions(execOptions, isGiven);
    return execCommand(execOptions);
  }
  if (app.get_subcommands().empty()) throw Error("name a verb; `heddle --help` lists them");
  loadIfCaptured(verb, options);
  if (!bench) doArithmetic(options, valuesOfMacros(options));
  const auto canCheck = [](const Device& device) { return device.info().capabilities.checks; };
  if (check || timesChecks ||
      (CheckOptions::ofEnvironment() && !diff && !analyze && std::ranges::all_of(devicesOf(options), canCheck)))
    options.checks = checksOf(checkWords);
  if (!options.checks && checkWords != CheckWords{}) throw Error("the options of the checks need --check");
  if ((check || analyze) && options.devices.empty()) options.devices = {"emulator"};
  refuseIdleOptions(verb, options, isGiven);
  std::vector<std::string> typed(words.begin() + 1, words.end());
  if (run || check) {
    detail::startCompilersEarly();
    return runCommand(options, typed);
  }
  if (analyze) return analyzeCommand(options, analyzeOptions);
  if (debug) {
    typed.front() = "run";
    typed.insert(typed.begin() + 1, "--debug");
    becomeDebugger(typed, false);
  }
  if (options.json) reserveStandardOutput();
  return diff ? diffCommand(options, diffOptions) : benchCommand(options, benchOptions);
}

}  // namespace
}  // namespace heddle::cli

int main(int argc, char** argv) {
  using namespace heddle::cli;
  // If it were left ignored, every program that the command starts would seem to succeed.
  std::signal(SIGCHLD, SIG_DFL);
  const std::span words(argv, argc);
  const bool json =
      std::ranges::find(words, std::string_view("--json")) < std::ranges::find(words, std::string_view("--"));
  try {
    const int status = dispatch(words);
    if (std::fflush(answerStream()) != 0 || std::ferror(answerStream()) != 0)
      return refuse("cannot write the output: " + std::generic_category().message(errno), false);
    return status;
  } catch (const std::bad_alloc&) {
    return refuse("there is not enough memory; use smaller buffers", json);
  } catch (const heddle::Error& problem) {
    return refuse(problem.what(), json, problem.code());
  } catch (const std::exception& problem) {
    return refuse(problem.what(), json);
  }
}
