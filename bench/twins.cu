// The ten kernels of kernels/, as one would write them in CUDA.

#define GLOBAL_ID(axis) static_cast<int>(blockIdx.axis * blockDim.axis + threadIdx.axis)

__global__ void bitonic(const unsigned* in, unsigned* out) {
  __shared__ unsigned key[256];
  int me = threadIdx.x;
  key[me] = in[GLOBAL_ID(x)];
  __syncthreads();
  for (int width = 2; width <= 256; width *= 2) {
    for (int gap = width / 2; gap > 0; gap /= 2) {
      int other = me ^ gap;
      if (other > me) {
        unsigned p = key[me], q = key[other];
        if ((p > q) == ((me & width) == 0)) {
          key[me] = q;
          key[other] = p;
        }
      }
      __syncthreads();
    }
  }
  out[GLOBAL_ID(x)] = key[me];
}

__global__ void histogram(const unsigned* in, unsigned* bins, int n) {
  __shared__ unsigned mine[256];
  int me = threadIdx.x;
  mine[me] = 0;
  __syncthreads();
  for (int i = GLOBAL_ID(x); i < n; i += gridDim.x * blockDim.x) atomicAdd(&mine[in[i] & 255], 1);
  __syncthreads();
  atomicAdd(&bins[me], mine[me]);
}

__global__ void mandelbrot(int* steps, int n, int limit) {
  int px = GLOBAL_ID(x), py = GLOBAL_ID(y);
  float cr = 3.0f * px / n - 2.0f, ci = 3.0f * py / n - 1.5f;
  float zr = 0.0f, zi = 0.0f;
  int k = 0;
  while (k < limit && zr * zr + zi * zi <= 4.0f) {
    float next = zr * zr - zi * zi + cr;
    zi = 2.0f * zr * zi + ci;
    zr = next;
    ++k;
  }
  steps[py * n + px] = k;
}

__global__ void matmul(const float* a, const float* b, float* c, int n) {
  constexpr int tile = 16;
  __shared__ float left[tile][tile], right[tile][tile];
  int x = threadIdx.x, y = threadIdx.y, col = GLOBAL_ID(x), row = GLOBAL_ID(y);
  float acc = 0.0f;
  for (int base = 0; base < n; base += tile) {
    left[y][x] = a[row * n + base + x];
    right[y][x] = b[(base + y) * n + col];
    __syncthreads();
    for (int k = 0; k < tile; ++k) acc += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + col] = acc;
}

__global__ void nbody(const float4* body, float4* pull, int n) {
  __shared__ float4 near[128];
  int me = threadIdx.x;
  float4 self = body[GLOBAL_ID(x)];
  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (int base = 0; base < n; base += 128) {
    near[me] = body[base + me];
    __syncthreads();
    for (int j = 0; j < 128; ++j) {
      float dx = near[j].x - self.x, dy = near[j].y - self.y, dz = near[j].z - self.z;
      float r2 = dx * dx + dy * dy + dz * dz + 0.01f;
      float w = near[j].w / (r2 * sqrtf(r2));
      ax += dx * w;
      ay += dy * w;
      az += dz * w;
    }
    __syncthreads();
  }
  pull[GLOBAL_ID(x)] = make_float4(ax, ay, az, 0.0f);
}

__global__ void reduce(const float* in, float* sums) {
  extern __shared__ float part[];
  int me = threadIdx.x;
  part[me] = in[GLOBAL_ID(x)];
  __syncthreads();
  for (int span = blockDim.x / 2; span > 0; span /= 2) {
    if (me < span) part[me] += part[me + span];
    __syncthreads();
  }
  if (me == 0) sums[blockIdx.x] = part[0];
}

__global__ void saxpy(const float* x, const float* y, float* out, float a, int n) {
  int i = GLOBAL_ID(x);
  if (i < n) out[i] = a * x[i] + y[i];
}

__global__ void scan(const unsigned* in, unsigned* out) {
  __shared__ unsigned run[256];
  int me = threadIdx.x;
  run[me] = in[GLOBAL_ID(x)];
  __syncthreads();
  for (int back = 1; back < 256; back *= 2) {
    unsigned earlier = me >= back ? run[me - back] : 0;
    __syncthreads();
    run[me] += earlier;
    __syncthreads();
  }
  out[GLOBAL_ID(x)] = run[me];
}

__global__ void stencil3d(const float* in, float* out, int n) {
  int x = GLOBAL_ID(x), y = GLOBAL_ID(y), z = GLOBAL_ID(z);
  int at = (z * n + y) * n + x;
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) {
    out[at] = in[at];
    return;
  }
  float around = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n];
  out[at] = 0.4f * in[at] + 0.1f * around;
}

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[16][17];
  int x = threadIdx.x, y = threadIdx.y;
  int left = blockIdx.x * 16, top = blockIdx.y * 16;
  tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  out[(left + y) * n + top + x] = tile[x][y];
}
