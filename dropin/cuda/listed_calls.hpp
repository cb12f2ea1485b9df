#pragma once

// What the lists of the runtime's calls and of the driver's share.

#include "cuda/context.hpp"

// The topics of refused calls.
#define __IPC "memory or events that processes share"
#define __GRAPHICS "resources of a graphics API"
#define __VIRTUAL_MEMORY "sparse arrays or virtual memory management"
#define __TEXTURE_REFERENCES "texture references"

namespace heddle::dropin {

using Function = void (*)();

/// A call's twin, whose default stream is the thread's own.
template <auto Call>
struct OnOwnStream;

template <class Status, class... Parameters, Status (*Call)(Parameters...)>
struct OnOwnStream<Call> {
  static Status call(Parameters... arguments) {
    const PerThreadDefault scope;
    return Call(arguments...);
  }
};

}  // namespace heddle::dropin
