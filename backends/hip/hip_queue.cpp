#include <fmt/format.h>

#include <unistd.h>
#include <cstring>
#include <deque>
#include "heddle/error.hpp"
#include "heddle_tensor_map.h"
#include "hip/hip_device.hpp"
#include "os/ending.hpp"

namespace heddle::gpu {
namespace {

/// A stream, which its events keep alive, and the driver's events that are not in use.
class HipStream {
 public:
  explicit HipStream(HipGpu owner) : gpu(std::move(owner)) {
    // The flag, in both drivers, for a stream that does not wait for the default stream.
    constexpr unsigned nonBlocking = 1;
    gpu.api->require(gpu.enter().createStream(&handle, nonBlocking), "create a stream on " + gpu.id);
  }
  HipStream(const HipStream&) = delete;
  HipStream& operator=(const HipStream&) = delete;
  ~HipStream() {
    for (HipApi::Handle event : spare_) gpu.release(&HipApi::destroyEvent, event);
    gpu.release(&HipApi::destroyStream, handle);
  }

  void require(int status) const {
    if (status == 0) return;
    throw DeviceFailure(fmt::format("a command failed on {}: {}; if a kernel faulted, `heddle check` finds where",
                                    gpu.id, gpu.api->describeStatus(status)));
  }

  /// Waits for the event, or with none for the whole stream.
  void await(HipApi::Handle event) const {
    // Older releases of ROCm abort the process when a kernel faults.
    os::LastWords lastWords(STDERR_FILENO);
    if (!gpu.api->isNvidia)
      lastWords.set(fmt::format(
          "heddle: the process ended while {} ran a command; if a kernel faulted, `heddle check` finds where\n",
          gpu.id));
    const HipApi& api = gpu.enter();
    require(event != nullptr ? api.awaitEvent(event) : api.awaitStream(handle));
  }

  HipApi::Handle takeEvent() {
    const std::scoped_lock lock(mutex_);
    HipApi::Handle event = spare_.empty() ? nullptr : spare_.back();
    if (spare_.empty()) require(gpu.api->createEvent(&event, 0));
    if (!spare_.empty()) spare_.pop_back();
    return event;
  }

  void giveBack(HipApi::Handle event) {
    const std::scoped_lock lock(mutex_);
    if (event != nullptr) spare_.push_back(event);
  }

  const HipGpu gpu;
  HipApi::Handle handle = nullptr;

 private:
  std::mutex mutex_;
  std::vector<HipApi::Handle> spare_;
};

/// An event that is not timed waits for the whole stream.
class HipEvent : public backend::Event {
 public:
  HipEvent(std::shared_ptr<HipStream> stream, bool isTranslated)
      : stream_(std::move(stream)), outcome_{.isTranslated = isTranslated} {}
  ~HipEvent() override {
    for (HipApi::Handle mark : marks_) stream_->giveBack(mark);
  }

  /// Records a timestamp. Call it once before the command, and once after.
  void mark() {
    HipApi::Handle& next = marks_[marks_[0] == nullptr ? 0 : 1];
    next = stream_->takeEvent();
    stream_->require(stream_->gpu.api->recordEvent(next, stream_->handle));
  }

  const Outcome& wait() override {
    const std::scoped_lock lock(mutex_);
    if (hasEnded_) return outcome_;
    stream_->await(marks_[1]);
    float milliseconds = 0;
    if (marks_[1] != nullptr) stream_->require(stream_->gpu.api->measure(&milliseconds, marks_[0], marks_[1]));
    outcome_.duration =
        std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double, std::milli>(milliseconds));
    hasEnded_ = true;
    return outcome_;
  }

 private:
  std::shared_ptr<HipStream> stream_;
  std::array<HipApi::Handle, 2> marks_{};
  std::mutex mutex_;
  bool hasEnded_ = false;
  Outcome outcome_;
};

/// Turns the emulator's tensor maps in an argument into the driver's. Returns whether there were any.
bool encodeTensorMaps(const HipApi& api, std::span<std::byte> value) {
  constexpr std::size_t alignment = 64;
  bool hasAny = false;
  for (std::size_t at = 0; api.encodeTensorMap && at + sizeof(abi::TensorMap) <= value.size(); at += alignment) {
    std::uint64_t signature = 0;
    std::memcpy(&signature, &value[at + offsetof(abi::TensorMap, signature)], sizeof signature);
    if (signature != abi::TensorMap::ownSignature) continue;
    api.require(api.encodeTensorMap(&value[at]), "encode a tensor map");
    hasAny = true;
  }
  return hasAny;
}

class HipQueue : public GpuQueue {
 public:
  explicit HipQueue(const HipGpu& gpu) : stream_(std::make_shared<HipStream>(gpu)) {}

  std::shared_ptr<backend::Event> write(const Buffer& to, std::span<const std::byte> from) override {
    return transfer(&HipApi::write, to.address(), from.data(), from.size());
  }
  std::shared_ptr<backend::Event> read(const Buffer& from, std::span<std::byte> to) override {
    return transfer(&HipApi::read, to.data(), from.address(), to.size());
  }
  std::shared_ptr<backend::Event> copy(const Buffer& to, const Buffer& from) override {
    return transfer(&HipApi::copy, to.address(), from.address(), from.size());
  }

  std::shared_ptr<backend::Event> enqueue(const VendorLaunch& launch) override {
    const HipApi& api = stream_->gpu.enter();
    const auto require = [&](int status) {
      if (status != 0)
        throw LaunchError(
            fmt::format("cannot launch '{}' on {}: {}", launch.name, stream_->gpu.id, api.describeStatus(status)));
    };
    auto& kernel = static_cast<HipKernel&>(*launch.kernel);
    if (const std::scoped_lock lock(kernel.mutex); launch.sharedBytes > kernel.sharedBytesAllowed) {
      require(api.allowSharedBytes(kernel.function, static_cast<int>(launch.sharedBytes)));
      kernel.sharedBytesAllowed = launch.sharedBytes;
    }
    Slots slots = launch.arguments;
    boost::container::small_vector<void*, Slots::static_capacity> arguments;
    for (Slot& slot : slots) {
      if (slot.buffer != nullptr) slot.word = slot.buffer->address() - slot.word;
      arguments.push_back(const_cast<std::byte*>(slot.value().data()));
    }

    std::deque<std::vector<std::byte>> withMaps;
    for (std::size_t i = 0; launch.needsTensorMap && i < slots.size(); ++i) {
      std::vector<std::byte> value(slots[i].value().begin(), slots[i].value().end());
      if (encodeTensorMaps(api, value)) arguments[i] = withMaps.emplace_back(std::move(value)).data();
    }
    if (launch.needsTensorMap && withMaps.empty()) {
      throw LaunchError(fmt::format(
          "cannot launch '{}' on {}: only a tensor map in an argument can go to a GPU, and not one in memory",
          launch.name, stream_->gpu.id));
    }

    const Extent& all = launch.range.global;
    const Extent& size = launch.range.local.value();
    auto event = std::make_shared<HipEvent>(stream_, launch.isTranslated);
    if (launch.isTimed) event->mark();
    const Extent groups{all[0] / size[0], all[1] / size[1], all[2] / size[2]};
    require(launch.cluster && stream_->gpu.card->info.limits.clusterSize > 1
                ? api.launchClusters(kernel.function, groups, size, *launch.cluster, launch.sharedBytes,
                                     stream_->handle, arguments.data())
                : api.launch(kernel.function, groups[0], groups[1], groups[2], size[0], size[1], size[2],
                             launch.sharedBytes, stream_->handle, arguments.data(), nullptr));
    if (launch.isTimed) event->mark();
    return event;
  }

  void waitFor(const std::shared_ptr<backend::Event>& event) override { event->wait(); }
  void finish() override { stream_->await(nullptr); }

 private:
  template <class Function, class To, class From>
  std::shared_ptr<backend::Event> transfer(Function HipApi::* function, To to, From from, std::size_t bytes) {
    const HipApi& api = stream_->gpu.enter();
    auto event = std::make_shared<HipEvent>(stream_, false);
    event->mark();
    if (bytes > 0) stream_->require((api.*function)(to, from, bytes, stream_->handle));
    event->mark();
    return event;
  }

  std::shared_ptr<HipStream> stream_;
};

}  // namespace

std::shared_ptr<backend::Queue> makeHipQueue(const HipGpu& gpu) { return std::make_shared<HipQueue>(gpu); }

}  // namespace heddle::gpu
