#pragma once

// Code that a program loads while it runs. A library is a module that no context owns, and its kernels are functions.

#include "driver/call.hpp"

// NOLINTBEGIN(readability-identifier-naming): the vendor's headers name these.

/// Its address stands for the kernel in the runtime's calls, as a stub's does.
struct CUfunc_st : heddle::dropin::Handle<CUfunc_st> {
  static constexpr cudaError_t staleCode = cudaErrorInvalidResourceHandle;
  static constexpr const char* noun = "function";

  explicit CUfunc_st(CUmodule module) : module(module) {}

  CUmodule module;

  // For `cuLaunchGrid`.
  dim3 threads;
  unsigned sharedBytes = 0;
  std::vector<std::byte> arguments;
  std::size_t argumentBytes = 0;
};

struct CUmod_st : heddle::dropin::Handle<CUmod_st> {
  static constexpr cudaError_t staleCode = cudaErrorInvalidResourceHandle;
  static constexpr const char* noun = "module";

  CUmod_st(heddle::dropin::Programs::Unit& unit, const void* owner) : unit(unit), owner(owner) {}

  heddle::dropin::Programs::Unit& unit;
  const void* owner;
  std::map<std::string, CUfunc_st> functions;
};

// NOLINTEND(readability-identifier-naming)

namespace heddle::dropin {

/// The options of a load or a link, of which only the logs matter here. They point into the program's arrays.
struct JitOptions {
  unsigned count = 0;
  const CUjit_option* names = nullptr;
  void** values = nullptr;

  /// Runs the step, and fills the logs. Throws `CallFailure` if the code does not compile.
  void logging(const std::function<void()>& step) const;
};

/// PTX, or an image from the stand-ins for nvcc and NVRTC. Fails the run for machine code.
PackedProgram readImage(Context& context, std::string_view image, const std::string& name);

/// The image whose length only its contents tell.
std::string_view imageAt(const void* start);

/// Throws `CallFailure` if it cannot be read.
std::string readImageFile(const char* path);

void unloadModule(Context& context, CUmod_st& module);

}  // namespace heddle::dropin
