// kernel: sum4
// global: 4,1,1   local: 4,1,1
// args: float[17]=iota ; float[4]=uninit ; int=1
// expect: clean
// result: out = 10,26,42,58
__global__ void sum4(const float* in, float* out, int skip) {
  const float* v = in + skip + 4 * threadIdx.x;
  out[threadIdx.x] = v[0] + v[1] + v[2] + v[3];
}
