#include "opencl/objects.hpp"

#include <cstring>
#include <deque>
#include <ranges>

namespace heddle::dropin::cl {
namespace {

/// A released handle is quarantined, and so recognised, until this many more have been released.
constexpr std::size_t restingHandles = 1 << 16;

std::deque<Handle*>& releasedHandles() {
  static auto& handles = *new std::deque<Handle*>;
  return handles;
}

void explain(const char* name, const Failure& failure) {
  if (failure.words.empty()) return;
  // One call that fails in one way is one finding, whatever its numbers.
  static auto& firstWords = *new std::map<std::pair<std::string_view, cl_int>, std::string>;
  Driver& driver = Driver::get();
  const std::string message = fmt::format("{} returns {}: {}", name, failure.status.name, failure.words);
  Finding finding{FindingKind::ApiMisuse, Severity::Warning, message, 1, HostStack::here().sites("called here")};
  if (finding.sites.empty())
    finding.message = firstWords.try_emplace({name, failure.status.code}, message).first->second;
  driver.session.journal.addIfWanted(finding);
  if (!driver.objects.contains(contextOfCall)) return;
  const auto context = find<Context>(contextOfCall);
  if (context->notify) driver.callbacks.emplace_back(std::bind_front(context->notify, message));
}

}  // namespace

Driver& Driver::get() {
  // Never destroyed: the program's own static objects may still call it.
  static Driver& driver = *[] {
    auto* made = new Driver;
    made->session.followOrder(
        {"put the earlier command's event in the later one's wait list, or use one in-order queue",
         "make the transfer blocking, or wait for it first, with clWaitForEvents or clFinish"});
    return made;
  }();
  return driver;
}

Object::Object() {
  std::deque<Handle*>& released = releasedHandles();
  handle = released.size() > restingHandles ? released.front() : new Handle;
  if (released.size() > restingHandles) released.pop_front();
  Driver::get().objects.emplace(handle, this);
}

Object::~Object() {
  Driver::get().objects.erase(handle);
  releasedHandles().push_back(handle);
  std::move(destructorCallbacks.rbegin(), destructorCallbacks.rend(), std::back_inserter(Driver::get().callbacks));
}

void requireDevice(cl_device_id device) {
  require(device == theDevice(), HEDDLE_CL(INVALID_DEVICE), "that is not the emulator's device");
}

void requireDevices(cl_uint count, const cl_device_id* devices) {
  require((count == 0) == (devices == nullptr), HEDDLE_CL(INVALID_VALUE),
          "the list of devices and its length disagree");
  std::ranges::for_each(std::span(devices, count), requireDevice);
}

void requireSameContext(const std::shared_ptr<Context>& one, const std::shared_ptr<Context>& other) {
  require(one == other, Context::invalid, "its objects belong to different contexts");
}

void makeDueCallbacks() {
  // Do not nest callbacks: each may enqueue what makes the next one due, which would recurse without end.
  thread_local bool isInCallback = false;
  while (!isInCallback && !Driver::get().callbacks.empty()) {
    const auto due = std::exchange(Driver::get().callbacks, {});
    const Unlocked unlocked;
    isInCallback = true;
    for (const std::function<void()>& callback : due) callback();
    isInCallback = false;
  }
}

cl_int call(const char* name, const std::function<void()>& body) {
  const std::scoped_lock lock(Driver::get().mutex);
  contextOfCall = nullptr;
  cl_int status = CL_SUCCESS;
  try {
    body();
  } catch (const Failure& failure) {
    explain(name, failure);
    status = failure.status.code;
  } catch (const std::bad_alloc&) {
    Driver::get().session.journal.failForLackOfMemory(name);
    status = CL_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& problem) {
    Driver::get().session.journal.fail(problem.what());
    status = CL_OUT_OF_RESOURCES;
  }
  makeDueCallbacks();
  return status;
}

void Query::bytes(const void* start, std::size_t count) const {
  require(value == nullptr || room >= count, HEDDLE_CL(INVALID_VALUE),
          "the answer has {} bytes, and there is room for {}", count, room);
  if (value != nullptr && count > 0) std::memcpy(value, start, count);
  if (size != nullptr) *size = count;
}

}  // namespace heddle::dropin::cl
