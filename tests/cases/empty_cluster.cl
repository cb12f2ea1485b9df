// kernel: mean
// global: 4,1,1   local: 4,1,1
// args: int[4]=6,0,9,4 ; int[4]=2,0,3,1 ; int[4]=uninit
// expect: arithmetic
kernel void mean(global const int* sum, global const int* count, global int* out) {
  int c = get_global_id(0);
  out[c] = sum[c] / count[c];  // defect
}
