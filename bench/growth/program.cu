// Does one kind of work so many times. Usage: program KIND COUNT

#include <cufft.h>

#include <cstdlib>
#include <string>
#include <vector>

__global__ void mark(int* values, int at) { values[at] = at; }

int main(int, char** words) {
  const std::string kind = words[1];
  const int count = std::atoi(words[2]);
  int* values;
  cudaMalloc(&values, 8L * count);
  cudaMemset(values, 0, 8L * count);
  mark<<<1, 1>>>(values, 0);

  std::vector<cudaStream_t> streams(kind == "streams" ? count : 2);
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  if (kind == "launches" || kind == "streams") {
    for (int i = 0; i < count; ++i) mark<<<1, 1, 0, streams[i % streams.size()]>>>(values, i);
  } else if (kind == "allocations") {
    std::vector<int*> blocks(count);
    for (int*& block : blocks) cudaMalloc(&block, 64);
    for (int* block : blocks) mark<<<1, 1>>>(block, 0);
    for (int* block : blocks) cudaFree(block);
  } else if (kind == "graph") {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    for (int i = 0; i < count; ++i) mark<<<1, 1, 0, streams[0]>>>(values, i);
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&runnable, graph, 0);
    cudaGraphLaunch(runnable, streams[0]);
  } else if (kind == "fft") {
    cufftHandle plan;
    cufftPlan1d(&plan, count, CUFFT_C2C, 1);
    cufftExecC2C(plan, (cufftComplex*)values, (cufftComplex*)values, CUFFT_FORWARD);
  }
  cudaDeviceSynchronize();
  return cudaFree(values);
}
