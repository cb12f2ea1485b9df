// Validates the arguments of cuBLAS's routines. An enumerator may have NVIDIA's number or AMD's.

#include "libraries/blas.hpp"

namespace heddle::dropin::blas {
namespace {

/// 0 for none, 1 for the transpose, and 2 for the conjugate transpose.
unsigned numberOf(cublasOperation_t operation) {
  constexpr unsigned amdFirst = 111;
  const unsigned number = operation >= amdFirst && speaksAmd(Context::get()) ? operation - amdFirst : operation;
  demand(number <= CUBLAS_OP_C, badValue, "{} is no operation", static_cast<int>(operation));
  return number;
}

void requireSize(Size size) { demand(size >= 0, badValue, "a size is {}", size); }

}  // namespace

bool transposes(cublasOperation_t operation) { return numberOf(operation) != CUBLAS_OP_N; }

Matrix Operand::member(Operands& operands, std::int64_t index) const {
  if (!isArray) return first.shiftedBy(index * batchStride);
  Matrix one = first;
  // A vector with a negative increment starts at its far end.
  const std::int64_t start = first.rowStep < 0 ? (1 - first.rows) * first.rowStep : 0;
  one.data = static_cast<std::byte*>(operands.pointerAt(name, first.shiftedBy(-start).data, index));
  return one.shiftedBy(start);
}

Operand Operand::transposed(bool conjugates) const {
  return {name, first.transposed(conjugates), batchStride, isArray};
}

Operand Operand::under(cublasOperation_t operation) const {
  return transposes(operation) ? transposed(numberOf(operation) == CUBLAS_OP_C) : *this;
}

Operand Operand::shaped(Shape shape, cublasFillMode_t fill, cublasDiagType_t diagonal) const {
  constexpr unsigned amdUpper = 121;
  constexpr unsigned amdNonUnit = 131;
  Operand other = *this;
  other.first.shape = shape;
  other.first.isUpper = fill == CUBLAS_FILL_MODE_UPPER || isAmdValue(fill, amdUpper);
  other.first.hasUnitDiagonal = diagonal == CUBLAS_DIAG_UNIT || isAmdValue(diagonal, amdNonUnit + 1);
  demand(other.first.isUpper || fill == CUBLAS_FILL_MODE_LOWER || isAmdValue(fill, amdUpper + 1), badValue,
         "{} is neither the upper triangle nor the lower", static_cast<int>(fill));
  demand(other.first.hasUnitDiagonal || diagonal == CUBLAS_DIAG_NON_UNIT || isAmdValue(diagonal, amdNonUnit), badValue,
         "{} is no kind of diagonal", static_cast<int>(diagonal));
  return other;
}

Operand vector(const char* name, const Strided& given, Size count) {
  requireSize(count);
  Matrix elements = Matrix::of(given.pointer.address, given.pointer.type, count);
  elements.rowStep = given.step;
  if (given.step < 0 && count > 0) elements = elements.shiftedBy((1 - count) * given.step);
  return {name, elements, given.batchStride, given.pointer.isArray};
}

Operand matrix(const char* name, const Strided& given, Size rows, Size columns) {
  requireSize(rows);
  requireSize(columns);
  demand(given.step >= std::max<Size>(rows, 1), badValue,
         "the leading dimension of its {} is {}, but that is stored by columns, as {} rows by {}", name, given.step,
         rows, columns);
  return {name, Matrix::of(given.pointer.address, given.pointer.type, rows, columns, given.step), given.batchStride,
          given.pointer.isArray};
}

Operand matrix(const char* name, const Strided& given, cublasOperation_t operation, Size rows, Size columns) {
  if (transposes(operation)) std::swap(rows, columns);
  return matrix(name, given, rows, columns).under(operation);
}

Status Call::submit(const std::function<Compute()>& prepare) const {
  return guard(
      [&](Context& context) {
        cudaStream_t stream = cublasContext::of(handle_).stream;
        if (Compute compute = prepare()) submitRoutine(context, stream, name_, std::move(compute));
      },
      name_);
}

Status Call::submit(Pointer result, const std::function<std::function<Number(Operands&)>()>& prepare) const {
  return guard(
      [&](Context& context) {
        const cublasContext& handle = cublasContext::of(handle_);
        result.type.requireKnown();
        demand(result.address != nullptr, badValue, "the pointer for its result is null");
        const Matrix place = Matrix::of(result.address, result.type);
        const Block* block = context.heap.find(addressOf(result.address));
        const bool isAwaited = handle.pointerMode == CUBLAS_POINTER_MODE_HOST;
        const bool isOnHost = isAwaited && block == nullptr;
        const auto compute = [place, isOnHost, valueOf = prepare()](Operands& operands) {
          const Number value = valueOf(operands);
          (isOnHost ? place : operands.write("result", place)).set(0, 0, value);
        };
        submitRoutine(context, handle.stream, name_, compute, isAwaited);
      },
      name_);
}

Scalar Call::scalar(const char* name, Pointer pointer) const {
  return Scalar::of(Context::get(), name, Matrix::of(pointer.address, pointer.type),
                    handle_->pointerMode == CUBLAS_POINTER_MODE_DEVICE);
}

Computation Computation::of(cublasComputeType_t kind, NumberType result) {
  // In the order of AMD's numbers. Each may stand for more precision than it names.
  constexpr std::array<std::pair<int, cudaDataType>, 12> kinds{{{CUBLAS_COMPUTE_16F, CUDA_R_16F},
                                                                {CUBLAS_COMPUTE_16F_PEDANTIC, CUDA_R_16F},
                                                                {CUBLAS_COMPUTE_32F, CUDA_R_32F},
                                                                {CUBLAS_COMPUTE_32F_PEDANTIC, CUDA_R_32F},
                                                                {CUBLAS_COMPUTE_32F_FAST_16F, CUDA_R_32F},
                                                                {CUBLAS_COMPUTE_32F_FAST_16BF, CUDA_R_32F},
                                                                {CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F},
                                                                {CUBLAS_COMPUTE_64F, CUDA_R_64F},
                                                                {CUBLAS_COMPUTE_64F_PEDANTIC, CUDA_R_64F},
                                                                {CUBLAS_COMPUTE_32I, CUDA_R_32I},
                                                                {CUBLAS_COMPUTE_32I_PEDANTIC, CUDA_R_32I},
                                                                {CUBLAS_COMPUTE_32F_EMULATED_16BFX9, CUDA_R_32F}}};
  const auto number = static_cast<unsigned>(kind);
  const auto* found = number < kinds.size()
                          ? &kinds.at(number)
                          : std::ranges::find(kinds, static_cast<int>(number), [](auto one) { return one.first; });
  demand(found != kinds.end(), badValue, "{} is no kind of computation", number);
  if (result.isComplex()) return of(NumberType(found->second == CUDA_R_64F ? CUDA_C_64F : CUDA_C_32F));
  return of(NumberType(found->second));
}

void requireProduct(NumberType a, NumberType b, NumberType result, const Computation& computation) {
  for (const NumberType type : {a, b, result, computation.factors}) type.requireKnown();
  const NumberType sums = computation.factors.realPart();
  const bool isTiny = a.bytes() == 1 && !a.isInteger();
  const bool isWidened =
      result.is(CUDA_R_32F) && a.isComplex() == result.isComplex() && !a.is(CUDA_R_64F) && !a.is(CUDA_R_32I);
  const bool fits = sums == CUDA_R_32I   ? a == CUDA_R_8I && result.isInteger()
                    : sums == CUDA_R_32F ? isTiny || isWidened || (result == a && !a.isInteger() && !a.is(CUDA_R_64F))
                                         : result == a && a.realPart() == sums;
  require((a == b || (isTiny && b.bytes() == 1)) && fits, notOffered,
          "it has no product of those types with that kind of computation");
}

}  // namespace heddle::dropin::blas
