#pragma once

#include <map>

#include "gpu/gpu_device.hpp"
#include "opencl/opencl_api.hpp"

namespace heddle::gpu {

constexpr cl_uint nvidiaVendorId = 0x10DE;

/// One device's context, which is made when it is first used, and lasts as long as the process.
class OpenClContext {
 public:
  explicit OpenClContext(cl_device_id id) : device(id) {}

  cl_context get();

  /// For the backend's own small commands.
  cl_command_queue housekeeping();

  /// OpenCL does not tell a buffer's address, so a kernel is asked.
  std::uint64_t addressOf(cl_mem buffer);

  template <class Value>
  [[nodiscard]] Value info(cl_device_info what) const {
    Value value{};
    requireOpenCl(openCl().clGetDeviceInfo(device, what, sizeof(Value), &value, nullptr), "describe an OpenCL device");
    return value;
  }
  [[nodiscard]] std::string text(cl_device_info what) const;

  cl_device_id device;

 private:
  std::once_flag isMade_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  std::mutex mutex_;
  cl_kernel addressKernel_ = nullptr;
};

class OpenClMemory : public backend::Memory {
 public:
  /// The memory starts as the fill pattern.
  OpenClMemory(std::shared_ptr<OpenClContext> context, std::size_t bytes, const std::string& label);

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] std::uint64_t address() const override;

  /// The buffer from this byte on, which must be aligned as the device demands. Null if there are no bytes.
  cl_mem from(std::size_t offset);

 private:
  std::shared_ptr<OpenClContext> context_;
  std::size_t size_;
  Owned<cl_mem> whole_{nullptr, nullptr};
  mutable std::mutex mutex_;
  mutable std::uint64_t address_ = 0;
  std::map<std::size_t, Owned<cl_mem>> tails_;
};

struct OpenClKernel : VendorKernel {
  explicit OpenClKernel(Owned<cl_kernel> kernel) : handle(std::move(kernel)) {}

  Owned<cl_kernel> handle;
  std::mutex mutex;  ///< OpenCL keeps the arguments in the kernel object, so launches must not overlap.
};

std::shared_ptr<std::byte[]> allocatePinnedForOpenCl(const std::shared_ptr<OpenClContext>& context, std::size_t bytes);
std::shared_ptr<VendorProgram> compileForOpenCl(OpenClContext& context, const VendorSource& source, bool isExact);
std::shared_ptr<backend::Queue> makeOpenClQueue(OpenClContext& context, std::string deviceId);

}  // namespace heddle::gpu
