#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "build/compiler_driver.hpp"
#include "build/native_code.hpp"
#include "device_model.hpp"
#include "emulator_core.hpp"
#include "normal_form.hpp"

namespace heddle::emulation {

/// A program that the kernel compiler has taken: its signatures, its variables and its compiled variants.
class CompiledModule : public DescribedModule, public std::enable_shared_from_this<CompiledModule> {
 public:
  CompiledModule(std::shared_ptr<EmulatorCore> core, const Program& program);

  /// From what `heddle_add_kernels` put into a C++ file's object.
  CompiledModule(std::shared_ptr<EmulatorCore> core, std::string_view image);

  std::shared_ptr<backend::Kernel> kernel(std::size_t index) override { return kernel(index, nullptr); }
  std::shared_ptr<backend::Memory> symbolMemory(std::size_t index) override { return symbolMemory_.at(index); }

  /// `origin` is set for a kernel of an image.
  std::shared_ptr<backend::Kernel> kernel(std::size_t index, const HostKernel* origin);

  /// The variant for a launch, on the engine that the device's options lead to. The request says what the launch is
  /// like. Code stays loaded as long as the module, since its variables may hold pointers into it.
  /// What a screen has doubted may be explained on fibers, whichever engine was asked for.
  const NativeCode& codeFor(const protocol::Kernel& kernel, protocol::NativeRequest request, bool isDoubted);

  /// Null if the kernel or the options allow no screen.
  const NativeCode* screenFor(const protocol::Kernel& kernel, protocol::NativeRequest request);

  [[nodiscard]] EmulatorCore& core() const { return *core_; }
  [[nodiscard]] const Program* program() const { return program_ ? &*program_ : nullptr; }
  [[nodiscard]] const DeviceModel& model() const { return model_; }
  [[nodiscard]] void* const* symbolAddresses() const { return symbolAddresses_.data(); }
  [[nodiscard]] const std::vector<std::shared_ptr<Allocation>>& symbolAllocations() const { return symbolMemory_; }

 private:
  [[nodiscard]] bool allowsVectors() const;
  void createSymbols();
  const NativeCode& variant(const protocol::Kernel& kernel, protocol::NativeRequest request);

  std::shared_ptr<EmulatorCore> core_;
  std::optional<Program> program_;
  DeviceModel model_;
  std::vector<std::shared_ptr<Allocation>> symbolMemory_;
  std::vector<void*> symbolAddresses_;
  std::optional<NativeCode> initializer_;
  std::mutex mutex_;
  std::map<std::pair<const protocol::Kernel*, protocol::NativeRequest>, NativeCode> variants_;
};

}  // namespace heddle::emulation
