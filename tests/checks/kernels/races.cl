#include "common.h"

KERNEL(local_flag_leaves_global_unordered) {
  out[G] = in[G];  // error: race
  barrier(CLK_LOCAL_MEM_FENCE);
  blank[G] = out[G ^ 1];
}

KERNEL(global_flag_leaves_local_unordered) {
  local int s[64];
  s[L] = in[G];  // error: race
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[G] = s[L ^ 1];
}

KERNEL(both_flags) {
  local int s[64];
  s[L] = out[G] = in[G];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  blank[G] = s[L ^ 1] + out[G ^ 1];
}

KERNEL(overwritten_while_read) {
  local int s[64];
  int sum = 0;
  for (int round = 0; round < 3; ++round) {
    s[L] = in[G] + round;  // error: race
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += s[63 - L];
  }
  out[G] = sum;
}

KERNEL(right_under_this_schedule) {
  local int s[64];
  s[L] = in[G];
  out[G] = L > 0 ? s[L - 1] : 0;  // error: race
}

KERNEL(second_reader_is_remembered) {
  int seen = out[B * 64];  // error: race
  barrier(CLK_LOCAL_MEM_FENCE);
  if (L == 0) out[B * 64] = seen + 1;
}

KERNEL(early_group_only_reads) {
  int seen = out[0];  // error: race
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (G == 127) out[0] = seen + 1;
}

KERNEL(neighbouring_bytes) {
  ((global uchar*)out)[G] = L;
  ((global ushort*)blank)[G] = ((global uchar*)out)[G];
}

KERNEL(one_byte_of_a_word) {
  if (G == 0) out[0] = 0x01020304;
  if (G == 70) ((global uchar*)out)[3] = 9;  // error: race
}

KERNEL(lanes_of_one_vector) {
  global int4* v = (global int4*)out + G / 4;
  if (G % 4 == 0) v->x = v->x + 1;
  if (G % 4 == 1) v->y = 2;
  if (G % 4 == 2) v->zw = v->wz;
}

KERNEL(vector_over_a_neighbour) {
  vstore2((int2)(G, G), 0, out + G);  // error: race
}

KERNEL(same_value_then_read) {
  local int n;
  n = zero + 5;  // warning: race
  out[G] = n;
}

KERNEL(same_value_hides_a_read) {
  if (G == 0) blank[0] = out[0];
  out[0] = 1;  // error: race
}

KERNEL(same_last_value) {
  if (G == 0) out[0] = 7;
  out[0] = 1;  // error: race
}

KERNEL(counter_cleared_without_barrier) {
  volatile local int count;
  if (L == 0) count = 0;  // error: race
  atomic_inc(&count);
}

KERNEL(total_read_too_soon) {
  atomic_add(out, in[G]);
  if (G == 127) blank[0] = out[0];  // error: race
}

KERNEL(swap_loop_that_rereads) {
  volatile global float* total = (volatile global float*)out;
  union { uint bits; float value; } seen, next;
  do {
    seen.value = *total;  // warning: race
    next.value = seen.value + in[G];
  } while (atomic_cmpxchg((volatile global uint*)total, seen.bits, next.bits) != seen.bits);
}

KERNEL(seed_that_is_also_kept) {
  int seen = out[0], guess;  // error: race
  blank[G] = seen;
  do {
    guess = seen;
    seen = atomic_cmpxchg(out, guess, guess + 1);
  } while (seen != guess);
}

KERNEL(last_group_with_local_barriers) {
  local int isLast;
  blank[G] = in[G];
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (L == 0) isLast = atomic_inc(out) == 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!isLast) return;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  out[1 + L] = blank[L] + blank[127 - L];
}

KERNEL(fence_of_the_wrong_memory) {
  if (L != 0) return;
  blank[B] = 1;  // error: race
  mem_fence(CLK_LOCAL_MEM_FENCE);
  if (atomic_inc(out) == 0) return;
  mem_fence(CLK_LOCAL_MEM_FENCE);
  out[1] = blank[0];
}

KERNEL(sub_group_barrier_with_flags) {
  local int s[64];
  s[L] = in[G];
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[G] = s[L ^ 1];  // error: race
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  blank[G] = out[G ^ 1];
}

KERNEL(reduction_orders_nothing) {
  local int s[64];
  s[L] = in[G];  // error: race
  int sum = work_group_reduce_add(L);
  out[G] = s[L ^ 1] + sum;
}

KERNEL(copies_double_buffered) {
  local int s[2][64];
  event_t next = async_work_group_copy(s[0], in, 64, 0);
  int sum = 0;
  for (int tile = 0; tile < 4; ++tile) {
    event_t present = next;
    if (tile < 3) next = async_work_group_copy(s[~tile & 1], in + 64 * (tile + 1), 64, 0);
    wait_group_events(1, &present);
    sum += s[tile & 1][63 - L];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  s[0][L] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  next = async_work_group_copy(out + 64 * B, s[0], 64, 0);
  wait_group_events(1, &next);
  s[0][L] = out[G ^ 1];
}

KERNEL(copy_read_before_its_wait) {
  local int s[64];
  event_t copied = async_work_group_copy(s, in, 64, 0);
  out[G] = s[L];  // error: race
  wait_group_events(1, &copied);
}

KERNEL(barrier_is_no_wait) {
  local int s[64];
  event_t copied = async_work_group_copy(s, in, 64, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[G] = s[L];  // error: race
  wait_group_events(1, &copied);
}

KERNEL(wait_for_the_other_copy) {
  local int s[64], t[64];
  event_t first = async_work_group_copy(s, in, 64, 0), second = async_work_group_copy(t, in, 64, 0);
  wait_group_events(1, &first);
  out[G] = s[L];
  blank[G] = t[L];  // error: race
  wait_group_events(1, &second);
}

KERNEL(copy_of_what_is_being_written) {
  local int s[64];
  s[L] = in[G];  // error: race
  event_t copied = async_work_group_copy(out + 64 * B, s, 64, 0);
  wait_group_events(1, &copied);
}

KERNEL(accepted_by_comment) {
  out[0] = G;  // Any winner will do. heddle: allow(race)
}
