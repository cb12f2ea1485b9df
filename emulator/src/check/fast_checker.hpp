#pragma once

// Runs a launch under the fast checker, which either proves it clean or is undone. docs/internals/fast-checker.md
// explains it.

#include <optional>

#include "check/checker_choice.hpp"
#include "check/objects.hpp"
#include "run/launch_run.hpp"

namespace heddle::emulation {

struct FastVerdict {
  /// Set if the launch is clean, or ran out of time. Otherwise memory is as it was before the launch.
  std::optional<Outcome> outcome;
  std::string reason;               ///< Why there is no outcome.
  bool bailedOut = false;           ///< The kernel ran, and could not be proved clean.
  bool needsStampedInputs = false;  ///< Code that stamps its inputs would have run.
};

/// How the fast checks were compiled.
struct FastCode {
  std::uint64_t granule;
  bool stampsInputs;
};

/// `plan` must be of code compiled with the fast checks. Under `Checker::Both` a clean launch is undone too, so that
/// the full checker starts from the same memory. `parallelBackOff` is the kernel's, for launches that need one worker.
FastVerdict runFastChecker(EmulatorCore& core, LaunchPlan plan, const abi::CheckTable& table,
                           const VariableBindings& bindings, FastCode code, BackOff& parallelBackOff);

}  // namespace heddle::emulation
