#include "gpu/gpu_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "heddle/error.hpp"
#include "kernel_abi.hpp"

namespace heddle::gpu {
namespace {

/// A driver's own build takes its images and samplers, where the normal form takes a buffer and numbers. Only OpenCL C
/// has them, and there every other parameter has one slot.
void useVendorsImages(const std::vector<Parameter>& parameters, const std::vector<Argument>& arguments, Slots& slots) {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].isSampler) slots[i].kind = Slot::Kind::Sampler;
    if (!parameters[i].image) continue;
    slots[i] = {Slot::Kind::Image,
                {},
                parameters[i].readOnly ? 0U : 1U,
                slots[i].buffer,
                &std::get<BufferArgument>(arguments[i]).image.value()};
    const auto words = slots.begin() + static_cast<std::ptrdiff_t>(i) + 1;
    slots.erase(words, words + protocol::imageWords);
  }
}

/// Macros that put a precise function in the place of each fast one, but for those that are kept.
std::string preciseMacros(const std::vector<std::string>& functions, const std::vector<std::string>& kept) {
  std::string macros;
  for (const std::string& name : functions) {
    const bool isOpenCls = name.starts_with("native_") || name.starts_with("half_");
    if ((!isOpenCls && !name.starts_with("__") && name != "mad") || std::ranges::count(kept, name) > 0) continue;
    std::string meaning = " " + name.substr(isOpenCls ? name.find('_') + 1 : 2);
    if (name.find("divide") != std::string::npos) meaning = "(a, b) ((a) / (b))";
    if (name.ends_with("recip")) meaning = "(a) (1 / (a))";
    if (name == "mad") meaning = "(a, b, c) ((a) * (b) + (c))";
    macros += fmt::format("#undef {0}\n#define {0}{1}\n", name, meaning);
  }
  return macros;
}

}  // namespace

GpuKernel::GpuKernel(const std::shared_ptr<GpuModule>& module, std::size_t index, const HostKernel* hostKernel)
    : DescribedKernel(module->description().kernels.at(index), *module, module->device()->info().limits, hostKernel),
      module_(module),
      index_(index) {
  // The vendor's build may use what the emulator lacks, such as inline PTX.
  if (module->native() != nullptr) native_ = module->native()->kernel(index);
  if (native_ == nullptr && !described().refusal.empty())
    throw toolchain::compileError(described().refusal + "\n" + module->nativeFailure(), described().refusalCause);
}

void GpuKernel::prepare(const Range& range, const Launch& launch) {
  translationFor(range, launch, termsFor(range, launch.arguments));
}

std::string GpuKernel::source() const {
  const std::scoped_lock lock(mutex_);
  if (latest_ != nullptr) return latest_->translation.text;
  return native_ != nullptr && !needsOwnMaths({}) ? module_->nativeText() : translate({})->translation.text;
}

bool GpuKernel::needsOwnMaths(const Launch& launch) const {
  return module_->device()->traits().isExact && !info().approximations.empty() && !launch.vendorFunctions;
}

std::shared_ptr<const BuiltTranslation> GpuKernel::translate(protocol::TranslateRequest request) const {
  if (!described().refusal.empty()) throw toolchain::compileError(described().refusal, described().refusalCause);
  GpuDevice& device = *module_->device();
  request.symbol = described().symbol;
  request.isOpenCl = device.traits().isOpenCl;
  request.isNvidia = device.traits().isNvidia;
  request.exact = device.traits().isExact;
  request.subGroupSize = info().limits.subGroupSize;
  request.hasSubGroups = device.info().hasSubGroups;
  request.pinsSubGroupSize = device.traits().pinsSubGroupSize;
  request.maxGroupSize = described().maxGroupSize;
  for (std::size_t i = 0; i < info().parameters.size(); ++i) {
    request.parameterNames.resize(numberInCode(i), i > 0 ? info().parameters[i - 1].name + "_size" : "captures");
    request.parameterNames.push_back(info().parameters[i].name);
  }
  try {
    return device.translate(request, module_->bitcode(), module_->vendorOptions());
  } catch (const CompileError& failure) {
    const std::string& native = module_->nativeFailure();
    throw CompileError(
        fmt::format("{}\nso '{}' cannot run on {}{}", failure.what(), info().name, device.info().id,
                    native.empty() ? "" : ", whose own compiler does not take the source either:\n" + native),
        failure.code());
  }
}

const BuiltTranslation& GpuKernel::translationOf(const protocol::TranslateRequest& request) {
  const Form form{request.rank,      request.wideIds,        request.oneTrip,
                  request.isShifted, request.flattenedGroup, request.vendorFunctions};
  const std::scoped_lock lock(mutex_);
  auto entry = translations_.find(form);
  if (entry == translations_.end()) entry = translations_.emplace(form, translate(request)).first;
  return *(latest_ = entry->second.get());
}

const BuiltTranslation* GpuKernel::translationFor(const Range& range, const Launch& launch,
                                                  const std::vector<std::uint64_t>& terms) {
  const GpuDevice::Traits& traits = module_->device()->traits();
  bool isUnsliceable = false;
  for (const Argument& argument : launch.arguments) {
    const auto* array = std::get_if<BufferArgument>(&argument);
    if (array == nullptr) continue;
    // OpenCL has no slice that starts at the end of its buffer, or before it.
    const bool isOutside = array->origin != 0 && static_cast<std::uint64_t>(-array->origin) >= array->buffer.size();
    isUnsliceable |=
        (array->buffer.offset() - array->origin) % traits.sliceAlignment != 0 || (isOutside && traits.isOpenCl);
  }
  // A plan validates its launch with an empty window, before it has the buffers.
  const bool hasWindow = launch.window && launch.window->count > 0;
  const bool needsShifts = hasWindow || isUnsliceable;
  if (native_ != nullptr && !needsShifts && !launch.translates && !needsOwnMaths(launch)) return nullptr;

  protocol::TranslateRequest request{.vendorFunctions = launch.vendorFunctions.value_or(std::vector<std::string>()),
                                     .rank = range.rank,
                                     .wideIds = toolchain::hasWideIds(range),
                                     .oneTrip = makesOneTrip(range, terms),
                                     .isShifted = needsShifts || range.offset != Extent{}};
  const BuiltTranslation& plain = translationOf(request);
  const Extent& local = range.local.value();
  if (!plain.translation.description.usesSubGroups || !traits.isOpenCl || traits.isNvidia || local[1] * local[2] == 1)
    return &plain;
  request.flattenedGroup.assign(local.begin(), local.end());
  return &translationOf(request);
}

/// As protocol::TranslateReply says.
void GpuKernel::layOut(const BuiltTranslation& translated, const Slots& slots, VendorLaunch& launch) const {
  using enum Slot::Kind;
  const bool isOpenCl = module_->device()->traits().isOpenCl;
  const std::uint64_t dynamicBytes = launch.sharedBytes;
  const auto add = [&](const Slot& slot) {
    if (slot.kind == Local && !isOpenCl) {
      const std::uint64_t start =
          (launch.sharedBytes + abi::localAlignment - 1) / abi::localAlignment * abi::localAlignment;
      launch.sharedBytes = start + slot.word;
      launch.arguments.push_back({Value, {}, start});
    } else if (slot.kind == Buffer && isOpenCl && translated.request.isShifted) {
      const std::uint64_t offset = slot.buffer != nullptr ? slot.buffer->offset() : 0;
      launch.arguments.insert(launch.arguments.end(),
                              {{Buffer, {}, offset, slot.buffer}, {Value, {}, offset - slot.word}});
    } else {
      launch.arguments.push_back(slot);
    }
  };
  std::ranges::for_each(slots, add);
  for (const std::int64_t variable : translated.translation.description.variables) {
    if (variable != protocol::dynamicSharedMemory) {
      add({Buffer, {}, 0, &module_->variable(variable)});
    } else {
      launch.arguments.push_back(isOpenCl ? Slot{Local, {}, dynamicBytes} : Slot{Value});
    }
  }
}

std::shared_ptr<backend::Event> GpuKernel::launchOn(GpuQueue& queue, const Range& range, const Launch& launch) {
  if (launch.window && launch.window->count == 0) return std::make_shared<backend::EndedEvent>(Outcome{});
  if (launch.window && range.global[1] * range.global[2] > 1)
    throw LaunchError(
        fmt::format("cannot launch '{}': on a GPU, a window of groups needs a range of one dimension", info().name));
  const std::vector<std::uint64_t> terms = termsFor(range, launch.arguments);
  const BuiltTranslation* translated = translationFor(range, launch, terms);
  VendorLaunch vendors{.kernel = translated != nullptr ? translated->kernel : native_,
                       .name = info().name,
                       .range = range,
                       .sharedBytes = launch.sharedBytes,
                       .isTranslated = translated != nullptr,
                       .isTimed = launch.isTimed,
                       .cluster = clusterOf(info(), launch),
                       .needsTensorMap = described().keepsTensorCopies};
  if (translated == nullptr) {
    if (launch.vendorFunctions)
      vendors.kernel =
          module_->nativeWith(preciseMacros(info().approximations, *launch.vendorFunctions))->kernel(index_);
    vendors.arguments = slotsFor(launch.arguments, terms);
    useVendorsImages(info().parameters, launch.arguments, vendors.arguments);
    return queue.enqueue(vendors);
  }
  layOut(*translated, slotsFor(launch.arguments, terms), vendors);
  std::shared_ptr<backend::Event> event = launchTranslation(queue, *translated, launch, vendors);
  if (native_ == nullptr || launch.translates || !needsOwnMaths(launch)) return event;
  Outcome outcome = event->wait();
  outcome.translationReason = fmt::format("'{}' calls {}, whose bits are the vendor's own", info().name,
                                          fmt::join(info().approximations, ", "));
  return std::make_shared<backend::EndedEvent>(std::move(outcome));
}

std::shared_ptr<backend::Event> GpuKernel::launchTranslation(GpuQueue& queue, const BuiltTranslation& translated,
                                                             const Launch& launch, VendorLaunch& vendors) {
  Range& range = vendors.range;
  Extent& local = range.local.value();
  const std::uint64_t across = range.global[0] / local[0];
  const GroupWindow window = launch.window.value_or(GroupWindow{0, across});
  const std::array shifts{range.offset[0], range.offset[1], range.offset[2], window.first, across};
  if (translated.request.isShifted) vendors.arguments.push_back({Slot::Kind::Value, std::as_bytes(std::span(shifts))});
  range.offset = {};
  if (!translated.request.flattenedGroup.empty()) {
    range.global = {0, range.global[1] / local[1], range.global[2] / local[2]};
    local = {local[0] * local[1] * local[2], 1, 1};
  }
  range.global[0] = window.count * local[0];
  if (translated.translation.description.usesSubGroups) vendors.subGroupSize = translated.request.subGroupSize;
  const std::vector<protocol::Stop>& stops = translated.translation.description.stops;
  if (stops.empty()) return queue.enqueue(vendors);

  // The buffer starts as the fill pattern, which is not the number of any stop.
  std::uint32_t number = 0;
  const Buffer stopped(module_->device(), module_->device()->allocate(sizeof number, ""));
  vendors.arguments.push_back({Slot::Kind::Buffer, {}, 0, &stopped});
  Outcome outcome = queue.enqueue(vendors)->wait();
  queue.read(stopped, std::as_writable_bytes(std::span(&number, 1)))->wait();
  if (number - 1 < stops.size()) {
    const protocol::Stop& stop = stops[number - 1];
    outcome.findings.push_back(
        {.kind = FindingKind::Assertion,
         .message = stop.message,
         .sites = {{stop.file, stop.line, stop.column, "", "on " + module_->device()->info().id}}});
  }
  return std::make_shared<backend::EndedEvent>(std::move(outcome));
}

}  // namespace heddle::gpu
