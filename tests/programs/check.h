#pragma once

#include <stdio.h>
#include <stdlib.h>

#ifdef __HIPCC__
#define ERROR_TEXT hipGetErrorString
#else
#define ERROR_TEXT cudaGetErrorString
#endif

#define CHECK(call)                                                           \
  do {                                                                        \
    auto status = (call);                                                     \
    if (status != 0) {                                                        \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, ERROR_TEXT(status)); \
      exit(EXIT_FAILURE);                                                     \
    }                                                                         \
  } while (0)
