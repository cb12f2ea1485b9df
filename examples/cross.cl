// The cross product of each pair of vectors in the plane. docs/guides/compare-with-a-gpu.md compares it.
kernel void cross2d(global const float2* p, global const float2* q, global float* area) {
  const int i = get_global_id(0);
  area[i] = p[i].x * q[i].y - p[i].y * q[i].x;
}
