// cuFFT. Every transform is computed in doubles, one axis after another.

#include <cufft.h>

#include "libraries/line_transform.hpp"
#include "libraries/operands.hpp"

namespace heddle::dropin {
namespace {

using Complex = std::complex<double>;

/// The batch, and then three axes, of which the last is the fastest. Those that a transform lacks are 1.
using Axes = std::array<std::int64_t, 4>;

/// cuFFT's "advanced layout" of the input or the output. Without `room` the data are dense.
template <class Index>
struct Placement {
  const Index* room = nullptr;
  Index stride = 1;
  Index distance = 0;
};

struct Transform {
  Axes sizes;
  cufftType type;
  std::array<std::optional<Axes>, 2> steps;  ///< Of the input and the output, in elements.

  [[nodiscard]] bool isDouble() const { return type >= CUFFT_Z2Z; }
  [[nodiscard]] bool isReal(bool isOutput) const {
    return isOutput ? type == CUFFT_C2R || type == CUFFT_Z2D : type == CUFFT_R2C || type == CUFFT_D2Z;
  }

  /// The spectrum of real data is symmetric, so only half of its last axis is stored.
  [[nodiscard]] Axes sizesOf(bool isOutput) const {
    Axes own = sizes;
    if (isReal(!isOutput)) own[3] = own[3] / 2 + 1;
    return own;
  }
};

struct Plan {
  std::optional<Transform> transform;
  cudaStream_t stream = nullptr;
};

std::map<cufftHandle, Plan>& plans() {
  static auto& all = *new std::map<cufftHandle, Plan>;
  return all;
}

Plan& planOf(cufftHandle handle) {
  demand(plans().contains(handle), badHandle, "the plan was never created, or is destroyed");
  return plans().at(handle);
}

cufftResult guardFft(const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION()) {
  return static_cast<cufftResult>(guardRoutine(Library::Fft, body, name));
}

template <class Index>
Transform transformOf(int rank, const Index* lengths, cufftType type, Index batch,
                      const std::array<Placement<Index>, 2>& placements = {}) {
  demand(rank >= 1 && rank <= 3 && lengths != nullptr, badSize, "a transform has 1 to 3 dimensions, not {}", rank);
  constexpr std::array types{CUFFT_C2C, CUFFT_R2C, CUFFT_C2R, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D};
  demand(std::ranges::count(types, type) > 0, badType, "{} is no type of transform", static_cast<int>(type));
  Transform transform{{batch, 1, 1, 1}, type};
  std::copy_n(lengths, rank, transform.sizes.end() - rank);
  demand(std::ranges::min(transform.sizes) > 0, badSize, "a size or the batch is {}",
         std::ranges::min(transform.sizes));
  if (placements[0].room == nullptr || placements[1].room == nullptr) return transform;
  for (const bool isOutput : {false, true}) {
    const auto& [room, stride, distance] = placements.at(isOutput ? 1 : 0);
    demand(stride > 0, badValue, "the stride of its {} is {}", isOutput ? "output" : "input", stride);
    Axes steps{distance, 0, 0, stride};
    for (int axis = 3; axis > 4 - rank; --axis) {
      const std::int64_t length = room[axis - 4 + rank];
      demand(length >= transform.sizesOf(isOutput).at(axis), badSize,
             "a dimension of its {} has room for {}, and needs {}", isOutput ? "output" : "input", length,
             transform.sizesOf(isOutput).at(axis));
      steps.at(axis - 1) = steps.at(axis) * length;
    }
    transform.steps.at(isOutput ? 1 : 0) = steps;
  }
  return transform;
}

/// The input or the output of one run.
class Signal {
 public:
  Signal(Operands& operands, const Transform& transform, const void* data, bool isOutput, bool isInPlace)
      : sizes_(transform.sizesOf(isOutput)) {
    const bool isReal = transform.isReal(isOutput);
    // In place, each real row has the room of its spectrum.
    const std::int64_t row = isReal && isInPlace ? sizes_[3] / 2 * 2 + 2 : sizes_[3];
    const Axes steps =
        transform.steps.at(isOutput ? 1 : 0).value_or(Axes{row * sizes_[2] * sizes_[1], row * sizes_[2], row, 1});
    const NumberType type =
        transform.isDouble() ? (isReal ? CUDA_R_64F : CUDA_C_64F) : (isReal ? CUDA_R_32F : CUDA_C_32F);
    // A batch of single rows is one matrix.
    const bool isFlat = sizes_[1] * sizes_[2] == 1;
    Matrix plane = Matrix::of(data, type, sizes_[3], sizes_.at(isFlat ? 0 : 2), steps.at(isFlat ? 0 : 2));
    plane.rowStep = steps[3];
    for (std::int64_t index = 0; index < (isFlat ? 1 : sizes_[0] * sizes_[1]); ++index) {
      const Matrix one = plane.shiftedBy(index / sizes_[1] * steps[0] + index % sizes_[1] * steps[1]);
      planes_.push_back(isOutput ? operands.write("output", one) : operands.read("input", one));
    }
  }

  [[nodiscard]] std::int64_t rows() const { return sizes_[0] * sizes_[1] * sizes_[2]; }

  void load(std::int64_t row, Complex* values) const {
    const Matrix& plane = planes_[row / planes_[0].columns];
    const std::int64_t column = row % plane.columns;
    for (std::int64_t i = 0; i < plane.rows; ++i) {
      const Number value = plane.at(i, column);
      values[i] = {value.real, value.imaginary};
    }
  }

  void store(std::int64_t row, const Complex* values) const {
    const Matrix& plane = planes_[row / planes_[0].columns];
    const std::int64_t column = row % plane.columns;
    for (std::int64_t i = 0; i < plane.rows; ++i) plane.set(i, column, {values[i].real(), values[i].imag()});
  }

 private:
  Axes sizes_;
  std::vector<Matrix> planes_;
};

/// Transforms `count` lines of one length, which `load` gives and `store` takes.
void transformLines(std::int64_t count, std::int64_t length, bool isInverse,
                    const std::function<void(std::int64_t, Complex*)>& load,
                    const std::function<void(std::int64_t, const Complex*)>& store) {
  inParallel(count, 20 * length, [&](std::int64_t first, std::int64_t end) {
    LineTransform transform(length, isInverse);
    std::vector<Complex> before(length);
    std::vector<Complex> after(length);
    for (std::int64_t line = first; line < end; ++line) {
      load(line, before.data());
      transform.apply(before, after);
      store(line, after.data());
    }
  });
}

void compute(const Transform& transform, const Signal& input, const Signal& output, bool isInverse) {
  const Axes& sizes = transform.sizes;
  const std::int64_t width = std::min(transform.sizesOf(false)[3], transform.sizesOf(true)[3]);
  std::vector<Complex> spectrum(input.rows() * width);
  const auto alongSlowAxes = [&] {
    for (const auto& [length, step] : {std::pair(sizes[2], width), std::pair(sizes[1], width * sizes[2])}) {
      if (length == 1) continue;
      const auto start = [&](std::int64_t line) { return &spectrum[line / step * step * length + line % step]; };
      transformLines(
          std::ssize(spectrum) / length, length, isInverse,
          [&](std::int64_t line, Complex* values) {
            const Complex* from = start(line);
            for (std::int64_t i = 0; i < length; ++i) values[i] = from[i * step];
          },
          [&](std::int64_t line, const Complex* values) {
            Complex* to = start(line);
            for (std::int64_t i = 0; i < length; ++i) to[i * step] = values[i];
          });
    }
  };
  if (transform.isReal(true)) {
    for (std::int64_t row = 0; row < input.rows(); ++row) input.load(row, &spectrum[row * width]);
    alongSlowAxes();
    const auto mirrored = [&](std::int64_t row, Complex* values) {
      std::copy_n(&spectrum[row * width], width, values);
      for (std::int64_t i = width; i < sizes[3]; ++i) values[i] = std::conj(values[sizes[3] - i]);
    };
    return transformLines(input.rows(), sizes[3], true, mirrored, std::bind_front(&Signal::store, &output));
  }
  transformLines(input.rows(), sizes[3], isInverse, std::bind_front(&Signal::load, &input),
                 [&](std::int64_t row, const Complex* values) { std::copy_n(values, width, &spectrum[row * width]); });
  alongSlowAxes();
  for (std::int64_t row = 0; row < input.rows(); ++row) output.store(row, &spectrum[row * width]);
}

cufftResult execute(cufftHandle handle, cufftType type, const void* in, void* out, int direction,
                    const char* name = __builtin_FUNCTION()) {
  return guardFft(
      [=](Context& context) {
        const Plan& plan = planOf(handle);
        demand(plan.transform.has_value(), badHandle, "the plan has no sizes yet");
        demand(plan.transform->type == type, badValue, "the plan is for another type of transform");
        demand(in != nullptr && out != nullptr, badValue, "its input or its output is a null pointer");
        demand(direction == CUFFT_FORWARD || direction == CUFFT_INVERSE, badValue, "{} is no direction", direction);
        submitRoutine(context, plan.stream, name, [=, transform = *plan.transform](Operands& operands) {
          const Signal input(operands, transform, in, false, in == out);
          const Signal output(operands, transform, out, true, in == out);
          compute(transform, input, output, direction == CUFFT_INVERSE);
        });
      },
      name);
}

using Describe = std::function<Transform()>;

/// AMD's handle is wider.
template <class Held>
cufftResult createPlan(Held* handle, const Describe& describe, const char* name = __builtin_FUNCTION()) {
  return guardFft(
      [&](Context&) {
        noteVendor(name);
        static cufftHandle last = 0;
        const Plan plan{describe ? std::optional(describe()) : std::nullopt};
        result(handle) = plans().emplace(++last, plan).first->first;
      },
      name);
}

/// The stand-in needs no work area.
cufftResult makePlan(std::optional<cufftHandle> handle, const Describe& describe, std::size_t* workBytes,
                     const char* name = __builtin_FUNCTION()) {
  return guardFft(
      [&](Context&) {
        const Transform transform = describe();
        if (handle) planOf(*handle).transform = transform;
        giveIfWanted(workBytes, 0);
      },
      name);
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses, readability-non-const-parameter)
extern "C" {

#define HEDDLE_PLANS(name, transform, ...)                                           \
  cufftResult cufftPlan##name(cufftHandle* plan, __VA_ARGS__) {                      \
    return createPlan(plan, [=] { return transform; });                              \
  }                                                                                  \
  cufftResult hipfftPlan##name(std::intptr_t* plan, __VA_ARGS__) {                   \
    return createPlan(plan, [=] { return transform; });                              \
  }                                                                                  \
  cufftResult cufftMakePlan##name(cufftHandle plan, __VA_ARGS__, size_t* bytes) {    \
    return makePlan(plan, [=] { return transform; }, bytes);                         \
  }                                                                                  \
  cufftResult cufftGetSize##name(cufftHandle /*plan*/, __VA_ARGS__, size_t* bytes) { \
    return makePlan({}, [=] { return transform; }, bytes);                           \
  }                                                                                  \
  cufftResult cufftEstimate##name(__VA_ARGS__, size_t* bytes) {                      \
    return makePlan({}, [=] { return transform; }, bytes);                           \
  }
HEDDLE_PLANS(1d, transformOf(1, &x, type, batch), int x, cufftType type, int batch)
HEDDLE_PLANS(2d, transformOf(2, (std::array{x, y}).data(), type, 1), int x, int y, cufftType type)
HEDDLE_PLANS(3d, transformOf(3, (std::array{x, y, z}).data(), type, 1), int x, int y, int z, cufftType type)
HEDDLE_PLANS(Many,
             transformOf<int>(rank, sizes, type, batch,
                              {{{inRoom, inStride, inDistance}, {outRoom, outStride, outDistance}}}),
             int rank, int* sizes, int* inRoom, int inStride, int inDistance, int* outRoom, int outStride,
             int outDistance, cufftType type, int batch)
#undef HEDDLE_PLANS

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long* sizes, long long* inRoom, long long inStride,
                                long long inDistance, long long* outRoom, long long outStride, long long outDistance,
                                cufftType type, long long batch, size_t* bytes) {
  return makePlan(
      plan,
      [=] {
        return transformOf<long long>(rank, sizes, type, batch,
                                      {{{inRoom, inStride, inDistance}, {outRoom, outStride, outDistance}}});
      },
      bytes);
}

cufftResult cufftCreate(cufftHandle* plan) { return createPlan(plan, nullptr); }
cufftResult hipfftCreate(std::intptr_t* plan) { return createPlan(plan, nullptr); }

cufftResult cufftDestroy(cufftHandle plan) {
  return guardFft([=](Context&) {
    planOf(plan);
    plans().erase(plan);
  });
}

cufftResult cufftGetSize(cufftHandle plan, size_t* bytes) {
  return guardFft([=](Context&) {
    planOf(plan);
    result(bytes) = 0;
  });
}

cufftResult cufftGetVersion(int* version) {
  return guardFft([=](Context&) { result(version) = CUFFT_VERSION; });
}
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return guardFft([=](Context&) { planOf(plan).stream = stream; });
}
cufftResult cufftSetAutoAllocation(cufftHandle plan, int /*allocates*/) {
  return guardFft([=](Context&) { planOf(plan); });
}
cufftResult cufftSetWorkArea(cufftHandle plan, void* /*area*/) {
  return guardFft([=](Context&) { planOf(plan); });
}

cufftResult cufftExecC2C(cufftHandle plan, cuComplex* in, cuComplex* out, int direction) {
  return execute(plan, CUFFT_C2C, in, out, direction);
}
cufftResult cufftExecR2C(cufftHandle plan, float* in, cuComplex* out) {
  return execute(plan, CUFFT_R2C, in, out, CUFFT_FORWARD);
}
cufftResult cufftExecC2R(cufftHandle plan, cuComplex* in, float* out) {
  return execute(plan, CUFFT_C2R, in, out, CUFFT_INVERSE);
}
cufftResult cufftExecZ2Z(cufftHandle plan, cuDoubleComplex* in, cuDoubleComplex* out, int direction) {
  return execute(plan, CUFFT_Z2Z, in, out, direction);
}
cufftResult cufftExecD2Z(cufftHandle plan, double* in, cuDoubleComplex* out) {
  return execute(plan, CUFFT_D2Z, in, out, CUFFT_FORWARD);
}
cufftResult cufftExecZ2D(cufftHandle plan, cuDoubleComplex* in, double* out) {
  return execute(plan, CUFFT_Z2D, in, out, CUFFT_INVERSE);
}
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses, readability-non-const-parameter)
