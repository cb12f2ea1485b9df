#include "resume_file.hpp"

#include <fmt/format.h>

#include <heddle/detail/text.hpp>

#include "bench_results.hpp"
#include "os/files.hpp"

namespace heddle::cli {
namespace {

std::string digestOfText(const std::string& text) {
  return Elements{ScalarType::UChar, std::as_bytes(std::span(text))}.digest();
}

std::string digestOfFile(const std::string& path) { return digestOfText(os::tryReadFile(path).value_or("")); }

/// All that decides what a record holds, but for the sweeps' values: a later run may change those.
Json subjectOfTuning(const LaunchOptions& options, const BenchOptions& bench) {
  const EmulatorOptions& emulator = options.emulator;
  Json names = Json::array();
  for (const std::string& sweep : bench.sweeps) names.push_back(sweep.substr(0, sweep.find('=')));
  Json range{options.global, options.blocks, options.local, options.offset, options.sharedBytesText};
  if (!options.cluster.empty()) range.push_back(options.cluster);
  Json engine{emulator.engine,
              emulator.threads,
              emulator.subGroupSize.value_or(0),
              emulator.fuse,
              emulator.schedule,
              emulator.seed,
              emulator.lockStep,
              emulator.profile ? Json(*emulator.profile) : Json()};
  // Files that were saved without these must still match.
  if (emulator.debug || emulator.localMemory || emulator.timeout.count() > 0)
    engine.push_back({emulator.debug, emulator.localMemory.value_or(0), emulator.timeout.count()});
  return {{"source", digestOfFile(options.file)},
          {"kernel", options.kernel},
          {"swept names", names},
          {"range", range},
          {"arguments", {options.arguments, options.symbols, options.dataSeed}},
          {"build options",
           {options.macros, options.includeFolders, options.buildOptions, options.translates, options.exact}},
          {"rules for the results",
           {options.expectations, options.tolerances, options.ignored, options.unordered, bench.verifies}},
          {"way of timing", {bench.runs.value_or(0), bench.coldCache, options.checks.has_value()}},
          {"emulator's options", engine}};
}

}  // namespace

void ResumeFile::open(const std::function<void(Json&)>& take) try {
  if (bench_.resumeFile.empty()) return;
  subject_ = subjectOfTuning(options_, bench_);
  if (!std::filesystem::exists(bench_.resumeFile)) return save();
  const Json saved = Json::parse(os::readFile(bench_.resumeFile));
  if (saved.at("format").get<int>() > benchFormat) throw Error("a later version of Heddle saved it");
  for (const auto& [key, value] : subject_.items()) {
    if (saved.at("subject").at(key) != value) throw Error(fmt::format("it differs from this run in its {}", key));
  }
  if (saved.at("digest") != digestOfText(saved.at("records").dump())) throw Error("its records have been changed");
  saved.at("files").get_to(digests_);
  for (const auto& [path, digest] : digests_) {
    if (digestOfFile(path) != digest) throw Error(fmt::format("'{}' has changed since", path));
  }
  for (const Json& record : saved.at("records")) take(add(record));
} catch (const std::exception& problem) {
  throw Error(
      fmt::format("cannot resume from '{}': {}; name another file, or delete it", bench_.resumeFile, problem.what()));
}

void ResumeFile::noteFilesOf(const LaunchOptions& options, const DeviceInfo& device) {
  if (bench_.resumeFile.empty()) return;
  const auto note = [&](const std::string& path) {
    if (!digests_.contains(path)) digests_[path] = digestOfFile(path);
  };
  const Program whole = emulator(options.emulator).build(programOf(options, device)).selfContainedProgram();
  for (const auto& [path, text] : whole.headers()) note(path);
  for (const std::vector<std::string>* specs : {&options.arguments, &options.symbols, &options.expectations}) {
    for (const std::string& spec : *specs) {
      for (std::size_t at = spec.find('@'); at != std::string::npos; at = spec.find('@', at + 1))
        note(spec.substr(at + 1, spec.ends_with('}') ? spec.find_first_of(",}", at) - at - 1 : std::string::npos));
    }
  }
}

void ResumeFile::save() const {
  if (bench_.resumeFile.empty()) return;
  const auto textOf = [](const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); };
  const std::string records = textOf(records_);
  os::saveFile(bench_.resumeFile, {textOf({{"format", benchFormat},
                                           {"subject", subject_},
                                           {"files", digests_},
                                           {"digest", digestOfText(records)},
                                           {"records", records_}}),
                                   "\n"});
}

}  // namespace heddle::cli
