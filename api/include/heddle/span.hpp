#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "heddle/detail/primitives.hpp"

namespace heddle {

namespace detail {

/// An index that remembers its line, since `operator[]` cannot take a second parameter.
struct Index {
  template <class Integer>
    requires std::is_integral_v<Integer> || std::is_enum_v<Integer>
  constexpr Index(Integer value, CallSite site = CallSite::here())
      : value(static_cast<std::int64_t>(value)), site(site) {}

  std::int64_t within(const void* data, std::size_t size) const {
    return heddleCheckIndex(data, value, size, site.file, site.line);
  }

  std::int64_t value;
  CallSite site;
};

}  // namespace detail

/// A kernel's view of an array in device memory.
template <class T>
class Span {
 public:
  /// It owns nothing. A task makes one of an array.
  constexpr Span(T* data, std::size_t size) : data_(data), size_(size) {}

  /// Any span may be read through a span of const.
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  constexpr Span(Span<Mutable> other) : Span(other.data(), other.size()) {}

  /// On the emulator, an index outside it is a finding.
  T& operator[](detail::Index index) const { return data_[index.within(data_, size_)]; }

  /// `count` elements, from the one at `first`.
  [[nodiscard]] Span subspan(detail::Index first, detail::Index count) const {
    const std::int64_t start = first.within(data_, size_ + 1);
    return {data_ + start, static_cast<std::size_t>(count.within(data_ + start, size_ - start + 1))};
  }

  /// As in `std::span`.
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr T* begin() const { return data_; }
  [[nodiscard]] constexpr T* end() const { return data_ + size_; }

 private:
  T* data_;
  std::size_t size_;
};

/// The same for a matrix that is stored row by row. A task takes `view(array, rows, columns)` for it.
template <class T>
class Span2D {
 public:
  constexpr Span2D(T* data, std::size_t rows, std::size_t columns) : data_(data), rows_(rows), columns_(columns) {}

  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  constexpr Span2D(Span2D<Mutable> other) : Span2D(other.data(), other.rows(), other.columns()) {}

  /// One row.
  Span<T> operator[](detail::Index row) const { return {data_ + row.within(data_, rows_) * columns_, columns_}; }

  /// One element.
  T& operator()(detail::Index row, detail::Index column) const { return (*this)[row][column]; }

  /// Its shape, the number of all its elements, and the first of them.
  [[nodiscard]] constexpr std::size_t rows() const { return rows_; }
  [[nodiscard]] constexpr std::size_t columns() const { return columns_; }
  [[nodiscard]] constexpr std::size_t size() const { return rows_ * columns_; }
  [[nodiscard]] constexpr T* data() const { return data_; }

 private:
  T* data_;
  std::size_t rows_;
  std::size_t columns_;
};

/// The same for layers of matrices. A task takes `view(array, layers, rows, columns)` for it.
template <class T>
class Span3D {
 public:
  constexpr Span3D(T* data, std::size_t layers, std::size_t rows, std::size_t columns)
      : data_(data), layers_(layers), rows_(rows), columns_(columns) {}

  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  constexpr Span3D(Span3D<Mutable> other) : Span3D(other.data(), other.layers(), other.rows(), other.columns()) {}

  /// One layer.
  Span2D<T> operator[](detail::Index layer) const {
    return {data_ + layer.within(data_, layers_) * rows_ * columns_, rows_, columns_};
  }

  /// One element.
  T& operator()(detail::Index layer, detail::Index row, detail::Index column) const {
    return (*this)[layer](row, column);
  }

  /// Its shape, the number of all its elements, and the first of them.
  [[nodiscard]] constexpr std::size_t layers() const { return layers_; }
  [[nodiscard]] constexpr std::size_t rows() const { return rows_; }
  [[nodiscard]] constexpr std::size_t columns() const { return columns_; }
  [[nodiscard]] constexpr std::size_t size() const { return layers_ * rows_ * columns_; }
  [[nodiscard]] constexpr T* data() const { return data_; }

 private:
  T* data_;
  std::size_t layers_;
  std::size_t rows_;
  std::size_t columns_;
};

}  // namespace heddle
