#include "session/capturing.hpp"

#include "session/regions.hpp"

#include <algorithm>
#include <cstring>
#include <heddle/detail/toolchain.hpp>
#include <heddle/error.hpp>

namespace heddle::dropin {
namespace {

constexpr std::uint64_t lowestAddress = 1 << 16;
constexpr std::uint64_t pastAllAddresses = 1ULL << 48;

std::uint64_t wordAt(std::span<const std::byte> bytes, std::size_t at) {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[at], sizeof word);
  return word;
}

/// Device functions, tables of virtual ones and literals lie in the shared objects that the emulator has compiled.
bool isInDeviceCode(std::uint64_t word) {
  // Asking the loader is slow, and pairs of small integers look like addresses. But libraries lie near each other.
  constexpr std::uint64_t reach = 1ULL << 44;
  return word - addressOf(reinterpret_cast<const void*>(&detail::isInCompiledKernel)) + reach < 2 * reach &&
         detail::isInCompiledKernel(hostPointer(word));
}

/// Addresses in device code cannot be captured. But if a variable still has its initial value, a replay's own initial
/// value will do.
void leaveOutDeviceCode(CapturedBytes& held, const std::function<Buffer()>& freshVariable) {
  for (std::size_t at = 0; at + sizeof(void*) <= held.bytes.size(); at += sizeof(void*)) {
    const std::uint64_t word = wordAt(held.bytes, at);
    if (!isInDeviceCode(word)) continue;
    if (held.symbol.empty() || wordAt({hostPointer(freshVariable().address()), held.bytes.size()}, at) != word)
      throw Error("it holds the address of a device function, of a literal, or an object with virtual functions");
    held.unwritten.push_back({at, sizeof word});
  }
  std::ranges::sort(held.unwritten, {}, &ByteRun::offset);
}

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
    if (isInDeviceCode(given.buffer.address() - given.origin))
      throw Error("an argument is the address of a device function");
    const Buffer whole = allocationAt_(given.buffer.address()).value_or(given.buffer);
    return {.kind = CapturedArgument::Kind::Buffer,
            .memory = numberOf(whole),
            .part = {given.buffer.address() - whole.address(), given.buffer.size()},
            .origin = given.origin,
            .isReadOnly = given.isReadOnly,
            .isWriteOnly = given.isWriteOnly,
            .image = given.image};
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
    for (std::size_t at = 0; at + sizeof(void*) <= bytes.size(); at += sizeof(void*)) {
      const std::uint64_t word = wordAt(bytes, at);
      if (word < lowestAddress || word >= pastAllAddresses) continue;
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

Capture capture(const Module& module, const Kernel& kernel, const Launch& launch, const Device& device,
                const AllocationFinder& allocationAt) {
  Capture taken{module.selfContainedProgram(), kernel.info().linkName, kernel.resolve(launch.range),
                launch.sharedBytes};
  taken.clusterSize = launch.clusterSize;
  Capturer capturer(taken, allocationAt);
  for (const Symbol& symbol : module.symbols()) {
    const std::uint64_t number = capturer.numberOf(symbol.buffer);
    taken.memories[number].symbol = symbol.declaration.linkName;
  }
  for (const Argument& argument : launch.arguments) taken.arguments.push_back(std::visit(capturer, argument));
  Queue queue = device.createQueue();
  capturer.readAll(queue);
  std::optional<Module> fresh;
  for (CapturedBytes& held : taken.memories) {
    leaveOutDeviceCode(
        held, [&] { return (fresh ? *fresh : fresh.emplace(device.build(taken.program))).symbol(held.symbol).buffer; });
  }
  for (CapturedArgument& argument : taken.arguments) leaveOutDeviceCode(argument.value, nullptr);
  return taken;
}

}  // namespace heddle::dropin
