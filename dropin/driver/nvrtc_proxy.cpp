// libnvrtc, for `heddle exec` to preload: a client that finds a library of this name loaded looks for no other. It is
// in every process of the run, so it needs only the C library, and loads the stand-in at its first call.

#include <dlfcn.h>
#include <nvrtc.h>

namespace {

template <class Function>
Function* standIn(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the lists have their own.
#define HEDDLE_FORWARD(name, parameters, arguments) \
  nvrtcResult nvrtc##name parameters { return standIn<decltype(nvrtc##name)>("nvrtc" #name) arguments; }
// NOLINTEND(bugprone-macro-parentheses)
#define HEDDLE_FORWARD_TEXT(name)                                                          \
  HEDDLE_FORWARD(Get##name##Size, (nvrtcProgram program, size_t* bytes), (program, bytes)) \
  HEDDLE_FORWARD(Get##name, (nvrtcProgram program, char* room), (program, room))

const char* nvrtcGetErrorString(nvrtcResult code) {
  return standIn<decltype(nvrtcGetErrorString)>("nvrtcGetErrorString")(code);
}

// clang-format off
HEDDLE_FORWARD(Version, (int* major, int* minor), (major, minor))
HEDDLE_FORWARD(GetNumSupportedArchs, (int* count), (count))
HEDDLE_FORWARD(GetSupportedArchs, (int* architectures), (architectures))
HEDDLE_FORWARD(CreateProgram, (nvrtcProgram* made, const char* text, const char* name, int count,
                               const char* const* headers, const char* const* names),
               (made, text, name, count, headers, names))
HEDDLE_FORWARD(DestroyProgram, (nvrtcProgram* program), (program))
HEDDLE_FORWARD(AddNameExpression, (nvrtcProgram program, const char* expression), (program, expression))
HEDDLE_FORWARD(CompileProgram, (nvrtcProgram program, int count, const char* const* options), (program, count, options))
HEDDLE_FORWARD(GetLoweredName, (nvrtcProgram program, const char* expression, const char** linkName),
               (program, expression, linkName))
HEDDLE_FORWARD_TEXT(ProgramLog)
HEDDLE_FORWARD_TEXT(PTX)
HEDDLE_FORWARD_TEXT(CUBIN)
HEDDLE_FORWARD_TEXT(LTOIR)
// clang-format on
