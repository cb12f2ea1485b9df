#pragma once

// Programs as bytes: in a file that `heddle cc` built, and as an OpenCL binary. docs/captures.md has the format.

#include <heddle/detail/toolchain.hpp>
#include <heddle/module.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::dropin {

struct PackedProgram {
  Program program;
  bool isRelocatable = false;  ///< It is to be linked with others.
  bool isLibrary = false;      ///< `clLinkProgram` made it, to be linked again.
  std::vector<std::string> managedVariables;
  bool keepsStreams = true;  ///< False for the first release, whose host code drops some streams and waits.
  std::string precompiled;   ///< For `detail::offerPrecompiled`; it may be empty.
};

/// What was built for the emulator, in a form that needs no file to be built again.
std::pair<PackedProgram, detail::Precompiled> packForLater(const Program& source, const Module& module);

std::string pack(const PackedProgram& packed);

/// The same as text, which stands in for PTX or for a GPU's binary. Unpacking throws `Error` if it is damaged.
std::string packAsText(const PackedProgram& packed);
bool isTextImage(std::string_view text);
PackedProgram unpackTextImage(std::string_view text);

/// Throws `Error` unless the bytes are a whole packed program.
PackedProgram unpackProgram(std::string_view bytes);

/// The packed program that starts here, whose header gives its length.
std::string_view packedAt(const char* start);

}  // namespace heddle::dropin
