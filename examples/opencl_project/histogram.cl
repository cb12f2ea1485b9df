// Counts the values that end in each decimal digit. Each group counts in local memory, and then adds to the totals.
kernel void histogram(global const uint* values, global uint* totals) {
  local uint counts[10];
  const int id = get_local_id(0);
  if (id < 10) counts[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&counts[values[get_global_id(0)] % 10]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 10) totals[id] += counts[id];
}
