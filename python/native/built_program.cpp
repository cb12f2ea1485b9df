#include "built_program.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <heddle/error.hpp>

#include "session/capturing.hpp"

namespace heddle::python {
namespace {

/// Python runs its handlers only between its own instructions. While this lives on the main thread, Ctrl-C also sets a
/// flag that the emulator watches.
class InterruptWatch {
 public:
  InterruptWatch() {
    if (gettid() != getpid()) return;
    sigaction(SIGINT, nullptr, &pythons);
    if (pythons.sa_handler == SIG_IGN || pythons.sa_handler == SIG_DFL || (pythons.sa_flags & SA_SIGINFO) != 0) return;
    isSet = false;
    struct sigaction own = pythons;
    own.sa_handler = [](int signal) {
      isSet = true;
      pythons.sa_handler(signal);
    };
    sigaction(SIGINT, &own, nullptr);
    flag = &isSet;
  }
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch() {
    if (flag != nullptr) sigaction(SIGINT, &pythons, nullptr);
  }

  const std::atomic<bool>* flag = nullptr;

 private:
  static inline struct sigaction pythons{};
  static inline std::atomic<bool> isSet = false;
};

unsigned readExtent(py::handle given, Extent& extent, const char* role) {
  const bool isOne = PyIndex_Check(given.ptr()) != 0 && PySequence_Check(given.ptr()) == 0;
  const py::tuple sizes = isOne || PySequence_Check(given.ptr()) == 0
                              ? py::make_tuple(given)
                              : py::tuple(py::reinterpret_borrow<py::object>(given));
  bool isValid = !sizes.empty() && sizes.size() <= extent.size();
  for (std::size_t axis = 0; isValid && axis < sizes.size(); ++axis) {
    const Py_ssize_t size = PyIndex_Check(sizes[axis].ptr()) != 0 ? PyNumber_AsSsize_t(sizes[axis].ptr(), nullptr) : 0;
    isValid = size > 0 && std::in_range<std::uint32_t>(size);
    extent.at(axis) = size;
  }
  if (isValid) return sizes.size();
  PyErr_Clear();
  throw py::value_error(fmt::format("the {} must be an integer from 1 to 2^32 - 1, or up to three of them, and not {}",
                                    role, std::string(py::repr(given))));
}

void writeTo(const char* stream, const std::string& text) {
  if (text.empty()) return;
  const py::object file = py::module_::import("sys").attr(stream);
  if (!file.is_none()) file.attr("write")(decoded(text));
}

}  // namespace

Configuration configure(py::handle blocks, py::handle threads, std::size_t sharedBytes) {
  Configuration made{.sharedBytes = sharedBytes};
  Range& range = made.range;
  range.rank = std::max(readExtent(blocks, range.global, "blocks"),
                        readExtent(threads, range.local.emplace(Extent{1, 1, 1}), "threads"));
  for (unsigned axis = 0; axis < range.rank; ++axis) range.global.at(axis) *= range.local->at(axis);
  return made;
}

BuiltProgram::Emulator& BuiltProgram::emulatorFor(const Program& program, EmulatorOptions options) {
  // A CUDA program would ask for more shared memory by a call of the host's.
  if (isOfCudaFamily(program.language()) && options.profile != Profile::Portable)
    options.localMemory = profileFor(options, program).mostLocalMemory;
  const auto key = std::tuple(options.profile, options.subGroupSize, options.localMemory, options.threads,
                              options.lockStep, options.fuse, options.timeout);
  // Never destroyed: Python may drop a program after the static objects have gone.
  static auto& all = *new std::map<decltype(key), Emulator>;
  return all.try_emplace(key, options).first->second;
}

BuiltProgram::BuiltProgram(const Program& program, EmulatorOptions options, std::optional<CheckOptions> checks)
    : language_(program.language()), checks_(std::move(checks)), emulator_(emulatorFor(program, options)), module_([&] {
        const py::gil_scoped_release released;
        return emulator_.device.build(program);
      }()) {}

Kernel BuiltProgram::kernel(const std::string& name) const {
  const py::gil_scoped_release released;
  return module_.kernel(name);
}

bool BuiltProgram::withAdopted(Arguments& arguments, Launch& launch, const std::function<void()>& use) {
  const py::gil_scoped_release released;
  std::unique_lock lock(emulator_.mutex, std::try_to_lock);
  while (!lock && !lock.try_lock_for(std::chrono::milliseconds(100))) {
    if (launch.interruption != nullptr && *launch.interruption) return false;
  }
  const std::unique_ptr<Launch, std::function<void(Launch*)>> releaser(&launch, [&](Launch* ended) {
    ended->arguments.clear();
    arguments.release();
  });
  launch.arguments = arguments.adopt(emulator_.device);
  use();
  return true;
}

std::vector<Finding> BuiltProgram::launch(const Kernel& kernel, const Configuration& configuration,
                                          const py::tuple& values) {
  Arguments arguments(kernel.info(), language_, values, checks_.has_value());
  std::string printed;
  std::vector<Finding> findings;
  // Without an `onFinding`, the queue would set handlers of its own for signals.
  Launch launch{.range = configuration.range,
                .sharedBytes = configuration.sharedBytes,
                .print = [&](std::string_view text) { printed += text; },
                .checks = checks_,
                .onFinding = [](const Finding&) {}};
  bool wasInterrupted = false;
  bool hasRun = false;
  {
    const InterruptWatch watch;
    launch.interruption = watch.flag;
    hasRun =
        withAdopted(arguments, launch, [&] { findings = emulator_.queue.launch(kernel, launch).outcome().findings; });
    wasInterrupted = watch.flag != nullptr && *watch.flag;
  }
  arguments.writeBack();
  // Python's handler runs here, and not inside one of the writes below.
  std::optional<py::error_already_set> raised;
  if (wasInterrupted && PyErr_CheckSignals() != 0) raised.emplace();
  writeTo("stdout", printed);
  if (!raised && !hasRun) throw LaunchError("the launch was interrupted before it began");
  if (!raised) return findings;
  for (const Finding& finding : findings) writeTo("stderr", toString(finding));
  raised->restore();
  throw py::error_already_set();
}

void BuiltProgram::capture(const Kernel& kernel, const Configuration& configuration, const py::tuple& values,
                           const std::string& path) {
  Arguments arguments(kernel.info(), language_, values, true);
  Launch launch{.range = configuration.range, .sharedBytes = configuration.sharedBytes};
  withAdopted(arguments, launch, [&] {
    Capture taken = dropin::capture(module_, kernel, launch, emulator_.device,
                                    [&](std::uint64_t address) { return arguments.allocationAt(address); });
    taken.emulator = emulator_.options;
    taken.name = kernel.info().name;
    dropin::save(taken, path);
  });
}

py::bytes BuiltProgram::read(const std::string& variable) {
  const Buffer buffer = module_.symbol(variable).buffer;
  std::string bytes(buffer.size(), '\0');
  {
    const py::gil_scoped_release released;
    const std::scoped_lock lock(emulator_.mutex);
    emulator_.queue.read(buffer, std::as_writable_bytes(std::span(bytes))).wait();
  }
  return bytes;
}

void BuiltProgram::write(const std::string& variable, py::handle value) {
  const Symbol symbol = module_.symbol(variable);
  const HostArray array(value, false);
  const ScalarType wanted = symbol.declaration.type.scalar;
  if (wanted != ScalarType::Opaque && !array.hasStructs() && !py::isinstance<py::bytes>(value) &&
      !isInterchangeable(wanted, array.elements())) {
    throw py::type_error(fmt::format("'{}' holds {}, and not {}", variable, toString(DataType{wanted}),
                                     toString(DataType{array.elements()})));
  }
  if (array.bytes().size() > symbol.buffer.size()) {
    throw py::value_error(
        fmt::format("'{}' has {} bytes, and cannot take {}", variable, symbol.buffer.size(), array.bytes().size()));
  }
  const py::gil_scoped_release released;
  const std::scoped_lock lock(emulator_.mutex);
  emulator_.queue.write(symbol.buffer, array.bytes()).wait();
}

void BuiltProgram::inherit(BuiltProgram& earlier, const std::vector<std::string>& variables) {
  std::vector<std::pair<Buffer, std::uint64_t>> moves;
  std::ranges::transform(earlier.module_.symbolNames(), std::back_inserter(moves), [&](const std::string& name) {
    return std::pair(earlier.module_.symbol(name).buffer, module_.symbol(name).buffer.address());
  });
  for (const std::string& name : variables) {
    std::string bytes = earlier.read(name);
    for (std::size_t at = 0; at + sizeof(void*) <= bytes.size(); at += sizeof(void*)) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof word);
      const auto move =
          std::ranges::find_if(moves, [=](const auto& one) { return word - one.first.address() <= one.first.size(); });
      if (move == moves.end()) continue;
      word += move->second - move->first.address();
      std::memcpy(&bytes[at], &word, sizeof word);
    }
    write(name, py::bytes(bytes));
  }
}

}  // namespace heddle::python
