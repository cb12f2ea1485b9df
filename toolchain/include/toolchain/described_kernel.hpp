#pragma once

#include <boost/container/small_vector.hpp>
#include <map>
#include <mutex>

#include "compiler_protocol.hpp"
#include "heddle/backend.hpp"
#include "heddle/host_kernel.hpp"
#include "toolchain/normal_form.hpp"

namespace heddle::toolchain {

/// One parameter of a kernel in the normal form.
struct Slot {
  enum class Kind { Value, Buffer, Local, Image, Sampler };  // The last two only for an OpenCL driver's own build.

  Kind kind;
  std::span<const std::byte> bytes;  ///< If empty, the value is `word`.
  std::uint64_t word =
      0;  ///< For a buffer, `BufferArgument::origin`; for local memory, its size; for an image, 1 if it may be written.
  const Buffer* buffer = nullptr;  ///< Null for a null pointer.
  const ImageLayout* image = nullptr;

  [[nodiscard]] std::span<const std::byte> value() const {
    return bytes.empty() ? std::as_bytes(std::span(&word, 1)) : bytes;
  }
};
using Slots = boost::container::small_vector<Slot, 24>;

/// Whether a global id may not fit in 31 bits.
bool hasWideIds(const Range& range);

/// What the normal form tells of a kernel, whichever device is to run it.
class DescribedKernel : public backend::Kernel {
 public:
  /// The kernel is one of the module's, which must outlive this object. `host` is set only for an embedded kernel.
  DescribedKernel(const protocol::Kernel& kernel, const DescribedModule& module, const Limits& limits,
                  const HostKernel* host);

  [[nodiscard]] const KernelInfo& info() const override { return info_; }
  [[nodiscard]] std::uint64_t computedLocalMemory(const Range& range,
                                                  const std::vector<Argument>& arguments) const override;
  [[nodiscard]] std::optional<Range> loopRange(const std::vector<Argument>& arguments) const override;
  std::vector<AccessPattern> accessPatterns(const Range& range, const std::vector<Argument>& arguments) override;

 protected:
  [[nodiscard]] std::vector<std::uint64_t> termsFor(const Range& range, const std::vector<Argument>& arguments) const;

  /// The slots point into `arguments`.
  [[nodiscard]] Slots slotsFor(const std::vector<Argument>& arguments, const std::vector<std::uint64_t>& terms) const;

  /// The parameter's index in the normal form, which takes a lambda's captures first and each extent of a `Span`
  /// separately.
  [[nodiscard]] std::size_t numberInCode(std::size_t parameter) const;

  /// Whether each work-item has at most one iteration of each parallel loop, as parallel.hpp shares them out.
  [[nodiscard]] bool makesOneTrip(const Range& range, const std::vector<std::uint64_t>& terms) const;

  [[nodiscard]] const protocol::Kernel& described() const { return kernel_; }

  /// For a device that can run them, if the kernel can.
  void allowUnevenGroups() { info_.allowsUnevenGroups = kernel_.allowsUnevenGroups; }

 private:
  /// The range rounded up to whole groups, and clamped to the device's limits.
  [[nodiscard]] Range padded(Range range) const;

  const protocol::Kernel& kernel_;
  KernelInfo info_;
  const std::string& bitcode_;
  std::vector<std::byte> captures_;
  std::mutex mutex_;
  std::map<bool, std::vector<AccessPattern>> patterns_;
};

}  // namespace heddle::toolchain
