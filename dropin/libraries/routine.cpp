#include "libraries/routine.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "libraries/operands.hpp"

namespace heddle::dropin {
namespace {

struct Status {
  const char* name;
  int number;
  cudaError_t code = cudaErrorUnknown;  ///< The failure that it stands for, if any.
  int amdNumber = number;
};

struct Statuses {
  const char* prefix;
  std::vector<Status> all;
};

const Statuses& statusesOf(Library library) {
  static const auto& lists = *new std::array<Statuses, 4>{{
      {"BLAS_STATUS_",
       {{"SUCCESS", 0, cudaSuccess},
        {"NOT_INITIALIZED", 1, badHandle},
        {"ALLOC_FAILED", 3, cudaErrorMemoryAllocation, 2},
        {"INVALID_VALUE", 7, badValue, 3},
        {"ARCH_MISMATCH", 8},
        {"MAPPING_ERROR", 11, cudaErrorMapBufferObjectFailed, 4},
        {"EXECUTION_FAILED", 13, badOperand, 5},
        {"INTERNAL_ERROR", 14, cudaErrorUnknown, 6},
        {"NOT_SUPPORTED", 15, notOffered, 7}}},
      {"FFT_",
       {{"SUCCESS", 0, cudaSuccess},
        {"INVALID_PLAN", 1, badHandle},
        {"ALLOC_FAILED", 2, cudaErrorMemoryAllocation},
        {"INVALID_TYPE", 3, badType},
        {"INVALID_VALUE", 4, badValue},
        {"EXEC_FAILED", 6, badOperand},
        {"INVALID_SIZE", 8, badSize},
        {"NOT_SUPPORTED", 16, notOffered}}},
      {"RAND_STATUS_",
       {{"SUCCESS", 0, cudaSuccess},
        {"NOT_INITIALIZED", 101, badHandle},
        {"ALLOCATION_FAILED", 102, cudaErrorMemoryAllocation},
        {"TYPE_ERROR", 103, notOffered},
        {"OUT_OF_RANGE", 104, badValue},
        {"LENGTH_NOT_MULTIPLE", 105, badSize},
        {"LAUNCH_FAILURE", 201, badOperand}}},
      {"SPARSE_STATUS_",
       {{"SUCCESS", 0, cudaSuccess},
        {"NOT_INITIALIZED", 1, badHandle},
        {"ALLOC_FAILED", 2, cudaErrorMemoryAllocation},
        {"INVALID_VALUE", 3, badValue},
        {"ARCH_MISMATCH", 4},
        {"MAPPING_ERROR", 5},
        {"EXECUTION_FAILED", 6, badOperand},
        {"INTERNAL_ERROR", 7},
        {"MATRIX_TYPE_NOT_SUPPORTED", 8},
        {"ZERO_PIVOT", 9},
        {"NOT_SUPPORTED", 10, notOffered},
        {"INSUFFICIENT_RESOURCES", 11}}},
  }};
  return lists.at(static_cast<std::size_t>(library));
}

std::optional<bool> hasAmdHandles;

/// Any failure of the runtime's, such as a stream that is gone, is one of the execution.
int statusFor(Library library, cudaError_t code, bool isAmd) {
  const std::vector<Status>& all = statusesOf(library).all;
  const auto status = std::ranges::find(all, code, &Status::code);
  if (status == all.end() || code == cudaErrorUnknown) return statusFor(library, badOperand, isAmd);
  return isAmd ? status->amdNumber : status->number;
}

template <Library Which>
constexpr Wording wordingOf{routineName, [](const std::string& call, cudaError_t code) -> std::string {
                              const bool isAmd = call.starts_with("hip");
                              return statusName(Which, statusFor(Which, code, isAmd), isAmd);
                            }};

}  // namespace

bool speaksAmd(const Context& context) { return hasAmdHandles.value_or(context.isHip()); }

void noteVendor(std::string_view routine) { hasAmdHandles = routine.starts_with("hip"); }

std::string routineName(const Context& context, std::string_view symbol) {
  if (symbol.ends_with("_old")) symbol.remove_suffix(4);
  return speaksAmd(context) && symbol.starts_with("cu") ? "hip" + std::string(symbol.substr(2)) : std::string(symbol);
}

int guardRoutine(Library library, const std::function<void(Context&)>& body, const char* name) {
  constexpr std::array wordings{wordingOf<Library::Blas>, wordingOf<Library::Fft>, wordingOf<Library::Rand>,
                                wordingOf<Library::Sparse>};
  awaitHostFunction();
  Context& context = Context::get();
  const std::scoped_lock lock(context.mutex);
  const cudaError_t code = context.stickyError != cudaSuccess
                               ? badOperand
                               : attemptCall(context, body, name, wordings.at(static_cast<std::size_t>(library)));
  return statusFor(library, code, speaksAmd(context));
}

const char* statusName(Library library, int status, bool isAmd) {
  const auto& [prefix, all] = statusesOf(library);
  const auto found = std::ranges::find(all, status, isAmd ? &Status::amdNumber : &Status::number);
  if (found == all.end()) return "an unknown status";
  static auto& names = *new std::set<std::string>;
  const std::scoped_lock lock(Context::get().mutex);
  return names.insert(fmt::format("{}{}{}", isAmd ? "HIP" : "CU", prefix, found->name)).first->c_str();
}

void submitRoutine(Context& context, cudaStream_t stream, const char* name, std::function<void(Operands&)> compute,
                   bool isAwaited) {
  const auto body = [name = routineName(context, name), compute = std::move(compute),
                     device = streamOf(context, stream).device](Context& running, Place place) {
    Operands operands(running, place, name, device);
    compute(operands);
    operands.finish();
  };
  submit(context, stream, RoutineWork{body}, !isAwaited);
}

void inParallel(std::int64_t count, std::int64_t cost, const std::function<void(std::int64_t, std::int64_t)>& work) {
  constexpr std::int64_t worthATask = 50'000;
  const std::int64_t grain = worthATask / std::max<std::int64_t>(cost, 1) + 1;
  if (count <= grain) return work(0, count);
  static tbb::task_arena& arena = *[] {
    const unsigned threads = Context::get().session.settings.emulator.threads;
    return new tbb::task_arena(threads != 0 ? static_cast<int>(threads) : tbb::task_arena::automatic);
  }();
  arena.execute([&] {
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count, grain),
                      [&](const auto& range) { work(range.begin(), range.end()); });
  });
}

}  // namespace heddle::dropin
