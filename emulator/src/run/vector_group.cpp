// A group in the vector engine. Its code goes from barrier to barrier by itself, and comes here only where it cannot
// tell that all work-items have met. They are then judged by the fibers' own rules.

#include <algorithm>

#include "run/launch_run.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {
namespace {

template <class Array>
bool areAlike(const Array& values, std::size_t count) {
  return std::equal(values.begin() + 1, values.begin() + count, values.begin());
}

Stand standAt(const abi::MeetingPlace& place) {
  if (place.kind == abi::MeetingKind::Return) return Stand::Returned;
  return place.kind == abi::MeetingKind::Barrier ? Stand::AtBarrier : Stand::AtGroupOperation;
}

}  // namespace

void ResidentGroup::runVectorized(std::uint64_t groups) {
  const LaunchPlan& plan = run_->plan();
  if (scratchPages_.size() < plan.scratchBytes) scratchPages_ = Mapping(plan.scratchBytes, groupGuardBytes);
  scratch = scratchPages_.data();
  host_.group = this;
  plan.entry(&host_, groups);
}

std::uint32_t ResidentGroup::meet(const abi::MeetingPlace* table) {
  auto& meeting = *reinterpret_cast<abi::Meeting*>(scratch);
  if (items_.empty() || fiberShape_ != launch->localSize) createItems();
  if (!failed_ && areAlike(meeting.codes, items_.size())) {
    const abi::MeetingKind kind = table[meeting.codes[0]].kind;
    if (kind == abi::MeetingKind::Return) return 0;
    if (kind == abi::MeetingKind::Barrier && areAlike(meeting.iterations, items_.size())) {
      items_.front().stand = Stand::AtBarrier;
      if (run_->observer() != nullptr) run_->observer()->groupMeets(items_);
      return meeting.codes[0];
    }
  }

  std::uint32_t next = 0;
  live_ = 0;
  for (WorkItem& item : items_) {
    const std::uint32_t code = meeting.codes[item.linearId];
    item.stand = standAt(table[code]);
    item.site = table[code].site;
    if (item.stand == Stand::Returned) continue;
    item.operation = table[code].operation;
    item.iteration = meeting.iterations[item.linearId];
    item.value = meeting.values[item.linearId];
    item.source = meeting.sources[item.linearId];
    next = code;
    ++live_;
  }
  if (live_ == 0 || !releaseBarrier()) return 0;
  std::ranges::transform(items_, meeting.values.begin(), &WorkItem::value);
  return next;
}

}  // namespace heddle::emulation
