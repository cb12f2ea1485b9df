#pragma once

#include <list>
#include <map>

#include "heddle/worker_grid.hpp"
#include "plan/array_table.hpp"

namespace heddle::detail {

/// Programs as they are built for devices. Tasks of one program on one device share its variables.
class ModuleStore {
 public:
  const Module& moduleOf(Program program, const Device& device);

  /// The task's kernel, and its module if it is from text.
  std::pair<Kernel, const Module*> kernelOf(const TaskRecord& task, const Device& device);

  /// Drops what was built with other flags.
  void setFlags(std::map<std::string, std::string> flagsOfBackends);
  [[nodiscard]] const std::map<std::string, std::string>& flags() const { return flags_; }

  /// Returns a function that puts every variable back as it is now.
  std::function<void()> checkpoint(Port& port) const;

 private:
  struct Built {
    Program program;
    Device device;
    Module module;
  };

  std::map<std::string, std::string> flags_;
  std::list<Built> built_;
};

/// An array as one task uses it.
struct ArrayUse {
  ArrayPart part;
  std::optional<std::size_t> parameter;  ///< Empty for a symbol.
  std::optional<Buffer> variable;        ///< A symbol's own memory.
  bool isWritten = true;
  std::string name;  ///< The user's, if there is one.
  ScalarType elements = ScalarType::Opaque;
};

/// A task of a plan: its device, its kernel there, and the launch that is kept between executions.
class PlannedTask {
 public:
  PlannedTask(const TaskRecord& record, std::size_t graph, const ArrayTable& arrays, const Device& device);

  [[nodiscard]] const std::string& name() const { return record_->name; }
  [[nodiscard]] const TaskRecord& record() const { return *record_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Kernel& kernel() const { return kernel_.value(); }
  [[nodiscard]] const std::vector<ArrayUse>& uses() const { return uses_; }
  [[nodiscard]] Launch& launch() { return launch_; }
  [[nodiscard]] const Module* module() const { return module_; }
  [[nodiscard]] bool isCompiled() const { return isCompiled_; }

  void moveTo(const Device& device);
  void forgetKernel();

  /// Builds the kernel, and a launch whose buffers are empty stand-ins.
  void build(ModuleStore& modules);

  /// Reads the grid and the values anew, validates the launch, and compiles what it needs. `grid` may be null.
  void prepare(const WorkerGrid* grid, const std::optional<CheckOptions>& checks);

  /// Puts the arrays' own buffers into the launch, or stand-ins again so that those can be freed.
  void bind(const std::function<bool(const ArrayUse&)>& isResident);
  void unbind();

  /// Brings its resident arrays to the device, calls `run`, and notes what that wrote.
  void withArrays(Port& port, const std::function<void()>& run);

  [[nodiscard]] std::vector<Finding> withArrayNames(std::vector<Finding> findings) const;

  /// The same, and an error throws `CheckFailure`, unless the checks only collect.
  [[nodiscard]] std::vector<Finding> judge(std::vector<Finding> findings) const;

  /// Whether the two must run in the graph's order.
  [[nodiscard]] bool conflictsWith(const PlannedTask& other) const;

 private:
  void bindSymbol(ArrayUse& use, const SymbolArgument& given, const Module& module) const;

  const TaskRecord* record_;
  Device device_;
  std::optional<Kernel> kernel_;
  const Module* module_ = nullptr;  // Null for a C++ kernel.
  bool isCompiled_ = false;
  std::vector<ArrayUse> uses_;
  std::vector<bool> isResident_;
  std::vector<std::pair<std::size_t, const ValueSource*>> sources_;
  Launch launch_;
};

}  // namespace heddle::detail
