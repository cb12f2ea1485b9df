// The routines of cuBLAS that compute nothing: handles, their settings, and transfers.

#include "libraries/blas.hpp"

namespace heddle::dropin::blas {
namespace {

Status createHandle(cublasHandle_t* handle, const char* name = __builtin_FUNCTION()) {
  return guard(
      [=](Context&) {
        noteVendor(name);
        result(handle) = nullptr;
        *handle = new cublasContext;
      },
      name);
}

template <class Setting>
Status get(cublasHandle_t handle, Setting cublasContext::* setting, Setting* value,
           const char* name = __builtin_FUNCTION()) {
  return guard([=](Context&) { result(value) = cublasContext::of(handle).*setting; }, name);
}

template <class Setting>
Status set(cublasHandle_t handle, Setting cublasContext::* setting, Setting value,
           const char* name = __builtin_FUNCTION()) {
  return guard(
      [=](Context&) {
        cublasContext& own = cublasContext::of(handle);
        if constexpr (std::is_same_v<Setting, cublasPointerMode_t>)
          demand(value <= CUBLAS_POINTER_MODE_DEVICE, badValue, "{} is no pointer mode", static_cast<int>(value));
        own.*setting = value;
      },
      name);
}

/// Each column is a row of the copy.
struct Transfer {
  int rows;
  int columns;
  int elementBytes;
  const void* from;
  int fromStep;
  void* to;
  int toStep;
};

Status transfer(const Transfer& given, std::optional<cudaStream_t> stream, const char* name = __builtin_FUNCTION()) {
  return guard(
      [&](Context& context) {
        demand(
            given.rows >= 0 && given.columns >= 0 && given.elementBytes > 0 && given.fromStep > 0 && given.toStep > 0,
            badValue, "a size is negative, or a stride is not positive");
        const auto bytes = static_cast<std::size_t>(given.elementBytes);
        std::size_t width = bytes * given.rows;
        std::size_t height = given.columns;
        std::size_t fromPitch = bytes * given.fromStep;
        std::size_t toPitch = bytes * given.toStep;
        if (height == 1 || (fromPitch == width && toPitch == width))
          fromPitch = toPitch = width *= std::exchange(height, 1);
        const CopyWork work{{.srcPtr = {const_cast<void*>(given.from), fromPitch, width, height},
                             .dstPtr = {given.to, toPitch, width, height},
                             .extent = {width, height, 1},
                             .kind = cudaMemcpyDefault}};
        try {
          submit(context, stream.value_or(nullptr), work, stream.has_value());
        } catch (CallFailure& failure) {
          failure.code = cudaErrorMapBufferObjectFailed;
          throw;
        }
      },
      name);
}

}  // namespace
}  // namespace heddle::dropin::blas

using namespace heddle::dropin;

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) { return blas::createHandle(handle); }
cublasStatus_t hipblasCreate(cublasHandle_t* handle) { return blas::createHandle(handle); }

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return blas::guard([=](Context& context) {
    delete &cublasContext::of(handle);
    synchronizeDevice(context, Context::currentDevice());
  });
}

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  return blas::guard([=](Context&) { result(version) = CUBLAS_VERSION; });
}

#define HEDDLE_SETTING(Name, Type, member)                             \
  cublasStatus_t cublasSet##Name(cublasHandle_t handle, Type value) {  \
    return blas::set(handle, &cublasContext::member, value);           \
  }                                                                    \
  cublasStatus_t cublasGet##Name(cublasHandle_t handle, Type* value) { \
    return blas::get(handle, &cublasContext::member, value);           \
  }
HEDDLE_SETTING(Stream, cudaStream_t, stream)
HEDDLE_SETTING(PointerMode, cublasPointerMode_t, pointerMode)
HEDDLE_SETTING(AtomicsMode, cublasAtomicsMode_t, atomicsMode)
HEDDLE_SETTING(MathMode, cublasMath_t, mathMode)
#undef HEDDLE_SETTING

// These two affect only a GPU's speed.
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* /*workspace*/, size_t /*bytes*/) {
  return blas::guard([=](Context&) { cublasContext::of(handle); });
}
cublasStatus_t cublasSetSmCountTarget(cublasHandle_t handle, int /*count*/) {
  return blas::guard([=](Context&) { cublasContext::of(handle); });
}

#define HEDDLE_TRANSFERS(Way)                                                                                \
  cublasStatus_t cublas##Way##Vector(int n, int bytes, const void* x, int incx, void* y, int incy) {         \
    return blas::transfer({1, n, bytes, x, incx, y, incy}, std::nullopt);                                    \
  }                                                                                                          \
  cublasStatus_t cublas##Way##VectorAsync(int n, int bytes, const void* x, int incx, void* y, int incy,      \
                                          cudaStream_t stream) {                                             \
    return blas::transfer({1, n, bytes, x, incx, y, incy}, stream);                                          \
  }                                                                                                          \
  cublasStatus_t cublas##Way##Matrix(int m, int n, int bytes, const void* a, int lda, void* b, int ldb) {    \
    return blas::transfer({m, n, bytes, a, lda, b, ldb}, std::nullopt);                                      \
  }                                                                                                          \
  cublasStatus_t cublas##Way##MatrixAsync(int m, int n, int bytes, const void* a, int lda, void* b, int ldb, \
                                          cudaStream_t stream) {                                             \
    return blas::transfer({m, n, bytes, a, lda, b, ldb}, stream);                                            \
  }
HEDDLE_TRANSFERS(Set)
HEDDLE_TRANSFERS(Get)
#undef HEDDLE_TRANSFERS

const char* cublasGetStatusName(cublasStatus_t status) { return statusName(Library::Blas, status, false); }
const char* cublasGetStatusString(cublasStatus_t status) { return statusName(Library::Blas, status, false); }
const char* hipblasStatusToString(int status) { return statusName(Library::Blas, status, true); }
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
