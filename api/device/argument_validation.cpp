#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "device/validation.hpp"
#include "heddle/backend.hpp"
#include "heddle/error.hpp"

namespace heddle {
namespace {

std::string expected(const Parameter& parameter) {
  if (parameter.image) return fmt::format("a buffer with the layout of an {}", toString(*parameter.image));
  if (parameter.isSampler) return "a sampler";
  const bool opaque = parameter.type.scalar == ScalarType::Opaque;
  switch (parameter.kind) {
    case ParameterKind::Local: return "a size of local memory";
    case ParameterKind::Value:
      return opaque ? fmt::format("a {} of {} bytes", parameter.typeName.starts_with('.') ? "value" : "struct",
                                  parameter.size)
                    : "a value of type " + toString(parameter.type);
    default: return opaque ? "a buffer" : "a buffer of " + toString(DataType{parameter.type.scalar});
  }
}

// Each overload describes the argument for an error, if the parameter cannot take it.

std::optional<std::string> misfit(const Parameter& parameter, const BufferArgument& argument) {
  if (parameter.mayBeAddress && !argument.image) return std::nullopt;
  if (parameter.kind == ParameterKind::Value || parameter.kind == ParameterKind::Local) return "a buffer";
  if (parameter.image && !argument.image) return "a plain buffer";
  if (argument.image && !argument.image->isValid()) return "an image whose format or size is not supported";
  if (argument.image && argument.image->type != parameter.image)
    return fmt::format("an {}", toString(argument.image->type));
  if (argument.image && (argument.image->bytes() > argument.buffer.size() || argument.origin != 0))
    return "an image that is not all in its buffer";
  if (parameter.rank > 1 && !argument.shape) return fmt::format("a buffer that has not {} dimensions", parameter.rank);
  const bool untyped = parameter.type.scalar == ScalarType::Opaque || argument.elements == ScalarType::Opaque;
  if (untyped || isInterchangeable(parameter.type.scalar, argument.elements)) return std::nullopt;
  return "a buffer of " + toString(DataType{argument.elements});
}

std::optional<std::string> misfit(const Parameter& parameter, const ValueArgument& argument) {
  const bool untyped = argument.type.scalar == ScalarType::Opaque;
  const bool typeFits =
      untyped || parameter.type.scalar == ScalarType::Opaque ||
      (isInterchangeable(parameter.type.scalar, argument.type.scalar) && parameter.type.lanes == argument.type.lanes);
  if (parameter.kind == ParameterKind::Value && typeFits && parameter.size == argument.bytes.size())
    return std::nullopt;
  return untyped ? fmt::format("a struct of {} bytes", argument.bytes.size())
                 : "a value of type " + toString(argument.type);
}

std::optional<std::string> misfit(const Parameter& parameter, const LocalBytes& argument) {
  if (parameter.kind != ParameterKind::Local) return "a size of local memory";
  if (argument.size == 0) return "0 bytes, which OpenCL forbids";
  return std::nullopt;
}

std::optional<std::string> misfit(const Parameter& parameter, const NullPointer& /*argument*/) {
  if ((parameter.kind != ParameterKind::Buffer && !parameter.mayBeAddress) || parameter.image) return "null";
  return std::nullopt;
}

std::string declaration(const Parameter& parameter) {
  const std::string type = parameter.typeName.empty() ? expected(parameter) : parameter.typeName;
  return parameter.name.empty() ? type : type + " " + parameter.name;
}

void validateCount(const KernelInfo& kernel, std::size_t given) {
  if (given == kernel.parameters.size()) return;
  std::vector<std::string> declarations;
  std::ranges::transform(kernel.parameters, std::back_inserter(declarations), declaration);
  throw LaunchError(fmt::format("cannot launch '{}': it takes {} argument(s) and got {}; give one for each of ({})",
                                kernel.name, declarations.size(), given, fmt::join(declarations, ", ")));
}

/// Describes the buffer for an error, if it lacks the elements that the parameter needs.
std::optional<std::string> shortfall(const Parameter& parameter, const BufferArgument& argument) {
  if (parameter.kind == ParameterKind::Buffer || parameter.mayBeAddress) return std::nullopt;
  const Extent shape = parameter.kind == ParameterKind::Span ? backend::shapeOf(parameter, argument) : Extent{1, 1, 1};
  const long double elements = static_cast<long double>(shape[0]) * shape[1] * shape[2];
  if (elements * parameter.size <= argument.buffer.size()) return std::nullopt;
  return fmt::format("a buffer of {} bytes, which is too small for {:.0f} element(s)", argument.buffer.size(),
                     elements);
}

}  // namespace

void validateArguments(const KernelInfo& kernel, const Launch& launch, const backend::Device& device) {
  validateCount(kernel, launch.arguments.size());
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const Parameter& parameter = kernel.parameters[i];
    auto given = std::visit([&](const auto& argument) { return misfit(parameter, argument); }, launch.arguments[i]);
    const auto* buffer = std::get_if<BufferArgument>(&launch.arguments[i]);
    if (!given && buffer != nullptr && &buffer->buffer.device() != &device) given = "a buffer of another device";
    if (!given && buffer != nullptr && !launch.window) given = shortfall(parameter, *buffer);
    if (!given) continue;
    throw LaunchError(fmt::format("cannot launch '{}': argument {} ({}) is {}; give {}", kernel.name, i + 1,
                                  declaration(parameter), *given, expected(parameter)));
  }
}

void validateLocalMemory(const KernelInfo& kernel, const Launch& launch, std::uint64_t computedBytes) {
  using Sum = unsigned __int128;
  Sum dynamic = Sum{launch.sharedBytes} + computedBytes;
  for (const Argument& argument : launch.arguments) {
    if (const auto* local = std::get_if<LocalBytes>(&argument)) dynamic += local->size;
  }
  if (kernel.staticLocalMemory + dynamic <= kernel.limits.localMemory) return;
  throw LaunchError(fmt::format(
      "cannot launch '{}': a group needs {} bytes of local memory ({} static, {} dynamic), and the device's limit is "
      "{}; use less, or on the emulator ask for more with --local-memory",
      kernel.name, kernel.staticLocalMemory + dynamic, kernel.staticLocalMemory, dynamic, kernel.limits.localMemory));
}

}  // namespace heddle
