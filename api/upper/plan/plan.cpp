#include "plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/echo.hpp"
#include "device/wording.hpp"

namespace heddle::detail {
namespace {

const std::string& ownerName(const PlannedTask* task, const PlannedGraph& graph) {
  return task != nullptr ? task->name() : graph.name();
}

/// One after another.
ProfilerResult joined(const std::vector<ProfilerResult>& profiles) {
  std::vector<ProfilerEvent> events;
  std::int64_t total = 0;
  for (const ProfilerResult& profile : profiles) {
    for (const ProfilerEvent& event : profile.getEvents()) events.emplace_back(event).start += total;
    total += profile.getTotalTime();
  }
  return {std::move(events), total};
}

}  // namespace

Plan::Plan(const std::vector<ImmutableTaskGraph>& graphs) : snapshots_(graphs), table_(snapshots_) {
  ports_.emplace_back(recorder_);
  for (const ImmutableTaskGraph& graph : snapshots_) {
    for (const PlannedTask& task : graphs_.emplace_back(graph, graphs_.size(), table_, device_).tasks) {
      if (!taskNames_.insert(task.name()).second)
        throw Error(fmt::format("the plan has two tasks named '{}'; give each graph a name of its own", task.name()));
    }
  }
}

std::span<PlannedGraph> Plan::selected() {
  return settings.onlyGraph ? std::span(graphs_).subspan(*settings.onlyGraph, 1) : std::span(graphs_);
}

void Plan::beginExecution() try {
  recorder_.begin();
  prepare();
  ++executions_;
  transferWatch_.endWatch();
} catch (...) {
  recorder_.finish();
  throw;
}

ExecutionResult Plan::completeExecution() try {
  if (settings.warmUpRounds > 0) warmUp();
  ExecutionResult result;
  const std::optional<CheckOptions>& checks = settings.checksInForce();
  if (checks && !checks->skipped.contains(FindingKind::Transfer) && !settings.isIsolated) {
    for (PlannedGraph& graph : selected())
      result.rounds_.emplace_back(graph.name(), runWatched(graph, *checks, result.findings_));
    result.late_ = transferWatch_.watch(table_, *checks, std::move(result.findings_));
  } else {
    transferWatch_.forget();
    for (PlannedGraph& graph : selected())
      result.rounds_.emplace_back(graph.name(), run(graph, false, result.findings_));
  }
  result.profile_ = finishProfile();
  result.isTranslated_ = recorder_.sawTranslation.exchange(false);
  result.checkers_ = recorder_.takeCheckerUses();
  result.analyses_ = recorder_.takeAnalyses();
  result.plan_ = weak_from_this();
  result.execution_ = executions_;
  if (settings.printsProfile) fmt::print("{}", result.profile_.toTable());
  return result;
} catch (...) {
  // Drop this execution's events: otherwise the next profile would include them.
  recorder_.finish();
  throw;
}

ProfilerResult Plan::finishProfile() {
  ProfilerResult profile = recorder_.finish();
  if (profiles_) profiles_->push_back(profile);
  return profile;
}

ProfilerResult Plan::profile(const std::function<void()>& drive) {
  const std::shared_ptr<void> atEnd(nullptr, [this, wasOn = std::exchange(recorder_.isOn, true)](void*) {
    recorder_.isOn = wasOn;
    profiles_.reset();
  });
  profiles_.emplace();
  drive();
  awaitPending();
  return joined(*profiles_);
}

std::function<void()> Plan::checkpoint(bool ofHostToo) {
  table_.requireInPlace();
  // A program must be built for its variables to be kept.
  for (PlannedGraph& graph : ofHostToo ? std::span(graphs_) : std::span<PlannedGraph>()) {
    for (PlannedTask& task : graph.tasks) task.build(modules_);
  }
  const bool wasRecording = std::exchange(recorder_.isOn, false);
  std::vector<std::function<void()>> restorers{modules_.checkpoint(ports_.front())};
  for (DeviceArray& array : table_.arrays()) restorers.push_back(array.checkpoint(ports_.front()));
  recorder_.isOn = wasRecording;
  std::vector<std::span<std::byte>> onHost =
      ofHostToo ? table_.writableHostBytes() : std::vector<std::span<std::byte>>();
  for (PlannedGraph& graph : graphs_) {
    restorers.emplace_back([&graph, in = graph.toDevice, out = graph.toHost] {
      std::tie(graph.toDevice, graph.toHost) = std::tie(in, out);
    });
    // Graphs may pass data to each other through the host, so what they copy back is a part of their state.
    for (const Transfer& transfer : graph.toHost) {
      if (transfer.isDue() && !ofHostToo && !settings.isIsolated) onHost.push_back(transfer.part.host);
    }
    for (const ArrayPart& part : graph.polled) onHost.push_back(part.host);
  }
  for (const std::span<std::byte> host : onHost)
    restorers.emplace_back(
        [host, kept = std::vector(host.begin(), host.end())] { std::ranges::copy(kept, host.begin()); });
  return [this, ofHostToo, restorers] {
    if (ofHostToo) {
      awaitPending();
      table_.requireInPlace();
      transferWatch_.forget();
    }
    const bool wasOn = std::exchange(recorder_.isOn, false);
    unplaceArrays();
    for (const std::function<void()>& restore : restorers) restore();
    recorder_.isOn = wasOn;
  };
}

void Plan::warmUp() {
  const auto start = Recorder::Clock::now();
  const bool wasRecording = std::exchange(recorder_.isOn, false);
  const std::function<void()> restore = checkpoint(false);
  std::exception_ptr failure;
  try {
    std::vector<Finding> discarded;
    for (int left = std::exchange(settings.warmUpRounds, 0); left > 0; --left) {
      for (PlannedGraph& graph : selected()) run(graph, true, discarded);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  restore();
  recorder_.forgetLaunches();
  recorder_.isOn = wasRecording;
  if (failure) std::rethrow_exception(failure);
  placeArrays();
  recorder_.leaveOut(Recorder::Clock::now() - start);
}

namespace {

/// For what the plan finds itself, between launches.
void addFindings(const std::vector<Finding>& found, const PlannedGraph& graph, const CheckOptions& checks,
                 std::vector<Finding>& findings) {
  if (checks.echo) std::ranges::for_each(found, echoOnce);
  if (hasError(found) && !checks.collectOnly) throw CheckFailure("graph '" + graph.name() + "'", found);
  findings.insert(findings.end(), found.begin(), found.end());
}

}  // namespace

int Plan::runWatched(PlannedGraph& graph, const CheckOptions& checks, std::vector<Finding>& findings) {
  addFindings(transferWatch_.beforeGraph(graph, checks), graph, checks, findings);
  const int rounds = run(graph, false, findings);
  transferWatch_.afterGraph(graph);
  return rounds;
}

void Plan::sendDue(PlannedGraph& graph) {
  for (Transfer& transfer : graph.toDevice) {
    const ArrayPart& part = transfer.part;
    const bool isOwed = settings.isIsolated && !transfer.isDone;
    if (!transfer.isDue() && !isOwed) continue;
    // A mapped array starts with its source's contents.
    if (!part.array->isMapped() || transfer.mode != DataTransferMode::FirstExecution)
      part.send(destinationOf(graph, part), ports_.front(), ownerName(graph.firstUser(part), graph));
    transfer.isDone = true;
  }
}

void Plan::runTasks(std::span<PlannedTask> tasks, bool isWarmUp, std::span<std::vector<Finding>> found) {
  std::vector<Device> devices;
  for (const PlannedTask& task : tasks) {
    if (settings.concurrent) addOnce(devices, task.device());
  }
  const auto runOne = [&](std::size_t place, std::size_t thread) {
    mergeFindings(found[place], runTask(tasks[place], ports_[thread], isWarmUp));
  };
  if (devices.size() > 1) {
    while (ports_.size() < devices.size()) ports_.emplace_back(recorder_);
    runConcurrently(tasks, devices, runOne);
  } else {
    for (std::size_t place = 0; place < tasks.size(); ++place) runOne(place, 0);
  }
}

int Plan::run(PlannedGraph& graph, bool isWarmUp, std::vector<Finding>& findings) {
  sendDue(graph);
  for (PlannedTask& task : graph.tasks) {
    if (!isWarmUp) describe(task);
  }
  const GraphRecord& record = graph.snapshot.record();
  std::vector<std::vector<Finding>> found(graph.tasks.size());
  int rounds = 0;
  for (bool isDone = false; !isDone && rounds < record.mostRounds; ++rounds) {
    std::size_t next = 0;
    const auto runUpTo = [&](std::size_t end) {
      runTasks(std::span(graph.tasks).subspan(next, end - next), isWarmUp, std::span(found).subspan(next));
      next = end;
    };
    for (const Swap& swap : graph.swaps) {
      runUpTo(swap.tasksBefore);
      exchange(*swap.first, *swap.second);
    }
    runUpTo(graph.tasks.size());
    for (const ArrayPart& part : graph.polled) part.fetch(ports_.front(), ownerName(graph.lastWriter(part), graph));
    isDone = record.isDone && record.isDone();
  }
  for (const std::vector<Finding>& some : found) findings.insert(findings.end(), some.begin(), some.end());

  for (Transfer& transfer : graph.toHost) {
    if (!transfer.isDue() || settings.isIsolated) continue;
    const std::optional<CheckOptions>& checks = settings.checksInForce();
    if (const auto unwritten = checks && !isWarmUp ? transfer.part.findUnwritten(*checks) : std::nullopt)
      addFindings({*unwritten}, graph, *checks, findings);
    transfer.part.fetch(ports_.front(), ownerName(graph.lastWriter(transfer.part), graph));
    transfer.isDone = true;
  }
  return rounds;
}

std::vector<Finding> Plan::runTask(PlannedTask& task, Port& port, bool isWarmUp) {
  task.launch().print =
      isWarmUp || settings.isIsolated ? [](std::string_view) {} : std::function<void(std::string_view)>();
  task.launch().isTimed = recorder_.isOn;
  task.launch().analysis = isWarmUp || settings.observer ? std::nullopt : settings.analysis;
  std::vector<Finding> findings;
  task.withArrays(port, [&] {
    const auto launch = [&] { return port.launch(task.device(), task.kernel(), task.launch(), task.name()); };
    if (const auto batch = batches_.find(&task); batch != batches_.end()) {
      findings = batch->second.run(std::ranges::find(chunks_, task.device(), &Chunks::device)->buffers, port);
    } else {
      findings = task.judge((settings.observer && !isWarmUp ? settings.observer(task, launch) : launch()).findings);
    }
  });
  return findings;
}

void Plan::describe(PlannedTask& task) {
  if (settings.printsKernels && printed_.insert(&task).second) {
    fmt::print("// task {} on {}\n{}\n", task.name(), task.device().info().id, task.kernel().source());
  }
  if (!settings.printsThreadInfo) return;
  const Range range = task.kernel().resolve(task.launch().range);
  const Extent& local = range.local.value();
  fmt::print("task {} on {}: global {}, local {}, groups {}, offset {}\n", task.name(), task.device().info().id,
             spell(range.global, range.rank), spell(local, range.rank), spell(range.groupCount(), range.rank),
             spell(range.offset, range.rank));
}

void Plan::fetch(const std::vector<HostData>& arrays, ExecutionResult& result) {
  if (result.execution_ != executions_)
    throw Error("the plan has executed again since this result; fetch through the newest result");
  std::vector<ArrayPart> parts;
  for (const HostData& array : arrays) {
    if (array.readOnly) throw Error("cannot copy back into an array that is const");
    // Where several graphs have a copy, the one that a task wrote last counts.
    std::vector<ArrayPart> copies = table_.partsOf(array);
    std::ranges::stable_sort(copies, std::greater(), [](const ArrayPart& part) { return part.storage().lastWrite(); });
    if (std::erase_if(copies, [](const ArrayPart& part) { return !part.storage().hasContents(); }) > 0 &&
        copies.empty()) {
      throw Error("no device holds this array: its graph has not run, or its memory was freed");
    }
    std::vector<std::span<std::byte>> wanted{{array.data, array.bytes}};
    for (const ArrayPart& copy : copies) {
      for (const std::span<std::byte> piece : wanted) {
        if (!intersection(piece, copy.host).empty()) parts.push_back({copy.array, intersection(piece, copy.host)});
      }
      wanted = without(wanted, copy.host);
    }
  }
  transferWatch_.settle();
  recorder_.begin();
  const std::optional<CheckOptions>& checks = settings.checksInForce();
  for (const ArrayPart& part : parts) {
    if (const auto unwritten = checks ? part.findUnwritten(*checks) : std::nullopt) {
      if (result.late_ != nullptr) {
        result.late_->add(*unwritten);
      } else {
        addFindings({*unwritten}, graphs_.back(), *checks, result.findings_);
      }
    }
    std::string owner = graphs_.back().name();
    for (const PlannedGraph& graph : graphs_) {
      if (const PlannedTask* writer = graph.lastWriter(part)) owner = writer->name();
    }
    part.fetch(ports_.front(), owner);
    transferWatch_.noteCopy(part.host);
  }
  const ProfilerResult added = finishProfile();
  result.profile_ = joined({result.profile_, added});
}

void Plan::send(const std::vector<HostData>& arrays) {
  std::vector<ArrayPart> parts;
  for (const HostData& array : arrays) std::ranges::copy(table_.partsOf(array), std::back_inserter(parts));
  for (const ArrayPart& part : parts) {
    const auto user =
        std::ranges::find_if(graphs_, [&](const PlannedGraph& graph) { return graph.firstUser(part) != nullptr; });
    const PlannedGraph& graph = user != graphs_.end() ? *user : graphs_.front();
    // Keep the array off the device until the next execution has counted it against the memory limit.
    const std::optional<Device> device = memoryLimit_ && !arraysArePlaced_ ? std::nullopt : destinationOf(graph, part);
    part.send(device, ports_.front(), ownerName(graph.firstUser(part), graph));
    transferWatch_.noteCopy(part.host);
    for (PlannedGraph& any : graphs_) {
      for (Transfer& transfer : any.toDevice) transfer.unasked = without(transfer.unasked, part.host);
    }
  }
}

void Plan::setDevice(const Device& device, const std::optional<std::string>& name) {
  if (name && !taskNames_.contains(*name)) refuseUnknownTask(*name, "withDevice names");
  if (isConfined_) return;
  bool moves = !name && std::exchange(device_, device) != device;
  for (PlannedGraph& graph : graphs_) {
    for (PlannedTask& task : graph.tasks) {
      if ((name && task.name() != *name) || task.device() == device) continue;
      task.moveTo(device);
      moves = true;
    }
  }
  if (moves) unplaceArrays();
}

void Plan::setCompilerFlags(const std::function<void(std::map<std::string, std::string>&)>& edit) {
  std::map<std::string, std::string> flags = modules_.flags();
  edit(flags);
  if (flags == modules_.flags()) return;
  modules_.setFlags(std::move(flags));
  for (PlannedGraph& graph : graphs_) std::ranges::for_each(graph.tasks, &PlannedTask::forgetKernel);
  unplaceArrays();
}

void Plan::setBatch(std::uint64_t bytes) {
  if (!isConfined_ && std::exchange(batchBytes_, bytes) != bytes) unplaceArrays();
}

void Plan::setMemoryLimit(std::optional<std::uint64_t> bytes) {
  if (!isConfined_ && std::exchange(memoryLimit_, bytes) != bytes) unplaceArrays();
}

std::function<void()> Plan::confineTo(const Device& device) {
  std::vector<std::pair<std::string, Device>> homes;
  for (const PlannedGraph& graph : graphs_) {
    for (const PlannedTask& task : graph.tasks) homes.emplace_back(task.name(), task.device());
  }
  auto release = [this, homes, usual = device_, batch = batchBytes_, limit = memoryLimit_] {
    awaitPending();
    isConfined_ = false;
    setDevice(usual, std::nullopt);
    for (const auto& [task, home] : homes) setDevice(home, task);
    setBatch(batch);
    setMemoryLimit(limit);
  };
  setDevice(device, std::nullopt);
  setBatch(0);
  setMemoryLimit(std::nullopt);
  isConfined_ = true;
  return release;
}

void Plan::requireGraph(int index) const {
  if (index < 0 || static_cast<std::size_t>(index) >= graphs_.size())
    throw Error(fmt::format("there is no graph {}; the plan has {}, counted from 0", index, graphs_.size()));
}

void Plan::selectGraph(std::optional<int> index) {
  if (index) requireGraph(*index);
  if (std::exchange(settings.onlyGraph, index) != settings.onlyGraph) arraysArePlaced_ = false;
}

void Plan::freeDeviceMemory() {
  transferWatch_.forget();
  unplaceArrays();
  for (const DeviceArray& array : table_.arrays()) array.storage().clear();
  for (PlannedGraph& graph : graphs_) {
    for (Transfer& transfer : graph.toDevice) transfer = {transfer.part, transfer.mode};
    for (Transfer& transfer : graph.toHost) transfer.isDone = false;
  }
}

std::uint64_t Plan::deviceMemoryUsage() {
  std::uint64_t bytes = 0;
  std::set<const Storage*> counted;
  for (const DeviceArray& array : table_.arrays()) {
    if (counted.insert(&array.storage()).second) bytes += array.storage().deviceBytes();
  }
  for (const Chunks& chunks : chunks_) bytes += chunks.buffers.size() * batchBytes_;
  return bytes;
}

}  // namespace heddle::detail
