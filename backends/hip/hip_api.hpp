#pragma once

// HIP's module API and the CUDA driver's have the same shape, and so have hiprtc and NVRTC. This is that shape.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "heddle/device.hpp"

namespace heddle::gpu {

/// Each returns 0 for success. A handle is a pointer, and an address on the device a word.
struct HipApi {
  using Handle = void*;
  using Address = std::uint64_t;

  struct Card {
    DeviceInfo info;  ///< Without its id.
    std::string architecture;

    /// Makes it the calling thread's device.
    std::function<int()> select;
  };

  bool isNvidia = false;
  std::vector<Card> cards;
  std::string compilerVersion;
  bool hasBuiltInHeaders = true;  ///< The compiler declares all of the device's functions itself.
  std::string includeFolder;      ///< The vendor's other headers.
  std::function<std::string(int)> describeStatus;

  /// Lets a kernel have this much dynamic local memory.
  std::function<int(Handle function, int bytes)> allowSharedBytes;

  /// Only NVIDIA's have these, from CUDA 12 on. The first is `launch` with clusters, and the second turns one of the
  /// emulator's tensor maps into the driver's, in place.
  std::function<int(Handle function, const Extent& groups, const Extent& size, const Extent& cluster,
                    unsigned sharedBytes, Handle stream, void** arguments)>
      launchClusters;
  std::function<int(std::byte* map)> encodeTensorMap;

  int (*allocate)(Address*, std::size_t);
  int (*free)(Address);
  int (*allocatePinned)(void**, std::size_t, unsigned flags);
  int (*freePinned)(void*);
  int (*fill)(Address, unsigned char, std::size_t, Handle stream);
  int (*write)(Address, const void*, std::size_t, Handle stream);
  int (*read)(void*, Address, std::size_t, Handle stream);
  int (*copy)(Address to, Address from, std::size_t, Handle stream);

  int (*createStream)(Handle*, unsigned flags);
  int (*destroyStream)(Handle);
  int (*awaitStream)(Handle);
  int (*awaitDevice)();
  int (*createEvent)(Handle*, unsigned flags);
  int (*destroyEvent)(Handle);
  int (*recordEvent)(Handle event, Handle stream);
  int (*awaitEvent)(Handle);
  int (*measure)(float* milliseconds, Handle start, Handle end);

  int (*loadModule)(Handle*, const void* binary);
  int (*unloadModule)(Handle);
  int (*findFunction)(Handle*, Handle module, const char*);
  int (*findVariable)(Address*, std::size_t*, Handle module, const char*);
  int (*launch)(Handle function, unsigned groupsX, unsigned groupsY, unsigned groupsZ, unsigned sizeX, unsigned sizeY,
                unsigned sizeZ, unsigned sharedBytes, Handle stream, void** arguments, void** extra);

  int (*createProgram)(Handle*, const char* text, const char* name, int headerCount, const char** headers,
                       const char** headerNames);
  int (*destroyProgram)(Handle*);
  int (*addName)(Handle, const char* expression);
  int (*compile)(Handle, int optionCount, const char** options);
  int (*loweredName)(Handle, const char* expression, const char** name);
  int (*logSize)(Handle, std::size_t*);
  int (*log)(Handle, char*);
  int (*codeSize)(Handle, std::size_t*);
  int (*code)(Handle, char*);

  /// Throws `Error` unless the status is success. `action` goes after "cannot".
  void require(int status, std::string_view action) const;
};

/// Each throws `Error`, saying what it tried, unless it finds a GPU.
std::shared_ptr<const HipApi> loadAmdApi();
std::shared_ptr<const HipApi> loadNvidiaApi();

}  // namespace heddle::gpu
