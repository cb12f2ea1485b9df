// Images. Each is a buffer of texels with no gaps, whatever pitches the host's memory has.

#include <cmath>
#include <cstring>
#include <heddle/half.hpp>

#include "opencl/buffers.hpp"

namespace heddle::dropin::cl {
namespace {

constexpr Status badValue = HEDDLE_CL(INVALID_VALUE);

ImageLayout layoutOf(const cl_image_format* format, const cl_image_desc* shape) {
  constexpr Status badShape = HEDDLE_CL(INVALID_IMAGE_DESCRIPTOR);
  require(format != nullptr && format->image_channel_order >= CL_R && format->image_channel_order <= CL_ABGR &&
              format->image_channel_data_type >= CL_SNORM_INT8 &&
              format->image_channel_data_type <= CL_UNORM_INT_101010_2,
          HEDDLE_CL(INVALID_IMAGE_FORMAT_DESCRIPTOR), "the format is null, or none of OpenCL's");
  require(shape != nullptr && shape->image_type >= CL_MEM_OBJECT_IMAGE2D &&
              shape->image_type <= CL_MEM_OBJECT_IMAGE1D_BUFFER && shape->num_mip_levels == 0 &&
              shape->num_samples == 0,
          badShape, "the descriptor is null, has no type of image, or has levels or samples");
  ImageLayout layout{ImageType{shape->image_type}, ChannelOrder{format->image_channel_order},
                     ChannelType{format->image_channel_data_type}};
  require(layout.isValid(), HEDDLE_CL(IMAGE_FORMAT_NOT_SUPPORTED),
          "the emulator has no images of order {:#x} and type {:#x}", format->image_channel_order,
          format->image_channel_data_type);
  require((shape->buffer != nullptr) == (layout.type == ImageType::Buffer1D), badShape,
          "a buffer and CL_MEM_OBJECT_IMAGE1D_BUFFER go only together");
  const Extent given{shape->image_width, shape->image_height, shape->image_depth};
  for (unsigned axis = 0; axis < layout.rank(); ++axis) {
    const bool isOfLayers =
        axis + 1 == layout.rank() && (layout.type == ImageType::Array1D || layout.type == ImageType::Array2D);
    std::size_t most = isOfLayers || layout.type == ImageType::Image3D ? mostImageTexels3D : mostImageTexels2D;
    if (layout.type == ImageType::Buffer1D) most = mostImageBufferTexels;
    layout.size.at(axis) = isOfLayers ? shape->image_array_size : given.at(axis);
    require(layout.size.at(axis) >= 1 && layout.size.at(axis) <= most, HEDDLE_CL(INVALID_IMAGE_SIZE),
            "a dimension has 1 to {} texels, not {}", most, layout.size.at(axis));
  }
  return layout;
}

Extent bytesOf(const ImageLayout& layout, const Extent& texels) {
  return {texels[0] * layout.texelBytes(), texels[1], texels[2]};
}

/// A pitch of 0 stands for the least. The layers of an array of lines are rows here, and slices to OpenCL.
Region onHost(const ImageLayout& layout, const void* pointer, const Extent& size, size_t rowPitch, size_t slicePitch,
              Status status) {
  if (layout.type == ImageType::Array1D && slicePitch != 0) rowPitch = std::exchange(slicePitch, 0);
  Region region{{}, addressOf(pointer), rowPitch != 0 ? rowPitch : size[0]};
  region.slicePitch = slicePitch != 0 ? slicePitch : region.rowPitch * size[1];
  require(region.rowPitch >= size[0] && region.slicePitch >= region.rowPitch * size[1], status,
          "the pitches {} and {} do not suit rows of {} bytes in slices of {} rows", rowPitch, slicePitch, size[0],
          size[1]);
  return region;
}

Region dense(const Buffer& buffer, std::uint64_t start, const Extent& size) {
  return {buffer, start, size[0], size[0] * size[1]};
}

cl_mem createImage(cl_context contextId, const cl_mem_properties* properties, cl_mem_flags flags,
                   const cl_image_format* format, const cl_image_desc* shape, void* host, cl_int* status) {
  return create("clCreateImage", status, [=] {
    const auto context = find<Context>(contextId);
    require(properties == nullptr || *properties == 0, HEDDLE_CL(INVALID_PROPERTY), "an image has no properties");
    const cl_mem_flags kept = validFlags(flags, host);
    const ImageLayout layout = layoutOf(format, shape);
    const Extent size = bytesOf(layout, layout.size);
    constexpr Status badShape = HEDDLE_CL(INVALID_IMAGE_DESCRIPTOR);
    require(host != nullptr || (shape->image_row_pitch | shape->image_slice_pitch) == 0, badShape,
            "only the host's memory has pitches");
    require(shape->image_row_pitch % layout.texelBytes() == 0, badShape,
            "the pitch {} is no multiple of a texel's {} bytes", shape->image_row_pitch, layout.texelBytes());
    const Region given =
        onHost(layout, host, size, shape->image_row_pitch,
               layout.rank() == 3 || layout.type == ImageType::Array1D ? shape->image_slice_pitch : 0, badShape);
    const auto parent = shape->buffer != nullptr ? find<Memory>(shape->buffer, badShape) : nullptr;
    require(parent == nullptr || (!parent->image && parent->context == context), badShape,
            "its buffer is an image, or belongs to another context");
    require(layout.bytes() <= (parent != nullptr ? parent->buffer.size() : largestBuffer()),
            HEDDLE_CL(INVALID_IMAGE_SIZE), "its {} bytes do not fit", layout.bytes());

    const auto memory = std::make_shared<Memory>(parent != nullptr ? parent->buffer.slice(0, layout.bytes())
                                                                   : allocateFrom(nullptr, layout.bytes()));
    memory->context = context;
    memory->parent = parent;
    memory->flags = parent != nullptr ? inheritedFlags(flags, parent->flags) : kept;
    memory->hadProperties = properties != nullptr;
    memory->image = layout;
    memory->hostPitches = {size[0], size[0] * size[1]};
    if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
      memory->hostPointer = static_cast<std::byte*>(host);
      memory->hostPitches = {given.rowPitch, given.slicePitch};
    }
    if (host != nullptr) {
      Queue queue = Driver::get().session.device.createQueue();
      copyRegion(queue, dense(memory->buffer, 0, size), given, size);
    }
    return handOut(memory);
  });
}

cl_int getFormats(cl_context context, cl_mem_flags /*flags*/, cl_mem_object_type type, cl_uint room,
                  cl_image_format* formats, cl_uint* count) {
  return call("clGetSupportedImageFormats", [=] {
    find<Context>(context);
    require(ImageLayout{ImageType{type}}.isValid() && (room > 0 || formats == nullptr), badValue,
            "that is no type of image, or there is no room for its answer");
    cl_uint found = 0;
    for (cl_uint order = CL_R; order <= CL_LUMINANCE; ++order) {
      for (cl_uint channel = CL_SNORM_INT8; channel <= CL_FLOAT; ++channel) {
        if (!ImageLayout{ImageType{type}, ChannelOrder{order}, ChannelType{channel}}.isValid()) continue;
        if (formats != nullptr && found < room) formats[found] = {order, channel};
        ++found;
      }
    }
    if (count != nullptr) *count = found;
  });
}

cl_int getImageInfo(cl_mem id, cl_image_info what, size_t room, void* value, size_t* size) {
  return call("clGetImageInfo", [=] {
    const Query query{room, value, size};
    const auto memory = find<Memory>(id);
    require(memory->image.has_value(), Memory::invalid, "it got a buffer in place of an image");
    const ImageLayout& layout = memory->image.value();
    const bool isOfLines = layout.type == ImageType::Array1D;
    switch (what) {
      case CL_IMAGE_FORMAT:
        return query.give<cl_image_format>({static_cast<cl_uint>(layout.order), static_cast<cl_uint>(layout.channel)});
      case CL_IMAGE_ELEMENT_SIZE: return query.give<size_t>(layout.texelBytes());
      case CL_IMAGE_ROW_PITCH: return query.give<size_t>(memory->hostPitches[0]);
      case CL_IMAGE_SLICE_PITCH:
        return query.give<size_t>(layout.rank() == 3 || isOfLines ? memory->hostPitches.at(layout.rank() - 2) : 0);
      case CL_IMAGE_WIDTH: return query.give<size_t>(layout.size[0]);
      case CL_IMAGE_HEIGHT: return query.give<size_t>(layout.rank() > 1 && !isOfLines ? layout.size[1] : 0);
      case CL_IMAGE_DEPTH: return query.give<size_t>(layout.type == ImageType::Image3D ? layout.size[2] : 0);
      case CL_IMAGE_ARRAY_SIZE:
        return query.give<size_t>(isOfLines || layout.type == ImageType::Array2D ? layout.size.at(layout.rank() - 1)
                                                                                 : 0);
      case CL_IMAGE_BUFFER: return query.give<cl_mem>(idOf(memory->parent));
      case CL_IMAGE_NUM_MIP_LEVELS:
      case CL_IMAGE_NUM_SAMPLES: return query.give<cl_uint>(0);
      default: Query::unknown();
    }
  });
}

template <bool Reads>
cl_int transferImage(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t* origin, const size_t* region,
                     size_t rowPitch, size_t slicePitch, std::conditional_t<Reads, void, const void>* host,
                     cl_uint count, const cl_event* list, cl_event* event) {
  return call(Reads ? "clEnqueueReadImage" : "clEnqueueWriteImage", [=] {
    Submission submission(queue, count, list, event);
    Extent size{};
    const End part = partOfImage(submission, image, origin, region, size);
    require(host != nullptr, badValue, "the host's pointer is null");
    const End other{nullptr, onHost(part.memory->image.value(), host, size, rowPitch, slicePitch, badValue)};
    submitCopy(submission, Reads ? CL_COMMAND_READ_IMAGE : CL_COMMAND_WRITE_IMAGE, blocks != 0, Reads ? other : part,
               Reads ? part : other, size);
  });
}

cl_int copyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* fromOrigin, const size_t* toOrigin,
                 const size_t* region, cl_uint count, const cl_event* list, cl_event* event) {
  return call("clEnqueueCopyImage", [=] {
    Submission submission(queue, count, list, event);
    Extent size{};
    const End source = partOfImage(submission, from, fromOrigin, region, size);
    const End target = partOfImage(submission, to, toOrigin, region, size);
    const auto formatOf = [](const End& end) {
      return std::pair(end.memory->image.value().order, end.memory->image.value().channel);
    };
    require(formatOf(source) == formatOf(target), HEDDLE_CL(IMAGE_FORMAT_MISMATCH),
            "the images have different formats");
    submitCopy(submission, CL_COMMAND_COPY_IMAGE, false, target, source, size);
  });
}

void copyWithBuffer(Submission submission, cl_command_type type, cl_mem image, cl_mem buffer, const size_t* origin,
                    const size_t* region, size_t offset) {
  Extent size{};
  const End part = partOfImage(submission, image, origin, region, size);
  const auto memory = memoryFor(submission, buffer);
  requireRange(*memory, offset, size[0] * size[1] * size[2]);
  const End other{memory, dense(memory->buffer, offset, size)};
  const bool reads = type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
  submitCopy(submission, type, false, reads ? other : part, reads ? part : other, size);
}

/// As a kernel's write stores it, in the low bytes.
std::uint32_t encodeChannel(const ImageLayout& layout, std::uint32_t bits) {
  const ChannelType type = layout.channel;
  const auto fraction = std::bit_cast<float>(bits);
  if (type == ChannelType::Half) return std::bit_cast<std::uint16_t>(half(fraction));
  const std::size_t width = 8 * sizeOf(layout.texel().scalar);
  if (width == 32) return bits;
  const bool isSigned = type <= ChannelType::Snorm16 || type == ChannelType::Signed8 || type == ChannelType::Signed16;
  const int most = (1 << (isSigned ? width - 1 : width)) - 1;
  double value = isSigned ? static_cast<double>(std::bit_cast<std::int32_t>(bits)) : bits;
  if (type <= ChannelType::Unorm16)
    value = std::isnan(fraction) ? 0 : std::nearbyint(fraction * static_cast<float>(most));
  return static_cast<int>(std::clamp<double>(value, isSigned ? -most - 1 : 0, most));
}

std::vector<std::byte> encodeColor(const ImageLayout& layout, const void* color) {
  std::array<std::uint32_t, 4> given{};
  std::memcpy(given.data(), color, sizeof given);
  const auto [red, green, blue, alpha] = given;
  if (layout.order == ChannelOrder::Bgra) given = {blue, green, red, alpha};
  if (layout.order == ChannelOrder::Argb || layout.order == ChannelOrder::A) given = {alpha, red, green, blue};
  if (layout.order == ChannelOrder::Ra) given = {red, alpha};
  std::vector<std::byte> texel(layout.texelBytes());
  const std::size_t bytes = sizeOf(layout.texel().scalar);
  for (std::size_t channel = 0; channel < layout.texel().lanes; ++channel) {
    const std::uint32_t stored = encodeChannel(layout, given.at(channel));
    std::memcpy(&texel[channel * bytes], &stored, bytes);
  }
  return texel;
}

cl_int fillImage(cl_command_queue queue, cl_mem image, const void* color, const size_t* origin, const size_t* region,
                 cl_uint count, const cl_event* list, cl_event* event) {
  return call("clEnqueueFillImage", [=] {
    Submission submission(queue, count, list, event);
    Extent size{};
    const End part = partOfImage(submission, image, origin, region, size);
    require(color != nullptr, badValue, "the colour is null");
    submitFill(submission, CL_COMMAND_FILL_IMAGE, part, size, encodeColor(part.memory->image.value(), color));
  });
}

}  // namespace

End partOfImage(const Submission& submission, cl_mem id, const size_t* origin, const size_t* region, Extent& size) {
  const auto memory = memoryFor(submission, id, Wanted::Image);
  const ImageLayout& layout = memory->image.value();
  require(origin != nullptr && region != nullptr, badValue, "the origin or the region is null");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t texels = layout.size.at(axis);
    require(region[axis] > 0 && region[axis] <= texels && origin[axis] <= texels - region[axis], badValue,
            "{} texels from texel {} are not a part of a dimension of {}", region[axis], origin[axis], texels);
  }
  size = bytesOf(layout, {region[0], region[1], region[2]});
  Region part = dense(memory->buffer, 0, bytesOf(layout, layout.size));
  part.start = offsetOf(bytesOf(layout, {origin[0], origin[1], origin[2]}), part.rowPitch, part.slicePitch);
  return {memory, part};
}

void addImageCalls(cl_icd_dispatch& table) {
  table.clCreateImageWithProperties = createImage;
  table.clCreateImage = [](cl_context context, auto... rest) { return createImage(context, nullptr, rest...); };
  table.clCreateImage2D = [](cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                             size_t height, size_t rowPitch, void* host, cl_int* status) {
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, rowPitch};
    return createImage(context, nullptr, flags, format, &shape, host, status);
  };
  table.clCreateImage3D = [](cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                             size_t height, size_t depth, size_t rowPitch, size_t slicePitch, void* host,
                             cl_int* status) {
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, rowPitch, slicePitch};
    return createImage(context, nullptr, flags, format, &shape, host, status);
  };
  table.clGetSupportedImageFormats = getFormats;
  table.clGetImageInfo = getImageInfo;
  table.clEnqueueReadImage = transferImage<true>;
  table.clEnqueueWriteImage = transferImage<false>;
  table.clEnqueueCopyImage = copyImage;
  table.clEnqueueFillImage = fillImage;
  table.clEnqueueCopyImageToBuffer = [](cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                                        const size_t* region, size_t offset, cl_uint count, const cl_event* list,
                                        cl_event* event) {
    return call("clEnqueueCopyImageToBuffer", [&] {
      copyWithBuffer({queue, count, list, event}, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, buffer, origin, region,
                     offset);
    });
  };
  table.clEnqueueCopyBufferToImage = [](cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                        const size_t* origin, const size_t* region, cl_uint count, const cl_event* list,
                                        cl_event* event) {
    return call("clEnqueueCopyBufferToImage", [&] {
      copyWithBuffer({queue, count, list, event}, CL_COMMAND_COPY_BUFFER_TO_IMAGE, image, buffer, origin, region,
                     offset);
    });
  };
}

}  // namespace heddle::dropin::cl
