// kernel: total
// global: 32,1,1   local: 32,1,1
// args: int[20]=iota ; int[1]=uninit ; int=20
// expect: clean
// result: out = 190
__global__ void total(const int* in, int* out, int n) {
  int v = threadIdx.x < n ? in[threadIdx.x] : 0;
  for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d);
  if (threadIdx.x == 0) *out = v;
}
