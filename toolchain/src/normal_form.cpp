#include "toolchain/normal_form.hpp"

#include <fmt/format.h>

#include "heddle/detail/toolchain.hpp"
#include "heddle/error.hpp"

namespace heddle::toolchain {
namespace {

DataType toDataType(const std::string& name) { return parseDataType(name).value_or(DataType{}); }

protocol::Dialect dialectOf(Language language) {
  if (language == Language::OpenCL) return protocol::Dialect::OpenCl;
  return language == Language::Cpp ? protocol::Dialect::Cpp : protocol::Dialect::Cuda;
}

protocol::FrontRequest requestFor(const Program& program, const OptionsOfUnit& optionsOf,
                                  const DeviceProfile& profile) {
  protocol::FrontRequest request{.dialect = dialectOf(program.language()),
                                 .macros = profile.macros,
                                 .instances = program.instances(),
                                 .isStrict = program.isStrict(),
                                 .ptxArchitecture = profile.ptxArchitecture,
                                 .isNvidia = profile.profile == Profile::Nvidia,
                                 .subGroupSize = static_cast<unsigned>(profile.limits.subGroupSize)};
  if (profile.profile == Profile::Nvidia)
    request.architecture = fmt::format("sm_{}{}", profile.majorVersion, profile.minorVersion);
  if (profile.profile == Profile::Amd) request.architecture = profile.gcnArchitecture;
  request.macros.insert(request.macros.end(), profile.deviceMacros.begin(), profile.deviceMacros.end());
  const auto add = [&](const Program& unit) {
    request.units.push_back(
        {unit.name(), unit.text(), optionsOf(unit), unit.headers(), unit.language() == Language::Ptx});
  };
  add(program);
  std::ranges::for_each(program.linkedUnits(), add);
  return request;
}

}  // namespace

NormalForm normalFormOfEmbedded(std::string_view bytes) {
  const std::string version = protocol::decode<protocol::EmbeddedVersion>(bytes).version;
  if (version != HEDDLE_VERSION) {
    throw CompileError(fmt::format(
        "this program's C++ kernels were built by Heddle {}, and the library is {}; build the program again", version,
        HEDDLE_VERSION));
  }
  auto embedded = protocol::decode<protocol::EmbeddedKernels>(bytes);
  return {std::move(embedded.description), std::move(embedded.bitcode)};
}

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
                      .reduction = static_cast<Reduction>(variable.reduction),
                      .linkName = variable.symbol,
                      .plainTypeName = variable.plainTypeName,
                      .qualifiers = variable.qualifiers,
                      .alignment = variable.alignment,
                      .mayBeAddress = variable.mayBeAddress};
  parameter.isSampler = variable.openClObject == "sampler_t";
  for (auto type = ImageType::Image2D; type <= ImageType::Buffer1D; type = ImageType{static_cast<unsigned>(type) + 1}) {
    if (toString(type) == variable.openClObject) parameter.image = type;
  }
  for (const protocol::Field& field : variable.fields) {
    parameter.fields.push_back({field.name, field.offset, toDataType(field.type), field.count, field.isPointer});
  }
  return parameter;
}

NormalForm normalFormOf(const Program& program, const OptionsOfUnit& optionsOf, const DeviceProfile& profile,
                        bool keepsPtx) {
  protocol::FrontRequest request = requestFor(program, optionsOf, profile);
  request.keepsPtx = keepsPtx;
  return compileToNormalForm(request);
}

std::vector<std::string> DescribedModule::kernelLinkNames() const {
  std::vector<std::string> names;
  std::ranges::transform(form_.description.kernels, std::back_inserter(names), &protocol::Kernel::symbol);
  return names;
}

std::vector<std::string> DescribedModule::kernelNames() const {
  std::vector<std::string> names;
  std::ranges::transform(form_.description.kernels, std::back_inserter(names), &protocol::Kernel::name);
  return names;
}

std::vector<Parameter> DescribedModule::symbols() const {
  std::vector<Parameter> symbols;
  std::ranges::transform(form_.description.symbols, std::back_inserter(symbols), toParameter);
  return symbols;
}

}  // namespace heddle::toolchain

namespace heddle {

detail::Precompiled detail::precompile(const Program& source, const Program& packed) {
  const auto optionsOf = [](const Program& unit) { return unit.buildOptions("emulator"); };
  const DeviceProfile profile = profileFor(source.language(), {.architecture = architectureOf(source)});
  toolchain::NormalForm form = toolchain::normalFormOf(source, optionsOf, profile);
  // The packed program holds the headers already.
  for (protocol::Headers& headers : form.description.headers) headers.clear();
  const protocol::Headers hostTexts = std::exchange(form.description.textsForHost, {});
  Precompiled precompiled{toolchain::saveNormalForm(toolchain::requestFor(packed, optionsOf, profile), form),
                          form.description.offered, form.description.wanted};
  precompiled.hostTexts = hostTexts;
  if (form.description.skipsConstructors)
    precompiled.hostOptions = {"-D__HEDDLE_CONSTRUCTS_SHARED__", "-Wno-undefined-internal"};
  if (form.description.respellsAlignments) precompiled.hostOptions.emplace_back("-D__HEDDLE_ALIGNS_SHARED__");
  return precompiled;
}

void detail::offerPrecompiled(std::string bytes) { toolchain::offerNormalForm(std::move(bytes)); }

void detail::compileSourcesOnce() { toolchain::keepNormalForms(); }

void detail::startCompilersEarly() { toolchain::startCompilersEarly(); }

}  // namespace heddle
