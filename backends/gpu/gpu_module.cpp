#include "gpu/gpu_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "gpu/gpu_kernel.hpp"
#include "heddle/error.hpp"
#include "heddle/profile.hpp"
#include "os/files.hpp"
#include "toolchain/kernel_cache.hpp"

namespace heddle::gpu {
namespace {

/// "-D", "X" becomes "-DX".
std::vector<std::string> joinedToValues(const std::vector<std::string>& words) {
  std::vector<std::string> options;
  for (const std::string& word : words) {
    const bool isValue =
        !options.empty() && (options.back() == "-D" || options.back() == "-U" || options.back() == "-I");
    (isValue ? options.back() : options.emplace_back()) += word;
  }
  return options;
}

bool changesMeaning(const std::string& option) {
  return std::ranges::any_of(
      std::array{"-D", "-U", "-I", "-include", "-std=", "--std=", "-cl-std=", "-cl-single-precision-constant"},
      [&](const char* start) { return option.starts_with(start); });
}

bool permitsInexactness(const std::string& option) {
  return std::ranges::any_of(
      std::array{"fast", "unsafe", "mad", "finite-math", "signed-zeros", "denorms", "ftz", "prec-", "fp-contract"},
      [&](const char* part) { return !changesMeaning(option) && option.find(part) != std::string::npos; });
}

std::vector<std::string> optionsFor(const Program& program, const GpuDevice& device, const std::string& backend) {
  std::vector<std::string> options = joinedToValues(program.buildOptions(backend));
  if (device.traits().isExact) std::erase_if(options, permitsInexactness);
  return options;
}

toolchain::NormalForm frontEndFor(const Program& program, const GpuDevice& device) {
  const GpuDevice::Traits& traits = device.traits();

  const auto optionsOf = [&](const Program& unit) {
    std::vector<std::string> options = optionsFor(unit, device, traits.info.backend);
    std::erase_if(options, [](const std::string& option) { return !changesMeaning(option) && option != "-w"; });
    // A translation has the emulator's meaning, so it takes the emulator's own options too, but for the user's macros.
    const std::vector<std::string> emulators = joinedToValues(unit.buildOptions("emulator"));
    std::copy_if(emulators.begin() + std::ssize(joinedToValues(unit.buildOptions("any other"))), emulators.end(),
                 std::back_inserter(options),
                 [](const std::string& option) { return !changesMeaning(option) || option.starts_with("-D__"); });
    return options;
  };
  return toolchain::normalFormOf(program, optionsOf,
                                 profileFor(program.language(), {.subGroupSize = traits.info.limits.subGroupSize,
                                                                 .architecture = architectureOf(program)}),
                                 traits.isNvidia && !traits.isOpenCl);
}

bool isVendorsLanguage(Language language, const GpuDevice::Traits& traits) {
  // NVIDIA's driver may fuse PTX's multiplications and additions, and has no option against that.
  if (language == Language::Ptx) return traits.isNvidia && !traits.isOpenCl && !traits.isExact;
  return language != Language::Cpp && (language == Language::OpenCL) == traits.isOpenCl;
}

/// A vendor's compiler reads headers from the disk.
bool hasFilesOnlyInMemory(const Program& program) {
  return !program.linkedUnits().empty() || std::ranges::any_of(program.headers(), [](const auto& header) {
    return os::tryReadFile(header.first) != header.second;
  });
}

}  // namespace

GpuModule::GpuModule(std::shared_ptr<GpuDevice> device, const Program& program)
    : DescribedModule(frontEndFor(program, *device)), device_(std::move(device)) {
  vendorOptions_ = optionsFor(program, *device_, device_->info().backend);
  const std::size_t forAll = optionsFor(program, *device_, "any other").size();
  vendorOptions_.erase(vendorOptions_.begin(), vendorOptions_.begin() + static_cast<std::ptrdiff_t>(forAll));
  std::erase_if(vendorOptions_, changesMeaning);
  if (isVendorsLanguage(program.language(), device_->traits())) tryNatively(program);
  createVariables();
}

GpuModule::GpuModule(std::shared_ptr<GpuDevice> device, std::string_view embedded)
    : DescribedModule(toolchain::normalFormOfEmbedded(embedded)), device_(std::move(device)) {}

void GpuModule::tryNatively(const Program& program) {
  VendorSource source{program.text(), program.name(), optionsFor(program, *device_, device_->info().backend)};
  if (source.text.starts_with("\xEF\xBB\xBF")) source.text.erase(0, 3);
  if (source.text.find("include") != std::string::npos) {
    source.options.push_back("-I" + std::filesystem::absolute(program.name()).parent_path().string());
    source.includesHash = toolchain::contentHash(bitcode());
  }
  // The source may test for these features, so it must see what the emulator showed it.
  if (device_->traits().isNvidia && !device_->traits().isOpenCl && architectureOf(program).ends_with("_90a") &&
      std::ranges::none_of(source.options,
                           [](const std::string& option) { return option.find("arch") != std::string::npos; }))
    source.options.emplace_back("--gpu-architecture=sm_90a");
  source.isPtx = program.language() == Language::Ptx;
  source.kernels = source.isPtx ? kernelLinkNames() : kernelNames();
  for (const protocol::Variable& symbol : description().symbols) {
    source.variables.push_back(source.isPtx ? symbol.symbol : symbol.name);
    source.staticBytes.push_back(std::ranges::count(symbol.qualifiers, "static") > 0 ? symbol.size : 0);
  }
  try {
    if (hasFilesOnlyInMemory(program)) throw CompileError("it holds further files, which cannot be handed over");
    // OpenCL cannot tell where a program's variable lies.
    if (device_->traits().isOpenCl && !source.variables.empty())
      throw CompileError("it has variables outside its kernels");
    native_ = device_->compile(source);
    source_ = std::move(source);
  } catch (const CompileError& failure) {
    nativeFailure_ = failure.what();
  }
}

std::shared_ptr<VendorProgram> GpuModule::nativeWith(const std::string& macros) const {
  if (macros.empty() || !source_.variables.empty()) return native_;
  VendorSource changed = source_;
  changed.text.insert(0, macros + "#line 1\n");
  return device_->compile(changed);
}

void GpuModule::createVariables() {
  const std::vector<protocol::Variable>& symbols = description().symbols;
  const bool hasFirstValues = native_ == nullptr && !description().symbolsStartAsZero;
  const auto firstValues = hasFirstValues ? toolchain::translate({}, bitcode()).description.firstValues
                                          : std::vector<std::vector<std::uint8_t>>();
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    memories_.push_back(native_ != nullptr ? native_->variable(i)
                                           : device_->allocate(symbols[i].size, symbols[i].name));
    variables_.emplace_back(device_, memories_.back());
    if (native_ != nullptr) continue;
    const std::vector<std::uint8_t> contents =
        hasFirstValues ? firstValues.at(i) : std::vector<std::uint8_t>(symbols[i].size);
    device_->createQueue()->write(variables_.back(), std::as_bytes(std::span(contents)))->wait();
  }
}

std::shared_ptr<backend::Kernel> GpuModule::kernel(std::size_t index) {
  return std::make_shared<GpuKernel>(shared_from_this(), index, nullptr);
}

std::string GpuModule::log() const {
  if (nativeFailure_.empty()) return DescribedModule::log();
  std::string_view reason = nativeFailure_;
  const std::size_t error = std::min(reason.find("error"), reason.size() - 1);
  reason = reason.substr(reason.rfind('\n', error) + 1);
  return fmt::format("{}note: {} runs a translation, since its own compiler does not take the source: {}\n",
                     DescribedModule::log(), device_->info().id, reason.substr(0, reason.find('\n')));
}

}  // namespace heddle::gpu
