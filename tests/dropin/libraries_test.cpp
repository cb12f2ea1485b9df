// The libraries under AMD's names, and their failures. tests/programs/ compares their results with a GPU's.

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

CommandResult buildAndRun(const std::string& file, const std::string& source,
                          const std::string& options = "--check --skip leak") {
  writeScratch(file, source);
  const CommandResult built = shell("heddle cc " + file + " -o app");
  EXPECT_EQ(built.status, 0) << built.err;
  return shell("heddle exec " + options + " -- ./app");
}

TEST(Libraries, TakeAmdsNamesAndNumbers) {
  const CommandResult result = buildAndRun("app.hip", R"(#include <hipblas/hipblas.h>
    #include <hipfft/hipfft.h>
    #include <hiprand/hiprand.h>
    int main() {
      float *a, *c, one = 1, zero = 0;
      hipMallocManaged(&a, 16); hipMallocManaged(&c, 32);
      for (int i = 0; i < 4; ++i) a[i] = i + 1;
      hipblasHandle_t handle; hipblasCreate(&handle);
      hipblasGemmEx(handle, HIPBLAS_OP_T, HIPBLAS_OP_N, 2, 2, 2, &one, a, HIPBLAS_R_32F, 2, a, HIPBLAS_R_32F, 2, &zero, c, HIPBLAS_R_32F, 2, HIPBLAS_R_32F, HIPBLAS_GEMM_DEFAULT);
      hipblasStrmv_64(handle, HIPBLAS_FILL_MODE_UPPER, HIPBLAS_OP_N, HIPBLAS_DIAG_UNIT, 2, a, 2, c, 1);
      hipDeviceSynchronize();
      printf("%g %g %g %g\n", c[0], c[1], c[2], c[3]);
      hipfftHandle plan = nullptr; hipfftPlan1d(&plan, 4, HIPFFT_R2C, 1);
      hipfftExecR2C(plan, a, (hipfftComplex*)c);
      hipDeviceSynchronize();
      printf("%g %g %g\n", c[0], c[2], c[3]);
      hiprandGenerator_t generator; hiprandCreateGenerator(&generator, HIPRAND_RNG_PSEUDO_DEFAULT);
      printf("%d\n", hiprandGenerateNormal(generator, c, 3, 0, 1) == HIPRAND_STATUS_LENGTH_NOT_MULTIPLE);
      puts(hipblasStatusToString(hipblasSgemv(handle, HIPBLAS_OP_N, 2, 2, &one, a, 1, a, 1, &zero, c, 1)));
    })");
  EXPECT_EQ(result.out, "38 11 11 25\n10 -2 2\n1\nHIPBLAS_STATUS_INVALID_VALUE\n");
  EXPECT_THAT(
      result.err,
      mentions(
          {"app.hip:19: error: hipblasSgemv returns HIPBLAS_STATUS_INVALID_VALUE: the leading dimension of its A is 1",
           "2 errors"}));
}

/// The statuses are those of CUDA 13's libraries on an H200.
TEST(SlowLibraries, RefuseNumbersThatAreNoEnumerators) {
  const CommandResult result = buildAndRun("app.cu", R"(#include <cublas_v2.h>
    #include <cublasLt.h>
    #include <cufft.h>
    #include <cusparse.h>
    void show(int status) { printf("%d ", status); }
    int main() {
      float *a, one = 1, zero = 0; int* at; size_t bytes;
      cudaMallocManaged(&a, 64); cudaMemset(a, 0, 64); cudaMallocManaged(&at, 32);
      cublasHandle_t blas; cublasCreate(&blas);
      show(cublasSgemm(blas, cublasOperation_t(111), CUBLAS_OP_N, 2, 2, 2, &one, a, 2, a, 2, &zero, a + 4, 2));
      show(cublasStrmv(blas, cublasFillMode_t(121), CUBLAS_OP_N, CUBLAS_DIAG_UNIT, 2, a, 2, a + 4, 1));
      show(cublasSetPointerMode(blas, cublasPointerMode_t(7)));
      cufftHandle plan; int n = 4;
      show(cufftPlanMany(&plan, 1, &n, &n, 0, 4, &n, 1, 4, CUFFT_C2C, 1));
      cublasLtHandle_t lt; cublasLtCreate(&lt);
      cublasLtMatrixLayout_t layout; cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 2, 2, 2);
      const auto product = [&](cublasLtMatmulDescAttributes_t attribute, int value) {
        cublasLtMatmulDesc_t how; cublasLtMatmulDescCreate(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F);
        cublasLtMatmulDescSetAttribute(how, attribute, &value, 4);
        show(cublasLtMatmul(lt, how, &one, a, layout, a, layout, &zero, a + 4, layout, a + 4, layout, 0, 0, 0, 0));
      };
      for (int epilogue : {64, 8, 0}) product(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
      product(CUBLASLT_MATMUL_DESC_FILL_MODE, CUBLAS_FILL_MODE_LOWER);
      cudaDeviceSynchronize();
      cusparseHandle_t sparse; cusparseCreate(&sparse);
      cusparseSpMatDescr_t matrix; cusparseDnMatDescr_t dense; cusparseDnVecDescr_t x, y;
      const auto index = CUSPARSE_INDEX_32I;
      for (int i = 0; i < 7; ++i) at[i] = i < 3 ? i : i % 2;
      show(cusparseCreateCsr(&matrix, 2, 2, 4, at, at + 3, a, index, index, cusparseIndexBase_t(2), CUDA_R_32F));
      show(cusparseCreateDnMat(&dense, 2, 2, 2, a, CUDA_R_32F, cusparseOrder_t(0)));
      cusparseCreateCsr(&matrix, 2, 2, 4, at, at + 3, a, index, index, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
      cusparseCreateDnVec(&x, 2, a, CUDA_R_32F); cusparseCreateDnVec(&y, 2, a + 4, CUDA_R_32F);
      const auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE; const auto way = CUSPARSE_SPMV_ALG_DEFAULT;
      show(cusparseSpMV_bufferSize(sparse, cusparseOperation_t(9), &one, matrix, x, &zero, y, CUDA_R_32F, way, &bytes));
      show(cusparseSpMV_bufferSize(sparse, plain, &one, matrix, x, &zero, y, CUDA_R_32F, way, nullptr));
      cusparseSpMV(sparse, plain, &one, matrix, x, &zero, y, CUDA_R_32F, way, nullptr);
    })");
  EXPECT_EQ(result.out, "7 7 7 4 7 7 0 15 3 3 3 3 ");
  EXPECT_THAT(result.err, mentions({"offset 2 of a sparse matrix is 2"}));
}

TEST(SlowLibraries, ReportEachBadOperandAtItsCall) {
  const CommandResult result = buildAndRun("app.cu", R"(#include <cublas_v2.h>
    int main() {
      float *x, *gone, onHost[4] = {}, two = 2;
      cudaMalloc(&x, 16); cudaMemset(x, 0, 16); cudaMalloc(&gone, 16); cudaFree(gone);
      cublasHandle_t handle; cublasCreate(&handle);
      printf("%d", cublasSscal(handle, 4, &two, onHost, 1));
      printf(" %d", cublasSscal(handle, 4, &two, gone, 1));
      printf(" %d", cublasSscal(handle, 4, x, x, 1));
      printf(" %d", cublasSaxpy(handle, 3, &two, x, -2, x, 1));
      cublasDestroy(handle);
      printf(" %d", cublasSscal(handle, 4, &two, x, 1));
    })");
  EXPECT_EQ(result.out, "13 13 7 13 1");
  EXPECT_THAT(
      result.err,
      mentions({"app.cu:6: error: cublasSscal returns CUBLAS_STATUS_EXECUTION_FAILED: its x is no device memory",
                "app.cu:7: error: x of cublasSscal is freed memory", "its alpha is device memory",
                "app.cu:9: error: x of cublasSaxpy, which is 3 elements, -2 apart, reaches 20 bytes",
                "CUBLAS_STATUS_NOT_INITIALIZED"}));
}

TEST(SlowLibraries, ReportWhatWouldGoWrongOnlyOnAGpu) {
  const CommandResult result = buildAndRun("app.cu", R"(#include <cublasLt.h>
    int main() {
      float *x, *y, *fresh, one = 1;
      cudaMallocManaged(&x, 16); cudaMallocManaged(&y, 16); cudaMalloc(&fresh, 16);
      x[0] = x[1] = x[3] = y[0] = 1, y[1] = INFINITY;
      cublasHandle_t handle; cublasCreate(&handle);
      cublasStrmv(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, 2, x, 2, y, 1);
      cudaDeviceSynchronize(); printf("%g %g", y[0], y[1]);
      cublasScopy(handle, 4, fresh, 1, y, 1);
      cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, x, 2, y, 2, &one, x, 2);
      cublasLtHandle_t lt; cublasLtCreate(&lt);
      cublasLtMatrixLayout_t layout; cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 2, 2, 2);
      cublasLtMatmulDesc_t fits, unfit;
      cublasLtMatmulDescCreate(&fits, CUBLAS_COMPUTE_32F, CUDA_R_32F); cublasLtMatmulDescCreate(&unfit, CUBLAS_COMPUTE_32F, CUDA_R_16F);
      cublasLtMatmul(lt, unfit, &one, x, layout, x, layout, &one, y, layout, y, layout, nullptr, nullptr, 0, 0);
      cublasLtMatmul(lt, fits, &one, x, layout, x, layout, &one, y, layout, y, layout, nullptr, fresh, 1024, 0);
      for (int i = 0; i < 2; ++i) cublasLtMatrixLayoutDestroy(layout);
    })");
  EXPECT_EQ(result.out, "1 inf");
  EXPECT_THAT(result.err,
              mentions({"app.cu:9: warning: cublasScopy copies an unwritten",
                        "app.cu:10: error: data race inside a matrix product", "its scale type does not fit",
                        "app.cu:16: error: workspace of cublasLtMatmul", "is destroyed"}));
}

TEST(SlowLibraries, RunInAGraphAndGiveTheSameBitsOnAnyThreads) {
  const std::string source = R"(#include <cublas_v2.h>
    #include <curand.h>
    int main() {
      constexpr int n = 400;
      float *a, *c, one = 1; double sum = 0;
      cudaMalloc(&a, 4 * n * n); cudaMallocManaged(&c, 4 * n * n); cudaMemset(c, 0, 4 * n * n);
      curandGenerator_t generator; curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
      curandGenerateUniform(generator, a, n * n);
      cudaStream_t stream; cudaStreamCreate(&stream);
      cublasHandle_t handle; cublasCreate(&handle); cublasSetStream(handle, stream);
      cudaGraph_t graph; cudaGraphExec_t runnable;
      cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
      cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, a, n, a, n, &one, c, n);
      cudaStreamEndCapture(stream, &graph);
      one = 5;
      cudaGraphInstantiate(&runnable, graph);
      for (int i = 0; i < 2; ++i) cudaGraphLaunch(runnable, stream);
      cudaStreamSynchronize(stream);
      for (int i = 0; i < n * n; ++i) sum += c[i];
      printf("%.0f %a\n", sum / n / n / 10, sum);
    })";
  const CommandResult result = buildAndRun("app.cu", source);
  EXPECT_THAT(result.out, testing::StartsWith("20 ")) << "two products, of 400 terms that average a quarter";
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(shell("heddle exec --threads 1 -- ./app").out, result.out);
}

TEST(SlowLibraries, SparseProductsEqualDenseOnes) {
  ASSERT_EQ(shell("heddle cc '" HEDDLE_SOURCE_DIR "/tests/dropin/clients/sparse_products.cu' -o app").err, "");
  const CommandResult result = shell("heddle exec --check -- ./app");
  EXPECT_EQ(result.out, std::string(63, '.'));
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(shell("heddle exec --check -- ./app spoilt").err,
              mentions({"of a sparse matrix is 50, and must be from 0 to 6", "cusparseSpMV("}));
}

TEST(SlowLibraries, RefuseAnAbsentRoutineByNameFromC) {
  const CommandResult result = buildAndRun("app.c", R"(#include <cublas_v2.h>
    int main() {
      cublasHandle_t handle; cublasCreate(&handle);
      cublasSgetrfBatched(handle, 1, 0, 1, 0, 0, 1);
    })",
                                           "");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, mentions({"app.c:4: cublasSgetrfBatched is a routine that the emulator does not support"}));
}

TEST(SlowLibraries, ThrustMayUseItsOwnSpareItemsButNotTheProgramsUnwrittenOnes) {
  const CommandResult result = buildAndRun("app.cu", R"(#include <thrust/device_malloc.h>
    #include <thrust/device_vector.h>
    #include <thrust/set_operations.h>
    int main() { thrust::device_vector<int> ones(5, 1), out(5);
      printf("%d", int(thrust::set_intersection(ones.begin(), ones.end(), ones.begin(), ones.begin() + 3, out.begin()) - out.begin()));
      const auto fresh = thrust::device_malloc<int>(5);
      thrust::transform(fresh, fresh + 5, out.begin(), thrust::negate<int>());
    })");
  EXPECT_EQ(result.out, "3");
  EXPECT_THAT(result.err, mentions({"app.cu:7: error: use of an unwritten value", "1 error, 0 warnings"}));
}

TEST(SlowLibraries, CubMakesAccessesWhoseAddressesItsSpareItemsHaveTouched) {
  const CommandResult result = buildAndRun("app.cu", R"(#include <cub/device/device_segmented_radix_sort.cuh>
    int main() {
      int *keys, *sorted, *ends; void* room = nullptr; size_t bytes = 0;
      cudaMallocManaged(&keys, 12); cudaMallocManaged(&sorted, 12); cudaMallocManaged(&ends, 8);
      keys[0] = 9, keys[1] = -4, keys[2] = 6, ends[0] = 0, ends[1] = 3;
      for (int pass = 0; pass < 2; ++pass) {
        cub::DeviceSegmentedRadixSort::SortKeys(room, bytes, keys, sorted, 3, 1, ends, ends + 1);
        cudaMalloc(&room, bytes);
      }
      cudaDeviceSynchronize();
      printf("%d %d %d", sorted[0], sorted[1], sorted[2]);
    })");
  EXPECT_EQ(result.out, "-4 6 9");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST(SlowLibraries, AFindingInsideThrustLeadsWithTheUsersLine) {
  const CommandResult result = buildAndRun("app.hip", R"(#include <hip/hip_runtime.h>
    #include <hipcub/hipcub.hpp>
    #include <thrust/execution_policy.h>
    #include <thrust/sequence.h>
    using namespace hipcub; CachingDeviceAllocator allocator; __global__ void sum(int* data) {
      __shared__ hipcub::BlockReduce<int, 128>::TempStorage storage;
      const int total = hipcub::BlockReduce<int, 128>(storage).Sum(data[threadIdx.x]);
      if (threadIdx.x == 0) printf("%d\n", total);
    }
    int main() {
      int* data; hipMalloc(&data, 512);
      thrust::sequence(thrust::hip::par, data, data + 129);
      sum<<<1, 128>>>(data);
    })");
  EXPECT_EQ(result.out, "8128\n");
  EXPECT_THAT(result.err, testing::StartsWith("app.hip:12: error: out-of-bounds write"));
}

TEST(Fft, OfAnyLengthGivesAnImpulsesSpectrum) {
  writeScratch("fft.cu", R"(#include <cufft.h>
    #include <complex>
    #include <cstdio>
    #include <vector>
    int main() {
      for (const int n : {1, 2, 31, 37, 2 * 41, 100003}) {
        int misses = 0;
        for (const int sign : {CUFFT_FORWARD, CUFFT_INVERSE}) {
          std::vector<std::complex<double>> line(n);
          const long at = n / 3;
          line[at] = {2, 1};
          cufftDoubleComplex* data;
          cudaMalloc(&data, 16 * n);
          cudaMemcpy(data, line.data(), 16 * n, cudaMemcpyHostToDevice);
          cufftHandle plan;
          cufftPlan1d(&plan, n, CUFFT_Z2Z, 1);
          cufftExecZ2Z(plan, data, data, sign);
          cudaMemcpy(line.data(), data, 16 * n, cudaMemcpyDeviceToHost);
          for (int k = 0; k < n; ++k)
            misses += !(abs(line[k] - std::complex(2., 1.) * std::polar(1., sign * 2 * M_PI * (at * k % n) / n)) < 1e-13);
        }
        printf("%d ", misses);
      }
    })");
  EXPECT_EQ(shell("heddle cc fft.cu && ./a.out").out, "0 0 0 0 0 0 ");
}

}  // namespace
}  // namespace heddle::test
