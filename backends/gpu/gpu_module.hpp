#pragma once

#include "gpu/gpu_device.hpp"
#include "toolchain/normal_form.hpp"

namespace heddle::gpu {

/// A program on a GPU. A source in the driver's language goes to it as it is, so that what runs is what the user ships.
/// Any other, and one that the vendor's compiler cannot take, is translated kernel by kernel.
class GpuModule : public toolchain::DescribedModule, public std::enable_shared_from_this<GpuModule> {
 public:
  GpuModule(std::shared_ptr<GpuDevice> device, const Program& program);
  GpuModule(std::shared_ptr<GpuDevice> device, std::string_view embedded);

  std::shared_ptr<backend::Kernel> kernel(std::size_t index) override;
  std::shared_ptr<backend::Memory> symbolMemory(std::size_t index) override { return memories_.at(index); }
  [[nodiscard]] std::string log() const override;

  [[nodiscard]] const std::shared_ptr<GpuDevice>& device() const { return device_; }
  [[nodiscard]] const Buffer& variable(std::size_t index) const { return variables_.at(index); }

  /// Null if the vendor's compiler has not taken the source.
  [[nodiscard]] VendorProgram* native() const { return native_.get(); }
  [[nodiscard]] const std::string& nativeText() const { return source_.text; }

  /// The same source after these macros. A program with variables is left as it is, since a copy would have its own.
  [[nodiscard]] std::shared_ptr<VendorProgram> nativeWith(const std::string& macros) const;

  /// Why the vendor's compiler refused the source, if it was tried.
  [[nodiscard]] const std::string& nativeFailure() const { return nativeFailure_; }

  /// The build options that are meant for this backend's compiler alone.
  [[nodiscard]] const std::vector<std::string>& vendorOptions() const { return vendorOptions_; }

 private:
  void tryNatively(const Program& program);
  void createVariables();

  std::shared_ptr<GpuDevice> device_;
  std::vector<std::string> vendorOptions_;
  std::shared_ptr<VendorProgram> native_;
  VendorSource source_;
  std::string nativeFailure_;
  std::vector<std::shared_ptr<backend::Memory>> memories_;
  std::vector<Buffer> variables_;
};

}  // namespace heddle::gpu
