#pragma once

// Puts what an engine noticed into words, and adds it to the launch's findings.

#include <memory>
#include <span>
#include <string>

#include "heddle/finding.hpp"
#include "run/fault_guard.hpp"
#include "run/work_item.hpp"

namespace heddle::emulation {

class FiberGroup;

/// `waiting` is at a barrier that `other` does not come to.
void reportDivergence(const WorkItem& waiting, const WorkItem& other, Severity severity);

/// `waiting` is in a sub-group operation whose mask names `missing`, and nothing can move.
void reportMissingLane(const WorkItem& waiting, const WorkItem& missing);

/// `deviceIsFull` says that further groups could not start.
void reportDeadlock(std::span<const std::unique_ptr<FiberGroup>> groups, bool deviceIsFull);

/// An error that ends one work-item, at its site if it has one.
void reportFailure(const WorkItem& item, FindingKind kind, const std::string& message, const std::string& help);

void reportFault(const FiberGroup& group, const Fault& fault);

/// The remedy for a stack that is full.
extern const char* const stackOverflowHelp;

}  // namespace heddle::emulation
