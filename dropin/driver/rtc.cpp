// NVRTC and hiprtc. A program compiles to an image that holds its source, so that findings keep the source's names.

#include <hip/hiprtc.h>
#include <nvrtc.h>

#include <boost/algorithm/string/trim.hpp>
#include <cstring>

#include "cuda/context.hpp"
#include "driver/rtc_options.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the header names it.
struct __heddle_rtc_program {
  heddle::Program source;
  std::map<std::string, std::string> linkNames{};  ///< By the expression that asked for each.
  std::string log{};
  std::string image{};
};

namespace heddle::dropin {
namespace {

using RtcProgram = __heddle_rtc_program;

constexpr std::array knownArchitectures{50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90};

nvrtcResult createProgram(RtcProgram** made, Language language, const char* text, const char* name, int count,
                          const char* const* headers, const char* const* names) try {
  if (made == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (text == nullptr || count < 0 || (count > 0 && (headers == nullptr || names == nullptr)))
    return NVRTC_ERROR_INVALID_INPUT;
  Program source = Program::fromSource(text, language, name != nullptr && *name != 0 ? name : "default_program");
  for (int i = 0; i < count; ++i) {
    if (names[i] == nullptr || headers[i] == nullptr) return NVRTC_ERROR_INVALID_INPUT;
    source.withHeader(names[i], headers[i]);
  }
  if (count > 0) source.withBuildOption("-I.");
  *made = new RtcProgram{source.strictly()};
  return NVRTC_SUCCESS;
} catch (const Error&) {
  return NVRTC_ERROR_PROGRAM_CREATION_FAILURE;
}

/// "&scale<7>" and "scale<7>" are the same.
std::string nameIn(const std::string& expression) {
  return boost::trim_copy_if(expression, [](char letter) { return letter == '&' || letter == ' '; });
}

std::string linkNameOf(const Module& module, const std::string& name) {
  for (const Symbol& symbol : module.symbols()) {
    if (symbol.declaration.name == name) return symbol.declaration.linkName;
  }
  return module.kernel(name).info().linkName;
}

nvrtcResult compileProgram(RtcProgram& program, std::span<const char* const> options) {
  const OwnAllocations own;
  nvrtcResult failure = NVRTC_ERROR_INVALID_OPTION;
  try {
    Program source = withRtcOptions(program.source, {options.begin(), options.end()});
    failure = NVRTC_ERROR_COMPILATION;
    for (const auto& [expression, linkName] : program.linkNames) source = source.kernel(nameIn(expression)).program;
    const Module module = emulator().build(source);
    program.log = module.log();
    for (auto& [expression, linkName] : program.linkNames) linkName = linkNameOf(module, nameIn(expression));
    program.image = packAsText(packForLater(source, module).first);
    return NVRTC_SUCCESS;
  } catch (const Error& problem) {
    program.log = std::string(problem.what()) + "\n";
    return failure;
  }
}

nvrtcResult giveSize(const RtcProgram* program, std::string RtcProgram::* text, std::size_t* bytes) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (bytes == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  *bytes = (program->*text).size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult giveText(const RtcProgram* program, std::string RtcProgram::* text, char* room) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (room == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  std::memcpy(room, (program->*text).c_str(), (program->*text).size() + 1);
  return NVRTC_SUCCESS;
}

// clang-format off
#define HEDDLE_RESULT_NAMES(prefix) std::array{prefix "SUCCESS", prefix "ERROR_OUT_OF_MEMORY", \
  prefix "ERROR_PROGRAM_CREATION_FAILURE", prefix "ERROR_INVALID_INPUT", prefix "ERROR_INVALID_PROGRAM", \
  prefix "ERROR_INVALID_OPTION", prefix "ERROR_COMPILATION", prefix "ERROR_BUILTIN_OPERATION_FAILURE", \
  prefix "ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION", prefix "ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION", \
  prefix "ERROR_NAME_EXPRESSION_NOT_VALID", prefix "ERROR_INTERNAL_ERROR"}
// clang-format on

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

const char* nvrtcGetErrorString(nvrtcResult code) {
  static constexpr auto names = HEDDLE_RESULT_NAMES("NVRTC_");
  return code < names.size() ? names.at(code) : "NVRTC_ERROR unknown";
}

const char* hiprtcGetErrorString(hiprtcResult code) {
  static constexpr auto names = HEDDLE_RESULT_NAMES("HIPRTC_");
  return code < names.size() ? names.at(code) : "HIPRTC_ERROR unknown";
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  if (major == nullptr || minor == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  *major = CUDA_VERSION / 1000;
  *minor = CUDA_VERSION % 1000 / 10;
  return NVRTC_SUCCESS;
}

hiprtcResult hiprtcVersion(int* major, int* minor) {
  if (major == nullptr || minor == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  *major = HIP_VERSION_MAJOR;
  *minor = HIP_VERSION_MINOR;
  return HIPRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  if (count == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  *count = knownArchitectures.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  if (architectures == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  std::ranges::copy(knownArchitectures, architectures);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* made, const char* text, const char* name, int count,
                               const char* const* headers, const char* const* names) {
  return createProgram(made, heddle::Language::Cuda, text, name, count, headers, names);
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram* made, const char* text, const char* name, int count,
                                 const char* const* headers, const char* const* names) {
  return static_cast<hiprtcResult>(createProgram(made, heddle::Language::Hip, text, name, count, headers, names));
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  if (program == nullptr || *program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  delete std::exchange(*program, nullptr);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (expression == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  if (!program->image.empty()) return NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
  program->linkNames.try_emplace(expression);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (count < 0 || (count > 0 && options == nullptr) || std::count(options, options + count, nullptr) > 0)
    return NVRTC_ERROR_INVALID_INPUT;
  return compileProgram(*program, {options, static_cast<std::size_t>(count)});
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** linkName) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (expression == nullptr || linkName == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  if (program->image.empty()) return NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
  if (!program->linkNames.contains(expression)) return NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
  *linkName = program->linkNames.at(expression).c_str();
  return NVRTC_SUCCESS;
}

#define HEDDLE_RTC_TEXT(vendor, name, member)                                          \
  vendor##Result vendor##Get##name##Size(vendor##Program program, size_t* bytes) {     \
    return static_cast<vendor##Result>(giveSize(program, &RtcProgram::member, bytes)); \
  }                                                                                    \
  vendor##Result vendor##Get##name(vendor##Program program, char* room) {              \
    return static_cast<vendor##Result>(giveText(program, &RtcProgram::member, room));  \
  }
HEDDLE_RTC_TEXT(nvrtc, ProgramLog, log)
HEDDLE_RTC_TEXT(nvrtc, PTX, image)
HEDDLE_RTC_TEXT(nvrtc, CUBIN, image)
HEDDLE_RTC_TEXT(nvrtc, LTOIR, image)
HEDDLE_RTC_TEXT(hiprtc, ProgramLog, log)
HEDDLE_RTC_TEXT(hiprtc, Code, image)
#undef HEDDLE_RTC_TEXT

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
  return static_cast<hiprtcResult>(nvrtcDestroyProgram(program));
}

hiprtcResult hiprtcAddNameExpression(hiprtcProgram program, const char* expression) {
  return static_cast<hiprtcResult>(nvrtcAddNameExpression(program, expression));
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char* const* options) {
  return static_cast<hiprtcResult>(nvrtcCompileProgram(program, count, options));
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram program, const char* expression, const char** linkName) {
  return static_cast<hiprtcResult>(nvrtcGetLoweredName(program, expression, linkName));
}
