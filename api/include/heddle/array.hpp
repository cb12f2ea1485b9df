#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>

#include "heddle/detail/host_watch.hpp"
#include "heddle/error.hpp"
#include "heddle/half.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// Host data of a fixed size. It is a handle: copies share the elements, and a graph keeps them alive.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>, "a device takes only trivially copyable elements");

 public:
  using value_type = T;

  /// Every element starts as zero.
  explicit Array(std::size_t size) : elements_(new T[size]()), size_(size) {}

  /// An array of just these values.
  static Array fromElements(std::initializer_list<T> values) {
    Array array(values.size());
    std::ranges::copy(values, array.begin());
    return array;
  }

  /// Sets every element.
  void init(const T& value) {
    watch_->arm({});
    std::fill(begin(), end(), value);
  }

  /// Sets every element to zero.
  void clear() { init(T{}); }

  /// These two throw `Error` for an index past the end; `[]` does not check.
  [[nodiscard]] T get(std::size_t index) const {
    watch_->noteUse(true);
    return data()[checked(index)];
  }
  void set(std::size_t index, const T& value) { data()[checked(index)] = value; }

  /// The element, on the host.
  T& operator[](std::size_t index) const {
    watch_->noteUse(false);
    return data()[index];
  }

  /// Both give the number of elements.
  [[nodiscard]] std::size_t getSize() const { return size_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// The elements are contiguous, and never move.
  [[nodiscard]] T* data() const { return elements_.get(); }
  [[nodiscard]] T* begin() const {
    watch_->noteUse(false);
    return data();
  }
  [[nodiscard]] T* end() const { return data() + size_; }

 private:
  friend detail::HostWatch* watchOf(const Array& array) { return array.watch_.get(); }

  [[nodiscard]] std::size_t checked(std::size_t index) const {
    if (index < size_) return index;
    throw Error("index " + std::to_string(index) + " is past the end of an array of " + std::to_string(size_));
  }

  std::shared_ptr<T[]> elements_;
  std::size_t size_;
  std::shared_ptr<detail::HostWatch> watch_ = std::make_shared<detail::HostWatch>();
};

/// TornadoVM's names.
using ByteArray = Array<std::int8_t>;
using ShortArray = Array<std::int16_t>;
using IntArray = Array<std::int32_t>;
using LongArray = Array<std::int64_t>;
using HalfFloatArray = Array<half>;
using BFloat16Array = Array<bfloat16>;
using FloatArray = Array<float>;
using DoubleArray = Array<double>;

}  // namespace heddle

#pragma GCC visibility pop
