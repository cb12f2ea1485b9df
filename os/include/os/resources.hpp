#pragma once

// Asks first for what the system would otherwise end the process over. Each throws `Error` if there is too little.

#include <string_view>

namespace heddle::os {

/// The system promises any number of pages, and runs out only as they are touched. `bytes` may be beyond 64 bits.
/// `purpose` follows their number in the message, unless it is empty.
void requireMemory(long double bytes, std::string_view purpose);

/// For so many, with this one, under `ulimit -v`.
void requireRoomForThreads(unsigned count);

}  // namespace heddle::os
