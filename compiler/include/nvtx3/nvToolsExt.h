// NVTX and ROCTX mark ranges for a profiler. Here they do nothing.

#pragma once
#pragma GCC system_header

#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE, NVTX_MESSAGE_TYPE_REGISTERED };
enum {
  NVTX_PAYLOAD_UNKNOWN,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
  NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32,
  NVTX_PAYLOAD_TYPE_INT32,
  NVTX_PAYLOAD_TYPE_FLOAT
};

typedef uint64_t nvtxRangeId_t, roctx_range_id_t;
typedef struct nvtxDomainRegistration_st* nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st* nvtxStringHandle_t;

typedef struct {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
    uint32_t uiValue;
    int32_t iValue;
    float fValue;
  } payload;
  int32_t messageType;
  union {
    const char* ascii;
    const void* unicode;
    nvtxStringHandle_t registered;
  } message;
} nvtxEventAttributes_t;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define __IGNORED(Result, name, ...) \
  static inline Result name(__VA_ARGS__) { return (Result)0; }
__IGNORED(void, nvtxInitialize, const void* reserved)
__IGNORED(void, nvtxMarkA, const char* text)
__IGNORED(void, nvtxMarkEx, const nvtxEventAttributes_t* event)
__IGNORED(int, nvtxRangePushA, const char* text)
__IGNORED(int, nvtxRangePushEx, const nvtxEventAttributes_t* event)
__IGNORED(int, nvtxRangePop, void)
__IGNORED(nvtxRangeId_t, nvtxRangeStartA, const char* text)
__IGNORED(nvtxRangeId_t, nvtxRangeStartEx, const nvtxEventAttributes_t* event)
__IGNORED(void, nvtxRangeEnd, nvtxRangeId_t range)
__IGNORED(void, nvtxNameCategoryA, uint32_t category, const char* text)
__IGNORED(void, nvtxNameOsThreadA, uint32_t thread, const char* text)
__IGNORED(void, nvtxNameCudaDeviceA, int device, const char* text)
__IGNORED(void, nvtxNameCudaStreamA, const void* stream, const char* text)
__IGNORED(void, nvtxNameCudaEventA, const void* event, const char* text)
__IGNORED(nvtxDomainHandle_t, nvtxDomainCreateA, const char* text)
__IGNORED(void, nvtxDomainDestroy, nvtxDomainHandle_t domain)
__IGNORED(nvtxStringHandle_t, nvtxDomainRegisterStringA, nvtxDomainHandle_t domain, const char* text)
__IGNORED(void, nvtxDomainMarkEx, nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event)
__IGNORED(int, nvtxDomainRangePushEx, nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event)
__IGNORED(int, nvtxDomainRangePop, nvtxDomainHandle_t domain)
__IGNORED(nvtxRangeId_t, nvtxDomainRangeStartEx, nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event)
__IGNORED(void, nvtxDomainRangeEnd, nvtxDomainHandle_t domain, nvtxRangeId_t range)
__IGNORED(void, roctxMarkA, const char* text)
__IGNORED(int, roctxRangePushA, const char* text)
__IGNORED(int, roctxRangePop, void)
__IGNORED(roctx_range_id_t, roctxRangeStartA, const char* text)
__IGNORED(void, roctxRangeStop, roctx_range_id_t range)
#undef __IGNORED
#pragma GCC diagnostic pop

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxDomainRegisterString nvtxDomainRegisterStringA
#define roctxMark roctxMarkA
#define roctxRangePush roctxRangePushA
#define roctxRangeStart roctxRangeStartA

#ifdef __cplusplus
namespace nvtx3 {
struct scoped_range {
  template <class... Attributes>
  explicit scoped_range(const Attributes&...) {}
};
template <class... Attributes>
void mark(const Attributes&...) {}
}  // namespace nvtx3
#define NVTX3_FUNC_RANGE() (void)0
#endif
