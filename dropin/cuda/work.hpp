#pragma once

// The commands that a stream runs, and that a graph's node holds.

#include <heddle/detail/command_order.hpp>
#include <heddle/range.hpp>
#include <memory>
#include <variant>

#include "cuda/failure.hpp"

namespace heddle::dropin {

struct Context;
using Graph = CUgraph_st;

struct KernelWork {
  const void* kernel;
  dim3 blocks;
  dim3 threads;
  std::size_t sharedBytes;
  std::vector<std::vector<std::byte>> arguments;
  int device;
  bool isCooperative = false;
  std::optional<Extent> cluster{};
};

/// Its extent and places count elements if it has an array, as the parameters of `cudaMemcpy3D` do.
struct CopyWork {
  cudaMemcpy3DParms parameters;
};

struct FillWork {
  cudaMemsetParams rows;
  std::size_t slices = 1;
  std::size_t slicePitch = 0;
};

struct HostWork {
  cudaHostNodeParams call;
};

struct RecordWork {
  cudaEvent_t event;
};

struct WaitWork {
  cudaEvent_t event;
};

/// In a graph, the memory has its address from the start, and is live from this node to the one that frees it.
struct AllocateWork {
  cudaMemAllocNodeParams parameters;
};

struct FreeWork {
  void* pointer;
};

struct ChildWork {
  std::shared_ptr<Graph> graph;
};

struct ConditionalWork {
  cudaConditionalNodeParams parameters;
  std::vector<std::shared_ptr<Graph>> bodies;
};

struct Place;

/// A routine of a vendor's library. A graph shows it as a kernel.
struct RoutineWork {
  std::function<void(Context&, Place)> body;
};

/// In the order of `cudaGraphNodeType`, as far as that goes.
using Work = std::variant<KernelWork, CopyWork, FillWork, HostWork, ChildWork, std::monostate, WaitWork, RecordWork,
                          AllocateWork, FreeWork, ConditionalWork, RoutineWork>;

/// Where a command stands: after what it runs, and which line asked for it.
struct Place {
  detail::CommandClock& clock;
  const detail::HostStack* caller = nullptr;  ///< Null for the call that is running.
};

/// Each throws `CallFailure`, and advances the clock past the command.
void run(Context& context, const Work& work, Place place);
void run(Context& context, const KernelWork& work, Place place);
void run(Context& context, const CopyWork& work, Place place);
void run(Context& context, const FillWork& work, Place place);
void run(Context& context, const AllocateWork& work, Place place);
void run(Context& context, const FreeWork& work, Place place);
void run(Context& context, Graph& graph, Place place);

/// Tells the checks of a command that has run.
void noteCommand(Context& context, Place place, std::string name, const Footprint& footprint,
                 detail::Command::Role role = detail::Command::Role::Works);

/// Copies the arguments. Throws `CallFailure` if the kernel or the device could not take the launch.
KernelWork kernelWork(Context& context, const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                      std::size_t sharedBytes, bool isCooperative = false);

void applyAttribute(KernelWork& work, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

CopyWork linearCopy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
CopyWork copyToSymbol(Context& context, const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                      cudaMemcpyKind kind);
CopyWork copyFromSymbol(Context& context, void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                        cudaMemcpyKind kind);

/// Whether a GPU's call would return only after the command. `isAsync` is what the call's name says.
bool blocksHost(Context& context, const Work& work, bool isAsync);

/// Reserves the memory of a graph's node.
AllocateWork graphAllocation(Context& context, const cudaMemAllocNodeParams& parameters);

}  // namespace heddle::dropin
