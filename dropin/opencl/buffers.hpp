#pragma once

#include "opencl/commands.hpp"

namespace heddle::dropin::cl {

constexpr std::size_t subBufferAlignment = 128;

struct Mapping {
  std::byte* pointer;
  std::size_t offset;
  std::size_t size;
  bool isWritable = false;
  std::optional<Extent> rows{};  ///< For an image: the bytes in a row, the rows and the slices.
};

/// As on a GPU, the device has a copy of its own even of a host's pointer. A map and an unmap bring the two together.
struct Memory : Object {
  using Id = cl_mem;
  static constexpr const char* noun = "MemObject";
  static constexpr Status invalid = HEDDLE_CL(INVALID_MEM_OBJECT);

  explicit Memory(Buffer buffer) : buffer(std::move(buffer)) {}

  /// Where its bytes are when they are mapped.
  std::byte* onHost();

  Buffer buffer;
  std::shared_ptr<Memory> parent;
  cl_mem_flags flags = 0;
  bool hadProperties = false;
  std::byte* hostPointer = nullptr;  ///< With CL_MEM_USE_HOST_PTR.
  std::shared_ptr<std::byte[]> mirror;
  std::vector<Mapping> mappings;
  std::vector<std::weak_ptr<Memory>> mappedParts;  ///< Of a memory with no parent: it and its descendants, once mapped.

  std::optional<ImageLayout> image;
  std::array<std::uint64_t, 2> hostPitches{};  ///< Of an image's rows and slices, where it is mapped.
};

/// Whether the host may be writing any of these bytes, through this memory or another that shares them.
bool isMappedForWriting(Memory& memory, const Mapping& part);

std::uint64_t largestBuffer();

/// The flags that a new buffer or image has. Throws `Failure` if they or the pointer are wrong.
cl_mem_flags validFlags(cl_mem_flags flags, const void* host);

/// Those of a sub-buffer, or of an image over a buffer, which may only narrow what the parent allows.
cl_mem_flags inheritedFlags(cl_mem_flags own, cl_mem_flags parent);

Buffer allocateFrom(void* contents, std::size_t size);

enum class Wanted { Buffer, Image, Either };

/// One of the submission's own context.
std::shared_ptr<Memory> memoryFor(const Submission& submission, cl_mem id, Wanted wanted = Wanted::Buffer);

/// One side of a transfer.
struct End {
  std::shared_ptr<Memory> memory;  ///< Null for the host's side.
  Region region;
};

/// `size` has the bytes in a row, the rows and the slices.
void submitCopy(Submission& submission, cl_command_type type, bool blocks, const End& target, const End& source,
                const Extent& size);
void submitFill(Submission& submission, cl_command_type type, const End& target, const Extent& size,
                std::vector<std::byte> pattern);

/// A part of an image, given in texels. Sets `size` as `submitCopy` takes it.
End partOfImage(const Submission& submission, cl_mem id, const size_t* origin, const size_t* region, Extent& size);

struct SamplerObject : Object {
  using Id = cl_sampler;
  static constexpr const char* noun = "Sampler";
  static constexpr Status invalid = HEDDLE_CL(INVALID_SAMPLER);

  Sampler sampler;
  std::vector<cl_sampler_properties> propertiesAsGiven;
};

// The device's limits on images, in texels.
constexpr std::size_t mostImageTexels2D = 16384;
constexpr std::size_t mostImageTexels3D = 2048;  ///< Also the layers of an array.
constexpr std::size_t mostImageBufferTexels = 1 << 27;

void requireRange(const Memory& memory, std::uint64_t offset, std::uint64_t size);
void requireHostAccess(const Memory& memory, bool reads, bool writes);

}  // namespace heddle::dropin::cl
