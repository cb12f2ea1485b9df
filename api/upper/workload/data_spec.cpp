#include "heddle/workload/data_spec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include "heddle/error.hpp"

#include <map>
#include "heddle/detail/text.hpp"
#include "heddle/image.hpp"
#include "heddle/launch.hpp"
#include "heddle/workload/npy.hpp"
#include "workload/fill.hpp"

namespace heddle {
namespace {

constexpr std::ptrdiff_t maxStructs = 1024;

/// With `copies`, a member of a buffer of structs has so many values, one after another.
DataSpec parse(std::string_view text, std::uint64_t seed, std::optional<std::uint64_t> copies = std::nullopt);

DataSpec parseStruct(std::string_view inside, std::uint64_t seed, std::optional<std::uint64_t> copies) {
  std::vector<std::string> texts;
  for (const std::string_view part : detail::splitList(inside)) {
    // A part with no type continues the list of values before it.
    if (texts.empty() || part == "null" || part.find_first_of("=@") != std::string_view::npos) {
      texts.emplace_back(part);
    } else {
      texts.back() += "," + std::string(part);
    }
  }
  DataSpec spec{DataSpec::Kind::Struct};
  constexpr std::uint64_t seedsOfMember = 1ULL << 40;
  for (const std::string& text : texts) {
    DataSpec member = parse(text, seed += seedsOfMember, copies);
    if (member.kind == DataSpec::Kind::Local) throw Error("a struct cannot hold local memory");
    if (member.kind == DataSpec::Kind::Structs ||
        (copies && (text.starts_with('@') || member.data.isUnwritten()) && member.kind != DataSpec::Kind::Null &&
         member.kind != DataSpec::Kind::Struct))
      throw Error("a member cannot be a buffer of structs, nor can such a buffer hold a file or an uninit member");
    // A nested struct's members have taken the next seeds.
    if (member.kind == DataSpec::Kind::Struct) seed += member.members.size() * seedsOfMember;
    if (member.kind != DataSpec::Kind::Struct) member.members = {member};
    std::ranges::move(member.members, std::back_inserter(spec.members));
  }
  return spec;
}

/// As in {float=random,int=iota}[4].
DataSpec parseStructs(std::string_view text, std::uint64_t seed) {
  const std::size_t close = text.rfind('}');
  const std::string_view sizes = detail::trimmed(text.substr(close + 1));
  if (!sizes.starts_with('[') || !sizes.ends_with(']'))
    throw Error("write a buffer of structs as {float=random,int=iota}[256]");
  ArrayData layout{{ScalarType::UChar}};
  std::ranges::transform(detail::splitList(sizes.substr(1, sizes.size() - 2)), std::back_inserter(layout.shape),
                         detail::parseCount);
  requireRoomFor(layout);
  if (layout.count() == 0) throw Error("a buffer of structs needs at least one");
  return {DataSpec::Kind::Structs, layout, parseStruct(text.substr(1, close - 1), seed, layout.count()).members};
}

/// `iota` and `random` run on through the copies, and any other contents repeat.
void fillCopies(ArrayData& member, std::string_view contents, std::uint64_t seed, std::uint64_t copies) {
  ArrayData all = member;
  all.shape.push_back(copies);
  if (contents == "iota" || contents.starts_with("random")) {
    fill(all, contents, seed);
  } else {
    requireRoomFor(all);
    fill(member, contents, seed);
    for (std::uint64_t copy = 0; copy < copies; ++copy)
      all.bytes.insert(all.bytes.end(), member.bytes.begin(), member.bytes.end());
  }
  member.bytes = std::move(all.bytes);
}

DataSpec parseSampler(std::string_view words) {
  using enum Sampler::Addressing;
  const std::map<std::string_view, Sampler::Addressing> modes{{"none", None},
                                                              {"clamp-to-edge", ClampToEdge},
                                                              {"clamp", Clamp},
                                                              {"repeat", Repeat},
                                                              {"mirrored-repeat", MirroredRepeat}};
  Sampler sampler;
  for (const std::string_view word : detail::splitList(words)) {
    if (modes.contains(word)) {
      sampler.addressing = modes.at(word);
    } else if (word == "linear" || word == "nearest") {
      sampler.isLinear = word == "linear";
    } else if (word == "normalized") {
      sampler.isNormalized = true;
    } else {
      throw Error(
          "a sampler has any of nearest or linear; none, clamp-to-edge, clamp, repeat or mirrored-repeat; and "
          "normalized");
    }
  }
  if (sampler.addressing >= Repeat && !sampler.isNormalized) throw Error("a sampler that repeats must be normalized");
  DataSpec spec;
  spec.data.type = {ScalarType::UInt};
  spec.data.bytes = ValueArgument::of(sampler.bits()).bytes;
  return spec;
}

DataSpec parse(std::string_view text, std::uint64_t seed, std::optional<std::uint64_t> copies) {
  text = detail::trimmed(text);
  if (text == "null") return {DataSpec::Kind::Null};
  if (constexpr std::string_view prefix = "sampler="; text.starts_with(prefix))
    return parseSampler(text.substr(prefix.size()));
  if (constexpr std::string_view prefix = "norm:"; text.starts_with(prefix) && text.rfind(prefix) == 0) {
    DataSpec image = parse(text.substr(prefix.size()), seed);
    image.isNormalized = true;
    return image;
  }
  if (text.starts_with('@')) return {DataSpec::Kind::Array, readNpy(text.substr(1))};
  if (text.starts_with('{') && text.ends_with('}')) return parseStruct(text.substr(1, text.size() - 2), seed, copies);
  if (text.starts_with('{') && text.find('}') != std::string_view::npos) return parseStructs(text, seed);

  const std::size_t equals = std::min(text.find('='), text.size());
  std::string_view head = detail::trimmed(text.substr(0, equals));
  DataSpec spec;
  if (const std::size_t open = head.find('['); open != std::string_view::npos && head.ends_with(']')) {
    spec.kind = DataSpec::Kind::Array;
    std::ranges::transform(detail::splitList(head.substr(open + 1, head.size() - open - 2)),
                           std::back_inserter(spec.data.shape), detail::parseCount);
    head = detail::trimmed(head.substr(0, open));
    if (head == "local" && equals == text.size()) {
      if (spec.data.shape.size() != 1) throw Error("local memory has one size, in bytes");
      return {DataSpec::Kind::Local, spec.data};
    }
  }
  if (equals == text.size()) {
    throw Error(
        "write a value as int=250, a buffer as float[256]=iota or @file.npy, a struct as {int=3,float=0.5}, "
        "or local memory as local[1024]");
  }
  const std::optional<DataType> type = parseDataType(head);
  if (!type) {
    throw Error(
        fmt::format("'{}' is no type; they are bool, char, uchar, short, ushort, int, uint, long, ulong, half, "
                    "bfloat, float and double, and vectors such as float4",
                    head));
  }
  spec.data.type = *type;
  const std::string_view contents = detail::trimmed(text.substr(equals + 1));
  copies ? fillCopies(spec.data, contents, seed, *copies) : fill(spec.data, contents, seed);
  if (spec.kind == DataSpec::Kind::Value && spec.data.isUnwritten()) throw Error("only a buffer can be uninit");
  return spec;
}

}  // namespace

DataSpec parseDataSpec(std::string_view text, std::uint64_t seed) {
  try {
    if (std::ranges::count(text, '{') > maxStructs) throw Error("it has too many structs");
    return parse(text, seed);
  } catch (const Error& problem) {
    constexpr std::size_t shown = 200;
    throw Error(
        fmt::format("cannot take '{}{}': {}", text.substr(0, shown), text.size() > shown ? "..." : "", problem.what()));
  }
}

}  // namespace heddle
