#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heddle/data_type.hpp"
#include "heddle/image.hpp"
#include "heddle/range.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// What a parameter takes.
enum class ParameterKind {
  Value,   ///< A scalar, a vector or a struct.
  Buffer,  ///< A pointer to global or constant memory.
  Span,    ///< A buffer with its sizes: a C++ kernel's `Span`, `Span2D` or `Span3D`.
  Reduce,  ///< A buffer whose first element gets a C++ kernel's `Reduce`.
  Local,   ///< An OpenCL `local` pointer, given as a size.
};

/// The operator of a `Reduce`. It is `Own` for a user's operator or type.
enum class Reduction { Sum = 0, Min = 2, Max = 3, Product = 11, Own = 255 };

/// A run of scalars, or a pointer, inside a value.
struct Field {
  std::string name;  ///< The path from the parameter, such as ".size.x".
  std::size_t offset = 0;
  DataType type;          ///< For a pointer, what it points to.
  std::size_t count = 1;  ///< Scalars in a row, for a vector or an array.
  bool isPointer = false;
};

/// One parameter of a kernel, or a program's `__device__` or `__constant__` variable.
struct Parameter {
  std::string name;
  std::string typeName;  ///< As the source spells it.
  ParameterKind kind = ParameterKind::Value;
  DataType type;              ///< Of the value, or of a buffer's elements.
  std::size_t size = 0;       ///< In bytes, likewise.
  bool readOnly = false;      ///< The kernel declares that it does not write the buffer.
  std::vector<Field> fields;  ///< The layout of a value, or of a buffer's structs if they have no union.
  unsigned rank = 1;          ///< The dimensions of a `Span`.
  Reduction reduction = Reduction::Sum;
  std::string linkName;       ///< A variable's mangled name.
  std::string plainTypeName;  ///< In OpenCL C, the type without qualifiers, such as "uint*".

  /// In OpenCL C: "global", "constant" or "local", and "const", "restrict" and "volatile". For a variable: "managed"
  /// and "static".
  std::vector<std::string> qualifiers;

  /// An image is a `Buffer`, whose qualifier is "read_only", "write_only" or "read_write". A sampler is a `Value`.
  std::optional<ImageType> image{};
  bool isSampler = false;

  /// For a `Reduce` of a `HostKernel`: its operator, which combines the second value into the first.
  void (*combine)(void* into, const void* other) = nullptr;

  std::size_t alignment = 0;  ///< Of a `Value` of CUDA, HIP or PTX.

  /// A 64-bit `Value` of PTX, which also takes a buffer or null. One that is seen to be an address is a `Buffer`.
  bool mayBeAddress = false;
};

/// What a kernel's `Grid` states about its launch. A size that may be anything is 0.
struct GridAssumption {
  Extent localSize{};
  Extent groupCount{};
  unsigned subGroupSize = 0;
};

/// How a kernel uses one buffer.
struct AccessPattern {
  /// If not 0, the work-item with global id i touches only the i-th run of this many bytes.
  std::uint64_t bytesPerItem = 0;
  bool written = true;
};

/// What a kernel takes, and what it allows on the device that built it.
struct KernelInfo {
  std::string name;
  std::vector<Parameter> parameters;
  std::uint64_t staticLocalMemory = 0;        ///< In bytes.
  std::optional<Extent> requiredLocalSize;    ///< From `reqd_work_group_size`.
  std::optional<std::uint64_t> maxGroupSize;  ///< From `__launch_bounds__`.
  std::vector<GridAssumption> assumptions;
  bool needsGrid = true;   ///< Only a C++ kernel with no `KernelContext` does not.
  bool hasIntIds = false;  ///< It has a `KernelContext`, whose ids are ints.
  Limits limits;
  std::string linkName;              ///< The mangled name.
  std::vector<std::string> hints{};  ///< OpenCL's `work_group_size_hint` and `vec_type_hint`, as the source has them.

  /// The local size need not divide the global one: on the emulator, from OpenCL C 2.0 on.
  bool allowsUnevenGroups = false;

  /// The functions that it calls whose last bits are each vendor's own, such as "sin" and "native_exp".
  std::vector<std::string> approximations{};

  std::optional<Extent> requiredClusterSize{};  ///< From `__cluster_dims__`.

  std::uint64_t constantMemory = 0;  ///< The bytes of its whole program's constant data.

  /// The bytes of the private arrays that it and its helpers declare. A GPU may keep some of them in registers.
  std::uint64_t privateArrayMemory = 0;
};

}  // namespace heddle

#pragma GCC visibility pop
