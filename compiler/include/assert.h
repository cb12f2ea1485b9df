// libcu++ declares __assert_fail for both sides, which Clang takes only if every declaration does. So in CUDA the C
// library's declaration gets another name, and heddle_cuda/c_library.h has the real one.

#pragma GCC system_header

#ifdef __CUDA__
#define __assert_fail __heddle_host_assert_fail
#include_next <assert.h>
#undef __assert_fail
#else
#include_next <assert.h>
#endif
