#pragma once

// What each type of parameter of a C++ kernel means. Not for users.

#include <functional>
#include <tuple>
#include <vector>

#include "heddle/kernel_context.hpp"
#include "heddle/signature.hpp"

namespace heddle::detail {

/// An object gives the kernel its argument, for one work-item.
template <class T>
struct ParameterOf {
  using Element = T;
  static constexpr ParameterKind kind = ParameterKind::Value;
  static constexpr unsigned rank = 1;

  static Parameter describe() { return {.kind = kind, .type = dataTypeOf<T>(), .size = sizeof(T)}; }

  explicit ParameterOf(const void* argument) { std::memcpy(bytes, argument, sizeof bytes); }
  T& get() { return *std::launder(reinterpret_cast<T*>(bytes)); }
  void finish() {}

  alignas(T) std::byte bytes[sizeof(T)];
};

template <class View, class T, unsigned Rank>
struct ViewParameter {
  using Element = T;
  static constexpr ParameterKind kind = ParameterKind::Span;
  static constexpr unsigned rank = Rank;

  static Parameter describe() {
    return {.kind = kind, .type = dataTypeOf<T>(), .size = sizeof(T), .readOnly = std::is_const_v<T>, .rank = Rank};
  }

  explicit ViewParameter(const void* argument) : view(*static_cast<const View*>(argument)) {}
  View& get() { return view; }
  void finish() {}

  View view;
};

template <class T>
struct ParameterOf<Span<T>> : ViewParameter<Span<T>, T, 1> {
  using ViewParameter<Span<T>, T, 1>::ViewParameter;
};
template <class T>
struct ParameterOf<Span2D<T>> : ViewParameter<Span2D<T>, T, 2> {
  using ViewParameter<Span2D<T>, T, 2>::ViewParameter;
};
template <class T>
struct ParameterOf<Span3D<T>> : ViewParameter<Span3D<T>, T, 3> {
  using ViewParameter<Span3D<T>, T, 3>::ViewParameter;
};

/// The device gives a buffer with an element for each group, and the queue combines those.
template <class T, class Op>
struct ParameterOf<Reduce<T, Op>> {
  using Element = T;
  static constexpr ParameterKind kind = ParameterKind::Reduce;
  static constexpr unsigned rank = 1;

  static Parameter describe() {
    Parameter described{.kind = kind, .type = dataTypeOf<T>(), .size = sizeof(T), .reduction = Reduction::Own};
    if constexpr (BuiltInReduction<T, Op>) described.reduction = static_cast<Reduction>(Op::code);
    described.combine = [](void* into, const void* other) {
      const T total = Op::apply(ParameterOf<T>(into).get(), ParameterOf<T>(other).get());
      std::memcpy(into, &total, sizeof total);
    };
    return described;
  }

  explicit ParameterOf(const void* argument) : ofGroups(*static_cast<T* const*>(argument)) {}
  Reduce<T, Op>& get() { return handle; }

  void finish() {
    if constexpr (BuiltInReduction<T, Op>) {
      const T total = fromWord<T>(heddleGroupCollective(fold<Total, Op::code, T>, toWord(partial), 0, nullptr, 0));
      if (query<Query::LocalLinearId>() == 0) ofGroups[groupNumber()] = total;
    } else {
      OwnReduction<T, Op>::finish(&partial, ofGroups);
    }
  }

  T* ofGroups;
  T partial = identityOf<T, Op>();
  Reduce<T, Op> handle{partial};
};

template <class T>
inline constexpr bool isValidParameter =
    std::is_trivially_copyable_v<std::remove_cvref_t<T>> && !std::is_pointer_v<std::remove_cvref_t<T>> &&
    (!std::is_reference_v<T> || std::is_const_v<std::remove_reference_t<T>> ||
     ParameterOf<std::remove_cvref_t<T>>::kind != ParameterKind::Value);

template <bool TakesContext, class... Declared>
struct Signature {
  static constexpr bool takesContext = TakesContext;
  static constexpr bool isValid = (isValidParameter<Declared> && ...);
  using Parameters = std::tuple<std::remove_cvref_t<Declared>...>;

  static std::vector<Parameter> describe() { return {ParameterOf<std::remove_cvref_t<Declared>>::describe()...}; }

  /// Each work-item has its own copy of a lambda's captures.
  template <class Function>
  static void call(Function kernel, const void* const* arguments) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      std::tuple<ParameterOf<std::remove_cvref_t<Declared>>...> given{arguments[I]...};
      if constexpr (TakesContext) {
        KernelContext context;
        kernel(context, std::get<I>(given).get()...);
      } else {
        kernel(std::get<I>(given).get()...);
      }
      (std::get<I>(given).finish(), ...);
    }(std::index_sequence_for<Declared...>{});
  }
};

template <class... Declared>
Signature<false, Declared...> signatureOf(const std::function<void(Declared...)>*);
template <class Context, class... Declared>
  requires std::is_same_v<std::remove_cvref_t<Context>, KernelContext>
Signature<true, Declared...> signatureOf(const std::function<void(Context&, Declared...)>*);

template <class Function>
using SignatureOf = decltype(signatureOf(static_cast<decltype(std::function(std::declval<Function>()))*>(nullptr)));

/// A function or a lambda that returns nothing, and whose parameters have fixed types.
template <class Function>
concept KernelFunction = requires { typename SignatureOf<Function>; };

}  // namespace heddle::detail
