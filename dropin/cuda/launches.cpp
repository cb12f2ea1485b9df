// Turns the arguments of a CUDA launch into the emulator's, and runs it.

#include "cuda/launches.hpp"

#include <sys/uio.h>
#include <unistd.h>
#include <cstring>
#include <heddle/detail/toolchain.hpp>
#include "cuda/python_frames.hpp"

namespace heddle::dropin {
namespace {

/// Pointers just outside an allocation are usual: past its end, or before a halo. Allocations lie further apart.
constexpr std::uint64_t strayMargin = 32 << 10;

bool isReadableByHost(std::uint64_t address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{hostPointer(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

std::uint64_t addressAt(const std::byte* bytes) {
  std::uint64_t address = 0;
  std::memcpy(&address, bytes, sizeof address);
  return address;
}

bool isReachable(Context& context, const Block& block, int device) {
  if (block.device == device || block.isForHostToo()) return true;
  return block.pooling != nullptr ? block.pooling->access[device] != cudaMemAccessFlagsProtNone
                                  : context.gpu(device).peers.contains(block.device);
}

Argument pointerArgument(Context& context, const KernelInfo& kernel, const Parameter& parameter, std::uint64_t address,
                         int device) {
  if (address == 0) return NullPointer{};
  address = context.programs.deviceAddressOf(address, device);
  const Block* block = context.heap.find(address, strayMargin);
  if (block != nullptr && !isReachable(context, *block, device)) {
    context.session.reportAtCaller(
        {FindingKind::ApiMisuse, context.session.settings.checks ? Severity::Error : Severity::Warning,
         fmt::format("argument '{}' of '{}' is memory of device {}, which device {} has no access to", parameter.name,
                     briefName(kernel.name), block->device, device)},
        "launched here");
  }
  const bool isFunction = parameter.size == 0 && !parameter.typeName.starts_with('.');
  // A pointer into nothing at all may be biased, so that the kernel's indices lead back into an allocation.
  if (block == nullptr && !isFunction && !context.session.settings.checks &&
      ((isReadableByHost(address) && !context.session.device.holds(address)) || context.heap.historyOfFreed(address))) {
    context.session.reportAtCaller({FindingKind::ApiMisuse, Severity::Warning,
                                    fmt::format("argument '{}' of '{}' is no device memory, so a GPU would fault on it",
                                                parameter.name, briefName(kernel.name))},
                                   "launched here");
  }
  // A pointer into no live object gets an empty buffer, so that an access through it is out of bounds.
  static const Buffer& nothing = *new Buffer(context.session.device.allocate(0));
  const Piece* piece = block != nullptr ? block->pieceAt(address) : nullptr;
  const Buffer* buffer = block != nullptr ? &block->buffer : &nothing;
  if (piece != nullptr) buffer = piece->isLive() ? &piece->buffer : &nothing;
  return BufferArgument{
      .buffer = *buffer, .origin = static_cast<std::int64_t>(buffer->address() - address), .isGuess = piece == nullptr};
}

Argument valueArgument(const Context& context, const Parameter& parameter, const std::byte* bytes, int device) {
  ValueArgument value{{bytes, bytes + parameter.size}};
  for (const Field& field : parameter.fields) {
    if (!field.isPointer) continue;
    const std::uint64_t address = context.programs.deviceAddressOf(addressAt(bytes + field.offset), device);
    std::memcpy(&value.bytes[field.offset], &address, sizeof address);
  }
  return value;
}

/// For a launch that was cut short.
cudaError_t errorFor(const Outcome& outcome) {
  for (const Finding& finding : outcome.findings) {
    if (finding.kind == FindingKind::Fault) return cudaErrorIllegalAddress;
    if (finding.kind == FindingKind::Assertion && !outcome.hasTrapped) return cudaErrorAssert;
    if (finding.kind == FindingKind::Timeout) return cudaErrorLaunchTimeout;
  }
  return cudaErrorLaunchFailure;
}

void record(Context& context, const Finding& finding, const std::string& kernel) {
  const auto history = context.heap.historyOfFreed(finding.address);
  if (!history) return context.session.journal.add(finding);
  Finding stale = useAfterFree(fmt::format("kernel '{}' touches freed memory", kernel), finding.sites);
  stale.sites.insert(stale.sites.end(), history->begin(), history->end());
  stale.count = finding.count;
  context.session.journal.addIfWanted(stale);
}

void addHostSites(Finding& finding, const Programs::Unit& unit, const HostStack& caller) {
  const Program& program = unit.packed.program;
  if (!unit.script.empty() && program.language() != Language::Ptx) placeInScript(finding, program, unit.script);
  const std::string file = finding.sites.empty() ? "" : finding.sites.front().file;
  // The grid's barrier fails for how the kernel was launched, and generated code means little without its launch.
  const bool needsLaunch =
      finding.kind == FindingKind::ApiMisuse || (caller.scriptLine() != nullptr && !file.ends_with(".py"));
  if (detail::isLibraryHeader(file)) {
    std::ranges::move(caller.sites("launched here", 1), std::inserter(finding.sites, finding.sites.begin()));
  } else if (needsLaunch) {
    std::ranges::move(caller.sites("launched here", 1), std::back_inserter(finding.sites));
  }
  if (program.language() == Language::Ptx && file == program.name())
    finding.help += fmt::format("{}for the source's lines, compile with -lineinfo, or in Numba with lineinfo=True",
                                finding.help.empty() ? "" : "; ");
}

std::vector<Argument> argumentsFor(Context& context, const KernelInfo& kernel, const KernelWork& work) {
  std::vector<Argument> arguments;
  arguments.reserve(kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) {
    const std::byte* value = work.arguments[arguments.size()].data();
    arguments.push_back(parameter.kind == ParameterKind::Value
                            ? valueArgument(context, parameter, value, work.device)
                            : pointerArgument(context, kernel, parameter, addressAt(value), work.device));
  }
  return arguments;
}

Range rangeOf(const KernelWork& work) {
  const auto& [blocks, threads] = std::pair(work.blocks, work.threads);
  const Extent local{threads.x, threads.y, threads.z};
  const unsigned rank = blocks.z != 1 || threads.z != 1 ? 3 : (blocks.y != 1 || threads.y != 1 ? 2 : 1);
  return {rank, {local[0] * blocks.x, local[1] * blocks.y, local[2] * blocks.z}, local};
}

/// For a kernel that has not asked for more.
std::uint64_t usualSharedBytes(const Context& context) {
  // Cached: every launch asks, and the language is fixed before the first.
  static const std::uint64_t bytes = context.profile().limits.localMemory;
  return bytes;
}

void requireResident(Context& context, const KernelWork& work) {
  const std::uint64_t blocks = 1ULL * work.blocks.x * work.blocks.y * work.blocks.z;
  const std::uint64_t most =
      std::uint64_t{context.profile().computeUnits} *
      residentBlocks(context, work.kernel, static_cast<int>(work.threads.x * work.threads.y * work.threads.z),
                     work.sharedBytes);
  require(blocks <= most, cudaErrorCooperativeLaunchTooLarge, "it has {} blocks, and only {} can be resident at once",
          blocks, most);
}

void requireClusters(const Programs::Function& function, const KernelWork& work) {
  const std::optional<Extent> required = requiredClusterOf(function);
  if (!work.cluster && !required) return;
  const auto [x, y, z] = work.cluster ? *work.cluster : *required;
  require(!required || !work.cluster || work.cluster == required, cudaErrorInvalidClusterSize,
          "the kernel requires other clusters than ({}, {}, {})", x, y, z);
  const std::uint64_t most = largestClusterOf(function);
  require(x * y * z - 1 < most, cudaErrorInvalidClusterSize, "a cluster has {} blocks, and may have from 1 to {}{}",
          x * y * z, most, most == 1 ? "; more need -arch=sm_90" : "");
  require(work.blocks.x % x == 0 && work.blocks.y % y == 0 && work.blocks.z % z == 0, cudaErrorInvalidClusterSize,
          "clusters of ({}, {}, {}) do not divide the grid", x, y, z);
}

/// A launch that could race with no command and not with the host needs no footprint.
bool mayRace(Context& context, const Launch& launch) {
  const auto isForHostToo = [&](const Argument& argument) {
    const auto* array = std::get_if<BufferArgument>(&argument);
    const Block* block = array != nullptr ? context.heap.find(array->buffer.address()) : nullptr;
    return block != nullptr && block->isForHostToo();
  };
  return context.checksOrder() && (context.hasConcurrentStreams || context.heap.hasManaged() ||
                                   std::ranges::any_of(launch.arguments, isForHostToo));
}

}  // namespace

std::size_t bytesOf(const Parameter& parameter) {
  return parameter.kind == ParameterKind::Value ? parameter.size : sizeof(void*);
}

std::pair<std::size_t, std::size_t> placeOfParameter(const KernelInfo& kernel, std::size_t index) {
  require(index < kernel.parameters.size(), cudaErrorInvalidValue, "'{}' has only {} parameters", kernel.name,
          kernel.parameters.size());
  std::size_t offset = 0;
  for (std::size_t i = 0;; ++i) {
    const Parameter& parameter = kernel.parameters[i];
    const std::size_t bytes = bytesOf(parameter);
    const std::size_t alignment = parameter.alignment != 0 ? parameter.alignment : sizeof(void*);
    offset += -offset % alignment;
    if (i == index) return {offset, bytes};
    offset += bytes;
  }
}

std::vector<void*> unpackArguments(Context& context, const void* kernel, void** arguments, void** extra) {
  if (extra == nullptr) return {};
  require(arguments == nullptr, cudaErrorInvalidValue, "it has arguments both in a list and in `extra`");
  std::byte* packed = nullptr;
  std::size_t size = 0;
  for (; extra[0] != nullptr && extra[0] != HIP_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<std::byte*>(extra[1]);
    if (extra[0] == HIP_LAUNCH_PARAM_BUFFER_SIZE) size = given(static_cast<const std::size_t*>(extra[1]));
  }
  const KernelInfo& info = context.programs.function(kernel, Context::currentDevice()).kernel->info();
  std::vector<void*> each(info.parameters.size());
  for (std::size_t i = 0; i < each.size(); ++i) {
    const auto [offset, bytes] = placeOfParameter(info, i);
    require(packed != nullptr && offset + bytes <= size, cudaErrorInvalidValue,
            "the {} bytes of arguments end before '{}' of '{}' does", size, info.parameters[i].name,
            briefName(info.name));
    each[i] = packed + offset;
  }
  return each;
}

cudaFuncAttributes attributesOf(Context& context, const void* kernel) {
  const Programs::Function& function = context.programs.function(kernel, Context::currentDevice());
  const KernelInfo& info = function.kernel->info();
  const DeviceProfile profile = context.profile();
  const auto version = static_cast<int>(10 * profile.majorVersion + profile.minorVersion);
  const Extent cluster = requiredClusterOf(function).value_or(Extent{});
  return {.sharedSizeBytes = info.staticLocalMemory,
          .constSizeBytes = info.constantMemory,
          .localSizeBytes = info.privateArrayMemory,
          .maxThreadsPerBlock = static_cast<int>(info.maxGroupSize.value_or(info.limits.groupSize)),
          .numRegs = 32,  // As many as let a multiprocessor be full.
          .ptxVersion = version,
          .binaryVersion = version,
          .maxDynamicSharedSizeBytes = static_cast<int>(dynamicBytesAllowed(context, function)),
          .preferredShmemCarveout = function.carveout,
          .requiredClusterWidth = static_cast<int>(cluster[0]),
          .requiredClusterHeight = static_cast<int>(cluster[1]),
          .requiredClusterDepth = static_cast<int>(cluster[2]),
          .nonPortableClusterSizeAllowed = function.allowsLargeClusters ? 1 : 0};
}

std::optional<Extent> requiredClusterOf(const Programs::Function& function) {
  if (function.cluster == Extent{}) return function.kernel->info().requiredClusterSize;
  Extent size = function.cluster;
  std::ranges::replace(size, 0, 1);
  return size;
}

std::uint64_t largestClusterOf(const Programs::Function& function) {
  constexpr std::uint64_t portable = 8;
  return std::min(function.kernel->info().limits.clusterSize,
                  function.allowsLargeClusters ? ~std::uint64_t{} : portable);
}

std::uint64_t dynamicBytesAllowed(const Context& context, const Programs::Function& function) {
  const std::uint64_t usual = usualSharedBytes(context);
  return function.mostDynamicBytes.value_or(usual - std::min(usual, function.kernel->info().staticLocalMemory));
}

int residentBlocks(Context& context, const void* kernel, int threads, std::size_t sharedBytes) {
  const Programs::Function& function = context.programs.function(kernel, Context::currentDevice());
  const KernelInfo& info = function.kernel->info();
  const hipDeviceProp_t device = propertiesOf(context, Context::currentDevice());
  require(threads > 0, cudaErrorInvalidValue, "a block cannot have {} threads", threads);
  if (std::cmp_greater(threads, info.limits.groupSize) || sharedBytes > dynamicBytesAllowed(context, function))
    return 0;
  const int warps = (threads + device.warpSize - 1) / device.warpSize;
  return std::min({device.maxBlocksPerMultiProcessor, device.maxThreadsPerMultiProcessor / device.warpSize / warps,
                   static_cast<int>(device.sharedMemPerMultiprocessor /
                                    std::max<std::size_t>(info.staticLocalMemory + sharedBytes, 1))});
}

KernelWork kernelWork(Context& context, const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                      std::size_t sharedBytes, bool isCooperative) {
  KernelWork work{kernel, blocks, threads, sharedBytes, {}, Context::currentDevice(), isCooperative};
  const Programs::Function& function = context.programs.function(kernel, work.device);
  const KernelInfo& info = function.kernel->info();
  const std::uint64_t allowed = dynamicBytesAllowed(context, function);
  require(
      sharedBytes <= allowed && (function.mostDynamicBytes || info.staticLocalMemory <= usualSharedBytes(context)),
      cudaErrorInvalidValue,
      "'{}' has {} bytes of static shared memory, and may have {} dynamic ones, not {}; FuncSetAttribute allows more",
      info.name, info.staticLocalMemory, allowed, sharedBytes);
  require(arguments != nullptr || info.parameters.empty(), cudaErrorInvalidValue, "'{}' got no arguments", info.name);
  work.arguments.reserve(info.parameters.size());
  for (const Parameter& parameter : info.parameters) {
    const auto* value = static_cast<const std::byte*>(arguments[work.arguments.size()]);
    work.arguments.emplace_back(value, value + bytesOf(parameter));
  }
  return work;
}

void applyAttribute(KernelWork& work, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  if (id == cudaLaunchAttributeCooperative) work.isCooperative = value.cooperative != 0;
  if (id == cudaLaunchAttributeClusterDimension)
    work.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  if (id == cudaLaunchAttributeDeviceUpdatableKernelNode && value.deviceUpdatableKernelNode.deviceUpdatable != 0)
    throw Unsupported{"a graph that kernels change"};
}

void submitKernel(Context& context, cudaStream_t stream, KernelWork work) {
  const int device = streamOf(context, stream).device;
  require(device == work.device, cudaErrorInvalidResourceHandle,
          "the stream is of device {}, and the current device is {}", device, work.device);
  requireClusters(context.programs.function(work.kernel, work.device), work);
  submit(context, stream, std::move(work));
}

void run(Context& context, const KernelWork& work, Place place) {
  Programs::Function& function = context.programs.function(work.kernel, work.device);
  const KernelInfo& info = function.kernel->info();
  const auto pages = context.session.order.openPages();
  context.programs.sendManaged(work.device);
  Launch launch{rangeOf(work), argumentsFor(context, info, work), work.sharedBytes};
  launch.clusterSize = work.cluster ? work.cluster : requiredClusterOf(function);
  launch.findsFootprint = mayRace(context, launch);
  launch.heap = {context.gpu(work.device).limits[cudaLimitMallocHeapSize], context.gpu(work.device).heapNumber};
  try {
    context.session.prepare(*function.kernel, launch);
  } catch (const LaunchError& refusal) {
    require(false, cudaErrorInvalidConfiguration, "{}", refusal.what());
  }
  if (work.isCooperative) requireResident(context, work);
  context.programs.setCooperative(function, work.isCooperative);

  const Settings& settings = context.session.settings;
  if (settings.checks || settings.takesLaunches()) context.heap.assumeHostWrites();
  const auto allocationAt = [&](std::uint64_t address) {
    const Block* block = context.heap.find(address, 1);
    return block != nullptr ? std::optional(block->buffer) : std::nullopt;
  };
  Outcome outcome = context.session.launch(*function.module, *function.kernel, launch, allocationAt);
  if (outcome.isCutShort) context.stickyError = errorFor(outcome);
  for (Finding& finding : outcome.findings) {
    addHostSites(finding, *function.unit, place.caller != nullptr ? *place.caller : HostStack::here());
    record(context, finding, briefName(info.name));
  }
  context.programs.fetchManaged(work.device);
  if (launch.findsFootprint) noteCommand(context, place, "kernel '" + briefName(info.name) + "'", outcome.footprint);
}

}  // namespace heddle::dropin
