// Every kernel in this folder is correct, and runs as four groups of 64. `ints` and `floats` hold 1,024 random values
// each; `out` and `real` are 4,096 zeros. It must give the emulator's results, and its bits on an exact device.

#ifdef __OPENCL_VERSION__
#define KERNEL(name) \
  kernel void name(global const int* ints, global const float* floats, global int* out, global float* real)
#define L ((int)get_local_id(0))
#define B ((int)get_group_id(0))
#else
#define KERNEL(name) __global__ void name(const int* ints, const float* floats, int* out, float* real)
#define L ((int)threadIdx.x)
#define B ((int)blockIdx.x)
#endif

#define G (B * 64 + L)

// A work-item's own results, of which it may have 16 of each kind.
#define OUT(index) out[G * 16 + (index)]
#define REAL(index) real[G * 16 + (index)]
