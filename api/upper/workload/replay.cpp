// The part of a workload that comes from a capture, in place of --arg.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "device/wording.hpp"
#include "heddle/workload/workload.hpp"
#include "workload/partial_write.hpp"

namespace heddle {
namespace {

std::vector<std::byte> relocated(const CapturedBytes& held, const std::vector<Buffer>& memories) {
  std::vector<std::byte> bytes = held.bytes;
  for (const auto& [at, memory, offset] : held.pointers) {
    const std::uint64_t address = memories[memory].address() + offset;
    std::memcpy(&bytes[at], &address, sizeof address);
  }
  return bytes;
}

/// Where the type is not known, its elements are bytes.
NamedBuffer namedAs(const Parameter& declaration, const Buffer& buffer, const CapturedBytes& held) {
  ScalarType scalar = declaration.type.scalar;
  if (scalar == ScalarType::Opaque || buffer.size() % sizeOf(scalar) != 0) scalar = ScalarType::UChar;
  return {.name = declaration.name,
          .buffer = buffer,
          .layout = {{scalar}, {buffer.size() / sizeOf(scalar)}},
          .stride = sizeOf(scalar),
          .hasData = held.unwritten.empty() || held.unwritten.front().size < held.bytes.size(),
          .declaration = declaration,
          .holdsAddresses = !held.pointers.empty()};
}

/// For each memory, the declarations of the pointers that lead into it, by their offsets.
using Entrances = std::vector<std::map<std::uint64_t, Parameter>>;

Entrances entrancesOf(const Capture& capture, const std::vector<Parameter>& parameters, const Module& module) {
  Entrances entrances(capture.memories.size());
  std::vector<std::size_t> reached;
  const auto add = [&](std::uint64_t memory, std::int64_t offset, const Parameter& declaration) {
    if (entrances[memory].empty()) reached.push_back(memory);
    const std::uint64_t within = std::clamp<std::int64_t>(offset, 0, std::ssize(capture.memories[memory].bytes));
    const auto [entry, isNew] = entrances[memory].try_emplace(within, declaration);
    if (entry->second.readOnly && !declaration.readOnly) entry->second = declaration;
  };
  const auto follow = [&](const CapturedBytes& held, std::uint64_t start, const Parameter& holder) {
    for (const CapturedPointer& pointer : held.pointers) {
      const auto field = std::ranges::find(holder.fields, (pointer.at - start) % std::max<std::size_t>(holder.size, 1),
                                           &Field::offset);
      if (pointer.at < start || field == holder.fields.end() || !field->isPointer) continue;
      // Many structs may point to as many memories, which keep their numbers for names.
      const bool isAlone = holder.kind == ParameterKind::Value && !field->name.empty();
      add(pointer.memory, static_cast<std::int64_t>(pointer.offset),
          {.name = isAlone ? holder.name + field->name : fmt::format("memory{}", pointer.memory + 1),
           .type = field->type});
    }
  };
  for (std::size_t i = 0; i < capture.memories.size(); ++i) {
    if (!capture.memories[i].symbol.empty()) add(i, 0, module.symbol(capture.memories[i].symbol).declaration);
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const CapturedArgument& given = capture.arguments[i];
    if (given.kind == CapturedArgument::Kind::Buffer)
      add(given.memory, static_cast<std::int64_t>(given.part.offset) - given.origin, parameters[i]);
    follow(given.value, 0, parameters[i]);
  }
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto [start, holder] = *entrances[reached[next]].begin();
    follow(capture.memories[reached[next]], start, holder);
  }
  for (std::size_t i = 0; i < entrances.size(); ++i) {
    if (entrances[i].empty()) entrances[i][0].name = fmt::format("memory{}", i + 1);
  }
  return entrances;
}

/// Cuts a memory that the kernel may write at the pointers into it. A cut that changes neither the type nor the name
/// of what is written is left out.
void addResults(std::vector<NamedBuffer>& results, const Buffer& memory, const CapturedBytes& held,
                const std::map<std::uint64_t, Parameter>& entrances) {
  const auto writer = std::ranges::find_if(entrances, [](const auto& entry) { return !entry.second.readOnly; });
  if (writer == entrances.end()) return;
  std::vector<std::pair<std::uint64_t, Parameter>> cuts;
  if (entrances.begin()->first > 0) cuts.emplace_back(0, entrances.begin()->second).second.name += " (before it)";
  for (const auto& [offset, declaration] : entrances) {
    const bool isLikeLast =
        !cuts.empty() && cuts.back().second.type == declaration.type && cuts.back().second.size == declaration.size;
    if (!isLikeLast || (!declaration.readOnly && declaration.name != cuts.back().second.name))
      cuts.emplace_back(offset, declaration);
  }
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const auto& [start, declaration] = cuts[i];
    const std::size_t size = (i + 1 < cuts.size() ? cuts[i + 1].first : memory.size()) - start;
    // What is left after the last whole element is compared as bytes.
    const std::size_t element =
        std::max(declaration.fields.empty() ? 1 : declaration.size, sizeOf(declaration.type.scalar));
    for (const auto& [offset, bytes] :
         {ByteRun{start, size / element * element}, {start + size / element * element, size % element}}) {
      if (bytes == 0) continue;
      NamedBuffer& part = results.emplace_back(namedAs(declaration, memory.slice(offset, bytes), held));
      part.before = std::span(held.bytes).subspan(offset, bytes);
      if (offset != start) part.name += " (after it)";
      if (declaration.type.scalar == ScalarType::Opaque) part.layout.type.scalar = ScalarType::Opaque;
    }
  }
}

}  // namespace

void Workload::replay(const Capture& capture) {
  std::vector<Parameter> parameters = kernel_.info().parameters;
  if (capture.arguments.size() != parameters.size()) throw Error("the capture's arguments are not its kernel's");
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (const std::optional<ImageLayout>& image = capture.arguments[i].image) parameters[i].type = image->texel();
    parameters[i].name = parameterName(parameters[i], i);
  }
  const Entrances entrances = entrancesOf(capture, parameters, module_);
  const auto declarationOf = [&](std::size_t memory) -> const Parameter& { return entrances[memory].begin()->second; };
  std::vector<Buffer> memories;
  memories.reserve(capture.memories.size());
  for (const CapturedBytes& held : capture.memories) {
    memories.push_back(held.symbol.empty() ? device_.allocate(held.bytes.size(), declarationOf(memories.size()).name)
                                           : module_.symbol(held.symbol).buffer);
  }
  for (std::size_t i = 0; i < memories.size(); ++i) {
    const CapturedBytes& held = capture.memories[i];
    held.pointers.empty() ? writeExcept(queue_, memories[i], held.bytes, held.unwritten)
                          : writeExcept(queue_, memories[i], relocated(held, memories), held.unwritten);
  }

  for (const CapturedArgument& given : capture.arguments) {
    const Parameter& parameter = parameters[launch_.arguments.size()];
    Argument& argument = launch_.arguments.emplace_back(NullPointer{});
    if (given.kind == CapturedArgument::Kind::Value) argument = ValueArgument{relocated(given.value, memories)};
    if (given.kind == CapturedArgument::Kind::Local) argument = LocalBytes{given.part.size};
    if (given.kind != CapturedArgument::Kind::Buffer) continue;
    const Buffer part = memories[given.memory].slice(given.part.offset, given.part.size);
    argument = BufferArgument{.buffer = part,
                              .origin = given.origin,
                              .isReadOnly = given.isReadOnly,
                              .isWriteOnly = given.isWriteOnly,
                              .image = given.image};
    buffers_.push_back(namedAs(parameter, part, capture.memories[given.memory]));
  }
  for (std::size_t i = 0; i < memories.size(); ++i) {
    const auto isIt = [&](const NamedBuffer& named) { return &named.buffer.memory() == &memories[i].memory(); };
    if (capture.memories[i].symbol.empty() && std::ranges::none_of(buffers_, isIt))
      buffers_.push_back(namedAs(declarationOf(i), memories[i], capture.memories[i]));
    addResults(capturedResults_, memories[i], capture.memories[i], entrances[i]);
  }
}

}  // namespace heddle
