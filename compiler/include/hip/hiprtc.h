// hiprtc. What it gives as a code object is an image of Heddle's own.

#pragma once
#pragma GCC system_header

#include <heddle_cuda/api/declare.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#define __RTC(name) hiprtc##name
#define __RTC_CODE(name) HIPRTC_##name
#include <heddle_cuda/api/rtc.h>
#undef __RTC
#undef __RTC_CODE

__LINKAGE hiprtcResult hiprtcGetCodeSize(hiprtcProgram, size_t*);
__LINKAGE hiprtcResult hiprtcGetCode(hiprtcProgram, char*);
#pragma GCC visibility pop
