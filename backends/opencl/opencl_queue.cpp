#include <fmt/format.h>

#include "heddle/error.hpp"
#include "opencl/opencl_device.hpp"
#include "opencl/opencl_images.hpp"
#include "opencl/opencl_sub_groups.hpp"

namespace heddle::gpu {
namespace {

/// A queue, which its events keep alive.
struct OpenClStream {
  Owned<cl_command_queue> handle;
  std::string deviceId;

  void finish() const { require(openCl().clFinish(handle.get())); }
  void require(cl_int status) const {
    if (status != CL_SUCCESS)
      throw DeviceFailure(fmt::format("a command failed on {}: {}", deviceId, describeOpenClStatus(status)));
  }
};

/// With no event of OpenCL's, it waits for the whole queue.
class OpenClEvent : public backend::Event {
 public:
  OpenClEvent(std::shared_ptr<const OpenClStream> stream, cl_event event, bool isTranslated)
      : stream_(std::move(stream)), event_(event, openCl().clReleaseEvent), outcome_{.isTranslated = isTranslated} {}

  const Outcome& wait() override {
    const std::scoped_lock lock(mutex_);
    if (hasEnded_) return outcome_;
    if (cl_event event = event_.get()) {
      stream_->require(openCl().clWaitForEvents(1, &event));
      const cl_ulong start = timeOf(CL_PROFILING_COMMAND_START);
      outcome_.duration = std::chrono::nanoseconds(timeOf(CL_PROFILING_COMMAND_END) - start);
    } else {
      stream_->finish();
    }
    hasEnded_ = true;
    return outcome_;
  }

 private:
  [[nodiscard]] cl_ulong timeOf(cl_profiling_info moment) const {
    cl_ulong time = 0;
    stream_->require(openCl().clGetEventProfilingInfo(event_.get(), moment, sizeof time, &time, nullptr));
    return time;
  }

  std::shared_ptr<const OpenClStream> stream_;
  Owned<cl_event> event_;
  std::mutex mutex_;
  bool hasEnded_ = false;
  Outcome outcome_;
};

cl_mem wholeOf(const Buffer& buffer) { return static_cast<OpenClMemory&>(buffer.memory()).from(0); }

cl_int setArgument(cl_kernel kernel, cl_uint index, const Slot& slot, LaunchImages& images) {
  const auto set = std::bind_front(openCl().clSetKernelArg, kernel, index);
  if (slot.kind == Slot::Kind::Value) return set(slot.value().size(), slot.value().data());
  if (slot.kind == Slot::Kind::Image || slot.kind == Slot::Kind::Sampler) {
    const void* handle =
        slot.kind == Slot::Kind::Image ? static_cast<void*>(images.imageFor(slot)) : images.samplerFor(slot);
    return set(sizeof handle, static_cast<const void*>(&handle));
  }
  // OpenCL forbids a size of 0.
  if (slot.kind == Slot::Kind::Local) return set(std::max<std::uint64_t>(slot.word, 1), nullptr);
  cl_mem memory = slot.buffer != nullptr
                      ? static_cast<OpenClMemory&>(slot.buffer->memory()).from(slot.buffer->offset() - slot.word)
                      : nullptr;
  return set(sizeof(void*), &memory);
}

class OpenClQueue : public GpuQueue {
 public:
  OpenClQueue(OpenClContext& context, std::string deviceId)
      : device_(context.device),
        context_(context.get()),
        stream_(std::make_shared<OpenClStream>(
            OpenClStream{createOpenCl("create an OpenCL queue", api_.clReleaseCommandQueue, api_.clCreateCommandQueue,
                                      context.get(), context.device, CL_QUEUE_PROFILING_ENABLE),
                         std::move(deviceId)})) {}

  std::shared_ptr<backend::Event> write(const Buffer& to, std::span<const std::byte> from) override {
    return transfer(from.size(), api_.clEnqueueWriteBuffer, wholeOf(to), CL_FALSE, to.offset(), from.size(),
                    from.data());
  }

  std::shared_ptr<backend::Event> read(const Buffer& from, std::span<std::byte> to) override {
    return transfer(to.size(), api_.clEnqueueReadBuffer, wholeOf(from), CL_FALSE, from.offset(), to.size(), to.data());
  }

  std::shared_ptr<backend::Event> copy(const Buffer& to, const Buffer& from) override {
    return transfer(from.size(), api_.clEnqueueCopyBuffer, wholeOf(from), wholeOf(to), from.offset(), to.offset(),
                    from.size());
  }

  std::shared_ptr<backend::Event> enqueue(const VendorLaunch& launch) override {
    const auto require = [&](cl_int status) {
      if (status != CL_SUCCESS)
        throw LaunchError(
            fmt::format("cannot launch '{}' on {}: {}", launch.name, stream_->deviceId, describeOpenClStatus(status)));
    };
    auto& kernel = static_cast<OpenClKernel&>(*launch.kernel);
    const std::scoped_lock lock(kernel.mutex);
    if (launch.subGroupSize != 0) requireSubGroups(launch, kernel);
    LaunchImages images(context_, stream_->handle.get());
    for (cl_uint i = 0; i < launch.arguments.size(); ++i)
      require(setArgument(kernel.handle.get(), i, launch.arguments[i], images));
    const Range& range = launch.range;
    cl_event event = nullptr;
    require(api_.clEnqueueNDRangeKernel(stream_->handle.get(), kernel.handle.get(), range.rank, range.offset.data(),
                                        range.global.data(), range.local.value().data(), 0, nullptr,
                                        launch.isTimed ? &event : nullptr));
    // The event is the kernel's own, for its time, so the results must be in their buffers before anyone waits for it.
    if (images.copyBack()) stream_->finish();
    return submit(event, launch.isTranslated);
  }

  void waitFor(const std::shared_ptr<backend::Event>& event) override { event->wait(); }
  void finish() override { stream_->finish(); }

 private:
  /// A driver may choose the size anew for each kernel and each size of group.
  void requireSubGroups(const VendorLaunch& launch, const OpenClKernel& kernel) const {
    const std::size_t items = launch.range.local.value()[0];
    const std::size_t size = subGroupSizeOf(kernel.handle.get(), device_, items);
    if (size == 0 || std::min(size, items) == std::min<std::size_t>(launch.subGroupSize, items)) return;
    throw LaunchError(fmt::format("cannot launch '{}' on {}: its driver gives it sub-groups of {}, and not of {}",
                                  launch.name, stream_->deviceId, size, launch.subGroupSize));
  }

  template <class Enqueue, class... Arguments>
  std::shared_ptr<backend::Event> transfer(std::size_t bytes, Enqueue enqueueCopy, Arguments... arguments) {
    cl_event event = nullptr;
    if (bytes > 0) stream_->require(enqueueCopy(stream_->handle.get(), arguments..., 0, nullptr, &event));
    return submit(event, false);
  }

  std::shared_ptr<backend::Event> submit(cl_event event, bool isTranslated) {
    auto owner = std::make_shared<OpenClEvent>(stream_, event, isTranslated);
    // Flush: otherwise the command might not start until somebody waits for it.
    stream_->require(api_.clFlush(stream_->handle.get()));
    return owner;
  }

  const OpenClApi& api_ = openCl();
  cl_device_id device_;
  cl_context context_;  // The queue keeps it alive.
  std::shared_ptr<const OpenClStream> stream_;
};

}  // namespace

std::shared_ptr<backend::Queue> makeOpenClQueue(OpenClContext& context, std::string deviceId) {
  return std::make_shared<OpenClQueue>(context, std::move(deviceId));
}

}  // namespace heddle::gpu
