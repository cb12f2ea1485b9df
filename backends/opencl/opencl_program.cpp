#include <fmt/format.h>

#include "heddle/error.hpp"
#include "opencl/opencl_device.hpp"
#include "opencl/opencl_sub_groups.hpp"

namespace heddle::gpu {
namespace {

class OpenClProgram : public VendorProgram {
 public:
  OpenClProgram(Owned<cl_program> program, std::vector<std::string> kernels)
      : program_(std::move(program)), kernels_(std::move(kernels)) {}

  std::shared_ptr<VendorKernel> kernel(std::size_t index) override {
    return std::make_shared<OpenClKernel>(createOpenCl("find the kernel '" + kernels_.at(index) + "'",
                                                       openCl().clReleaseKernel, openCl().clCreateKernel,
                                                       program_.get(), kernels_.at(index).c_str()));
  }

  std::shared_ptr<backend::Memory> variable(std::size_t /*index*/) override {
    throw Error("OpenCL has no way to a program's variables");
  }

 private:
  Owned<cl_program> program_;
  std::vector<std::string> kernels_;
};

struct Build {
  std::string text;
  std::string options;
};

/// Drivers split their options at blanks, each in its own way. So macros go into the text, and a source that needs a
/// folder with a blank in its name is left to the translation.
Build buildFor(const OpenClContext& context, const VendorSource& source, bool isExact) {
  Build build{isExact ? "#pragma OPENCL FP_CONTRACT OFF\n" : ""};
  for (const std::string& option : source.options) {
    const std::size_t equals = std::min(option.find('='), option.size());
    const bool isPlain = option.find_first_of(" \t\n\"'\\") == std::string::npos;
    if (option.starts_with("-D") && option.find('\n') == std::string::npos && !option.ends_with('\\')) {
      build.text += fmt::format("#define {} {}\n", option.substr(2, equals - 2),
                                equals < option.size() ? option.substr(equals + 1) : "1");
    } else if (option.starts_with("-U") && isPlain) {
      build.text += fmt::format("#undef {}\n", option.substr(2));
    } else if (isPlain) {
      build.options += option + " ";
    } else {
      throw CompileError(fmt::format("error: an OpenCL driver cannot be given the option '{}'", option));
    }
  }
  if (isExact &&
      (context.info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
    build.options += "-cl-fp32-correctly-rounded-divide-sqrt ";
  if (source.usesSubGroups && context.info<cl_uint>(CL_DEVICE_VENDOR_ID) != nvidiaVendorId)
    build.options += subGroupLanguageOf(context) + " ";
  build.text += "#line 1\n" + source.text;
  build.options += "-w";
  return build;
}

void finishBuild(const OpenClContext& context, cl_program program, const std::string& options) {
  const cl_int status = openCl().clBuildProgram(program, 1, &context.device, options.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return;
  throw CompileError(fmt::format("the OpenCL driver's build failed with {}:\n{}", describeOpenClStatus(status),
                                 openClText(std::bind_front(openCl().clGetProgramBuildInfo, program, context.device,
                                                            CL_PROGRAM_BUILD_LOG))),
                     ErrorCode::Diagnostics);
}

std::string binaryOf(cl_program program) {
  std::size_t bytes = 0;
  requireOpenCl(openCl().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, nullptr),
                "get a program's binary");
  std::string binary(bytes, '\0');
  char* start = binary.data();
  requireOpenCl(openCl().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr),
                "get a program's binary");
  return binary;
}

}  // namespace

std::shared_ptr<VendorProgram> compileForOpenCl(OpenClContext& context, const VendorSource& source, bool isExact) {
  const OpenClApi& api = openCl();
  const Build build = buildFor(context, source, isExact);
  // Drivers' own caches look only at the text, and would miss a change in what it includes.
  const std::string text = build.text + "\n// " + source.includesHash + "\n";
  Owned<cl_program> program(nullptr, nullptr);
  const auto compile = [&] {
    const char* start = text.data();
    const std::size_t length = text.size();
    program = createOpenCl("create a program", api.clReleaseProgram, api.clCreateProgramWithSource, context.get(), 1,
                           &start, &length);
    finishBuild(context, program.get(), build.options);
  };

  // A CPU's driver compiles for each size of group, and has a cache of its own that keeps those too.
  if ((context.info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) == 0) {
    compile();
    return std::make_shared<OpenClProgram>(std::move(program), source.kernels);
  }
  const std::string binary = cached(
      fmt::format("{}\n{}\n{}\n{}", context.text(CL_DEVICE_NAME), context.text(CL_DRIVER_VERSION), build.options, text),
      [&] {
        compile();
        return binaryOf(program.get());
      });
  if (program == nullptr) {
    const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t length = binary.size();
    program = createOpenCl("load a cached program", api.clReleaseProgram, api.clCreateProgramWithBinary, context.get(),
                           1, &context.device, &length, &start, nullptr);
    finishBuild(context, program.get(), build.options);
  }
  return std::make_shared<OpenClProgram>(std::move(program), source.kernels);
}

}  // namespace heddle::gpu
