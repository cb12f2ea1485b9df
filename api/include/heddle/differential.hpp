#pragma once

// The differential test: the same inputs go to the emulator and to other devices. docs/diff.md explains it.

#include <functional>
#include <string>
#include <vector>

#include "heddle/comparison.hpp"
#include "heddle/emulator.hpp"
#include "heddle/execution_plan.hpp"
#include "heddle/task_graph.hpp"
#include "heddle/worker_grid.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// An array as one task left it.
struct ObservedArray {
  std::string task;  ///< Empty outside a graph.
  std::string name;  ///< The array's own name, or the kernel's for it, and any member's path.
  ScalarType type = ScalarType::Opaque;
  std::vector<std::byte> bytes;
  Rule rule;
  std::string wholeName{};      ///< `name` without a member's path: what a rule names.
  std::uint64_t rowLength = 0;  ///< In scalars, if the array has rows.
  bool isSorted = false;        ///< It is a member of structs that were sorted whole.

  /// The bytes, as scalars of its type.
  [[nodiscard]] Elements elements() const { return {type, bytes}; }

  /// If the parameter points to vectors of three that take the room of four, clears each fourth lane: a device may
  /// leave anything there.
  void clearSpareLanes(const Parameter& pointer);
};

/// One array in which a device's result differs from the emulator's.
struct Divergence {
  ObservedArray expected;
  ObservedArray actual;
  Mismatch mismatch;
};

/// Why a device differs, as far as the emulator can tell.
enum class Cause {
  Finding,             ///< The checks find an error in the kernel.
  Schedule,            ///< The result depends on the order of work-items.
  SubGroupSize,        ///< It depends on the size of a sub-group.
  FusedMultiplyAdd,    ///< The device fuses what the emulator rounds twice.
  Approximation,       ///< It agrees once it neither fuses nor approximates.
  Unknown,             ///< None of these: suspect the driver.
  NativeSource,        ///< The vendor's build of the source differs, and Heddle's translation of it agrees.
  UndefinedConversion  ///< A float is converted to an integer that cannot hold it.
};

/// The name that JSON and the docs use, such as "fused-multiply-add".
std::string_view toString(Cause cause);

/// Which of a series of launches one is.
struct LaunchPlace {
  std::string kernel;  ///< Or the task, as "graph.task".
  bool isTask = false;
  std::uint64_t number = 1;    ///< Among that kernel's launches, from 1.
  std::uint64_t sequence = 1;  ///< Among all launches.
};

/// The largest error of one array, over all launches that were compared.
struct ArrayError {
  std::string name;
  std::string wholeName;
  ErrorSize size;
};

/// One device beside the emulator. The members from `failure` to `launch` are of the first launch that differs.
struct DeviceComparison {
  std::string device;
  bool isTranslated = false;  ///< It ran Heddle's translation of some kernel.

  std::string failure;                  ///< Why it gave no result, if it gave none.
  std::vector<Divergence> divergences;  ///< Those of the first task that has any.
  std::optional<FindingSite> writer;    ///< Who wrote the first of their elements, on the emulator.
  Cause cause = Cause::Unknown;
  std::string explanation;
  std::vector<Finding> findings;  ///< Those that the cause rests on.
  LaunchPlace launch{};

  std::string deviceName{};
  std::string translationReason{};  ///< As in `Outcome`.
  bool isRefused = false;           ///< The `failure` is that the device cannot build or launch the kernel.
  std::uint64_t launches = 0;
  std::uint64_t differingLaunches = 0;
  std::vector<ArrayError> errors{};

  /// Whether it ran, and no array differs.
  [[nodiscard]] bool agrees() const { return failure.empty() && divergences.empty(); }
};

/// What `compare` gives.
struct Comparison {
  /// For each device, its first launch that differs, or else the sums of all.
  std::vector<DeviceComparison> devices;
  Work work;  ///< Of all tasks, if `CompareOptions::countsWork` asks for it.

  /// A row for each kernel and device, in the order of the kernels' first launches.
  std::vector<DeviceComparison> kernels{};
  unsigned trials = 1;  ///< The number that ran. Only the last can have failed.

  /// Whether every device agrees with the emulator.
  [[nodiscard]] bool agrees() const;
};

/// The report that `heddle diff` prints, ending in a newline.
std::string toString(const DeviceComparison& comparison, bool inColor = false);
std::string toString(const Comparison& comparison, bool inColor = false);

/// What the user can try about a difference: a tolerance that would pass it, or sorting.
std::vector<std::string> hintsFor(const DeviceComparison& comparison);

/// What a page says besides the comparison.
struct PageHeading {
  std::string title = "A comparison with the emulator";
  std::string command;   ///< One that repeats it.
  std::string problems;  ///< What went wrong on the emulator itself.
};

/// One HTML page, which needs no other file and runs no script.
std::string toHtml(const Comparison& comparison, const PageHeading& heading = {});

/// How `compare` runs and judges.
struct CompareOptions {
  /// For each array with no rule of its own. If it is `exact`, the devices are their `exact()` twins.
  Rule rule;
  EmulatorOptions emulator;  ///< The reference's settings.
  bool countsWork = false;

  /// A rule for an array, or for any that overlaps it. Structs are compared member by member. Those with a union or a
  /// bit-field are compared as bytes, unless their rule names them as a span of scalars.
  template <HostArray Data>
  CompareOptions& withRule(Data&& array, const Rule& own) {
    rules.emplace_back(detail::hostData(std::forward<Data>(array)), own);
    return *this;
  }

  std::vector<std::pair<detail::HostData, Rule>> rules;  ///< What `withRule` was given.

  /// A plan's driver is called so many times, or until a device differs. Each call starts from the same arrays.
  unsigned trials = 1;

  /// Also runs each launch on the emulator under so many other schedules, and with another size of sub-group. That
  /// needs no device.
  unsigned explore = 0;

  std::filesystem::path html{};  ///< If set, `toHtml`'s page is saved there.
};

/// Calls the driver with the plan on the emulator. Each task that it executes also runs on each device, from the
/// emulator's inputs, so that rounding cannot pile up. The plan and the host's arrays are left with the emulator's
/// results. Throws `Error` if there is no device, if a task cannot be built or launched on one, or if none ran.
Comparison compare(ExecutionPlan& plan, const PlanDriver& driver, const std::vector<Device>& devices,
                   const CompareOptions& options = {});

/// The same for one execution of a graph. The host's arrays are left as they were.
Comparison compare(const ImmutableTaskGraph& graph, const GridScheduler& scheduler, const std::vector<Device>& devices,
                   const CompareOptions& options = {});

/// Every device but the emulator.
std::vector<Device> otherDevices();

// The same test for those who launch without a graph.

/// What one run of an experiment is to do beside running.
struct Probe {
  std::optional<CheckOptions> checks;
  bool countsWork = false;

  /// Asks who wrote an element: the array's index in `Observation::arrays`, and the element's index in the array.
  std::optional<std::pair<std::size_t, std::size_t>> traced;

  /// As in `Launch`.
  bool translates = false;
  std::optional<std::vector<std::string>> vendorFunctions{};
};

/// What one run of an experiment gave.
struct Observation {
  std::vector<ObservedArray> arrays;          ///< In the order of their tasks, and the same ones on every device.
  Outcome outcome;                            ///< Of all launches together.
  std::vector<std::string> approximations{};  ///< As in `KernelInfo`.
};

/// A buffer that a launch may write.
struct ResultBuffer {
  std::string name;
  Buffer buffer;
  Parameter declaration;  ///< If it has the layout of a struct, each member is an array of its own.
  ScalarType type = ScalarType::Opaque;
  std::size_t lanes = 1;
  std::size_t stride = 0;  ///< In bytes, if each vector of `lanes` scalars is padded.
  Rule rule{};
  std::span<const std::byte> before{};  ///< Its contents before the launch, if they are known.
  std::uint64_t rowLength = 0;
};

/// Makes the launch do what the probe asks.
void applyProbe(const Probe& probe, const std::vector<ResultBuffer>& results, Launch& launch);

/// Reads the buffers. A pointer into one of `pointees` gets a value that is the same on every device.
std::vector<ObservedArray> observeResults(Queue& queue, const std::vector<ResultBuffer>& results,
                                          const std::vector<Buffer>& pointees);

/// Runs something on a device, from the same inputs each time.
using Experiment = std::function<Observation(const Device&, const Probe&)>;

/// `reference` is what the experiment gave on `emulator(options.emulator)`. Its arrays bring their own rules.
Comparison compare(const Experiment& experiment, const Observation& reference, const std::vector<Device>& devices,
                   const CompareOptions& options = {});

/// Compares one launch after another, each from the emulator's own inputs. Only a kernel's first difference on a device
/// is diagnosed.
class SeriesComparison {
 public:
  /// Of the options it heeds `rule.exact` and `explore`. If it `keepsRefusals`, a launch that a device cannot build or
  /// take is a failure in the result, and else it throws.
  SeriesComparison(std::vector<Device> devices, const CompareOptions& options, bool keepsRefusals);

  /// `reference` is what the experiment gave on an emulator with these settings.
  void add(const LaunchPlace& place, const Experiment& experiment, const Observation& reference,
           const EmulatorOptions& settings);

  [[nodiscard]] bool agrees() const;
  [[nodiscard]] Comparison result() const;

 private:
  std::vector<Device> devices_;
  unsigned explore_;
  bool keepsRefusals_;
  std::vector<std::vector<DeviceComparison>> rows_;  // For each kernel, one for each device and then the explored one.
  std::vector<bool> hasFailed_;                      // A device may be of no use after a fault.
  Work work_;
};

/// Throws `Error`, saying why each backend has none, if the list is empty.
void requireDevicesToCompare(const std::vector<Device>& devices);

}  // namespace heddle

#pragma GCC visibility pop
