#pragma once

#include "heddle/differential.hpp"
#include "plan/planned_task.hpp"

namespace heddle::detail {

/// The kernels of a plan's tasks on other devices than their own, each built once.
class KernelStore {
 public:
  std::pair<Kernel, const Module*> kernelOf(const TaskRecord& task, const Device& device);

  /// Drops what was built with other flags.
  void setFlags(const std::map<std::string, std::string>& flags);

 private:
  ModuleStore modules_;
  std::multimap<const TaskRecord*, std::pair<Device, std::pair<Kernel, const Module*>>> built_;
};

/// A task that is about to be launched, with a copy of all that it can read.
class TaskSnapshot {
 public:
  /// The task and the options must outlive it.
  TaskSnapshot(PlannedTask& task, const CompareOptions& options, Port& port);

  /// What the task's own launch has left.
  Observation observeLaunched(Outcome outcome);

  /// Launches it from the copy.
  Observation replay(const Device& device, const Probe& probe, KernelStore& kernels);

 private:
  struct Contents {
    std::vector<std::byte> bytes;
    std::vector<ByteRun> unwritten;
  };

  /// The part of one storage that the task uses.
  struct Region {
    Storage* storage;
    std::size_t begin;
    std::size_t end;
    Contents contents;
  };

  /// Where a launch on some device finds its data: a buffer for each region, and one for each of its program's
  /// variables.
  struct Memory {
    std::vector<Buffer> regions;
    std::vector<Symbol> variables;
  };

  Contents read(const Buffer& buffer);
  [[nodiscard]] std::size_t regionOf(const ArrayUse& use) const;
  [[nodiscard]] Buffer bufferOf(const ArrayUse& use, const Memory& memory) const;
  [[nodiscard]] std::vector<ResultBuffer> resultsIn(const Memory& memory) const;
  Observation observeIn(const Device& device, const Memory& memory, Outcome outcome);

  const PlannedTask& task_;
  const CompareOptions& options_;
  Port& port_;
  Launch launch_;
  std::vector<Region> regions_;
  std::vector<Contents> variables_;
  Memory own_;
};

}  // namespace heddle::detail
