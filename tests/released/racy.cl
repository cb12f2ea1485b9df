kernel void racy(global int* out) {
  *out = get_global_id(0);
}
