// The OpenCL driver through the ICD loader, in what piglit leaves out.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <numeric>
#include <thread>

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;

class OpenCl : public testing::Test {
 protected:
  OpenCl() {
    context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_GPU, remember, &complaint, nullptr);
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(void*), &device, nullptr);
    queue = queueWith(CL_QUEUE_PROFILING_ENABLE);
  }
  ~OpenCl() override { clReleaseContext(context); }

  static void remember(const char* words, const void* /*more*/, size_t /*size*/, void* text) {
    *static_cast<std::string*>(text) = words;
  }

  cl_command_queue queueWith(cl_queue_properties properties) {
    const std::array<cl_queue_properties, 3> list{CL_QUEUE_PROPERTIES, properties, 0};
    return clCreateCommandQueueWithProperties(context, device, list.data(), nullptr);
  }

  cl_program programOf(const char* text) { return clCreateProgramWithSource(context, 1, &text, nullptr, nullptr); }

  cl_kernel kernelOf(cl_program program, cl_mem data) {
    cl_kernel kernel = clCreateKernel(program, "k", nullptr);
    EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(void*), &data), CL_SUCCESS) << complaint;
    return kernel;
  }

  cl_kernel kernelOf(const char* text, cl_mem data) {
    cl_program program = programOf(text);
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    return kernelOf(program, data);
  }

  cl_mem counting(std::size_t count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * count, values.data(), nullptr);
  }

  std::vector<int> contentsOf(cl_mem buffer, std::size_t count, std::size_t first = 0) {
    std::vector<int> values(count);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * first, 4 * count, values.data(), 0, nullptr, nullptr);
    return values;
  }

  static cl_int launch(cl_command_queue on, cl_kernel kernel, size_t items, cl_event after = nullptr,
                       cl_event* event = nullptr) {
    return clEnqueueNDRangeKernel(on, kernel, 1, nullptr, &items, nullptr, after != nullptr ? 1 : 0,
                                  after != nullptr ? &after : nullptr, event);
  }

  static cl_int statusOf(cl_event event) {
    cl_int status = 99;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status;
  }

  static constexpr const char* adding = "kernel void k(global int* data) { data[get_global_id(0)] += 10; }";
  std::string complaint;
  cl_context context;
  cl_device_id device = nullptr;
  cl_command_queue queue;
};

TEST_F(OpenCl, AUserEventHoldsBackWhatFollowsIt) {
  cl_mem data = counting(2);
  cl_kernel kernel = kernelOf(adding, data);
  cl_command_queue unordered = queueWith(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event held = nullptr;
  cl_event behind = nullptr;
  cl_event beside = nullptr;
  launch(queue, kernel, 2, gate, &held);
  launch(queue, kernel, 1, nullptr, &behind);
  launch(unordered, kernel, 1, held);
  launch(unordered, kernel, 1, nullptr, &beside);
  EXPECT_THAT((std::array{statusOf(held), statusOf(behind), statusOf(beside)}),
              ElementsAre(CL_QUEUED, CL_QUEUED, CL_COMPLETE));

  cl_int told = 99;
  clSetEventCallback(
      behind, CL_COMPLETE, [](cl_event event, cl_int, void* out) { *static_cast<cl_int*>(out) = statusOf(event); },
      &told);
  std::thread opener([=] { clSetUserEventStatus(gate, CL_COMPLETE); });
  clFinish(unordered);
  opener.join();
  EXPECT_EQ(told, CL_COMPLETE);
  EXPECT_THAT(contentsOf(data, 2), ElementsAre(40, 11));
  std::array<cl_ulong, 4> times{};
  for (cl_uint i = 0; i < times.size(); ++i)
    clGetEventProfilingInfo(held, CL_PROFILING_COMMAND_QUEUED + i, 8, &times[i], nullptr);
  EXPECT_TRUE(std::ranges::is_sorted(times) && times[0] > 0 && times[2] < times[3]);
}

TEST_F(OpenCl, AFailureReachesWhoeverWaits) {
  cl_mem data = counting(1);
  cl_event failed = nullptr;
  cl_event follower = nullptr;
  launch(queue, kernelOf("kernel void k(global int* data) { assert(*data > 0); }", data), 1, nullptr, &failed);
  launch(queue, kernelOf(adding, data), 1, failed, &follower);
  EXPECT_EQ(clWaitForEvents(1, &follower), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(contentsOf(data, 1), ElementsAre(0));
}

TEST_F(OpenCl, ThreadsShareAContext) {
  cl_mem data = counting(1);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([=, this] {
      cl_kernel kernel = kernelOf("kernel void k(global int* data) { atomic_inc(data); }", data);
      cl_command_queue own = queueWith(0);
      for (int i = 0; i < 200; ++i) launch(own, kernel, 8);
      clFinish(own);
    });
  }
  threads.clear();
  EXPECT_THAT(contentsOf(data, 1), ElementsAre(4 * 200 * 8));
}

TEST_F(OpenCl, NoMapErasesWhatTheHostHasWrittenThroughAnother) {
  cl_int status = 0;
  cl_mem whole = counting(64);
  const cl_buffer_region region{128, 8};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  const auto map = [&](cl_mem buffer, size_t offset) {
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, offset, 4, 0, nullptr, nullptr, &status);
    return status;
  };
  EXPECT_THAT((std::array{map(whole, 128), map(part, 0), map(part, 4), map(whole, 132)}),
              ElementsAre(CL_SUCCESS, CL_INVALID_OPERATION, CL_SUCCESS, CL_INVALID_OPERATION));

  const cl_image_format format{CL_R, CL_FLOAT};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = shape.image_height = 8;
  cl_mem image = clCreateImage(context, 0, &format, &shape, nullptr, nullptr);
  const auto mapSquare = [&](size_t x, size_t y) {
    const std::array<size_t, 3> origin{x, y, 0};
    const std::array<size_t, 3> size{4, 4, 1};
    size_t pitch = 0;
    clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, origin.data(), size.data(), &pitch, nullptr, 0, nullptr,
                      nullptr, &status);
    return status;
  };
  EXPECT_THAT((std::array{mapSquare(0, 0), mapSquare(4, 0), mapSquare(2, 3), mapSquare(2, 4)}),
              ElementsAre(CL_SUCCESS, CL_SUCCESS, CL_INVALID_OPERATION, CL_SUCCESS));
}

TEST_F(OpenCl, AHostsPointerMeetsTheDeviceAtMapAndUnmap) {
  std::vector<int> host(64, 1);
  cl_mem whole = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, host.data(), nullptr);
  const cl_buffer_region region{128, 8};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  launch(queue, kernelOf(adding, part), 2);
  void* mapped =
      clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 4, 4, 0, nullptr, nullptr, nullptr);
  ASSERT_EQ(mapped, &host[33]);
  host[33] *= 2;
  clEnqueueUnmapMemObject(queue, part, mapped, 0, nullptr, nullptr);
  EXPECT_THAT(contentsOf(whole, 4, 31), ElementsAre(1, 11, 22, 1));

  bool isGone = false;
  clSetMemObjectDestructorCallback(whole, [](cl_mem, void* flag) { *static_cast<bool*>(flag) = true; }, &isGone);
  clReleaseMemObject(whole);
  EXPECT_FALSE(isGone);
  clReleaseMemObject(part);
  EXPECT_TRUE(isGone);
}

TEST_F(OpenCl, RectanglesOverlapOnlyIfTheirRowsDo) {
  cl_mem data = counting(8);
  const auto copyTo = [&](size_t x) {
    return clEnqueueCopyBufferRect(queue, data, data, std::array<size_t, 3>{}.data(), std::array<size_t, 3>{x}.data(),
                                   std::array<size_t, 3>{8, 2, 1}.data(), 16, 0, 16, 0, 0, nullptr, nullptr);
  };
  EXPECT_EQ(copyTo(4), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copyTo(12), CL_INVALID_VALUE);
  EXPECT_EQ(copyTo(8), CL_SUCCESS);
  EXPECT_THAT(contentsOf(data, 8), ElementsAre(0, 1, 0, 1, 4, 5, 4, 5));
}

TEST_F(OpenCl, UnitsAreLinkedAndComeBackFromABinary) {
  cl_program header = programOf("typedef struct { int x; } S;\nint f(S s);");
  const char* name = "parts/s.h";
  const std::array units{
      programOf("#include <parts/s.h>\nstatic int own(void) { return N; }\nint f(S s) { return s.x * own(); }"),
      programOf("#include \"parts/s.h\"\nstatic int own(void) { return N; }\nkernel void k(global int* data) { *data = "
                "f((S){own()}); }")};
  for (cl_program unit : units)
    ASSERT_EQ(
        clCompileProgram(unit, 0, nullptr, unit == units[0] ? "-DN=6" : "-DN=7", 1, &header, &name, nullptr, nullptr),
        0)
        << complaint;
  cl_int status = 0;
  clLinkProgram(context, 0, nullptr, "", 1, &units[1], nullptr, nullptr, &status);
  EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
  cl_program linked = clLinkProgram(context, 0, nullptr, "", 2, units.data(), nullptr, nullptr, nullptr);

  size_t size = 0;
  clGetProgramInfo(linked, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::vector<unsigned char> binary(size);
  const unsigned char* start = binary.data();
  clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr);
  cl_program loaded = clCreateProgramWithBinary(context, 1, &device, &size, &start, nullptr, nullptr);
  ASSERT_EQ(clBuildProgram(loaded, 0, nullptr, "", nullptr, nullptr), CL_SUCCESS) << complaint;
  cl_mem data = counting(1);
  launch(queue, kernelOf(loaded, data), 1);
  EXPECT_THAT(contentsOf(data, 1), ElementsAre(42));
  clCreateProgramWithBinary(context, 1, &device, &--size, &start, nullptr, &status);
  EXPECT_EQ(status, CL_INVALID_BINARY);
}

TEST_F(OpenCl, AMisuseIsExplained) {
  cl_mem data = counting(4);
  cl_kernel kernel = kernelOf("kernel void k(global int* data, uint count) {}", data);
  EXPECT_EQ(launch(queue, kernel, 4), CL_INVALID_KERNEL_ARGS);
  EXPECT_THAT(complaint, testing::HasSubstr("argument 1 of 'k' (count) was never set"));
  const size_t three = 3;
  const size_t four = 4;
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof four, &four), CL_INVALID_ARG_SIZE);
  EXPECT_THAT(complaint, mentions({"(uint count) got a value of 8 bytes", "give a value of 4 bytes"}));
  clSetKernelArg(kernel, 1, 4, &four);
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &four, &three, 0, nullptr, nullptr),
            CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_THAT(complaint, testing::HasSubstr("pad the global size to"));
  clReleaseMemObject(data);
  EXPECT_EQ(launch(queue, kernel, 4), CL_INVALID_KERNEL_ARGS);
  EXPECT_EQ(clReleaseMemObject(data), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clBuildProgram(programOf("#include \"absent.h\""), 0, nullptr, "", nullptr, nullptr),
            CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(complaint, testing::HasSubstr("'absent.h' file not found"));
}

}  // namespace
}  // namespace heddle::test
