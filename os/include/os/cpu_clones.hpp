#pragma once

/// Compiles a function once for each width of x86's vectors. GCC exports such a function unless it is local to its
/// file.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define HEDDLE_FOR_EACH_CPU __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HEDDLE_FOR_EACH_CPU
#endif
