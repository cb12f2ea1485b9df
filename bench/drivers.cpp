// On each GPU: `execute()` of one small task, beside the driver's own calls that launch a kernel and wait for it.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <heddle/heddle.hpp>

#include "in_turns.hpp"

namespace heddle {
namespace {

using RawLaunch = std::function<void()>;

template <class Function>
Function* symbolIn(const char* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(library, RTLD_NOW), name));
}

void succeeds(int status) {
  if (status != 0) throw Error("the driver returned " + std::to_string(status));
}

#define OPENCL(name) symbolIn<decltype(name)>("libOpenCL.so.1", #name)

cl_device_id openClDeviceNamed(const std::string& wanted) {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  succeeds(OPENCL(clGetPlatformIDs)(platforms.size(), platforms.data(), &count));
  for (cl_platform_id platform : std::span(platforms.data(), count)) {
    cl_device_id device = nullptr;
    std::array<char, 256> name{};
    if (OPENCL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) continue;
    succeeds(OPENCL(clGetDeviceInfo)(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr));
    if (wanted.find(name.data()) != std::string::npos) return device;
  }
  throw Error("only the first device of each platform is timed");
}

RawLaunch rawOpenClLaunch(const std::string& deviceName) {
  cl_device_id device = openClDeviceNamed(deviceName);
  const char* text = "kernel void k(global int* data) { data[get_global_id(0)] = 1; }";
  cl_context context = OPENCL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = OPENCL(clCreateCommandQueue)(context, device, 0, nullptr);
  cl_program program = OPENCL(clCreateProgramWithSource)(context, 1, &text, nullptr, nullptr);
  succeeds(OPENCL(clBuildProgram)(program, 1, &device, "", nullptr, nullptr));
  cl_kernel kernel = OPENCL(clCreateKernel)(program, "k", nullptr);
  cl_mem data = OPENCL(clCreateBuffer)(context, CL_MEM_READ_WRITE, 256, nullptr, nullptr);
  succeeds(OPENCL(clSetKernelArg)(kernel, 0, sizeof(cl_mem), static_cast<void*>(&data)));
  return [=, enqueue = OPENCL(clEnqueueNDRangeKernel), finish = OPENCL(clFinish)] {
    const std::size_t size = 64;
    succeeds(enqueue(queue, kernel, 1, nullptr, &size, &size, 0, nullptr, nullptr));
    succeeds(finish(queue));
  };
}

/// Its kernel is empty. Heddle has made the device's context current.
RawLaunch rawCudaLaunch() {
  constexpr const char* driver = "libcuda.so.1";
  const char* text = ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }\n";
  void* module = nullptr;
  void* kernel = nullptr;
  void* stream = nullptr;
  succeeds(symbolIn<int(void**, const char*)>(driver, "cuModuleLoadData")(&module, text));
  succeeds(symbolIn<int(void**, void*, const char*)>(driver, "cuModuleGetFunction")(&kernel, module, "k"));
  succeeds(symbolIn<int(void**, unsigned)>(driver, "cuStreamCreate")(&stream, 1));
  using Launcher =
      int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**);
  return [=, launch = symbolIn<Launcher>(driver, "cuLaunchKernel"),
          finish = symbolIn<int(void*)>(driver, "cuStreamSynchronize")] {
    succeeds(launch(kernel, 1, 1, 1, 64, 1, 1, 0, stream, nullptr, nullptr));
    succeeds(finish(stream));
  };
}

void executeBesideDriver(benchmark::State& state, const Device& device) {
  const IntArray data(64);
  const Program program =
      Program::fromSource("kernel void k(global int* data) { data[get_global_id(0)] = 1; }", Language::OpenCL);
  ExecutionPlan plan(TaskGraph("g").task("t", program.kernel("k"), data).snapshot());
  plan.withDevice(device).withGridScheduler(GridScheduler("g.t", WorkerGrid1D(64))).execute();
  state.SetLabel(device.info().name);
  timeInTurns(
      state, [&] { plan.execute(); }, "driver",
      device.info().backend == "opencl" ? rawOpenClLaunch(device.info().name) : rawCudaLaunch(), 500);
}

const bool registeredDrivers = [] {
  for (const Device& device : otherDevices()) {
    if (device.info().backend == "opencl" || device.info().name.find("NVIDIA") != std::string::npos)
      benchmark::RegisterBenchmark(("driver/" + device.info().id).c_str(), executeBesideDriver, device);
  }
  return true;
}();

}  // namespace
}  // namespace heddle
