#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <atomic>
#include "heddle/analysis.hpp"
#include "heddle/buffer.hpp"
#include "heddle/checks.hpp"
#include "heddle/data_type.hpp"
#include "heddle/image.hpp"
#include "heddle/range.hpp"
#include "heddle/signature.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// A buffer for a pointer parameter. Unless `elements` is `Opaque`, it is checked against the signature.
struct BufferArgument {
  Buffer buffer;
  ScalarType elements = ScalarType::Opaque;

  /// The size of a `Span` in each of its dimensions, the slowest first. If empty, it has as many elements as fit.
  std::optional<Extent> shape;

  /// The kernel finds the buffer's first byte this far past its pointer, and must touch nothing but the buffer. It is
  /// positive for a batch, and negative for a pointer into the buffer's middle.
  std::int64_t origin = 0;

  bool isReadOnly = false;   ///< The checks forbid writing it, whatever the kernel declares.
  bool isWriteOnly = false;  ///< The checks forbid reading it.

  /// The buffer is only the one that a raw pointer lies in or near. If the pointer is outside it, and the kernel's
  /// first access through it is in another allocation, the checks take that one.
  bool isGuess = false;

  /// For an image parameter, and for no other.
  std::optional<ImageLayout> image{};
};

/// A scalar, a vector or a struct, copied into the launch.
struct ValueArgument {
  std::vector<std::byte> bytes;
  DataType type;

  /// Its bytes, under the type that a device sees.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  static ValueArgument of(const T& value) {
    ValueArgument argument{std::vector<std::byte>(sizeof(T)), dataTypeOf<T>()};
    std::memcpy(argument.bytes.data(), &value, sizeof(T));
    return argument;
  }
};

/// The size of an OpenCL `local` parameter.
struct LocalBytes {
  std::size_t size = 0;
};

/// For a pointer parameter that is to have no buffer.
struct NullPointer {};

/// What is passed for one parameter.
using Argument = std::variant<BufferArgument, ValueArgument, LocalBytes, NullPointer>;

/// Some of a launch's groups, by linear id.
struct GroupWindow {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

/// The heap of `malloc` and `new` in a kernel on the emulator.
struct HeapChoice {
  std::uint64_t bytes = 8 << 20;
  std::uint64_t number = 0;  ///< Launches with the same number share those bytes.
};

/// One run of a kernel.
struct Launch {
  Range range;
  std::vector<Argument> arguments;
  std::size_t sharedBytes = 0;  ///< The size of `extern __shared__` memory.

  /// Takes the text of each `printf`, one call at a time, on any thread. If empty, it goes to standard output.
  std::function<void(std::string_view)> print;

  /// For a batch: only these groups run, with the ids and sizes of the whole range.
  std::optional<GroupWindow> window;

  /// Turns the checks on. A device without `Capabilities::checks` refuses the launch.
  std::optional<CheckOptions> checks;

  /// In a checked launch, is called as each defect first shows, on the guilty work-item's stack if the emulator has
  /// `debug` set. The outcome may still leave it out, as following from another.
  std::function<void(const Finding&)> onFinding;

  /// The emulator calls it, on any thread, with the number of groups that it has run and their total.
  std::function<void(std::uint64_t, std::uint64_t)> onProgress;

  /// If false, a GPU saves the cost of timing the launch, whose duration is then 0.
  bool isTimed = true;

  /// A GPU runs Heddle's translation, even of a source that its own compiler takes.
  bool translates = false;

  /// An unchecked launch on the emulator counts its `Outcome::work`.
  bool countsWork = false;

  /// A checked launch says, in `Outcome::lastWriter`, who wrote the byte at this device address.
  std::uint64_t tracedAddress = 0;

  /// A checked launch gives its `Outcome::footprint`.
  bool findsFootprint = false;

  HeapChoice heap{};

  /// On an exact device: these of `KernelInfo::approximations` keep the vendor's code, and a native source stays
  /// native. That tells which function makes a difference.
  std::optional<std::vector<std::string>> vendorFunctions{};

  /// How many groups make a cluster, in each dimension. A cluster's groups run at the same time, and can reach each
  /// other's local memory. It needs sm_90.
  std::optional<Extent> clusterSize{};

  /// An unchecked launch on the emulator gives its `Outcome::analysis`.
  std::optional<AnalysisOptions> analysis{};

  /// The emulator ends the launch soon after this is set, with a `Timeout` finding. A signal handler may set it.
  const std::atomic<bool>* interruption = nullptr;
};

/// The launch's size of a cluster, or else the kernel's.
inline std::optional<Extent> clusterOf(const KernelInfo& kernel, const Launch& launch) {
  return launch.clusterSize ? launch.clusterSize : kernel.requiredClusterSize;
}

}  // namespace heddle

#pragma GCC visibility pop
