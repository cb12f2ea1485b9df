#include "exchange/capture_file.hpp"

#include <fmt/format.h>

#include <heddle/error.hpp>

#include "exchange/container.hpp"
#include "os/files.hpp"

namespace heddle::dropin {
namespace {

constexpr std::string_view captureMagic = "HEDDLECA";
constexpr std::array kindNames{"value", "buffer", "local", "null"};
constexpr std::array profileNames{"portable", "nvidia", "amd"};

Json describeBytes(const CapturedBytes& held, bool withContents = true) {
  const auto* start = reinterpret_cast<const std::uint8_t*>(held.bytes.data());
  Json json{{"bytes", withContents ? Json::binary({start, start + held.bytes.size()}) : Json(held.bytes.size())},
            {"unwritten", Json::array()},
            {"pointers", Json::array()},
            {"symbol", held.symbol}};
  for (const auto& [offset, size] : held.unwritten) json["unwritten"].push_back({offset, size});
  for (const auto& [at, memory, offset] : held.pointers) json["pointers"].push_back({at, memory, offset});
  return json;
}

void requireWhole(bool holds, const char* what) {
  if (!holds) throw Error(what);
}

bool fits(const ByteRun& run, std::size_t size) { return run.offset <= size && run.size <= size - run.offset; }

template <class Enumeration>
Enumeration named(std::span<const char* const> names, const Json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  requireWhole(found != names.end(), "it names an unknown kind of argument or of device");
  return static_cast<Enumeration>(found - names.begin());
}

CapturedBytes parseBytes(const Json& json, std::size_t memoryCount, bool withContents = true) {
  CapturedBytes held{.symbol = json.at("symbol")};
  std::vector<std::byte>& bytes = held.bytes;
  if (withContents) {
    const auto contents = std::as_bytes(std::span(json.at("bytes").get_binary()));
    bytes.assign(contents.begin(), contents.end());
  } else {
    bytes.resize(json.at("bytes"));
  }
  std::size_t reached = 0;
  for (const Json& run : json.at("unwritten")) {
    const ByteRun& added = held.unwritten.emplace_back(ByteRun{run.at(0), run.at(1)});
    requireWhole(added.offset >= reached && fits(added, bytes.size()), "its unwritten bytes are out of place");
    reached = added.offset + added.size;
  }
  for (const Json& word : json.at("pointers")) {
    const CapturedPointer& added = held.pointers.emplace_back(CapturedPointer{word.at(0), word.at(1), word.at(2)});
    requireWhole(fits({added.at, sizeof(void*)}, bytes.size()) && added.memory < memoryCount,
                 "a pointer is out of place");
  }
  return held;
}

}  // namespace

Capture toCapture(const Json& json, bool withContents) {
  Capture capture{toProgram(json.at("program")), json.at("kernel"),
                  Range{json.at("rank"), json.at("global"), json.at("local").get<Extent>(), json.at("offset")},
                  json.at("shared_bytes")};
  if (!json.at("profile").is_null()) capture.emulator.profile = named<Profile>(profileNames, json.at("profile"));
  getOptional(json.at("subgroup_size"), capture.emulator.subGroupSize);
  getOptional(json.at("local_memory"), capture.emulator.localMemory);
  capture.emulator.lockStep = json.value("lock_step", false);
  if (json.contains("cluster")) capture.clusterSize = json.at("cluster").get<Extent>();
  capture.name = json.value("name", "");
  capture.number = json.value("number", 0ULL);
  capture.sequence = json.value("sequence", 0ULL);
  const std::size_t count = json.at("memories").size();
  for (const Json& memory : json.at("memories")) capture.memories.push_back(parseBytes(memory, count, withContents));
  for (const Json& given : json.at("arguments")) {
    CapturedArgument& added = capture.arguments.emplace_back(CapturedArgument{
        named<CapturedArgument::Kind>(kindNames, given.at("kind")), parseBytes(given.at("value"), count),
        given.at("memory"), ByteRun{given.at("offset"), given.at("size")}, given.at("origin"), given.at("read_only"),
        given.value("write_only", false)});
    if (const Json image = given.value("image", Json()); !image.is_null()) {
      added.image = {image.at("type"), image.at("channel_order"), image.at("channel_type"), image.at("size")};
      requireWhole(added.image->isValid(), "an image has an unknown format");
    }
    requireWhole(added.kind != CapturedArgument::Kind::Buffer ||
                     (added.memory < count && fits(added.part, capture.memories[added.memory].bytes.size())),
                 "an argument lies outside its memory");
  }
  return capture;
}

Json toJson(const Capture& capture, bool withContents) {
  const EmulatorOptions& device = capture.emulator;
  Json json{{"program", toJson(capture.program)},
            {"kernel", capture.kernel},
            {"rank", capture.range.rank},
            {"global", capture.range.global},
            {"local", capture.range.local.value()},
            {"offset", capture.range.offset},
            {"shared_bytes", capture.sharedBytes},
            {"profile", device.profile ? Json(profileNames.at(static_cast<std::size_t>(*device.profile))) : Json()},
            {"subgroup_size", orNull(device.subGroupSize)},
            {"local_memory", orNull(device.localMemory)},
            {"lock_step", device.lockStep},
            {"name", capture.name},
            {"number", capture.number},
            {"sequence", capture.sequence},
            {"memories", Json::array()},
            {"arguments", Json::array()}};
  if (capture.clusterSize) json["cluster"] = *capture.clusterSize;
  for (const CapturedBytes& memory : capture.memories) json["memories"].push_back(describeBytes(memory, withContents));
  for (const CapturedArgument& argument : capture.arguments) {
    json["arguments"].push_back({{"kind", kindNames.at(static_cast<std::size_t>(argument.kind))},
                                 {"value", describeBytes(argument.value)},
                                 {"memory", argument.memory},
                                 {"offset", argument.part.offset},
                                 {"size", argument.part.size},
                                 {"origin", argument.origin},
                                 {"read_only", argument.isReadOnly},
                                 {"write_only", argument.isWriteOnly}});
    if (const std::optional<ImageLayout>& image = argument.image)
      json["arguments"].back()["image"] = {{"type", image->type},
                                           {"channel_order", image->order},
                                           {"channel_type", image->channel},
                                           {"size", image->size}};
  }
  return json;
}

void save(const Capture& capture, const std::filesystem::path& path) {
  os::saveFile(path, {seal(captureMagic, toJson(capture, true))});
}

Capture loadCapture(const std::filesystem::path& path) {
  const std::string subject = fmt::format("the capture '{}'", path.string());
  const Json json = unseal(captureMagic, os::readFile(path), subject);
  try {
    return toCapture(json, true);
  } catch (const std::exception& problem) {
    throw Error(fmt::format("{} is damaged: {}", subject, problem.what()));
  }
}

}  // namespace heddle::dropin
