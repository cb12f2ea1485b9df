#pragma once

#include <limits>

#include "heddle/detail/primitives.hpp"

namespace heddle {

namespace detail {

/// Integers wrap.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <class T>
inline constexpr T greatest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();

}  // namespace detail

/// The operators of `Reduce`, and of a sub-group's reductions and scans. `Min` and `Max` pass over a NaN.
struct Sum {
  static constexpr int code = detail::Add;
  template <class T>
  static constexpr T identity{};
  template <class T>
  static constexpr T apply(T a, T b) {
    return static_cast<T>(detail::Wrapping<T>(a) + detail::Wrapping<T>(b));
  }
};

struct Product {
  static constexpr int code = detail::Multiply;
  template <class T>
  static constexpr T identity = 1;
  template <class T>
  static constexpr T apply(T a, T b) {
    return static_cast<T>(detail::Wrapping<T>(a) * detail::Wrapping<T>(b));
  }
};

struct Min {
  static constexpr int code = detail::Least;
  template <class T>
  static constexpr T identity = detail::greatest<T>;
  template <class T>
  static constexpr T apply(T a, T b) {
    return b < a ? b : a;
  }
};

struct Max {
  static constexpr int code = detail::Greatest;
  template <class T>
  static constexpr T identity = std::is_integral_v<T> ? std::numeric_limits<T>::lowest() : -detail::greatest<T>;
  template <class T>
  static constexpr T apply(T a, T b) {
    return a < b ? b : a;
  }
};

/// A value and where it was found, for `ArgMin` and `ArgMax`.
template <class T>
struct Indexed {
  T value;
  std::int64_t index;
};

namespace detail {

template <class Order>
struct Extreme {
  template <class T>
  static constexpr T identity{Order::template identity<decltype(T::value)>, -1};

  template <class T>
  static constexpr T apply(T a, T b) {
    const bool isBeyond = Order::code == Least ? b.value < a.value : a.value < b.value;
    const bool isEarlier = static_cast<std::uint64_t>(b.index) < static_cast<std::uint64_t>(a.index);
    return isBeyond || (b.value == a.value && isEarlier) ? b : a;
  }
};

template <class Op>
concept BuiltInOperator =
    std::is_same_v<Op, Sum> || std::is_same_v<Op, Product> || std::is_same_v<Op, Min> || std::is_same_v<Op, Max>;

/// A reduction that a group makes in one collective.
template <class T, class Op>
concept BuiltInReduction = Word<T> && BuiltInOperator<Op>;

template <class T, class Op>
constexpr T identityOf() {
  if constexpr (requires { T(Op::identity()); }) {
    return Op::identity();
  } else if constexpr (requires { T(Op::identity); }) {
    return Op::identity;
  } else {
    return Op::template identity<T>;
  }
}

/// The linear id of the work-item's group.
inline std::int64_t groupNumber() {
  using enum Query;
  return (query<GroupId>(2) * query<GroupCount>(1) + query<GroupId>(1)) * query<GroupCount>(0) + query<GroupId>(0);
}

/// Any other reduction. The kernel compiler finds these members by their names, and calls them around the kernel.
template <class T, class Op>
struct OwnReduction {
  [[gnu::used]] static void start(T* partial) { *partial = identityOf<T, Op>(); }

  [[gnu::used]] static void finish(const T* partial, T* ofGroups) {
    using enum Query;
    const std::int64_t items = query<LocalSize>(0) * query<LocalSize>(1) * query<LocalSize>(2);
    auto* all = static_cast<T*>(heddleAllocateLocal(items * sizeof(T), alignof(T), __FILE__, __LINE__));
    all[query<LocalLinearId>()] = *partial;
    heddleBarrier(LocalSpace, __FILE__, __LINE__);
    if (query<LocalLinearId>() != 0) return;
    T total = all[0];
    for (std::int64_t item = 1; item < items; ++item) total = Op::apply(total, all[item]);
    ofGroups[groupNumber()] = total;
  }
};

struct NoBase {};

}  // namespace detail

/// The operators of a `Reduce` of `Indexed` values. Of equal values the lowest index wins, and a NaN is passed over. If
/// there was no value, the index is -1.
struct ArgMin : detail::Extreme<Min> {};
struct ArgMax : detail::Extreme<Max> {};

/// A kernel's parameter that combines what all work-items give it into element 0 of an array. Each execution starts
/// from the operator's identity.
///
/// An operator of your own is a struct with a static `identity` and a static `T apply(T, T)`, which must be associative
/// and commutative.
template <class T, class Op>
class Reduce : std::conditional_t<detail::BuiltInReduction<T, Op>, detail::NoBase, detail::OwnReduction<T, Op>> {
  static_assert(std::is_trivially_copyable_v<T>, "a Reduce is of a trivially copyable type");
  static_assert(std::is_arithmetic_v<T> || std::is_same_v<Op, Sum> || !detail::BuiltInOperator<Op>,
                "Product, Min and Max take only numbers; write an operator of your own");

 public:
  /// The runtime supplies the work-item's own running result.
  explicit Reduce(T& partial) : partial_(&partial) {}

  /// Gives it one more value.
  void combine(T value) const { *partial_ = Op::apply(*partial_, value); }

  /// Each is `combine`, for its own operator.
  void operator+=(T value) const
    requires std::is_same_v<Op, Sum>
  {
    combine(value);
  }
  void operator*=(T value) const
    requires std::is_same_v<Op, Product>
  {
    combine(value);
  }
  void min(T value) const
    requires std::is_same_v<Op, Min>
  {
    combine(value);
  }
  void max(T value) const
    requires std::is_same_v<Op, Max>
  {
    combine(value);
  }

 private:
  T* partial_;
};

}  // namespace heddle
