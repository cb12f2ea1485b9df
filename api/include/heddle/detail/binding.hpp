#pragma once

// Matches a task's arguments with its kernel's parameters, and erases their types. Not for users.

#include <utility>

#include "heddle/detail/parameters.hpp"
#include "heddle/host_kernel.hpp"
#include "heddle/program.hpp"
#include "heddle/task_arguments.hpp"

#pragma GCC visibility push(default)

namespace heddle::detail {

struct ArrayArgument {
  HostData array;
  std::optional<Extent> shape;
};

/// Read anew at each execution.
using ValueSource = std::function<ValueArgument()>;

struct TaskRecord;

/// Gathers a task. Its members are in the library, which spares every program from compiling their containers.
class TaskBuilder {
 public:
  explicit TaskBuilder(const HostKernel& kernel);
  explicit TaskBuilder(const ProgramKernel& kernel);

  void add(const ArrayArgument& array);
  void add(const ValueArgument& value);
  void add(const ValueSource& source);
  void add(LocalBytes local);
  void add(NullPointer null);
  void add(SharedBytes shared);
  void add(const SymbolArgument& symbol);

  [[nodiscard]] TaskRecord& record() const { return *record_; }

 private:
  std::shared_ptr<TaskRecord> record_;
};

template <class Given>
using ValueOf = std::remove_cvref_t<std::unwrap_reference_t<std::remove_cvref_t<Given>>>;

template <class Given>
inline constexpr bool isReference = !std::is_same_v<ValueOf<Given>, std::remove_cvref_t<Given>>;

[[noreturn]] void refuseNarrowing(long double value, DataType to);

/// Converts an argument to its parameter's type. An integer must keep its value.
template <class To, class From>
ValueArgument convertValue(const From& value) {
  const To converted = value;
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    if (static_cast<long double>(converted) != static_cast<long double>(value))
      refuseNarrowing(value, dataTypeOf<To>());
  }
  return ValueArgument::of(converted);
}

template <class To, class Given>
void bindValue(TaskBuilder& task, const Given& given) {
  if constexpr (isReference<Given>) {
    task.add(ValueSource([given] { return convertValue<To>(given.get()); }));
  } else {
    task.add(convertValue<To>(given));
  }
}

template <class Given>
ArrayArgument arrayArgumentOf(Given&& given) {
  if constexpr (viewRank<std::remove_cvref_t<Given>> > 1) return ArrayArgument{given.array, given.shape};
  return ArrayArgument{hostData(std::forward<Given>(given))};
}

/// For a kernel from text, whose signature is known only once it is compiled.
template <class Given>
void bindAsItIs(TaskBuilder& task, Given&& given) {
  using Value = ValueOf<Given>;
  if constexpr (HostArray<Given>) {
    task.add(arrayArgumentOf(std::forward<Given>(given)));
  } else if constexpr (std::is_same_v<Value, LocalBytes> || std::is_same_v<Value, SharedBytes> ||
                       std::is_same_v<Value, SymbolArgument>) {
    task.add(given);
  } else if constexpr (std::is_null_pointer_v<Value>) {
    task.add(NullPointer{});
  } else {
    constexpr bool isPlain = std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value> && !HostRange<Value>;
    static_assert(isPlain, "a task's argument must be an array or a plain value; wrap a pointer in a std::span");
    if constexpr (isPlain) bindValue<Value>(task, given);
  }
}

enum class Fit { Fits, NeedsArray, NeedsOtherElements, NeedsWritableArray, NeedsOtherRank, NeedsOtherValue };

template <class Declared, class Given>
constexpr Fit fitOf() {
  using Taken = ParameterOf<Declared>;
  using Element = typename Taken::Element;
  if constexpr (Taken::kind == ParameterKind::Value) {
    const bool truncates = std::is_integral_v<Declared> && isFloatingType<ValueOf<Given>>;
    return std::is_convertible_v<ValueOf<Given>, Declared> && !truncates && !std::is_pointer_v<ValueOf<Given>>
               ? Fit::Fits
               : Fit::NeedsOtherValue;
  } else if constexpr (!HostArray<Given>) {
    return Fit::NeedsArray;
  } else {
    constexpr DataType type = dataTypeOf<Element>();
    const bool alike = type.scalar != ScalarType::Opaque && type == dataTypeOf<ElementOf<Given>>();
    if (!alike && !std::is_same_v<const Element, const ElementOf<Given>>) return Fit::NeedsOtherElements;
    if (std::is_const_v<ElementOf<Given>> && !std::is_const_v<Element>) return Fit::NeedsWritableArray;
    return Taken::rank == 1 || Taken::rank == viewRank<std::remove_cvref_t<Given>> ? Fit::Fits : Fit::NeedsOtherRank;
  }
}

/// The compiler's note on a failed assertion shows this template's arguments, and so the argument's number and both
/// types.
template <std::size_t ArgumentNumber, class KernelTakes, class TaskGives>
void bindArgument(TaskBuilder& task, TaskGives&& given) {
  constexpr Fit fit = fitOf<KernelTakes, TaskGives>();
  static_assert(fit != Fit::NeedsArray,
                "task: the kernel takes an array here; give an Array, a std::vector or a std::span");
  static_assert(fit != Fit::NeedsOtherElements,
                "task: this array's elements are not of the type that the kernel takes");
  static_assert(fit != Fit::NeedsWritableArray,
                "task: this array is const, and the kernel may write it; make the parameter a Span of const");
  static_assert(fit != Fit::NeedsOtherRank,
                "task: the kernel takes a Span2D or a Span3D here; give view(array, sizes...) with that many sizes");
  static_assert(fit != Fit::NeedsOtherValue, "task: this argument does not convert to the value that the kernel takes");
  if constexpr (fit != Fit::Fits) {
    return;
  } else if constexpr (ParameterOf<KernelTakes>::kind == ParameterKind::Value) {
    bindValue<KernelTakes>(task, given);
  } else if constexpr (ParameterOf<KernelTakes>::rank == 1) {
    task.add(ArrayArgument{hostData(std::forward<TaskGives>(given))});
  } else {
    task.add(arrayArgumentOf(std::forward<TaskGives>(given)));
  }
}

template <class Parameters, std::size_t... I, class... Given>
void bindArguments([[maybe_unused]] TaskBuilder& task, std::index_sequence<I...> /*places*/, Given&&... given) {
  (bindArgument<I + 1, std::tuple_element_t<I, Parameters>>(task, std::forward<Given>(given)), ...);
}

/// Each mistake gives one message, and nothing more is instantiated after it.
template <class Function, std::size_t ArgumentsGiven>
constexpr bool isCallableKernel() {
  constexpr bool isKernel = KernelFunction<Function>;
  static_assert(isKernel, "task: a kernel is a function or a lambda that returns void and has no `auto` parameter");
  if constexpr (isKernel) {
    using Kernel = SignatureOf<Function>;
    constexpr std::size_t parameters = std::tuple_size_v<typename Kernel::Parameters>;
    static_assert(Kernel::isValid,
                  "task: after the KernelContext, each parameter must be a Span, a Reduce or a plain value");
    static_assert(!Kernel::isValid || parameters == ArgumentsGiven,
                  "task: give one argument for each of the kernel's parameters, leaving out the KernelContext");
    return Kernel::isValid && parameters == ArgumentsGiven;
  }
  return false;
}

}  // namespace heddle::detail

#pragma GCC visibility pop
