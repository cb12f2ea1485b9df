#include "driver/modules.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <cstring>

#include "os/files.hpp"

namespace heddle::dropin {
namespace {

/// An ELF file, NVIDIA's fat binary and its wrapper, Clang's bundle, an archive, or bitcode.
bool isMachineCode(std::string_view image) {
  using namespace std::string_view_literals;
  return std::ranges::any_of(std::array{"\177ELF"sv, "\x50\xED\x55\xBA"sv, "\xB1\x43\x62\x46"sv, "__CLANG_OFFLOAD"sv,
                                        "CCOB"sv, "!<arch>"sv, "BC\xC0\xDE"sv, "\xED\x43\x4E\x7F"sv},
                             [&](std::string_view magic) { return image.starts_with(magic); });
}

[[noreturn]] void refuseRun(Context& context, cudaError_t code, const std::string& cause) {
  context.session.journal.fail(cause);
  throw CallFailure{code};
}

CUmodule loadModule(Context& context, std::string_view image, const std::string& name, const JitOptions& options,
                    bool isLibrary = false) {
  PackedProgram packed = readImage(context, image, name);
  const void* owner = CallAlias::current() != nullptr && !isLibrary ? CallAlias::current()->owner : nullptr;
  auto* module = new CUmod_st(context.programs.load(std::move(packed)), owner);
  try {
    options.logging([&] { context.programs.moduleOf(module->unit, Context::currentDevice()); });
  } catch (...) {
    unloadModule(context, *module);
    throw;
  }
  return module;
}

/// Only the linker's name will do, as on a GPU.
CUfunction functionOf(Context& context, CUmod_st& module, const std::string& name) {
  if (module.functions.contains(name)) return &module.functions.at(name);
  std::string linkName;
  try {
    linkName = context.programs.moduleOf(module.unit, Context::currentDevice()).kernel(name).info().linkName;
  } catch (const CompileError& refusal) {
    refuseRun(context, cudaErrorNotSupported, refusal.what());
  } catch (const Error& absence) {
    require(false, cudaErrorSymbolNotFound, "{}", absence.what());
  }
  require(linkName == name, cudaErrorSymbolNotFound, "the linker knows '{}' as '{}'; use that, or make it extern \"C\"",
          name, linkName);
  CUfunction function = &module.functions.try_emplace(name, &module).first->second;
  context.programs.addFunction(module.unit, function, name);
  return function;
}

template <class Address>
void findGlobal(Context& context, CUmod_st& module, const char* name, Address* address, std::size_t* bytes) {
  for (const Symbol& symbol : context.programs.moduleOf(module.unit, Context::currentDevice()).symbols()) {
    if (symbol.declaration.linkName != &given(name)) continue;
    giveIfWanted(address, std::bit_cast<Address>(symbol.buffer.address()));
    return giveIfWanted(bytes, symbol.buffer.size());
  }
  // Programs look for variables that a module may not have.
  throw CallFailure{cudaErrorSymbolNotFound};
}

template <class Other>
CUmod_st& asModule(Other* handle) {
  return CUmod_st::of(reinterpret_cast<CUmodule>(handle));
}

constexpr const char* unnamedModule = "module.ptx";

}  // namespace

void JitOptions::logging(const std::function<void()>& step) const {
  const auto write = [&](CUjit_option buffer, CUjit_option size, const std::string& text) {
    const std::size_t at = std::find(names, names + count, buffer) - names;
    const std::size_t sizeAt = std::find(names, names + count, size) - names;
    if (at == count || sizeAt == count || values[at] == nullptr) return;
    const auto room = static_cast<unsigned>(addressOf(values[sizeAt]));
    std::snprintf(static_cast<char*>(values[at]), room, "%s", text.c_str());
    if (!text.empty()) values[sizeAt] = hostPointer(std::min<std::size_t>(room, text.size() + 1));
  };
  write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
  // The time is a float in the place of the pointer.
  for (unsigned i = 0; i < count; ++i) {
    if (names[i] == CU_JIT_WALL_TIME) values[i] = nullptr;
  }
  try {
    step();
  } catch (const CompileError& problem) {
    write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, problem.what());
    require(false, cudaErrorInvalidPtx, "{}", problem.what());
  }
}

std::string_view imageAt(const void* start) { return &given(static_cast<const char*>(start)); }

std::string readImageFile(const char* path) {
  std::optional<std::string> image = os::tryReadFile(&given(path));
  require(image.has_value(), cudaErrorFileNotFound, "cannot read '{}'", path);
  return std::move(*image);
}

PackedProgram readImage(Context& context, std::string_view image, const std::string& name) {
  if (isMachineCode(image)) {
    refuseRun(context, cudaErrorNoKernelImageForDevice,
              fmt::format("{} is a GPU's machine code, which the emulator cannot run; give it PTX, or build it with "
                          "`heddle cc` or under `heddle env`",
                          name == unnamedModule ? "a module that the program loads" : "'" + name + "'"));
  }
  image = image.substr(0, image.find('\0'));
  if (!isTextImage(image)) return {Program::fromSource(std::string(image), Language::Ptx, name)};
  try {
    return unpackTextImage(image);
  } catch (const Error& damage) {
    throw CallFailure{cudaErrorInvalidKernelImage, {FindingKind::ApiMisuse, Severity::Warning, damage.what()}};
  }
}

void unloadModule(Context& context, CUmod_st& module) {
  context.programs.remove(module.unit);
  delete &module;
}

}  // namespace heddle::dropin

using namespace heddle::dropin;

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return guardDriver([=](Context& context) {
    const std::string image = readImageFile(path);
    result(module) = loadModule(context, image, path, {});
  });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* names, void** values) {
  return guardDriver([=](Context& context) {
    result(module) = loadModule(context, imageAt(image), unnamedModule, {count, names, values});
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return guardDriver(
      [=](Context& context) { result(module) = loadModule(context, imageAt(image), unnamedModule, {}); });
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }

CUresult cuModuleUnload(CUmodule module) {
  return guardDriver([=](Context& context) { unloadModule(context, CUmod_st::of(module)); }, Needs::Initialization);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return guardDriver(
      [=](Context& context) { result(function) = functionOf(context, CUmod_st::of(module), &given(name)); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return guardDriver([=](Context& context) { findGlobal(context, CUmod_st::of(module), name, address, bytes); });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return guardDriver([=](Context&) { result(mode) = CU_MODULE_LAZY_LOADING; }, Needs::Initialization);
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* names, void** values, unsigned count,
                           CUlibraryOption* /*hints*/, void** /*hintValues*/, unsigned /*hintCount*/) {
  return guardDriver(
      [=](Context& context) {
        result(library) = reinterpret_cast<CUlibrary>(
            loadModule(context, imageAt(image), unnamedModule, {count, names, values}, true));
      },
      Needs::Initialization);
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* names, void** values, unsigned count,
                               CUlibraryOption* /*hints*/, void** /*hintValues*/, unsigned /*hintCount*/) {
  return guardDriver(
      [=](Context& context) {
        const std::string image = readImageFile(path);
        result(library) = reinterpret_cast<CUlibrary>(loadModule(context, image, path, {count, names, values}, true));
      },
      Needs::Initialization);
}

CUresult cuLibraryUnload(CUlibrary library) { return cuModuleUnload(reinterpret_cast<CUmodule>(library)); }

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return guardDriver(
      [=](Context& context) {
        result(kernel) = reinterpret_cast<CUkernel>(functionOf(context, asModule(library), &given(name)));
      },
      Needs::Initialization);
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return guardDriver([=](Context&) { result(module) = &asModule(library); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return guardDriver([=](Context& context) { findGlobal(context, asModule(library), name, address, bytes); });
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  return guardHip([=](Context& context) {
    const std::string image = readImageFile(path);
    result(module) = reinterpret_cast<hipModule_t>(loadModule(context, image, path, {}));
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return guardHip([=](Context& context) {
    result(module) = reinterpret_cast<hipModule_t>(loadModule(context, imageAt(image), unnamedModule, {}));
  });
}

/// ROCm ignores the options too.
hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned /*count*/, hipJitOption* /*names*/,
                               void** /*values*/) {
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleUnload(hipModule_t module) {
  return guardHip([=](Context& context) { unloadModule(context, asModule(module)); });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return guardHip([=](Context& context) { result(function) = functionOf(context, asModule(module), &given(name)); });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module, const char* name) {
  return guardHip([=](Context& context) { findGlobal(context, asModule(module), name, address, bytes); });
}
