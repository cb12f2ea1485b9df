// Boost.Compute picks its sort by the size and by the comparison.

#define CL_TARGET_OPENCL_VERSION 300
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <iostream>
#include <random>

namespace compute = boost::compute;

template <class Compare>
bool sorts(std::size_t size, Compare compare) {
  std::vector<int> expected(size);
  std::ranges::generate(expected, std::minstd_rand(size));
  std::vector<int> actual = expected;
  compute::vector<int> onDevice(actual.begin(), actual.end());
  compute::sort(onDevice.begin(), onDevice.end(), compare);
  compute::copy(onDevice.begin(), onDevice.end(), actual.begin());
  std::ranges::sort(expected);
  return actual == expected;
}

int main() try {
  BOOST_COMPUTE_FUNCTION(bool, isBelow, (int a, int b), { return a < b; });
  const bool isRight = sorts(20, compute::less<int>()) && sorts(50'000, compute::less<int>()) && sorts(5000, isBelow);
  std::cout << compute::system::default_device().platform().name() << (isRight ? "\nok\n" : "\nwrong\n");
} catch (const std::exception& problem) {
  std::cerr << problem.what() << "\n";
  return 1;
}
