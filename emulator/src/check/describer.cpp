// Describes every defect but races and arithmetic faults, which have files of their own.

#include "check/describer.hpp"

#include <fmt/format.h>

#include "emulator_core.hpp"
#include "run/reports.hpp"

namespace heddle::emulation {
namespace {

constexpr std::array spaceNames{"local", "global", "private", "constant"};

const char* spaceOf(const ObjectName& object) { return spaceNames[static_cast<unsigned>(object.space)]; }

std::string counted(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string spellIndex(const ObjectName& object, std::int64_t index) {
  const auto flat = static_cast<std::uint64_t>(index);
  if (object.columns == 0 || index < 0) return fmt::format("[{}]", index);
  const std::uint64_t row = flat / object.columns;
  return object.rows == 0 ? fmt::format("[{}][{}]", row, flat % object.columns)
                          : fmt::format("[{}][{}][{}]", row / object.rows, row % object.rows, flat % object.columns);
}

std::string spellSize(const ObjectName& object, std::uint64_t elementBytes) {
  const std::uint64_t count = (object.skipped + object.bytes) / elementBytes;
  if (object.bytes % elementBytes != 0) return counted(object.skipped + object.bytes, "byte");
  if (object.columns == 0) return counted(count, "element");
  const std::uint64_t rows = count / object.columns;
  return object.rows == 0 ? fmt::format("{} x {} elements", rows, object.columns)
                          : fmt::format("{} x {} x {} elements", rows / object.rows, object.rows, object.columns);
}

std::string remedyForOutside(const ObjectName& object) {
  if (object.isSizedByLaunch) return "guard the access, or give the launch more local memory: its size is in bytes";
  if (object.space == Space::Global) return "guard the access, or check the sizes of the buffer and of the launch";
  return "guard the access, or make the array larger";
}

}  // namespace

std::string linesOf(const std::vector<FindingSite>& sites) {
  std::string lines;
  for (const FindingSite& site : sites) lines += fmt::format("{}:{}\n", site.file, site.line);
  return lines;
}

std::string spellElement(const ObjectName& object, std::int64_t offset, std::uint64_t accessBytes) {
  const std::uint64_t elementBytes =
      object.elementBytes != 0 ? object.elementBytes : std::max<std::uint64_t>(accessBytes, 1);
  const auto stride = static_cast<std::int64_t>(elementBytes);
  const auto whole = static_cast<std::int64_t>(static_cast<std::uint64_t>(offset) + object.skipped);
  const std::int64_t within = (whole % stride + stride) % stride;
  const std::int64_t index = whole / stride - (whole % stride < 0 ? 1 : 0);
  if (object.name.empty())
    return fmt::format("byte {} of {} memory of {}", whole, spaceOf(object),
                       counted(object.skipped + object.bytes, "byte"));
  const std::string part = within != 0 ? fmt::format("byte {} of ", within) : "";
  if (object.bytes == elementBytes && object.space != Space::Global) {
    if (index == 0) return fmt::format("{}{} '{}'", part, spaceOf(object), object.name);
    return fmt::format("byte {} of {} '{}', of {}", whole, spaceOf(object), object.name, counted(object.bytes, "byte"));
  }
  return fmt::format("{}{} '{}{}', of {}", part, spaceOf(object), object.name, spellIndex(object, index),
                     spellSize(object, elementBytes));
}

std::vector<FindingSite> Describer::sitesOf(unsigned probe, const std::string& note) const {
  Finding holder;
  addSite(holder, table_.probes[probe].site, note);
  addSourceLines(holder, run_.plan().program);
  return holder.sites;
}

std::string Describer::inLanguage(const char* openCl, const char* cuda, const char* cpp) const {
  const Language language = run_.plan().program != nullptr ? run_.plan().program->language() : Language::Cpp;
  if (language == Language::OpenCL) return openCl;
  return language == Language::Cpp ? cpp : cuda;
}

Defect Describer::defectAt(FindingKind kind, const abi::WorkItem& item, unsigned probe, std::string_view action) const {
  Defect defect{{.kind = kind}};
  defect.finding.sites = sitesOf(probe, fmt::format("{} {}", action, who(run_, item.group->id, item.linearId)));
  defect.lines = linesOf(defect.finding.sites);
  return defect;
}

Defect Describer::badAccess(const abi::WorkItem& item, const BadAccess& bad) const {
  using enum BadAccess::Flaw;

  const char* action = abi::modifies(bad.access.kind) ? "write" : "read";
  Defect defect =
      defectAt(bad.flaw == Misaligned ? FindingKind::Misaligned : FindingKind::OutOfBounds, item, bad.access.probe,
               bad.flaw == Misaligned ? fmt::format("a {} by", action)
                                      : fmt::format("a {} of {} by", action, counted(bad.bytes, "byte")));
  Finding& finding = defect.finding;
  const bool isNearNull = reinterpret_cast<std::uintptr_t>(bad.address) < Mapping::granule;
  finding.address = reinterpret_cast<std::uintptr_t>(bad.address);
  const KernelHeap::Block* block = run_.core().heap.find(bad.address).second;
  if (block != nullptr && !block->isLive && (bad.object.name == nullptr || bad.object.bytes == 0)) {
    finding.kind = FindingKind::UseAfterFree;
    finding.message = fmt::format("{} of memory that a kernel has freed", action);
    finding.help = "free it only after its last use";
    finding.sites.insert(finding.sites.end(), block->history.begin(), block->history.end());
    addSourceLines(finding, run_.plan().program);
    return defect;
  }
  const bool isWild = bad.object.name == nullptr || (bad.object.bytes == 0 && bad.object.name->skipped != 0);
  if (isWild || bad.object.begin == nullptr) {
    const bool isNull = !isWild || isNearNull;
    const std::string which = bad.object.name != nullptr ? fmt::format("'{}', ", bad.object.name->name) : "";
    finding.message = fmt::format("out-of-bounds {} through {}{}", action, which,
                                  isNull ? "a null pointer" : "a pointer into no live buffer or array");
    finding.help = isNull ? "give the pointer a buffer, or test it first"
                          : "a kernel can use only device addresses, of buffers that have not been freed";
    return defect;
  }

  defect.object = *bad.object.name;
  const std::int64_t offset = bad.object.offsetOf(bad.address);
  const std::string element = spellElement(defect.object, offset, bad.bytes);
  if (bad.flaw == Misaligned) {
    finding.message = fmt::format("misaligned {} of {}: its type needs an address that is a multiple of {}", action,
                                  element, bad.access.alignmentMask + 1);
    finding.help =
        inLanguage("use vloadn and vstoren, which take any element, or align the offset",
                   "access the elements one by one, or align the offset", "use std::memcpy, or align the offset");
  } else if (bad.flaw == WriteOnly) {
    finding.message = fmt::format("read of write-only {}", element);
    finding.help = "create the buffer with CL_MEM_READ_WRITE, or keep the value in a variable";
  } else if (bad.flaw == ReadOnly) {
    finding.message = fmt::format("write to read-only {}", element);
    finding.help = defect.object.isReadOnlyBuffer
                       ? "make the buffer writable (in OpenCL, CL_MEM_READ_WRITE), or write to another"
                       : "declare it as writable, and do not cast its qualifier away";
  } else {
    finding.message = bad.object.holds(bad.address)
                          ? fmt::format("out-of-bounds {} of {} from {}", action, counted(bad.bytes, "byte"), element)
                          : fmt::format("out-of-bounds {} of {}", action, element);
    finding.help = remedyForOutside(defect.object);
    defect.dropsWrite = abi::modifies(bad.access.kind);
  }
  return defect;
}

Defect Describer::badIndex(const abi::WorkItem& item, unsigned probe, const abi::Object& object, std::int64_t index,
                           std::uint64_t size, abi::Indexed indexed) const {
  Defect defect = defectAt(FindingKind::OutOfBounds, item, probe, "indexed by");
  Finding& finding = defect.finding;
  if (object.name != nullptr) defect.object = *object.name;
  const std::string name =
      defect.object.name.empty() ? "" : fmt::format("{} '{}'", spaceOf(defect.object), defect.object.name);
  defect.dropsWrite = indexed != abi::Indexed::Row;
  if (indexed == abi::Indexed::Span) {
    finding.message = fmt::format("out-of-bounds index {} into {}, in a dimension of {}", index,
                                  name.empty() ? "an array" : name, size);
    finding.help = remedyForOutside(defect.object);
    return defect;
  }
  if (indexed == abi::Indexed::TexelRead || indexed == abi::Indexed::TexelWrite) {
    const bool writes = indexed == abi::Indexed::TexelWrite;
    finding.severity = writes ? Severity::Error : Severity::Warning;
    finding.message = fmt::format("out-of-bounds {} of image '{}' at coordinate {}, in a dimension of {}",
                                  writes ? "write" : "read", defect.object.name, index, size);
    finding.help = writes ? "guard the write by the image's size" : "guard the read, or use a sampler that clamps";
    defect.dropsWrite = writes;
    return defect;
  }
  constexpr std::array parts{"", "a vector", "a struct's array", "a row"};
  finding.message =
      fmt::format("out-of-bounds index {} into {} of {}{}", index, parts.at(static_cast<unsigned>(indexed)),
                  counted(size, "element"), name.empty() ? "" : ", in " + name);
  finding.help = "guard the access, or correct the index";
  if (indexed == abi::Indexed::Row) {
    finding.severity = Severity::Warning;
    finding.help = "correct the index; if it is meant to run on into the next row, declare the array flat";
  }
  return defect;
}

Defect Describer::alias(const abi::WorkItem& item, const BadAccess& access, const Alias& alias) const {
  const std::string& name = access.object.name->name;
  const std::string& otherName = alias.other.name->name;
  Defect defect =
      defectAt(FindingKind::Aliasing, item, access.access.probe,
               fmt::format("{} through '{}' by", abi::modifies(access.access.kind) ? "written" : "read", name));
  Finding& finding = defect.finding;
  finding.severity = Severity::Warning;
  finding.message =
      fmt::format("the restrict pointers '{}' and '{}' both reach {}", otherName, name,
                  spellElement(*access.object.name, access.object.offsetOf(access.address), access.bytes));
  finding.help = "give them separate memory, or drop restrict: with it a compiler may reorder these accesses";
  std::ranges::move(sitesOf(alias.otherProbe,
                            fmt::format("{} through '{}' before", alias.otherWrites ? "written" : "read", otherName)),
                    std::back_inserter(finding.sites));
  // One finding for each pair, whichever of the two finds the other.
  defect.lines = std::min(name, otherName) + " " + std::max(name, otherName);
  return defect;
}

Defect Describer::falseAssumption(const abi::WorkItem& item, unsigned probe) const {
  Defect defect = defectAt(FindingKind::Assertion, item, probe, "in");
  defect.finding.message = "an assumption is false";
  defect.finding.help = "correct it or remove it: a GPU's compiler builds on it, and may drop the code for this case";
  return defect;
}

Defect Describer::mismatch(const abi::Group& group, const CallMismatch& mismatch) const {
  const auto& [first, second, isMissing] = mismatch;
  const std::string one = who(run_, group.id, first.item);
  const std::string other = who(run_, group.id, second.item);
  Defect defect{{.kind = FindingKind::BarrierDivergence}};
  Finding& finding = defect.finding;
  if (!isMissing && first.probe == second.probe) {
    finding.message =
        "divergence: the work-items of a group pass different arguments to a call that they make together";
    finding.sites = sitesOf(first.probe, fmt::format("they differ between {}, and {}", one, other));
    finding.help = "pass the same arguments in every work-item: the group makes this call once, as a whole";
  } else {
    finding.message = "divergence: only part of a group makes a call that all of it must make";
    finding.sites = sitesOf(first.probe, fmt::format("made by {}, and not by {}", one, other));
    if (!isMissing)
      std::ranges::move(sitesOf(second.probe, "which comes here instead"), std::back_inserter(finding.sites));
    finding.help = "move the call out of the branch, and make any loop around it the same for the whole group";
  }
  defect.lines = linesOf(finding.sites);
  return defect;
}

std::string Describer::waitForCopy() const {
  if (order_.ownCopies().hasHadAny()) return "a commit and then a wait that covers its group, or its barrier's wait";
  return inLanguage("wait_group_events", "wait()", "");
}

Defect Describer::unawaitedCopy(const abi::Group& group, unsigned probe) const {
  Defect defect{{.kind = FindingKind::Race,
                 .message = "an asynchronous copy is never waited for, so it may not be complete when the kernel ends",
                 .sites = sitesOf(probe, "begun by group " + spell(group.id, run_.abiLaunch().rank)),
                 .help = "wait for the copy before the kernel ends, with " + waitForCopy()}};
  defect.lines = linesOf(defect.finding.sites);
  return defect;
}

Defect Describer::unknownEvent(const abi::WorkItem& item, unsigned probe) const {
  Defect defect = defectAt(FindingKind::ApiMisuse, item, probe, "waited for by");
  defect.finding.message = "wait_group_events is given an event that no copy returned";
  defect.finding.help = "keep the result of async_work_group_copy, and wait for that";
  return defect;
}

Defect Describer::laneMismatch(const WorkItem& lane, unsigned probe, const WorkItem& other) const {
  Defect defect = defectAt(FindingKind::SubgroupMisuse, lane, probe, "called by");
  const std::string whoElse = who(run_, other.group->id, other.linearId);
  if (other.state == WaitState::Returned) {
    defect.finding.message = fmt::format("sub-group misuse: every lane must make this call, and {} does not", whoElse);
    defect.finding.help = "let every work-item make the call, with a neutral value if it has none";
  } else {
    defect.finding.message = fmt::format("sub-group misuse: a broadcast names lane {}, and in {} lane {}", lane.source,
                                         whoElse, other.source);
    defect.finding.help = "pass the same lane in every work-item, or use sub_group_shuffle";
  }
  return defect;
}

Defect Describer::misuse(const abi::WorkItem& item, unsigned probe, Misuse misuse, const Source& source,
                         std::uint64_t offset) const {
  constexpr std::array actions{"it decides this branch in",
                               "it decides this branch in",
                               "it decides this address in",
                               "it picks the lanes here in",
                               "a result of it is stored to global memory here by",
                               "it is stored to global memory here by"};
  const bool isShuffle = source.kind == Source::Kind::Shuffle;
  Defect defect = defectAt(isShuffle ? FindingKind::SubgroupMisuse : FindingKind::Uninitialized, item, probe,
                           actions[static_cast<unsigned>(misuse)]);
  Finding& finding = defect.finding;
  defect.object = source.object;
  if (source.sites.front().line != 0) {
    finding.sites.insert(finding.sites.begin(), source.sites.begin(), source.sites.end());
    defect.lines = linesOf(source.sites);
  }
  if (isShuffle) {
    finding.message = fmt::format("sub-group misuse: a value is used that was shuffled from {}, which takes no part",
                                  offset < 1024 ? fmt::format("lane {}", offset) : "a lane out of range");
    finding.help = "let that lane take part, with a neutral value if it has none; or leave the result unused";
    return defect;
  }
  const bool isVariable = source.object.bytes == 0;
  const std::string variable =
      source.object.name.empty() ? "a temporary" : fmt::format("private '{}'", source.object.name);
  if (misuse == Misuse::Store) finding.severity = Severity::Warning;
  finding.message = fmt::format(
      "{} an unwritten value from {}", misuse == Misuse::Store ? "a result gets" : "use of",
      isVariable ? variable : spellElement(source.object, static_cast<std::int64_t>(offset), source.accessBytes));
  constexpr std::array remedies{"have the group write it first, and put a barrier after that",
                                "write it first, or give the buffer its contents before the launch",
                                "give it a value on every path to this read", "give it its contents before the launch"};
  finding.help = remedies.at(static_cast<unsigned>(source.object.space));
  return defect;
}

}  // namespace heddle::emulation
