#pragma once

#include "gpu/gpu_module.hpp"

namespace heddle::gpu {

/// Picks, for each launch, the vendor's own build of the kernel or a translation, and lays out its arguments.
class GpuKernel : public toolchain::DescribedKernel {
 public:
  /// `hostKernel` is set for an embedded kernel.
  GpuKernel(const std::shared_ptr<GpuModule>& module, std::size_t index, const HostKernel* hostKernel);

  void prepare(const Range& range, const Launch& launch) override;
  [[nodiscard]] std::string source() const override;

  std::shared_ptr<backend::Event> launchOn(GpuQueue& queue, const Range& range, const Launch& launch);

 private:
  /// The rank, wide ids, one trip, shifts, the flattened group, and the vendor's functions.
  using Form = std::tuple<unsigned, bool, bool, bool, std::vector<std::uint64_t>, std::vector<std::string>>;

  /// Whether only the emulator's own maths library can give the bits that an exact device owes.
  [[nodiscard]] bool needsOwnMaths(const Launch& launch) const;

  /// Null if the native kernel serves.
  const BuiltTranslation* translationFor(const Range& range, const Launch& launch,
                                         const std::vector<std::uint64_t>& terms);
  const BuiltTranslation& translationOf(const protocol::TranslateRequest& request);
  [[nodiscard]] std::shared_ptr<const BuiltTranslation> translate(protocol::TranslateRequest request) const;
  void layOut(const BuiltTranslation& translated, const Slots& slots, VendorLaunch& launch) const;
  std::shared_ptr<backend::Event> launchTranslation(GpuQueue& queue, const BuiltTranslation& translated,
                                                    const Launch& launch, VendorLaunch& vendors);

  std::shared_ptr<GpuModule> module_;
  std::size_t index_;
  std::shared_ptr<VendorKernel> native_;
  mutable std::mutex mutex_;
  std::map<Form, std::shared_ptr<const BuiltTranslation>> translations_;
  const BuiltTranslation* latest_ = nullptr;
};

}  // namespace heddle::gpu
