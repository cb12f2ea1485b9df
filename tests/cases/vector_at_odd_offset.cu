// kernel: sum4
// global: 4,1,1   local: 4,1,1
// args: float[17]=iota ; float[4]=uninit ; int=1
// expect: misaligned
__global__ void sum4(const float* in, float* out, int skip) {
  float4 v = reinterpret_cast<const float4*>(in + skip)[threadIdx.x];  // defect
  out[threadIdx.x] = v.x + v.y + v.z + v.w;
}
