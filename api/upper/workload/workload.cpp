#include "heddle/workload/workload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "device/wording.hpp"
#include "heddle/detail/text.hpp"

namespace heddle {
namespace {

using Kind = DataSpec::Kind;

/// Each argument has random data of its own.
std::uint64_t seedFor(const LaunchDescription& options, std::size_t place) { return (options.dataSeed << 16) + place; }

Kernel selectKernel(const Module& module, const std::string& name, const std::function<void(std::string_view)>& warn) {
  warn(module.log());
  return module.kernel(name);
}

/// Copies each element between two arrays that pad it differently.
std::vector<std::byte> restride(const std::vector<std::byte>& from, std::size_t fromStride, std::size_t toStride) {
  std::vector<std::byte> to(from.size() / fromStride * toStride);
  for (std::size_t i = 0; i < from.size() / fromStride; ++i) {
    std::memcpy(&to[i * toStride], &from[i * fromStride], std::min(fromStride, toStride));
  }
  return to;
}

/// For a struct whose fields are not known: each member at the next multiple of its scalar's size.
std::vector<std::byte> packNaturally(const std::vector<DataSpec>& members) {
  std::vector<std::byte> bytes;
  std::size_t widest = 1;
  const auto alignTo = [&](std::size_t size) { bytes.resize((bytes.size() + size - 1) / size * size); };
  for (const DataSpec& member : members) {
    widest = std::max(widest, sizeOf(member.data.type.scalar));
    alignTo(sizeOf(member.data.type.scalar));
    bytes.insert(bytes.end(), member.data.bytes.begin(), member.data.bytes.end());
  }
  alignTo(widest);
  return bytes;
}

/// The channels are a vector's lanes, or as in NumPy a last dimension.
ImageLayout imageLayoutOf(const DataSpec& spec, const Parameter& parameter) {
  using enum ScalarType;
  using Channel = ChannelType;
  const std::map<ScalarType, Channel> normalized{
      {Char, Channel::Snorm8}, {Short, Channel::Snorm16}, {UChar, Channel::Unorm8}, {UShort, Channel::Unorm16}};
  const std::map<ScalarType, Channel> plain{
      {Char, Channel::Signed8},      {Short, Channel::Signed16},  {Int, Channel::Signed32}, {UChar, Channel::Unsigned8},
      {UShort, Channel::Unsigned16}, {UInt, Channel::Unsigned32}, {Half, Channel::Half},    {Float, Channel::Float}};
  const std::map<std::uint64_t, ChannelOrder> orders{
      {1, ChannelOrder::R}, {2, ChannelOrder::Rg}, {4, ChannelOrder::Rgba}};
  ImageLayout layout{parameter.image.value()};
  std::vector<std::uint64_t> shape = spec.data.shape;
  std::uint64_t channels = spec.data.type.lanes;
  if (channels == 1 && shape.size() == layout.rank() + 1) {
    channels = shape.back();
    shape.pop_back();
  }
  const auto& types = spec.isNormalized ? normalized : plain;
  if (shape.size() != layout.rank() || !orders.contains(channels) || !types.contains(spec.data.type.scalar)) {
    throw Error(
        fmt::format("'{}' is an {}, so it needs {} size(s), with the width last, and texels of 1, 2 or 4 channels of "
                    "up to 32 bits, or after norm: of up to 16",
                    parameter.name, toString(layout.type), layout.rank()));
  }
  std::ranges::reverse_copy(shape, layout.size.begin());
  layout.order = orders.at(channels);
  layout.channel = types.at(spec.data.type.scalar);
  return layout;
}

[[noreturn]] void refuseStruct(const Parameter& parameter, const std::string& cause) {
  std::vector<std::string> fields;
  for (const Field& field : parameter.fields) {
    const std::string count = field.count > 1 ? fmt::format("[{}]", field.count) : "";
    fields.push_back(toString(field.type) + (field.isPointer ? "[N]" : count) + "=...");
  }
  throw Error(fmt::format("what is given for '{}' {}; write {{{}}}", parameter.name, cause, fmt::join(fields, ",")));
}

/// OpenCL C gives a vector of three the room of four. A pointer to scalars takes them packed, as `vload3` does.
bool isPadded(const DataType& given, const Parameter& declared, Language language) {
  return given.lanes == 3 && !isOfCudaFamily(language) &&
         (declared.type.lanes > 1 || declared.type.scalar == ScalarType::Opaque);
}

}  // namespace

Workload::Workload(const LaunchDescription& options, const Device& device,
                   const std::function<void(std::string_view)>& warn, BuildStore* store)
    : device_(device),
      queue_(device.createQueue()),
      launch_{.sharedBytes = options.sharedBytes,
              .checks = options.checks,
              .translates = options.translates,
              .clusterSize = clusterSizeOf(options),
              .analysis = options.analysis},
      timeout_(options.emulator.timeout),
      program_(programOf(options, device.info())),
      module_(store != nullptr ? store->moduleOf(program_, device, warn) : device.build(program_)),
      kernel_(store != nullptr ? store->kernelOf(program_, device, options.kernel)
                               : selectKernel(module_, options.kernel, warn)),
      capture_(options.capture) {
  compileTime_ = std::chrono::steady_clock::now() - started_;
  const std::optional<Range> range = rangeOf(options, kernel_.info().needsGrid);
  if (range) launch_.range = kernel_.resolve(*range);

  options.capture != nullptr ? replay(*options.capture) : bindAll(options);
  if (!range) launch_.range = kernel_.defaultRange(launch_.arguments);
  const auto start = std::chrono::steady_clock::now();
  kernel_.prepare(launch_);
  compileTime_ += std::chrono::steady_clock::now() - start;
}

void Workload::bindAll(const LaunchDescription& options) {
  const std::vector<Parameter>& parameters = kernel_.info().parameters;
  if (options.arguments.size() != parameters.size()) {
    // Launch with the wrong number of arguments, so that the library's own validation words the error.
    launch_.arguments.resize(options.arguments.size(), LocalBytes{});
    run({});
  }
  std::size_t place = 0;
  for (Parameter parameter : parameters) {
    const std::uint64_t seed = seedFor(options, place);
    parameter.name = parameterName(parameter, place);
    launch_.arguments.push_back(bind(parseDataSpec(options.arguments[place++], seed), parameter, seed));
  }
  for (const std::string& symbol : options.symbols) setSymbol(symbol, seedFor(options, place++));
}

Argument Workload::bind(const DataSpec& spec, const Parameter& parameter, std::uint64_t seed) {
  if (spec.isNormalized && !parameter.image)
    throw Error(fmt::format("norm: is for an image, and '{}' is none", parameter.name));
  if (spec.kind == Kind::Local) return LocalBytes{spec.data.count()};
  if (spec.kind == Kind::Null) return NullPointer{};
  if (spec.kind == Kind::Structs) {
    BufferArgument array{uploadStructs(spec, parameter, seed)};
    if (parameter.rank > 1 && spec.data.shape.size() == parameter.rank)
      std::ranges::copy(spec.data.shape, array.shape.emplace().begin());
    return array;
  }
  if (spec.kind == Kind::Array) {
    BufferArgument array{upload(spec.data, parameter, seed), spec.data.type.scalar};
    if (parameter.image) array.image = imageLayoutOf(spec, parameter);
    const std::vector<std::uint64_t>& shape = buffers_.back().layout.shape;
    if (parameter.rank > 1 && shape.size() == parameter.rank) std::ranges::copy(shape, array.shape.emplace().begin());
    return array;
  }
  if (spec.kind == Kind::Struct) return ValueArgument{pack(spec.members, parameter, seed)};
  ValueArgument value{spec.data.bytes, spec.data.type};
  if (value.type.lanes == 3 && parameter.type.lanes == 3)
    value.bytes.resize(std::max(value.bytes.size(), parameter.size));
  return value;
}

Buffer Workload::upload(const ArrayData& array, const Parameter& pointer, std::uint64_t seed) {
  ArrayData layout{array.type, array.shape};
  // NumPy has no vectors, so its rows of three stand for them.
  if (pointer.type.lanes == 3 && layout.type.lanes == 1 && layout.shape.size() > 1 && layout.shape.back() == 3) {
    layout.type.lanes = 3;
    layout.shape.pop_back();
  }
  const bool padded = isPadded(layout.type, pointer, program_.language());
  const std::size_t stride = padded ? std::bit_ceil(layout.elementBytes()) : layout.elementBytes();
  Buffer buffer = device_.allocate(layout.count() * stride, pointer.name);
  if (padded) {
    queue_.write(buffer, restride(array.bytes, layout.elementBytes(), stride)).wait();
  } else {
    queue_.write(buffer, array.bytes).wait();
  }
  buffers_.push_back({pointer.name, buffer, layout, stride, seed, !array.isUnwritten(), pointer});
  return buffer;
}

Buffer Workload::uploadStructs(const DataSpec& spec, const Parameter& pointer, std::uint64_t seed) {
  if (pointer.kind == ParameterKind::Value || pointer.type.scalar != ScalarType::Opaque)
    throw Error(fmt::format("'{}' is {}, and takes no buffer of structs", pointer.name, pointer.typeName));
  std::vector<DataSpec> one;
  for (const DataSpec& member : spec.members) {
    const std::size_t place = one.size();
    if (member.kind == Kind::Array && place < pointer.fields.size() && pointer.fields[place].isPointer)
      throw Error(fmt::format("in a buffer of structs, the pointer {}{} can only be null", pointer.name,
                              pointer.fields[place].name));
    one.push_back({member.kind, {member.data.type, member.data.shape}});
  }
  ArrayData all{{ScalarType::UChar}};
  for (std::uint64_t element = 0; element < spec.data.count(); ++element) {
    for (std::size_t i = 0; i < one.size(); ++i) {
      const std::span<const std::byte> values = spec.members[i].data.bytes;
      const std::span own =
          values.subspan(element * (values.size() / spec.data.count()), values.size() / spec.data.count());
      one[i].data.bytes.assign(own.begin(), own.end());
    }
    const std::vector<std::byte> packed = pack(one, pointer, seed);
    all.bytes.insert(all.bytes.end(), packed.begin(), packed.end());
  }
  all.shape = {all.bytes.size()};
  const Buffer buffer = upload(all, pointer, seed);
  buffers_.back().isOfStructs = true;
  return buffer;
}

/// Deals the members' scalars out to the fields, in order. A pointer takes a whole buffer.
std::vector<std::byte> Workload::pack(const std::vector<DataSpec>& members, const Parameter& parameter,
                                      std::uint64_t seed) {
  if (parameter.fields.empty()) return packNaturally(members);
  std::vector<std::byte> bytes(parameter.size);
  auto field = parameter.fields.begin();
  std::size_t filled = 0;
  for (const DataSpec& member : members) {
    std::span<const std::byte> rest = member.data.bytes;
    do {
      if (field == parameter.fields.end()) refuseStruct(parameter, "has too many values");
      if (member.kind == Kind::Null && field->isPointer) {
        ++field;
        break;
      }
      const bool fits =
          field->type.scalar == ScalarType::Opaque || isInterchangeable(field->type.scalar, member.data.type.scalar);
      if (!fits || (field->isPointer ? member.kind != Kind::Array || rest.size() != member.data.bytes.size()
                                     : member.data.isUnwritten())) {
        refuseStruct(parameter, fmt::format("does not fit {}{}", parameter.name, field->name));
      }
      if (field->isPointer) {
        const std::uint64_t address =
            upload(member.data, {.name = parameter.name + field->name, .type = field->type}, seed).address();
        std::memcpy(&bytes[field++->offset], &address, sizeof address);
        break;
      }
      const std::size_t room = field->count * sizeOf(field->type.scalar);
      const std::size_t taken = std::min(rest.size(), room - filled);
      std::ranges::copy(rest.first(taken), bytes.begin() + static_cast<std::ptrdiff_t>(field->offset + filled));
      rest = rest.subspan(taken);
      filled = filled + taken == room ? 0 : filled + taken;
      if (filled == 0) ++field;
    } while (!rest.empty());
  }
  if (field != parameter.fields.end())
    refuseStruct(parameter, fmt::format("ends before {}{}", parameter.name, field->name));
  return bytes;
}

void Workload::setSymbol(const std::string& text, std::uint64_t seed) {
  const auto [name, contents] = detail::splitNamed(text, "--symbol");
  const auto [declaration, buffer] = module_.symbol(name);
  const DataSpec spec = parseDataSpec(contents, seed);
  if (spec.kind == Kind::Local || spec.kind == Kind::Structs)
    throw Error(fmt::format("the variable '{}' cannot hold local memory or a buffer of structs", name));
  if (spec.kind == Kind::Struct) {
    queue_.write(buffer, pack(spec.members, declaration, seed)).wait();
    return;
  }
  if (declaration.fields.size() == 1 && declaration.fields.front().isPointer) {
    // The pointer's own bytes would only hide the buffer of the same name.
    queue_.write(buffer, pack({spec}, declaration, seed)).wait();
    return;
  }
  const ScalarType declared = declaration.type.scalar;
  const std::size_t elementBytes = spec.data.elementBytes();
  const std::vector<std::byte> bytes = isPadded(spec.data.type, declaration, program_.language())
                                           ? restride(spec.data.bytes, elementBytes, std::bit_ceil(elementBytes))
                                           : spec.data.bytes;
  if ((declared != ScalarType::Opaque && !isInterchangeable(declared, spec.data.type.scalar)) ||
      bytes.size() > buffer.size()) {
    throw Error(fmt::format("--symbol '{}' does not fit the variable, which is {} of {} bytes", text,
                            declaration.typeName, buffer.size()));
  }
  queue_.write(buffer, bytes).wait();
  buffers_.push_back(find(name));
  buffers_.back().seed = seed;
}

Outcome Workload::run(std::function<void(std::string_view)> print) {
  launch_.print = std::move(print);
  return queue_.launch(kernel_, launch_).outcome();
}

NamedBuffer Workload::find(const std::string& name) const {
  if (const auto known = std::ranges::find(buffers_, name, &NamedBuffer::name); known != buffers_.end()) return *known;
  std::vector<std::string> names = module_.symbolNames();
  if (std::ranges::none_of(names,
                           [&](const std::string& full) { return full == name || full.ends_with("::" + name); })) {
    std::ranges::transform(buffers_, std::back_inserter(names), &NamedBuffer::name);
    throw Error(fmt::format("there is no buffer named '{}'; the names are: {}", name, fmt::join(names, ", ")));
  }
  const auto [declaration, buffer] = module_.symbol(name);
  const DataType scalar{declaration.type.scalar};
  return {name, buffer, {scalar, {buffer.size() / sizeOf(scalar.scalar)}}, sizeOf(scalar.scalar), 0, true, declaration};
}

std::vector<NamedBuffer> Workload::results() const {
  if (capture_ != nullptr) return capturedResults_;
  std::vector<NamedBuffer> results = buffers_;
  for (const auto& [declaration, buffer] : module_.symbols()) {
    const auto isIt = [&memory = buffer.memory()](const NamedBuffer& named) {
      return &named.buffer.memory() == &memory;
    };
    if (std::ranges::none_of(declaration.fields, &Field::isPointer) && std::ranges::none_of(results, isIt))
      results.push_back(find(declaration.name));
  }
  std::erase_if(results, [](const NamedBuffer& named) { return named.declaration.readOnly; });
  return results;
}

ArrayData Workload::fetch(const NamedBuffer& named) {
  ArrayData array = named.layout;
  array.bytes.resize(named.buffer.size());
  queue_.read(named.buffer, array.bytes).wait();
  if (named.stride != array.elementBytes()) array.bytes = restride(array.bytes, named.stride, array.elementBytes());
  return array;
}

std::function<void()> Workload::checkpoint() {
  std::vector<std::pair<Buffer, Buffer>> copies;
  const auto keep = [&](const Buffer& live) {
    copies.emplace_back(live, device_.allocate(live.size()));
    queue_.copy(copies.back().second, live);
  };
  for (const NamedBuffer& named : buffers_) {
    if (named.hasData && !named.declaration.readOnly) keep(named.buffer);
  }
  for (const Symbol& symbol : module_.symbols()) keep(symbol.buffer);
  return [this, copies] {
    for (const auto& [live, kept] : copies) queue_.copy(live, kept);
    queue_.finish();
  };
}

}  // namespace heddle
