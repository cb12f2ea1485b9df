#pragma once

// What the stand-ins for the vendors' libraries share: how a call fails, and how it becomes a stream's command.

#include "cuda/context.hpp"

namespace heddle::dropin {

enum class Library { Blas, Fft, Rand, Sparse };

// A routine fails as the runtime's calls do, with one of these codes. Each library has a status for each.
constexpr cudaError_t badHandle = cudaErrorInitializationError;
constexpr cudaError_t badValue = cudaErrorInvalidValue;
constexpr cudaError_t badSize = cudaErrorInvalidConfiguration;
constexpr cudaError_t badType = cudaErrorInvalidChannelDescriptor;
constexpr cudaError_t notOffered = cudaErrorNotSupported;  ///< By the vendor's library either.
constexpr cudaError_t badOperand = cudaErrorIllegalAddress;

/// As `require`, but under the checks it is an error: few programs look at a routine's status.
template <class... Values>
void demand(bool holds, cudaError_t code, fmt::format_string<Values...> cause, Values&&... values) {
  if (holds) return;
  throw CallFailure{code,
                    {FindingKind::ApiMisuse, Severity::Error, fmt::format(cause, std::forward<Values>(values)...)}};
}

/// Both vendors' names lead to NVIDIA's symbols, but for the routines that make a handle. Those call this with their
/// own name, and so choose whose names and statuses the program gets.
void noteVendor(std::string_view routine);
bool speaksAmd(const Context& context);

/// Whether an argument is the enumerator that has this number in AMD's library. To NVIDIA's, such a number is invalid.
inline bool isAmdValue(unsigned argument, unsigned number) { return argument == number && speaksAmd(Context::get()); }

/// The routine's name as the program spelt it.
std::string routineName(const Context& context, std::string_view symbol);

/// Runs the body of a routine, alone, and turns what it throws into the library's status.
int guardRoutine(Library library, const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION());

/// The name of a status, such as CUBLAS_STATUS_SUCCESS.
const char* statusName(Library library, int status, bool isAmd);

class Operands;

/// Runs `compute` as a command of the stream, or adds it to the graph that the stream is being captured into.
/// `isAwaited` is for a routine that gives the host a result.
void submitRoutine(Context& context, cudaStream_t stream, const char* name, std::function<void(Operands&)> compute,
                   bool isAwaited = false);

/// Calls `work` with ranges that make up 0 to `count`, on the emulator's threads. `cost` is about the nanoseconds that
/// one index takes. `work` must not throw.
void inParallel(std::int64_t count, std::int64_t cost, const std::function<void(std::int64_t, std::int64_t)>& work);

}  // namespace heddle::dropin
