// A binary is the source with its options and headers. The emulator's cache makes building it again quick.

#include "opencl/programs.hpp"
#include "os/files.hpp"

#include <fmt/ranges.h>

#include <cstring>
#include <iterator>
#include <sstream>

namespace heddle::dropin::cl {
namespace {

using BuildNotify = void (*)(cl_program, void*);

/// gdb needs the source in a file.
std::string nameFor(const std::string& source) {
  const Session& session = Driver::get().session;
  std::string name = fmt::format("program-{:08x}.cl", static_cast<std::uint32_t>(std::hash<std::string>()(source)));
  if (!session.settings.emulator.debug) return name;
  os::saveFile(session.folder / name, {source});
  return session.folder / name;
}

Program programOf(const ProgramObject& object, const char* options, Status badOptions) try {
  require(object.source.has_value(), HEDDLE_CL(INVALID_OPERATION), "the program has no source");
  Program program = Program::fromSource(*object.source, Language::OpenCL, nameFor(*object.source));
  program.strictly()
      .withBuildOptions(options != nullptr ? options : "")
      .withBuildOption("-D__OPENCL_VERSION__=300", "emulator");
  if (std::ranges::count(program.buildOptions(""), "-cl-denorms-are-zero") > 0)
    program.withBuildOption("-fflush-denormals", "emulator");
  return program;
} catch (const Error& problem) {
  throw Failure{badOptions, problem.what()};
}

std::shared_ptr<ProgramObject> makeProgram(cl_context context) {
  auto program = std::make_shared<ProgramObject>();
  program->context = find<Context>(context);
  return program;
}

struct Step {
  const char* options;
  BuildNotify notify;
  void* data;
  Status failure;
  Status badOptions;
};

void takeStep(const std::shared_ptr<ProgramObject>& object, PackedProgram packed, const Step& step) {
  require(object->kernelObjects == 0 && object->status != CL_BUILD_IN_PROGRESS, HEDDLE_CL(INVALID_OPERATION),
          "the program has kernel objects, or is being built");
  object->status = CL_BUILD_IN_PROGRESS;
  object->options = step.options != nullptr ? step.options : "";
  object->module.reset();
  if (step.notify != nullptr) Driver::get().callbacks.emplace_back([=] { step.notify(idOf(object), step.data); });
  try {
    const Module module = [&] {
      const Unlocked unlocked;
      return Driver::get().session.device.build(packed.program);
    }();
    if (!packed.isRelocatable) {
      for (const std::string& name : module.kernelNames()) std::ignore = module.kernel(name);
      object->module = module;
    }
    packed.program = module.selfContainedProgram();
    object->packed = std::move(packed);
    object->log = module.log();
    object->status = CL_BUILD_SUCCESS;
  } catch (const Error& problem) {
    object->log = problem.what();
    object->status = CL_BUILD_ERROR;
    if (object->source) object->packed.reset();
    throw Failure{problem.code() == ErrorCode::BuildOption ? step.badOptions : step.failure,
                  object->log.substr(0, object->log.find_last_not_of('\n') + 1)};
  }
}

cl_program createWithSource(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                            cl_int* status) {
  return create("clCreateProgramWithSource", status, [=] {
    const auto program = makeProgram(context);
    require(count > 0 && texts != nullptr && std::count(texts, texts + count, nullptr) == 0, HEDDLE_CL(INVALID_VALUE),
            "it got no text, or a null one");
    std::string& source = program->source.emplace();
    // A length may count the NUL at the end.
    for (cl_uint i = 0; i < count; ++i)
      source.append(texts[i],
                    lengths != nullptr && lengths[i] > 0 ? strnlen(texts[i], lengths[i]) : std::strlen(texts[i]));
    return handOut(program);
  });
}

cl_program createWithBinary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* lengths,
                            const unsigned char** binaries, cl_int* statuses, cl_int* status) {
  return create("clCreateProgramWithBinary", status, [=] {
    const auto program = makeProgram(context);
    requireDevices(count, devices);
    const auto tell = [=](cl_int code) { std::fill_n(statuses, statuses != nullptr ? count : 0, code); };
    tell(CL_INVALID_VALUE);
    require(count > 0 && lengths != nullptr && binaries != nullptr && lengths[0] > 0 && binaries[0] != nullptr,
            HEDDLE_CL(INVALID_VALUE), "it got no binary");
    tell(CL_INVALID_BINARY);
    try {
      program->packed = unpackProgram({reinterpret_cast<const char*>(binaries[0]), lengths[0]});
    } catch (const Error& problem) {
      throw Failure{HEDDLE_CL(INVALID_BINARY), problem.what()};
    }
    tell(CL_SUCCESS);
    return handOut(program);
  });
}

cl_int buildProgram(cl_program id, cl_uint count, const cl_device_id* devices, const char* options, BuildNotify notify,
                    void* data) {
  return call("clBuildProgram", [=] {
    const auto object = find<ProgramObject>(id);
    requireDevices(count, devices);
    requireNotify(notify != nullptr, data);
    const Step step{options, notify, data, HEDDLE_CL(BUILD_PROGRAM_FAILURE), HEDDLE_CL(INVALID_BUILD_OPTIONS)};
    const bool isBinary = !object->source && object->packed;
    takeStep(object, {isBinary ? object->packed->program : programOf(*object, options, step.badOptions)}, step);
  });
}

cl_int compileProgram(cl_program id, cl_uint count, const cl_device_id* devices, const char* options,
                      cl_uint headerCount, const cl_program* headers, const char** names, BuildNotify notify,
                      void* data) {
  return call("clCompileProgram", [=] {
    const auto object = find<ProgramObject>(id);
    requireDevices(count, devices);
    requireNotify(notify != nullptr, data);
    require((headerCount == 0) == (headers == nullptr) && (headerCount == 0) == (names == nullptr),
            HEDDLE_CL(INVALID_VALUE), "the lists of headers and their length disagree");
    require(std::count(names, names + headerCount, nullptr) == 0, HEDDLE_CL(INVALID_VALUE), "a header's name is null");
    const Step step{options, notify, data, HEDDLE_CL(COMPILE_PROGRAM_FAILURE), HEDDLE_CL(INVALID_COMPILER_OPTIONS)};
    Program program = programOf(*object, options, step.badOptions).include(".");
    // Of two with one name, the first counts.
    for (cl_uint i = headerCount; i-- > 0;)
      program.withHeader(names[i], find<ProgramObject>(headers[i])->source.value_or(""));
    takeStep(object, {program, true}, step);
  });
}

bool asksForLibrary(const char* options) {
  std::istringstream text(options != nullptr ? options : "");
  const std::set<std::string> words(std::istream_iterator<std::string>(text), {});
  const bool isLibrary = words.contains("-create-library");
  const std::set<std::string> known{
      "-create-library",      "-cl-denorms-are-zero",  "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
      "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-no-subgroup-ifp"};
  for (const std::string& word : words) {
    require(known.contains(word) || (isLibrary && word == "-enable-link-options"), HEDDLE_CL(INVALID_LINKER_OPTIONS),
            "'{}' is no option for this link", word);
  }
  return isLibrary;
}

cl_program linkProgram(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint inputCount, const cl_program* inputs, BuildNotify notify, void* data, cl_int* status) {
  // A failed link gives a program too, for its log.
  cl_program linked = nullptr;
  const cl_int code = call("clLinkProgram", [&] {
    const auto object = makeProgram(context);
    requireDevices(count, devices);
    requireNotify(notify != nullptr, data);
    require(inputCount > 0 && inputs != nullptr, HEDDLE_CL(INVALID_VALUE), "it got no program");
    const bool isLibrary = asksForLibrary(options);
    std::optional<Program> whole;
    for (cl_program id : std::span(inputs, inputCount)) {
      const auto input = find<ProgramObject>(id);
      require(input->packed && input->packed->isRelocatable, HEDDLE_CL(INVALID_OPERATION),
              "it takes only compiled programs and libraries");
      whole = whole ? whole->link(input->packed->program) : input->packed->program;
    }
    linked = handOut(object);
    takeStep(object, {*whole, isLibrary, isLibrary},
             {options, notify, data, HEDDLE_CL(LINK_PROGRAM_FAILURE), HEDDLE_CL(INVALID_LINKER_OPTIONS)});
  });
  if (status != nullptr) *status = code;
  return linked;
}

void giveBinary(const ProgramObject& program, const Query& query) {
  unsigned char* target = nullptr;
  if (query.value != nullptr && query.room >= sizeof target) target = *static_cast<unsigned char**>(query.value);
  if (target != nullptr && program.packed) std::ranges::copy(pack(*program.packed), target);
  query.give<unsigned char*>(target);
}

cl_int getProgramInfo(cl_program id, cl_program_info what, size_t room, void* value, size_t* size) {
  return call("clGetProgramInfo", [=] {
    const Query query{room, value, size};
    const auto program = find<ProgramObject>(id);
    switch (what) {
      case CL_PROGRAM_REFERENCE_COUNT: return query.give<cl_uint>(program->references.size());
      case CL_PROGRAM_CONTEXT: return query.give<cl_context>(idOf(program->context));
      case CL_PROGRAM_NUM_DEVICES: return query.give<cl_uint>(1);
      case CL_PROGRAM_DEVICES: return query.give<cl_device_id>(theDevice());
      case CL_PROGRAM_SOURCE: return query.text(program->source.value_or(""));
      case CL_PROGRAM_IL: return query.bytes(nullptr, 0);
      case CL_PROGRAM_BINARY_SIZES: return query.give<size_t>(program->packed ? pack(*program->packed).size() : 0);
      case CL_PROGRAM_BINARIES: return giveBinary(*program, query);
      case CL_PROGRAM_NUM_KERNELS: return query.give<size_t>(program->executable().kernelNames().size());
      case CL_PROGRAM_KERNEL_NAMES:
        return query.text(fmt::to_string(fmt::join(program->executable().kernelNames(), ";")));
      case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
      case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return query.give<cl_bool>(CL_FALSE);
      default: Query::unknown();
    }
  });
}

cl_program_binary_type binaryTypeOf(const std::optional<PackedProgram>& packed) {
  if (!packed) return CL_PROGRAM_BINARY_TYPE_NONE;
  if (packed->isLibrary) return CL_PROGRAM_BINARY_TYPE_LIBRARY;
  return packed->isRelocatable ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

cl_int getBuildInfo(cl_program id, cl_device_id device, cl_program_build_info what, size_t room, void* value,
                    size_t* size) {
  return call("clGetProgramBuildInfo", [=] {
    const Query query{room, value, size};
    const auto program = find<ProgramObject>(id);
    requireDevice(device);
    switch (what) {
      case CL_PROGRAM_BUILD_STATUS: return query.give<cl_build_status>(program->status);
      case CL_PROGRAM_BUILD_OPTIONS: return query.text(program->options);
      case CL_PROGRAM_BUILD_LOG: return query.text(program->log);
      case CL_PROGRAM_BINARY_TYPE: return query.give<cl_program_binary_type>(binaryTypeOf(program->packed));
      case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return query.give<size_t>(0);
      default: Query::unknown();
    }
  });
}

}  // namespace

const Module& ProgramObject::executable() const {
  require(module.has_value(), HEDDLE_CL(INVALID_PROGRAM_EXECUTABLE), "the program {}",
          status == CL_BUILD_ERROR ? "failed to build" : "has not been built or linked");
  return *module;
}

void addProgramCalls(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = createWithSource;
  table.clCreateProgramWithBinary = createWithBinary;
  table.clBuildProgram = buildProgram;
  table.clCompileProgram = compileProgram;
  table.clLinkProgram = linkProgram;
  table.clGetProgramInfo = getProgramInfo;
  table.clGetProgramBuildInfo = getBuildInfo;
  table.clRetainProgram = retain<ProgramObject>;
  table.clReleaseProgram = release<ProgramObject>;
}

}  // namespace heddle::dropin::cl
