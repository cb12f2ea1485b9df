#pragma once

// How a C++ kernel that the host compiler built reaches the device that runs it. Not for users.

#include <cstddef>
#include <cstdint>

namespace heddle::detail {

/// Where a kernel made a call. As a default argument, `here()` gives the caller's place.
struct CallSite {
  const char* file;
  unsigned line;

  static constexpr CallSite here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
    return {file, line};
  }
};

/// Thrown by a `Span`, and turned into a finding where the work-item began.
struct IndexOutOfBounds {
  CallSite site;
  const void* data;
  std::int64_t index;
  std::size_t size;
};

/// The running work-item, as its device implements it.
class WorkItem {
 public:
  virtual ~WorkItem() = default;
  virtual void barrier(CallSite site) = 0;
  virtual void* allocateLocal(std::size_t bytes, std::size_t alignment, CallSite site) = 0;
};

}  // namespace heddle::detail
