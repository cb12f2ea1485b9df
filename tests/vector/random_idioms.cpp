#include "vector/random_idioms.hpp"

#include <fmt/format.h>

#include <array>

#include "vector/pattern_writer.hpp"

namespace heddle::test {
namespace {

constexpr const char* idiomHelpers = R"(typedef unsigned uint;
struct Views { const uint* from; uint* to; };
struct Triple { uint words[3]; };
__device__ void fetch(uint2* to, const uint* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" :: "r"(uint(__cvta_generic_to_shared(to))), "l"(from));
}
__device__ void commit() { asm volatile("cp.async.commit_group;"); }
template <int Spared> __device__ void await() { asm volatile("cp.async.wait_group %0;" :: "n"(Spared)); }
__device__ uint descend(uint a, uint depth) { return depth == 0 ? a : descend(a * 3, depth - 1) ^ descend(a, depth / 2) + 1; }
)";

constexpr const char* idiomOpening = R"(
  __shared__ uint A[L], C[4];
  const uint me = threadIdx.x, lane = me % 32, group = blockIdx.x, id = group * L + me;
  const uint live = L - (me - lane) >= 32 ? ~0u : (1u << L % 32) - 1;
  uint v0 = in[id % 1024], v1 = id, v2 = in[group % 1024], v3 = 7;
)";

class IdiomWriter : public PatternWriter {
 public:
  explicit IdiomWriter(std::uint64_t seed) : PatternWriter(seed * 0x9E3779B97F4A7C15) {}

  std::string body() {
    std::string text = below(8) != 0 ? "A[me] = me; if (me < 4) C[me] = 0; __syncthreads();\n" : "";
    for (unsigned count = 1 + below(3); count > 0; --count) text += meetings(0);
    if (below(6) == 0) text += expand("if ($c) return;\n", 0);
    return text + statement(0) + "out[7 * N + id] = v0 + 3 * v1 + 5 * v2 + 7 * v3;\n}\n";
  }

 private:
  std::string uniform() override { return pick({"group", "in[group % 64]", "in[3]", "2u"}); }
  std::string index() override { return pick({"me", "lane", "id", "(me / 32)", "(id ^ 5)", "(N - id)"}); }

  std::string ownPlace() override {
    return pick({"out[id]", "out[id]", "views.to[id]", "table[1][id]", "out[2 * N + 2 * (N - 1 - id) + (v0 & 1)]"});
  }

  std::string condition(unsigned depth) override {
    return expand(pick({"($e & 1)", "($e & 7) < 3", "lane < $n", "lane == 0", "me < 32", "me == $n", "($u & 2)",
                        "(lane & 16)", "($e & 63) == 0"}),
                  depth + 1);
  }

  std::string expression(unsigned depth) override {
    Patterns patterns{"$v", "$v", "$v", "$u", "$l", "in[$l % 1024]", "$o"};
    if (depth < 3 && below(3) == 0) patterns = {"($e + $e)", "($e * 33 ^ $e)", "($c ? $e : $e)", "in[$e % 1024]"};
    if (depth < 3 && below(16) == 0) {
      patterns = {"views.from[$e % 1024]", "table[0][$e % 1024]", "part[$e % 700]",
                  "part[$l % 701]",        "descend($e, $v % 4)", "sums[40 + ($l & 3)]"};
    }
    return expand(pick(patterns), depth);
  }

  std::string effect() {
    const std::string word = pick({"sums[20]", "sums[20 + ($v & 7)]", "out[5 * N + group]", "out[6 * N + id]", "C[2]"});
    const std::string seed = pick({"*at", "*at", "atomicAdd(at, 0)", "0"});
    return pick({"atomicAdd(&sums[$e & 3], $e);", "atomicMax(&sums[4 + ($e & 3)], $e);",
                 "atomicMin(&sums[$e & 7], $e);", "$v += atomicAdd(&sums[9], 1);",
                 "$v = atomicExch(&sums[10 + ($e & 1)], $e);", "atomicAdd((float*)&sums[12], ($e & 999) * 0.37f);",
                 "$v += atomicAdd(&C[$e & 1], 1);", "atomicOr(&C[0], $e);", "sums[14] = 1;",
                 "if (id % 97 == 5) printf(\"%u\\n\", $e);", "if (in[id % 1024] == 1) printf(\"never\");",
                 "{ uint t = $e, *at = &" + word + ", seen = " + seed +
                     ", old; do { old = seen; seen = atomicCAS(at, old, old * 3 + t); } while (seen != old); }",
                 ("{ uint t = $e; while (atomicCAS(&sums[15], 0, 1)) {} __threadfence(); sums[16] = sums[16] * 3 + t; "
                  "__threadfence(); atomicExch(&sums[15], 0); }")});
  }

  std::string statement(unsigned depth) override {
    Patterns patterns{"$v += $e;",
                      "$o = $e;",
                      "$o += $e;",
                      "{ unsigned char p[5] = {1, 2, 3, 4, 5}; p[$e % 5] = $e; $v += p[$e % 5]; }",
                      "{ uint p[3]; p[0] = p[1] = 1; p[$e % 3] = $e; $v += p[$e % 2]; }",
                      "((uint2*)out)[N + (N - 1 - id)] = make_uint2($e, $e);",
                      "{ Triple t = ((const Triple*)in)[$e % 300]; $v += t.words[$e % 3]; }"};
    if (below(2) == 0) patterns = {effect()};
    if (depth < 2 && below(3) == 0)
      patterns = {"if ($c) {\n$s}", "if ($c) {\n$s} else {\n$s}", "for (uint $i = $e & 3; $i > 0; --$i) ${$s}"};
    return expand(pick(patterns), depth) + "\n";
  }

  /// One thread writes, and its partner reads.
  std::string exchange() {
    const std::string distance = pick({"1", "1", "8", "16", "32"});
    const auto barrier = [&] {
      return below(12) == 0 ? pick({"", "__syncwarp(live & (0xFFFFu << (lane & 16)));", "__threadfence();"})
                            : pick({"__syncthreads();", "__syncwarp(live);"});
    };
    const std::string array = pick({"A", "A", "(out + N + group * L)"});
    std::string text = array + "[me] = $e; " + barrier();
    text += " $v += " + array + "[(me ^ " + distance + ") < L ? me ^ " + distance + " : me];\n";
    return text + barrier();
  }

  std::string warpOperation() {
    const std::string joining = "{ bool joins = $c; uint mask = __ballot_sync(live, joins), t = $e; if (joins) {\n";
    return pick({"$v += __shfl_sync(live, $e, 0);", "$v += __ballot_sync(live, $c);",
                 "for (int o = 8; o > 0; o /= 2) v0 += __shfl_xor_sync(live & (0xFFFFu << (lane & 16)), v0, o, 16);",
                 joining + "$v += __shfl_sync(mask, t, __ffs(mask) - 1);\n$s} }",
                 joining + "$s$v += __reduce_add_sync(mask, t); } }",
                 joining + "$v += __match_any_sync(mask, t & 3); __syncwarp(mask); } }",
                 joining + "if (lane == __ffs(mask) - 1) t = atomicAdd(&sums[9], __popc(mask));\n"
                           "$v += __shfl_sync(mask, t, __ffs(mask) - 1); } }",
                 "if ($c) $v += __activemask();",
                 "{ uint t = $e; if ($c) v1 += __shfl_sync(live, t, 0); else v2 += __shfl_sync(live, t, 1); }",
                 "for (uint left = $e & 3; __any_sync(live, left); left -= left > 0) { if (left) {\n$s} }"});
  }

  /// Two stages of asynchronous copies, which other threads then read.
  std::string pipeline() {
    const auto mostly = [&](const std::string& right, const std::string& wrong) {
      return below(10) == 0 ? wrong : right;
    };
    const auto fetch = [&](const std::string& stage) {
      return "fetch(&S[" + stage + "][me], " + mostly("in + 2 * ($e % 512)", "out + 2 * id") + "); commit();\n";
    };
    std::string text = "{ __shared__ uint2 S[2][L];\n" + fetch("0");
    text += "for (uint s = 0; s < 3; ++s) { " + fetch("(s + 1) % 2");
    text += mostly("await<1>();", "await<2>();");
    text += mostly("__syncthreads();", "__syncwarp(live);");
    text += "\n$v += S[s % 2][" + pick({"me", "me ^ 1", "L - 1 - me"}) + "].y; ";
    text += mostly("__syncthreads();", "");
    return text + "}\n" + mostly("await<0>(); __syncthreads();", "") + "}";
  }

  /// The last block to end reads what each has left.
  std::string lastBlock() {
    const auto fence = [&] { return below(6) == 0 ? pick({"", "__threadfence_block();"}) : "__threadfence();"; };
    std::string text = "if (me == 0) out[4 * N + group] = $e; " + pick({fence() + " __syncthreads();", ""});
    text += "\nif (me == 0) { " + pick({fence(), "__threadfence();"});
    text += " C[3] = atomicInc(&sums[17], N / L - 1) == N / L - 1; " + fence() + " }\n__syncthreads();\n";
    return text + "if (C[3]) for (uint g = me; g < N / L; g += L) $v += out[4 * N + g];\n__syncthreads();";
  }

  std::string meetings(unsigned depth) override {
    Patterns patterns{"$s", exchange(), warpOperation(), warpOperation()};
    if (depth == 0 && below(12) == 0) patterns = {lastBlock()};
    if (depth == 0 && below(12) == 0) patterns = {pipeline()};
    if (depth < 1 && below(4) == 0) patterns = {"if ($u & 1) {\n$m}", "for (uint $i = 0; $i < 2; ++$i) ${$m$m}"};
    return expand(pick(patterns), depth) + "\n";
  }
};

}  // namespace

std::string RandomIdioms::prelude() { return idiomHelpers; }

RandomIdioms::RandomIdioms(std::uint64_t seed) : name(fmt::format("k{}", seed)) {
  // The longest grid has enough groups for eight workers to be paced.
  constexpr std::array<std::pair<unsigned, unsigned>, 7> shapes{
      {{64, 9}, {128, 5}, {32, 24}, {96, 8}, {48, 12}, {256, 3}, {32, 300}}};
  IdiomWriter writer(seed);
  std::tie(block, grid) = shapes[writer.below(shapes.size())];
  source = fmt::format(
      "__global__ void {}(const uint* in, const uint* part, uint* out, uint* sums, Views views, uint* const* table) "
      "{{\n  constexpr uint L = {}, N = {};{}{}",
      name, block, threads(), idiomOpening, writer.body());
}

}  // namespace heddle::test
