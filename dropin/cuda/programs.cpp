#include "cuda/programs.hpp"

#include <heddle/detail/toolchain.hpp>
#include "cuda/context.hpp"

namespace heddle::dropin {
namespace {

/// A `static` name that an earlier unit has too is marked with its unit's number.
template <class Find>
auto findInUnit(const Programs::Unit& unit, const std::string& name, Find find) {
  try {
    if (unit.number > 0) return find(fmt::format("{}.unit{}", name, unit.number));
  } catch (const CompileError&) {
    throw;
  } catch (const Error&) {
    return find(name);
  }
  return find(name);
}

}  // namespace

Programs::Unit& Programs::add(PackedProgram packed) {
  const auto leader = std::ranges::find_if(units_, [&](const Unit& earlier) {
    return packed.isRelocatable && earlier.packed.isRelocatable && earlier.modules.empty() &&
           earlier.leader == &earlier;
  });
  hasUnitOfFirstRelease_ = hasUnitOfFirstRelease_ || !packed.keepsStreams;
  detail::offerPrecompiled(std::move(packed.precompiled));
  Unit& unit = units_.emplace_back(std::move(packed));
  if (leader == units_.end()) return unit;
  unit.leader = &*leader;
  unit.number = leader->packed.program.link(unit.packed.program).linkedUnits().size();
  return unit;
}

Programs::Unit& Programs::load(PackedProgram packed) {
  detail::offerPrecompiled(std::move(packed.precompiled));
  Unit& unit = loaded_.emplace_back(std::move(packed));
  if (const detail::ScriptLine* caller = HostStack::here().scriptLine()) unit.script = caller->file;
  return unit;
}

void Programs::remove(const Unit& loaded) {
  std::erase_if(functions_, [&](const auto& entry) { return entry.second.at(0).unit == &loaded; });
  for (const auto& [device, module] : loaded.modules) {
    for (const Symbol& symbol : module.symbols()) heap_.removeVariable(symbol.buffer.address());
  }
  loaded_.remove_if([&](const Unit& unit) { return &unit == &loaded; });
}

void Programs::addFunction(Unit& unit, const void* stub, std::string name) {
  functions_[stub] = {{0, Function{&unit, std::move(name)}}};
}

void Programs::addVariable(Unit& unit, void* shadow, std::string name) {
  const bool isManaged = std::ranges::count(unit.packed.managedVariables, name) > 0;
  variables_.insert_or_assign(shadow, Variable{&unit, std::move(name)});
  if (!isManaged) return;
  managed_.push_back(shadow);
  // Take the variable's initial value from this file alone: the other files may not have loaded yet.
  const Buffer first = session_.device.build(unit.packed.program).symbol(variables_.at(shadow).name).buffer;
  session_.queue.read(first, {static_cast<std::byte*>(shadow), first.size()}).wait();
}

void Programs::unload(const Unit& unit) {
  std::erase_if(managed_, [&](const void* shadow) { return variables_.at(shadow).unit == &unit; });
}

/// Clang numbers a function's lambdas separately for the host and the device. If one side has more, equal names denote
/// different lambdas.
void Programs::requireSameLambdas(Unit& unit, int device) {
  for (const auto& [stub, byDevice] : functions_) {
    const Function& other = byDevice.at(0);
    if (other.unit != &unit || other.name.find("Ul") == std::string::npos) continue;
    try {
      std::ignore = findInUnit(unit, other.name, std::bind_front(&Module::kernel, moduleOf(unit, device)));
    } catch (const CompileError&) {
      throw;
    } catch (const Error&) {
      throw Error(
          fmt::format("the host and the device see different lambdas in '{}'; put none under a test of __CUDA_ARCH__",
                      unit.packed.program.name()));
    }
  }
}

const Module& Programs::moduleOf(Unit& unit, int device) {
  std::map<int, Module>& modules = unit.leader->modules;
  if (const auto known = modules.find(device); known != modules.end()) return known->second;
  const Module& module = modules.emplace(device, session_.device.build(unit.leader->packed.program)).first->second;
  for (const Symbol& symbol : module.symbols()) heap_.addVariable(symbol.buffer, device);
  return module;
}

Programs::Function& Programs::function(const void* stub, int device) {
  const auto entry = functions_.find(stub);
  require(entry != functions_.end(), cudaErrorInvalidDeviceFunction, "that function is no __global__ one");
  if (!entry->second.contains(device))
    entry->second.emplace(device, Function{entry->second.at(0).unit, entry->second.at(0).name});
  Function& found = entry->second.at(device);
  if (found.kernel) return found;
  if (found.name.find("Ul") != std::string::npos) requireSameLambdas(*found.unit, device);
  found.module = &moduleOf(*found.unit, device);
  found.kernel = findInUnit(*found.unit, found.name, std::bind_front(&Module::kernel, *found.module));
  for (const Symbol& symbol : found.module->symbols()) {
    if (symbol.declaration.linkName == "__heddle_is_plain_launch") found.plainLaunchFlag = symbol.buffer;
  }
  return found;
}

Buffer Programs::variable(const void* shadow, int device) {
  const auto entry = variables_.find(shadow);
  require(entry != variables_.end(), cudaErrorInvalidSymbol,
          "that is no __device__ or __constant__ variable; pass the variable itself, not its address or its name");
  Variable& found = entry->second;
  if (!found.buffers.contains(device))
    found.buffers.emplace(
        device,
        findInUnit(*found.unit, found.name, std::bind_front(&Module::symbol, moduleOf(*found.unit, device))).buffer);
  return found.buffers.at(device);
}

void Programs::setCooperative(const Function& function, bool isCooperative) {
  const unsigned isPlain = isCooperative ? 0 : 1;
  if (function.plainLaunchFlag)
    session_.queue.write(*function.plainLaunchFlag, std::as_bytes(std::span(&isPlain, 1))).wait();
}

void Programs::sendManaged(int device) {
  for (void* shadow : managed_) {
    const Buffer buffer = variable(shadow, device);
    session_.queue.write(buffer, {static_cast<std::byte*>(shadow), buffer.size()}).wait();
  }
}

void Programs::fetchManaged(int device) {
  for (void* shadow : managed_) {
    const Buffer buffer = variable(shadow, device);
    session_.queue.read(buffer, {static_cast<std::byte*>(shadow), buffer.size()}).wait();
  }
}

std::uint64_t Programs::deviceAddressOf(std::uint64_t address, int device) const {
  for (const void* shadow : managed_) {
    const std::map<int, Buffer>& buffers = variables_.at(shadow).buffers;
    if (buffers.contains(device) && address - addressOf(shadow) < buffers.at(device).size())
      return buffers.at(device).address() + address - addressOf(shadow);
  }
  return address;
}

void Programs::reset(int device) {
  for (auto& [stub, byDevice] : functions_)
    byDevice.insert_or_assign(device, Function{byDevice.at(0).unit, byDevice.at(0).name});
  for (auto& [shadow, variable] : variables_) variable.buffers.erase(device);
  for (std::list<Unit>* units : {&units_, &loaded_}) {
    for (Unit& unit : *units) unit.modules.erase(device);
  }
}

}  // namespace heddle::dropin

// What Clang calls before main, for each file. The names and the parameters are its own.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

using namespace heddle::dropin;

struct FatBinaryWrapper {
  int magic;
  int version;
  const char* packed;
};

Programs::Unit* __cudaRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  Programs::Unit* unit = nullptr;
  guardCall([&](Context& context) { unit = &context.programs.add(unpackProgram(packedAt(wrapper->packed))); });
  if (unit == nullptr) std::exit(2);
  return unit;
}

void __cudaRegisterFunction(Programs::Unit* unit, const void* stub, const char* name) {
  guardCall([&](Context& context) { context.programs.addFunction(*unit, stub, name); });
}

void __cudaRegisterVar(Programs::Unit* unit, void* shadow, const char* name) {
  guardCall([&](Context& context) { context.programs.addVariable(*unit, shadow, name); });
}

void __cudaRegisterFatBinaryEnd(Programs::Unit* /*unit*/) {}

void __cudaUnregisterFatBinary(Programs::Unit* unit) {
  // At exit, another thread may still be at work.
  const std::unique_lock lock(Context::get().mutex, std::try_to_lock);
  if (lock) Context::get().programs.unload(*unit);
}
}
// NOLINTEND(readability-identifier-naming)
