// kernel: total
// global: 32,1,1   local: 32,1,1
// args: int[20]=iota ; int[1]=uninit ; int=20
// expect: subgroup-misuse
__global__ void total(const int* in, int* out, int n) {
  unsigned mask = __ballot_sync(~0u, threadIdx.x < n);
  if (threadIdx.x >= n) return;
  int v = in[threadIdx.x];
  for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(mask, v, d);  // defect
  if (threadIdx.x == 0) *out = v;
}
