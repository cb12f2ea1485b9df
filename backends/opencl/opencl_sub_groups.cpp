#include "opencl/opencl_sub_groups.hpp"

#include <algorithm>

#include "heddle/error.hpp"

namespace heddle::gpu {
namespace {

// The numbers of the extensions' queries.
constexpr cl_uint maxSubGroupSizeForRange = 0x2033;
constexpr cl_uint maxSubGroupCount = 0x105C;
constexpr cl_uint amdWavefrontWidth = 0x4043;
constexpr cl_uint intelSubGroupSizes = 0x4108;

/// Zero if the driver does not know the query.
template <class Value>
Value infoOrZero(const OpenClContext& context, cl_device_info what) {
  Value value{};
  return openCl().clGetDeviceInfo(context.device, what, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

std::size_t probedSize(OpenClContext& context) try {
  const VendorSource source{.text = "kernel void probe(global uint* out) { *out = sub_group_reduce_add(*out); }",
                            .kernels = {"probe"},
                            .usesSubGroups = true};
  const std::shared_ptr<VendorKernel> probe = compileForOpenCl(context, source, false)->kernel(0);
  return subGroupSizeOf(static_cast<OpenClKernel&>(*probe).handle.get(), context.device,
                        std::min<std::size_t>(context.info<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 256));
} catch (const CompileError&) {
  return 0;
}

}  // namespace

OpenClSubGroups subGroupsOf(OpenClContext& context) {
  const std::string extensions = " " + context.text(CL_DEVICE_EXTENSIONS) + " ";
  const auto has = [&](const std::string& name) { return extensions.find(" " + name + " ") != std::string::npos; };
  if (!has("cl_khr_subgroups") && !has("cl_intel_subgroups") && infoOrZero<cl_uint>(context, maxSubGroupCount) == 0)
    return {};
  const bool isChosen = has("cl_intel_required_subgroup_size");
  std::array<std::size_t, 32> sizes{};
  if (isChosen) {
    sizes = infoOrZero<decltype(sizes)>(context, intelSubGroupSizes);
  } else {
    sizes[0] = infoOrZero<cl_uint>(context, amdWavefrontWidth);
    if (sizes[0] == 0) sizes[0] = probedSize(context);
  }
  // Most kernels are written for 32.
  for (const unsigned size : {32, 64, 16, 8}) {
    if (std::ranges::count(sizes, size) > 0) return {size, isChosen};
  }
  return {};
}

std::string subGroupLanguageOf(const OpenClContext& context) {
  // These read "OpenCL 3.0 ..." and "OpenCL C 2.0 ...". A device of OpenCL 3 may give 1.2 for the second.
  if (context.text(CL_DEVICE_VERSION) >= "OpenCL 3") return "-cl-std=CL3.0";
  return context.text(CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 2" ? "-cl-std=CL2.0" : "";
}

std::size_t subGroupSizeOf(cl_kernel kernel, cl_device_id device, std::size_t groupSize) {
  const auto ask = openCl().getKernelSubGroupInfo;
  std::size_t size = 0;
  const bool isKnown = ask != nullptr && ask(kernel, device, maxSubGroupSizeForRange, sizeof groupSize, &groupSize,
                                             sizeof size, &size, nullptr) == CL_SUCCESS;
  return isKnown ? size : 0;
}

}  // namespace heddle::gpu
