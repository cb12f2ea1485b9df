#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "heddle/detail/work_item.hpp"

namespace heddle {

namespace detail {

/// An index that remembers its line, since `operator[]` cannot take a second parameter.
struct Index {
  template <std::integral Integer>
  constexpr Index(Integer value, CallSite site = CallSite::here())
      : value(static_cast<std::int64_t>(value)), site(site) {}

  std::int64_t value;
  CallSite site;
};

}  // namespace detail

/// A kernel's view of an array in device memory. An index outside it is an `out-of-bounds` finding.
template <class T>
class Span {
 public:
  constexpr Span(T* data, std::size_t size) : data_(data), size_(size) {}

  /// Any span may be read through a span of const.
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  constexpr Span(Span<Mutable> other) : Span(other.data(), other.size()) {}

  T& operator[](detail::Index index) const {
    if (static_cast<std::size_t>(index.value) >= size_) {
      throw detail::IndexOutOfBounds{index.site, data_, index.value, size_};
    }
    return data_[index.value];
  }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr T* begin() const { return data_; }
  [[nodiscard]] constexpr T* end() const { return data_ + size_; }

 private:
  T* data_;
  std::size_t size_;
};

}  // namespace heddle
