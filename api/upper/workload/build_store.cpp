#include <algorithm>

#include "heddle/workload/workload.hpp"

namespace heddle {

std::vector<BuildStore::Built>::iterator BuildStore::find(const Program& program, const Device& device) {
  return std::ranges::find_if(built_, [&](const Built& one) { return one.device == device && one.program == program; });
}

Module BuildStore::moduleOf(const Program& program, const Device& device,
                            const std::function<void(std::string_view)>& warn) {
  auto built = find(program, device);
  const bool isNew = built == built_.end();
  if (isNew) built = built_.insert(built, {program, device, device.build(program)});
  if (isNew) warn(built->module.log());
  const std::vector<Symbol> variables = built->module.symbols();
  if (variables.empty()) return built->module;
  Queue queue = device.createQueue();
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const Buffer& variable = variables[i].buffer;
    (isNew ? queue.read(variable, built->firstValues.emplace_back(variable.size()))
           : queue.write(variable, built->firstValues[i]))
        .wait();
  }
  return built->module;
}

Kernel BuildStore::kernelOf(const Program& program, const Device& device, const std::string& name) {
  Built& built = *find(program, device);
  if (!built.kernels.contains(name)) built.kernels.emplace(name, built.module.kernel(name));
  return built.kernels.at(name);
}

}  // namespace heddle
