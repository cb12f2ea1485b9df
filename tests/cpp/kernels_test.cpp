// C++ kernels. This file is built twice, with the kernel compiler and without, and both must pass.

#undef NDEBUG

#include <cassert>
#include <climits>
#include <cmath>

#include "support/task_run.hpp"

namespace heddle::test::kernels {

using testing::Each;
using testing::ElementsAre;
using testing::ElementsAreArray;

TEST(KernelContext, HasEveryIdAndSize) {
  WorkerGrid3D grid(4, 6, 10);
  grid.setLocalWork(2, 3, 5);
  grid.setGlobalOffset(10, 20, 30);
  std::vector<int> out(25);
  runTask(
      {grid, {.subGroupSize = 8}},
      [](KernelContext& c, Span<int> seen) {
        if (c.globalIdx != 13 || c.globalIdy != 22 || c.globalIdz != 39) return;
        const int all[] = {c.globalIdx,        c.globalIdy,
                           c.globalIdz,        c.localIdx,
                           c.localIdy,         c.localIdz,
                           c.groupIdx,         c.groupIdy,
                           c.groupIdz,         c.localGroupSizeX,
                           c.localGroupSizeY,  c.localGroupSizeZ,
                           c.globalGroupSizeX, c.globalGroupSizeY,
                           c.globalGroupSizeZ, c.numGroupsX,
                           c.numGroupsY,       c.numGroupsZ,
                           c.globalOffsetX,    c.globalOffsetY,
                           c.globalOffsetZ,    c.rank,
                           c.subGroupSize,     c.subGroupIdx,
                           c.laneIdx};
        std::ranges::copy(all, seen.begin());
      },
      out);
  EXPECT_THAT(out,
              ElementsAreArray({13, 22, 39, 1, 2, 4, 1, 0, 1, 2, 3, 5, 4, 6, 10, 2, 2, 2, 10, 20, 30, 3, 8, 3, 5}));
}

template <class T>
T mirrored(KernelContext& context, T value, int extra) {
  const Span<T> stage = context.allocateLocalArray<T>(context.localGroupSizeX + extra);
  stage[context.localIdx + extra] = value;
  context.localBarrier();
  return stage[stage.size() - 1 - context.localIdx];
}

template <class T>
HEDDLE_KERNEL void mirrorTwice(KernelContext& context, Span<T> data, int extra) {
  const T first = mirrored(context, data[context.globalIdx], extra);
  data[context.globalIdx] = 10 * first + static_cast<T>(mirrored<double>(context, first, std::max(extra, 2)));
}

TEST(KernelContext, LocalArraysTakeTheirSizesFromTheLaunchAndItsArguments) {
  std::vector<long> data = counting<long>(6);
  runTask({groupsOf(6, 3)}, mirrorTwice<long>, data, 5);
  EXPECT_THAT(data, ElementsAre(20, 11, 2, 53, 44, 35));
  EXPECT_THAT(refusalOf([&] { runTask({groupsOf(6, 3)}, mirrorTwice<long>, data, 4000); }),
              mentions({"task 'g.t'", "local memory", "49152"}));
}

TEST(KernelContext, AGlobalBarrierOrdersAGroupsGlobalMemory) {
  std::vector<int> data(4);
  runTask(
      {groupsOf(2, 2)},
      [](KernelContext& context, Span<int> all) {
        all[context.localIdx] = 7 + context.localIdx;
        context.globalBarrier();
        all[2 + context.localIdx] = all[1 - context.localIdx];
      },
      data);
  EXPECT_THAT(data, ElementsAre(7, 8, 8, 7));
}

TEST(KernelContext, AtomicsReturnTheOldValueInLinearOrder) {
  std::vector<int> words{0, 0, 99, 0, -1, 0, 0, 0, 0};
  std::vector<int> tickets(12);
  std::vector<float> sum(1);
  runTask(
      {groupsOf(12, 4)},
      [](KernelContext& c, Span<int> w, Span<int> order, Span<float> total) {
        const int i = c.globalIdx;
        order[c.atomicAdd(w[0], 1)] = i;
        c.atomicSub(w[1], 2);
        c.atomicMin(w[2], 5 - i);
        c.atomicMax(w[3], i);
        c.atomicAnd(w[4], ~(1 << i));
        c.atomicOr(w[5], 1 << i);
        c.atomicXor(w[6], i % 2 == 0 ? 3 : i);
        c.atomicExchange(w[7], i);
        c.atomicCompareAndSwap(w[8], i, i + 2);
        c.atomicAdd(total[0], i == 0 ? 0x1p24F : 1);
      },
      words, tickets, sum);
  EXPECT_THAT(words, ElementsAre(12, -24, -6, 11, ~0xFFF, 0xFFF, 2, 11, 12));
  EXPECT_EQ(tickets, counting(12));
  EXPECT_THAT(sum, ElementsAre(0x1p24F));
}

HEDDLE_KERNEL static void awaitFlag(KernelContext& context, Span<int> words, int setter) {
  if (context.globalIdx == setter) {
    words[1] = 42;
    context.deviceFence();
    context.atomicExchange(words[0], 1);
  } else if (context.globalIdx == 0) {
    while (context.atomicAdd(words[0], 0) == 0) context.groupFence();
    context.deviceFence();
    words[2] = words[1];
  }
}

TEST(KernelContext, AWorkItemMayWaitForALaterGroupAndAVainWaitIsADeadlock) {
  std::vector<int> words(3);
  runTask({groupsOf(128, 64)}, awaitFlag, words, 100);
  EXPECT_THAT(words, ElementsAre(1, 42, 42));
  words[0] = 0;
  EXPECT_THAT(findingsOf([&] { runTask({groupsOf(128, 64)}, awaitFlag, words, -1); }),
              ElementsAre(testing::Field(&Finding::kind, FindingKind::Deadlock)));
}

TEST(KernelContext, SubGroupsShuffleVoteReduceAndScan) {
  std::vector<Int8> out(10);
  runTask(
      {groupsOf(10, 10), {.subGroupSize = 8}},
      [](KernelContext& c, Span<Int8> rows) {
        const int i = c.localIdx;
        c.subGroupBarrier();
        rows[i] = {c.subGroupShuffle(i, c.laneIdx ^ 1),
                   static_cast<int>(c.subGroupBroadcast(i * 1.5, 1)),
                   static_cast<int>(c.subGroupBallot(i % 2 == 1)),
                   (c.subGroupAny(i == 3) ? 1 : 0) + (c.subGroupAll(i > 7) ? 2 : 0),
                   c.subGroupReduce(i),
                   c.subGroupReduce<Max>(-i),
                   c.subGroupInclusiveScan<Product>(2),
                   static_cast<int>(c.subGroupExclusiveScan(1.0F))};
      },
      out);
  EXPECT_THAT(out[2].lanes, ElementsAre(3, 1, 0xAA, 1, 28, 0, 8, 2));
  EXPECT_THAT(out[9].lanes, ElementsAre(8, 13, 2, 2, 17, -8, 4, 1));
}

TEST(KernelContext, PrintfIsInOrder) {
  testing::internal::CaptureStdout();
  runTask({groupsOf(4, 1)}, [](KernelContext& context) {
    context.printf("%d:%.1f", context.globalIdx, 0.5F);
    context.printf(" ");
  });
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "0:0.5 1:0.5 2:0.5 3:0.5 ");
}

TEST(KernelContext, DivergenceAssertionsAndThrowsAreFindings) {
  const unsigned line = __LINE__;
  const auto faulty = [](KernelContext& context, int how) {
    assert(how != 0 || context.localIdx < 3);
    if (how == 1 && context.localIdx == 0) throw std::runtime_error("no luck");
    if (how != 2 || context.localIdx > 1) context.localBarrier();
  };
  const auto run = [&](int how) { return findingsOf([&] { runTask({groupsOf(4, 4)}, faulty, how); }); };
  EXPECT_THAT(run(0), ElementsAre(isFinding(FindingKind::Assertion, line + 2)));
  EXPECT_THAT(run(1), ElementsAre(testing::Field(&Finding::message, mentions({"the kernel threw: no luck"}))));
  EXPECT_THAT(run(2), ElementsAre(isFinding(FindingKind::BarrierDivergence, line + 4)));
  EXPECT_THAT(run(3), testing::IsEmpty());
}

std::vector<TaskSetting> anyGrids() {
  WorkerGrid2D shifted(3, 2);
  shifted.setGlobalOffset(5, 7);
  return {{},
          {WorkerGrid1D(1)},
          {WorkerGrid1D(1000)},
          {shifted},
          {WorkerGrid3D(4, 3, 2)},
          {WorkerGrid3D(20, 20, 20)},
          {{}, {.debug = true}}};
}

TEST(Parallel, VisitsEachIndexOnceOnAnyGrid) {
  for (const TaskSetting& setting : anyGrids()) {
    std::vector<int> plain(300), up(12), down(12);
    runTask(
        setting,
        [](Span<int> a, Span<int> b, Span<int> c, int step) {
          for (const int i : parallel(a.size())) a[i] += i;
          for (const int i : parallel(2, 11, step)) ++b[i];
          for (const int i : parallel(11, 1, -5)) ++c[i];
          for (const int i : parallel(step, 0)) c[i] = -1;
        },
        plain, up, down, 4);
    EXPECT_EQ(plain, counting(300));
    EXPECT_THAT(up, ElementsAre(0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0));
    EXPECT_THAT(down, ElementsAre(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1));
  }
}

TEST(Parallel, InTwoAndThreeDimensionsAndNestedOnAnyGrid) {
  for (const TaskSetting& setting : anyGrids()) {
    std::vector<long> flat(35), deep(105), nested(35);
    runTask(
        setting,
        [](Span2D<long> a, Span3D<long> b, Span2D<long> c) {
          for (const auto [x, y] : parallel2D(a.columns(), {0, a.rows()})) a(y, x) += y * 7 + x;
          for (const auto [x, y, z] : parallel3D(b.columns(), b.rows(), b.layers())) b(z, y, x) += (z * 5 + y) * 7 + x;
          for (const int y : parallel(c.rows())) {
            for (const int x : parallel(c.columns())) c[y][x] += y * 7 + x;
          }
        },
        view(flat, 5, 7), view(deep, 3, 5, 7), view(nested, 5, 7));
    EXPECT_EQ(flat, counting<long>(35));
    EXPECT_EQ(deep, counting<long>(105));
    EXPECT_EQ(nested, counting<long>(35));
  }
}

HEDDLE_KERNEL void countTo(Span<const int> limit, Span<int> out) {
  for (const int i : parallel(limit[0])) out[i] += i;
}

TEST(Parallel, ItsLengthMayComeFromMemoryAndTheHostMayCallIt) {
  const std::vector<int> limit{500};
  std::vector<int> out(500), onHost(500);
  runTask({}, countTo, limit, out);
  countTo({limit.data(), 1}, {onHost.data(), onHost.size()});
  EXPECT_EQ(out, counting(500));
  EXPECT_EQ(onHost, out);
}

TEST(Parallel, AKernelWithNoLoopAndNoGridRunsOnce) {
  std::vector<int> count(1000);
  runTask({}, [](Span<int> all) { ++all[0]; }, count);
  EXPECT_EQ(count[0], 1);
}

template <class T>
HEDDLE_KERNEL void summarize(Span<const T> values, Reduce<T, Sum> sum, Reduce<T, Product> product, Reduce<T, Min> least,
                             Reduce<T, Max>& most) {
  for (const int i : parallel(values.size())) {
    sum += values[i];
    product *= values[i];
    least.min(values[i]);
    most.max(-values[i]);
  }
}

template <class T>
class ReduceOf : public testing::Test {};
using ReducedTypes = testing::Types<int, long, float, double>;
TYPED_TEST_SUITE(ReduceOf, ReducedTypes);

TYPED_TEST(ReduceOf, HasFourOperatorsOnAnyGrid) {
  std::vector<TypeParam> values(1000, 1);
  values[3] = 5;
  values[999] = 3;
  for (const TaskSetting& setting :
       {TaskSetting{}, TaskSetting{WorkerGrid3D(4, 3, 2)}, TaskSetting{paddedGrid({50, 50}, {5, 5})}}) {
    std::vector<TypeParam> results(5, 77);
    runTask(setting, summarize<TypeParam>, values, slice(results, 0, 1), slice(results, 1, 1), slice(results, 2, 1),
            slice(results, 3, 2));
    EXPECT_THAT(results, ElementsAre(1006, 15, 1, -1, 77));
  }
}

TEST(Reduce, HasTheSameBitsOnAnyThreadsFromEitherCompiler) {
  std::vector<float> values(200000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1 / static_cast<float>(i + 1);
  // Each of 65,536 work-items, then each group of 64 in order, then the groups by halves.
  std::vector<float> partial(1 << 16), groups(1 << 10);
  for (std::size_t i = 0; i < values.size(); ++i) partial[i % partial.size()] += values[i];
  for (std::size_t i = 0; i < partial.size(); ++i) groups[i / 64] += partial[i];
  for (std::size_t gap = 1; gap < groups.size(); gap *= 2) {
    for (std::size_t i = 0; i < groups.size(); i += 2 * gap) groups[i] += groups[i + gap];
  }
  for (const unsigned threads : {1, 8}) {
    std::vector<float> sum(1);
    runTask(
        {{}, {.threads = threads}},
        [](Span<const float> terms, Reduce<float, Sum> total) {
          for (const int i : parallel(terms.size())) total += terms[i];
        },
        values, sum);
    EXPECT_EQ(sum[0], groups[0]);
  }
}

struct Small {
  float scale;
  bool on;
};
struct Large {
  double weights[5];
  Small inner;
};
enum class Mode : short { Off, On = 300 };
constexpr int primes[] = {2, 3, 5};

// More than any calling convention has registers for.
HEDDLE_KERNEL static void takeEverything(Span<const char> text, Span<double> out, Small small, const Large& large,
                                         Mode mode, bool flag, half h, Float3 v, Span<const int> /*unused*/,
                                         std::array<short, 2> pair, unsigned char tiny) {
  const double all[] = {static_cast<double>(text[1]),
                        small.on ? small.scale : 0,
                        large.weights[4],
                        large.inner.scale,
                        static_cast<double>(mode),
                        flag ? 1.0 : 0.0,
                        h,
                        v.z,
                        static_cast<double>(pair[1]),
                        static_cast<double>(primes[tiny])};
  for (const int i : parallel(out.size())) out[i] = all[i];
}

TEST(Parameters, MayBeAnyNumberOfValuesOfAnyPlainType) {
  const std::vector<char> text{'a', 'b'};
  const std::vector<int> none;
  std::vector<double> out(10);
  TaskGraph graph("g");
  graph
      .task("t", takeEverything, text, out, Small{1.5, true}, Large{{0, 0, 0, 0, 2.5}, {3.5, false}}, Mode::On, true,
            4.5, Float3{0, 0, 5.5}, none, std::array<short, 2>{0, -6}, 2)
      .transferToHost(always, out);
  ExecutionPlan(graph.snapshot()).execute();
  EXPECT_THAT(out, ElementsAre('b', 1.5, 2.5, 3.5, 300, 1, 4.5, 5.5, -6, 5));
}

TEST(Lambdas, CarryTheirCapturesAndEachWorkItemHasItsOwn) {
  for (const int add : {1, 2}) {
    std::vector<float> out(3);
    runTask(
        {groupsOf(3, 3)},
        [add, large = Large{{0, 10}, {}}, calls = 0](KernelContext& context, Span<float> all) mutable {
          all[context.globalIdx] = static_cast<float>(large.weights[1] + add + 100 * ++calls);
        },
        out);
    EXPECT_THAT(out, Each(110 + add));
  }
}

struct Filler {
  int value;
  void operator()(Span<int> all) const { all[0] = value; }
};
struct Derived : Small, Filler {
  int extra;
};

TEST(Functors, MayInheritTheirOperator) {
  std::vector<int> out(1);
  runTask({}, Derived{{}, {3}, 4}, out);
  EXPECT_THAT(out, ElementsAre(3));
}

int squared(int n) { return n * n; }

TEST(Kernels, MayPassAHelperToAnAlgorithmAndCompareArrays) {
  std::vector<int> out{2, 3, 0};
  runTask(
      {},
      [](Span<int> all) {
        std::transform(all.begin(), all.end(), all.begin(), squared);
        all[2] =
            std::array{all[0], all[1]} == std::array{4, 9} && std::isnan(std::nanf("") + static_cast<float>(all[0]))
                ? 1
                : 0;
      },
      out);
  EXPECT_THAT(out, ElementsAre(4, 9, 1));
}

TEST(Elements, IncludeHalvesAndShortVectors) {
  HalfFloatArray halves = HalfFloatArray::fromElements({1.5, 2049});
  std::vector<Float3> points{{1, 2, 3}, {4, 5, 6}};
  runTask(
      {},
      [](Span<half> h, Span<Float3> p) {
        for (const int i : parallel(2)) {
          p[i] = 2 * p[i] - Float3{1, 1, dot(p[i], p[i])};
          h[i] += 1;
        }
      },
      halves, points);
  EXPECT_THAT(halves, ElementsAre(2.5F, 2048.0F));
  EXPECT_EQ(points, (std::vector<Float3>{{1, 3, -8}, {7, 9, -65}}));
}

int collatzSteps(int n) { return n == 1 ? 0 : 1 + collatzSteps(n % 2 == 0 ? n / 2 : 3 * n + 1); }

TEST(Kernels, MayCallHelpersAndTheStandardLibrary) {
  std::vector<double> out{0.5, 0, 0, 0};
  runTask(
      {},
      [](Span<double> all) {
        std::array<int, 3> keys{3, 1, 2};
        std::sort(keys.begin(), keys.end());
        all[1] = std::exp(all[0]) + std::sin(static_cast<float>(all[0])) + std::pow(all[0], 3);
        all[2] = std::sqrt(std::abs(-4.0)) + keys.at(2) + std::floor(-all[0]);
        all[3] = collatzSteps(27);
      },
      out);
  EXPECT_THAT(out, ElementsAre(0.5, testing::DoubleNear(2.2531468, 1e-6), 4, 111));
}

using Tiles = Grid<BlockDims<4, 3>, GridDims<2, -1>>;
using Fixed = Grid<BlockDims<32, 32>, GridDims<5>, 32>;
static_assert(Tiles::blockDim<1>() == 3 && Tiles::blockDim<2>() == 1 && Tiles::gridDim<0>() == 2 &&
              Tiles::threadIdx<2>() == 0);
static_assert(Fixed::threadsInGrid() == 5120 && Fixed::warpsPerBlock() == 32 && Fixed::warpsInGrid() == 160 &&
              Fixed::gridDims().x == 5);
static_assert(BlockTraits<Tiles>::rank == 2 && BlockTraits<BlockDims<4, 3>>::count == 12 &&
              BlockTraits<Tiles>::isStatic);
static_assert(!GridTraits<Tiles>::isStatic && GridTraits<Tiles>::size<1> == -1 &&
              GridTraits<GridDims<2>>::size<2> == 1);

HEDDLE_KERNEL void describeTile(KernelContext& context, Span<long> out) {
  if (context.globalIdx != 6 || context.globalIdy != 8) return;
  const long long all[] = {
      Tiles::gridDim<1>(), Tiles::blockDims().y,   Tiles::threadIdx().x,   Tiles::threadIdx<1>(),
      Tiles::blockIdx().y, Tiles::threadId(),      Tiles::blockId(),       Tiles::threadsPerBlock(),
      Tiles::numBlocks(),  Tiles::threadsInGrid(), Tiles::warpsPerBlock(), Tiles::warpsInGrid(),
      Tiles::warpIdx(),    Tiles::warpGridIdx(),   Tiles::threadGridIdx(), Tiles::laneIdx()};
  std::ranges::copy(all, out.begin());
}

TEST(Grid, GivesEachMemberAndRefusesALaunchThatContradictsIt) {
  std::vector<long> out(16);
  runTask({paddedGrid({8, 9}, {4, 3}), {.subGroupSize = 8}}, describeTile, out);
  EXPECT_THAT(out, ElementsAreArray({3, 3, 2, 2, 2, 10, 5, 12, 6, 72, 2, 12, 1, 11, 70, 2}));
  EXPECT_THAT(refusalOf([&] { runTask({paddedGrid({8, 9}, {4, 1})}, describeTile, out); }),
              mentions({"task 'g.t'", "local size is 1 in y", "assumes 3"}));
  EXPECT_THAT(refusalOf([&] { runTask({paddedGrid({12, 9}, {4, 3})}, describeTile, out); }),
              mentions({"number of groups is 3 in x", "assumes 2"}));
  EXPECT_THAT(refusalOf([&] {
                runTask({paddedGrid({160, 32}, {32, 32}), {.subGroupSize = 64}},
                        [](KernelContext&) { Fixed::assume(); });
              }),
              mentions({"64 lanes", "assumes 32"}));
}

}  // namespace heddle::test::kernels
