#include "compiled_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "heddle/error.hpp"

namespace heddle::emulation {
namespace {

DataType toDataType(const std::string& name) { return parseDataType(name).value_or(DataType{}); }

protocol::Dialect dialectOf(Language language) {
  if (language == Language::OpenCL) return protocol::Dialect::OpenCl;
  return language == Language::Cpp ? protocol::Dialect::Cpp : protocol::Dialect::Cuda;
}

NormalForm unpack(std::string_view bytes) {
  const nlohmann::json image = nlohmann::json::from_cbor(bytes);
  if (image.at("version") != HEDDLE_VERSION) {
    throw CompileError(fmt::format(
        "this program's C++ kernels were built by Heddle {}, and the library is {}; build the program again",
        image.at("version").get<std::string>(), HEDDLE_VERSION));
  }
  return {image.at("description"), image.at("bitcode")};
}

}  // namespace

Parameter toParameter(const protocol::Variable& variable) {
  constexpr std::array kinds{ParameterKind::Value, ParameterKind::Buffer, ParameterKind::Local, ParameterKind::Span,
                             ParameterKind::Reduce};
  Parameter parameter{.name = variable.name,
                      .typeName = variable.typeName,
                      .kind = kinds.at(static_cast<std::size_t>(variable.passing)),
                      .type = toDataType(variable.type),
                      .size = variable.size,
                      .readOnly = variable.readOnly,
                      .rank = variable.rank,
                      .reduction = static_cast<Reduction>(variable.reduction)};
  for (const protocol::Field& field : variable.fields) {
    parameter.fields.push_back({field.name, field.offset, toDataType(field.type), field.count, field.isPointer});
  }
  return parameter;
}

CompiledModule::CompiledModule(std::shared_ptr<EmulatorCore> core, const Program& program)
    : core_(std::move(core)),
      program_(program),
      model_(modelFor(core_->options, program.language())),
      form_(compileToNormalForm({program.name(), dialectOf(program.language()), program.buildOptions("emulator"),
                                 model_.macros, program.instances()},
                                program.text())) {
  if (form_.description.constantBytes > model_.constantMemory) {
    throw CompileError(
        fmt::format("{} has {} bytes of constant data, and the device's limit is {}; move some to global memory",
                    program.name(), form_.description.constantBytes, model_.constantMemory));
  }
  createSymbols();
}

CompiledModule::CompiledModule(std::shared_ptr<EmulatorCore> core, std::string_view image)
    : core_(std::move(core)), model_(modelFor(core_->options, Language::Cpp)), form_(unpack(image)) {}

std::vector<std::string> CompiledModule::kernelNames() const {
  std::vector<std::string> names;
  std::ranges::transform(form_.description.kernels, std::back_inserter(names), &protocol::Kernel::name);
  return names;
}

std::vector<Parameter> CompiledModule::symbols() const {
  std::vector<Parameter> symbols;
  std::ranges::transform(form_.description.symbols, std::back_inserter(symbols), toParameter);
  return symbols;
}

const NativeCode& CompiledModule::codeFor(const protocol::Kernel& kernel, bool wideIds, bool oneTrip,
                                          const std::optional<CheckOptions>& checks) {
  const bool findsNonFinite = checks && checks->nonFinite;
  const std::tuple key{&kernel, wideIds, oneTrip, checks.has_value(), findsNonFinite};
  const EmulatorOptions& options = core_->options;
  const std::scoped_lock lock(mutex_);
  auto entry = variants_.find(key);
  if (entry == variants_.end()) {
    const protocol::NativeRequest request{
        .symbol = kernel.symbol,
        .debug = options.debug,
        .fuse = options.fuse,
        .allowLoops = options.engine != Engine::Fibers && !options.debug && options.schedule == Schedule::InOrder,
        .wideIds = wideIds,
        .oneTrip = oneTrip,
        .subGroupSize = model_.limits.subGroupSize,
        .checked = checks.has_value(),
        .findsNonFinite = findsNonFinite};
    entry = variants_.try_emplace(key, request, form_.bitcode).first;
  }
  requireRunnable(kernel, entry->second.description());
  return entry->second;
}

void CompiledModule::createSymbols() {
  for (const protocol::Variable& symbol : form_.description.symbols) {
    symbolMemory_.push_back(core_->memory->allocate(symbol.size, symbol.name));
    symbolAddresses_.push_back(toPointer(symbolMemory_.back()->address()));
    std::memset(symbolAddresses_.back(), 0, symbol.size);
    symbolMemory_.back()->assumeWritten();
  }
  if (form_.description.symbolsStartAsZero) return;
  initializer_.emplace(protocol::NativeRequest{.debug = core_->options.debug, .fuse = core_->options.fuse},
                       form_.bitcode);
  initializer_->entry<abi::Initializer>()(symbolAddresses_.data());
}

void CompiledModule::requireRunnable(const protocol::Kernel& kernel, const protocol::NativeReply& traits) const {
  if (core_->options.engine == Engine::Vector && !traits.runsAsLoops) {
    throw LaunchError(fmt::format("the vector engine cannot take '{}', which has {}; use the engine 'auto' or 'fibers'",
                                  kernel.name, traits.needsFibersFor));
  }
  if (traits.privateBytes > model_.privateMemory) {
    throw LaunchError(fmt::format(
        "cannot launch '{}': its {} bytes of private memory would overflow a work-item's stack of {}; move its large "
        "arrays to global memory (`heddle check` has the same limit)",
        kernel.name, traits.privateBytes, model_.privateMemory));
  }
}

std::shared_ptr<backend::Module> buildModule(const std::shared_ptr<EmulatorCore>& core, const Program& program) {
  return std::make_shared<CompiledModule>(core, program);
}

std::shared_ptr<backend::Kernel> buildFromImage(const std::shared_ptr<EmulatorCore>& core, const HostKernel& kernel) {
  return std::make_shared<CompiledModule>(core, kernel.image)->kernel(kernel.indexInImage, &kernel);
}

}  // namespace heddle::emulation
