#pragma once

// One launch of a program, with all that it takes to run it again.

#include "heddle/emulator.hpp"
#include "heddle/launch.hpp"
#include "heddle/program.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// A word that holds an address, which a replay must relocate.
struct CapturedPointer {
  std::uint64_t at = 0;
  std::uint64_t memory = 0;  ///< An index into `Capture::memories`.
  std::uint64_t offset = 0;
};

/// An allocation, a variable, or the value of an argument.
struct CapturedBytes {
  std::vector<std::byte> bytes;
  std::vector<ByteRun> unwritten;
  std::vector<CapturedPointer> pointers;
  std::string symbol;  ///< A variable's mangled name.
};

struct CapturedArgument {
  enum class Kind { Value, Buffer, Local, Null };

  Kind kind = Kind::Null;
  CapturedBytes value;
  std::uint64_t memory = 0;
  ByteRun part;  ///< Of that memory. Local memory has only a size.
  std::int64_t origin = 0;
  bool isReadOnly = false;
  bool isWriteOnly = false;
  std::optional<ImageLayout> image{};
};

struct Capture {
  Program program;
  std::string kernel;  ///< Its mangled name.
  Range range;
  std::uint64_t sharedBytes = 0;
  EmulatorOptions emulator;  ///< Only the options that describe the device.
  std::vector<CapturedBytes> memories;
  std::vector<CapturedArgument> arguments;

  /// Which of its kernel's launches it is, and which of all the program's, from 1. They are 0 if that is not known.
  std::uint64_t number = 0;
  std::uint64_t sequence = 0;
  std::string name{};  ///< The kernel's, as its source spells it. It may be empty.

  std::optional<Extent> clusterSize{};
};

}  // namespace heddle

#pragma GCC visibility pop
