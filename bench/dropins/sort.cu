// Sorts 10M random keys with Thrust and with std::sort, in turns, and prints each one's best time.

#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

template <class Work>
double secondsOf(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main() {
  std::vector<unsigned> keys(10'000'000);
  std::generate(keys.begin(), keys.end(), std::mt19937(1));
  double onDevice = 1e9;
  double onHost = 1e9;
  for (int round = 0; round < 5; ++round) {
    thrust::device_vector<unsigned> device = keys;
    std::vector<unsigned> host = keys;
    onDevice = std::min(onDevice, secondsOf([&] { thrust::sort(device.begin(), device.end()); }));
    onHost = std::min(onHost, secondsOf([&] { std::sort(host.begin(), host.end()); }));
    if (device != thrust::device_vector<unsigned>(host)) return 1;
  }
  std::printf("thrust::sort %.2f s, std::sort %.2f s, ratio %.2f\n", onDevice, onHost, onDevice / onHost);
}
