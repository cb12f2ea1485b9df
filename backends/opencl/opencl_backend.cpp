#include "opencl/opencl_backend.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "heddle/error.hpp"
#include "opencl/opencl_device.hpp"
#include "opencl/opencl_drivers.hpp"
#include "opencl/opencl_sub_groups.hpp"
#include "os/process.hpp"

namespace heddle::gpu {
namespace {

GpuDevice::Traits traitsOf(OpenClContext& context, std::size_t number, const std::string& platform) {
  const bool isNvidia = context.info<cl_uint>(CL_DEVICE_VENDOR_ID) == nvidiaVendorId && platform.starts_with("NVIDIA");
  // NVIDIA's driver has no sub-groups, but takes PTX for its warps.
  const OpenClSubGroups subGroups = isNvidia ? OpenClSubGroups{32} : subGroupsOf(context);
  // A translated kernel's scratch memory has room for 1,024 work-items.
  const std::uint64_t groupSize =
      std::min<std::uint64_t>(context.info<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1024);
  const auto sizes = context.info<std::array<std::size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  constexpr std::uint64_t many = std::numeric_limits<std::int32_t>::max();
  return {
      .info = {.id = fmt::format("opencl:{}", number),
               .backend = "opencl",
               .name = fmt::format("{} ({})", context.text(CL_DEVICE_NAME), platform),
               .computeUnits = context.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS),
               .globalMemory = context.info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
               .limits = {groupSize,
                          {std::min(sizes[0], groupSize), std::min(sizes[1], groupSize), std::min(sizes[2], groupSize)},
                          {many, isNvidia ? 65535 : many, isNvidia ? 65535 : many},
                          context.info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
                          subGroups.size != 0 ? subGroups.size : 32},
               .hasSubGroups = subGroups.size != 0,
               .driverVersion = context.text(CL_DRIVER_VERSION)},
      .isOpenCl = true,
      .isNvidia = isNvidia,
      .sliceAlignment = std::max<cl_uint>(context.info<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1),
      .pinsSubGroupSize = subGroups.isChosen};
}

class OpenClDevice : public GpuDevice {
 public:
  OpenClDevice(std::shared_ptr<OpenClContext> context, Traits traits)
      : GpuDevice(std::move(traits)), context_(std::move(context)) {}

  std::shared_ptr<backend::Memory> allocate(std::size_t bytes, const std::string& label) override {
    return std::make_shared<OpenClMemory>(context_, bytes, label);
  }
  std::shared_ptr<std::byte[]> allocatePinned(std::size_t bytes) override {
    return allocatePinnedForOpenCl(context_, bytes);
  }
  std::shared_ptr<backend::Queue> createQueue() override { return makeOpenClQueue(*context_, info().id); }
  std::shared_ptr<VendorProgram> compile(const VendorSource& source) override {
    return compileForOpenCl(*context_, source, traits().isExact);
  }

 private:
  std::shared_ptr<GpuDevice> withTraits(Traits traits) override {
    return std::make_shared<OpenClDevice>(context_, std::move(traits));
  }

  std::shared_ptr<OpenClContext> context_;
};

template <class Handle, class List>
std::vector<Handle> listed(std::string_view action, List list) {
  cl_uint count = 0;
  const cl_int status = list(0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) return {};
  requireOpenCl(status, action);
  std::vector<Handle> handles(count);
  if (count > 0) requireOpenCl(list(count, handles.data(), nullptr), action);
  return handles;
}

class OpenClBackend : public backend::Backend {
 public:
  [[nodiscard]] std::string name() const override { return "opencl"; }

  std::vector<std::shared_ptr<backend::Device>> discover() override {
    std::vector<std::shared_ptr<backend::Device>> found;
    std::vector<std::string> reasons;
    for (cl_platform_id platform : listed<cl_platform_id>("list OpenCL's platforms", openCl().clGetPlatformIDs)) {
      // One broken driver must not hide the others.
      try {
        const std::string name = openClText(std::bind_front(openCl().clGetPlatformInfo, platform, CL_PLATFORM_NAME));
        for (cl_device_id id :
             listed<cl_device_id>("list the devices of " + name,
                                  std::bind_front(openCl().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL))) {
          const auto context = std::make_shared<OpenClContext>(id);
          found.push_back(std::make_shared<OpenClDevice>(context, traitsOf(*context, found.size(), name)));
        }
        reasons.push_back(name + " has no device");
      } catch (const Error& problem) {
        reasons.emplace_back(problem.what());
      }
    }
    if (found.empty())
      throw Error(reasons.empty() ? "the ICD loader lists no platform" : fmt::format("{}", fmt::join(reasons, "; ")));
    return found;
  }

  std::vector<std::string> failedDrivers() override {
    // With another loader, or none, the system's list says nothing.
    return os::environmentVariable("HEDDLE_OPENCL_LIBRARY").empty() ? unloadableOpenClDrivers()
                                                                    : std::vector<std::string>();
  }
};

}  // namespace

std::unique_ptr<backend::Backend> makeOpenClBackend() { return std::make_unique<OpenClBackend>(); }

}  // namespace heddle::gpu
