#include "opencl/objects.hpp"

namespace heddle::dropin::cl {
namespace {

using Notify = void (*)(const char*, const void*, size_t, void*);

cl_context makeContext(const cl_context_properties* properties, Notify notify, void* data) {
  requireNotify(notify != nullptr, data);
  const auto context = std::make_shared<Context>();
  std::set<cl_context_properties> seen;
  for (const cl_context_properties* pair = properties; pair != nullptr && pair[0] != 0; pair += 2) {
    require((pair[0] == CL_CONTEXT_PLATFORM || pair[0] == CL_CONTEXT_INTEROP_USER_SYNC) && seen.insert(pair[0]).second,
            HEDDLE_CL(INVALID_PROPERTY), "the property {:#x} is unknown, or given twice", pair[0]);
    require(pair[0] != CL_CONTEXT_PLATFORM || std::cmp_equal(pair[1], addressOf(thePlatform())),
            HEDDLE_CL(INVALID_PLATFORM), "its properties name another platform");
    context->properties.insert(context->properties.end(), pair, pair + 2);
  }
  if (properties != nullptr) context->properties.push_back(0);
  if (notify != nullptr) context->notify = [=](const std::string& words) { notify(words.c_str(), nullptr, 0, data); };
  return handOut(context);
}

cl_context createContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                         Notify notify, void* data, cl_int* status) {
  return create("clCreateContext", status, [=] {
    require(count > 0, HEDDLE_CL(INVALID_VALUE), "it got no device");
    requireDevices(count, devices);
    return makeContext(properties, notify, data);
  });
}

cl_context createContextFromType(const cl_context_properties* properties, cl_device_type type, Notify notify,
                                 void* data, cl_int* status) {
  return create("clCreateContextFromType", status, [=] {
    requireOfferedType(type);
    return makeContext(properties, notify, data);
  });
}

cl_int getContextInfo(cl_context id, cl_context_info what, size_t room, void* value, size_t* size) {
  return call("clGetContextInfo", [=] {
    const Query query{room, value, size};
    const auto context = find<Context>(id);
    switch (what) {
      case CL_CONTEXT_REFERENCE_COUNT: return query.give<cl_uint>(context->references.size());
      case CL_CONTEXT_NUM_DEVICES: return query.give<cl_uint>(1);
      case CL_CONTEXT_DEVICES: return query.give<cl_device_id>(theDevice());
      case CL_CONTEXT_PROPERTIES: return query.list(context->properties);
      default: Query::unknown();
    }
  });
}

}  // namespace

void addContextCalls(cl_icd_dispatch& table) {
  table.clCreateContext = createContext;
  table.clCreateContextFromType = createContextFromType;
  table.clRetainContext = retain<Context>;
  table.clReleaseContext = release<Context>;
  table.clGetContextInfo = getContextInfo;
  table.clSetContextDestructorCallback = onDestruction<Context>;
}

}  // namespace heddle::dropin::cl
