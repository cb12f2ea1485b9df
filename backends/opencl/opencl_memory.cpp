// The context and its memory.

#include <fmt/format.h>

#include "opencl/opencl_device.hpp"

namespace heddle::gpu {

cl_context OpenClContext::get() {
  std::call_once(isMade_, [&] {
    cl_int status = CL_SUCCESS;
    context_ = openCl().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    requireOpenCl(status, "create an OpenCL context");
    queue_ = openCl().clCreateCommandQueue(context_, device, 0, &status);
    requireOpenCl(status, "create an OpenCL queue");
  });
  return context_;
}

cl_command_queue OpenClContext::housekeeping() {
  get();
  return queue_;
}

std::string OpenClContext::text(cl_device_info what) const {
  return openClText(std::bind_front(openCl().clGetDeviceInfo, device, what));
}

std::uint64_t OpenClContext::addressOf(cl_mem buffer) {
  constexpr std::string_view action = "find a buffer's address";
  const OpenClApi& api = openCl();
  const std::scoped_lock lock(mutex_);
  if (addressKernel_ == nullptr) {
    const VendorSource source{
        .text = "kernel void locate(global char* buffer, global ulong* address) { *address = (ulong)buffer; }",
        .kernels = {"locate"}};
    addressKernel_ = static_cast<OpenClKernel&>(*compileForOpenCl(*this, source, false)->kernel(0)).handle.release();
  }
  std::uint64_t address = 0;
  const auto answer = createOpenCl(action, api.clReleaseMemObject, api.clCreateBuffer, get(), CL_MEM_WRITE_ONLY,
                                   sizeof address, nullptr);
  const std::array arguments{buffer, answer.get()};
  for (cl_uint i = 0; i < arguments.size(); ++i)
    requireOpenCl(api.clSetKernelArg(addressKernel_, i, sizeof(void*), &arguments[i]), action);
  const std::size_t one = 1;
  requireOpenCl(api.clEnqueueNDRangeKernel(queue_, addressKernel_, 1, nullptr, &one, &one, 0, nullptr, nullptr),
                action);
  requireOpenCl(
      api.clEnqueueReadBuffer(queue_, answer.get(), CL_TRUE, 0, sizeof address, &address, 0, nullptr, nullptr), action);
  return address;
}

OpenClMemory::OpenClMemory(std::shared_ptr<OpenClContext> context, std::size_t bytes, const std::string& label)
    : context_(std::move(context)), size_(bytes) {
  if (bytes == 0) return;
  const OpenClApi& api = openCl();
  const std::string action = fmt::format("allocate {} bytes{}", bytes, label.empty() ? "" : " for '" + label + "'");
  // A CPU device's buffers lie in this process's heap, which a kernel that runs a little past one must not damage.
  const bool isPadded =
      (context_->info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0 && bytes < (64 << 20);
  whole_ = createOpenCl(action, api.clReleaseMemObject, api.clCreateBuffer, context_->get(), CL_MEM_READ_WRITE,
                        bytes + (isPadded ? 4096 : 0), nullptr);
  // A wide pattern is much faster on a CPU.
  const std::array<std::uint64_t, 2> fillPattern{~0ULL, ~0ULL};
  requireOpenCl(api.clEnqueueFillBuffer(context_->housekeeping(), whole_.get(), fillPattern.data(),
                                        std::min(bytes & -bytes, sizeof fillPattern), 0, bytes, 0, nullptr, nullptr),
                action);
  requireOpenCl(api.clFinish(context_->housekeeping()), action);
}

std::uint64_t OpenClMemory::address() const {
  const std::scoped_lock lock(mutex_);
  if (address_ == 0 && whole_ != nullptr) address_ = context_->addressOf(whole_.get());
  return address_;
}

cl_mem OpenClMemory::from(std::size_t offset) {
  if (offset == 0 || offset == size_) return whole_.get();
  const std::scoped_lock lock(mutex_);
  if (!tails_.contains(offset)) {
    const cl_buffer_region region{offset, size_ - offset};
    tails_.emplace(offset,
                   createOpenCl("make a slice of a buffer", openCl().clReleaseMemObject, openCl().clCreateSubBuffer,
                                whole_.get(), CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region));
  }
  return tails_.at(offset).get();
}

std::shared_ptr<std::byte[]> allocatePinnedForOpenCl(const std::shared_ptr<OpenClContext>& context, std::size_t bytes) {
  constexpr std::string_view action = "allocate pinned memory";
  const OpenClApi& api = openCl();
  const std::shared_ptr<std::remove_pointer_t<cl_mem>> buffer = createOpenCl(
      action, api.clReleaseMemObject, api.clCreateBuffer, context->get(), CL_MEM_ALLOC_HOST_PTR, bytes + 1, nullptr);
  cl_int status = CL_SUCCESS;
  void* mapped = api.clEnqueueMapBuffer(context->housekeeping(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        bytes + 1, 0, nullptr, nullptr, &status);
  requireOpenCl(status, action);
  // The deleter ignores failures, since it cannot throw.
  return {static_cast<std::byte*>(mapped), [context, buffer](std::byte* start) {
            openCl().clEnqueueUnmapMemObject(context->housekeeping(), buffer.get(), start, 0, nullptr, nullptr);
            openCl().clFinish(context->housekeeping());
          }};
}

}  // namespace heddle::gpu
