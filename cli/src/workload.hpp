#pragma once

#include <chrono>
#include <functional>
#include <heddle/heddle.hpp>
#include <string>
#include <vector>

#include "data_spec.hpp"
#include "launch_options.hpp"

namespace heddle::cli {

/// A buffer or a symbol, under the name that --dump takes.
struct NamedBuffer {
  std::string name;
  Buffer buffer;
  HostArray layout;    ///< Its type and shape, without contents.
  std::size_t stride;  ///< Bytes for each element on the device, where a vector of three may be padded.
  std::uint64_t seed;
  bool hasData;
  Parameter declaration;
  bool holdsAddresses = false;
};

/// The launch that a command line describes, built for one device and with its inputs there.
class Workload {
 public:
  /// `warn` takes the compiler's warnings.
  Workload(const LaunchOptions& options, const Device& device, const std::function<void(std::string_view)>& warn);

  /// Waits for the launch. `print` takes the kernel's output.
  Outcome run(std::function<void(std::string_view)> print);

  /// A parameter's buffer, or one of the program's variables. Throws `Error` if there is none.
  NamedBuffer find(const std::string& name) const;
  HostArray fetch(const NamedBuffer& named);

  /// The buffers and variables that the kernel may write, but for those that hold addresses.
  [[nodiscard]] std::vector<NamedBuffer> results() const;

  /// The source that the device's compiler gets, on standard output.
  void printKernel() const;

  /// Returns a function that puts back what is now in every input and variable.
  std::function<void()> checkpoint();

  [[nodiscard]] const std::vector<NamedBuffer>& buffers() const { return buffers_; }
  [[nodiscard]] const std::string& kernelName() const { return kernel_.info().name; }
  [[nodiscard]] Launch& launch() { return launch_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] std::chrono::nanoseconds compileTime() const { return compileTime_; }

 private:
  void bindAll(const LaunchOptions& options);
  void replay(const dropin::Capture& capture);
  Argument bind(const DataSpec& spec, const Parameter& parameter, std::uint64_t seed);
  Buffer upload(const HostArray& array, const Parameter& pointer, std::uint64_t seed);
  std::vector<std::byte> pack(const std::vector<DataSpec>& members, const Parameter& parameter, std::uint64_t seed);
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
};

}  // namespace heddle::cli
