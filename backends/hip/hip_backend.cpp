#include "hip/hip_backend.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "heddle/error.hpp"
#include "hip/hip_device.hpp"
#include "kernel_abi.hpp"

namespace heddle::gpu {
namespace {

class HipDevice : public GpuDevice {
 public:
  HipDevice(HipGpu gpu, Traits traits) : GpuDevice(std::move(traits)), gpu_(std::move(gpu)) {}

  std::shared_ptr<backend::Memory> allocate(std::size_t bytes, const std::string& label) override {
    if (bytes == 0) return std::make_shared<HipMemory>(0, 0, nullptr);
    const HipApi& api = gpu_.enter();
    const std::string action =
        fmt::format("allocate {} bytes{} on {}", bytes, label.empty() ? "" : " for '" + label + "'", gpu_.id);
    HipApi::Address address = 0;
    api.require(api.allocate(&address, bytes), action);
    const std::shared_ptr<void> owner(nullptr, [gpu = gpu_, address](void*) { gpu.release(&HipApi::free, address); });
    api.require(api.fill(address, abi::fillByte, bytes, nullptr), action);
    api.require(api.awaitStream(nullptr), action);
    return std::make_shared<HipMemory>(address, bytes, owner);
  }

  std::shared_ptr<std::byte[]> allocatePinned(std::size_t bytes) override {
    void* start = nullptr;
    gpu_.api->require(gpu_.enter().allocatePinned(&start, bytes + 1, 0), "allocate pinned memory");
    return {static_cast<std::byte*>(start), [gpu = gpu_](void* pinned) { gpu.release(&HipApi::freePinned, pinned); }};
  }

  std::shared_ptr<backend::Queue> createQueue() override { return makeHipQueue(gpu_); }
  std::shared_ptr<VendorProgram> compile(const VendorSource& source) override {
    return compileForHip(gpu_, source, traits().isExact);
  }

 private:
  std::shared_ptr<GpuDevice> withTraits(Traits traits) override {
    return std::make_shared<HipDevice>(gpu_, std::move(traits));
  }

  HipGpu gpu_;
};

class HipBackend : public backend::Backend {
 public:
  [[nodiscard]] std::string name() const override { return "hip"; }

  std::vector<std::shared_ptr<backend::Device>> discover() override {
    std::vector<std::shared_ptr<backend::Device>> found;
    std::vector<std::string> reasons;
    for (const auto& [vendor, load] : {std::pair{"AMD", &loadAmdApi}, {"NVIDIA", &loadNvidiaApi}}) {
      try {
        const std::shared_ptr<const HipApi> api = load();
        for (const HipApi::Card& card : api->cards) {
          GpuDevice::Traits traits{.info = card.info, .isNvidia = api->isNvidia};
          traits.info.id = fmt::format("hip:{}", found.size());
          traits.info.backend = name();
          found.push_back(std::make_shared<HipDevice>(HipGpu{api, &card, traits.info.id}, traits));
        }
      } catch (const Error& problem) {
        reasons.push_back(fmt::format("for {}, {}", vendor, problem.what()));
      }
    }
    if (found.empty()) throw Error(fmt::format("{}", fmt::join(reasons, "; ")));
    return found;
  }
};

}  // namespace

void HipApi::require(int status, std::string_view action) const {
  if (status != 0) throw Error(fmt::format("cannot {}: {}", action, describeStatus(status)));
}

std::unique_ptr<backend::Backend> makeHipBackend() { return std::make_unique<HipBackend>(); }

}  // namespace heddle::gpu
