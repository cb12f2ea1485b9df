// The calls that add a graph's node, and that read or change what one does.

#include "cuda/call_macros.hpp"
#include "cuda/context.hpp"
#include "cuda/graph.hpp"
#include "cuda/launches.hpp"

namespace heddle::dropin {
namespace {

using MakeWork = std::function<Work(Context&)>;

template <class Parameters>
Work kernelNodeWork(Context& context, const Parameters& launch) {
  std::vector<void*> unpacked = unpackArguments(context, launch.func, launch.kernelParams, launch.extra);
  return kernelWork(context, launch.func, launch.gridDim, launch.blockDim,
                    launch.kernelParams != nullptr ? launch.kernelParams : unpacked.data(), launch.sharedMemBytes);
}

template <class Parameters>
Work fillNodeWork(const Parameters& fill) {
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4, cudaErrorInvalidValue,
          "an element has 1, 2 or 4 bytes, not {}", fill.elementSize);
  return FillWork{{fill.dst, fill.pitch, fill.value, fill.elementSize, fill.width, fill.height}};
}

Work hostNodeWork(cudaHostFn_t function, void* data) {
  require(function != nullptr, cudaErrorInvalidValue, "its function is null");
  return HostWork{{function, data}};
}

Work conditionalWork(Context& context, cudaConditionalNodeParams& parameters) {
  const unsigned mostBodies =
      parameters.type == cudaGraphCondTypeSwitch ? ~0U : (parameters.type == cudaGraphCondTypeIf ? 2 : 1);
  require(parameters.size >= 1 && parameters.size <= mostBodies, cudaErrorInvalidValue,
          "this type of node cannot have {} bodies", parameters.size);
  require(context.heap.find(parameters.handle) != nullptr, cudaErrorInvalidValue, "that is no handle of a condition");
  ConditionalWork work{parameters};
  work.bodies.resize(parameters.size);
  std::ranges::generate(work.bodies, std::make_shared<Graph>);
  return work;
}

Work workOf(Context& context, cudaGraphNodeParams& node) {
  switch (node.type) {
    case cudaGraphNodeTypeKernel: return kernelNodeWork(context, node.kernel);
    case cudaGraphNodeTypeMemcpy: return CopyWork{node.memcpy.copyParams};
    case cudaGraphNodeTypeMemset: return fillNodeWork(node.memset);
    case cudaGraphNodeTypeHost: return hostNodeWork(node.host.fn, node.host.userData);
    case cudaGraphNodeTypeGraph: return ChildWork{Graph::of(node.graph.graph).clone()};
    case cudaGraphNodeTypeEmpty: return std::monostate{};
    case cudaGraphNodeTypeWaitEvent: return WaitWork{&Event::of(node.eventWait.event)};
    case cudaGraphNodeTypeEventRecord: return RecordWork{&Event::of(node.eventRecord.event)};
    case cudaGraphNodeTypeMemFree: return FreeWork{node.free.dptr};
    case cudaGraphNodeTypeConditional: return conditionalWork(context, node.conditional);
    case cudaGraphNodeTypeMemAlloc: {
      const AllocateWork work = graphAllocation(
          context, {node.alloc.poolProps, node.alloc.accessDescs, node.alloc.accessDescCount, node.alloc.bytesize});
      node.alloc.dptr = work.parameters.dptr;
      return work;
    }
    default: throw Unsupported{"a node for external semaphores, or of an unknown type"};
  }
}

cudaError_t addNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count,
                    const MakeWork& make, const char* name = __builtin_FUNCTION()) {
  return guardCall(
      [&](Context& context) {
        // `after` may be `node` itself, as in a chain.
        const std::vector<Node*> dependencies = Graph::of(graph).nodesAt(after, count);
        result(node) = &graph->add(make(context), dependencies);
      },
      name);
}

void replaceWork(Node& node, Work work) {
  require(work.index() == node.work.index(), cudaErrorInvalidValue, "the node is of another type");
  if (auto* launch = std::get_if<KernelWork>(&work)) launch->isCooperative = node.as<KernelWork>().isCooperative;
  node.work = std::move(work);
  node.caller = detail::HostStack::here();
}

Node& nodeIn(cudaGraphExec_t exec, cudaGraphNode_t original) {
  Node* node = GraphExec::of(exec).graph->copyOf(Node::of(original));
  require(node != nullptr, cudaErrorInvalidValue, "the node is not of the graph that was instantiated");
  return *node;
}

cudaError_t setNode(cudaGraphNode_t node, const MakeWork& make, const char* name = __builtin_FUNCTION()) {
  return guardCall([&](Context& context) { replaceWork(Node::of(node), make(context)); }, name);
}

cudaError_t setNode(cudaGraphExec_t exec, cudaGraphNode_t node, const MakeWork& make,
                    const char* name = __builtin_FUNCTION()) {
  return guardCall([&](Context& context) { replaceWork(nodeIn(exec, node), make(context)); }, name);
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

// Each kind of node has three calls with the same parameters: to add one, to change one, and to change its copy in an
// executable graph.
#define HEDDLE_CHANGING_CALLS(set, setInExec, parameters, ...)                                          \
  cudaError_t set(cudaGraphNode_t node, HEDDLE_UNPACK parameters) {                                     \
    return setNode(node, [=]([[maybe_unused]] Context& context) -> Work { return __VA_ARGS__; });       \
  }                                                                                                     \
  cudaError_t setInExec(cudaGraphExec_t exec, cudaGraphNode_t node, HEDDLE_UNPACK parameters) {         \
    return setNode(exec, node, [=]([[maybe_unused]] Context& context) -> Work { return __VA_ARGS__; }); \
  }
#define HEDDLE_NODE_CALLS(add, set, parameters, ...)                                                                   \
  cudaError_t cudaGraphAdd##add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,  \
                                HEDDLE_UNPACK parameters) {                                                            \
    return addNode(node, graph, after, count, [=]([[maybe_unused]] Context& context) -> Work { return __VA_ARGS__; }); \
  }                                                                                                                    \
  HEDDLE_CHANGING_CALLS(cudaGraph##set, cudaGraphExec##set, parameters, __VA_ARGS__)

// clang-format off
HEDDLE_NODE_CALLS(KernelNode, KernelNodeSetParams, (const cudaKernelNodeParams* launch),
                  kernelNodeWork(context, given(launch)))
HEDDLE_NODE_CALLS(MemcpyNode, MemcpyNodeSetParams, (const cudaMemcpy3DParms* copy), CopyWork{given(copy)})
HEDDLE_NODE_CALLS(MemcpyNode1D, MemcpyNodeSetParams1D, (void* to, const void* from, size_t bytes, cudaMemcpyKind kind),
                  linearCopy(to, from, bytes, kind))
HEDDLE_NODE_CALLS(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
                  (const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind),
                  copyToSymbol(context, symbol, from, bytes, offset, kind))
HEDDLE_NODE_CALLS(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
                  (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
                  copyFromSymbol(context, to, symbol, bytes, offset, kind))
HEDDLE_NODE_CALLS(MemsetNode, MemsetNodeSetParams, (const cudaMemsetParams* fill), fillNodeWork(given(fill)))
HEDDLE_NODE_CALLS(HostNode, HostNodeSetParams, (const cudaHostNodeParams* call),
                  hostNodeWork(given(call).fn, given(call).userData))
HEDDLE_NODE_CALLS(EventRecordNode, EventRecordNodeSetEvent, (cudaEvent_t event), RecordWork{&Event::of(event)})
HEDDLE_NODE_CALLS(EventWaitNode, EventWaitNodeSetEvent, (cudaEvent_t event), WaitWork{&Event::of(event)})
HEDDLE_CHANGING_CALLS(cudaGraphNodeSetParams, cudaGraphExecNodeSetParams, (cudaGraphNodeParams* any),
                      workOf(context, result(any)))
// clang-format on

#undef HEDDLE_CHANGING_CALLS
#undef HEDDLE_NODE_CALLS

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return addNode(node, graph, after, count, [](Context&) { return std::monostate{}; });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return addNode(node, graph, after, count, [=](Context&) { return ChildWork{Graph::of(child).clone()}; });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraph_t child) {
  return setNode(exec, node, [=](Context&) { return ChildWork{Graph::of(child).clone()}; });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* parameters) {
  return addNode(node, graph, after, count, [=](Context& context) {
    const AllocateWork work = graphAllocation(context, given(parameters));
    parameters->dptr = work.parameters.dptr;
    return work;
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
  return addNode(node, graph, after, count, [=](Context& context) {
    require(context.heap.isOfGraph(addressOf(pointer)), cudaErrorInvalidValue,
            "a node can free only what a node has allocated");
    return FreeWork{pointer};
  });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                             cudaGraphNodeParams* parameters) {
  const cudaError_t status =
      addNode(node, graph, after, count, [=](Context& context) { return workOf(context, result(parameters)); });
  if (status != cudaSuccess || parameters->type != cudaGraphNodeTypeConditional) return status;
  (*node)->bodyHandles = childrenOf((*node)->work);
  parameters->conditional.phGraph_out = (*node)->bodyHandles.data();
  return status;
}

cudaError_t cudaGraphAddNode_v2(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                const cudaGraphEdgeData* /*edges*/, size_t count, cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, count, parameters);
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return guardCall([=](Context&) { result(type) = Node::of(node).type(); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return guardCall([=](Context&) {
    auto& work = Node::of(node).as<KernelWork>();
    node->argumentPointers.clear();
    for (std::vector<std::byte>& argument : work.arguments) node->argumentPointers.push_back(argument.data());
    result(parameters) = {const_cast<void*>(work.kernel), work.blocks, work.threads,
                          static_cast<unsigned>(work.sharedBytes), node->argumentPointers.data()};
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return guardCall([=](Context&) { result(parameters) = Node::of(node).as<CopyWork>().parameters; });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return guardCall([=](Context&) { result(parameters) = Node::of(node).as<FillWork>().rows; });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return guardCall([=](Context&) { result(parameters) = Node::of(node).as<HostWork>().call; });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return guardCall([=](Context&) { result(child) = Node::of(node).as<ChildWork>().graph.get(); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return guardCall([=](Context&) { result(event) = Node::of(node).as<RecordWork>().event; });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return guardCall([=](Context&) { result(event) = Node::of(node).as<WaitWork>().event; });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  return guardCall([=](Context&) { result(parameters) = Node::of(node).as<AllocateWork>().parameters; });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return guardCall([=](Context&) { result(static_cast<void**>(pointer)) = Node::of(node).as<FreeWork>().pointer; });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            const cudaLaunchAttributeValue* value) {
  return guardCall([=](Context&) {
    applyAttribute(Node::of(node).as<KernelWork>(), id, given(value));
    node->attributes[id] = *value;
  });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            cudaLaunchAttributeValue* value) {
  return guardCall([=](Context&) {
    result(value) = Node::of(node).attributes[id];
    if (id == cudaLaunchAttributeCooperative) value->cooperative = node->as<KernelWork>().isCooperative ? 1 : 0;
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t from, cudaGraphNode_t to) {
  return guardCall([=](Context&) {
    Node::of(to).as<KernelWork>().isCooperative = Node::of(from).as<KernelWork>().isCooperative;
    to->attributes = from->attributes;
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned isEnabled) {
  return guardCall([=](Context&) {
    require(nodeIn(exec, node).type() <= cudaGraphNodeTypeMemset, cudaErrorInvalidValue,
            "only a kernel, a copy or a fill can be disabled");
    nodeIn(exec, node).isEnabled = isEnabled != 0;
  });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned* isEnabled) {
  return guardCall([=](Context&) { result(isEnabled) = nodeIn(exec, node).isEnabled ? 1 : 0; });
}
