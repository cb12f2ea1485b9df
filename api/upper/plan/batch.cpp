#include "plan/batch.hpp"
#include "device/validation.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::detail {

Batch::Batch(PlannedTask& task, std::uint64_t chunkBytes) : task_(&task) {
  const Range range = task.kernel().resolve(task.launch().range);
  groupSize_ = range.local.value()[0];
  groupsPerChunk_ = groups_ = range.groupCount()[0];
  if (range.global[1] * range.global[2] > 1 || range.offset != Extent{})
    refuse("its grid has an offset or several dimensions");
  if (hasReduce(task.kernel().info())) refuse("it has a Reduce");

  std::vector<AccessPattern> patterns;
  try {
    patterns = task.kernel().accessPatterns(task.launch());
  } catch (const LaunchError& cause) {
    refuse(cause.what());
  }
  for (const ArrayUse& use : task.uses()) {
    if (isStreamed(use, chunkBytes)) addStream(use, patterns);
  }
  for (const Stream& stream : streams_) {
    const std::uint64_t groupBytes = stream.bytesPerItem * groupSize_;
    if (groupBytes > chunkBytes)
      refuse(fmt::format("one group needs {} bytes of an array, and a batch has {}", groupBytes, chunkBytes));
    groupsPerChunk_ = std::min(groupsPerChunk_, chunkBytes / groupBytes);
  }
}

void Batch::addStream(const ArrayUse& use, const std::vector<AccessPattern>& patterns) {
  if (!use.parameter) refuse("a symbol's array is larger than a batch");
  const AccessPattern& pattern = patterns[*use.parameter];
  const std::string& name = task_->kernel().info().parameters[*use.parameter].name;
  if (pattern.bytesPerItem == 0)
    refuse(
        fmt::format("'{}' is larger than a batch, and a work-item may touch more of it than its own elements", name));
  for (Stream& other : streams_) {
    if (!other.part.overlaps(use.part) || !(other.isWritten || pattern.written)) continue;
    if (other.part.offset() != use.part.offset() || other.part.host.size() != use.part.host.size() ||
        other.bytesPerItem != pattern.bytesPerItem) {
      refuse(fmt::format("'{}' overlaps another argument, and one of them is written", name));
    }
  }
  const auto same = std::ranges::find_if(streams_, [&](const Stream& other) {
    return &other.part.storage() == &use.part.storage() && other.part.offset() == use.part.offset() &&
           other.part.host.size() == use.part.host.size() && other.bytesPerItem == pattern.bytesPerItem;
  });
  Stream& stream =
      same != streams_.end() ? *same : streams_.emplace_back(Stream{use.part, pattern.bytesPerItem, false});
  stream.isWritten = stream.isWritten || pattern.written;
  stream.parameters.push_back(*use.parameter);
}

void Batch::refuse(const std::string& cause) const {
  throw LaunchError(
      fmt::format("task '{}' cannot run in batches: {}; use a larger batch, or none", task_->name(), cause));
}

std::vector<Finding> Batch::run(std::span<const Buffer> chunks, Port& port) const {
  const Device& device = task_->device();
  Launch launch = task_->launch();
  std::vector<Finding> findings;
  for (std::uint64_t first = 0; first < groups_; first += groupsPerChunk_) {
    const GroupWindow window{first, std::min(groupsPerChunk_, groups_ - first)};
    launch.window = window;
    std::vector<std::span<std::byte>> pieces;
    for (const Stream& stream : streams_) {
      const std::span<std::byte> all =
          stream.part.storage().setAside().subspan(stream.part.offset(), stream.part.host.size());
      const std::uint64_t origin = first * groupSize_ * stream.bytesPerItem;
      const std::span<std::byte> rest = all.subspan(std::min(origin, all.size()));
      const std::span<std::byte> piece =
          rest.first(std::min(window.count * groupSize_ * stream.bytesPerItem, rest.size()));
      const Buffer chunk = chunks[pieces.size()].slice(0, piece.size());
      port.write(device, chunk, piece, task_->name());
      for (const std::size_t parameter : stream.parameters) {
        auto& argument = std::get<BufferArgument>(launch.arguments[parameter]);
        argument.buffer = chunk;
        argument.origin = static_cast<std::int64_t>(origin);
      }
      pieces.push_back(piece);
    }
    const Outcome outcome = port.launch(device, task_->kernel(), launch, task_->name());
    mergeFindings(findings, task_->judge(outcome.findings));
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      if (!streams_[i].isWritten) continue;
      port.read(device, chunks[i], pieces[i], task_->name());
      streams_[i].part.storage().noteWrite(std::nullopt);
    }
  }
  return findings;
}

}  // namespace heddle::detail
