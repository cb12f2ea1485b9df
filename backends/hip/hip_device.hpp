#pragma once

#include "gpu/gpu_device.hpp"
#include "hip/hip_api.hpp"

namespace heddle::gpu {

/// One GPU, and its driver's functions.
struct HipGpu {
  std::shared_ptr<const HipApi> api;
  const HipApi::Card* card;
  std::string id;

  /// Makes it the calling thread's device, as every call of the driver needs.
  [[nodiscard]] const HipApi& enter() const {
    api->require(card->select(), "use a GPU");
    return *api;
  }

  /// Frees a resource, and ignores a failure, since destructors call it.
  template <class Resource>
  void release(int (*HipApi::*function)(Resource), Resource resource) const {
    if (card->select() == 0) ((*api).*function)(resource);
  }
};

/// Either an allocation, or a variable of the module that `owner` keeps.
class HipMemory : public backend::Memory {
 public:
  HipMemory(HipApi::Address address, std::size_t size, std::shared_ptr<void> owner)
      : address_(address), size_(size), owner_(std::move(owner)) {}

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] std::uint64_t address() const override { return address_; }

 private:
  HipApi::Address address_;
  std::size_t size_;
  std::shared_ptr<void> owner_;
};

struct HipKernel : VendorKernel {
  std::shared_ptr<void> module;
  HipApi::Handle function = nullptr;
  std::mutex mutex;
  std::uint64_t sharedBytesAllowed = 0;
};

std::shared_ptr<VendorProgram> compileForHip(const HipGpu& gpu, const VendorSource& given, bool isExact);
std::shared_ptr<backend::Queue> makeHipQueue(const HipGpu& gpu);

}  // namespace heddle::gpu
