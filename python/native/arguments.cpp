#include "arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <heddle/elements.hpp>

#include "session/regions.hpp"

namespace heddle::python {
namespace {

using dropin::addressOf;

bool isSequence(py::handle value) { return py::isinstance<py::tuple>(value) || py::isinstance<py::list>(value); }

/// NumPy's scalars have a buffer too, but no length.
bool isArray(py::handle value) {
  if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr()) || isSequence(value)) return false;
  return py::isinstance<Strided>(value) || py::hasattr(value, "__dlpack__") ||
         (PyObject_CheckBuffer(value.ptr()) != 0 && py::hasattr(value, "__len__") && !py::isinstance<py::bytes>(value));
}

/// Whether it is plain bytes, or numbers of the one type that all of the parameter's members have.
bool holdsMembers(const HostArray& array, const Parameter& parameter) {
  if (array.hasStructs()) return false;
  const auto fits = [&](const Field& field) {
    return isInterchangeable(field.isPointer ? ScalarType::ULong : field.type.scalar, array.elements());
  };
  return array.elements() == ScalarType::UChar ||
         (parameter.type.scalar == ScalarType::Opaque ? std::ranges::all_of(parameter.fields, fits)
                                                      : isInterchangeable(parameter.type.scalar, array.elements()));
}

[[noreturn]] void refuseType(py::handle value, std::string_view wanted) {
  throw py::type_error(fmt::format("it is of type {}; give {}", Py_TYPE(value.ptr())->tp_name, wanted));
}

}  // namespace

Arguments::Arguments(const KernelInfo& kernel, Language language, const py::tuple& values, bool isChecked)
    : kernel_(kernel), isPtx_(language == Language::Ptx), isChecked_(isChecked) {
  const auto declaration = [](const Parameter& parameter) { return parameter.typeName + " " + parameter.name; };
  if (values.size() != kernel.parameters.size()) {
    std::vector<std::string> all;
    std::ranges::transform(kernel.parameters, std::back_inserter(all), declaration);
    throw py::type_error(fmt::format("'{}' takes {} argument(s) and got {}; give one for each of ({})", kernel.name,
                                     all.size(), values.size(), fmt::join(all, ", ")));
  }
  given_.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto inContext = [&](const std::exception& problem) {
      return fmt::format("argument {} of '{}' ({}): {}", i + 1, kernel.name, declaration(kernel.parameters[i]),
                         problem.what());
    };
    try {
      add(kernel.parameters[i], values[i]);
    } catch (const py::type_error& problem) {
      throw py::type_error(inContext(problem));
    } catch (const std::overflow_error& problem) {
      throw std::overflow_error(inContext(problem));
    }
  }
}

void Arguments::add(const Parameter& parameter, py::handle value) {
  if (parameter.image || parameter.isSampler) throw py::type_error("images and samplers cannot be passed from Python");
  if (value.is_none() && (parameter.kind == ParameterKind::Buffer || parameter.mayBeAddress)) {
    given_.emplace_back(NullPointer{});
  } else if (parameter.kind == ParameterKind::Local) {
    LocalBytes local;
    storeNumber(ScalarType::ULong, value, reinterpret_cast<std::byte*>(&local.size));
    given_.emplace_back(local);
  } else if (parameter.kind != ParameterKind::Value || (parameter.mayBeAddress && isArray(value))) {
    addArray(parameter, value);
  } else {
    given_.emplace_back(valueOf(parameter, value));
  }
}

HostArray& Arguments::hold(py::handle value) {
  const bool isStrided = py::isinstance<Strided>(value);
  HostArray& array = arrays_.emplace_back(isStrided ? py::handle(value.cast<Strided&>().array) : value, isStrided);
  for (HostArray& earlier : arrays_) {
    if (&earlier == &array || (!earlier.isCopy() && !array.isCopy())) continue;
    if (earlier.isSameView(array)) {
      arrays_.pop_back();
      return earlier;
    }
    // A write through one would not show through the other, and the checks would see no race.
    if (!(earlier.isReadOnly() && array.isReadOnly()) && earlier.sharesMemory(array)) {
      throw py::type_error(
          "it shares elements with an earlier argument, and one of the two is not in C's order; give a copy");
    }
  }
  return array;
}

void Arguments::addArray(const Parameter& parameter, py::handle value) {
  HostArray& array = hold(value);
  // Only the checks would keep the kernel from writing it.
  if (array.isReadOnly() && !isChecked_ && !parameter.readOnly) array.detach();
  const ScalarType wanted = parameter.kind == ParameterKind::Value ? ScalarType::Opaque : parameter.type.scalar;
  // A pointer to void, or to a union, has no layout to hold the array to.
  const bool takesAny = wanted == ScalarType::Opaque && (parameter.fields.empty() || holdsMembers(array, parameter));
  const bool fits = array.hasStructs() ? array.itemBytes() == parameter.size &&
                                             (wanted == ScalarType::Opaque || parameter.type.lanes > 1)
                                       : isInterchangeable(wanted, array.elements());
  if (!takesAny && !fits) {
    throw py::type_error(fmt::format("it is an array of {}; give one of {}",
                                     array.hasStructs() ? fmt::format("structs of {} bytes", array.itemBytes())
                                                        : toString(DataType{array.elements()}),
                                     wanted == ScalarType::Opaque ? fmt::format("structs of {} bytes", parameter.size)
                                                                  : toString(DataType{wanted})));
  }
  if (parameter.rank > 1 && array.shape().size() != parameter.rank)
    throw py::type_error(fmt::format("it has {} dimension(s); give {}", array.shape().size(), parameter.rank));
  given_.emplace_back(&array);
}

ValueArgument Arguments::valueOf(const Parameter& parameter, py::handle value) {
  ValueArgument argument{std::vector<std::byte>(parameter.size), parameter.type};
  const bool isScalar = parameter.type.scalar != ScalarType::Opaque && parameter.type.lanes == 1;
  if (isSequence(value) && !isScalar) {
    storeFields(parameter, py::reinterpret_borrow<py::sequence>(value), argument.bytes.data());
    return argument;
  }
  // PTX often declares only a size, so there a value that has bytes of its own gives those.
  if ((!isScalar || isPtx_) && PyObject_CheckBuffer(value.ptr()) != 0) {
    const HostArray given(value, false);
    const bool fits = isScalar ? parameter.typeName.starts_with(".b") || py::isinstance<py::bytes>(value)
                               : given.hasStructs() || holdsMembers(given, parameter);
    if (fits && given.bytes().size() == parameter.size) {
      std::ranges::copy(given.bytes(), argument.bytes.begin());
      return argument;
    }
  }
  if (!isScalar) refuseType(value, fmt::format("a tuple of its members, or an object of {} bytes", parameter.size));
  if (isArray(value) && py::hasattr(value, "shape") && py::len(value.attr("shape")) > 0) refuseType(value, "a number");
  storeNumber(parameter.type.scalar, value, argument.bytes.data());
  return argument;
}

void Arguments::storeFields(const Parameter& parameter, const py::sequence& values, std::byte* to) {
  const std::vector<Field> fields = parameter.type.scalar == ScalarType::Opaque
                                        ? parameter.fields
                                        : std::vector{Field{.type = parameter.type, .count = parameter.type.lanes}};
  std::size_t wanted = 0;
  for (const Field& field : fields) wanted += field.count;
  if (wanted == 0) throw py::type_error(fmt::format("its layout is not known; give its {} bytes", parameter.size));
  if (wanted != values.size())
    throw py::type_error(fmt::format("it has {} values; give {}, one for each member", values.size(), wanted));
  std::size_t next = 0;
  for (const Field& field : fields) {
    const std::size_t bytes = field.isPointer ? sizeof(void*) : sizeOf(field.type.scalar);
    for (std::byte* at = to + field.offset; at < to + field.offset + field.count * bytes; at += bytes) {
      const py::object value = values[next++];
      if (!field.isPointer) {
        storeNumber(field.type.scalar, value, at);
      } else if (!value.is_none()) {
        HostArray& array = hold(value);
        if (field.type.scalar != ScalarType::Opaque && !isInterchangeable(field.type.scalar, array.elements()))
          throw py::type_error(fmt::format("give an array of {} for {}", toString(field.type), field.name));
        if (array.isReadOnly()) array.detach();
        const std::uint64_t address = addressOf(array.start());
        std::memcpy(at, &address, sizeof address);
      }
    }
  }
}

void Arguments::storeNumber(ScalarType type, py::handle value, std::byte* to) const {
  if (isFloatingPoint(type)) {
    const double number = PyFloat_AsDouble(value.ptr());
    if (PyErr_Occurred() != nullptr) {
      PyErr_Clear();
      refuseType(value, "a number");
    }
    storeElement(type, number, to);
    if (std::isfinite(number) && std::isinf(Elements{type, {to, sizeOf(type)}}[0]))
      throw std::overflow_error(fmt::format("{} is too large for a {}", number, toString(DataType{type})));
    return;
  }
  const bool isNumpysBool = std::string_view(Py_TYPE(value.ptr())->tp_name).starts_with("numpy.bool");
  const auto whole =
      py::reinterpret_steal<py::object>(isNumpysBool ? PyNumber_Long(value.ptr()) : PyNumber_Index(value.ptr()));
  if (!whole) {
    PyErr_Clear();
    refuseType(value, "an integer");
  }
  // PTX declares every integer as unsigned, so it takes both ranges.
  const std::size_t bits = type == ScalarType::Bool ? 1 : 8 * sizeOf(type);
  const std::uint64_t largest = ~0ULL >> (64 - bits + (isSignedInteger(type) && !isPtx_ ? 1 : 0));
  const std::int64_t least = isSignedInteger(type) || isPtx_ ? static_cast<std::int64_t>(~0ULL << (bits - 1)) : 0;
  if (whole < py::int_(least) || whole > py::int_(largest))
    throw std::overflow_error(fmt::format("{} is not between {} and {}", std::string(py::str(whole)), least, largest));
  const std::uint64_t word = PyLong_AsUnsignedLongLongMask(whole.ptr());
  std::memcpy(to, &word, sizeOf(type));
}

std::vector<Argument> Arguments::adopt(const Device& device) {
  // Views of one array become one allocation, so that the checks see a race between them.
  std::vector<std::pair<std::byte*, std::byte*>> spans;
  spans.reserve(arrays_.size());
  for (const HostArray& array : arrays_) {
    if (!array.bytes().empty()) spans.emplace_back(array.bytes().data(), array.bytes().data() + array.bytes().size());
  }
  std::ranges::sort(spans);
  for (auto span = spans.begin(); span != spans.end();) {
    auto [begin, end] = *span;
    for (; span != spans.end() && span->first < end; ++span) end = std::max(end, span->second);
    adopted_.push_back(device.adopt({begin, end}));
  }
  std::vector<Argument> arguments;
  arguments.reserve(given_.size());
  for (const auto& given : given_) {
    if (const auto* plain = std::get_if<Argument>(&given)) {
      arguments.push_back(*plain);
      continue;
    }
    const HostArray& array = *std::get<const HostArray*>(given);
    const std::uint64_t begin = addressOf(array.bytes().data());
    const Buffer whole = array.bytes().empty() ? device.allocate(0) : *allocationAt(begin);
    BufferArgument buffer{
        .buffer = array.bytes().empty() ? whole : whole.slice(begin - whole.address(), array.bytes().size()),
        .origin = array.bytes().data() - array.start(),
        .isReadOnly = array.isReadOnly()};
    if (kernel_.parameters[arguments.size()].rank > 1)
      std::ranges::copy(array.shape(), buffer.shape.emplace(Extent{1, 1, 1}).begin());
    arguments.emplace_back(std::move(buffer));
  }
  return arguments;
}

std::optional<Buffer> Arguments::allocationAt(std::uint64_t address) const {
  const auto found =
      std::ranges::find_if(adopted_, [=](const Buffer& buffer) { return address - buffer.address() < buffer.size(); });
  return found != adopted_.end() ? std::optional(*found) : std::nullopt;
}

void Arguments::writeBack() {
  for (HostArray& array : arrays_) array.writeBack();
}

}  // namespace heddle::python
