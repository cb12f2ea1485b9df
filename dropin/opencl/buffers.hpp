#pragma once

#include "opencl/commands.hpp"

namespace heddle::dropin::cl {

constexpr std::size_t subBufferAlignment = 128;

struct Mapping {
  std::byte* pointer;
  std::size_t offset;
  std::size_t size;
  bool isWritable;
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
};

std::uint64_t largestBuffer();

/// One of the submission's own context.
std::shared_ptr<Memory> memoryFor(const Submission& submission, cl_mem id);

void requireRange(const Memory& memory, std::uint64_t offset, std::uint64_t size);
void requireHostAccess(const Memory& memory, bool reads, bool writes);

}  // namespace heddle::dropin::cl
