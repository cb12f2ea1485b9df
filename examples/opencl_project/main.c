// Runs histogram.cl on the numbers from 0 to 639, and prints how many end in each digit.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { Count = 640, Digits = 10 };

static void require(cl_int status, const char* step) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "could not %s: error %d\n", step, status);
  exit(2);
}

static cl_program buildFile(cl_context context, const char* path) {
  static char text[4096];
  FILE* file = fopen(path, "r");
  if (!file) {
    perror(path);
    exit(2);
  }
  const size_t length = fread(text, 1, sizeof text, file);
  fclose(file);

  const char* source = text;
  cl_program program = clCreateProgramWithSource(context, 1, &source, &length, NULL);
  require(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "build the kernel");
  return program;
}

int main(void) {
  cl_uint values[Count], totals[Digits] = {0};
  for (int i = 0; i < Count; ++i) values[i] = i;

  cl_platform_id platform;
  cl_device_id device;
  require(clGetPlatformIDs(1, &platform, NULL), "find a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = buildFile(context, "histogram.cl");
  cl_kernel kernel = clCreateKernel(program, "histogram", NULL);

  cl_mem in = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof totals, totals, NULL);
  clSetKernelArg(kernel, 0, sizeof in, &in);
  clSetKernelArg(kernel, 1, sizeof out, &out);
  const size_t global = Count, local = 64;
  require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "launch");
  require(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof totals, totals, 0, NULL, NULL), "read the totals");
  for (int digit = 0; digit < Digits; ++digit) printf("%u%c", totals[digit], digit + 1 < Digits ? ' ' : '\n');

  clReleaseMemObject(in);
  clReleaseMemObject(out);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
