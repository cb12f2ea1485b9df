// The dispatch interface.

#include "conformance/devices.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class Dispatch : public OnRunningDevice {
 protected:
  Buffer upload(const std::vector<int>& values) {
    Buffer buffer = device.allocate(values.size() * sizeof(int));
    queue.write(buffer, std::as_bytes(std::span(values))).wait();
    return buffer;
  }

  std::vector<int> download(const Buffer& buffer) {
    std::vector<int> values(buffer.size() / sizeof(int));
    queue.read(buffer, std::as_writable_bytes(std::span(values))).wait();
    return values;
  }

  Kernel build(const std::string& source, Language language = Language::OpenCL) {
    return device.build(Program::fromSource(source, language)).kernel();
  }

  Device device = GetParam();
  Queue queue = device.createQueue();
};

constexpr const char* doubling = "kernel void k(global int* data) { data[get_global_id(0)] *= 2; }";

TEST_P(Dispatch, StatesItsLimitsAndRefusesALaunchBeyondThem) {
  const Limits& limits = device.info().limits;
  EXPECT_GE(limits.localMemory, 32 << 10);
  EXPECT_EQ(findDevice(device.info().id), device);
  const Extent size{2 * limits.groupSize, 1, 1};
  EXPECT_THROW(std::ignore = queue.launch(build(doubling), {{1, size, size}, {BufferArgument{upload({1})}}}),
               LaunchError);
}

TEST_P(Dispatch, NewMemoryIsPoison) {
  for (const std::size_t count : {0, 1, 3, 1024}) EXPECT_THAT(download(device.allocate(4 * count)), Each(-1));
}

TEST_P(Dispatch, CopiesSlicesInOrder) {
  const Buffer buffer = upload(counting(8));
  const std::array nines{9, 9};
  queue.copy(buffer.slice(20, 12), buffer.slice(4, 12));
  queue.write(buffer.slice(8, 8), std::as_bytes(std::span(nines)));
  EXPECT_THAT(download(buffer), ElementsAre(0, 1, 9, 9, 4, 1, 2, 3));
}

TEST_P(Dispatch, TransfersPinnedMemoryAndTimesEachCommand) {
  constexpr std::size_t count = 1 << 20;
  const std::shared_ptr<std::byte[]> pinned = device.allocatePinned(4 * count);
  const std::span host(reinterpret_cast<int*>(pinned.get()), count);
  std::ranges::fill(host, 21);
  const Buffer buffer = device.allocate(host.size_bytes());
  const std::array events{queue.write(buffer, std::as_bytes(host)),
                          queue.launch(build(doubling), {{.global = {count, 1, 1}}, {BufferArgument{buffer}}}),
                          queue.read(buffer, std::as_writable_bytes(host))};
  queue.finish();
  EXPECT_EQ(std::ranges::count(host, 42), count);
  for (const Event& event : events) EXPECT_GT(event.outcome().duration.count(), 0);
}

TEST_P(Dispatch, OneQueueWaitsForAnother) {
  const Buffer buffer = upload({1, 2});
  queue.waitFor(device.createQueue().launch(build(doubling), {{.global = {2, 1, 1}}, {BufferArgument{buffer}}}));
  EXPECT_THAT(download(buffer), ElementsAre(2, 4));
}

TEST_P(Dispatch, AKernelTakesASliceThatStartsAnywhere) {
  const Buffer buffer = upload(std::vector(1028, 1));
  for (const std::size_t first : {1, 1024})
    queue.launch(build(doubling), {{.global = {2, 1, 1}}, {BufferArgument{buffer.slice(4 * first, 8)}}}).wait();
  EXPECT_THAT(download(buffer.slice(0, 16)), ElementsAre(1, 2, 2, 1));
  EXPECT_THAT(download(buffer.slice(4092, 16)), ElementsAre(1, 2, 2, 1));
}

TEST_P(Dispatch, IdsHaveTheGlobalOffset) {
  if (isPocl(device, 7)) GTEST_SKIP() << "PoCL 7.1 stores nothing for this kernel, even in a plain C program";
  const Kernel kernel = build(R"(kernel void k(global int* out) {
    if (get_global_id(0) != 13 || get_global_id(1) != 22 || get_global_id(2) != 35) return;
    for (int d = 0; d < 3; ++d)
      out[d] = get_local_id(d) + 10 * get_group_id(d) + 100 * get_num_groups(d) + 1000 * get_global_offset(d); })");
  for (const bool translates : {false, true}) {
    const Buffer out = device.allocate(12);
    queue
        .launch(kernel, {.range = {3, {4, 6, 8}, Extent{2, 3, 2}, {10, 20, 30}},
                         .arguments = {BufferArgument{out}},
                         .translates = translates})
        .wait();
    EXPECT_THAT(download(out), ElementsAre(10211, 20202, 30421));
  }
}

TEST_P(Dispatch, LocalMemoryTakesItsSizeFromTheLaunch) {
  const Buffer out = device.allocate(16);
  const Range range{1, {4, 1, 1}, Extent{4, 1, 1}};
  const Kernel openCl = build(R"(kernel void k(global int* out, local char* a, local int* b) {
    int i = get_local_id(0); a[i] = i; b[8000 + i] = 10 * i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[3 - i] + b[8000 + i]; })");
  queue.launch(openCl, {range, {BufferArgument{out}, LocalBytes{5}, LocalBytes{32016}}}).wait();
  EXPECT_THAT(download(out), ElementsAre(3, 12, 21, 30));
  const Kernel cuda = build(R"(__global__ void k(int* out) {
    extern __shared__ int a[]; a[8000 + threadIdx.x] = threadIdx.x; __syncthreads(); out[threadIdx.x] = a[8003 - threadIdx.x]; })",
                            Language::Cuda);
  queue.launch(cuda, {range, {BufferArgument{out}}, 32016}).wait();
  EXPECT_THAT(download(out), ElementsAre(3, 2, 1, 0));
}

TEST_P(Dispatch, AStructCarriesValuesAndAnAddress) {
  struct Job {
    char step;
    std::uint64_t address;
  };
  const Buffer buffer = upload({1, 2, 3});
  const Kernel kernel = build(R"(struct Job { char step; int* data; };
    __global__ void k(Job job, int2 more, bool twice, int* none) { job.data[1] += job.step + more.y + twice + (none == nullptr); })",
                              Language::Cuda);
  queue
      .launch(kernel, {{},
                       {ValueArgument::of(Job{10, buffer.address()}), ValueArgument::of(Int2{0, 100}),
                        ValueArgument::of(true), NullPointer{}}})
      .wait();
  EXPECT_THAT(download(buffer), ElementsAre(1, 114, 3));
}

TEST_P(Dispatch, AProgramsKernelsShareItsVariables) {
  const Module module =
      device.build(Program::fromSource(R"(__constant__ int step; namespace n { __device__ int total = 5; }
    template <int N> __global__ void add() { n::total += N * step; })",
                                       Language::Cuda)
                       .instantiate("add<1>")
                       .instantiate("add<10>"));
  queue.copy(module.symbol("step").buffer, upload({2}));
  for (const char* name : {"add<1>", "add<10>"}) queue.launch(module.kernel(name), {}).wait();
  EXPECT_THAT(download(module.symbol("total").buffer), ElementsAre(27));
}

TEST_P(Dispatch, ABuildFollowsItsOptionsAndItsHeaders) {
  const std::string file =
      writeScratch("k.cl", "#include \"base.h\"\nkernel void k(global int* out) { *out = BASE + MORE; }");
  const Buffer out = device.allocate(4);
  for (const int base : {10, 20}) {
    writeScratch("base.h", "#define BASE " + std::to_string(base));
    queue.launch(device.build(Program::fromFile(file).define("MORE=1 + 2")).kernel(), {{}, {BufferArgument{out}}})
        .wait();
    EXPECT_THAT(download(out), ElementsAre(base + 3));
  }
}

TEST_P(Dispatch, AFailedBuildHasTheCompilersLog) {
  EXPECT_THAT(refusalOf([&] { build("kernel void k() { missing = 1; }"); }), mentions({"error", "missing"}));
}

TEST_P(Dispatch, AFailedAssertionThrows) {
  const Kernel kernel = build("#include <cassert>\n__global__ void k(int n) { assert(n > 0); }", Language::Cuda);
  queue.launch(kernel, {.arguments = {ValueArgument::of(1)}, .translates = true}).wait();
  EXPECT_THAT(
      findingsOf([&] { queue.launch(kernel, {.arguments = {ValueArgument::of(0)}, .translates = true}).wait(); }),
      ElementsAre(isFinding(FindingKind::Assertion, 2)));
}

TEST(Conformance, HasADeviceBesideTheEmulator) {
  EXPECT_THAT(otherDevices(), testing::Not(testing::IsEmpty())) << "install PoCL";
}

INSTANTIATE_TEST_SUITE_P(Each, Dispatch, testing::ValuesIn(devices()), nameOfDevice);

}  // namespace
}  // namespace heddle::test
