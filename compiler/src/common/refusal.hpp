#pragma once

// The ways in which a compile ends early. None may be thrown through LLVM's frames.

#include <stdexcept>
#include <string>

#include "compiler_protocol.hpp"

namespace heddle::compiler {

/// The compile fails, and the user is told this.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const std::string& message, protocol::Cause cause = protocol::Cause::Other)
      : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] protocol::Cause cause() const { return cause_; }

 private:
  protocol::Cause cause_;
};

/// The vector engine or the fast checker cannot take the kernel, so the fibers or the full checker will. The message
/// completes "the kernel has ...".
struct Declined : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The vector engine can take the kernel only in rounds, so the compile starts again.
struct NeedsRounds : Declined {
  using Declined::Declined;
};

/// For a request that is `onlyIfQuick`.
struct SlowToCompile : std::exception {};

}  // namespace heddle::compiler
