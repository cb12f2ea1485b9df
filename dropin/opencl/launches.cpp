#include "opencl/programs.hpp"

namespace heddle::dropin::cl {
namespace {

struct KernelLaunch {
  Module module;
  Kernel kernel;
  Launch launch;
  std::vector<std::shared_ptr<Memory>> buffers;

  bool operator()(Session& session, Footprint& footprint) {
    const auto allocationAt = [this](std::uint64_t address) -> std::optional<Buffer> {
      for (const std::shared_ptr<Memory>& memory : buffers) {
        const Memory* root = memory.get();
        while (root->parent != nullptr) root = root->parent.get();
        const Buffer& whole = root->buffer;
        if (address - whole.address() < whole.size()) return whole;
      }
      return std::nullopt;
    };
    Outcome outcome = session.launch(module, kernel, launch, allocationAt);
    footprint = std::move(outcome.footprint);
    for (const Finding& finding : outcome.findings) session.journal.add(finding);
    return !outcome.isCutShort;
  }
};

void addArguments(const KernelObject& object, KernelLaunch& run) {
  const KernelInfo& info = object.kernel.info();
  for (const KernelObject::Binding& binding : object.bindings) {
    const std::size_t index = run.launch.arguments.size();
    if (const auto* plain = std::get_if<Argument>(&binding)) {
      run.launch.arguments.push_back(*plain);
      continue;
    }
    const auto* buffer = std::get_if<std::weak_ptr<Memory>>(&binding);
    const std::shared_ptr<Memory> memory = buffer != nullptr ? buffer->lock() : nullptr;
    require(memory != nullptr, HEDDLE_CL(INVALID_KERNEL_ARGS), "argument {} of '{}' ({}) {}", index, info.name,
            info.parameters[index].name, buffer != nullptr ? "is a buffer that has been released" : "was never set");
    requireSameContext(memory->context, object.context);
    static const std::uint64_t mostConstant = profileFor(Language::OpenCL).constantMemory;
    require(
        memory->buffer.size() <= mostConstant || std::ranges::count(info.parameters[index].qualifiers, "constant") == 0,
        HEDDLE_CL(OUT_OF_RESOURCES),
        "the constant argument '{}' of '{}' has {} bytes, and the device's limit is {}; make it global",
        info.parameters[index].name, info.name, memory->buffer.size(), mostConstant);
    run.buffers.push_back(memory);
    run.launch.arguments.emplace_back(BufferArgument{.buffer = memory->buffer,
                                                     .isReadOnly = (memory->flags & CL_MEM_READ_ONLY) != 0,
                                                     .isWriteOnly = (memory->flags & CL_MEM_WRITE_ONLY) != 0,
                                                     .image = memory->image});
    if (!isMappedForWriting(*memory, {nullptr, 0, memory->buffer.size()})) continue;
    Driver::get().session.reportAtCaller(
        {.kind = FindingKind::ApiMisuse,
         .severity = Severity::Warning,
         .message = fmt::format("'{}' is launched while its buffer '{}' is mapped for writing", info.name,
                                info.parameters[index].name),
         .help = "unmap it first: until then the device has not got what the host wrote"},
        "launched here");
  }
}

Range rangeFor(const Kernel& kernel, cl_uint rank, const size_t* offset, const size_t* global, const size_t* local) {
  Range range{rank};
  std::copy_n(global, rank, range.global.begin());
  if (offset != nullptr) std::copy_n(offset, rank, range.offset.begin());
  if (local != nullptr) std::copy_n(local, rank, range.local.emplace(Extent{1, 1, 1}).begin());
  try {
    return kernel.resolve(range);
  } catch (const LaunchError& refusal) {
    Status status = HEDDLE_CL(INVALID_WORK_GROUP_SIZE);
    for (cl_uint axis = 0; axis < rank; ++axis) {
      constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max();
      if (local != nullptr && local[axis] > kernel.info().limits.localSize[axis])
        status = HEDDLE_CL(INVALID_WORK_ITEM_SIZE);
      if (range.offset[axis] > most - global[axis]) status = HEDDLE_CL(INVALID_GLOBAL_OFFSET);
      if (global[axis] > most) status = HEDDLE_CL(INVALID_GLOBAL_WORK_SIZE);
    }
    throw Failure{status, refusal.what()};
  }
}

void launchKernel(Submission submission, cl_command_type type, cl_kernel id, cl_uint rank, const size_t* offset,
                  const size_t* global, const size_t* local) {
  const auto object = find<KernelObject>(id);
  requireSameContext(object->context, submission.queue->context);
  require(rank >= 1 && rank <= 3, HEDDLE_CL(INVALID_WORK_DIMENSION), "a range has 1 to 3 dimensions, not {}", rank);
  KernelLaunch run{object->program->executable(), object->kernel};
  addArguments(*object, run);
  if (global == nullptr || std::count(global, global + rank, 0) > 0) return submission.submit(type, nullptr);
  run.launch.range = rangeFor(run.kernel, rank, offset, global, local);
  run.launch.findsFootprint = Driver::get().hasConcurrentCommands && Driver::get().session.checksOrder();
  submission.name = "kernel '" + run.kernel.info().name + "'";
  try {
    // Prepare the launch here, so that this call returns any refusal, and no event's time includes the compile.
    const Unlocked unlocked;
    Driver::get().session.prepare(run.kernel, run.launch);
  } catch (const LaunchError& refusal) {
    throw Failure{HEDDLE_CL(OUT_OF_RESOURCES), refusal.what()};
  }
  submission.submit(type, std::move(run));
}

}  // namespace

void addLaunchCalls(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                                    const size_t* global, const size_t* local, cl_uint count, const cl_event* list,
                                    cl_event* event) {
    return call("clEnqueueNDRangeKernel", [&] {
      launchKernel({queue, count, list, event}, CL_COMMAND_NDRANGE_KERNEL, kernel, rank, offset, global, local);
    });
  };
  table.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list,
                           cl_event* event) {
    const size_t one = 1;
    return call("clEnqueueTask",
                [&] { launchKernel({queue, count, list, event}, CL_COMMAND_TASK, kernel, 1, nullptr, &one, &one); });
  };
}

}  // namespace heddle::dropin::cl
