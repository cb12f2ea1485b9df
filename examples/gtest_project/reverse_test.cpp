#include <heddle/gtest.hpp>
#include <numeric>

namespace {

using namespace heddle;

class ReverseBlocks : public testing::Test {
 protected:
  ReverseBlocks() {
    std::iota(in.begin(), in.end(), 0.0F);
    grid.setLocalWork(64, 1, 1);
    graph.deviceOnly(out)
        .task("reverse", Program::fromFile(KERNEL_FILE).kernel("reverseBlocks"), in, out)
        .transferToHost(DataTransferMode::EveryExecution, out);
  }

  std::vector<float> in = std::vector<float>(256);
  std::vector<float> out = std::vector<float>(256);
  TaskGraph graph{"test"};
  WorkerGrid1D grid{256};
  GridScheduler scheduler{"test.reverse", grid};
};

TEST_F(ReverseBlocks, HasNoDefectAndTheRightResult) {
  EXPECT_THAT(graph, RunsClean(scheduler));
  EXPECT_EQ(out[0], 63);
  EXPECT_EQ(out[255], 192);
}

TEST_F(ReverseBlocks, IsCaughtInBlocksOfAnotherSize) {
  grid.setLocalWork(32, 1, 1);
  EXPECT_THAT(graph, testing::Not(RunsClean(scheduler)));
}

TEST_F(ReverseBlocks, AgreesOnEveryDevicePresent) {
  HEDDLE_SKIP_WITHOUT_DEVICE();
  EXPECT_THAT(graph, AgreesOn(otherDevices()).withGridScheduler(scheduler));
}

}  // namespace
