// The calls that copy and fill.

#include "cuda/arrays.hpp"
#include "cuda/call_macros.hpp"
#include "cuda/context.hpp"

namespace heddle::dropin {
namespace {

/// The stream of a call with "Async" in its name.
using IfAsync = std::optional<cudaStream_t>;

cudaError_t submitAs(IfAsync stream, const std::function<Work(Context&)>& make,
                     const char* name = __builtin_FUNCTION()) {
  return guardCall(
      [&](Context& context) { submit(context, stream.value_or(nullptr), make(context), stream.has_value()); }, name);
}

CopyWork rowsCopy(const cudaPitchedPtr& to, const cudaPitchedPtr& from, std::size_t width, std::size_t height,
                  cudaMemcpyKind kind) {
  // One row may have a pitch of 0.
  for (const std::size_t pitch : {to.pitch, from.pitch})
    require(pitch >= width || height == 0 || (height == 1 && pitch == 0),
            height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue,
            "rows of {} bytes do not fit in a pitch of {}", width, pitch);
  return {{.srcPtr = {from.ptr, std::max(from.pitch, width), width, height},
           .dstPtr = {to.ptr, std::max(to.pitch, width), width, height},
           .extent = {width, height, 1},
           .kind = kind}};
}

cudaPitchedPtr rowsAt(const void* start, std::size_t pitch) { return {const_cast<void*>(start), pitch}; }

/// `x` and `width` count bytes.
cudaPitchedPtr rowsAt(cudaArray_const_t handle, std::size_t x, std::size_t y, std::size_t width, std::size_t height) {
  const cudaArray& array = cudaArray::of(handle);
  const std::size_t pitch = array.pitched().pitch;
  require(x <= pitch && width <= pitch - x && y <= array.rows() && height <= array.rows() - y, cudaErrorInvalidValue,
          "the rows do not fit in the array, whose {} rows have {} bytes", array.rows(), pitch);
  return rowsAt(static_cast<char*>(array.data) + y * pitch + x, pitch);
}

/// For the copies that take an array as one long row.
void* bytesAt(cudaArray_const_t array, std::size_t x, std::size_t y) { return rowsAt(array, x, y, 0, 0).ptr; }

CopyWork peerCopy(Context& context, const cudaMemcpy3DPeerParms& copy) {
  context.gpu(copy.srcDevice);
  context.gpu(copy.dstDevice);
  return {{copy.srcArray, copy.srcPos, copy.srcPtr, copy.dstArray, copy.dstPos, copy.dstPtr, copy.extent,
           cudaMemcpyDeviceToDevice}};
}

CopyWork peerCopy(Context& context, void* to, int toDevice, const void* from, int fromDevice, std::size_t bytes) {
  context.gpu(toDevice);
  context.gpu(fromDevice);
  return linearCopy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

FillWork byteFill(const cudaPitchedPtr& to, int byte, const cudaExtent& extent) {
  return {{to.ptr, to.pitch, static_cast<unsigned char>(byte), 1, extent.width, extent.height},
          extent.depth,
          to.pitch * to.ysize};
}

/// A batch counts elements: those of its array if it has one, and otherwise bytes.
CopyWork batchedCopy(const cudaMemcpy3DBatchOp& copy) {
  std::size_t elementBytes = 1;
  for (const cudaMemcpy3DOperand* side : {&copy.src, &copy.dst}) {
    if (side->type == cudaMemcpyOperandTypeArray) elementBytes = cudaArray::of(side->op.array.array).elementBytes();
  }
  CopyWork work{{.extent = copy.extent, .kind = cudaMemcpyDefault}};
  const auto take = [&](const cudaMemcpy3DOperand& side, cudaArray_t& array, cudaPos& place, cudaPitchedPtr& rows) {
    if (side.type == cudaMemcpyOperandTypeArray) {
      array = side.op.array.array;
      place = {side.op.array.offset.x, side.op.array.offset.y, side.op.array.offset.z};
    } else {
      rows = {side.op.ptr.ptr, std::max(side.op.ptr.rowLength, copy.extent.width) * elementBytes, 0,
              std::max(side.op.ptr.layerHeight, copy.extent.height)};
    }
  };
  take(copy.src, work.parameters.srcArray, work.parameters.srcPos, work.parameters.srcPtr);
  take(copy.dst, work.parameters.dstArray, work.parameters.dstPos, work.parameters.dstPtr);
  return work;
}

cudaError_t submitBatch(cudaStream_t stream, std::size_t count, std::size_t* failed,
                        const std::function<Work(std::size_t)>& make, const char* name = __builtin_FUNCTION()) {
  return guardCall(
      [&](Context& context) {
        for (std::size_t i = 0; i < count; ++i) {
          giveIfWanted(failed, i);
          submit(context, stream, make(i));
        }
        giveIfWanted(failed, SIZE_MAX);
      },
      name);
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

#define HEDDLE_BOTH_WAYS(name, ...) HEDDLE_WITH_ASYNC_TWIN(cudaError_t, submitAs, cuda##name, __VA_ARGS__)

// clang-format off
HEDDLE_BOTH_WAYS(Memcpy, (void* to, const void* from, size_t bytes, cudaMemcpyKind kind),
                 linearCopy(to, from, bytes, kind))
HEDDLE_BOTH_WAYS(Memcpy2D, (void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
                            cudaMemcpyKind kind),
                 rowsCopy(rowsAt(to, toPitch), rowsAt(from, fromPitch), width, height, kind))
HEDDLE_BOTH_WAYS(Memcpy3D, (const cudaMemcpy3DParms* copy), CopyWork{given(copy)})
HEDDLE_BOTH_WAYS(MemcpyPeer, (void* to, int toDevice, const void* from, int fromDevice, size_t bytes),
                 peerCopy(context, to, toDevice, from, fromDevice, bytes))
HEDDLE_BOTH_WAYS(Memcpy3DPeer, (const cudaMemcpy3DPeerParms* copy), peerCopy(context, given(copy)))
HEDDLE_BOTH_WAYS(MemcpyToSymbol,
                 (const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind),
                 copyToSymbol(context, symbol, from, bytes, offset, kind))
HEDDLE_BOTH_WAYS(MemcpyFromSymbol, (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
                 copyFromSymbol(context, to, symbol, bytes, offset, kind))
HEDDLE_BOTH_WAYS(MemcpyToArray,
                 (cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind),
                 linearCopy(bytesAt(to, x, y), from, bytes, kind))
HEDDLE_BOTH_WAYS(MemcpyFromArray,
                 (void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind),
                 linearCopy(to, bytesAt(from, x, y), bytes, kind))
HEDDLE_BOTH_WAYS(Memcpy2DToArray, (cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                   size_t height, cudaMemcpyKind kind),
                 rowsCopy(rowsAt(to, x, y, width, height), rowsAt(from, pitch), width, height, kind))
HEDDLE_BOTH_WAYS(Memcpy2DFromArray, (void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                     size_t height, cudaMemcpyKind kind),
                 rowsCopy(rowsAt(to, pitch), rowsAt(from, x, y, width, height), width, height, kind))
HEDDLE_BOTH_WAYS(Memset, (void* to, int byte, size_t bytes), byteFill({to}, byte, {bytes, 1, 1}))
HEDDLE_BOTH_WAYS(Memset2D, (void* to, size_t pitch, int byte, size_t width, size_t height),
                 byteFill({to, pitch}, byte, {width, height, 1}))
HEDDLE_BOTH_WAYS(Memset3D, (cudaPitchedPtr to, int byte, cudaExtent extent), byteFill(to, byte, extent))
// clang-format on

#undef HEDDLE_BOTH_WAYS

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from, size_t fromX,
                                   size_t fromY, size_t bytes, cudaMemcpyKind kind) {
  return submitAs(std::nullopt, [=](Context&) {
    return linearCopy(bytesAt(to, toX, toY), bytesAt(from, fromX, fromY), bytes, kind);
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from, size_t fromX,
                                     size_t fromY, size_t width, size_t height, cudaMemcpyKind kind) {
  return submitAs(std::nullopt, [=](Context&) {
    return rowsCopy(rowsAt(to, toX, toY, width, height), rowsAt(from, fromX, fromY, width, height), width, height,
                    kind);
  });
}

cudaError_t cudaMemcpyBatchAsync(void** to, void** from, size_t* bytes, size_t count,
                                 cudaMemcpyAttributes* /*attributes*/, size_t* /*starts*/, size_t /*attributeCount*/,
                                 size_t* failed, cudaStream_t stream) {
  return submitBatch(stream, count, failed, [=](std::size_t i) {
    return linearCopy((&given(to))[i], (&given(from))[i], (&given(bytes))[i], cudaMemcpyDefault);
  });
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies, size_t* failed,
                                   unsigned long long /*flags*/, cudaStream_t stream) {
  return submitBatch(stream, count, failed, [=](std::size_t i) { return batchedCopy((&given(copies))[i]); });
}
