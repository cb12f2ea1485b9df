#include "gpu/gpu_device.hpp"

#include <fmt/format.h>

#include <utility>

#include "gpu/gpu_kernel.hpp"
#include "heddle/error.hpp"
#include "toolchain/kernel_cache.hpp"

namespace heddle::gpu {

std::shared_ptr<backend::Module> GpuDevice::build(const Program& program) {
  return std::make_shared<GpuModule>(shared_from_this(), program);
}

std::shared_ptr<backend::Kernel> GpuDevice::build(const HostKernel& kernel) {
  if (kernel.image.empty()) {
    throw CompileError(
        fmt::format("'{}' cannot run on {}: the host's compiler built it; add its file with heddle_add_kernels(TARGET "
                    "FILE) in CMakeLists.txt",
                    kernel.name, info().id));
  }
  return std::make_shared<GpuKernel>(std::make_shared<GpuModule>(shared_from_this(), kernel.image), kernel.indexInImage,
                                     &kernel);
}

std::shared_ptr<backend::Device> GpuDevice::exactTwin() {
  std::call_once(madeTwin_, [&] {
    Traits exact = traits_;
    if (!std::exchange(exact.isExact, true)) twin_ = withTraits(exact);
  });
  return twin_;
}

std::shared_ptr<const BuiltTranslation> GpuDevice::translate(const protocol::TranslateRequest& request,
                                                             const std::string& bitcode,
                                                             const std::vector<std::string>& options) {
  constexpr std::size_t mostKept = 256;
  const std::string key = protocol::encode(request) + toolchain::contentHash(bitcode) + protocol::encode(options);
  const std::scoped_lock lock(translationsMutex_);
  if (const auto known = translations_.find(key); known != translations_.end()) return known->second;
  if (translations_.size() >= mostKept)
    std::erase_if(translations_, [](const auto& entry) { return entry.second.use_count() == 1; });
  const toolchain::Translation translation = toolchain::translate(request, bitcode);
  const VendorSource source{.text = translation.text,
                            .name = "translation",
                            .options = options,
                            .kernels = {translation.description.name},
                            .isTranslation = true,
                            .usesSubGroups = translation.description.usesSubGroups};
  auto built = std::make_shared<BuiltTranslation>(BuiltTranslation{translation, compile(source)->kernel(0), request});
  return translations_[key] = std::move(built);
}

std::shared_ptr<backend::Event> GpuQueue::launch(const std::shared_ptr<backend::Kernel>& kernel, const Range& range,
                                                 const Launch& launch) {
  return static_cast<GpuKernel&>(*kernel).launchOn(*this, range, launch);
}

std::string cached(const std::string& key, const std::function<std::string()>& make) {
  const toolchain::KernelCache cache;
  if (std::optional<toolchain::Artifact> found = cache.find(toolchain::contentHash(key)))
    return std::move(found->bytes);
  toolchain::Artifact made{.bytes = make()};
  cache.store(toolchain::contentHash(key), made, {});
  return std::move(made.bytes);
}

}  // namespace heddle::gpu
