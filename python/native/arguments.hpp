#pragma once

#include <heddle/device.hpp>
#include <list>

#include "host_array.hpp"

namespace heddle::python {

/// An array whose memory a kernel gets as it lies, whatever its strides.
struct Strided {
  py::object array;
};

/// Python's values as the arguments of one launch.
class Arguments {
 public:
  /// Throws `py::type_error` or `std::overflow_error`, naming the parameter, for a value that does not fit.
  Arguments(const KernelInfo& kernel, Language language, const py::tuple& values, bool isChecked);

  /// Makes the arrays the device's, with no copy, until `release`. Neither needs the interpreter's lock.
  std::vector<Argument> adopt(const Device& device);
  void release() { adopted_.clear(); }

  /// The adopted memory that holds the address.
  [[nodiscard]] std::optional<Buffer> allocationAt(std::uint64_t address) const;

  void writeBack();

 private:
  void add(const Parameter& parameter, py::handle value);
  void addArray(const Parameter& parameter, py::handle value);
  ValueArgument valueOf(const Parameter& parameter, py::handle value);
  void storeFields(const Parameter& parameter, const py::sequence& values, std::byte* to);
  void storeNumber(ScalarType type, py::handle value, std::byte* to) const;
  HostArray& hold(py::handle value);

  const KernelInfo& kernel_;
  bool isPtx_;
  bool isChecked_;
  std::list<HostArray> arrays_;
  std::vector<std::variant<const HostArray*, Argument>> given_;
  std::vector<Buffer> adopted_;
};

}  // namespace heddle::python
