// Each thread copies its share at once, and waiting for the copy is a barrier.

#pragma once

#include <cooperative_groups.h>

// A file for the host alone may include this through a shared header.
#ifdef __CUDA__

namespace cooperative_groups {

template <class Group, class T>
__HEDDLE_DEVICE void memcpy_async(const Group& group, T* to, const T* from, size_t bytes) {
  if constexpr (__is_same(Group, thread_block)) {
    __heddle_group_argument((unsigned long)to);
    __heddle_group_argument((unsigned long)from);
    __heddle_group_argument(bytes);
  }
  __heddle_begin_copy(0);
  const auto copyAs = [&](auto piece) {
    using Piece = decltype(piece);
    for (size_t at = group.thread_rank(); at < bytes / sizeof piece; at += group.size())
      ((Piece*)to)[at] = ((const Piece*)from)[at];
  };
  // As wide as on a GPU, so that an analysis counts its requests.
  const size_t bits = (size_t)to | (size_t)from | bytes;
  bits % 16 == 0 ? copyAs(uint4{}) : (bits % 4 == 0 ? copyAs(0U) : copyAs(char{}));
  __heddle_end_copy();
}

template <class Group, class T>
__HEDDLE_DEVICE void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
  memcpy_async(group, to, from, min(room, count) * sizeof(T));
}

template <class Group>
__HEDDLE_DEVICE void wait(const Group& group) {
  __heddle_await_copies(0, 0);
  group.sync();
}
template <unsigned Stages, class Group>
__HEDDLE_DEVICE void wait_prior(const Group& group) {
  __heddle_await_copies(0, Stages);
  group.sync();
}

}  // namespace cooperative_groups

#endif
