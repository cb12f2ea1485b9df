#include "exchange/packing.hpp"

#include <fmt/format.h>

#include <cstring>
#include <heddle/error.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/trim.hpp>
#include "exchange/container.hpp"

namespace heddle::dropin {
namespace {

constexpr std::string_view programMagic = "HEDDLEPR";
constexpr std::string_view textImageStart = ".heddle_image ";
constexpr std::uint64_t formatVersion = 1;
constexpr std::array languageNames{"opencl", "cuda", "hip", "cpp", "ptx"};

struct Preamble {
  std::array<char, 8> magic;
  std::uint64_t version;
  std::uint64_t length;
  std::uint64_t checksum;
};

std::uint64_t checksumOf(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

Preamble preambleOf(std::string_view bytes) {
  Preamble preamble{};
  bytes.copy(reinterpret_cast<char*>(&preamble), sizeof preamble);
  return preamble;
}

}  // namespace

std::string seal(std::string_view magic, const Json& contents) {
  std::string bytes(sizeof(Preamble), '\0');
  Json::to_cbor(contents, bytes);
  Preamble preamble{
      {}, formatVersion, bytes.size() - sizeof(Preamble), checksumOf(std::string_view(bytes).substr(sizeof(Preamble)))};
  std::ranges::copy(magic, preamble.magic.begin());
  std::memcpy(bytes.data(), &preamble, sizeof preamble);
  return bytes;
}

Json unseal(std::string_view magic, std::string_view bytes, const std::string& subject) {
  if (bytes.size() < sizeof(Preamble) || !bytes.starts_with(magic))
    throw Error(fmt::format("{} does not begin with '{}' and a version, so Heddle did not write it", subject, magic));
  const Preamble preamble = preambleOf(bytes);
  bytes.remove_prefix(sizeof preamble);
  if (preamble.version != formatVersion) {
    throw Error(fmt::format("{} has the format's version {}, and this Heddle reads version {}; use a later Heddle",
                            subject, preamble.version, formatVersion));
  }
  if (bytes.size() != preamble.length) {
    throw Error(fmt::format("{} is cut short or damaged: it should have {} bytes of contents, and has {}", subject,
                            preamble.length, bytes.size()));
  }
  if (checksumOf(bytes) != preamble.checksum) throw Error(subject + " is damaged: its checksum is wrong");
  try {
    return Json::from_cbor(bytes);
  } catch (const Json::exception& problem) {
    throw Error(fmt::format("{} is damaged: {}", subject, problem.what()));
  }
}

Json toJson(const Program& program) {
  const std::vector<std::string> forAll = program.buildOptions("");
  std::vector<std::string> forEmulator = program.buildOptions("emulator");
  forEmulator.erase(forEmulator.begin(), forEmulator.begin() + std::ssize(forAll));
  Json units = Json::array();
  for (const Program& unit : program.linkedUnits()) units.push_back(toJson(unit));
  return {{"name", program.name()},
          {"text", program.text()},
          {"language", languageNames.at(static_cast<std::size_t>(program.language()))},
          {"options", forAll},
          {"emulator_options", forEmulator},
          {"headers", program.headers()},
          {"units", units},
          {"instances", program.instances()},
          {"vendor_alignment", true}};
}

Program toProgram(const Json& json) {
  const auto* language = std::ranges::find(languageNames, json.at("language").get<std::string>());
  if (language == languageNames.end()) throw Error("its language is unknown");
  Program program =
      Program::fromSource(json.at("text"), static_cast<Language>(language - languageNames.begin()), json.at("name"));
  for (const Json& word : json.at("options")) program.withBuildOption(word);
  for (const Json& word : json.at("emulator_options")) program.withBuildOption(word, "emulator");
  // What was stored without this key has its data laid out for vectors that are aligned to 16 bytes at most.
  if (!json.contains("vendor_alignment") && program.language() != Language::OpenCL)
    program.withBuildOption("-D__HEDDLE_VECTORS_ALIGNED_TO_16__");
  for (const auto& [path, text] : json.at("headers").items()) program.withHeader(path, text);
  for (const Json& unit : json.at("units")) program.link(toProgram(unit));
  for (const Json& instance : json.value("instances", Json::array())) program.instantiate(instance);
  return program.strictly();
}

std::pair<PackedProgram, detail::Precompiled> packForLater(const Program& source, const Module& module) {
  PackedProgram packed{module.selfContainedProgram()};
  // The kernels may be built again later, and must not find a header that this build did not.
  packed.program.withBuildOption("-fonly-held-headers", "emulator");
  detail::Precompiled precompiled = detail::precompile(source, packed.program);
  packed.precompiled = std::move(precompiled.bytes);
  return {std::move(packed), std::move(precompiled)};
}

std::string pack(const PackedProgram& packed) {
  return seal(programMagic, {{"program", toJson(packed.program)},
                             {"relocatable", packed.isRelocatable},
                             {"library", packed.isLibrary},
                             {"managed", packed.managedVariables},
                             {"keeps_streams", packed.keepsStreams},
                             {"precompiled", Json::binary({packed.precompiled.begin(), packed.precompiled.end()})}});
}

PackedProgram unpackProgram(std::string_view bytes) try {
  const Json json = unseal(programMagic, bytes, "the program's image");
  PackedProgram packed{toProgram(json.at("program")), json.at("relocatable"), json.at("library"), json.at("managed"),
                       json.value("keeps_streams", false)};
  if (const auto precompiled = json.find("precompiled"); precompiled != json.end())
    packed.precompiled.assign(precompiled->get_binary().begin(), precompiled->get_binary().end());
  return packed;
} catch (const Json::exception& problem) {
  throw Error(fmt::format("the program's image is damaged: {}", problem.what()));
}

std::string packAsText(const PackedProgram& packed) {
  return fmt::format("{}{}\n", textImageStart, boost::algorithm::hex(pack(packed)));
}

bool isTextImage(std::string_view text) { return text.starts_with(textImageStart); }

PackedProgram unpackTextImage(std::string_view text) try {
  return unpackProgram(boost::algorithm::unhex(boost::trim_copy(std::string(text.substr(textImageStart.size())))));
} catch (const boost::algorithm::hex_decode_error&) {
  throw Error("the program's image is cut short or damaged");
}

std::string_view packedAt(const char* start) {
  if (std::string_view(start, programMagic.size()) != programMagic) return {};
  return {start, sizeof(Preamble) + preambleOf({start, sizeof(Preamble)}).length};
}

}  // namespace heddle::dropin
