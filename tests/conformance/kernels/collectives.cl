#include "common.h"

KERNEL(sub_group_folds) {
  OUT(0) = sub_group_reduce_add(ints[G] >> 8);
  OUT(1) = sub_group_scan_exclusive_max(ints[G]);
  OUT(2) = sub_group_broadcast(G, 3) + sub_group_any(L == 5) + 2 * sub_group_all(L < 40);
  REAL(0) = sub_group_scan_inclusive_add(floats[G]);
}

KERNEL(group_folds) {
  OUT(0) = work_group_reduce_min(ints[G]);
  OUT(1) = work_group_scan_exclusive_add(ints[G] >> 8) + work_group_broadcast(G, 9);
  REAL(0) = work_group_scan_inclusive_add(floats[G]);
}
