#pragma once

// The first pass of a checked launch: a screen runs it, and either proves it clean or is undone.

#include <optional>

#include "check/objects.hpp"
#include "run/launch_run.hpp"

namespace heddle::emulation {

/// The plan is for the screen's code. If the result is empty, the launch has left no trace.
std::optional<Outcome> runScreened(EmulatorCore& core, LaunchPlan plan, const abi::CheckTable& table,
                                   const VariableBindings& bindings, std::uint64_t granule);

}  // namespace heddle::emulation
