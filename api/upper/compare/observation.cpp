// Turns the buffers that a launch wrote into arrays of scalars that can be compared.

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "heddle/differential.hpp"

namespace heddle {
namespace {

/// Scalars of one type that lie alike in each of a buffer's records: all of a plain buffer, or one member of its
/// structs.
struct Column {
  const ResultBuffer* result;
  std::string path;
  ScalarType type;
  std::size_t recordBytes;
  std::vector<ByteRun> runs;

  [[nodiscard]] std::size_t bytesInRecord() const {
    return std::accumulate(runs.begin(), runs.end(), std::size_t{0},
                           [](std::size_t sum, ByteRun run) { return sum + run.size; });
  }

  [[nodiscard]] std::size_t offsetOf(std::size_t index) const {
    std::size_t left = index * sizeOf(type) % bytesInRecord();
    auto run = runs.begin();
    for (; left >= run->size; ++run) left -= run->size;
    return index * sizeOf(type) / bytesInRecord() * recordBytes + run->offset + left;
  }

  [[nodiscard]] std::vector<std::byte> pickFrom(std::span<const std::byte> whole) const {
    if (bytesInRecord() == recordBytes) return {whole.begin(), whole.end()};
    std::vector<std::byte> picked;
    picked.reserve(whole.size() / recordBytes * bytesInRecord());
    for (; whole.size() >= recordBytes; whole = whole.subspan(recordBytes)) {
      for (const ByteRun& run : runs) picked.insert(picked.end(), &whole[run.offset], &whole[run.offset] + run.size);
    }
    return picked;
  }
};

bool hasMembers(const ResultBuffer& result) {
  const Parameter& declared = result.declaration;
  if (declared.fields.empty() || declared.type.scalar != ScalarType::Opaque || declared.size == 0 ||
      result.buffer.size() % declared.size != 0 || result.stride != 0)
    return false;
  // A variable's layout has only the first member of a union, so it serves only if it leaves out no byte.
  std::size_t covered = 0;
  for (const Field& field : declared.fields)
    covered += field.isPointer ? sizeof(void*) : field.count * sizeOf(field.type.scalar);
  return declared.kind != ParameterKind::Value || covered == declared.size;
}

std::vector<Column> columnsOf(const ResultBuffer& result) {
  constexpr std::size_t mostMembers = 256;
  const std::size_t vectorBytes = result.lanes * sizeOf(result.type);
  if (!hasMembers(result))
    return {{&result, "", result.type, std::max(result.stride, vectorBytes), {{0, vectorBytes}}}};
  const std::vector<Field>& fields = result.declaration.fields;
  std::vector<Column> columns;
  for (const Field& field : fields) {
    if (field.isPointer || field.count == 0) continue;
    const ScalarType type = field.type.scalar;
    const std::string path = fields.size() <= mostMembers ? field.name : "." + toString(DataType{type}) + "s";
    auto column =
        std::ranges::find_if(columns, [&](const Column& one) { return one.path == path && one.type == type; });
    if (column == columns.end()) column = columns.insert(column, {&result, path, type, result.declaration.size});
    column->runs.push_back({field.offset, field.count * sizeOf(type)});
  }
  return columns;
}

/// Sorting each member by itself would pass structs whose members are mixed up. Integers decide first, since floats may
/// differ a little.
void sortRecords(std::vector<std::byte>& bytes, std::vector<Column> columns) {
  std::ranges::stable_partition(columns, [](const Column& column) { return !isFloatingPoint(column.type); });
  const std::size_t size = columns.front().recordBytes;
  std::vector<std::span<const std::byte>> records;
  for (std::size_t at = 0; at < bytes.size(); at += size) records.push_back(std::span(bytes).subspan(at, size));
  std::ranges::sort(records, [&](std::span<const std::byte> a, std::span<const std::byte> b) {
    for (const Column& column : columns) {
      for (const ByteRun& run : column.runs) {
        const Elements left{column.type, a.subspan(run.offset, run.size)};
        const Elements right{column.type, b.subspan(run.offset, run.size)};
        for (std::size_t i = 0; i < left.size(); ++i) {
          const auto key = [&](long double value) {
            return value == value ? std::pair(false, value) : std::pair(true, 0.0L);
          };
          if (key(left[i]) != key(right[i])) return key(left[i]) < key(right[i]);
        }
      }
    }
    return false;
  });
  std::vector<std::byte> sorted;
  sorted.reserve(bytes.size());
  for (const std::span<const std::byte> record : records) sorted.insert(sorted.end(), record.begin(), record.end());
  bytes = std::move(sorted);
}

/// Each pointer becomes its buffer's number, above bit 40, and its offset there.
void numberPointers(std::span<std::byte> bytes, const std::vector<Buffer>& pointees) {
  std::map<std::uint64_t, std::size_t, std::greater<>> byAddress;
  for (std::size_t i = 0; i < pointees.size(); ++i) {
    if (pointees[i].size() > 0) byAddress.emplace(pointees[i].address(), i);
  }
  for (std::size_t at = 0; at + sizeof(std::uint64_t) <= bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    const auto below = byAddress.lower_bound(word);
    if (below == byAddress.end() || word - below->first > pointees[below->second].size()) continue;
    word = ((below->second + 1) << 40) + (word - below->first);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

}  // namespace

void ObservedArray::clearSpareLanes(const Parameter& pointer) {
  const std::size_t lane = sizeOf(pointer.type.scalar);
  if (pointer.type.lanes != 3 || pointer.size != 4 * lane) return;
  for (std::size_t at = 3 * lane; at + lane <= bytes.size(); at += 4 * lane) std::fill_n(&bytes[at], lane, std::byte{});
}

void applyProbe(const Probe& probe, const std::vector<ResultBuffer>& results, Launch& launch) {
  launch.checks = probe.checks;
  launch.countsWork = probe.countsWork;
  launch.translates = launch.translates || probe.translates;
  launch.vendorFunctions = probe.vendorFunctions;
  if (!probe.traced) return;
  std::size_t index = 0;
  for (const ResultBuffer& result : results) {
    for (const Column& column : columnsOf(result)) {
      if (index++ == probe.traced->first)
        launch.tracedAddress = result.buffer.address() + column.offsetOf(probe.traced->second);
    }
  }
}

std::vector<ObservedArray> observeResults(Queue& queue, const std::vector<ResultBuffer>& results,
                                          const std::vector<Buffer>& pointees) {
  std::vector<ObservedArray> arrays;
  for (const ResultBuffer& result : results) {
    std::vector<std::byte> bytes(result.buffer.size());
    queue.read(result.buffer, bytes).wait();
    const ScalarType declared = result.declaration.type.scalar;
    if (declared == ScalarType::Opaque || isInterchangeable(declared, ScalarType::ULong))
      numberPointers(bytes, pointees);
    const std::vector<Column> columns = columnsOf(result);
    const bool sorts = result.rule.unordered && hasMembers(result) && !columns.empty();
    if (sorts) sortRecords(bytes, columns);
    for (const Column& column : columns) {
      ObservedArray& array = arrays.emplace_back(ObservedArray{"", result.name + column.path, column.type,
                                                               column.pickFrom(bytes), result.rule, result.name,
                                                               hasMembers(result) ? 0 : result.rowLength, sorts});
      array.rule.unordered = result.rule.unordered && !sorts;
      if (result.lanes != 3) array.clearSpareLanes(result.declaration);
      // A launch may write a small part of a large buffer, whose other values say nothing of that part's errors.
      if (!result.before.empty() && isFloatingPoint(array.type) && !array.rule.tolerance && !array.rule.exact)
        array.rule.tolerance = defaultTolerance(array.elements(), column.pickFrom(result.before));
    }
  }
  return arrays;
}

}  // namespace heddle
