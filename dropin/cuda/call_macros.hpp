#pragma once

// Macros that define several calls from one list of parameters, which stands in parentheses.

#define HEDDLE_UNPACK(...) __VA_ARGS__

/// Defines a call and its asynchronous twin. Both pass `submit` their stream, if any, and a function that makes their
/// work from the context.
#define HEDDLE_WITH_ASYNC_TWIN(Status, submit, name, parameters, ...)                                    \
  Status name(HEDDLE_UNPACK parameters) {                                                                \
    return submit(std::nullopt, [=]([[maybe_unused]] Context& context) -> Work { return __VA_ARGS__; }); \
  }                                                                                                      \
  Status name##Async(HEDDLE_UNPACK parameters, cudaStream_t stream) {                                    \
    return submit(stream, [=]([[maybe_unused]] Context& context) -> Work { return __VA_ARGS__; });       \
  }
