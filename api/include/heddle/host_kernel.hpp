#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "heddle/kernel_context.hpp"
#include "heddle/signature.hpp"
#include "heddle/span.hpp"

namespace heddle {

/// A C++ function or lambda as a kernel, with its types erased.
struct HostKernel {
  std::string name;
  std::vector<Parameter> parameters;  ///< Without the `KernelContext`.

  /// Runs one work-item. Each argument points to a value, or to a `Span`'s address and length.
  std::function<void(KernelContext&, const void* const* arguments)> run;

  /// `kernel` takes `KernelContext&`, then `Span`s and trivially copyable values.
  template <class Function>
  static HostKernel of(std::string name, Function kernel);
};

namespace detail {

template <class T>
struct ParameterOf {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                "a kernel's parameter must be a Span or a trivially copyable value");
  static Parameter describe() { return {.kind = ParameterKind::Value, .type = dataTypeOf<T>(), .size = sizeof(T)}; }
};

template <class T>
struct ParameterOf<Span<T>> {
  static Parameter describe() {
    return {.kind = ParameterKind::Span, .type = dataTypeOf<T>(), .size = sizeof(T), .readOnly = std::is_const_v<T>};
  }
};

template <class Signature>
struct KernelSignature;

template <class... Parameters>
struct KernelSignature<std::function<void(KernelContext&, Parameters...)>> {
  static std::vector<Parameter> describe() { return {ParameterOf<std::remove_cvref_t<Parameters>>::describe()...}; }

  template <class Function>
  static void call(const Function& kernel, KernelContext& context, const void* const* arguments) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      kernel(context, *static_cast<const std::remove_cvref_t<Parameters>*>(arguments[I])...);
    }(std::index_sequence_for<Parameters...>{});
  }
};

}  // namespace detail

template <class Function>
HostKernel HostKernel::of(std::string name, Function kernel) {
  using Signature = detail::KernelSignature<decltype(std::function(kernel))>;
  return {std::move(name), Signature::describe(), [kernel](KernelContext& context, const void* const* arguments) {
            Signature::call(kernel, context, arguments);
          }};
}

}  // namespace heddle
