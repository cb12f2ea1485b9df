// NVRTC. What it gives as PTX, as a cubin and as LTO IR is one and the same image of Heddle's own.

#pragma once
#pragma GCC system_header

#include <heddle_cuda/api/declare.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#define __RTC(name) nvrtc##name
#define __RTC_CODE(name) NVRTC_##name
#include <heddle_cuda/api/rtc.h>
#undef __RTC
#undef __RTC_CODE

__LINKAGE nvrtcResult nvrtcGetNumSupportedArchs(int*);
__LINKAGE nvrtcResult nvrtcGetSupportedArchs(int*);
__LINKAGE nvrtcResult nvrtcGetPTXSize(nvrtcProgram, size_t*);
__LINKAGE nvrtcResult nvrtcGetPTX(nvrtcProgram, char*);
__LINKAGE nvrtcResult nvrtcGetCUBINSize(nvrtcProgram, size_t*);
__LINKAGE nvrtcResult nvrtcGetCUBIN(nvrtcProgram, char*);
__LINKAGE nvrtcResult nvrtcGetLTOIRSize(nvrtcProgram, size_t*);
__LINKAGE nvrtcResult nvrtcGetLTOIR(nvrtcProgram, char*);
#pragma GCC visibility pop
