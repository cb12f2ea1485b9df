#pragma once

// Runs a launch under the fast checker, which either proves it clean or is undone. docs/internals/fast-checker.md
// explains it.

#include <optional>

#include "check/checker_choice.hpp"
#include "check/objects.hpp"
#include "compiler_protocol.hpp"
#include "explanation.hpp"
#include "run/launch_run.hpp"

namespace heddle::emulation {

struct FastVerdict {
  /// Set if the launch has been judged, or ran out of time. Otherwise memory is as it was before the launch.
  std::optional<Outcome> outcome;
  std::string reason;                    ///< Why there is no outcome.
  bool bailedOut = false;                ///< The kernel ran, and could not be proved clean.
  bool needsGeneralCode = false;         ///< Code with `GeneralFastChecks` would have run.
  std::optional<std::uint32_t> suspect;  ///< The variable that made it bail out, if watching that may help.
  bool watchedInVain = false;            ///< The watched variables had no race, and no fence that could order them.
};

/// The code that is to run, and what the launch gives it.
struct FastRequest {
  const abi::CheckTable& table;
  const protocol::FastCode& code;
  VariableBindings bindings;
  bool isGeneral;
  bool hasWideOffsets;
  bool watches;
  Explanation* explanation;  ///< It may be null.
};

/// `plan` must be of code compiled with the fast checks. Under `Checker::Both` a judged launch is undone too, so that
/// the full checker starts from the same memory. `parallelBackOff` is the kernel's, for launches that need one worker.
FastVerdict runFastChecker(EmulatorCore& core, LaunchPlan plan, const FastRequest& request, BackOff& parallelBackOff);

}  // namespace heddle::emulation
