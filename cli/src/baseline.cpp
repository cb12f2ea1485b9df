#include "baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bench_results.hpp"
#include "os/files.hpp"

namespace heddle::cli {
namespace {

/// Padding and addresses differ from run to run.
std::string describeValue(const Parameter& parameter, const std::vector<std::byte>& bytes) {
  constexpr std::size_t mostShown = 16;
  std::vector<Field> fields = parameter.fields;
  if (fields.empty() && parameter.type.scalar != ScalarType::Opaque)
    fields = {{"", 0, parameter.type, parameter.type.lanes}};
  std::vector<std::string> values;
  for (const Field& field : fields) {
    const std::size_t size = field.count * sizeOf(field.type.scalar);
    if (field.isPointer || field.offset + size > bytes.size()) continue;
    const Elements elements{field.type.scalar, std::span(bytes).subspan(field.offset, size)};
    for (std::size_t i = 0; i < elements.size() && values.size() < mostShown; ++i) values.push_back(elements.text(i));
  }
  return fmt::to_string(fmt::join(values, ","));
}

std::string subjectOf(const Json& row) {
  const std::string configuration = row["configuration"];
  return fmt::format("'{}' on {}{}", row["kernel"].get<std::string>(), row["device"].get<std::string>(),
                     configuration.empty() ? "" : " with " + configuration);
}

}  // namespace

Json identityOf(Workload& workload) {
  const Launch& launch = workload.launch();
  const Range range = workload.kernel().resolve(launch.range);
  Json arguments = Json::array();
  for (const Argument& argument : launch.arguments) {
    std::string text = "null";
    if (const auto* array = std::get_if<BufferArgument>(&argument))
      text = fmt::format("{} bytes", array->buffer.size());
    if (const auto* local = std::get_if<LocalBytes>(&argument)) text = fmt::format("{} local bytes", local->size);
    if (const auto* value = std::get_if<ValueArgument>(&argument))
      text = describeValue(workload.kernel().info().parameters[arguments.size()], value->bytes);
    arguments.push_back(text);
  }
  std::uint64_t bytes = 0;
  for (const NamedBuffer& named : workload.buffers()) bytes += named.buffer.size();
  Json identity{{"kernel", workload.kernelName()},
                {"global", range.global},
                {"local", range.local.value()},
                {"offset", range.offset},
                {"shared_bytes", launch.sharedBytes},
                {"arguments", arguments},
                {"buffer_bytes", bytes}};
  if (launch.clusterSize) identity["cluster"] = *launch.clusterSize;
  return identity;
}

Baseline::Baseline(std::string path, std::optional<double> maxSlowdown)
    : path_(std::move(path)), maxSlowdown_(maxSlowdown) {
  if (path_.empty()) return;
  try {
    const Json saved = Json::parse(os::readFile(path_));
    if (saved.at("format").get<int>() > benchFormat) throw Error("a later version of Heddle saved it");
    for (const Json& row : saved.at("results")) {
      rows_.push_back({{"device", row.at("device").get<std::string>()},
                       {"device_name", row.value("device_name", "")},
                       {"configuration", row.at("configuration").get<std::string>()},
                       {"kernel", row.value("kernel", "")},
                       {"launch_number", row.value("launch_number", 0)},
                       {"launch", row.contains("launch") && row["launch"].is_object() ? row["launch"] : Json::object()},
                       {"kernel_ms", row.at("kernel_ms").get<double>()},
                       {"spread", row.value("spread", 0.0)},
                       {"runs", row.value("runs", 1)}});
    }
  } catch (const std::exception& problem) {
    throw Error(
        fmt::format("cannot take the baseline '{}': {}; save one with `heddle bench --json`", path_, problem.what()));
  }
}

const Json* Baseline::find(const Json& row) const {
  const Json* found = nullptr;
  for (const Json& saved : rows_) {
    if (saved["device"] != row["device"] || saved["configuration"] != row["configuration"]) continue;
    const bool isOfSeries = row.contains("launch_number") || saved["launch_number"] != 0;
    if (saved["kernel"] == row["kernel"] &&
        (found == nullptr || saved["launch_number"] == row.value("launch_number", 0)))
      found = &saved;
    if (!isOfSeries && found == nullptr) found = &saved;
  }
  return found;
}

void Baseline::requireSameLaunch(const Json& row) const {
  const Json* saved = find(row);
  if (saved == nullptr) return;
  for (const auto& [key, value] : saved->at("launch").items()) {
    if (value == row["launch"].value(key, value)) continue;
    throw std::invalid_argument(
        fmt::format("the baseline '{}' is of another launch than that of {}: its {} is {}, and this one's {}; save one "
                    "of this launch",
                    path_, subjectOf(row), key, value.dump(), row["launch"][key].dump()));
  }
}

bool Baseline::regresses(const Json& row) const {
  const Json* saved = find(row);
  return maxSlowdown_ && saved != nullptr && noiseOf(row).first > *maxSlowdown_ * noiseOf(*saved).second;
}

bool Baseline::demands(const Json& record) const {
  return maxSlowdown_ && std::ranges::any_of(rows_, [&](const Json& saved) {
           return saved["device"] == record["device"] && saved["configuration"] == record["configuration"] &&
                  saved["kernel"] == record.value("kernel", saved["kernel"]);
         });
}

bool Baseline::judge(Json& results) const {
  if (path_.empty()) return false;
  bool isSlower = false;
  bool hasMatch = false;
  for (Json& row : results) {
    const Json* saved = find(row);
    if (saved == nullptr) {
      printToStandardError(fmt::format("note: the baseline has no row for {}\n", subjectOf(row)));
      continue;
    }
    requireSameLaunch(row);
    if (!std::exchange(hasMatch, true) && saved->at("launch").empty())
      printToStandardError("note: the baseline does not say which launch it is of, so it is taken for this one\n");
    for (const char* key : {"kernel", "device_name"}) {
      if (saved->at(key) != row[key] && !saved->at(key).get<std::string>().empty())
        printToStandardError(fmt::format("note: the baseline is of the {} '{}'\n",
                                         key == std::string_view("kernel") ? key : "device",
                                         saved->at(key).get<std::string>()));
    }
    const double time = std::max(row["kernel_ms"].get<double>(), 1e-6);
    row["baseline_ms"] = saved->at("kernel_ms");
    row["speedup"] = saved->at("kernel_ms").get<double>() / time;
    if (!maxSlowdown_) continue;
    row["regression"] = regresses(row);
    if (regresses(row)) {
      isSlower = true;
      printToStandardError(
          fmt::format("error: {} takes {:.3g} times as long as its baseline, and --max-slowdown allows {:g}\n",
                      subjectOf(row), 1 / row["speedup"].get<double>(), *maxSlowdown_));
    }
  }
  if (maxSlowdown_ && !hasMatch && !results.empty())
    throw Error(fmt::format(
        "the baseline '{}' has no row for anything that was timed, so --max-slowdown can judge nothing", path_));
  return isSlower;
}

}  // namespace heddle::cli
