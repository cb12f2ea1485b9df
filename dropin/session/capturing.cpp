#include "session/capturing.hpp"

#include <cstring>

namespace heddle::dropin {
namespace {

class Capturer {
 public:
  Capturer(Capture& capture, const AllocationFinder& allocationAt) : capture_(capture), allocationAt_(allocationAt) {}

  std::uint64_t numberOf(const Buffer& whole) {
    const auto [entry, isNew] = numbers_.try_emplace(whole.address(), reached_.size());
    if (isNew) {
      reached_.push_back(whole);
      capture_.memories.emplace_back();
    }
    return entry->second;
  }

  CapturedArgument operator()(const BufferArgument& given) {
    const Buffer whole = allocationAt_(given.buffer.address()).value_or(given.buffer);
    return {.kind = CapturedArgument::Kind::Buffer,
            .memory = numberOf(whole),
            .part = {given.buffer.address() - whole.address(), given.buffer.size()},
            .origin = given.origin,
            .isReadOnly = given.isReadOnly};
  }
  CapturedArgument operator()(const ValueArgument& given) {
    return {CapturedArgument::Kind::Value, {.bytes = given.bytes, .pointers = pointersIn(given.bytes)}};
  }
  CapturedArgument operator()(const LocalBytes& given) {
    return {.kind = CapturedArgument::Kind::Local, .part = {0, given.size}};
  }
  CapturedArgument operator()(const NullPointer& /*given*/) { return {}; }

  void readAll(Queue& queue) {
    for (std::size_t next = 0; next < reached_.size(); ++next) {
      const Buffer buffer = reached_[next];
      CapturedBytes held{std::vector<std::byte>(buffer.size()), buffer.unwrittenBytes()};
      queue.read(buffer, held.bytes).wait();
      held.pointers = pointersIn(held.bytes);
      held.symbol = capture_.memories[next].symbol;
      capture_.memories[next] = std::move(held);
    }
  }

 private:
  std::vector<CapturedPointer> pointersIn(std::span<const std::byte> bytes) {
    std::vector<CapturedPointer> pointers;
    std::uint64_t word = 0;
    for (std::size_t at = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
      std::memcpy(&word, &bytes[at], sizeof word);
      if (const std::optional<Buffer> target = allocationAt_(word))
        pointers.push_back({at, numberOf(*target), word - target->address()});
    }
    return pointers;
  }

  Capture& capture_;
  const AllocationFinder& allocationAt_;
  std::vector<Buffer> reached_;
  std::map<std::uint64_t, std::uint64_t> numbers_;
};

}  // namespace

Capture capture(const Module& module, const Kernel& kernel, const Launch& launch, Queue& queue,
                const AllocationFinder& allocationAt) {
  Capture taken{module.selfContainedProgram(), kernel.info().linkName, kernel.resolve(launch.range),
                launch.sharedBytes};
  Capturer capturer(taken, allocationAt);
  for (const Symbol& symbol : module.symbols()) {
    const std::uint64_t number = capturer.numberOf(symbol.buffer);
    taken.memories[number].symbol = symbol.declaration.linkName;
  }
  for (const Argument& argument : launch.arguments) taken.arguments.push_back(std::visit(capturer, argument));
  capturer.readAll(queue);
  return taken;
}

}  // namespace heddle::dropin
