#include "toolchain/described_kernel.hpp"

#include <algorithm>
#include <limits>

#include "heddle/error.hpp"
#include "toolchain/formula.hpp"

namespace heddle::toolchain {
namespace {

KernelInfo toKernelInfo(const protocol::Kernel& kernel, const Limits& limits) {
  KernelInfo info{.name = kernel.name,
                  .staticLocalMemory = kernel.staticLocalBytes,
                  .needsGrid = kernel.needsGrid,
                  .hasIntIds = kernel.takesContext,
                  .limits = limits,
                  .linkName = kernel.symbol,
                  .hints = kernel.hints,
                  .approximations = kernel.approximations,
                  .privateArrayMemory = kernel.privateArrayBytes};
  std::ranges::transform(kernel.parameters, std::back_inserter(info.parameters), toParameter);
  if (const auto& size = kernel.requiredLocalSize; !size.empty()) info.requiredLocalSize = {size[0], size[1], size[2]};
  if (const auto& size = kernel.requiredClusterSize; !size.empty())
    info.requiredClusterSize = {size[0], size[1], size[2]};
  if (kernel.maxGroupSize > 0) info.maxGroupSize = kernel.maxGroupSize;
  for (const auto& sizes : kernel.assumptions) {
    info.assumptions.push_back(
        {{sizes[0], sizes[1], sizes[2]}, {sizes[3], sizes[4], sizes[5]}, static_cast<unsigned>(sizes[6])});
  }
  return info;
}

}  // namespace

bool hasWideIds(const Range& range) {
  // The margin is for the idle lanes of a row's last vector.
  constexpr std::uint64_t narrow = std::numeric_limits<std::int32_t>::max() - 64;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (range.offset[axis] + range.global[axis] > narrow) return true;
  }
  return range.global[0] * range.global[1] * range.global[2] > narrow;
}

DescribedKernel::DescribedKernel(const protocol::Kernel& kernel, const DescribedModule& module, const Limits& limits,
                                 const HostKernel* host)
    : kernel_(kernel), info_(toKernelInfo(kernel, limits)), bitcode_(module.bitcode()) {
  info_.constantMemory = module.description().constantBytes;
  if (host == nullptr) return;
  for (std::size_t i = 0; i < std::min(host->parameters.size(), info_.parameters.size()); ++i)
    info_.parameters[i].combine = host->parameters[i].combine;
  if (host->captures.empty()) return;
  info_.name = host->name;
  captures_ = host->captures;
}

Slots DescribedKernel::slotsFor(const std::vector<Argument>& arguments, const std::vector<std::uint64_t>& terms) const {
  using enum Slot::Kind;
  Slots slots;
  if (!captures_.empty()) slots.push_back({Value, captures_});
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = info_.parameters[i];
    if (const auto* value = std::get_if<ValueArgument>(&arguments[i])) {
      slots.push_back({Value, value->bytes});
    } else if (parameter.mayBeAddress) {
      const auto* target = std::get_if<BufferArgument>(&arguments[i]);
      slots.push_back({Value, {}, target != nullptr ? target->buffer.address() - target->origin : 0});
    } else if (const auto* array = std::get_if<BufferArgument>(&arguments[i])) {
      slots.push_back({Buffer, {}, static_cast<std::uint64_t>(array->origin), &array->buffer});
      if (const std::optional<ImageLayout>& image = array->image) {
        // As in heddle_images.h.
        const auto format = static_cast<std::uint64_t>(image->order) | static_cast<std::uint64_t>(image->channel) << 16;
        slots.insert(slots.end(),
                     {{Value, {}, image->size[0] | image->size[1] << 32}, {Value, {}, image->size[2] | format << 32}});
      }
      if (parameter.kind != ParameterKind::Span) continue;
      const Extent shape = backend::shapeOf(parameter, *array);
      for (const std::uint64_t size : std::span(shape).first(parameter.rank)) slots.push_back({Value, {}, size});
    } else {
      const auto* local = std::get_if<LocalBytes>(&arguments[i]);
      slots.push_back(local != nullptr ? Slot{Local, {}, local->size} : Slot{Buffer});
    }
  }
  if (terms.empty()) return slots;
  for (const std::uint64_t size : kernel_.localArrays) slots.push_back({Local, {}, terms[size]});
  return slots;
}

std::vector<std::uint64_t> DescribedKernel::termsFor(const Range& range, const std::vector<Argument>& arguments) const {
  if (kernel_.terms.empty()) return {};
  // No formula reads an address, so any word will do for one.
  boost::container::small_vector<std::byte, 256> packed;
  for (const Slot& slot : slotsFor(arguments, {}))
    packed.insert(packed.end(), slot.value().begin(), slot.value().end());
  return evaluate(kernel_.terms, range, info_.limits.subGroupSize, {packed.data(), packed.size()});
}

std::uint64_t DescribedKernel::computedLocalMemory(const Range& range, const std::vector<Argument>& arguments) const {
  if (kernel_.localArrays.empty()) return 0;
  const std::vector<std::uint64_t> terms = termsFor(range, arguments);
  std::uint64_t bytes = 0;
  for (const std::uint64_t size : kernel_.localArrays) bytes += terms[size];
  return bytes;
}

std::optional<Range> DescribedKernel::loopRange(const std::vector<Argument>& arguments) const {
  if (!kernel_.loopsAreKnown) return std::nullopt;
  const Range single{.local = Extent{1, 1, 1}};
  const std::vector<std::uint64_t> terms = termsFor(single, arguments);
  Range longest = single;
  const auto volumeOf = [](const Range& range) {
    return static_cast<long double>(range.global[0]) * range.global[1] * range.global[2];
  };
  for (const std::vector<std::uint64_t>& loop : kernel_.loops) {
    Range range{static_cast<unsigned>(loop.size())};
    for (std::size_t axis = 0; axis < loop.size(); ++axis)
      range.global[axis] = std::max<std::uint64_t>(terms[loop[axis]], 1);
    if (volumeOf(range) > volumeOf(longest)) longest = range;
  }
  return volumeOf(longest) < 0x1p62L ? std::optional(padded(longest)) : std::nullopt;
}

std::vector<AccessPattern> DescribedKernel::accessPatterns(const Range& range, const std::vector<Argument>& arguments) {
  if (hasWideIds(range)) throw LaunchError("it has more than 2^31 work-items");
  const bool oneTrip = makesOneTrip(range, termsFor(range, arguments));
  const std::scoped_lock lock(mutex_);
  const auto known = patterns_.find(oneTrip);
  if (known != patterns_.end()) return known->second;
  const auto accesses = analyseAccesses(
      {.symbol = kernel_.symbol, .oneTrip = oneTrip, .subGroupSize = info_.limits.subGroupSize}, bitcode_);
  std::vector<AccessPattern> patterns;
  patterns.reserve(info_.parameters.size());
  for (std::size_t i = 0; i < info_.parameters.size(); ++i)
    patterns.push_back({accesses[numberInCode(i)].bytesPerItem, accesses[numberInCode(i)].written});
  return patterns_[oneTrip] = patterns;
}

std::size_t DescribedKernel::numberInCode(std::size_t parameter) const {
  std::size_t number = captures_.empty() ? 0 : 1;
  for (const Parameter& earlier : std::span(info_.parameters).first(parameter))
    number += earlier.kind == ParameterKind::Span ? 1 + earlier.rank : (earlier.image ? 1 + protocol::imageWords : 1);
  return number;
}

bool DescribedKernel::makesOneTrip(const Range& range, const std::vector<std::uint64_t>& terms) const {
  const auto fits = [&](const std::vector<std::uint64_t>& loop) {
    Extent items = range.global;
    for (std::size_t axis = loop.size(); axis < 3; ++axis) items[loop.size() - 1] *= items[axis];
    return std::equal(loop.begin(), loop.end(), items.begin(),
                      [&](auto count, auto room) { return terms[count] <= room; });
  };
  return kernel_.loopsAreKnown && !kernel_.loops.empty() && std::ranges::all_of(kernel_.loops, fits);
}

Range DescribedKernel::padded(Range range) const {
  const Extent local{std::min<std::uint64_t>(range.global[0], 256), 1, 1};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    range.global[axis] =
        std::min((range.global[axis] + local[axis] - 1) / local[axis], info_.limits.groupCount[axis]) * local[axis];
  }
  range.local = local;
  return range;
}

}  // namespace heddle::toolchain
