// A backend from outside the tree: an accelerator whose firmware has one kernel, and whose commands end at once.

#include <cstring>
#include <heddle/backend.hpp>
#include <heddle/heddle.hpp>
#include <iostream>

namespace {

using namespace heddle;
using EventPointer = std::shared_ptr<backend::Event>;

struct Memory : backend::Memory {
  explicit Memory(std::size_t size) : bytes(size, std::byte{0xFF}) {}
  [[nodiscard]] std::size_t size() const override { return bytes.size(); }
  [[nodiscard]] std::uint64_t address() const override { return reinterpret_cast<std::uintptr_t>(bytes.data()); }

  std::vector<std::byte> bytes;
};

std::byte* startOf(const Buffer& buffer) {
  return static_cast<Memory&>(buffer.memory()).bytes.data() + buffer.offset();
}

const DeviceInfo description{
    "firmware:0", "firmware", "An accelerator that negates", 1, 1 << 30, {64, {64, 1, 1}, {1 << 20, 1, 1}, 0, 1}};

struct Negate : backend::Kernel {
  [[nodiscard]] const KernelInfo& info() const override { return signature; }
  void prepare(const Range& /*range*/, const Launch& /*launch*/) override {}
  [[nodiscard]] std::string source() const override { return "(firmware)"; }

  KernelInfo signature{.name = "negate",
                       .parameters = {{"data", "int*", ParameterKind::Buffer, dataTypeOf<int>(), sizeof(int)}},
                       .limits = description.limits};
};

struct Firmware : backend::Module {
  [[nodiscard]] std::vector<std::string> kernelNames() const override { return {"negate"}; }
  std::shared_ptr<backend::Kernel> kernel(std::size_t /*index*/) override { return std::make_shared<Negate>(); }
  [[nodiscard]] std::vector<Parameter> symbols() const override { return {}; }
  std::shared_ptr<backend::Memory> symbolMemory(std::size_t /*index*/) override { return nullptr; }
  [[nodiscard]] std::string log() const override { return ""; }
};

struct Commands : backend::Queue {
  static EventPointer ended() { return std::make_shared<backend::EndedEvent>(Outcome{}); }
  static EventPointer move(void* to, const void* from, std::size_t bytes) {
    std::memmove(to, from, bytes);
    return ended();
  }

  EventPointer write(const Buffer& to, std::span<const std::byte> from) override {
    return move(startOf(to), from.data(), from.size());
  }
  EventPointer read(const Buffer& from, std::span<std::byte> to) override {
    return move(to.data(), startOf(from), to.size());
  }
  EventPointer copy(const Buffer& to, const Buffer& from) override {
    return move(startOf(to), startOf(from), from.size());
  }
  void waitFor(const EventPointer& event) override { event->wait(); }
  void finish() override {}

  // Heddle has checked the range and the arguments against `Negate::signature`.
  EventPointer launch(const std::shared_ptr<backend::Kernel>& /*kernel*/, const Range& range,
                      const Launch& launch) override {
    int* data = reinterpret_cast<int*>(startOf(std::get<BufferArgument>(launch.arguments[0]).buffer));
    for (int& value : std::span(data + range.offset[0], range.global[0])) value = -value;
    return ended();
  }
};

struct Accelerator : backend::Device {
  [[nodiscard]] const DeviceInfo& info() const override { return description; }
  std::shared_ptr<backend::Memory> allocate(std::size_t bytes, const std::string& /*label*/) override {
    return std::make_shared<Memory>(bytes);
  }
  std::shared_ptr<backend::Queue> createQueue() override { return std::make_shared<Commands>(); }
  std::shared_ptr<backend::Module> build(const Program& /*program*/) override { return std::make_shared<Firmware>(); }
  std::shared_ptr<backend::Kernel> build(const HostKernel& /*kernel*/) override {
    throw CompileError("firmware:0 runs no C++ kernels");
  }
};

struct Driver : backend::Backend {
  [[nodiscard]] std::string name() const override { return description.backend; }
  std::vector<std::shared_ptr<backend::Device>> discover() override { return {std::make_shared<Accelerator>()}; }
};

Comparison compareFirmwareWith(const std::string& model) {
  std::vector<int> data{1, 2, 3, 4};
  const Program program =
      Program::fromSource("kernel void negate(global int* data) { " + model + "; }", Language::OpenCL);
  return compare(TaskGraph("g").task("t", program.kernel("negate"), data).snapshot(), {"g.t", WorkerGrid1D(4)},
                 {findDevice("firmware:0")});
}

}  // namespace

int main() {
  backend::registerBackend(std::make_unique<Driver>());
  const Comparison right = compareFirmwareWith("data[get_global_id(0)] *= -1");
  const Comparison wrong = compareFirmwareWith("data[get_global_id(0)] ^= -1");
  std::cout << toString(right) << toString(wrong);
  return right.agrees() && !wrong.agrees() && wrong.devices[0].cause == Cause::Unknown ? 0 : 1;
}
