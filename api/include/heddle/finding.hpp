#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace heddle {

/// The defects that a run can report. docs/findings.md describes each.
enum class FindingKind {
  BarrierDivergence,
  Deadlock,
  SubgroupMisuse,
  OutOfBounds,
  Assertion,
  Fault,
  Race,
  Uninitialized,
  Misaligned,
  Arithmetic,
  Transfer,
  UseAfterFree,
  InvalidFree,
  HostAccess,
  Leak,
  ApiMisuse,
  Timeout,
  Aliasing
};

/// All of them, in that order.
inline constexpr std::array findingKinds{
    FindingKind::BarrierDivergence, FindingKind::Deadlock,   FindingKind::SubgroupMisuse, FindingKind::OutOfBounds,
    FindingKind::Assertion,         FindingKind::Fault,      FindingKind::Race,           FindingKind::Uninitialized,
    FindingKind::Misaligned,        FindingKind::Arithmetic, FindingKind::Transfer,       FindingKind::UseAfterFree,
    FindingKind::InvalidFree,       FindingKind::HostAccess, FindingKind::Leak,           FindingKind::ApiMisuse,
    FindingKind::Timeout,           FindingKind::Aliasing};

/// An error fails the run; a warning does not.
enum class Severity { Warning, Error };

/// A place in a kernel's source, and what happened there.
struct FindingSite {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  std::string sourceLine;  ///< Empty if the file cannot be read.
  std::string note;
};

/// One defect. Its repeats are counted, and the first in the schedule's order is described.
struct Finding {
  FindingKind kind = FindingKind::Fault;
  Severity severity = Severity::Error;
  std::string message;
  std::uint64_t count = 1;
  std::vector<FindingSite> sites;  ///< The first is where the defect is reported. A fault or a transfer has none.
  std::string help;
  std::string task;           ///< "graph.task", if a plan ran its kernel.
  std::uint64_t address = 0;  ///< What a fault or an out-of-bounds access reached for. It differs from run to run.
};

/// The name that JSON and the docs use, such as "barrier-divergence".
std::string_view toString(FindingKind kind);

/// The reverse. Throws `Error`, listing the names, for any other.
FindingKind parseFindingKind(std::string_view name);

/// "warning" or "error".
std::string_view toString(Severity severity);

/// The finding in the form of a compiler's diagnostic, ending in a newline.
std::string toString(const Finding& finding, bool inColor = false);

/// Whether standard error is a terminal that takes colours, and NO_COLOR does not forbid them.
bool standardErrorTakesColor();

/// Whether two findings, perhaps of different runs, are of one kind and at the same lines.
bool isSameDefect(const Finding& a, const Finding& b);

/// Whether any of the findings fails the run.
bool hasError(const std::vector<Finding>& findings);

namespace detail {

/// What a finding says of a float that does not fit its integer. A comparison knows that cause by it.
inline constexpr std::string_view undefinedConversionPhrase = "is converted to an integer";

}  // namespace detail

}  // namespace heddle

#pragma GCC visibility pop
