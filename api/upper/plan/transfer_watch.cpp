#include "plan/transfer_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "device/echo.hpp"
#include "heddle/elements.hpp"

namespace heddle::detail {
namespace {

std::string digestOf(std::span<const std::byte> host) { return Elements{ScalarType::UChar, host}.digest(); }

std::string nameIn(const PlannedTask& task, const ArrayPart& part) {
  const auto use = std::ranges::find_if(task.uses(), [&](const ArrayUse& one) { return one.part.overlaps(part); });
  if (!use->name.empty()) return fmt::format("'{}'", use->name);
  const std::string name = use->parameter ? task.kernel().info().parameters[*use->parameter].name : "";
  if (!name.empty()) return fmt::format("'{}' of task '{}'", name, task.name());
  return fmt::format("{} of task '{}'",
                     use->parameter ? fmt::format("argument {}", *use->parameter + 1) : "a variable's array",
                     task.name());
}

Finding transferWarning(const CheckOptions& options, std::string message, std::string help) {
  return {.kind = FindingKind::Transfer,
          .severity = options.warningsAsErrors ? Severity::Error : Severity::Warning,
          .message = std::move(message),
          .help = std::move(help)};
}

}  // namespace

void HostWatch::arm(Alarm alarm) {
  const std::scoped_lock lock(mutex_);
  alarm_ = std::move(alarm);
  isArmed_ = static_cast<bool>(alarm_);
}

void HostWatch::setOff(bool isRead) {
  const std::scoped_lock lock(mutex_);
  if (isArmed_.exchange(false)) std::exchange(alarm_, {})(isRead);
}

void LateFindings::add(const Finding& finding) {
  echoOnce(finding);
  addUnlessRefuted(finding, [] { return true; });
}

void LateFindings::addUnlessRefuted(const Finding& finding, std::function<bool()> holds) {
  const std::scoped_lock lock(mutex_);
  pending_.emplace_back(finding, std::move(holds));
}

const std::vector<Finding>& LateFindings::settle() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [finding, holds] : std::exchange(pending_, {})) {
    if (holds()) echoOnce(findings_.emplace_back(finding));
  }
  return findings_;
}

std::vector<Finding> TransferWatch::beforeGraph(const PlannedGraph& graph, const CheckOptions& options) {
  beingFetched_.clear();
  for (const Transfer& transfer : graph.toHost) {
    if (transfer.isDue()) beingFetched_.push_back(transfer.part.array);
  }
  for (const ArrayPart& part : graph.polled) beingFetched_.push_back(part.array);
  std::vector<Finding> findings;
  for (const Transfer& transfer : graph.toDevice) {
    const PlannedTask* user = graph.firstUser(transfer.part);
    if (user == nullptr) continue;
    const auto sent = sent_.find(&transfer);
    const bool isPolled =
        std::ranges::any_of(graph.polled, [&](const ArrayPart& part) { return part.overlaps(transfer.part); });
    if (!transfer.isDue() && !isPolled && !transfer.part.array->isMapped() && sent != sent_.end() &&
        sent->second.digest != digestOf(transfer.part.host)) {
      findings.push_back(transferWarning(
          options, fmt::format("the host has changed {}, which is not sent again", nameIn(*user, transfer.part)),
          "send it with DataTransferMode::EveryExecution, or call the plan's transferToDevice after the change"));
    }
    for (const Unfetched& newer : unfetched_) {
      const DeviceArray* array = newer.array;
      if (!transfer.isDue() || array == transfer.part.array ||
          intersection(array->host(), transfer.part.host).empty() || newer.digest != digestOf(array->host())) {
        continue;
      }
      findings.push_back(transferWarning(
          options,
          fmt::format("graph '{}' sends the host's copy of {}, whose newer contents were never fetched", graph.name(),
                      newer.name),
          "hand it on with persistOnDevice and consumeFromDevice, or copy it back with transferToHost"));
    }
  }
  return findings;
}

void TransferWatch::afterGraph(const PlannedGraph& graph) {
  for (const Transfer& transfer : graph.toDevice) sent_[&transfer] = {transfer.part.host, digestOf(transfer.part.host)};
  std::set<const DeviceArray*> seen(beingFetched_.begin(), beingFetched_.end());
  unfetched_.remove_if([&](const Unfetched& newer) { return seen.contains(newer.array); });
  // What is read only to be compared belongs in no profile.
  Recorder discarded;
  Port port(discarded);
  for (const PlannedTask& task : std::views::reverse(graph.tasks)) {
    for (const ArrayUse& use : task.uses()) {
      DeviceArray& array = *use.part.array;
      if (!use.isWritten || !seen.insert(&array).second) continue;
      // A kernel need not write an array that it declares writable, so compare the contents.
      unfetched_.remove_if([&](const Unfetched& newer) { return newer.array == &array; });
      if (array.agreesWithHost(port)) continue;
      const bool isSentAgain = std::ranges::any_of(graph.toDevice, [&](const Transfer& transfer) {
        return transfer.part.array == &array && transfer.mode != DataTransferMode::FirstExecution;
      });
      unfetched_.push_back({&array, nameIn(task, use.part), digestOf(array.host()), isSentAgain});
    }
  }
}

std::shared_ptr<LateFindings> TransferWatch::watch(const ArrayTable& table, const CheckOptions& options,
                                                   std::vector<Finding> findings) {
  late_ = std::make_shared<LateFindings>(std::move(findings));
  lifeSign_ = std::make_shared<char>();
  for (const Unfetched& newer : unfetched_) {
    const DeviceArray* array = newer.array;
    const Finding finding =
        transferWarning(options, fmt::format("the host reads {}, whose newer contents were never fetched", newer.name),
                        "name it in the graph's transferToHost, or call the result's transferToHost before the read");
    const auto isUnchanged = [host = array->host(), digest = newer.digest] { return digestOf(host) == digest; };
    for (HostWatch* watch : table.watchesOf(*array)) {
      armed_.emplace_back(array, watch);
      watch->arm([=, late = late_, isSentAgain = newer.isSentAgain, life = std::weak_ptr(lifeSign_)](bool isRead) {
        // The host may have taken the reference to write the next input. Only a change in the bytes will tell.
        if (!isRead && isSentAgain) {
          if (!life.expired()) late->addUnlessRefuted(finding, isUnchanged);
        } else if (isUnchanged()) {
          late->add(finding);
        }
      });
    }
  }
  return late_;
}

void TransferWatch::settle() {
  if (late_ != nullptr) late_->settle();
}

void TransferWatch::endWatch() {
  settle();
  for (const auto& [array, watch] : std::exchange(armed_, {})) watch->arm({});
}

void TransferWatch::forget() {
  endWatch();
  sent_.clear();
  unfetched_.clear();
}

void TransferWatch::noteCopy(std::span<std::byte> host) {
  for (auto& [transfer, sent] : sent_) {
    if (!intersection(sent.host, host).empty()) sent.digest = digestOf(sent.host);
  }
  unfetched_.remove_if([&](const Unfetched& newer) { return !intersection(newer.array->host(), host).empty(); });
  for (const auto& [array, watch] : armed_) {
    if (!intersection(array->host(), host).empty()) watch->arm({});
  }
}

}  // namespace heddle::detail
