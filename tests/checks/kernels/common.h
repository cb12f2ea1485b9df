// Every kernel in this folder runs as two groups of 64, on buffers of 256: `in` counts up, `out` is zeros, and `blank`
// is unwritten. A comment such as "error: race" marks a line that one of its findings must name, and it may have no
// other findings. The marks are model-labelled.

#ifdef __OPENCL_VERSION__
#define KERNEL(name) kernel void name(global const int* in, global int* out, global int* blank, int zero)
#define L ((int)get_local_id(0))
#define B ((int)get_group_id(0))
#else
#define KERNEL(name) __global__ void name(const int* in, int* out, int* blank, int zero)
#define L ((int)threadIdx.x)
#define B ((int)blockIdx.x)
#endif

#define G (B * 64 + L)
