#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

TEST(SlowCc, StandsInForNvccInAMakefile) {
  writeScratch("the headers/steps.h", "void step(int* data);\nextern \"C\" int seven();\n");
  writeScratch("vendor/cuda_runtime.h", "#error the vendor's own\n");
  writeScratch("seven.c", "int seven(void) { return 7; }\n");
  writeScratch("twice.cu", "__device__ int twice(int x) { return 2 * x; }");
  writeScratch("first.cu", R"(__constant__ int added;
    static __global__ void k(int* data) { *data += 100; }
    void first(int* data) { k<<<1, 1>>>(data); })");
  writeScratch("step.cu", R"(#include "steps.h"
    extern __device__ int twice(int x);
    extern __constant__ int added;
    static __global__ void k(int* data) { *data = twice(*data) + added; }
    void first(int* data);
    void step(int* data) { int one = ADDED; cudaMemcpyToSymbol(added, &one, 4); first(data); k<<<1, 1>>>(data); })");
  writeScratch("main.cpp", R"(#include <cuda_runtime.h>
    #include <cstdio>
    #include "steps.h"
    int main() {
      int* data;
      cudaMallocManaged(&data, 4);
      *data = seven();
      step(data);
      cudaThreadSynchronize();
      std::printf("%d %g\n", *data, make_float2(1, 2).y);
      return 5;
    })");
  writeScratch("Makefile",
               "FLAGS = -O3 -std=c++14 -arch=sm_70 -gencode arch=compute_80,code=sm_80 -lineinfo --use_fast_math -m64 "
               "-Xptxas -v -Xcompiler -Wall,-fPIC,-DADDED=1 -I vendor -I'the headers' -MMD\n"
               "app: main.o twice.o first.o step.o seven.o\n\t$(NVCC) $^ -o $@ -L/usr/local/cuda/lib64 -lcudart -lm\n"
               "%.o: %.cu\n\t$(NVCC) $(FLAGS) -dc $<\n%.o: %.cpp\n\t$(NVCC) $(FLAGS) -c $< -o $@\n"
               "%.o: %.c\n\t$(NVCC) -c $< -o $@\n");
  const CommandResult made = shell("make -s NVCC='heddle cc'");
  ASSERT_EQ(made.status, 0) << made.err;
  EXPECT_THAT(readFile(scratchFolder() / "step.d"), testing::HasSubstr("steps.h"));
  const CommandResult result = shell("rm -r *.cu 'the headers' && cd vendor && heddle exec -- ../app");
  EXPECT_EQ(result.out, "215 2\n") << result.err;
  EXPECT_EQ(result.status, 5);
}

TEST(SlowCc, ItsHeadersServeTheHostsCompilerInCAndFromCpp11) {
  writeScratch(
      "plain.c",
      "#include \"all.h\"\nint seven(void) { "
      "return (int)make_cudaPos(8, 0, 0).x + (int)cuCrealf(cuCmulf(make_cuComplex(0, 1), make_cuComplex(0, 1))); }\n");
  writeScratch("main.cpp", R"(#include "all.h"
    #include <cstdio>
    #include <curand_kernel.h>
    extern "C" int seven();
    int main() {
      const int2 sum = make_int2(1, 2) * 2 + make_int2(10, 20);
      std::printf("%d %d %d %x %g %g\n", seven(), sum.y, sum == -sum, __half_as_ushort(__half(1.5)),
                  float(__nv_fp8_e4m3(1000)), _curand_uniform(1U << 31));
    })");
  // The vendors' own headers of random numbers for kernels do not compile as C either.
  const CommandResult result = shell(R"sh(heddle env -- sh -ec '
    (cd "$CUDA_HOME/include" && ls *.h hip/*.h cooperative_groups/*.h) | grep -v "^heddle\|rand_kernel" |
      sed "s/.*/#include <&>/" >all.h
    set -- -I"$CUDA_HOME/include" -Wall -Wextra -pedantic -Werror
    cc -std=c99 "$@" -c plain.c
    c++ -std=c++11 "$@" -c main.cpp
    nvcc main.o plain.o && ./a.out
    c++ -std=c++98 "$@" -c main.cpp')sh");
  EXPECT_EQ(result.out, "7 24 0 3e00 448 0.5\n") << result.err;
  EXPECT_THAT(result.err, testing::HasSubstr("need C++11 or later"));
}

TEST(Cc, TakesLaunchesWithGapsInTheirBrackets) {
  writeScratch("real/the headers/launch.h",
               "#define ON(threads) << \\\r\n  <1, threads>> /* gap */ >\r\n"
               "const char* keys = \"\\\r\n<< <1>> >\";\r\n");
  writeScratch("real/src/main.cu", R"cu(#include "../the headers/launch.h"
    #include <cinttypes>
    #include <iostream>
    #define SPELL(...) #__VA_ARGS__
    template <class T> struct Box { T value; };
    template <class T> constexpr int bytes = sizeof(T);
    template <class T> int operator<<(Box<T>, int x) { return x; }
    template <int N> __global__ void k(int x) { printf("%d ", N + x); }
    int main() {
      printf("%"PRIxPTR" ", uintptr_t{10});
      k<1> << <1, 1 >> >(0);
      k<2><<<1, sizeof(Box<Box<Box<char>> >)>> >(0);
      k<3><<<1, bytes<Box<char>> >>>(bytes<Box<char>> >> 1);
      k<4> ON(2)(0);
    #ifndef __CUDA_ARCH__
      k<1> << < 1, 1>>>(operator<< <int>(Box<int>(), 4));
    #endif
      cudaDeviceSynchronize();
      std::cout << keys << ' ' << SPELL(A<B<C<int>> >) << " " << __FILE__ << ':' << __LINE__;
    })cu");
  const CommandResult result = shell(
      "ln -s real link && cd link && heddle cc src/main.cu -ptx -MD -MF ../rule && heddle cc src/main.cu -o ../app && "
      "../app");
  EXPECT_EQ(result.out, "a 1 2 3 4 4 5 << <1>> > A<B<C<int>> > src/main.cu:19") << result.err;
  EXPECT_THAT(readFile(scratchFolder() / "rule"), mentions({"src/main.cu", "launch.h"}));
  // Another size of warp has the kernels built again, from the source that the program holds.
  const CommandResult again = shell("rm -r real && heddle exec --subgroup-size 16 -- ./app");
  EXPECT_EQ(again.out, result.out) << again.err;
}

TEST(SlowCc, SaysWhereItIsStricterThanNvcc) {
  for (const auto& [source, demand] : std::map<std::string, std::string>{
           {"struct P { __device__ void m(); }; void P::m() {}", "repeat the __host__ and __device__"},
           {"__host__ __device__ int g(); int g() { return 1; }", "repeat the __host__ and __device__"},
           {"void h(); __host__ __device__ void both() { h(); }", "#ifndef __CUDA_ARCH__"},
           {"__global__ void k(int* x) {\n#pragma unroll\n*x = 1; }", "a loop right after"},
           {"int f(int n) { int v[n] = {0}; return *v; }", "a constant size"}}) {
    writeScratch("strict.cu", source);
    EXPECT_THAT(shell("heddle cc -c strict.cu").err, mentions({"unlike nvcc", demand})) << source;
  }
}

TEST(Cc, ReadsQuotesAndListsAsNvccDoes) {
  for (const std::string header : {"my folder/a.h", "it's/b.h", "c,d/c.h", "e/d.h", "f/e.h", "g h/f.h", "i j/g.h"})
    writeScratch(header, "");
  writeScratch("all.c",
               "#include <a.h>\n#include <b.h>\n#include <c.h>\n#include <d.h>\n#include <e.h>\n"
               "#include <f.h>\n#include <g.h>\nONE TWO THREE TYPES FOUR FIVE\n");
  writeScratch("first", "-I\"my folder\" -isystem=\"it's\"\r\n-Ic,d\r\n");
  writeScratch("second", "-I \"\" -Ie,f -Ig\\ h");
  writeScratch("third", "-I'i j'");
  const CommandResult result = shell(
      R"(heddle cc -E all.c --options-file first,second @third -DONE,TWO=2 -DTYPES=float,int -Xcompiler ',"-DTHREE=3"' )"
      "-DFOUR=4,FIVE=5");
  EXPECT_THAT(result.out, testing::HasSubstr("1 2 3 float,int 4 5")) << result.err;
  writeScratch("open", "-I\"e");
  EXPECT_THAT(shell("heddle cc -E all.c -optf open").err, testing::HasSubstr("is never closed"));
}

TEST(SlowCc, TellsStaticNamesFromThoseThatOnlyLookSo) {
  const std::string own = R"(namespace inner { static __device__ int own = OWN; }
    static __global__ void k() { printf("%d ", inner::own); })";
  writeScratch("first.cu", "#define OWN 1\n" + own + R"(
    extern __device__ int NORMAL2;
    namespace ZL1 { extern __device__ int L2; }
    __global__ void CONVOL2D();
    void second();
    int main() { int five = 5; cudaMemcpyToSymbol(ZL1::L2, &five, 4); k<<<1, 1>>>(); second(); CONVOL2D<<<1, 1>>>(); }
    __global__ void last() { printf("%d %d", NORMAL2, ZL1::L2); })");
  writeScratch("second.cu", "#define OWN 2\n" + own + R"(
    __device__ int NORMAL2 = 3;
    namespace ZL1 { __device__ int L2; }
    __global__ void CONVOL2D() { NORMAL2 = 4; }
    __global__ void last();
    void second() { k<<<1, 1>>>(); CONVOL2D<<<1, 1>>>(); last<<<1, 1>>>(); })");
  const CommandResult result = shell("heddle cc -rdc=true first.cu second.cu && ./a.out");
  EXPECT_EQ(result.out, "1 2 4 5") << result.err;
}

TEST(SlowCc, TakesACppFileThatIncludesHipAsHip) {
  writeScratch("main.cpp", R"(#include <hip/hip_runtime.h>
    __global__ void k() { printf("%d\n", warpSize); }
    int main() {
      hipDeviceProp_t device;
      hipGetDeviceProperties(&device, 0);
      k<<<1, 1>>>();
      printf("%d %s\n", device.warpSize, hipGetErrorName(hipSetDevice(1)));
    })");
  EXPECT_EQ(shell("heddle cc main.cpp && ./a.out").out, "64\n64 hipErrorInvalidDevice\n");
  EXPECT_EQ(shell("heddle exec --subgroup-size 32 -- ./a.out").out, "32\n32 hipErrorInvalidDevice\n");
}

TEST(Cc, GivesTheHostTheDevicesSmallFloatsAndMaths) {
  writeScratch("main.cu", R"(#include <cuda_bf16.h>
    #include <cuda_fp16.h>
    __host__ __device__ unsigned bitsOf(int i) {
      const float x = ldexpf(i % 4099 - 2049.3f, i % 283 - 160);
      return __half_as_ushort(__float2half(x)) ^ __half_as_ushort(__float2half_rd(x)) << 3 ^ __half_as_ushort(__float2half_rz(x)) << 7 ^
             __bfloat16_as_ushort(__float2bfloat16(x)) << 11 ^ __bfloat16_as_ushort(__float2bfloat16_ru(x)) << 15;
    }
    __host__ __device__ double sum(double x) { return rsqrt(x) + erfinv(x) + normcdfinv(x) + normcdf(x) + cospi(x) + sinpi(x + 1); }
    __managed__ unsigned bits[20000];
    __managed__ double total;
    __global__ void k() { bits[blockIdx.x] = bitsOf(blockIdx.x); if (blockIdx.x == 0) total = sum(0.3); }
    int main() {
      k<<<20000, 1>>>();
      for (int i = 0; i < 20000; ++i) if (bits[i] != bitsOf(i)) return 1;
      return fabs(total - sum(0.3)) > 1e-13;
    })");
  const CommandResult result = shell("heddle cc -std=c++11 main.cu && ./a.out");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST(SlowCc, PullsFromAnArchiveWhatOnlyDeviceCodeNeeds) {
  writeScratch("twice.cu", "__device__ int twice(int x) { return 2 * x; }\n");
  writeScratch("main.cu", R"(__device__ int twice(int x);
    __global__ void k() { printf("%d\n", twice(21)); }
    int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); })");
  const CommandResult result =
      shell("heddle cc -rdc=true -lib twice.cu -o libtwice.a && heddle cc -rdc=true main.cu -L. -ltwice && ./a.out");
  EXPECT_EQ(result.out, "42\n") << result.err;
}

TEST(SlowCc, RunsNoConstructorOfASharedVariable) {
  writeScratch("main.cu", R"(struct Counter { int value = 7; };
    template <class T> __device__ int last() {
      static __shared__ T first, others[2][3];
      if (threadIdx.x == 0) first.value = 1, others[1][2].value = 2;
      __syncthreads();
      return [] { return first.value + others[1][2].value; }();
    }
    __global__ void k() { if (last<Counter>() == 3 && threadIdx.x == 63) printf("shared\n"); }
    int main() { k<<<1, 64>>>(); })");
  const CommandResult result = shell("heddle cc main.cu && heddle exec --check -- ./a.out");
  EXPECT_EQ(result.out, "shared\n");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST(SlowCc, LeavesAProgramItsMessagesFromTheLoader) {
  writeScratch("main.cu", R"(#include <dlfcn.h>
    #include <vector>
    __global__ void k() {}
    int main() {
      if (dlopen("libnothing.so", RTLD_NOW) == nullptr) puts(dlerror());
      std::vector<std::vector<char>> blocks(100, std::vector<char>(20));
      k<<<1, 1>>>();
    })");
  const CommandResult result = shell("heddle cc main.cu && MALLOC_PERTURB_=1 heddle exec --check -- ./a.out");
  EXPECT_THAT(result.out, testing::StartsWith("libnothing.so: cannot open"));
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST(Cc, RefusesByNameWhatTheEmulatorLacks) {
  writeScratch("solver.cu", "#include <cusolverDn.h>\nint main() { cusolverDnHandle_t handle; }\n");
  writeScratch("net.c", "int cudnnCreate();\nint main() { return cudnnCreate(); }\n");
  writeScratch("nested.cu", "__global__ void k() { k<<<1, 1>>>(); }\n");
  writeScratch("ptx.cu", "__global__ void k() {\n asm(\"frobnicate;\"); }\n");
  writeScratch("apart.cu", "__device__ void elsewhere();\n__global__ void k() { elsewhere(); }\n");
  for (const auto& [words, reason] : std::map<std::string, std::string>{
           {"-c solver.cu", "'cusolverDn.h' is of a vendor's library"},
           {"-c nested.cu", "does not support launches from kernels"},
           {"net.c -lcudnn", "'cudnn' is of a vendor's library"},
           {"-c ptx.cu", "ptx.cu:2:2: error: the emulator does not support the PTX instruction 'frobnicate'"},
           {"-c apart.cu", "add -rdc=true"},

           {"--nonsense ptx.cu", "does not know the option '--nonsense'"},
           {"ptx.cu -o ptx.cu", "would overwrite"}}) {
    const CommandResult result = shell("heddle cc " + words);
    EXPECT_EQ(result.status, 2) << words;
    EXPECT_THAT(result.err, testing::HasSubstr(reason));
  }
}

}  // namespace
}  // namespace heddle::test
