// cuBLASLt: its descriptors, and its product with the epilogues.

#include <cublasLt.h>

#include <cmath>
#include <cstring>
#include <numbers>

#include "libraries/blas.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the vendor's headers name it.
struct cublasLtContext {};

namespace heddle::dropin::blas {
namespace {

// A descriptor may be the program's own struct. Each of its words holds the attribute of that number.
using Description = cublasLtMatmulDescOpaque_t;
using Layout = cublasLtMatrixLayoutOpaque_t;

/// 0 for an attribute that the stand-in lacks.
std::size_t bytesOf(cublasLtMatmulDescAttributes_t attribute) {
  constexpr std::array<std::size_t, 27> sizes{4, 4, 4, 4, 4, 4, 4, 4, 8, 0, 8, 8, 8, 8,
                                              8, 4, 0, 8, 8, 8, 8, 8, 4, 8, 8, 1, 4};
  return static_cast<std::size_t>(attribute) < sizes.size() ? sizes.at(attribute) : 0;
}

std::size_t bytesOf(cublasLtMatrixLayoutAttribute_t attribute) {
  constexpr std::array<std::size_t, 8> sizes{4, 4, 8, 8, 8, 4, 8, 8};
  return static_cast<std::size_t>(attribute) < sizes.size() ? sizes.at(attribute) : 0;
}

/// The last descriptors to be destroyed keep their memory for a while, so that a later use can be told.
class Destroyed {
 public:
  static Destroyed& get() {
    static auto& all = *new Destroyed;
    return all;
  }

  [[nodiscard]] bool has(const void* descriptor) const { return addresses_.contains(descriptor); }

  void add(std::shared_ptr<const void> descriptor) {
    constexpr std::size_t most = 1024;
    addresses_.insert(descriptor.get());
    inOrder_.push_back(std::move(descriptor));
    if (inOrder_.size() <= most) return;
    addresses_.erase(inOrder_.front().get());
    inOrder_.pop_front();
  }

 private:
  std::set<const void*> addresses_;
  std::deque<std::shared_ptr<const void>> inOrder_;
};

template <class Opaque>
Opaque& described(Opaque* descriptor) {
  demand(descriptor != nullptr && !Destroyed::get().has(descriptor), badValue, "a descriptor is null, or is destroyed");
  return *descriptor;
}

template <class Opaque, class Attribute>
std::uint64_t& wordOf(Opaque* descriptor, Attribute attribute, const void* value, std::size_t bytes) {
  if (bytesOf(attribute) == 0) throw Unsupported{fmt::format("the attribute {}", static_cast<int>(attribute))};
  demand(value != nullptr && bytes == bytesOf(attribute), badValue, "the attribute has {} bytes, not {}",
         bytesOf(attribute), value != nullptr ? bytes : 0);
  return described(descriptor).data[attribute];
}

template <class Opaque, class Attribute>
Status setAttribute(Opaque* descriptor, Attribute attribute, const void* value, std::size_t bytes,
                    const char* name = __builtin_FUNCTION()) {
  return guard([=](Context&) { std::memcpy(&wordOf(descriptor, attribute, value, bytes), value, bytes); }, name);
}

template <class Opaque, class Attribute>
Status getAttribute(Opaque* descriptor, Attribute attribute, void* value, std::size_t bytes, std::size_t* written,
                    const char* name = __builtin_FUNCTION()) {
  return guard(
      [=](Context&) {
        giveIfWanted(written, bytesOf(attribute));
        if (bytes > 0 || written == nullptr) std::memcpy(value, &wordOf(descriptor, attribute, value, bytes), bytes);
      },
      name);
}

template <class Opaque>
Status create(Opaque** descriptor, const Opaque& contents, const char* name = __builtin_FUNCTION()) {
  return guard(
      [&](Context&) {
        result(descriptor) = nullptr;
        *descriptor = new Opaque(contents);
      },
      name);
}

template <class Opaque>
Status initialise(Opaque* descriptor, const Opaque& contents, const char* name = __builtin_FUNCTION()) {
  return guard([&](Context&) { described(descriptor) = contents; }, name);
}

template <class Opaque>
Status destroy(Opaque* descriptor, const char* name = __builtin_FUNCTION()) {
  return guard(
      [=](Context&) {
        if (descriptor != nullptr) Destroyed::get().add(std::shared_ptr<Opaque>(&described(descriptor)));
      },
      name);
}

constexpr std::uint32_t typeOfResult = ~0U;

Description descriptionOf(cublasComputeType_t kind, cudaDataType factors) {
  Description description{{static_cast<unsigned>(kind), static_cast<unsigned>(factors)}};
  description.data[CUBLASLT_MATMUL_DESC_FILL_MODE] = CUBLAS_FILL_MODE_FULL;
  description.data[CUBLASLT_MATMUL_DESC_EPILOGUE] = CUBLASLT_EPILOGUE_DEFAULT;
  description.data[CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE] = typeOfResult;
  description.data[CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE] = typeOfResult;
  return description;
}

Layout layoutOf(cudaDataType type, std::uint64_t rows, std::uint64_t columns, std::int64_t leadingDimension) {
  return {{static_cast<unsigned>(type), CUBLASLT_ORDER_COL, rows, columns, static_cast<std::uint64_t>(leadingDimension),
           1}};
}

Operand operandOf(const char* name, const void* data, Layout* layout) {
  const auto& words = described(layout).data;
  const auto attribute = [&](cublasLtMatrixLayoutAttribute_t which) { return static_cast<std::int64_t>(words[which]); };
  const std::int64_t order = attribute(CUBLASLT_MATRIX_LAYOUT_ORDER);
  if (order > CUBLASLT_ORDER_ROW || attribute(CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET) != 0)
    throw Unsupported{"a tiled or planar layout"};
  Matrix elements =
      Matrix::of(data, static_cast<int>(attribute(CUBLASLT_MATRIX_LAYOUT_TYPE)), attribute(CUBLASLT_MATRIX_LAYOUT_ROWS),
                 attribute(CUBLASLT_MATRIX_LAYOUT_COLS), attribute(CUBLASLT_MATRIX_LAYOUT_LD));
  const bool isByRows = order == CUBLASLT_ORDER_ROW;
  demand(elements.columnStep >= (isByRows ? elements.columns : elements.rows), badValue,
         "the leading dimension of its {} is {}, but that is stored by {}, as {} rows by {}", name, elements.columnStep,
         isByRows ? "rows" : "columns", elements.rows, elements.columns);
  if (isByRows) std::swap(elements.rowStep, elements.columnStep);
  return {name, elements, attribute(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)};
}

// GELU by its approximation with tanh, which the vendor's epilogue uses.
constexpr double geluScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double geluCubic = 0.044715;

double gelu(double x) { return 0.5 * x * (1 + std::tanh(geluScale * (x + geluCubic * x * x * x))); }

double geluSlope(double x) {
  const double tangent = std::tanh(geluScale * (x + geluCubic * x * x * x));
  return 0.5 * (1 + tangent + x * (1 - tangent * tangent) * geluScale * (1 + 3 * geluCubic * x * x));
}

/// An epilogue's number is a set of these.
enum Stage : std::uint16_t {
  Relu = 2,
  Bias = 4,
  ReluSlope = 8,
  BiasGradient = 16,
  Gelu = 32,
  GeluSlope = 64,
  Auxiliary = 128,
  SumsOfA = 256,
  SumsOfB = 512
};

/// The header's enumerators, and 0, which cuBLASLt takes for the default.
constexpr std::array<unsigned, 17> epilogues{0, 1, 2, 4, 6, 32, 36, 130, 134, 136, 152, 160, 164, 192, 208, 256, 512};

/// d = epilogue(alpha a b + beta c).
class Matmul {
 public:
  struct Arguments {
    const void* data;
    Layout* layout;
  };

  /// Throws `CallFailure` if the descriptors do not fit together.
  Matmul(Description* description, Arguments a, Arguments b, Arguments c, Arguments d)
      : description_(described(description)),
        a_(operandOf("A", a.data, a.layout).under(attribute<cublasOperation_t>(CUBLASLT_MATMUL_DESC_TRANSA))),
        b_(operandOf("B", b.data, b.layout).under(attribute<cublasOperation_t>(CUBLASLT_MATMUL_DESC_TRANSB))),
        c_(operandOf("C", c.data, c.layout).under(attribute<cublasOperation_t>(CUBLASLT_MATMUL_DESC_TRANSC))),
        d_(operandOf("D", d.data, d.layout)),
        batches_(static_cast<int>(d.layout->data[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT])),
        computation_(
            Computation::of(attribute<cublasComputeType_t>(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE), d_.first.type)) {
    const auto size = [](const Operand& operand) {
      return fmt::format("{} by {}", operand.first.rows, operand.first.columns);
    };
    const Matrix& result = d_.first;
    demand(a_.first.columns == b_.first.rows && a_.first.rows == result.rows && b_.first.columns == result.columns &&
               size(c_) == size(d_),
           badValue, "after their operations A is {}, B is {}, C is {} and D is {}", size(a_), size(b_), size(c_),
           size(d_));
    for (const Layout* layout : {a.layout, b.layout, c.layout}) {
      demand(std::cmp_equal(layout->data[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT], batches_), badValue,
             "its layouts have different counts of batches");
    }
    requireProduct(a_.first.type, b_.first.type, result.type, computation_);
    const NumberType factors = attribute<int>(CUBLASLT_MATMUL_DESC_SCALE_TYPE);
    demand(factors == computation_.factors || (computation_.factors.isInteger() && factors == CUDA_R_32F), badValue,
           "its scale type does not fit its kind of computation");
    const auto epilogue = attribute<unsigned>(CUBLASLT_MATMUL_DESC_EPILOGUE);
    if (epilogue >= 2 * SumsOfB) throw Unsupported{"that epilogue"};
    demand(std::ranges::count(epilogues, epilogue) > 0, badValue, "{} is no epilogue", epilogue);
    demand(attribute(CUBLASLT_MATMUL_DESC_FILL_MODE) == CUBLAS_FILL_MODE_FULL, notOffered,
           "it cannot compute only a triangle of D");
    demand(batches_ > 0, badOperand, "its count of batches is {}", batches_);
    const std::int64_t auxiliaryStep = attribute(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD);
    demand(!has(Auxiliary) || (auxiliaryStep >= result.rows && (!has(Relu | ReluSlope) || auxiliaryStep % 8 == 0)),
           badValue, "the leading dimension of its auxiliary matrix is {}, and D has {} rows", auxiliaryStep,
           result.rows);
  }

  void takeFactors(Context& context, const void* alpha, const void* beta) {
    const auto mode = attribute(CUBLASLT_MATMUL_DESC_POINTER_MODE);
    const NumberType type = attribute<int>(CUBLASLT_MATMUL_DESC_SCALE_TYPE);
    const bool isVector = mode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    alpha_ = Scalar::of(context, "alpha", Matrix::of(alpha, type, isVector ? d_.first.rows : 1),
                        mode != CUBLASLT_POINTER_MODE_HOST);
    if (mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO) return;
    beta_ = Scalar::of(context, "beta",
                       Matrix::of(beta, type, mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR ? d_.first.rows : 1),
                       mode == CUBLASLT_POINTER_MODE_DEVICE || mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR);
  }

  void operator()(Operands& operands) const {
    std::array<double, 2> largest{};
    for (int index = 0; index < batches_; ++index) computeMember(operands, index, largest);
    for (const auto& [which, value] : {std::pair(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, largest[0]),
                                       std::pair(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, largest[1])}) {
      if (attribute(which) != 0) operands.write("amax", Matrix::of(pointer(which), CUDA_R_32F)).set(0, 0, value);
    }
  }

 private:
  template <class T = std::int64_t>
  [[nodiscard]] T attribute(cublasLtMatmulDescAttributes_t which) const {
    return static_cast<T>(description_.data[which]);
  }
  [[nodiscard]] const void* pointer(cublasLtMatmulDescAttributes_t which) const {
    return hostPointer(description_.data[which]);
  }
  [[nodiscard]] bool has(unsigned stages) const {
    return (attribute<unsigned>(CUBLASLT_MATMUL_DESC_EPILOGUE) & stages) != 0;
  }

  [[nodiscard]] NumberType typeOf(cublasLtMatmulDescAttributes_t which, NumberType usual) const {
    return attribute(which) == typeOfResult ? usual : attribute<int>(which);
  }

  double scale(Operands& operands, cublasLtMatmulDescAttributes_t which) const {
    return attribute(which) == 0 ? 1 : operands.read("scale", Matrix::of(pointer(which), CUDA_R_32F)).at(0).real;
  }

  /// A factor for each row of D.
  std::vector<Number> factorsOf(Operands& operands, const Scalar& scalar, std::int64_t shift, double scaling) const {
    const bool isVector = scalar.onDevice && scalar.onDevice->rows > 1;
    std::vector<Number> factors(d_.first.rows, isVector ? 0 : scaling * operands.valueOf(scalar));
    if (!isVector) return factors;
    const Matrix each = operands.read(scalar.name, scalar.onDevice->shiftedBy(shift));
    for (std::int64_t row = 0; row < each.rows; ++row) factors[row] = scaling * each.at(row);
    return factors;
  }

  [[nodiscard]] Matrix biasOf(int index) const {
    const Matrix& d = d_.first;
    NumberType usual = d.type;
    // Results of 8 bits have a wider bias, and so do floats that are made of such factors.
    if (a_.first.type.bytes() == 1 && d.type.bytes() != 2)
      usual = d.type.bytes() == 1 && c_.first.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
    if (a_.first.type.isInteger()) usual = attribute<int>(CUBLASLT_MATMUL_DESC_SCALE_TYPE);
    return Matrix::of(pointer(CUBLASLT_MATMUL_DESC_BIAS_POINTER), typeOf(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, usual),
                      has(SumsOfB) ? d.columns : d.rows)
        .shiftedBy(index * attribute(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE));
  }

  /// For ReLU it has a bit for each element, and the view is of its bytes.
  [[nodiscard]] Matrix auxiliaryOf(int index) const {
    const int perElement = has(Relu | ReluSlope) ? 8 : 1;
    return Matrix::of(pointer(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER),
                      perElement == 8 ? CUDA_R_8U : typeOf(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, d_.first.type),
                      (d_.first.rows + perElement - 1) / perElement, d_.first.columns,
                      attribute(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD) / perElement)
        .shiftedBy(index * attribute(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE) / perElement);
  }

  [[nodiscard]] double activate(double x, const Matrix& auxiliary, double auxiliaryScale, std::int64_t row,
                                std::int64_t column) const {
    if (has(Relu | ReluSlope) && has(Auxiliary)) {
      std::byte& flags = *auxiliary.addressOf(row / 8, column);
      const std::byte bit = std::byte{1} << row % 8;
      if (has(ReluSlope)) return (flags & bit) == bit ? x : 0;
      flags = (row % 8 == 0 ? std::byte{} : flags) | (x >= 0 ? bit : std::byte{});
    }
    if (has(GeluSlope)) return x * geluSlope(auxiliary.at(row, column).real);
    if (has(Gelu) && has(Auxiliary)) auxiliary.set(row, column, x * auxiliaryScale);
    return has(Gelu) ? gelu(x) : (has(Relu) && x < 0 ? 0 : x);
  }

  void computeMember(Operands& operands, int index, std::array<double, 2>& largest) const {
    const std::vector<Number> alpha = factorsOf(
        operands, alpha_, index * attribute(CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE),
        scale(operands, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER) * scale(operands, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER));
    const std::vector<Number> beta =
        factorsOf(operands, beta_, 0, scale(operands, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER));
    const double resultScale = scale(operands, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER);
    const double auxiliaryScale = scale(operands, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER);
    const bool readsC = std::ranges::any_of(beta, [](Number factor) { return factor != 0; });
    const Matrix a = operands.read("A", a_.member(operands, index));
    const Matrix b = operands.read("B", b_.member(operands, index));
    const Matrix c = readsC ? operands.read("C", c_.member(operands, index)) : Matrix{};
    const Matrix d = operands.write("D", d_.member(operands, index));
    Matrix bias;
    if (has(Bias)) bias = operands.read("bias", biasOf(index));
    if (has(BiasGradient | SumsOfA | SumsOfB)) bias = operands.write("bias", biasOf(index));
    Matrix auxiliary;
    if (has(Auxiliary)) {
      auxiliary = has(ReluSlope | GeluSlope) ? operands.read("auxiliary matrix", auxiliaryOf(index))
                                             : operands.write("auxiliary matrix", auxiliaryOf(index));
    }

    // The gradient sums what D holds before it is rounded.
    std::vector<double> unrounded(has(BiasGradient) ? d.rows * d.columns : 0);
    std::mutex ofLargest;
    multiply(a, b, computation_.precision, [&](std::int64_t row, std::int64_t column, std::span<const Number> sums) {
      std::array<double, 2> own{};
      for (const Number sum : sums) {
        Number value = alpha[row] * sum;
        if (beta[row] != 0) value = value + beta[row] * c.at(row, column);
        if (has(Bias)) value = value + bias.at(row);
        own[1] = std::max(own[1], std::fabs(value.real));
        value.real = activate(value.real, auxiliary, auxiliaryScale, row, column);
        own[0] = std::max(own[0], std::fabs(value.real));
        if (!unrounded.empty()) unrounded[row + column * d.rows] = value.real;
        d.set(row++, column, resultScale * value);
      }
      const std::scoped_lock lock(ofLargest);
      largest = {std::max(largest[0], own[0]), std::max(largest[1], own[1])};
    });
    if (has(BiasGradient)) sumRows(Matrix::of(unrounded.data(), CUDA_R_64F, d.rows, d.columns, d.rows), bias);
    if (has(SumsOfA | SumsOfB)) sumRows(has(SumsOfA) ? a : b.transposed(), bias);
  }

  static void sumRows(const Matrix& terms, const Matrix& sums) {
    for (std::int64_t row = 0; row < terms.rows; ++row) {
      Number sum;
      for (std::int64_t column = 0; column < terms.columns; ++column) sum = sum + terms.at(row, column);
      sums.set(row, 0, sum);
    }
  }

  Description description_;
  Operand a_;
  Operand b_;
  Operand c_;
  Operand d_;
  int batches_;
  Computation computation_;
  Scalar alpha_;
  Scalar beta_;
};

/// A handle of cuBLAS serves too.
void requireHandle(cublasLtHandle_t handle) { cublasContext::of(reinterpret_cast<cublasHandle_t>(handle)); }

}  // namespace
}  // namespace heddle::dropin::blas

using namespace heddle::dropin;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

cublasStatus_t hipblasCreate(cublasHandle_t* handle);

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return cublasCreate(reinterpret_cast<cublasHandle_t*>(handle));
}
cublasStatus_t hipblasLtCreate(cublasLtHandle_t* handle) {
  return hipblasCreate(reinterpret_cast<cublasHandle_t*>(handle));
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return cublasDestroy(reinterpret_cast<cublasHandle_t>(handle));
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* description, cublasComputeType_t kind,
                                        cudaDataType factors) {
  return blas::create(description, blas::descriptionOf(kind, factors));
}
cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDesc_t description, cublasComputeType_t kind,
                                      cudaDataType factors) {
  return blas::initialise(description, blas::descriptionOf(kind, factors));
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t description) { return blas::destroy(description); }
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t description,
                                              cublasLtMatmulDescAttributes_t attribute, const void* value,
                                              size_t bytes) {
  return blas::setAttribute(description, attribute, value, bytes);
}
cublasStatus_t cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t description,
                                              cublasLtMatmulDescAttributes_t attribute, void* value, size_t bytes,
                                              size_t* written) {
  return blas::getAttribute(description, attribute, value, bytes, written);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leadingDimension) {
  return blas::create(layout, blas::layoutOf(type, rows, columns, leadingDimension));
}
cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayout_t layout, cudaDataType type, uint64_t rows,
                                        uint64_t columns, int64_t leadingDimension) {
  return blas::initialise(layout, blas::layoutOf(type, rows, columns, leadingDimension));
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return blas::destroy(layout); }
cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute, const void* value,
                                                size_t bytes) {
  return blas::setAttribute(layout, attribute, value, bytes);
}
cublasStatus_t cublasLtMatrixLayoutGetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute, void* value, size_t bytes,
                                                size_t* written) {
  return blas::getAttribute(layout, attribute, value, bytes, written);
}

// There is one algorithm, and it needs no workspace, so preferences change nothing.
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return blas::create(preference, {});
}
cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreference_t preference) {
  return blas::initialise(preference, {});
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return blas::destroy(preference);
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t /*attribute*/,
                                                    const void* /*value*/, size_t /*bytes*/) {
  return blas::guard([=](Context&) { blas::described(preference); });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t /*preference*/, int wanted,
                                              cublasLtMatmulHeuristicResult_t* results, int* count) {
  return blas::guard([=](Context&) {
    blas::requireHandle(handle);
    result(count) = 0;
    demand(wanted > 0, badValue, "it is asked for {} algorithms", wanted);
    const blas::Matmul validated(description, {nullptr, a}, {nullptr, b}, {nullptr, c}, {nullptr, d});
    result(results) = {.state = CUBLAS_STATUS_SUCCESS, .wavesCount = 1};
    *count = 1;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t ofA, const void* b, cublasLtMatrixLayout_t ofB,
                              const void* beta, const void* c, cublasLtMatrixLayout_t ofC, void* d,
                              cublasLtMatrixLayout_t ofD, const cublasLtMatmulAlgo_t* /*algorithm*/, void* workspace,
                              size_t workspaceBytes, cudaStream_t stream) {
  return blas::guard([=](Context& context) {
    blas::requireHandle(handle);
    blas::Matmul product(description, {a, ofA}, {b, ofB}, {c, ofC}, {d, ofD});
    product.takeFactors(context, alpha, beta);
    submitRoutine(context, stream, "cublasLtMatmul", [=](Operands& operands) {
      if (workspace != nullptr && workspaceBytes > 0)
        operands.requireRoom("workspace", Matrix::of(workspace, CUDA_R_8U, static_cast<std::int64_t>(workspaceBytes)));
      product(operands);
    });
  });
}
}
// NOLINTEND(readability-identifier-naming)
