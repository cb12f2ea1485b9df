// The layer under the graphs: devices, buffers, queues and launches.

#include <cfenv>
#include <thread>

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;

std::vector<int> contents(Queue& queue, const Buffer& buffer) {
  std::vector<int> values(buffer.size() / sizeof(int));
  queue.read(buffer, std::as_writable_bytes(std::span(values))).wait();
  return values;
}

Kernel build(const Device& device, const std::string& source) {
  return device.build(Program::fromSource(source, Language::OpenCL)).kernel();
}

TEST(Queue, CopiesBetweenSlicesOfMemoryThatStartsAsPoison) {
  const Device device = findDevice("emulator");
  Queue queue = device.createQueue();
  const Buffer buffer = device.allocate(20);
  const std::array values{1, 2};
  queue.write(buffer.slice(4, 8), std::as_bytes(std::span(values)));
  queue.copy(buffer.slice(16, 4), buffer.slice(4, 4));
  EXPECT_THAT(contents(queue, buffer), ElementsAre(-1, 1, 2, -1, 1));
  EXPECT_EQ(buffer.slice(4, 8).address(), buffer.address() + 4);
  EXPECT_THAT(refusalOf([&] { queue.copy(buffer.slice(0, 4), buffer); }), mentions({"20 bytes", "has 4"}));
  EXPECT_THAT(refusalOf([&] { (void)buffer.slice(16, 8); }), mentions({"does not fit"}));
}

TEST(Queue, RefusesAnotherDevicesBuffer) {
  const Device device = emulator();
  const Kernel kernel = build(device, "kernel void k(global int* out) {}");
  const Launch launch{.arguments = {BufferArgument{emulator().allocate(4)}}};
  EXPECT_THAT(refusalOf([&] { device.createQueue().launch(kernel, launch).wait(); }), mentions({"another device"}));
}

TEST(Kernel, DescribesItsSignatureAndPicksALocalSize) {
  const Kernel kernel = build(
      emulator(), "kernel void k(constant float4* in, local int* stage, uchar n) { local short own[5]; own[n] = 0; }");
  const KernelInfo& info = kernel.info();
  ASSERT_EQ(info.parameters.size(), 3);
  EXPECT_EQ(info.parameters[0].type, (DataType{ScalarType::Float, 4}));
  EXPECT_TRUE(info.parameters[0].readOnly);
  EXPECT_EQ(info.parameters[1].kind, ParameterKind::Local);
  EXPECT_EQ(info.parameters[2].name, "n");
  EXPECT_EQ(info.staticLocalMemory, 10);
  EXPECT_EQ(kernel.resolve({.global = {1000, 1, 1}}).local, (Extent{250, 1, 1}));
}

TEST(Kernel, KeepsToItsRequiredGroupSize) {
  const Kernel kernel = build(emulator(), "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k() {}");
  EXPECT_EQ(kernel.resolve({.global = {8, 1, 1}}).local, (Extent{4, 1, 1}));
  EXPECT_THAT(refusalOf([&] { kernel.prepare({{.global = {8, 1, 1}, .local = Extent{8, 1, 1}}}); }),
              mentions({"reqd_work_group_size"}));
}

TEST(Module, KernelsShareItsVariablesAndAnotherModuleHasItsOwn) {
  const Device device = emulator();
  Queue queue = device.createQueue();
  const Program program = Program::fromSource(
      "__device__ int n = 1; __global__ void add() { n += 2; } __global__ void twice() { n *= 2; }", Language::Cuda);
  const Module module = device.build(program);
  for (const char* name : {"add", "twice"}) queue.launch(module.kernel(name), {}).wait();
  EXPECT_THAT(contents(queue, module.symbol("n").buffer), ElementsAre(6));
  EXPECT_THAT(contents(queue, device.build(program).symbol("n").buffer), ElementsAre(1));
}

TEST(Program, FromSourceIsNamedInErrors) {
  EXPECT_THAT(
      refusalOf([] {
        (void)emulator().build(Program::fromSource("\nkernel void k() { x; }", Language::OpenCL, "my \"own\".cl"));
      }),
      mentions({"my \"own\".cl:2:19: error"}));
}

TEST(Emulator, IgnoresAndKeepsTheHostsRoundingMode) {
  const Device device = emulator({.threads = 1});
  const Kernel kernel = build(device, "kernel void k(global float* x) { *x = 1 / *x; }");
  std::vector<float> x{3};
  std::fesetround(FE_DOWNWARD);
  mapOver(device, kernel, x);
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(x, ElementsAre(0x1.555556p-2F));
}

TEST(Emulator, ServesSeveralThreadsAtOnce) {
  const Device device = emulator();
  const Kernel kernel =
      build(device, "kernel void k(global int* x) { x[get_global_id(0)] += work_group_reduce_add(1); }");
  std::array<std::vector<int>, 4> arrays;
  {
    std::vector<std::jthread> threads;
    threads.reserve(arrays.size());
    for (std::vector<int>& array : arrays) {
      array.resize(1024);
      threads.emplace_back([&] {
        for (int round = 0; round < 10; ++round) mapOver(device, kernel, array);
      });
    }
  }
  EXPECT_THAT(arrays, testing::Each(testing::Each(2560)));
}

}  // namespace
}  // namespace heddle::test
