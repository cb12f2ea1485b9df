#include "opencl/buffers.hpp"

namespace heddle::dropin::cl {
namespace {

void* mapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset, size_t size,
                cl_uint count, const cl_event* list, cl_event* event, cl_int* status) {
  return create("clEnqueueMapBuffer", status, [=]() -> void* {
    Submission submission(queue, count, list, event);
    const auto memory = memoryFor(submission, buffer);
    const bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    require(size > 0 && (discards || (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0), HEDDLE_CL(INVALID_VALUE),
            "the region is empty, or the flags exclude each other");
    requireRange(*memory, offset, size);
    const Mapping mapping{memory->onHost() + offset, offset, size, flags != CL_MAP_READ};
    requireHostAccess(*memory, (flags & CL_MAP_READ) != 0, mapping.isWritable && flags != 0);
    const CommandWork fetch = [=](Session& session) {
      return session.queue.read(memory->buffer.slice(offset, size), {mapping.pointer, size}).wait(), true;
    };
    submission.submit(CL_COMMAND_MAP_BUFFER, discards ? nullptr : fetch, blocks != 0);
    memory->mappings.push_back(mapping);
    return mapping.pointer;
  });
}

cl_int unmapBuffer(cl_command_queue queue, cl_mem buffer, void* pointer, cl_uint count, const cl_event* list,
                   cl_event* event) {
  return call("clEnqueueUnmapMemObject", [=] {
    Submission submission(queue, count, list, event);
    const auto memory = memoryFor(submission, buffer);
    const auto found = std::ranges::find(memory->mappings, pointer, &Mapping::pointer);
    require(found != memory->mappings.end(), HEDDLE_CL(INVALID_VALUE), "no map of this buffer gave that pointer");
    const Mapping mapping = *found;
    memory->mappings.erase(found);
    const CommandWork send = [=](Session& session) {
      return session.queue.write(memory->buffer.slice(mapping.offset, mapping.size), {mapping.pointer, mapping.size})
                 .wait(),
             true;
    };
    submission.submit(CL_COMMAND_UNMAP_MEM_OBJECT, mapping.isWritable ? send : nullptr);
  });
}

}  // namespace

void addMapCalls(cl_icd_dispatch& table) {
  table.clEnqueueMapBuffer = mapBuffer;
  table.clEnqueueUnmapMemObject = unmapBuffer;
}

}  // namespace heddle::dropin::cl
