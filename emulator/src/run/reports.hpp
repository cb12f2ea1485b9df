#pragma once

// Puts what an engine noticed into words, and adds it to the launch's findings.

#include <memory>
#include <span>
#include <string>

#include "heddle/finding.hpp"
#include "run/alarm.hpp"
#include "run/fault_guard.hpp"
#include "run/finding_log.hpp"
#include "run/work_item.hpp"

namespace heddle::emulation {

class LaunchRun;
class ResidentGroup;

/// Such as "(3, 1)".
std::string spell(const abi::Triple& id, std::uint64_t rank);

/// Names a work-item by its local, group and global id, or by `threadIdx` and `blockIdx`.
std::string who(const LaunchRun& run, const abi::Triple& group, std::uint64_t linearId);

/// Adds the site, and the calls that led to it. With no site, the note goes into the message.
void addSite(Finding& finding, const abi::Site* site, const std::string& note);

/// `waiting` is at a barrier that `other` does not come to.
void reportDivergence(const WorkItem& waiting, const WorkItem& other, Consequence consequence);

/// The same where whole sub-groups differ, and the device releases them together. Only the fibers can go on.
void reportPairedBarriers(const WorkItem& waiting, const WorkItem& other);

/// The two name different work-items as the source of one broadcast.
void reportDifferentSources(const WorkItem& first, const WorkItem& other);

/// `waiting` is in a sub-group operation whose mask names `missing`, and nothing can move.
void reportMissingLane(const WorkItem& waiting, const WorkItem& missing);

/// For a matrix operation. `absent` is null if that lane has returned, or if the group has none.
void reportAbsentLane(const WorkItem& waiting, unsigned lanes, unsigned lane, const WorkItem* absent);

/// `deviceIsFull` says that further groups could not start.
void reportDeadlock(std::span<const std::unique_ptr<ResidentGroup>> groups, bool deviceIsFull);

/// An error that ends one work-item, at its site if it has one.
void reportFailure(const WorkItem& item, FindingKind kind, const std::string& message, const std::string& help);

void reportFault(const ResidentGroup& group, const Fault& fault);
void reportTimeout(const ResidentGroup& group, const StackSamples& samples);

/// The remedy for a stack that is full.
extern const char* const stackOverflowHelp;

}  // namespace heddle::emulation
