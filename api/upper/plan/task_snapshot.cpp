#include "plan/task_snapshot.hpp"

#include <algorithm>

#include "device/wording.hpp"
#include "workload/partial_write.hpp"

namespace heddle::detail {

std::pair<Kernel, const Module*> KernelStore::kernelOf(const TaskRecord& task, const Device& device) {
  for (auto [entry, end] = built_.equal_range(&task); entry != end; ++entry) {
    if (entry->second.first == device) return entry->second.second;
  }
  return built_.emplace(&task, std::pair(device, modules_.kernelOf(task, device)))->second.second;
}

void KernelStore::setFlags(const std::map<std::string, std::string>& flags) {
  if (flags == modules_.flags()) return;
  built_.clear();
  modules_.setFlags(flags);
}

TaskSnapshot::TaskSnapshot(PlannedTask& task, const CompareOptions& options, Port& port)
    : task_(task), options_(options), port_(port), launch_(task.launch()) {
  // A region starts at a multiple of this, so that each array keeps its alignment.
  constexpr std::size_t alignment = 4096;
  for (const ArrayUse& use : task.uses()) {
    const std::size_t begin = use.part.offset() / alignment * alignment;
    if (regionOf(use) == regions_.size()) regions_.push_back({&use.part.storage(), begin, begin});
    Region& region = regions_[regionOf(use)];
    region.begin = std::min(region.begin, begin);
    region.end = std::max(region.end, use.part.offset() + use.part.host.size());
  }
  for (Region& region : regions_) {
    own_.regions.push_back(region.storage->bufferOn(task.device()).slice(region.begin, region.end - region.begin));
    region.contents = read(own_.regions.back());
  }
  if (task.module() != nullptr) own_.variables = task.module()->symbols();
  for (const Symbol& variable : own_.variables) variables_.push_back(read(variable.buffer));
  launch_.print = [](std::string_view) {};
}

TaskSnapshot::Contents TaskSnapshot::read(const Buffer& buffer) {
  Contents contents{std::vector<std::byte>(buffer.size()), buffer.unwrittenBytes()};
  port_.read(task_.device(), buffer, contents.bytes, "");
  return contents;
}

std::size_t TaskSnapshot::regionOf(const ArrayUse& use) const {
  return std::ranges::find(regions_, &use.part.storage(), &Region::storage) - regions_.begin();
}

Buffer TaskSnapshot::bufferOf(const ArrayUse& use, const Memory& memory) const {
  const std::size_t region = regionOf(use);
  return memory.regions[region].slice(use.part.offset() - regions_[region].begin, use.part.host.size());
}

std::vector<ResultBuffer> TaskSnapshot::resultsIn(const Memory& memory) const {
  std::vector<ResultBuffer> results;
  const auto applyRules = [&](const ArrayUse& use, ResultBuffer& result) {
    if (!use.name.empty()) result.name = use.name;
    for (const auto& [ruled, rule] : options_.rules) {
      if (intersection({ruled.data, ruled.bytes}, use.part.host).empty()) continue;
      result.rule = rule;
      if (result.type == ScalarType::Opaque) result.type = ruled.elements;
    }
  };
  for (const ArrayUse& use : task_.uses()) {
    if (!use.isWritten || !use.parameter) continue;
    const Parameter& declared = task_.kernel().info().parameters[*use.parameter];
    const Region& region = regions_[regionOf(use)];
    const auto& argument = std::get<BufferArgument>(launch_.arguments[*use.parameter]);
    applyRules(
        use,
        results.emplace_back(ResultBuffer{
            .name = parameterName(declared, *use.parameter),
            .buffer = bufferOf(use, memory),
            .declaration = declared,
            .type = use.elements != ScalarType::Opaque ? use.elements : declared.type.scalar,
            .rule = options_.rule,
            .before = std::span(region.contents.bytes).subspan(use.part.offset() - region.begin, use.part.host.size()),
            .rowLength = declared.rank > 1
                             ? argument.shape.value()[declared.rank - 1] * declared.size / sizeOf(declared.type.scalar)
                             : 0}));
  }
  for (std::size_t i = 0; i < memory.variables.size(); ++i) {
    const auto& [declared, buffer] = memory.variables[i];
    results.push_back({.name = declared.name,
                       .buffer = buffer,
                       .declaration = declared,
                       .type = declared.type.scalar,
                       .rule = options_.rule,
                       .before = variables_[i].bytes});
    for (const ArrayUse& use : task_.uses()) {
      if (use.variable && &use.variable->memory() == &own_.variables[i].buffer.memory())
        applyRules(use, results.back());
    }
  }
  return results;
}

Observation TaskSnapshot::observeIn(const Device& device, const Memory& memory, Outcome outcome) {
  std::vector<Buffer> pointees = memory.regions;
  for (const Symbol& variable : memory.variables) pointees.push_back(variable.buffer);
  // A C++ kernel cannot store a pointer in an array.
  if (task_.module() == nullptr) pointees.clear();
  Observation seen{observeResults(port_.queueOf(device), resultsIn(memory), pointees), std::move(outcome),
                   task_.kernel().info().approximations};
  for (ObservedArray& array : seen.arrays) array.task = task_.name();
  return seen;
}

Observation TaskSnapshot::observeLaunched(Outcome outcome) {
  return observeIn(task_.device(), own_, std::move(outcome));
}

Observation TaskSnapshot::replay(const Device& device, const Probe& probe, KernelStore& kernels) {
  const auto [kernel, module] = kernels.kernelOf(task_.record(), device);
  Queue& queue = port_.queueOf(device);
  Memory memory;
  for (const Region& region : regions_) {
    memory.regions.push_back(device.allocate(region.end - region.begin));
    writeExcept(queue, memory.regions.back(), region.contents.bytes, region.contents.unwritten);
  }
  for (std::size_t i = 0; i < own_.variables.size(); ++i) {
    const Symbol& variable = memory.variables.emplace_back(module->symbol(own_.variables[i].declaration.linkName));
    // A variable that holds an address keeps the one that its own device gave it.
    if (std::ranges::none_of(variable.declaration.fields, &Field::isPointer))
      writeExcept(queue, variable.buffer, variables_[i].bytes, {});
  }
  Launch launch = launch_;
  for (const ArrayUse& use : task_.uses()) {
    if (use.parameter) std::get<BufferArgument>(launch.arguments[*use.parameter]).buffer = bufferOf(use, memory);
  }
  applyProbe(probe, resultsIn(memory), launch);
  Outcome outcome = port_.launch(device, kernel, launch, task_.name());
  outcome.findings = task_.withArrayNames(std::move(outcome.findings));
  return observeIn(device, memory, std::move(outcome));
}

}  // namespace heddle::detail
