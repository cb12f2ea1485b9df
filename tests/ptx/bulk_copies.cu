// Copies seeded boxes of seeded tensors to and from shared memory, and prints a digest of each result.
// bulk_copies.out is what it printed on a GPU, built by `nvcc -std=c++17 -arch=sm_90 bulk_copies.cu -lcuda`.

#include <cuda.h>

#include <algorithm>
#include <functional>

#include "digest.h"

constexpr unsigned tileWords = 4096;

struct Place {
  int at[5];
  unsigned offset;  // In the tile.
  unsigned bytes;
};

// A copy whose bytes were miscounted must not hang a GPU.
__device__ bool waitBriefly(unsigned barrier) {
  unsigned isDone = 0;
  for (int tries = 0; tries < 100000 && isDone == 0; ++tries) {
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(isDone)
                 : "r"(barrier)
                 : "memory");
  }
  return isDone != 0;
}

#define AT1 "[%1, {%2}]"
#define AT2 "[%1, {%2, %3}]"
#define AT3 "[%1, {%2, %3, %4}]"
#define AT4 "[%1, {%2, %3, %4, %5}]"
#define AT5 "[%1, {%2, %3, %4, %5, %6}]"
#define RUN(text)                                                                                                   \
  asm volatile(text ::"r"(sharedAddress(tile) + place.offset), "l"(&map), "r"(place.at[0]), "r"(place.at[1]),       \
               "r"(place.at[2]), "r"(place.at[3]), "r"(place.at[4]), "r"(sharedAddress(&full)), "l"(global),        \
               "r"(place.bytes)                                                                                     \
               : "memory")
#define LOAD(n) \
  case n: RUN("cp.async.bulk.tensor." #n "d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], " AT##n ", [%7];"); break;
#define STORE(n) \
  case 5 + n: RUN("cp.async.bulk.tensor." #n "d.global.shared::cta.tile.bulk_group " AT##n ", [%0];"); break;
#define REDUCE(n, op) \
  case 11 + n: RUN("cp.reduce.async.bulk.tensor.2d.global.shared::cta." op ".bulk_group " AT2 ", [%0];"); break;
#define REDUCE_RUN(n, op) \
  case 19 + n: RUN("cp.reduce.async.bulk.global.shared::cta.bulk_group." op " [%8], [%0], %9;"); break;

#define OPERATORS(each) \
  each(0, "add") each(1, "min") each(2, "max") each(3, "inc") each(4, "dec") each(5, "and") each(6, "or") each(7, "xor")
#define TYPED_OPERATORS(each)                                                                                       \
  each(0, "add.u32") each(1, "add.u64") each(2, "add.f32") each(3, "add.f64") each(4, "add.noftz.f16")              \
  each(5, "add.noftz.bf16") each(6, "min.s32") each(7, "max.u64") each(8, "min.f16") each(9, "max.bf16")            \
  each(10, "inc.u32") each(11, "dec.u32") each(12, "xor.b64") each(13, "and.b32") each(14, "min.s64")

// Actions 1 to 5 load a box of that rank, 6 to 10 store one, and the rest reduce.
__global__ void copy(const __grid_constant__ CUtensorMap map, Place place, int action, uint32_t* global,
                     uint32_t* shared) {
  __shared__ __align__(1024) uint32_t tile[tileWords];
  __shared__ uint64_t full;
  for (unsigned i = 0; i < tileWords; ++i) tile[i] = shared[i];
  asm volatile("mbarrier.init.shared.b64 [%0], 1;\nfence.proxy.async;" ::"r"(sharedAddress(&full)) : "memory");
  if (action <= 5) RUN("mbarrier.arrive.expect_tx.shared.b64 _, [%7], %9;");
  switch (action) {
    LOAD(1) LOAD(2) LOAD(3) LOAD(4) LOAD(5) STORE(1) STORE(2) STORE(3) STORE(4) STORE(5)
    OPERATORS(REDUCE) TYPED_OPERATORS(REDUCE_RUN)
  }
  asm volatile("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;" ::: "memory");
  if (action > 5 || !waitBriefly(sharedAddress(&full))) return;
  for (unsigned i = 0; i < tileWords; ++i) shared[i] = tile[i];
}

struct Tensor {
  CUresult encode(CUtensorMap& map) const {
    return cuTensorMapEncodeTiled(&map, CUtensorMapDataType(type), rank, address, sizes, strides, box, steps,
                                  CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(swizzle),
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, CUtensorMapFloatOOBfill(fill));
  }

  int type = CU_TENSOR_MAP_DATA_TYPE_UINT32, rank = 2, swizzle = 0, fill = 0;
  void* address = nullptr;
  cuuint64_t sizes[5] = {16, 16, 1, 1, 1}, strides[4] = {64, 1024, 1024, 1024};
  cuuint32_t box[5] = {8, 8, 1, 1, 1}, steps[5] = {1, 1, 1, 1, 1};
};

constexpr int elementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

// Small numbers, denormals and floats of like size are common among them.
Words randomWords(Random& random, size_t count) {
  Words words(count);
  for (uint32_t& word : words) {
    constexpr uint32_t masks[] = {~0U, 7, 0x80FF83FF, 0x87FFFFFF, 0xFFFFF000, 0x80008000};
    word = uint32_t(random.next()) & masks[random.next() % 6];
    if (random.next() % 32 == 0) word |= random.next() % 2 == 0 ? 0x7F807C00 : 0x7FF07F80;
  }
  return words;
}

void run(const std::string& label, int action, int rank, int type) {
  Random random(label);
  Tensor tensor;
  Place place{};
  tensor.type = type;
  tensor.rank = rank;
  tensor.swizzle = rank > 1 ? random.between(0, 3) : 0;
  tensor.fill = type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16 && random.next() % 2 == 0;
  const int piece = 16 / elementBytes[type];
  const int widest = tensor.swizzle > 0 ? 1 << tensor.swizzle : 5;
  uint64_t extent = 0;
  place.bytes = elementBytes[type];
  for (int axis = 0; axis < rank; ++axis) {
    const int most = rank > 3 ? 3 : (rank > 2 ? 7 : 20);
    tensor.box[axis] = axis > 0 ? random.between(1, most) : piece * std::min(widest, random.between(1, 2 * widest));
    tensor.steps[axis] = axis > 0 && random.next() % 4 == 0 ? random.between(2, 3) : 1;
    tensor.sizes[axis] = random.between(1, 2 * tensor.box[axis] + 2);
    if (axis > 0) tensor.strides[axis - 1] = (extent + 15) / 16 * 16 + 16 * random.between(0, 1);
    extent = tensor.sizes[axis] * (axis > 0 ? tensor.strides[axis - 1] : elementBytes[type]);
    place.at[axis] = random.between(action <= 5 ? -int(tensor.box[axis]) / 2 : 0, tensor.sizes[axis] * 2 / 3);
    place.bytes *= (tensor.box[axis] + tensor.steps[axis] - 1) / tensor.steps[axis];
  }
  place.at[0] = place.at[0] / piece * piece;
  place.offset = 128 * random.between(0, 1) * random.between(0, 9);
  if (action >= 19) place.bytes = extent = 2048;

  const Words before[] = {randomWords(random, extent / 4 + 8), randomWords(random, tileWords)};
  const DeviceWords global(before[0]), shared(before[1]);
  tensor.address = global.data;
  CUtensorMap map;
  if (tensor.encode(map) != CUDA_SUCCESS) return (void)printf("%s = refused\n", label.c_str());
  copy<<<1, 1>>>(map, place, action, global.data, shared.data);

  std::string name = label + ", type " + std::to_string(type) + ", swizzle " + std::to_string(tensor.swizzle) +
                     ", fill " + std::to_string(tensor.fill) + ", offset " + std::to_string(place.offset);
  for (int axis = 0; axis < rank && action < 19; ++axis) {
    name += ", " + std::to_string(tensor.box[axis]) + "/" + std::to_string(tensor.steps[axis]) + " at " +
            std::to_string(place.at[axis]) + " of " + std::to_string(tensor.sizes[axis]);
  }
  printDigest(name, action <= 5 ? shared.fetch() : global.fetch(), {&before[0], &before[1]});
}

void tryEncoding(const char* name, void* memory, const std::function<void(Tensor&)>& change) {
  Tensor tensor;
  tensor.address = memory;
  change(tensor);
  CUtensorMap map;
  printf("encoding with %s = %d\n", name, int(tensor.encode(map)));
}

int main() {
  for (int i = 0; i < 130; ++i) run("load " + std::to_string(i), 1 + i % 5, 1 + i % 5, i % 13);
  for (int i = 0; i < 65; ++i) run("store " + std::to_string(i), 6 + i % 5, 1 + i % 5, i % 13);
  for (const int type : {2, 3, 4, 6, 7, 8, 9, 10, 11, 12}) run("add " + std::to_string(type), 11, 2, type);
  for (const int type : {2, 3, 4, 5, 6, 9}) run("min or max " + std::to_string(type), 12 + type % 2, 2, type);
  for (int i = 3; i < 8; ++i) run("operator " + std::to_string(i), 11 + i, 2, 2);
  for (int i = 0; i < 15; ++i) run("reduction " + std::to_string(i), 19 + i, 1, 2);

  const DeviceWords memory(Words(1024));
#define TRY(change) tryEncoding(#change, memory.data, [](Tensor& t) { change; })
  TRY(t.rank = 0); TRY(t.rank = 6); TRY(t.type = 16); TRY(t.type = 13); TRY(t.swizzle = 4); TRY(t.fill = 1);
  TRY(t.address = (char*)t.address + 8); TRY(t.address = nullptr); TRY(t.sizes[1] = 0); TRY(t.sizes[0] = 1ULL << 32);
  TRY(t.sizes[0] = (1ULL << 32) + 1); TRY(t.strides[0] = 72); TRY(t.strides[0] = 16); TRY(t.strides[0] = 0);
  TRY(t.strides[0] = 1ULL << 40); TRY(t.box[0] = 6); TRY(t.box[1] = 0); TRY(t.box[1] = 257); TRY(t.box[1] = 256);
  TRY(t.box[0] = t.box[1] = 256); TRY(t.steps[0] = 0); TRY(t.steps[0] = 2); TRY(t.steps[1] = 9);
  TRY((t.swizzle = 1, t.box[0] = 12)); TRY((t.box[0] = 256, t.box[1] = 228)); TRY((t.box[0] = 256, t.box[1] = 229));
}
