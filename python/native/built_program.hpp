#pragma once

#include <heddle/emulator.hpp>
#include <mutex>

#include "arguments.hpp"

namespace heddle::python {

/// Bytes that are not UTF-8, as in a source's line or a kernel's output, become replacement characters.
inline py::object decoded(const std::string& text) { return py::bytes(text).attr("decode")("utf-8", "replace"); }

/// The launch configuration of `kernel[blocks, threads, shared_bytes]`.
struct Configuration {
  Range range;
  std::size_t sharedBytes = 0;
};

/// Throws `py::value_error` unless each is a positive integer, or a tuple of up to three.
Configuration configure(py::handle blocks, py::handle threads, std::size_t sharedBytes);

/// A program on the emulator. Its functions release the interpreter's lock while they compile, wait or run.
class BuiltProgram {
 public:
  BuiltProgram(const Program& program, EmulatorOptions options, std::optional<CheckOptions> checks);

  /// Runs the kernel to its end, or until Ctrl-C. Its `printf` goes to `sys.stdout`.
  std::vector<Finding> launch(const Kernel& kernel, const Configuration& configuration, const py::tuple& values);

  /// Saves the launch as a capture, and does not run it.
  void capture(const Kernel& kernel, const Configuration& configuration, const py::tuple& values,
               const std::string& path);

  [[nodiscard]] Kernel kernel(const std::string& name) const;
  [[nodiscard]] const Module& module() const { return module_; }

  py::bytes read(const std::string& variable);
  void write(const std::string& variable, py::handle value);

  /// Takes these variables from an earlier build of the program. Pointers to its variables are moved to this one's.
  void inherit(BuiltProgram& earlier, const std::vector<std::string>& variables);

 private:
  /// Programs with the same options share one, and so its threads and stacks.
  struct Emulator {
    explicit Emulator(const EmulatorOptions& options) : options(options), device(emulator(options)) {}

    EmulatorOptions options;
    Device device;
    Queue queue = device.createQueue();
    std::timed_mutex mutex;  ///< Held while arrays are adopted, since two launches may be given the same.
  };

  static Emulator& emulatorFor(const Program& program, EmulatorOptions options);
  /// False if Ctrl-C came while it waited for another thread.
  bool withAdopted(Arguments& arguments, Launch& launch, const std::function<void()>& use);

  Language language_;
  std::optional<CheckOptions> checks_;
  Emulator& emulator_;
  Module module_;
};

}  // namespace heddle::python
