#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "heddle/vector_types.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// OpenCL's scalar types. `Opaque` is anything else: a struct, or what a `void*` points to.
enum class ScalarType {
  Opaque,
  Bool,
  Char,
  UChar,
  Short,
  UShort,
  Int,
  UInt,
  Long,
  ULong,
  Half,
  BFloat16,
  Float,
  Double
};

/// A scalar, or a short vector of them.
struct DataType {
  ScalarType scalar = ScalarType::Opaque;
  unsigned lanes = 1;

  bool operator==(const DataType&) const = default;
};

/// In bytes; 1 for `Opaque`.
std::size_t sizeOf(ScalarType type);

/// Whether it is one of the four floating-point types.
bool isFloatingPoint(ScalarType type);

/// Whether it is a signed integer.
bool isSignedInteger(ScalarType type);

/// Whether data of one type may be passed as the other: they are equal, or integers that differ only in sign.
bool isInterchangeable(ScalarType first, ScalarType second);

/// OpenCL's spelling, such as "uint" or "float4".
std::string toString(DataType type);

/// The reverse of `toString`; empty if the name is no type.
std::optional<DataType> parseDataType(std::string_view name);

namespace detail {

template <class T>
inline constexpr int lanesOf = 1;
template <class T, int Lanes>
inline constexpr int lanesOf<Vector<T, Lanes>> = isDeviceVector(Lanes) ? Lanes : 1;

template <class T>
inline constexpr bool isFloatingType =
    std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

}  // namespace detail

/// The type under which a device sees `T`.
template <class T>
constexpr DataType dataTypeOf() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_enum_v<Plain>) {
    return dataTypeOf<std::underlying_type_t<Plain>>();
  } else if constexpr (detail::lanesOf<Plain> > 1) {
    return {dataTypeOf<std::remove_reference_t<decltype(std::declval<Plain&>()[0])>>().scalar, detail::lanesOf<Plain>};
  } else if constexpr (std::is_same_v<Plain, half>) {
    return {ScalarType::Half};
  } else if constexpr (std::is_same_v<Plain, bfloat16>) {
    return {ScalarType::BFloat16};
  } else if constexpr (std::is_same_v<Plain, bool>) {
    return {ScalarType::Bool};
  } else if constexpr (std::is_same_v<Plain, float>) {
    return {ScalarType::Float};
  } else if constexpr (std::is_same_v<Plain, double>) {
    return {ScalarType::Double};
  } else if constexpr (std::is_integral_v<Plain>) {
    constexpr bool isSigned = std::is_signed_v<Plain>;
    switch (sizeof(Plain)) {
      case 1: return {isSigned ? ScalarType::Char : ScalarType::UChar};
      case 2: return {isSigned ? ScalarType::Short : ScalarType::UShort};
      case 4: return {isSigned ? ScalarType::Int : ScalarType::UInt};
      default: return {isSigned ? ScalarType::Long : ScalarType::ULong};
    }
  } else {
    return {};
  }
}

}  // namespace heddle

#pragma GCC visibility pop
