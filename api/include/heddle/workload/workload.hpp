#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>
#include "heddle/heddle.hpp"

#include "heddle/workload/data_spec.hpp"
#include "heddle/workload/launch_description.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// A buffer or a symbol, under the name that --dump takes.
struct NamedBuffer {
  std::string name;
  Buffer buffer;
  ArrayData layout;    ///< Its type and shape, without contents.
  std::size_t stride;  ///< Bytes for each element on the device, where a vector of three may be padded.
  std::uint64_t seed;
  bool hasData;
  Parameter declaration;
  bool holdsAddresses = false;
  bool isOfStructs = false;             ///< It was given as a buffer of structs.
  std::span<const std::byte> before{};  ///< In a capture's results, the contents that were captured.
};

/// Programs and kernels as they are built for devices, for many launches to share.
class BuildStore {
 public:
  /// A module's variables are put back to their first values each time. `warn` takes the compiler's warnings, once.
  Module moduleOf(const Program& program, const Device& device, const std::function<void(std::string_view)>& warn);
  /// Of a module that has been built.
  Kernel kernelOf(const Program& program, const Device& device, const std::string& name);

 private:
  struct Built {
    Program program;
    Device device;
    Module module;
    std::vector<std::vector<std::byte>> firstValues;
    std::map<std::string, Kernel> kernels;
  };

  std::vector<Built>::iterator find(const Program& program, const Device& device);

  std::vector<Built> built_;
};

/// A described launch, built for one device and with its inputs there.
class Workload {
 public:
  /// `warn` takes the compiler's warnings. Workloads that share a store share a program's variables, so only the latest
  /// on a device may run.
  Workload(const LaunchDescription& options, const Device& device, const std::function<void(std::string_view)>& warn,
           BuildStore* store = nullptr);

  /// Waits for the launch. `print` takes the kernel's output.
  Outcome run(std::function<void(std::string_view)> print);

  /// A parameter's buffer, or one of the program's variables. Throws `Error` if there is none.
  NamedBuffer find(const std::string& name) const;
  ArrayData fetch(const NamedBuffer& named);

  /// The buffers and variables that the kernel may write. A captured allocation that several pointers lead into is cut
  /// at each, since each may have a type of its own.
  [[nodiscard]] std::vector<NamedBuffer> results() const;

  /// Returns a function that puts back what is now in every input and variable.
  std::function<void()> checkpoint();

  [[nodiscard]] const std::vector<NamedBuffer>& buffers() const { return buffers_; }
  [[nodiscard]] std::vector<Symbol> symbols() const { return module_.symbols(); }
  [[nodiscard]] Queue& queue() { return queue_; }
  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] std::chrono::nanoseconds timeout() const { return timeout_; }
  [[nodiscard]] const std::string& kernelName() const { return kernel_.info().name; }
  [[nodiscard]] Launch& launch() { return launch_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] std::chrono::nanoseconds compileTime() const { return compileTime_; }

 private:
  void bindAll(const LaunchDescription& options);
  void replay(const Capture& capture);
  Argument bind(const DataSpec& spec, const Parameter& parameter, std::uint64_t seed);
  Buffer upload(const ArrayData& array, const Parameter& pointer, std::uint64_t seed);
  std::vector<std::byte> pack(const std::vector<DataSpec>& members, const Parameter& parameter, std::uint64_t seed);
  Buffer uploadStructs(const DataSpec& spec, const Parameter& pointer, std::uint64_t seed);
  void setSymbol(const std::string& text, std::uint64_t seed);

  Device device_;
  Queue queue_;
  Launch launch_;
  std::chrono::nanoseconds timeout_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Program program_;
  Module module_;
  Kernel kernel_;
  std::chrono::nanoseconds compileTime_{};
  std::vector<NamedBuffer> buffers_;
  std::shared_ptr<const Capture> capture_;
  std::vector<NamedBuffer> capturedResults_;
};

}  // namespace heddle

#pragma GCC visibility pop
