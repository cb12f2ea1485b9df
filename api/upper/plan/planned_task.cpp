#include "plan/planned_task.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::detail {

const Module& ModuleStore::moduleOf(Program program, const Device& device) {
  for (const auto& [backend, flags] : flags_) program.withBuildOptions(flags, backend);
  for (const Built& built : built_) {
    if (built.device == device && built.program == program) return built.module;
  }
  return built_.emplace_back(Built{program, device, device.build(program)}).module;
}

std::pair<Kernel, const Module*> ModuleStore::kernelOf(const TaskRecord& task, const Device& device) {
  const auto* text = std::get_if<ProgramKernel>(&task.kernel);
  if (text == nullptr) return {device.build(std::get<HostKernel>(task.kernel)), nullptr};
  const Module& module = moduleOf(text->program, device);
  return {module.kernel(text->name), &module};
}

void ModuleStore::setFlags(std::map<std::string, std::string> flagsOfBackends) {
  flags_ = std::move(flagsOfBackends);
  built_.clear();
}

std::function<void()> ModuleStore::checkpoint(Port& port) const {
  std::vector<std::tuple<Device, Buffer, std::vector<std::byte>>> kept;
  for (const Built& built : built_) {
    for (const std::string& name : built.module.symbolNames()) {
      const Buffer variable = built.module.symbol(name).buffer;
      port.read(built.device, variable, std::get<2>(kept.emplace_back(built.device, variable, variable.size())), "");
    }
  }
  return [&port, kept] {
    for (const auto& [device, variable, contents] : kept) port.write(device, variable, contents, "");
  };
}

PlannedTask::PlannedTask(const TaskRecord& record, std::size_t graph, const ArrayTable& arrays, const Device& device)
    : record_(&record), device_(device) {
  for (const TaskArgument& argument : record.arguments) {
    if (const HostData* array = arrayOf(argument))
      uses_.push_back({.part = arrays.partOf(graph, *array),
                       .name = arrays.nameOf({array->data, array->bytes}),
                       .elements = array->elements});
  }
}

void PlannedTask::moveTo(const Device& device) {
  if (std::exchange(device_, device) != device) forgetKernel();
}

void PlannedTask::forgetKernel() {
  kernel_.reset();
  isCompiled_ = false;
  launch_ = {};
}

void PlannedTask::build(ModuleStore& modules) {
  if (kernel_) return;
  const auto [kernel, module] = modules.kernelOf(*record_, device_);
  module_ = module;
  const std::vector<Parameter>& parameters = kernel.info().parameters;

  launch_ = {};
  sources_.clear();
  auto use = uses_.begin();
  std::vector<Argument>& arguments = launch_.arguments;
  for (const TaskArgument& argument : record_->arguments) {
    if (const auto* given = std::get_if<ArrayArgument>(&argument)) {
      use->parameter = arguments.size();
      use++->isWritten = arguments.size() >= parameters.size() || !parameters[arguments.size()].readOnly;
      const Extent length{given->array.bytes / given->array.elementSize};
      arguments.emplace_back(BufferArgument{device_.allocate(0), given->array.elements, given->shape.value_or(length)});
    } else if (const auto* symbol = std::get_if<SymbolArgument>(&argument)) {
      bindSymbol(*use++, *symbol, *module);
    } else if (const auto* shared = std::get_if<SharedBytes>(&argument)) {
      launch_.sharedBytes = shared->size;
    } else if (const auto* source = std::get_if<ValueSource>(&argument)) {
      sources_.emplace_back(arguments.size(), source);
      arguments.emplace_back(ValueArgument{});
    } else if (const auto* local = std::get_if<LocalBytes>(&argument)) {
      arguments.emplace_back(*local);
    } else if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      arguments.emplace_back(*value);
    } else {
      arguments.emplace_back(NullPointer{});
    }
  }
  launch_.window = GroupWindow{};
  kernel_ = kernel;
}

void PlannedTask::bindSymbol(ArrayUse& use, const SymbolArgument& given, const Module& module) const {
  const auto [declaration, buffer] = module.symbol(given.name);
  const bool untyped = declaration.type.scalar == ScalarType::Opaque || given.array.elements == ScalarType::Opaque;
  if (given.array.bytes > buffer.size() ||
      !(untyped || isInterchangeable(declaration.type.scalar, given.array.elements))) {
    throw LaunchError(fmt::format("task '{}': the variable '{}' is {} of {} bytes, and its array is {} bytes of {}",
                                  name(), given.name, declaration.typeName, buffer.size(), given.array.bytes,
                                  toString(DataType{given.array.elements})));
  }
  use.variable = buffer.slice(0, given.array.bytes);
  use.isWritten = !given.array.readOnly;
}

void PlannedTask::prepare(const WorkerGrid* grid, const std::optional<CheckOptions>& checks) {
  launch_.checks = checks;
  launch_.analysis.reset();
  if (grid == nullptr && kernel().info().needsGrid) {
    throw LaunchError(fmt::format("task '{0}' has no grid; give the plan a GridScheduler(\"{0}\", grid)", name()));
  }
  try {
    for (const auto& [place, source] : sources_) launch_.arguments[place] = (*source)();
    launch_.range = grid != nullptr ? grid->range() : kernel().defaultRange(launch_.arguments);
    kernel().prepare(launch_);
    isCompiled_ = true;
  } catch (const CompileError&) {
    throw;
  } catch (const Error& refusal) {
    throw LaunchError(fmt::format("task '{}': {}", name(), refusal.what()));
  }
}

void PlannedTask::bind(const std::function<bool(const ArrayUse&)>& isResident) {
  isResident_.clear();
  launch_.window.reset();
  for (const ArrayUse& use : uses_) {
    isResident_.push_back(isResident(use));
    if (!isResident_.back()) {
      launch_.window = GroupWindow{};
    } else if (use.parameter) {
      std::get<BufferArgument>(launch_.arguments[*use.parameter]).buffer = use.part.bufferOn(device_);
    }
  }
}

void PlannedTask::unbind() {
  launch_.window = GroupWindow{};
  for (Argument& argument : launch_.arguments) {
    auto* array = std::get_if<BufferArgument>(&argument);
    if (array != nullptr && array->buffer.size() > 0) array->buffer = device_.allocate(0);
  }
}

void PlannedTask::withArrays(Port& port, const std::function<void()>& run) {
  for (std::size_t i = 0; i < uses_.size(); ++i) {
    const ArrayUse& use = uses_[i];
    if (!isResident_[i]) continue;
    use.part.storage().makeCurrentOn(device_, port, name());
    if (use.variable) port.copy(device_, *use.variable, use.part.bufferOn(device_));
    if (use.isWritten) use.part.storage().noteWrite(device_);
  }
  try {
    run();
  } catch (const LaunchError& refusal) {
    throw LaunchError(fmt::format("task '{}': {}", name(), refusal.what()));
  }
  for (const ArrayUse& use : uses_) {
    if (use.variable && use.isWritten) port.copy(device_, use.part.bufferOn(device_), *use.variable);
  }
}

std::vector<Finding> PlannedTask::withArrayNames(std::vector<Finding> findings) const {
  for (Finding& finding : findings) {
    const std::string message = finding.message;
    for (const ArrayUse& use : uses_) {
      if (use.name.empty() || !use.parameter) continue;
      const std::string& parameter = kernel().info().parameters[*use.parameter].name;
      const auto has = [&](const char* end) { return message.find("'" + parameter + end) != std::string::npos; };
      if (parameter != use.name && (has("[") || has("'") || has("(")))
        finding.message += fmt::format(", where '{}' is the array '{}'", parameter, use.name);
    }
  }
  return findings;
}

std::vector<Finding> PlannedTask::judge(std::vector<Finding> findings) const {
  findings = withArrayNames(std::move(findings));
  if (hasError(findings) && !(launch_.checks && launch_.checks->collectOnly))
    throw CheckFailure("task '" + name() + "'", std::move(findings));
  return findings;
}

bool PlannedTask::conflictsWith(const PlannedTask& other) const {
  return std::ranges::any_of(uses_, [&](const ArrayUse& mine) {
    return std::ranges::any_of(other.uses_, [&](const ArrayUse& theirs) {
      return &mine.part.storage() == &theirs.part.storage() && (mine.isWritten || theirs.isWritten);
    });
  });
}

}  // namespace heddle::detail
