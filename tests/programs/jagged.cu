#include "check.h"

struct Row {
  int length;
  double* values;
};

namespace {
__global__ void sumRows(const Row* rows, double* sums) {
  Row row = rows[threadIdx.x];
  double sum = 0;
  for (int i = 0; i < row.length + (DEFECT == 1); ++i) sum += row.values[i];  // defect 1: out-of-bounds
  sums[threadIdx.x] = sum;  // defect 3: out-of-bounds
  if (threadIdx.x == 2) printf("row %d has %d values\n", threadIdx.x, row.length);
}
}

int main() {
  const int count = 5;
  Row rows[count], *deviceRows;
  double values[] = {1.5, 2.5, 3.5, 4.5, 5.5}, sums[count], *deviceSums;
  for (int i = 0; i < count; ++i) {
    rows[i].length = i + 1;
    CHECK(cudaMalloc(&rows[i].values, (i + 1) * sizeof(double)));
    CHECK(cudaMemcpy(rows[i].values, values, (i + 1) * sizeof(double), cudaMemcpyHostToDevice));
  }
  CHECK(cudaMalloc(&deviceRows, sizeof rows));
  CHECK(cudaMalloc(&deviceSums, sizeof sums));
  CHECK(cudaMemcpy(deviceRows, rows, sizeof rows, cudaMemcpyHostToDevice));
  sumRows<<<1, count>>>(deviceRows, DEFECT == 3 ? sums : deviceSums);
  CHECK(cudaDeviceSynchronize());
  if (DEFECT == 2) printf("%g\n", deviceSums[0]);  // defect 2: host-access
  CHECK(cudaMemcpy(sums, deviceSums, sizeof sums, cudaMemcpyDeviceToHost));
  for (double sum : sums) printf("%g\n", sum);
  for (Row& row : rows) cudaFree(row.values);
  cudaFree(deviceRows), cudaFree(deviceSums);
}
