#include "plan/array_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>

namespace heddle::detail {
namespace {

bool covers(std::span<const std::byte> whole, const HostData& part) {
  return whole.data() <= part.data && part.data + part.bytes <= whole.data() + whole.size();
}

/// The nearest graph before the consumer that persists the array, going round from the last.
std::pair<std::size_t, const HostData*> producerOf(const std::vector<ImmutableTaskGraph>& graphs, std::size_t consumer,
                                                   const ArrayRecord& consumed) {
  for (std::size_t back = 1; back < graphs.size(); ++back) {
    const std::size_t index = (consumer + graphs.size() - back) % graphs.size();
    const GraphRecord& graph = graphs[index].record();
    if (!consumed.producer.empty() && graph.name != consumed.producer) continue;
    for (const ArrayRecord& record : graph.arrays) {
      if (record.role == ArrayRole::Persisted && covers({record.array.data, record.array.bytes}, consumed.array))
        return {index, &record.array};
    }
  }
  throw Error(fmt::format(
      "graph '{}' consumes an array of {} bytes, and the plan has no {} that persists it; add persistOnDevice there",
      graphs[consumer].record().name, consumed.array.bytes,
      consumed.producer.empty() ? "other graph" : "graph '" + consumed.producer + "'"));
}

}  // namespace

ArrayTable::ArrayTable(const std::vector<ImmutableTaskGraph>& graphs) {
  for (std::size_t index = 0; index < graphs.size(); ++index) {
    const GraphRecord& graph = graphs[index].record();
    names_.insert(names_.end(), graph.arrayNames.begin(), graph.arrayNames.end());
    for (const TaskRecord& task : graph.tasks) {
      for (std::size_t place = 0; place < task.arguments.size(); ++place) {
        if (const HostData* array = arrayOf(task.arguments[place]))
          mentions_.push_back({index, array, fmt::format("argument {} of {}", place + 1, task.name)});
      }
    }
    for (const ArrayRecord& record : graph.arrays)
      mentions_.push_back({index, &record.array, "an array of " + graph.name});
  }

  boost::disjoint_sets_with_storage<> sets(mentions_.size());
  const auto placeOf = [&](std::size_t graph, const HostData* array) {
    return std::ranges::find_if(mentions_,
                                [&](const Mention& one) { return one.graph == graph && one.array == array; }) -
           mentions_.begin();
  };
  for (std::size_t i = 0; i < mentions_.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (mentions_[i].graph == mentions_[j].graph && overlap(*mentions_[i].array, *mentions_[j].array))
        sets.union_set(i, j);
    }
  }
  for (std::size_t index = 0; index < graphs.size(); ++index) {
    for (const ArrayRecord& record : graphs[index].record().arrays) {
      if (record.role != ArrayRole::Consumed) continue;
      const auto [producer, persisted] = producerOf(graphs, index, record);
      sets.union_set(placeOf(index, &record.array), placeOf(producer, persisted));
    }
  }

  std::map<std::size_t, std::vector<Mention*>> members;
  for (std::size_t i = 0; i < mentions_.size(); ++i) members[sets.find_set(i)].push_back(&mentions_[i]);
  for (const auto& [root, set] : members) {
    std::byte* begin = set.front()->array->data;
    std::byte* end = begin;
    for (const Mention* mention : set) {
      begin = std::min(begin, mention->array->data);
      end = std::max(end, mention->array->data + mention->array->bytes);
    }
    arrays_.emplace_back(std::span(begin, end), nameOf({begin, end}), set.front()->label);
    for (Mention* mention : set) mention->whole = &arrays_.back();
  }
}

ArrayPart ArrayTable::partOf(std::size_t graph, const HostData& array) const {
  const auto mention =
      std::ranges::find_if(mentions_, [&](const Mention& one) { return one.graph == graph && one.array == &array; });
  return {mention->whole, {array.data, array.bytes}};
}

std::vector<ArrayPart> ArrayTable::partsOf(const HostData& array) const {
  requireInPlace();
  std::vector<ArrayPart> parts;
  for (const Mention& mention : mentions_) {
    const std::span<std::byte> shared = intersection(mention.whole->host(), {array.data, array.bytes});
    if (!shared.empty() && std::ranges::count(parts, mention.whole, &ArrayPart::array) == 0)
      parts.push_back({mention.whole, shared});
  }
  if (parts.empty() && array.bytes > 0)
    throw Error(fmt::format(
        "no graph of the plan has this array of {} bytes; name one that a task takes, or a slice of it", array.bytes));
  return parts;
}

std::optional<ArrayPart> ArrayTable::partIn(std::size_t graph, const HostData& array) const {
  const auto mention = std::ranges::find_if(
      mentions_, [&](const Mention& one) { return one.graph == graph && covers(one.whole->host(), array); });
  if (mention == mentions_.end()) return std::nullopt;
  return ArrayPart{mention->whole, {array.data, array.bytes}};
}

std::string ArrayTable::nameOf(std::span<const std::byte> host) const {
  const std::pair<HostData, std::string>* tightest = nullptr;
  for (const auto& named : names_) {
    const HostData& array = named.first;
    const bool holds = array.data <= host.data() && host.data() + host.size() <= array.data + array.bytes;
    if (holds && (tightest == nullptr || array.bytes < tightest->first.bytes)) tightest = &named;
  }
  return tightest != nullptr ? tightest->second : "";
}

std::vector<std::span<std::byte>> ArrayTable::writableHostBytes() const {
  std::vector<std::span<std::byte>> pieces;
  for (const Mention& mention : mentions_) {
    if (mention.array->readOnly) continue;
    const std::span bytes(mention.array->data, mention.array->bytes);
    pieces = without(pieces, bytes);
    pieces.push_back(bytes);
  }
  return pieces;
}

bool ArrayTable::isUsedBeyond(std::size_t graph, const ArrayPart& part) const {
  return std::ranges::any_of(mentions_, [&](const Mention& other) {
    return other.graph != graph && part.overlaps({other.whole, {other.array->data, other.array->bytes}});
  });
}

std::vector<HostWatch*> ArrayTable::watchesOf(const DeviceArray& array) const {
  std::vector<HostWatch*> watches;
  for (const Mention& mention : mentions_) {
    if (mention.whole == &array && mention.array->watch != nullptr) watches.push_back(mention.array->watch);
  }
  return watches;
}

void ArrayTable::requireInPlace() const {
  for (const Mention& mention : mentions_) {
    if (!mention.array->isInPlace || mention.array->isInPlace()) continue;
    throw Error(
        fmt::format("the container of {} was resized, swapped or assigned after the graph recorded it; copy into "
                    "its elements instead, use swapOnDevice, or record the graph again",
                    mention.whole->name().empty() ? mention.label : "'" + mention.whole->name() + "'"));
  }
}

}  // namespace heddle::detail
