// Three steps of tuning a transpose, for `heddle analyze`. A block is 32 by 32, and n is a multiple of 32.

__global__ void direct(const float* in, float* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x;
  const int y = blockIdx.y * 32 + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

template <int RowLength>
__device__ void throughTile(const float* in, float* out, int n) {
  __shared__ float tile[32][RowLength];
  const int left = blockIdx.x * 32;
  const int top = blockIdx.y * 32;
  tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * n + left + threadIdx.x];
  __syncthreads();
  const float turned = tile[threadIdx.x][threadIdx.y];
  out[(left + threadIdx.y) * n + top + threadIdx.x] = turned;
}

__global__ void tiled(const float* in, float* out, int n) { throughTile<32>(in, out, n); }

__global__ void padded(const float* in, float* out, int n) { throughTile<33>(in, out, n); }
