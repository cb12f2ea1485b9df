// The module heddle._native. Its types are in heddle/_native.pyi.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <heddle/detail/toolchain.hpp>
#include <heddle/error.hpp>

#include "built_program.hpp"

namespace heddle::python {
namespace {

using namespace pybind11::literals;

/// With the keys of the command's JSON, and the text that it prints.
py::list describe(const std::vector<Finding>& findings) {
  py::list all;
  for (const Finding& finding : findings) {
    py::list sites;
    for (const FindingSite& site : finding.sites) {
      sites.append(py::dict("file"_a = decoded(site.file), "line"_a = site.line, "column"_a = site.column,
                            "note"_a = decoded(site.note)));
    }
    all.append(py::dict("kind"_a = toString(finding.kind), "severity"_a = toString(finding.severity),
                        "message"_a = decoded(finding.message), "count"_a = finding.count, "sites"_a = sites,
                        "help"_a = decoded(finding.help), "text"_a = decoded(toString(finding))));
  }
  return all;
}

void translateErrors(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param): pybind11's type.
  const auto raise = [](const char* name, const Error& error) {
    PyErr_SetObject(py::module_::import("heddle._findings").attr(name).ptr(), decoded(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const CompileError& error) {
    raise("CompileError", error);
  } catch (const LaunchError& error) {
    raise("LaunchError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

void bindSettings(py::module_& module) {
  py::enum_<Language>(module, "Language")
      .value("opencl", Language::OpenCL)
      .value("cuda", Language::Cuda)
      .value("hip", Language::Hip)
      .value("cpp", Language::Cpp)
      .value("ptx", Language::Ptx);
  py::enum_<Profile>(module, "Profile")
      .value("portable", Profile::Portable)
      .value("nvidia", Profile::Nvidia)
      .value("amd", Profile::Amd);
  py::class_<EmulatorOptions>(module, "EmulatorOptions")
      .def(py::init([](std::optional<Profile> profile, std::optional<unsigned> subGroupSize, unsigned threads,
                       bool lockStep, bool fuse, double timeout) {
        return EmulatorOptions{
            .profile = profile,
            .subGroupSize = subGroupSize,
            .threads = threads,
            .fuse = fuse,
            .timeout = std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(timeout)),
            .lockStep = lockStep};
      }));
  py::class_<CheckOptions>(module, "CheckOptions")
      .def(py::init([](const std::vector<std::string>& skipped, bool nonFinite, bool warningsAsErrors,
                       const std::optional<std::string>& suppressions) {
        CheckOptions options{.nonFinite = nonFinite, .warningsAsErrors = warningsAsErrors};
        for (const std::string& kind : skipped) options.skipped.insert(parseFindingKind(kind));
        if (suppressions) options.suppressions = readSuppressions(*suppressions);
        return options;
      }));
}

void bindPrograms(py::module_& module) {
  py::class_<Program>(module, "Source")
      .def(py::init(&Program::fromSource))
      .def_static("read", [](const std::string& path,
                             std::optional<Language> language) { return Program::fromFile(path, language); })
      .def("define", [](Program& program, const std::string& macro) { program.define(macro); })
      .def("include", [](Program& program, const std::string& folder) { program.include(folder); })
      .def("add_option", [](Program& program, const std::string& word) { program.withBuildOption(word); })
      .def("with_instance", [](Program program, const std::string& name) { return program.instantiate(name); });
  py::class_<Kernel>(module, "Kernel")
      .def_property_readonly("name", [](const Kernel& kernel) { return kernel.info().name; })
      .def_property_readonly("parameters", [](const Kernel& kernel) {
        py::list all;
        for (const Parameter& parameter : kernel.info().parameters)
          all.append(py::make_tuple(parameter.name, parameter.typeName));
        return all;
      });
  py::class_<Strided>(module, "Strided").def(py::init<py::object>());
  py::class_<Configuration>(module, "Configuration").def(py::init(&configure));
  py::class_<BuiltProgram>(module, "BuiltProgram")
      .def(py::init<const Program&, EmulatorOptions, std::optional<CheckOptions>>())
      .def("kernel", &BuiltProgram::kernel)
      .def("kernel_names", [](const BuiltProgram& built) { return built.module().kernelNames(); })
      .def("variable_names", [](const BuiltProgram& built) { return built.module().symbolNames(); })
      .def("log", [](const BuiltProgram& built) { return decoded(built.module().log()); })
      .def("source", [](const BuiltProgram& built) { return built.module().selfContainedProgram(); })
      .def("inherit", &BuiltProgram::inherit)
      .def("read", &BuiltProgram::read)
      .def("write", &BuiltProgram::write)
      .def("capture", &BuiltProgram::capture)
      .def("launch", [](BuiltProgram& built, const Kernel& kernel, const Configuration& configuration,
                        const py::tuple& values) { return describe(built.launch(kernel, configuration, values)); });
}

}  // namespace
}  // namespace heddle::python

PYBIND11_MODULE(_native, module) {
  pybind11::register_local_exception_translator(heddle::python::translateErrors);
  heddle::python::bindSettings(module);
  heddle::python::bindPrograms(module);
  module.attr("version") = HEDDLE_VERSION;
  module.def("most_shared_bytes", [](const std::string& architecture) {
    return heddle::profileFor(heddle::Language::Ptx, {.architecture = architecture}).mostLocalMemory;
  });
  module.def("command",
             [] { return (heddle::detail::resourceFolder() / "../../bin/heddle").lexically_normal().string(); });
}
