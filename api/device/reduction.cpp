// A `Reduce` is finished above the dispatch interface, in one fixed order, so that no device needs ordered atomics.

#include "heddle/backend.hpp"
#include "heddle/error.hpp"
#include "heddle/queue.hpp"
#include "heddle/reduce.hpp"

namespace heddle {
namespace {

using Combine = void (*)(void* into, const void* other);

template <class T, class Op>
void combineAs(void* into, const void* other) {
  T& total = *static_cast<T*>(into);
  total = Op::apply(total, *static_cast<const T*>(other));
}

template <class T>
Combine operatorFor(Reduction reduction) {
  switch (reduction) {
    case Reduction::Product: return combineAs<T, Product>;
    case Reduction::Min: return combineAs<T, Min>;
    case Reduction::Max: return combineAs<T, Max>;
    default: return combineAs<T, Sum>;
  }
}

Combine operatorOf(const Parameter& reduce) {
  if (reduce.reduction == Reduction::Own) return reduce.combine;
  switch (reduce.type.scalar) {
    case ScalarType::Int: return operatorFor<std::int32_t>(reduce.reduction);
    case ScalarType::UInt: return operatorFor<std::uint32_t>(reduce.reduction);
    case ScalarType::Long: return operatorFor<std::int64_t>(reduce.reduction);
    case ScalarType::ULong: return operatorFor<std::uint64_t>(reduce.reduction);
    case ScalarType::Float: return operatorFor<float>(reduce.reduction);
    default: return operatorFor<double>(reduce.reduction);
  }
}

/// Leaves the total in the first value. Pairwise reduction keeps a float sum's error small.
void combineAll(std::span<std::byte> values, std::size_t size, Combine combine) {
  const std::size_t middle = values.size() / size / 2 * size;
  if (middle == 0) return;
  combineAll(values.first(middle), size, combine);
  combineAll(values.subspan(middle), size, combine);
  combine(values.data(), &values[middle]);
}

}  // namespace

Event Queue::launchAndReduce(const Kernel& kernel, const Range& range, const Launch& launch) {
  const std::vector<Parameter>& parameters = kernel.info().parameters;
  std::uint64_t groups = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) groups *= range.global[axis] / range.local.value()[axis];

  Launch redirected = launch;
  std::vector<std::size_t> reduced;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].kind != ParameterKind::Reduce) continue;
    if (operatorOf(parameters[i]) == nullptr) {
      throw LaunchError("cannot launch '" + kernel.info().name +
                        "' from its source alone: the host combines the groups of '" + parameters[i].name +
                        "', which has an operator or a type of its own; give the function to a task");
    }
    const std::size_t bytes = groups * parameters[i].size;
    const std::size_t slot = reduced.size();
    if (slot == groupResults_.size()) groupResults_.push_back(Device(device_).allocate(bytes));
    if (groupResults_[slot].size() < bytes) groupResults_[slot] = Device(device_).allocate(bytes);
    redirected.arguments[i] = BufferArgument{groupResults_[slot].slice(0, bytes)};
    reduced.push_back(i);
  }
  const std::shared_ptr<backend::Event> event = queue_->launch(kernel.kernel_, range, redirected);
  // A checked run goes on past an error.
  if (hasError(event->wait().findings) && !launch.checks) return Event(event);
  for (const std::size_t i : reduced) {
    const Buffer& ofGroups = std::get<BufferArgument>(redirected.arguments[i]).buffer;
    std::vector<std::byte> values(ofGroups.size());
    read(ofGroups, values).wait();
    combineAll(values, parameters[i].size, operatorOf(parameters[i]));
    write(std::get<BufferArgument>(launch.arguments[i]).buffer, std::span(values).first(parameters[i].size)).wait();
  }
  return Event(event);
}

}  // namespace heddle
