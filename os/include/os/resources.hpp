#pragma once

// Checks ahead for resources whose lack would kill the process. Each throws `Error` if there is too little.

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace heddle::os {

/// The system promises any number of pages, and runs out only as they are touched. `bytes` may be beyond 64 bits.
/// `purpose` follows their number in the message, unless it is empty.
void requireMemory(long double bytes, std::string_view purpose);

/// The bytes that this process may still take, on the machine and within the limits of its control groups, which are
/// how a container is limited. /proc and /sys are read under `root`.
std::uint64_t availableMemory(const std::filesystem::path& root = "/");

/// Checks that `count` threads, including this one, fit under `ulimit -v`.
void requireRoomForThreads(unsigned count);

}  // namespace heddle::os
