#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "heddle/workload/array_data.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// A SPEC of the command line: docs/command.md has the grammar.
struct DataSpec {
  enum class Kind { Value, Array, Local, Struct, Null, Structs };

  Kind kind = Kind::Value;
  ArrayData data;                 ///< For `Local` and `Structs`, only its shape.
  std::vector<DataSpec> members;  ///< Nested structs are flattened. Of `Structs`, each has its bytes for every one.
  bool isNormalized = false;      ///< As an image, its integers stand for fractions.
};

/// The same seed gives the same `random` data. Throws `Error`, quoting the text.
DataSpec parseDataSpec(std::string_view text, std::uint64_t seed);

}  // namespace heddle

#pragma GCC visibility pop
