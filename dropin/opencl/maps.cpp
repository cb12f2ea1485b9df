#include <cstring>

#include "opencl/buffers.hpp"

namespace heddle::dropin::cl {
namespace {

/// Under the checks, unwritten words are mapped as this NaN. Those that still hold it at the unmap stay unwritten.
constexpr std::uint64_t untouchedMark = 0xFFF5A3C7FFF5A3C7;

void forEachUnwrittenWord(const Session& session, const Buffer& part, const std::function<void(std::size_t)>& visit) {
  if (!session.settings.checks) return;
  constexpr std::size_t word = sizeof untouchedMark;
  for (const auto& [start, size] : part.unwrittenBytes()) {
    for (std::size_t at = (start + word - 1) / word * word; at + word <= start + size; at += word) visit(at);
  }
}

void fetchMapped(Session& session, const Buffer& part, const Mapping& mapping, bool discards) {
  if (!discards) session.queue.read(part, {mapping.pointer, mapping.size}).wait();
  if (!mapping.isWritable) return;
  forEachUnwrittenWord(
      session, part, [&](std::size_t at) { std::memcpy(mapping.pointer + at, &untouchedMark, sizeof untouchedMark); });
}

void sendMapped(Session& session, const Buffer& part, const Mapping& mapping) {
  std::size_t start = 0;
  const auto sendUpTo = [&](std::size_t end) {
    if (end > start) session.queue.write(part.slice(start, end - start), {mapping.pointer + start, end - start}).wait();
    start = end + sizeof untouchedMark;
  };
  forEachUnwrittenWord(session, part, [&](std::size_t at) {
    if (std::memcmp(mapping.pointer + at, &untouchedMark, sizeof untouchedMark) == 0) sendUpTo(at);
  });
  sendUpTo(mapping.size);
}

/// Copies between the device and the host's side of a mapping.
CommandWork exchange(const std::shared_ptr<Memory>& memory, const Mapping& mapping, bool sends, bool discards = false) {
  return [=](Session& session, Footprint& footprint) {
    const Extent size = mapping.rows.value_or(Extent{mapping.size, 1, 1});
    const std::uint64_t rowPitch = memory->image ? memory->image->size[0] * memory->image->texelBytes() : 0;
    const Region device{memory->buffer, mapping.offset, rowPitch,
                        memory->image ? rowPitch * memory->image->size[1] : 0};
    const Region host{{}, addressOf(mapping.pointer), memory->hostPitches[0], memory->hostPitches[1]};
    if (mapping.rows) {
      copyRegion(session.queue, sends ? device : host, sends ? host : device, size);
    } else if (const Buffer part = memory->buffer.slice(mapping.offset, mapping.size); sends) {
      sendMapped(session, part, mapping);
    } else {
      fetchMapped(session, part, mapping, discards);
    }
    if (!discards) device.addTo(footprint, size, sends ? Footprint::Use::Write : Footprint::Use::Read);
    if (!discards && !sends) host.addTo(footprint, size, Footprint::Use::Write);
    return true;
  };
}

Memory& rootOf(Memory& memory) { return memory.parent != nullptr ? rootOf(*memory.parent) : memory; }

bool overlap(std::uint64_t a, std::uint64_t aSize, std::uint64_t b, std::uint64_t bSize) {
  return a < b + bSize && b < a + aSize;
}

/// Two regions of an image may lie side by side although their spans of bytes interleave.
bool areSideBySide(const ImageLayout& image, const Mapping& a, const Mapping& b) {
  if (!a.rows || !b.rows) return false;
  const std::uint64_t rowBytes = image.size[0] * image.texelBytes();
  const auto rowOf = [&](const Mapping& one) { return one.offset / rowBytes % image.size[1]; };
  return !overlap(a.offset % rowBytes, (*a.rows)[0], b.offset % rowBytes, (*b.rows)[0]) ||
         !overlap(rowOf(a), (*a.rows)[1], rowOf(b), (*b.rows)[1]);
}

void* submitMap(Submission& submission, const std::shared_ptr<Memory>& memory, Mapping mapping, cl_map_flags flags,
                bool blocks) {
  const bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
  require(mapping.size > 0 && (discards || (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0), HEDDLE_CL(INVALID_VALUE),
          "the region is empty, or the flags exclude each other");
  mapping.isWritable = flags != CL_MAP_READ;
  requireHostAccess(*memory, (flags & CL_MAP_READ) != 0, mapping.isWritable && flags != 0);
  require(!isMappedForWriting(*memory, mapping), HEDDLE_CL(INVALID_OPERATION),
          "a part of that region is mapped for writing already");
  if (Session& session = Driver::get().session; !blocks && !mapping.rows && session.checksOrder())
    session.order.watch(addressOf(mapping.pointer), mapping.size, detail::CommandOrder::Pages::Shared);
  submission.name = "a map";
  submission.submit(mapping.rows ? CL_COMMAND_MAP_IMAGE : CL_COMMAND_MAP_BUFFER,
                    exchange(memory, mapping, false, discards), blocks);
  std::vector<std::weak_ptr<Memory>>& parts = rootOf(*memory).mappedParts;
  std::erase_if(parts, [](const auto& part) { return part.expired() || part.lock()->mappings.empty(); });
  if (memory->mappings.empty()) parts.push_back(memory);
  memory->mappings.push_back(mapping);
  return mapping.pointer;
}

void* mapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset, size_t size,
                cl_uint count, const cl_event* list, cl_event* event, cl_int* status) {
  return create("clEnqueueMapBuffer", status, [=] {
    Submission submission(queue, count, list, event);
    const auto memory = memoryFor(submission, buffer);
    requireRange(*memory, offset, size);
    return submitMap(submission, memory, {memory->onHost() + offset, offset, size}, flags, blocks != 0);
  });
}

void* mapImage(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags, const size_t* origin,
               const size_t* region, size_t* rowPitch, size_t* slicePitch, cl_uint count, const cl_event* list,
               cl_event* event, cl_int* status) {
  return create("clEnqueueMapImage", status, [=] {
    Submission submission(queue, count, list, event);
    Extent size{};
    const auto [memory, part] = partOfImage(submission, image, origin, region, size);
    const ImageLayout& layout = memory->image.value();
    const bool hasSlices = layout.rank() == 3 || layout.type == ImageType::Array1D;
    require(rowPitch != nullptr && (slicePitch != nullptr || !hasSlices), HEDDLE_CL(INVALID_VALUE),
            "the pointer for a pitch is null");
    const auto [hostRow, hostSlice] = memory->hostPitches;
    *rowPitch = hostRow;
    if (slicePitch != nullptr) *slicePitch = hasSlices ? (layout.rank() == 3 ? hostSlice : hostRow) : 0;
    std::byte* pointer =
        memory->onHost() + offsetOf({origin[0] * layout.texelBytes(), origin[1], origin[2]}, hostRow, hostSlice);
    return submitMap(submission, memory,
                     {.pointer = pointer, .offset = part.start, .size = part.reach(size), .rows = size}, flags,
                     blocks != 0);
  });
}

cl_int unmap(cl_command_queue queue, cl_mem id, void* pointer, cl_uint count, const cl_event* list, cl_event* event) {
  return call("clEnqueueUnmapMemObject", [=] {
    Submission submission(queue, count, list, event);
    const auto memory = memoryFor(submission, id, Wanted::Either);
    const auto found = std::ranges::find(memory->mappings, pointer, &Mapping::pointer);
    require(found != memory->mappings.end(), HEDDLE_CL(INVALID_VALUE), "no map of this buffer gave that pointer");
    const Mapping mapping = *found;
    memory->mappings.erase(found);
    submission.name = "an unmap";
    submission.submit(CL_COMMAND_UNMAP_MEM_OBJECT, mapping.isWritable ? exchange(memory, mapping, true) : nullptr);
  });
}

}  // namespace

bool isMappedForWriting(Memory& memory, const Mapping& part) {
  for (const std::weak_ptr<Memory>& weak : rootOf(memory).mappedParts) {
    const std::shared_ptr<Memory> other = weak.lock();
    if (other == nullptr) continue;
    const auto conflicts = [&](const Mapping& mapping) {
      return mapping.isWritable &&
             overlap(other->buffer.offset() + mapping.offset, mapping.size, memory.buffer.offset() + part.offset,
                     part.size) &&
             !(other.get() == &memory && memory.image && areSideBySide(*memory.image, mapping, part));
    };
    if (std::ranges::any_of(other->mappings, conflicts)) return true;
  }
  return false;
}

void addMapCalls(cl_icd_dispatch& table) {
  table.clEnqueueMapBuffer = mapBuffer;
  table.clEnqueueMapImage = mapImage;
  table.clEnqueueUnmapMemObject = unmap;
}

}  // namespace heddle::dropin::cl
