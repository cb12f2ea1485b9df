#pragma once

#include <pybind11/pybind11.h>

#include <functional>
#include <heddle/data_type.hpp>
#include <span>
#include <vector>

namespace heddle::python {

namespace py = pybind11;

/// The memory of a Python object, held through the buffer protocol or DLPack. Only `bytes` and the queries work
/// without the interpreter's lock.
class HostArray {
 public:
  /// With `keepsStrides` the kernel gets the memory as it lies. Otherwise it gets the elements in C's order, which
  /// takes a copy if they lie in another. Throws `py::type_error` for what is no array on the CPU.
  HostArray(py::handle object, bool keepsStrides);
  HostArray(const HostArray&) = delete;
  HostArray& operator=(const HostArray&) = delete;

  /// Has the kernel work on a copy.
  void detach();

  /// Gives the array what the kernel wrote to a copy. Throws `py::value_error` if it is read-only.
  void writeBack();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  /// The first element. With a negative stride it is not the first of `bytes`.
  [[nodiscard]] std::byte* start() const { return start_; }

  [[nodiscard]] ScalarType elements() const { return elements_; }
  [[nodiscard]] bool hasStructs() const { return hasStructs_; }
  [[nodiscard]] std::size_t itemBytes() const { return view_.itemsize; }
  [[nodiscard]] bool isReadOnly() const { return view_.readonly != 0; }
  [[nodiscard]] bool isCopy() const { return !copy_.empty(); }
  [[nodiscard]] std::span<const Py_ssize_t> shape() const {
    return {view_.shape, static_cast<std::size_t>(view_.ndim)};
  }

  /// Whether both are the same elements of the same memory, taken in the same way.
  [[nodiscard]] bool isSameView(const HostArray& other) const;

  /// Whether their objects have a byte in common.
  [[nodiscard]] bool sharesMemory(const HostArray& other) const;

 private:
  struct View : Py_buffer {
    View() : Py_buffer{} {}
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    ~View() { PyBuffer_Release(this); }
  };

  bool takeBuffer(py::handle object);
  void takeTensor(py::handle object);
  [[nodiscard]] std::span<std::byte> extent() const;
  void forEachElement(const std::function<void(std::byte*)>& visit) const;

  View view_;
  py::object capsule_;
  std::vector<Py_ssize_t> sizes_;  // A tensor's shape, and then its strides in bytes.
  ScalarType elements_ = ScalarType::Opaque;
  bool hasStructs_ = false;
  bool keepsStrides_;
  std::vector<std::byte> copy_;
  std::vector<std::byte> original_;
  std::span<std::byte> bytes_;
  std::byte* start_ = nullptr;
};

}  // namespace heddle::python
