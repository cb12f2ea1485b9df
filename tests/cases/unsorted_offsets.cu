// kernel: lengths
// global: 3,1,1   local: 3,1,1
// args: int[4]=0,5,3,8 ; int[3]=uninit
// expect: assertion
#include <cassert>
__global__ void lengths(const int* start, int* out) {
  int row = threadIdx.x;
  assert(start[row] <= start[row + 1]);  // defect
  out[row] = start[row + 1] - start[row];
}
