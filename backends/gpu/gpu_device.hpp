#pragma once

// What the OpenCL and the HIP backend have in common: all but the calls of their drivers.

#include <functional>
#include <memory>
#include <mutex>

#include <map>
#include "heddle/backend.hpp"
#include "toolchain/compiler_driver.hpp"
#include "toolchain/described_kernel.hpp"

namespace heddle::gpu {

using toolchain::Slot;
using toolchain::Slots;

/// Text in a driver's own language.
struct VendorSource {
  std::string text;
  std::string name;
  std::vector<std::string> options;
  std::vector<std::string> kernels;    ///< As the source spells them.
  std::vector<std::string> variables;  ///< Likewise.
  bool isTranslation = false;
  bool usesSubGroups = false;
  std::vector<std::uint64_t> staticBytes;  ///< For each variable: its size if it is `static`, and else 0.

  /// Changes with whatever the text includes.
  std::string includesHash;

  bool isPtx = false;  ///< The driver loads it as it is, and the names are the linker's.
};

/// A kernel as a driver knows it. It keeps its program alive.
class VendorKernel {
 public:
  virtual ~VendorKernel() = default;
};

/// A built program. Each member takes an index into the lists of its `VendorSource`.
class VendorProgram {
 public:
  virtual ~VendorProgram() = default;
  virtual std::shared_ptr<VendorKernel> kernel(std::size_t index) = 0;
  virtual std::shared_ptr<backend::Memory> variable(std::size_t index) = 0;
};

/// One launch, in a driver's terms.
struct VendorLaunch {
  std::shared_ptr<VendorKernel> kernel;
  std::string_view name;
  Range range;

  /// A buffer is passed as its address minus its slot's `word`. Only OpenCL is given slots of local memory.
  Slots arguments;
  std::uint64_t sharedBytes = 0;
  bool isTranslated = false;
  bool isTimed = true;
  std::optional<Extent> cluster{};
  bool needsTensorMap = false;  ///< The kernel has tensor copies, so its maps must be the driver's.
  unsigned subGroupSize = 0;    ///< What a translation with sub-group operations was written for.
};

/// A kernel's translation, as a driver has built it.
struct BuiltTranslation {
  toolchain::Translation translation;
  std::shared_ptr<VendorKernel> kernel;
  protocol::TranslateRequest request;
};

class GpuDevice : public backend::Device, public std::enable_shared_from_this<GpuDevice> {
 public:
  struct Traits {
    DeviceInfo info;
    bool isOpenCl = false;
    bool isNvidia = false;
    bool isExact = false;

    /// A buffer that starts elsewhere in its allocation can go only to a translated kernel.
    std::uint64_t sliceAlignment = 1;
    bool pinsSubGroupSize = false;  ///< Its compiler picks a size for each kernel, unless that asks for one.
  };

  explicit GpuDevice(Traits traits) : traits_(std::move(traits)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return traits_.info; }
  [[nodiscard]] const Traits& traits() const { return traits_; }
  std::shared_ptr<backend::Module> build(const Program& program) override;
  std::shared_ptr<backend::Kernel> build(const HostKernel& kernel) override;
  std::shared_ptr<backend::Device> exactTwin() override;

  /// Throws `CompileError` with the vendor's log.
  virtual std::shared_ptr<VendorProgram> compile(const VendorSource& source) = 0;

  /// Builds a translation once, however many tasks and plans launch it. It has no state that they could share.
  std::shared_ptr<const BuiltTranslation> translate(const protocol::TranslateRequest& request,
                                                    const std::string& bitcode,
                                                    const std::vector<std::string>& options);

 protected:
  /// The same hardware, with these traits.
  virtual std::shared_ptr<GpuDevice> withTraits(Traits traits) = 0;

 private:
  Traits traits_;
  std::once_flag madeTwin_;
  std::shared_ptr<GpuDevice> twin_;
  std::mutex translationsMutex_;
  std::map<std::string, std::shared_ptr<const BuiltTranslation>> translations_;
};

class GpuQueue : public backend::Queue {
 public:
  std::shared_ptr<backend::Event> launch(const std::shared_ptr<backend::Kernel>& kernel, const Range& range,
                                         const Launch& launch) override;

  virtual std::shared_ptr<backend::Event> enqueue(const VendorLaunch& launch) = 0;
};

/// What `make` gave for this key in any process, if the kernel cache still has it.
std::string cached(const std::string& key, const std::function<std::string()>& make);

}  // namespace heddle::gpu
