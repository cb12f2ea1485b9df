// With a source and a path, saves the source's binary there. With only a path, runs that binary's kernel `scale`.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

int main(int argc, char** argv) {
  static unsigned char bytes[1 << 16];
  const unsigned char* start = bytes;
  size_t size = fread(bytes, 1, sizeof bytes, fopen(argv[1], "rb"));
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = argc == 3 ? clCreateProgramWithSource(context, 1, (const char**)&start, &size, NULL)
                                 : clCreateProgramWithBinary(context, 1, &device, &size, &start, NULL, NULL);
  if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) return 1;
  if (argc == 3) {
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, NULL);
    return fwrite(bytes, 1, size, fopen(argv[2], "wb")) != size;
  }

  int values[3] = {1, 2, 3};
  const size_t count = 3;
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_kernel kernel = clCreateKernel(program, "scale", NULL);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  printf("%d %d %d\n", values[0], values[1], values[2]);
}
