// What the checks find between a CUDA program's host code and its kernels.

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

/// Builds `main` around the statements, with `v` as 64 unwritten ints on the device. They begin on line 7.
void buildMain(const std::string& kernels, const std::string& statements, const std::string& options = "") {
  const std::string path =
      writeScratch("app.cu", "#include <cstdio>\n#include <cstdlib>\n#include <heddle/pool.h>\n" + kernels +
                                 "\nint main(int argc, char**) {\n" + "int* v; cudaMalloc(&v, 256);\n" + statements +
                                 "\ncudaFree(v); }");
  ASSERT_EQ(shell("heddle cc " + options + " '" + path + "' -o app").err, "");
}

const std::string fillKernel = "__global__ void fill(int* p, int at) { p[at + (int)threadIdx.x] = 1; }";

TEST(HostChecks, GiveNoGreenLightForNothing) {
  buildMain(fillKernel, "if (argc > 1) return 0;\nfill<<<1, 65>>>(v, 0);");
  EXPECT_EQ(shell("HEDDLE_CHECK=1 ./app").status, 1);
  const CommandResult typo = shell("heddle exec --check --kernel 'typo*' -- ./app");
  EXPECT_EQ(typo.status, 2);
  EXPECT_THAT(typo.err, mentions({"no launch was checked", "'typo*' matches no kernel", "'fill'"}));
  EXPECT_THAT(shell("heddle exec --check --skip leak -- ./app early").err, HasSubstr("without launching a kernel"));
}

TEST(SlowHostChecks, KeepTheFindingsOfALaunchThatIsKilled) {
  buildMain(
      R"(__global__ void busy(int* p) { p[64] = 1; printf("%9000d\n", 0); for (long i = 0; i < 1L << 60; ++i) *p = *p * *p + 7; })",
      "cudaMemset(v, 0, 256); busy<<<1, 1>>>(v);");
  const CommandResult result = shell(
      "mkfifo pipe; heddle exec --check -- sh -c './app 1<>pipe & head -c 1 pipe >/dev/null; kill -KILL $!; wait $!'");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, mentions({"out-of-bounds write", "a launch of 'busy' had not ended"}));
}

TEST(SlowHostChecks, FailALaunchThatWasCutShort) {
  buildMain("__global__ void lock(int* p) { while (atomicCAS(p, 0, 1)) {} }",
            "lock<<<1, 1>>>(v); puts(cudaGetErrorName(cudaDeviceSynchronize()));");
  const CommandResult result = shell("heddle exec --check -- ./app");
  EXPECT_EQ(result.out, "cudaErrorLaunchFailure\n");
  EXPECT_THAT(result.err, mentions({"unwritten", "cut 1 launch short"}));
}

TEST(SlowHostChecks, FollowBiasedAndHiddenPointers) {
  buildMain(fillKernel + "__global__ void hidden(int* p) { **(int**)p = 3; }", R"(
    int *w, first; cudaMalloc(&w, 8); cudaMemcpy(w, &v, 8, cudaMemcpyHostToDevice);
    fill<<<1, 64>>>(v - 100000000, 100000000);
    hidden<<<1, 1>>>(w);
    cudaMemcpy(&first, v, 4, cudaMemcpyDeviceToHost); printf("%d\n", first); cudaFree(w);)");
  const CommandResult result = shell("./app && heddle exec --check -- ./app");
  EXPECT_EQ(result.out, "3\n3\n");
  EXPECT_EQ(result.err, "0 errors, 0 warnings; 2 of 2 launches checked\n");
}

TEST(SlowHostChecks, FindCopiesPastTheHostsBlockAndOfUnwrittenElements) {
  buildMain(fillKernel, R"(fill<<<1, 32>>>(v, 0); int* host = (int*)malloc(256);
    cudaMemcpy(host + 1, v, 256, cudaMemcpyDeviceToHost);
    cudaMemcpy(host, v, 256, cudaMemcpyDeviceToHost);)");
  EXPECT_THAT(shell("heddle exec --check -- ./app").err,
              mentions({"app.cu:8: error: a copy reaches 256 bytes from byte 4 of its target, a block of 256",
                        "app.cu:9: warning: the host fetches unwritten elements", "128 of 256 bytes"}));
}

TEST(SlowHostChecks, SeeEachWayToTouchWhatACopyWrites) {
  buildMain("#include <fcntl.h>\n#include <unistd.h>\n" + fillKernel, R"(fill<<<1, 64>>>(v, 0);
    volatile int* pinned; cudaMallocHost((void**)&pinned, 4096); const int file = open("out", O_CREAT | O_WRONLY, 0600);
    cudaMemcpyAsync((void*)pinned, v, 256, cudaMemcpyDeviceToHost);
    pinned[100] = 1;
    if (argc == 1 && write(file, (void*)(pinned + 100), 4) != 4) return 9;
    if (argc == 2) printf("%d\n", pinned[0]);
    if (argc == 3 && write(file, (void*)pinned, 256) != 256) return 9;
    cudaDeviceSynchronize(); cudaFreeHost((void*)pinned);)");
  EXPECT_EQ(shell("heddle exec --check -- ./app").status, 0);
  EXPECT_THAT(shell("heddle exec --check -- ./app load").err, mentions({"data race with the host", "pinned[0]"}));
  EXPECT_THAT(shell("heddle exec --check -- ./app system call").err,
              mentions({"data race with the host", "argc == 3"}));
}

TEST(SlowHostChecks, SeeAFortifiedReadFillWhatACopyWrites) {
  buildMain(R"(#include <fcntl.h>
    extern "C" long __read_chk(int, void*, size_t, size_t);
    extern "C" size_t __fread_chk(void*, size_t, size_t, size_t, FILE*);)",
            R"(char *pinned, *data; cudaMallocHost((void**)&pinned, 65536);
    cudaMalloc(&data, 65536); cudaMemset(data, 0, 65536);
    cudaMemcpyAsync(pinned, data, 65536, cudaMemcpyDeviceToHost);
    if (argc == 1) printf("%ld", __read_chk(open("/dev/zero", O_RDONLY), pinned, 65536, 65536));
    else printf("%zu", __fread_chk(pinned, 65536, 1, 65536, fopen("/dev/zero", "r")));)");
  for (const std::string arguments : {"", " stream"}) {
    const CommandResult result = shell("heddle exec --check --skip leak -- ./app" + arguments);
    EXPECT_EQ(result.out, "65536");
    EXPECT_THAT(result.err, mentions({"data race with the host"}));
  }
}

TEST(SlowHostChecks, SeeAStreamWriteWhatACopyWrites) {
  buildMain("#include <fstream>", R"(char *pinned, *data; cudaMallocHost((void**)&pinned, 65536);
    cudaMalloc(&data, 65536); cudaMemset(data, 0, 65536);
    cudaMemcpyAsync(pinned, data, 65536, cudaMemcpyDeviceToHost);
    printf("%d", std::ofstream("out").write(pinned, 65536).good());)");
  const CommandResult result = shell("heddle exec --check --skip leak -- ./app");
  EXPECT_EQ(result.out, "1");
  EXPECT_THAT(result.err, mentions({"data race with the host"}));
}

TEST(HostChecks, GiveOneVerdictOnTwoStreamsWithEitherChecker) {
  buildMain(
      R"(__global__ void writeThenRead(int* x) { x[threadIdx.x] = 1; __syncthreads(); x[256 + threadIdx.x] = x[255 - threadIdx.x]; }
    __global__ void look(int* x) { x[512 + threadIdx.x] = x[threadIdx.x]; }
    __global__ void addInBlock(int* x) { atomicAdd_block(x + threadIdx.x, 1); }
    __global__ void swap(int* x) { int* p = x + threadIdx.x; for (int seen = *p, old = ~seen; old != seen;) seen = atomicCAS(p, old = seen, seen + 2); }
    __global__ void raise(volatile int* x) { if (threadIdx.x == 0) *x = 1; })",
      R"(int* x; cudaMallocManaged(&x, 4096); cudaMemset(x, 0, 4096); cudaDeviceSynchronize();
    cudaStream_t a, b; cudaStreamCreate(&a); cudaStreamCreate(&b);
    if (argc == 1) writeThenRead<<<1, 256, 0, a>>>(x), look<<<1, 256, 0, b>>>(x);
    if (argc == 2) addInBlock<<<1, 256, 0, a>>>(x), addInBlock<<<1, 256, 0, b>>>(x);
    if (argc == 3) swap<<<1, 256, 0, a>>>(x), swap<<<1, 256, 0, b>>>(x);
    if (argc == 4) for (raise<<<1, 256, 0, a>>>(x); *(volatile int*)x == 0;) {}
    cudaDeviceSynchronize();)");
  for (const std::string checker : {"auto", "full"}) {
    const std::string run = "heddle exec --check --skip leak --checker " + checker + " -- ./app";
    EXPECT_THAT(shell(run).err, HasSubstr("data race between commands")) << checker;
    EXPECT_THAT(shell(run + " 2").err, HasSubstr("data race between commands")) << checker;
    EXPECT_THAT(shell(run + " 2 3").err, HasSubstr("0 errors")) << checker;
    EXPECT_THAT(shell(run + " 2 3 4").err, HasSubstr("0 errors")) << checker;
  }
}

TEST(SlowHostChecks, ExploreGivesEachRunItsInputOrSaysWhyNot) {
  writeScratch("input", "text\n");
  EXPECT_EQ(shell("heddle exec --explore 2 -- sh -c 'read line' < input").status, 0);
  const CommandResult piped = shell("cat input | heddle exec --explore 2 -- sh -c 'read line'");
  EXPECT_EQ(piped.status, 2);
  EXPECT_THAT(piped.err, mentions({"changes under the same schedule", "redirect that from a file"}));
}

TEST(SlowHostChecks, LetAHostFunctionTakeALockThatItsCallerHolds) {
  buildMain("#include <mutex>\nstd::mutex lock;\n" + fillKernel, R"(fill<<<1, 64>>>(v, 0);
    lock.lock();
    cudaLaunchHostFunc(nullptr, [](void*) { std::scoped_lock held(lock); puts("second"); }, nullptr);
    puts("first");
    lock.unlock();
    cudaDeviceSynchronize();)");
  EXPECT_EQ(shell("heddle exec --check -- ./app").out, "first\nsecond\n");
}

TEST(SlowHostChecks, FailAKernelThatIsCalledLikeAFunction) {
  buildMain(fillKernel, "void (*call)(int*, int) = fill; call(v, 0); puts(cudaGetErrorName(cudaGetLastError()));");
  const CommandResult result = shell("./app");
  EXPECT_EQ(result.out, "cudaErrorMissingConfiguration\n");
  EXPECT_THAT(result.err, HasSubstr("called with no <<<...>>>"));
}

TEST(SlowHostChecks, NameTheLaunchThatAliasesRestrictPointers) {
  buildMain(
      "__global__ void add(const int* __restrict__ in, int* __restrict__ out) { out[threadIdx.x] = in[threadIdx.x]; }",
      "cudaMemset(v, 0, 256); add<<<1, 32>>>(v, v + 32);\nif (argc > 1) add<<<1, 32>>>(v, v);", "-O2");
  EXPECT_THAT(shell("heddle exec --check -- ./app").err, HasSubstr("0 errors, 0 warnings"));
  EXPECT_THAT(shell("heddle exec --check -- ./app in-place").err,
              mentions({"warning: the restrict pointers 'in' and 'out' both reach", " 8 | if (argc", "launched here"}));
}

TEST(SlowHostChecks, SeeThePiecesOfAPool) {
  buildMain(fillKernel, R"(heddleMarkAllocated(v, 128); heddleMarkAllocated(v + 32, 128);
    fill<<<1, 33>>>(v, 0);
    heddleMarkFreed(v + 32);
    fill<<<1, 1>>>(v + 32, 0);
    heddleMarkFreed(v + 32);)");
  EXPECT_THAT(shell("heddle exec --check -- ./app").err,
              mentions({"out-of-bounds write of global 'p[32]', of 32 elements", "freed here", "double free"}));
  EXPECT_EQ(shell("./app").err, "");
}

TEST(SlowHostChecks, LeaveAProgramWithAddressSanitizerRunning) {
  buildMain(fillKernel, "fill<<<1, 64>>>(v, 0);");
  writeScratch("wrapper.c", "#include <stdlib.h>\nint main(void) { free(malloc(9)); return system(\"./app\"); }");
  EXPECT_EQ(shell("cc -fsanitize=address wrapper.c -o wrapper && heddle exec --check -- ./wrapper").err,
            "0 errors, 0 warnings; 1 of 1 launch checked\n");
}

TEST(SlowHostChecks, AnObjectSeesTheHeadersOfItsBuildAndNoOthers) {
  writeScratch("far/seven.h", "#define SEVEN 7\n");
  writeScratch("far/flag.h", "");
  writeScratch("app.cu", R"(#include <cstdio>
    #include <seven.h>
    #if __has_include(<flag.h>) && !__has_include("late.h")
    __global__ void k() { printf("%d\n", SEVEN); }
    #endif
    int main() { k<<<1, 1>>>(); })");
  EXPECT_EQ(shell("CPATH=far heddle cc app.cu -o app && rm -r far && touch late.h && ./app").out, "7\n");
}

}  // namespace
}  // namespace heddle::test
