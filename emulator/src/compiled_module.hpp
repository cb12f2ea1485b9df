#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "emulator_core.hpp"
#include "heddle/profile.hpp"
#include "tiered_code.hpp"
#include "toolchain/compiler_driver.hpp"
#include "toolchain/normal_form.hpp"

namespace heddle::emulation {

/// A program that the kernel compiler has taken: its signatures, its variables and its compiled variants.
class CompiledModule : public toolchain::DescribedModule, public std::enable_shared_from_this<CompiledModule> {
 public:
  CompiledModule(std::shared_ptr<EmulatorCore> core, const Program& program,
                 std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now());

  /// From the kernels that `heddle_add_kernels` embedded in a C++ file's object.
  CompiledModule(std::shared_ptr<EmulatorCore> core, std::string_view embedded);

  std::shared_ptr<backend::Kernel> kernel(std::size_t index) override { return kernel(index, nullptr); }
  std::shared_ptr<backend::Memory> symbolMemory(std::size_t index) override { return symbolMemory_.at(index); }

  /// `hostKernel` is set for an embedded kernel.
  std::shared_ptr<backend::Kernel> kernel(std::size_t index, const HostKernel* hostKernel);

  /// Code stays loaded as long as the module, since its variables may hold pointers into it.
  TieredCode& codeFor(const protocol::Kernel& kernel, const protocol::Variant& variant);

  /// How long the source took to compile. Later calls give 0.
  std::chrono::nanoseconds takeFrontTime() { return frontTime_.exchange({}); }

  [[nodiscard]] EmulatorCore& core() const { return *core_; }
  [[nodiscard]] const Program* program() const { return program_ ? &*program_ : nullptr; }
  [[nodiscard]] const DeviceProfile& profile() const { return profile_; }
  [[nodiscard]] void* const* symbolAddresses() const { return symbolAddresses_.data(); }
  [[nodiscard]] const std::vector<std::shared_ptr<Allocation>>& symbolAllocations() const { return symbolMemory_; }

 private:
  [[nodiscard]] protocol::Target target() const;
  void createSymbols();

  std::shared_ptr<EmulatorCore> core_;
  std::optional<Program> program_;
  DeviceProfile profile_;
  std::vector<std::shared_ptr<Allocation>> symbolMemory_;
  std::vector<void*> symbolAddresses_;
  std::optional<NativeCode> initializer_;
  std::atomic<std::chrono::nanoseconds> frontTime_{};
  std::mutex mutex_;
  std::map<std::pair<const protocol::Kernel*, protocol::Variant>, TieredCode> variants_;
};

}  // namespace heddle::emulation
