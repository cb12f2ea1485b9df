// Streams and events.

#include <future>
#include "cuda/context.hpp"

namespace heddle::dropin {
namespace {

thread_local bool defaultsPerThread = false;

// No destructor, since calls may come after those of the thread's objects.
thread_local std::future<void>* unfinishedHostFunction = nullptr;

// A lower number is the more urgent.
constexpr int greatestPriority = -5;

unsigned long long nextStreamId() {
  static unsigned long long last = 0;
  return ++last;
}

Stream& perThreadStream(Context& context) {
  static thread_local std::map<int, std::pair<Stream*, unsigned long long>> own;
  auto& [stream, id] = own[Context::currentDevice()];
  if (!Stream::isLive(stream) || stream->id != id) {
    stream = new Stream(Context::currentDevice(), cudaStreamDefault, 0);
    id = stream->id;
    context.hasConcurrentStreams = true;
  }
  return *stream;
}

cudaError_t createStream(cudaStream_t* stream, unsigned flags, int priority, const char* name = __builtin_FUNCTION()) {
  return guardCall(
      [=](Context& context) {
        requireFlags(flags, cudaStreamNonBlocking);
        result(stream) = nullptr;
        *stream = new Stream(Context::currentDevice(), flags, std::clamp(priority, greatestPriority, 0));
        context.hasConcurrentStreams = true;
      },
      name);
}

/// All work has ended by then, so a query is a wait that succeeds at once.
cudaError_t waitForStream(cudaStream_t handle, const char* name = __builtin_FUNCTION()) {
  return guardCall(
      [=](Context& context) {
        Stream& stream = streamOf(context, handle);
        refuseIfCapturing(stream);
        inOrder(context, stream, [&](const detail::CommandClock& clock) { context.session.order.hostWaits(clock); });
      },
      name);
}

void waitForEvent(Context& context, const Event& event) {
  require(!event.point.isActive(), cudaErrorCapturedEvent,
          "the event was recorded in a capture, so it stands for no work");
  context.session.order.hostWaits(event.clock);
}

/// A program may hold a lock that the function takes, so it gets a thread of its own, as on a GPU. If it does not end
/// at once, the caller goes on, and waits for it in its next call.
void startHostFunction(const std::function<void()>& function) {
  std::packaged_task<void()> task(function);
  std::future<void> end = task.get_future();
  std::thread(std::move(task)).detach();
  if (end.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout)
    unfinishedHostFunction = new std::future<void>(std::move(end));
}

/// The function runs outside the context's lock, since it may wait for a thread that makes calls.
cudaError_t callOnHost(cudaStream_t handle, const std::function<void()>& function, unsigned flags,
                       const std::optional<HostWork>& asNode, const char* name = __builtin_FUNCTION()) {
  bool isCaptured = false;
  const cudaError_t status = guardCall(
      [&](Context& context) {
        require(function != nullptr, cudaErrorInvalidValue, "its function is null");
        requireFlags(flags, 0);
        Stream& stream = streamOf(context, handle);
        isCaptured = asNode && stream.point.isActive();
        if (isCaptured) return capture(stream, *asNode);
        refuseIfCapturing(stream);
        inOrder(context, stream, [&](const detail::CommandClock& clock) { context.session.order.hostMayWait(clock); });
      },
      name);
  if (status == cudaSuccess && !isCaptured) startHostFunction(function);
  return status;
}

}  // namespace

void awaitHostFunction() {
  if (unfinishedHostFunction == nullptr) return;
  const std::unique_ptr<std::future<void>> function(std::exchange(unfinishedHostFunction, nullptr));
  if (function->wait_for(std::chrono::seconds(10)) == std::future_status::timeout)
    std::fputs("heddle: note: this call waits for a stream's host function, which must not wait for it in turn\n",
               stderr);
  function->wait();
}

PerThreadDefault::PerThreadDefault() : before_(std::exchange(defaultsPerThread, true)) {}
PerThreadDefault::~PerThreadDefault() { defaultsPerThread = before_; }

Stream& streamOf(Context& context, cudaStream_t handle) {
  if (handle == cudaStreamPerThread || (handle == nullptr && defaultsPerThread)) return perThreadStream(context);
  if (handle != nullptr && handle != cudaStreamLegacy) return Stream::of(handle);
  Stream*& legacy = context.gpu().legacyStream;
  if (legacy == nullptr) legacy = new Stream(Context::currentDevice(), cudaStreamDefault, 0);
  context.hasConcurrentStreams = context.hasConcurrentStreams || context.gpus.size() > 1;
  return *legacy;
}

void inOrder(Context& context, Stream& stream, const std::function<void(detail::CommandClock&)>& command) {
  Gpu& gpu = context.gpu(stream.device);
  const bool blocks = (stream.flags & cudaStreamNonBlocking) == 0;
  if (&stream == gpu.legacyStream) {
    refuseImplicitCapture(stream);
    stream.clock.join(gpu.ofBlockingStreams);
  } else if (blocks && gpu.legacyStream != nullptr) {
    stream.clock.join(gpu.legacyStream->clock);
  }
  command(stream.clock);
  if (blocks) gpu.ofBlockingStreams.join(stream.clock);
  gpu.ofAllStreams.join(stream.clock);
}

void submit(Context& context, cudaStream_t handle, Work work, bool isAsync) {
  Stream& stream = streamOf(context, handle);
  if (!isAsync) refuseIfCapturing(stream);
  if (stream.point.isActive()) return capture(stream, std::move(work));
  inOrder(context, stream, [&](detail::CommandClock& clock) {
    run(context, work, {clock});
    if (context.checksOrder() && blocksHost(context, work, isAsync)) context.session.order.hostWaits(clock);
  });
}

void synchronizeDevice(Context& context, int device) {
  context.session.order.hostWaits(context.gpu(device).ofAllStreams);
}

}  // namespace heddle::dropin

using namespace heddle::dropin;

CUstream_st::CUstream_st(int device, unsigned flags, int priority)
    : device(device), flags(flags), priority(priority), id(nextStreamId()) {}

void CUevent_st::record(const heddle::detail::CommandClock& after) {
  recorded = std::chrono::steady_clock::now();
  clock = after;
  point = {};
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return createStream(stream, cudaStreamDefault, 0); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) { return createStream(stream, flags, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return createStream(stream, flags, priority);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return guardCall([=](Context&) {
    require(addressOf(stream) > addressOf(cudaStreamPerThread), cudaErrorInvalidResourceHandle,
            "a default stream cannot be destroyed");
    if (Stream::of(stream).point.isActive() && stream->point.capture->origin == stream)
      stream->point.capture->hasEnded = true;
    delete stream;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return waitForStream(stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return waitForStream(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return guardCall([=](Context& context) {
    requireFlags(flags, cudaEventWaitExternal);
    Stream& stream = streamOf(context, handle);
    if (flags == cudaEventWaitExternal || (!Event::of(event).point.isActive() && !stream.point.isActive()))
      return submit(context, handle, WaitWork{event});
    require(&stream != context.gpu(stream.device).legacyStream, cudaErrorStreamCaptureImplicit,
            "the legacy stream cannot join a capture");
    waitInCapture(stream, *event);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return guardCall([=](Context& context) { result(flags) = streamOf(context, stream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return guardCall([=](Context& context) { result(priority) = streamOf(context, stream).priority; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return guardCall([=](Context& context) { result(id) = streamOf(context, stream).id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return guardCall([=](Context& context) { result(device) = streamOf(context, stream).device; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                   const cudaLaunchAttributeValue* value) {
  return guardCall([=](Context& context) { streamOf(context, stream).attributes[id] = given(value); });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaLaunchAttributeID id, cudaLaunchAttributeValue* value) {
  return guardCall([=](Context& context) {
    result(value) = streamOf(context, stream).attributes[id];
    if (id == cudaLaunchAttributePriority) value->priority = streamOf(context, stream).priority;
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return guardCall([=](Context& context) { streamOf(context, to).attributes = streamOf(context, from).attributes; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  giveIfWanted(least, 0);
  giveIfWanted(greatest, greatestPriority);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const std::function<void()> call = [=] { function(data); };
  return callOnHost(stream, function != nullptr ? call : nullptr, 0, HostWork{{function, data}});
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  const std::function<void()> call = [=] { callback(stream, cudaSuccess, data); };
  const cudaError_t status = callOnHost(stream, callback != nullptr ? call : nullptr, flags, std::nullopt);
  // A callback is told of a kernel that has failed.
  if (status == cudaSuccess || status != Context::get().stickyError || callback == nullptr) return status;
  callback(stream, status, data);
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return guardCall([=](Context&) {
    constexpr unsigned ofHip = hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
    requireFlags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess | ofHip);
    result(event) = nullptr;
    *event = new Event(Context::currentDevice(), (flags & cudaEventDisableTiming) == 0);
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return guardCall([=](Context&) { delete &Event::of(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return guardCall(
      [=](Context& context) {
        requireFlags(flags, cudaEventRecordExternal);
        const Stream& stream = streamOf(context, handle);
        require(Event::of(event).device == stream.device, cudaErrorInvalidResourceHandle,
                "the event is of device {}, and the stream of device {}", event->device, stream.device);
        if (!stream.point.isActive() || flags == cudaEventRecordExternal)
          return submit(context, handle, RecordWork{event});
        event->point = stream.point;
      },
      flags == cudaEventRecordDefault ? "cudaEventRecord" : __func__);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return guardCall([=](Context& context) { waitForEvent(context, Event::of(event)); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return guardCall([=](Context& context) { waitForEvent(context, Event::of(event)); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return guardCall([=](Context& context) {
    for (cudaEvent_t event : {start, end}) {
      require(Event::of(event).recorded.has_value(), cudaErrorInvalidResourceHandle, "an event was never recorded");
      require(event->isTimed, cudaErrorInvalidResourceHandle, "an event was created with its timing disabled");
      waitForEvent(context, *event);
    }
    result(milliseconds) =
        std::chrono::duration<float, std::milli>(end->recorded.value() - start->recorded.value()).count();
  });
}

cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}
