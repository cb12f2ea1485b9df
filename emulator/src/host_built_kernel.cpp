// C++ kernels as the host's compiler built them. They run on fibers, and reach the group through virtual calls.

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "device_model.hpp"
#include "emulator_core.hpp"
#include "heddle/error.hpp"
#include "heddle/host_kernel.hpp"
#include "run/fiber_group.hpp"
#include "run/launch_run.hpp"
#include "run/reports.hpp"

namespace heddle::emulation {
namespace {

constexpr std::size_t stackBytes = 256 << 10;

/// What the launch's argument block points to.
struct HostCall {
  const HostKernel* kernel;
  std::vector<Span<std::byte>> spans;
  std::vector<const void*> arguments;
};

/// Unwinds a work-item that must not go on. It is no std::exception, so that a kernel's handlers let it pass.
struct Abandoned {};

class HostWorkItem : public detail::WorkItem {
 public:
  explicit HostWorkItem(emulation::WorkItem& item) : item_(item), group_(FiberGroup::of(item)) {}

  void barrier(detail::CallSite site) override {
    standAt(site);
    if (!group_.isUnwinding()) group_.waitAtBarrier(item_);
    if (group_.isUnwinding()) throw Abandoned{};
  }

  void* allocateLocal(std::size_t bytes, std::size_t alignment, detail::CallSite site) override {
    standAt(site);
    const std::size_t limit = group_.run().plan().localBytes;
    const std::size_t offset = (localUsed_ + alignment - 1) / alignment * alignment;
    if (offset > limit || bytes > limit - offset) {
      fail(FindingKind::OutOfBounds,
           fmt::format("a local array of {} bytes, after {} others, is past the device's limit of {}", bytes, offset,
                       limit),
           "use less local memory");
    }
    if (!group_.agreeOnLocalArray(localArrays_++, offset, bytes)) {
      fail(FindingKind::BarrierDivergence, "work-items of one group allocate local arrays of different sizes",
           "make every work-item allocate the same arrays in the same order");
    }
    localUsed_ = offset + bytes;
    return group_.localMemory + offset;
  }

  void run(const HostCall& call) {
    try {
      KernelContext context = makeContext();
      call.kernel->run(context, call.arguments.data());
      item_.site = nullptr;
    } catch (const Abandoned&) {
      item_.site = nullptr;
    } catch (const detail::IndexOutOfBounds& access) {
      standAt(access.site);
      reportFailure(
          item_, FindingKind::OutOfBounds,
          fmt::format("index {} is outside {} of {} elements", access.index, nameOf(access.data, call), access.size),
          "guard the access, or check the size of the launch");
    } catch (const std::exception& problem) {
      item_.site = nullptr;
      reportFailure(item_, FindingKind::Assertion, fmt::format("the kernel threw: {}", problem.what()), "");
    } catch (...) {
      item_.site = nullptr;
      reportFailure(item_, FindingKind::Assertion, "the kernel threw", "");
    }
  }

 private:
  void standAt(detail::CallSite site) { item_.site = group_.siteFor(site.file, site.line); }

  [[noreturn]] void fail(FindingKind kind, const std::string& message, const std::string& help) {
    reportFailure(item_, kind, message, help);
    throw Abandoned{};
  }

  static std::string nameOf(const void* data, const HostCall& call) {
    const auto span = std::ranges::find(call.spans, data, &Span<std::byte>::data);
    return span == call.spans.end() ? "an array" : fmt::format("argument {}, an array", span - call.spans.begin() + 1);
  }

  KernelContext makeContext() {
    const auto assign = [](const abi::Triple& values, int& x, int& y, int& z) {
      x = static_cast<int>(values[0]);
      y = static_cast<int>(values[1]);
      z = static_cast<int>(values[2]);
    };
    const abi::Launch& launch = *group_.launch;
    KernelContext context(*this);
    assign(globalIdOf(item_), context.globalIdx, context.globalIdy, context.globalIdz);
    assign(item_.localId, context.localIdx, context.localIdy, context.localIdz);
    assign(group_.id, context.groupIdx, context.groupIdy, context.groupIdz);
    assign(launch.localSize, context.localGroupSizeX, context.localGroupSizeY, context.localGroupSizeZ);
    assign(launch.globalSize, context.globalGroupSizeX, context.globalGroupSizeY, context.globalGroupSizeZ);
    assign(launch.groupCount, context.numGroupsX, context.numGroupsY, context.numGroupsZ);
    assign(launch.offset, context.globalOffsetX, context.globalOffsetY, context.globalOffsetZ);
    context.rank = static_cast<int>(launch.rank);
    return context;
  }

  emulation::WorkItem& item_;
  FiberGroup& group_;
  std::size_t localUsed_ = 0;
  std::size_t localArrays_ = 0;
};

void enterHostKernel(abi::WorkItem* started, std::uint64_t /*groups*/) {
  auto& item = static_cast<WorkItem&>(*started);
  FiberGroup& group = FiberGroup::of(item);
  group.announceToDebugger();
  HostWorkItem(item).run(*static_cast<const HostCall*>(group.run().plan().hostCall));
}

class HostBuiltKernel : public RunnableKernel {
 public:
  HostBuiltKernel(std::shared_ptr<EmulatorCore> core, const HostKernel& kernel)
      : core_(std::move(core)),
        kernel_(kernel),
        model_(modelFor(core_->options, Language::Cpp)),
        info_{.name = kernel.name, .parameters = kernel.parameters, .limits = model_.limits} {}

  [[nodiscard]] const KernelInfo& info() const override { return info_; }

  void prepare(const Range& range) override {
    if (core_->options.engine == Engine::Vector) {
      throw LaunchError(
          fmt::format("the vector engine cannot take '{}', which the host's compiler built; use the "
                      "engine 'auto' or 'fibers'",
                      info_.name));
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (range.global[axis] + range.offset[axis] <= std::numeric_limits<int>::max()) continue;
      throw LaunchError(
          fmt::format("cannot launch '{}': its ids reach {} in {}, and a KernelContext's are ints; use "
                      "more dimensions or a grid-stride loop",
                      info_.name, range.global[axis] + range.offset[axis], "xyz"[axis]));
    }
  }

  Outcome run(const Range& range, const Launch& launch) override {
    prepare(range);
    HostCall call{&kernel_};
    call.spans.resize(launch.arguments.size(), {nullptr, 0});
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      if (const auto* array = std::get_if<BufferArgument>(&launch.arguments[i])) {
        call.spans[i] = {toPointer(array->buffer.address()), array->buffer.size() / info_.parameters[i].size};
        call.arguments.push_back(&call.spans[i]);
      } else {
        call.arguments.push_back(std::get<ValueArgument>(launch.arguments[i]).bytes.data());
      }
    }
    return runLaunch(*core_, {.kernelName = info_.name,
                              .model = &model_,
                              .range = range,
                              .print = &launch.print,
                              .entry = enterHostKernel,
                              .hostCall = &call,
                              .localBytes = model_.limits.localMemory,
                              .stackBytes = stackBytes,
                              .readsCurrentWorkItem = true});
  }

 private:
  std::shared_ptr<EmulatorCore> core_;
  HostKernel kernel_;
  DeviceModel model_;
  KernelInfo info_;
};

}  // namespace

std::shared_ptr<backend::Kernel> adoptHostKernel(const std::shared_ptr<EmulatorCore>& core, const HostKernel& kernel) {
  return std::make_shared<HostBuiltKernel>(core, kernel);
}

}  // namespace heddle::emulation
