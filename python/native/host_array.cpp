#include "host_array.hpp"

#include <dlpack/dlpack.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace heddle::python {
namespace {

using enum ScalarType;

/// DLPack's code for booleans, which its older headers lack.
constexpr unsigned boolCode = 6;

ScalarType scalarOf(unsigned code, std::size_t bytes) {
  const auto bySize = [=](std::array<ScalarType, 4> types) {
    return std::has_single_bit(bytes) && bytes <= 8 ? types.at(std::countr_zero(bytes)) : Opaque;
  };
  switch (code) {
    case kDLInt: return bySize({Char, Short, Int, Long});
    case kDLUInt: return bySize({UChar, UShort, UInt, ULong});
    case kDLFloat: return bySize({Opaque, Half, Float, Double});
    case kDLComplex: return scalarOf(kDLFloat, bytes / 2);
    case kDLBfloat: return BFloat16;
    case boolCode: return Bool;
    default: return Opaque;
  }
}

/// By the letters of Python's `struct` module.
ScalarType scalarOf(std::string_view format, std::size_t bytes) {
  if (bytes > 1 && format.find_first_of(">!") == 0) throw py::type_error("its bytes are in big-endian order");
  format.remove_prefix(std::min(format.find_first_not_of("@=<>!^"), format.size()));
  const auto isAmong = [=](std::string_view letters) {
    return format.size() == 1 && letters.find(format) != format.npos;
  };
  if (isAmong("bhilqnc")) return scalarOf(kDLInt, bytes);
  if (isAmong("BHILQNP")) return scalarOf(kDLUInt, bytes);
  if (isAmong("efd")) return scalarOf(kDLFloat, bytes);
  if (format == "Zf" || format == "Zd") return scalarOf(kDLComplex, bytes);
  if (format == "?") return Bool;
  if (format.starts_with("T{") || format.ends_with('x')) return Opaque;
  throw py::type_error(fmt::format("a kernel has no type for its elements, whose format is '{}'", format));
}

}  // namespace

HostArray::HostArray(py::handle object, bool keepsStrides) : keepsStrides_(keepsStrides) {
  if (!takeBuffer(object)) takeTensor(object);
  start_ = static_cast<std::byte*>(view_.buf);
  bytes_ = extent();
  if (!keepsStrides && PyBuffer_IsContiguous(&view_, 'C') == 0) detach();
}

bool HostArray::takeBuffer(py::handle object) {
  if (PyObject_CheckBuffer(object.ptr()) == 0) return false;
  if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_RECORDS_RO) == 0) {
    elements_ = scalarOf(view_.format != nullptr ? view_.format : "B", view_.itemsize);
    hasStructs_ = elements_ == Opaque;
    return true;
  }
  // NumPy has no format for the types that other packages add to it.
  PyErr_Clear();
  if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_STRIDES) != 0) throw py::error_already_set();
  if (std::string(py::str(py::getattr(object, "dtype", py::none()))) == "bfloat16") elements_ = BFloat16;
  hasStructs_ = elements_ == Opaque;
  return true;
}

void HostArray::takeTensor(py::handle object) {
  if (!py::hasattr(object, "__dlpack__"))
    throw py::type_error(fmt::format("it is of type {}; give an array", Py_TYPE(object.ptr())->tp_name));
  // PyTorch exports no tensor that autograd follows. The detached one has the same memory.
  const bool isFollowed = py::bool_(py::getattr(object, "requires_grad", py::none()));
  // A capsule that keeps its name frees the tensor when it goes.
  capsule_ = (isFollowed ? object.attr("detach")() : py::reinterpret_borrow<py::object>(object)).attr("__dlpack__")();
  const auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor"));
  if (managed == nullptr) throw py::error_already_set();
  const DLTensor& tensor = managed->dl_tensor;
  if (tensor.device.device_type != kDLCPU && tensor.device.device_type != kDLCUDAHost)
    throw py::type_error("it is a tensor on another device; move it to the CPU");
  elements_ = scalarOf(tensor.dtype.code, tensor.dtype.bits / 8);
  hasStructs_ = elements_ == Opaque;
  view_.buf = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  view_.len = view_.itemsize = (Py_ssize_t{tensor.dtype.bits} * tensor.dtype.lanes + 7) / 8;
  view_.ndim = tensor.ndim;
  sizes_.resize(std::size_t{2} * tensor.ndim);
  view_.shape = sizes_.data();
  view_.strides = sizes_.data() + tensor.ndim;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    view_.shape[axis] = tensor.shape[axis];
    view_.strides[axis] = tensor.strides != nullptr ? tensor.strides[axis] * view_.itemsize : view_.len;
    view_.len *= tensor.shape[axis];
  }
}

std::span<std::byte> HostArray::extent() const {
  auto* first = static_cast<std::byte*>(view_.buf);
  if (view_.len == 0 || view_.strides == nullptr) return {first, static_cast<std::size_t>(view_.len)};
  std::byte* last = first + view_.itemsize;
  for (int axis = 0; axis < view_.ndim; ++axis)
    (view_.strides[axis] < 0 ? first : last) += (view_.shape[axis] - 1) * view_.strides[axis];
  return {first, last};
}

void HostArray::detach() {
  if (isCopy() || view_.len == 0) return;
  if (keepsStrides_) {
    copy_.assign(bytes_.begin(), bytes_.end());
    start_ = copy_.data() + (start_ - bytes_.data());
  } else {
    copy_.resize(view_.len);
    if (PyBuffer_ToContiguous(copy_.data(), &view_, view_.len, 'C') != 0) throw py::error_already_set();
    start_ = copy_.data();
  }
  bytes_ = copy_;
  original_ = copy_;
}

void HostArray::forEachElement(const std::function<void(std::byte*)>& visit) const {
  std::vector<Py_ssize_t> index(view_.ndim);
  for (Py_ssize_t at = 0; at < view_.len; at += view_.itemsize) {
    auto* first = static_cast<std::byte*>(view_.buf);
    visit(view_.strides != nullptr ? static_cast<std::byte*>(PyBuffer_GetPointer(&view_, index.data())) : first + at);
    for (int axis = view_.ndim - 1; axis >= 0 && ++index[axis] == view_.shape[axis]; --axis) index[axis] = 0;
  }
}

bool HostArray::isSameView(const HostArray& other) const {
  const auto stridesOf = [](const View& view) {
    return std::span(view.strides, view.strides != nullptr ? view.ndim : 0);
  };
  return view_.buf == other.view_.buf && elements_ == other.elements_ && itemBytes() == other.itemBytes() &&
         isReadOnly() == other.isReadOnly() && keepsStrides_ == other.keepsStrides_ &&
         std::ranges::equal(shape(), other.shape()) && std::ranges::equal(stridesOf(view_), stridesOf(other.view_));
}

bool HostArray::sharesMemory(const HostArray& other) const {
  const std::span<std::byte> mine = extent();
  const std::span<std::byte> theirs = other.extent();
  if (std::to_address(mine.end()) <= theirs.data() || std::to_address(theirs.end()) <= mine.data()) return false;
  std::vector<bool> isMine(mine.size());
  forEachElement([&](std::byte* element) { std::fill_n(isMine.begin() + (element - mine.data()), itemBytes(), true); });
  bool shares = false;
  other.forEachElement([&](std::byte* element) {
    for (std::size_t at = element - mine.data(), left = other.itemBytes(); left > 0; ++at, --left)
      shares = shares || (at < isMine.size() && isMine[at]);
  });
  return shares;
}

void HostArray::writeBack() {
  if (copy_ == original_) return;
  if (isReadOnly()) throw py::value_error("the kernel wrote to a read-only array, which is left as it was");
  std::size_t at = 0;
  forEachElement([&](std::byte* element) {
    // With a stride of 0, an element that the kernel left alone must not undo another.
    if (std::memcmp(&copy_[at], &original_[at], itemBytes()) != 0) std::memcpy(element, &copy_[at], itemBytes());
    at += itemBytes();
  });
}

}  // namespace heddle::python
