// A matrix product with five parameters to tune. A group computes a tile of BM by BN, in steps of BK, and each of its
// work-items TM by TN of that. docs/bench.md has the command.

#define ITEMS (BM / TM * (BN / TN))

kernel __attribute__((reqd_work_group_size(BN / TN, BM / TM, 1)))
void product(global const float* a, global const float* b, global float* c, int n) {
  local float left[BK][BM + 1], right[BK][BN];
  const int x = get_local_id(0), y = get_local_id(1), me = y * (BN / TN) + x;
  const int top = get_group_id(1) * BM, first = get_group_id(0) * BN;
  float sums[TM][TN] = {{0}};
  for (int step = 0; step < n; step += BK) {
    for (int i = me; i < BM * BK; i += ITEMS) left[i % BK][i / BK] = a[(top + i / BK) * n + step + i % BK];
    for (int i = me; i < BK * BN; i += ITEMS) right[i / BN][i % BN] = b[(step + i / BN) * n + first + i % BN];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < BK; ++k)
      for (int i = 0; i < TM; ++i)
        for (int j = 0; j < TN; ++j) sums[i][j] += left[k][y + i * (BM / TM)] * right[k][x + j * (BN / TN)];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < TM; ++i)
    for (int j = 0; j < TN; ++j) c[(top + y + i * (BM / TM)) * n + first + x + j * (BN / TN)] = sums[i][j];
}
