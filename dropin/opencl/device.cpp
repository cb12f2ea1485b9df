// The platform and its one device.

#include "opencl/buffers.hpp"

namespace heddle::dropin::cl {
namespace {

constexpr const char* versionText = "OpenCL 3.0 Heddle " HEDDLE_VERSION;
constexpr cl_version firstVersion = CL_MAKE_VERSION(1, 0, 0);
constexpr cl_version thirdVersion = CL_MAKE_VERSION(3, 0, 0);

std::vector<cl_name_version> deviceExtensions() {
  return {{firstVersion, "cl_khr_icd"},
          {firstVersion, "cl_khr_byte_addressable_store"},
          {firstVersion, "cl_khr_3d_image_writes"},
          {firstVersion, "cl_khr_fp16"},
          {firstVersion, "cl_khr_fp64"},
          {firstVersion, "cl_khr_global_int32_base_atomics"},
          {firstVersion, "cl_khr_global_int32_extended_atomics"},
          {firstVersion, "cl_khr_local_int32_base_atomics"},
          {firstVersion, "cl_khr_local_int32_extended_atomics"},
          {firstVersion, "cl_khr_int64_base_atomics"},
          {firstVersion, "cl_khr_int64_extended_atomics"},
          {firstVersion, "cl_khr_subgroups"},
          {firstVersion, "cl_khr_subgroup_shuffle"},
          {firstVersion, "cl_khr_subgroup_shuffle_relative"}};
}

std::string namesOf(const std::vector<cl_name_version>& extensions) {
  std::string names;
  for (const cl_name_version& extension : extensions) names += (names.empty() ? "" : " ") + std::string(extension.name);
  return names;
}

void requirePlatform(cl_platform_id platform) {
  require(platform == nullptr || platform == thePlatform(), HEDDLE_CL(INVALID_PLATFORM),
          "that is not Heddle's platform");
}

template <class Id>
void listOne(Id only, cl_uint room, Id* list, cl_uint* count) {
  require(list != nullptr ? room > 0 : count != nullptr, HEDDLE_CL(INVALID_VALUE), "there is no room for its answer");
  if (list != nullptr) *list = only;
  if (count != nullptr) *count = 1;
}

cl_int getPlatformIds(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  return call("clGetPlatformIDs", [=] { listOne(thePlatform(), room, platforms, count); });
}

void describePlatform(cl_platform_info what, const Query& query) {
  switch (what) {
    case CL_PLATFORM_PROFILE: return query.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return query.text(versionText);
    case CL_PLATFORM_NUMERIC_VERSION: return query.give<cl_version>(thirdVersion);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_ICD_SUFFIX_KHR: return query.text("Heddle");
    case CL_PLATFORM_EXTENSIONS: return query.text(namesOf(deviceExtensions()));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return query.list(deviceExtensions());
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return query.give<cl_ulong>(0);
    default: Query::unknown();
  }
}

cl_int getPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* value, size_t* size) {
  return call("clGetPlatformInfo", [=] {
    requirePlatform(platform);
    describePlatform(what, {room, value, size});
  });
}

cl_int getDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
  return call("clGetDeviceIDs", [=] {
    requirePlatform(platform);
    if (count != nullptr) *count = 0;
    requireOfferedType(type);
    listOne(theDevice(), room, devices, count);
  });
}

/// What belongs to pipes, shared virtual memory, device queues and partitions, all of which it lacks.
bool describeAbsence(cl_device_info what, const Query& query) {
  const auto isAmong = [what](std::initializer_list<cl_device_info> list) {
    return std::ranges::count(list, what) > 0;
  };
  if (isAmong({CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, CL_DEVICE_PIPE_SUPPORT,
               CL_DEVICE_MAX_PIPE_ARGS, CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, CL_DEVICE_PIPE_MAX_PACKET_SIZE,
               CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
               CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_MAX_ON_DEVICE_EVENTS, CL_DEVICE_PARTITION_MAX_SUB_DEVICES,
               CL_DEVICE_ERROR_CORRECTION_SUPPORT, CL_DEVICE_HOST_UNIFIED_MEMORY,

               CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
               CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT,

               CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT})) {
    query.give<cl_uint>(0);
  } else if (isAmong({CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
                      CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
                      CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PARTITION_PROPERTIES,
                      CL_DEVICE_PARTITION_AFFINITY_DOMAIN})) {
    query.give<std::uint64_t>(0);
  } else if (isAmong({CL_DEVICE_BUILT_IN_KERNELS, CL_DEVICE_IL_VERSION})) {
    query.text("");
  } else if (isAmong({CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, CL_DEVICE_ILS_WITH_VERSION, CL_DEVICE_PARTITION_TYPE})) {
    query.bytes(nullptr, 0);
  } else {
    return false;
  }
  return true;
}

void describeDevice(cl_device_info what, const Query& query) {
  constexpr cl_device_fp_config arithmetic = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
  const DeviceInfo& info = Driver::get().session.device.info();
  const Limits& limits = info.limits;
  const DeviceProfile profile = profileFor(Driver::get().session.settings.emulator, Language::OpenCL);
  switch (what) {
    case CL_DEVICE_TYPE: return query.give<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME: return query.text(info.name);
    case CL_DEVICE_VENDOR: return describePlatform(CL_PLATFORM_VENDOR, query);
    case CL_DEVICE_PROFILE: return describePlatform(CL_PLATFORM_PROFILE, query);
    case CL_DEVICE_VERSION: return describePlatform(CL_PLATFORM_VERSION, query);
    case CL_DEVICE_NUMERIC_VERSION: return describePlatform(CL_PLATFORM_NUMERIC_VERSION, query);
    case CL_DEVICE_EXTENSIONS: return describePlatform(CL_PLATFORM_EXTENSIONS, query);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return describePlatform(CL_PLATFORM_EXTENSIONS_WITH_VERSION, query);
    case CL_DRIVER_VERSION: return query.text(HEDDLE_VERSION);
    case CL_DEVICE_VENDOR_ID: return query.give<cl_uint>(0);
    case CL_DEVICE_PLATFORM: return query.give<cl_platform_id>(thePlatform());
    // It has passed no conformance run, and the format has no other way to say so.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return query.text("v0000-01-01-00");
    case CL_DEVICE_OPENCL_C_VERSION: return query.text("OpenCL C 1.2 ");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return query.list<cl_name_version>({{firstVersion, "OpenCL C"},
                                          {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                          {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                          {thirdVersion, "OpenCL C"}});
    case CL_DEVICE_OPENCL_C_FEATURES:
      return query.list<cl_name_version>({{thirdVersion, "__opencl_c_3d_image_writes"},
                                          {thirdVersion, "__opencl_c_atomic_order_acq_rel"},
                                          {thirdVersion, "__opencl_c_atomic_order_seq_cst"},
                                          {thirdVersion, "__opencl_c_atomic_scope_all_devices"},
                                          {thirdVersion, "__opencl_c_atomic_scope_device"},
                                          {thirdVersion, "__opencl_c_fp64"},
                                          {thirdVersion, "__opencl_c_images"},
                                          {thirdVersion, "__opencl_c_read_write_images"},
                                          {thirdVersion, "__opencl_c_int64"},
                                          {thirdVersion, "__opencl_c_subgroups"},
                                          {thirdVersion, "__opencl_c_work_group_collective_functions"}});
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return query.give<size_t>(mostImageTexels2D);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return query.give<size_t>(mostImageTexels3D);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return query.give<size_t>(mostImageBufferTexels);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_SAMPLERS: return query.give<cl_uint>(128);
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
    case CL_DEVICE_REFERENCE_COUNT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR ... CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR ... CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return query.give<cl_uint>(1);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return query.give<cl_uint>(profile.computeUnits);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return query.give<cl_uint>(profile.clockMegahertz);
    case CL_DEVICE_ADDRESS_BITS: return query.give<cl_uint>(64);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return query.give<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return query.give<Extent>(limits.localSize);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return query.give<size_t>(limits.groupSize);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return query.give<size_t>(limits.subGroupSize);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS: return query.give<cl_uint>(limits.groupSize / limits.subGroupSize);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return query.give<cl_ulong>(info.globalMemory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return query.give<cl_ulong>(largestBuffer());
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return query.give<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return query.give<cl_uint>(64);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return query.give<cl_ulong>(4 << 20);
    case CL_DEVICE_LOCAL_MEM_TYPE: return query.give<cl_device_local_mem_type>(CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE: return query.give<cl_ulong>(limits.localMemory);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return query.give<cl_ulong>(profile.constantMemory);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return query.give<cl_uint>(64);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return query.give<size_t>(4096);
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return query.give<size_t>(1 << 20);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return query.give<cl_uint>(8 * subBufferAlignment);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return query.give<cl_uint>(subBufferAlignment);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return query.give<size_t>(1);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return query.give<cl_device_fp_config>(arithmetic | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case CL_DEVICE_HALF_FP_CONFIG:
    case CL_DEVICE_DOUBLE_FP_CONFIG: return query.give<cl_device_fp_config>(arithmetic);
    case CL_DEVICE_EXECUTION_CAPABILITIES: return query.give<cl_device_exec_capabilities>(CL_EXEC_KERNEL);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return query.give<cl_command_queue_properties>(queueProperties);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return query.give<cl_bitfield>(CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                     CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                                     CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
    default:
      if (!describeAbsence(what, query)) Query::unknown();
  }
}

cl_int getDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
  return call("clGetDeviceInfo", [=] {
    requireDevice(device);
    describeDevice(what, {room, value, size});
  });
}

cl_int keepDevice(cl_device_id device) {
  return call("clRetainDevice", [=] { requireDevice(device); });
}

}  // namespace

void requireOfferedType(cl_device_type type) {
  constexpr cl_device_type offered = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU;
  constexpr cl_device_type known = offered | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0), HEDDLE_CL(INVALID_DEVICE_TYPE),
          "{:#x} is no type of device", type);
  if ((type & offered) == 0) throw Failure{HEDDLE_CL(DEVICE_NOT_FOUND)};
}

void addDeviceCalls(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = getPlatformIds;
  table.clGetPlatformInfo = getPlatformInfo;
  table.clGetDeviceIDs = getDeviceIds;
  table.clGetDeviceInfo = getDeviceInfo;
  table.clRetainDevice = table.clReleaseDevice = table.clRetainDeviceEXT = table.clReleaseDeviceEXT = keepDevice;
  table.clUnloadCompiler = [] { return CL_SUCCESS; };
  table.clUnloadPlatformCompiler = [](cl_platform_id platform) {
    return call("clUnloadPlatformCompiler", [=] { requirePlatform(platform); });
  };
}

}  // namespace heddle::dropin::cl
