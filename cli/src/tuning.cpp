#include "tuning.hpp"

#include <fmt/format.h>

#include <heddle/detail/text.hpp>
#include <random>

#include "bench_results.hpp"
#include "resume_file.hpp"
#include "search.hpp"

namespace heddle::cli {
namespace {

using TuningClock = std::chrono::steady_clock;

/// What one search may spend.
struct Budget {
  std::uint64_t configurations = ~0ULL;
  std::chrono::nanoseconds time = std::chrono::years(1);
};

Budget parseBudget(const std::string& text, std::size_t candidates, std::size_t searches) try {
  if (std::isalpha(static_cast<unsigned char>(text.back())) != 0)
    return {.time = detail::parseDuration(text) / searches};
  const std::uint64_t number = detail::parseCount(text.substr(0, text.find('%')));
  if (number == 0 || (text.find('%') != std::string::npos && (number > 100 || text.find('%') + 1 != text.size())))
    throw Error("it is out of range");
  return {text.ends_with('%') ? (number * candidates + 99) / 100 : number};
} catch (const Error& problem) {
  throw Error(fmt::format(
      "cannot take --budget '{}': {}; write a number of configurations, a share such as 20%, or a time such as 90s",
      text, problem.what()));
}

class Tuner {
 public:
  Tuner(const LaunchOptions& options, const BenchOptions& bench, const std::vector<Device>& devices,
        BenchSession& session)
      : options_(options),
        bench_(bench),
        devices_(devices),
        session_(session),
        space_(options, bench),
        file_(options, bench) {
    for (std::size_t point = 0; point < space_.size(); ++point) problems_[space_.problemOf(point)].push_back(point);
    if (!bench.budget.empty()) parseBudget(bench.budget, 1, 1);
    if (problems_.size() > 1 && bench.verifies)
      printToStandardError(fmt::format(
          "note: '{}' sizes the data, so each such size has its own results and its own best\n", space_.problemOf(0)));
    if (!bench.resumeFile.empty()) resume();
  }

  std::size_t run() {
    for (std::size_t point = 0; bench_.budget.empty() && point < space_.size(); ++point) {
      for (std::size_t device = 0; device < devices_.size(); ++device) recordOf(point, device);
    }
    for (const auto& [problem, points] : problems_) {
      for (std::size_t device = 0; !bench_.budget.empty() && device < devices_.size(); ++device) search(points, device);
    }
    while (bench_.verifies && !options_.checks && !bench_.sweeps.empty() && !checkWinners()) continue;
    session_.records = Json::array();
    for (const auto& [key, record] : records_) session_.records.push_back(*record);
    return space_.size();
  }

 private:
  static std::optional<double> timeIn(const Json& record) {
    if (!record.contains("result") || record.value("failed", false) || !isEligible(record["result"]))
      return std::nullopt;
    return record["result"]["kernel_ms"].get<double>();
  }

  void search(std::vector<std::size_t> points, std::size_t device) {
    constexpr std::size_t mostCandidates = 16384;
    const Budget budget = parseBudget(bench_.budget, points.size(), problems_.size() * devices_.size());
    // The first stays first, since it sets the results. The seed is fixed, so that a search can be resumed.
    std::shuffle(points.begin() + 1, points.end(),
                 std::mt19937_64());  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
    points.resize(std::min(points.size(), mostCandidates));
    Search search(space_.coordinatesOf(points));
    std::uint64_t tried = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!records_.contains({points[i], device})) continue;
      search.tell(i, timeIn(*records_.at({points[i], device})));
      ++tried;
    }
    for (const auto start = TuningClock::now();
         tried < budget.configurations && TuningClock::now() - start < budget.time; ++tried) {
      const std::optional<std::size_t> next = search.next();
      if (!next) break;
      search.tell(*next, timeIn(recordOf(points[*next], device)));
    }
  }

  const Json& recordOf(std::size_t point, std::size_t device) {
    if (const auto known = records_.find({point, device}); known != records_.end()) return *known->second;
    const DeviceInfo& info = devices_[device].info();
    Json record{{"device", info.id}, {"configuration", space_.labelOf(point)}};
    // A device may refuse some points of a sweep, which must not end the sweep.
    try {
      restoreStandard(space_.problemOf(point), device);
      const Configuration configuration = space_.at(point);
      record = session_.attempt(configuration, devices_[device]);
      file_.noteFilesOf(configuration.options, info);
    } catch (const DeviceFailure&) {
      throw;
    } catch (const Error& refusal) {
      if (bench_.sweeps.empty()) throw;
      record["refusal"] = refusal.what();
    }
    record.update(
        {{"device_name", info.name}, {"problem", space_.problemOf(point)}, {"sweeps", space_.sweepsOf(point)}});
    Json& kept = file_.add(std::move(record));
    records_[{point, device}] = &kept;
    file_.save();
    return kept;
  }

  /// A large launch is checked only if it wins or ties. Returns false if that has ruled a winner out.
  bool checkWinners() {
    Json all = Json::array();
    for (const auto& [key, record] : records_) all.push_back(*record);
    const Json results = resultsIn(all);
    auto row = results.begin();
    bool allPass = true;
    for (const auto& [key, record] : records_) {
      if (!record->contains("result")) continue;
      const Json& own = *row++;
      if (!(own["best"] || own["tie"]) || record->contains("findings")) continue;
      allPass = session_.passesChecks(space_.at(key.first), *record, true) && allPass;
      file_.save();
    }
    return allPass;
  }

  /// The standard of an earlier run holds, even if this one's sweeps leave it out.
  void restoreStandard(const std::string& problem, std::size_t device) {
    const auto standard = standards_.find(problem);
    if (standard == standards_.end() || session_.verifier().hasStandard(problem)) return;
    Configuration configuration = SearchSpace(options_, {.sweeps = standard->second}).at(0);
    configuration.problem = problem;
    session_.verifier().setStandard(
        configuration,
        experimentOf(configuration.options)(bench_.verifies ? emulator(options_.emulator) : devices_[device], {}));
  }

  void resume() {
    std::map<std::string, std::size_t> points;
    for (std::size_t point = 0; point < space_.size(); ++point) points.emplace(space_.labelOf(point), point);
    file_.open([&](Json& record) {
      const auto point = points.find(record.at("configuration"));
      const auto device = std::ranges::find(devices_, record.at("device").get<std::string>(),
                                            [](const Device& one) { return one.info().id; });
      if (record.value("is_standard", false)) standards_.emplace(record.at("problem"), record.at("sweeps"));
      if (point == points.end() || device == devices_.end()) return;
      if (record.at("device_name") != device->info().name)
        throw Error(fmt::format("its {} is another device", device->info().id));
      records_[{point->second, device - devices_.begin()}] = &record;
    });
    if (!records_.empty())
      printToStandardError(
          fmt::format("note: {} taken from '{}'\n", detail::plural(records_.size(), "result"), bench_.resumeFile));
  }

  const LaunchOptions& options_;
  const BenchOptions& bench_;
  const std::vector<Device>& devices_;
  BenchSession& session_;
  SearchSpace space_;
  std::map<std::string, std::vector<std::size_t>> problems_;
  ResumeFile file_;
  std::map<std::pair<std::size_t, std::size_t>, Json*> records_;  // By point and device.
  std::map<std::string, std::vector<std::string>> standards_;     // The sweeps of an earlier run's.
};

}  // namespace

std::size_t tune(const LaunchOptions& options, const BenchOptions& bench, const std::vector<Device>& devices,
                 BenchSession& session) {
  return Tuner(options, bench, devices, session).run();
}

}  // namespace heddle::cli
