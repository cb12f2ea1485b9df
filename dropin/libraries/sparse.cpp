// cuSPARSE's generic products of a sparse matrix with a dense vector or matrix.

#include <cusparse.h>

#include "libraries/operands.hpp"

// NOLINTBEGIN(readability-identifier-naming): the vendor's headers name these.
struct cusparseContext : heddle::dropin::Handle<cusparseContext> {
  static constexpr cudaError_t staleCode = heddle::dropin::badHandle;
  static constexpr const char* noun = "handle";

  cudaStream_t stream = nullptr;
  cusparsePointerMode_t pointerMode = CUSPARSE_POINTER_MODE_HOST;
};

/// Only the routines that the stand-in lacks would read it.
struct cusparseMatDescr {};
// NOLINTEND(readability-identifier-naming)

namespace heddle::dropin {

/// An array of a sparse matrix, or a dense operand, with the distance to the next of its batch.
struct Batched {
  Matrix first;
  std::int64_t stride = 0;

  [[nodiscard]] Matrix member(int index) const { return first.shiftedBy(index * stride); }
};

struct SparseMatrix {
  cusparseFormat_t format;
  std::int64_t rows;
  std::int64_t columns;
  int base;
  Batched major;  ///< The offsets of the rows or the columns, or for COO each entry's row.
  Batched minor;  ///< Each entry's other index.
  Batched values;
  int batches = 1;
};

struct DenseMatrix {
  Batched elements;
  int batches = 1;
};

}  // namespace heddle::dropin

// NOLINTBEGIN(readability-identifier-naming)
struct cusparseSpMatDescr : heddle::dropin::Handle<cusparseSpMatDescr> {
  static constexpr cudaError_t staleCode = heddle::dropin::badValue;
  static constexpr const char* noun = "sparse matrix";

  explicit cusparseSpMatDescr(const heddle::dropin::SparseMatrix& matrix) : matrix(matrix) {}

  heddle::dropin::SparseMatrix matrix;
};

struct cusparseDnMatDescr : heddle::dropin::Handle<cusparseDnMatDescr> {
  static constexpr cudaError_t staleCode = heddle::dropin::badValue;
  static constexpr const char* noun = "dense operand";

  explicit cusparseDnMatDescr(const heddle::dropin::Matrix& elements) : matrix{{elements}} {}

  heddle::dropin::DenseMatrix matrix;
};
// NOLINTEND(readability-identifier-naming)

namespace heddle::dropin {
namespace {

cusparseStatus_t guardSparse(const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION()) {
  return static_cast<cusparseStatus_t>(guardRoutine(Library::Sparse, body, name));
}

SparseMatrix& sparseOf(cusparseConstSpMatDescr_t descriptor) { return cusparseSpMatDescr::of(descriptor).matrix; }
DenseMatrix& denseOf(cusparseConstDnMatDescr_t descriptor) { return cusparseDnMatDescr::of(descriptor).matrix; }

/// A vector is a matrix of one column.
cusparseConstDnMatDescr_t asMatrix(cusparseConstDnVecDescr_t vector) {
  return reinterpret_cast<cusparseConstDnMatDescr_t>(vector);
}

struct Indices {
  const void* data;
  cusparseIndexType_t type;

  [[nodiscard]] Batched of(std::int64_t count) const {
    demand(type == CUSPARSE_INDEX_32I || type == CUSPARSE_INDEX_64I, badValue, "an index has 32 or 64 bits");
    return {Matrix::of(data, type == CUSPARSE_INDEX_32I ? CUDA_R_32I : CUDA_R_64I, count)};
  }
};

cusparseStatus_t createSparse(cusparseSpMatDescr_t* descriptor, cusparseFormat_t format, std::int64_t rows,
                              std::int64_t columns, Indices major, Indices minor, cusparseIndexBase_t base,
                              const Matrix& values, const char* name = __builtin_FUNCTION()) {
  return guardSparse(
      [&](Context&) {
        result(descriptor) = nullptr;
        demand(rows >= 0 && columns >= 0 && values.rows >= 0, badValue, "a size is negative");
        demand(base == CUSPARSE_INDEX_BASE_ZERO || base == CUSPARSE_INDEX_BASE_ONE, badValue,
               "{} is no base of indices", static_cast<int>(base));
        const std::int64_t lines = format == CUSPARSE_FORMAT_CSR ? rows : columns;
        *descriptor = new cusparseSpMatDescr({format,
                                              rows,
                                              columns,
                                              base,
                                              major.of(format == CUSPARSE_FORMAT_COO ? values.rows : lines + 1),
                                              minor.of(values.rows),
                                              {values}});
      },
      name);
}

cusparseStatus_t createDense(cusparseDnMatDescr_t* descriptor, Matrix elements, cusparseOrder_t order,
                             const char* name = __builtin_FUNCTION()) {
  return guardSparse(
      [&](Context&) {
        result(descriptor) = nullptr;
        const bool isByRows = order == CUSPARSE_ORDER_ROW;
        demand(isByRows || order == CUSPARSE_ORDER_COL, badValue, "{} is no order", static_cast<int>(order));
        demand(elements.rows >= 0 && elements.columns >= 0, badValue, "a size is negative");
        demand(elements.columnStep >= (isByRows ? elements.columns : elements.rows), badValue,
               "its leading dimension is {}, but it is stored by {}, as {} rows by {}", elements.columnStep,
               isByRows ? "rows" : "columns", elements.rows, elements.columns);
        if (isByRows) std::swap(elements.rowStep, elements.columnStep);
        *descriptor = new cusparseDnMatDescr(elements);
      },
      name);
}

cusparseStatus_t createSparseHandle(cusparseHandle_t* handle, const char* name = __builtin_FUNCTION()) {
  return guardSparse(
      [=](Context&) {
        noteVendor(name);
        result(handle) = nullptr;
        *handle = new cusparseContext;
      },
      name);
}

/// The index, counted from 0. A GPU would read or write outside its operands for one that is out of range.
std::int64_t indexAt(const Matrix& indices, std::int64_t place, int base, std::int64_t least, std::int64_t most,
                     const char* noun) {
  const std::int64_t index = static_cast<std::int64_t>(indices.at(place).real) - base;
  if (index >= least && index <= most) return index;
  throw CallFailure{badOperand,
                    {.kind = FindingKind::OutOfBounds,
                     .message = fmt::format("{} {} of a sparse matrix is {}, and must be from {} to {}", noun, place,
                                            index + base, least + base, most + base),
                     .help = "check the matrix's sizes, its count of entries, and the base of its indices"}};
}

struct Entry {
  std::int64_t row;
  std::int64_t column;
  Number value;
};

/// Those of op(A), in the order that they are stored.
std::vector<Entry> entriesOf(Operands& operands, const SparseMatrix& sparse, int index, cusparseOperation_t operation) {
  const bool isByColumns = sparse.format == CUSPARSE_FORMAT_CSC;
  const bool isCompressed = sparse.format != CUSPARSE_FORMAT_COO;
  const Matrix major = operands.read(isCompressed ? "offsets" : "row indices", sparse.major.member(index));
  const Matrix minor = operands.read("indices", sparse.minor.member(index));
  Matrix values = operands.read("values", sparse.values.member(index));
  values.isConjugated = operation == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;

  std::vector<Entry> entries;
  entries.reserve(values.rows);
  const auto add = [&](std::int64_t line, std::int64_t place) {
    std::int64_t other =
        indexAt(minor, place, sparse.base, 0, (isByColumns ? sparse.rows : sparse.columns) - 1, "index");
    if (isByColumns == (operation == CUSPARSE_OPERATION_NON_TRANSPOSE)) std::swap(line, other);
    entries.push_back({line, other, values.at(place)});
  };
  if (!isCompressed) {
    for (std::int64_t place = 0; place < values.rows; ++place)
      add(indexAt(major, place, sparse.base, 0, sparse.rows - 1, "row index"), place);
    return entries;
  }
  std::int64_t place = indexAt(major, 0, sparse.base, 0, 0, "offset");
  // cuSPARSE would add any entries past the last offset to the last line. The members of a batch may be padded.
  if (sparse.batches == 1) indexAt(major, major.rows - 1, sparse.base, values.rows, values.rows, "offset");
  for (std::int64_t line = 0; line + 1 < major.rows; ++line) {
    for (const std::int64_t end = indexAt(major, line + 1, sparse.base, place, values.rows, "offset"); place < end;
         ++place)
      add(line, place);
  }
  return entries;
}

/// c = alpha op(a) op(b) + beta c.
struct SparseProduct {
  cusparseOperation_t ofA;
  cusparseOperation_t ofB;
  SparseMatrix a;
  DenseMatrix b;
  DenseMatrix c;
  std::array<const char*, 2> names;  ///< Of b and c.
  Scalar alpha;
  Scalar beta;

  [[nodiscard]] Matrix rightFactor(const Matrix& stored) const {
    return ofB == CUSPARSE_OPERATION_NON_TRANSPOSE ? stored
                                                   : stored.transposed(ofB == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
  }

  void validate() const {
    for (const unsigned operation : {ofA, ofB})
      demand(operation <= CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE, badValue, "{} is no operation", operation);
    const auto [rows, depth] =
        ofA == CUSPARSE_OPERATION_NON_TRANSPOSE ? std::pair(a.rows, a.columns) : std::pair(a.columns, a.rows);
    const Matrix right = rightFactor(b.elements.first);
    const Matrix& sums = c.elements.first;
    demand(right.rows == depth && sums.rows == rows && sums.columns == right.columns, badValue,
           "after their operations A is {} by {}, {} is {} by {}, and {} is {} by {}", rows, depth, names[0],
           right.rows, right.columns, names[1], sums.rows, sums.columns);
    demand((a.batches == 1 || a.batches == c.batches) && (b.batches == 1 || b.batches == c.batches), badValue,
           "its operands have different counts of batches");
  }

  /// A row that no entry refers to may be unwritten.
  void readRowsOf(Operands& operands, const Matrix& right, const std::vector<Entry>& entries) const {
    std::set<std::int64_t> used;
    for (const Entry& entry : entries) used.insert(entry.column);
    for (const std::int64_t index : used) {
      Matrix row = right.shiftedBy(index * right.rowStep);
      row.rows = 1;
      operands.read(names[0], row);
    }
  }

  void operator()(Operands& operands) const {
    const Number factor = operands.valueOf(alpha);
    const Number kept = operands.valueOf(beta);
    for (int index = 0; index < c.batches; ++index) {
      const std::vector<Entry> entries = entriesOf(operands, a, a.batches > 1 ? index : 0, ofA);
      const Matrix right = rightFactor(operands.reach(names[0], b.elements.member(b.batches > 1 ? index : 0)));
      if (!operands.isWritten(right)) readRowsOf(operands, right, entries);
      const Matrix target = operands.accumulate(names[1], c.elements.member(index), kept);
      inParallel(target.columns, 4 * (std::ssize(entries) + target.rows), [&](std::int64_t first, std::int64_t end) {
        for (std::int64_t column = first; column < end; ++column) {
          std::vector<Number> sums(target.rows);
          for (const Entry& entry : entries)
            sums[entry.row] = sums[entry.row] + entry.value * right.at(entry.column, column);
          for (std::int64_t row = 0; row < target.rows; ++row)
            target.set(row, column,
                       kept == 0 ? factor * sums[row] : factor * sums[row] + kept * target.at(row, column));
        }
      });
    }
  }
};

struct ProductArguments {
  cusparseHandle_t handle;
  cusparseOperation_t ofA;
  cusparseOperation_t ofB;
  const void* alpha;
  cusparseConstSpMatDescr_t a;
  cusparseConstDnMatDescr_t b;
  const void* beta;
  cusparseConstDnMatDescr_t c;
  cudaDataType factors;
  std::array<const char*, 2> names;
};

/// The calls that prepare a product only validate it, since the stand-in needs no buffer.
cusparseStatus_t sparseProduct(const ProductArguments& given, bool runs, std::optional<std::size_t*> bufferBytes,
                               const char* name = __builtin_FUNCTION()) {
  return guardSparse(
      [&](Context& context) {
        const cusparseContext& handle = cusparseContext::of(given.handle);
        SparseProduct product{given.ofA, given.ofB, sparseOf(given.a), denseOf(given.b), denseOf(given.c), given.names};
        product.validate();
        if (bufferBytes) result(*bufferBytes) = 0;
        if (!runs) return;
        const bool isOnDevice = handle.pointerMode == CUSPARSE_POINTER_MODE_DEVICE;
        product.alpha = Scalar::of(context, "alpha", Matrix::of(given.alpha, given.factors), isOnDevice);
        product.beta = Scalar::of(context, "beta", Matrix::of(given.beta, given.factors), isOnDevice);
        submitRoutine(context, handle.stream, name, product);
      },
      name);
}

cusparseStatus_t setBatch(cusparseSpMatDescr_t descriptor, int count, std::int64_t majorStride, std::int64_t stride,
                          const char* name = __builtin_FUNCTION()) {
  return guardSparse(
      [=](Context&) {
        demand(count > 0, badValue, "its batch has {} members", count);
        SparseMatrix& sparse = sparseOf(descriptor);
        sparse.batches = count;
        sparse.major.stride = majorStride;
        sparse.minor.stride = sparse.values.stride = stride;
      },
      name);
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
extern "C" {

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) { return createSparseHandle(handle); }
cusparseStatus_t hipsparseCreate(cusparseHandle_t* handle) { return createSparseHandle(handle); }
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  return guardSparse([=](Context&) { delete &cusparseContext::of(handle); });
}
cusparseStatus_t cusparseGetVersion(cusparseHandle_t /*handle*/, int* version) {
  return guardSparse([=](Context&) { result(version) = CUSPARSE_VERSION; });
}
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  return guardSparse([=](Context&) { cusparseContext::of(handle).stream = stream; });
}
cusparseStatus_t cusparseGetStream(cusparseHandle_t handle, cudaStream_t* stream) {
  return guardSparse([=](Context&) { result(stream) = cusparseContext::of(handle).stream; });
}
cusparseStatus_t cusparseSetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t mode) {
  return guardSparse([=](Context&) { cusparseContext::of(handle).pointerMode = mode; });
}
cusparseStatus_t cusparseGetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t* mode) {
  return guardSparse([=](Context&) { result(mode) = cusparseContext::of(handle).pointerMode; });
}

cusparseStatus_t cusparseCreateMatDescr(cusparseMatDescr_t* descriptor) {
  return guardSparse([=](Context&) {
    static cusparseMatDescr only;
    result(descriptor) = &only;
  });
}
cusparseStatus_t cusparseDestroyMatDescr(cusparseMatDescr_t /*descriptor*/) { return CUSPARSE_STATUS_SUCCESS; }
cusparseStatus_t cusparseSetMatType(cusparseMatDescr_t /*descriptor*/, cusparseMatrixType_t /*type*/) {
  return CUSPARSE_STATUS_SUCCESS;
}
cusparseStatus_t cusparseSetMatIndexBase(cusparseMatDescr_t /*descriptor*/, cusparseIndexBase_t /*base*/) {
  return CUSPARSE_STATUS_SUCCESS;
}

#define HEDDLE_COMPRESSED(Name, format)                                                                       \
  cusparseStatus_t cusparseCreate##Name(cusparseSpMatDescr_t* descriptor, int64_t rows, int64_t columns,      \
                                        int64_t count, void* offsets, void* indices, void* values,            \
                                        cusparseIndexType_t offsetType, cusparseIndexType_t indexType,        \
                                        cusparseIndexBase_t base, cudaDataType type) {                        \
    return createSparse(descriptor, format, rows, columns, {offsets, offsetType}, {indices, indexType}, base, \
                        Matrix::of(values, type, count));                                                     \
  }
HEDDLE_COMPRESSED(Csr, CUSPARSE_FORMAT_CSR)
HEDDLE_COMPRESSED(Csc, CUSPARSE_FORMAT_CSC)
#undef HEDDLE_COMPRESSED

cusparseStatus_t cusparseCreateCoo(cusparseSpMatDescr_t* descriptor, int64_t rows, int64_t columns, int64_t count,
                                   void* rowIndices, void* columnIndices, void* values, cusparseIndexType_t indexType,
                                   cusparseIndexBase_t base, cudaDataType type) {
  return createSparse(descriptor, CUSPARSE_FORMAT_COO, rows, columns, {rowIndices, indexType},
                      {columnIndices, indexType}, base, Matrix::of(values, type, count));
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t* descriptor, int64_t size, void* values, cudaDataType type) {
  return createDense(reinterpret_cast<cusparseDnMatDescr_t*>(descriptor), Matrix::of(values, type, size, 1, size),
                     CUSPARSE_ORDER_COL);
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* descriptor, int64_t rows, int64_t columns,
                                     int64_t leadingDimension, void* values, cudaDataType type, cusparseOrder_t order) {
  return createDense(descriptor, Matrix::of(values, type, rows, columns, leadingDimension), order);
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t descriptor) {
  return guardSparse([=](Context&) { delete &cusparseSpMatDescr::of(descriptor); });
}
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t descriptor) {
  return guardSparse([=](Context&) { delete &cusparseDnMatDescr::of(descriptor); });
}

cusparseStatus_t cusparseSpMatGetSize(cusparseConstSpMatDescr_t descriptor, int64_t* rows, int64_t* columns,
                                      int64_t* count) {
  return guardSparse([=](Context&) {
    const SparseMatrix& sparse = sparseOf(descriptor);
    result(rows) = sparse.rows;
    result(columns) = sparse.columns;
    result(count) = sparse.values.first.rows;
  });
}
cusparseStatus_t cusparseSpMatGetFormat(cusparseConstSpMatDescr_t descriptor, cusparseFormat_t* format) {
  return guardSparse([=](Context&) { result(format) = sparseOf(descriptor).format; });
}
cusparseStatus_t cusparseSpMatGetValues(cusparseSpMatDescr_t descriptor, void** values) {
  return guardSparse([=](Context&) { result(values) = sparseOf(descriptor).values.first.data; });
}
cusparseStatus_t cusparseSpMatSetValues(cusparseSpMatDescr_t descriptor, void* values) {
  return guardSparse([=](Context&) { sparseOf(descriptor).values.first.data = static_cast<std::byte*>(values); });
}
cusparseStatus_t cusparseDnMatGetValues(cusparseDnMatDescr_t descriptor, void** values) {
  return guardSparse([=](Context&) { result(values) = denseOf(descriptor).elements.first.data; });
}
cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t descriptor, void* values) {
  return guardSparse([=](Context&) { denseOf(descriptor).elements.first.data = static_cast<std::byte*>(values); });
}

cusparseStatus_t cusparseCsrSetPointers(cusparseSpMatDescr_t descriptor, void* major, void* minor, void* values) {
  return guardSparse([=](Context&) {
    SparseMatrix& sparse = sparseOf(descriptor);
    sparse.major.first.data = static_cast<std::byte*>(major);
    sparse.minor.first.data = static_cast<std::byte*>(minor);
    sparse.values.first.data = static_cast<std::byte*>(values);
  });
}

cusparseStatus_t cusparseCsrSetStridedBatch(cusparseSpMatDescr_t descriptor, int count, int64_t offsetsStride,
                                            int64_t stride) {
  return setBatch(descriptor, count, offsetsStride, stride);
}
cusparseStatus_t cusparseCooSetStridedBatch(cusparseSpMatDescr_t descriptor, int count, int64_t stride) {
  return setBatch(descriptor, count, stride, stride);
}
cusparseStatus_t cusparseDnMatSetStridedBatch(cusparseDnMatDescr_t descriptor, int count, int64_t stride) {
  return guardSparse([=](Context&) {
    demand(count > 0, badValue, "its batch has {} members", count);
    denseOf(descriptor).batches = count;
    denseOf(descriptor).elements.stride = stride;
  });
}

#define HEDDLE_PRODUCT(suffix, Last, runs, bufferBytes)                                                              \
  cusparseStatus_t cusparseSpMV##suffix(cusparseHandle_t handle, cusparseOperation_t ofA, const void* alpha,         \
                                        cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x, const void* beta,  \
                                        cusparseDnVecDescr_t y, cudaDataType factors, cusparseSpMVAlg_t,             \
                                        [[maybe_unused]] Last last) {                                                \
    return sparseProduct({handle,                                                                                    \
                          ofA,                                                                                       \
                          CUSPARSE_OPERATION_NON_TRANSPOSE,                                                          \
                          alpha,                                                                                     \
                          a,                                                                                         \
                          asMatrix(x),                                                                               \
                          beta,                                                                                      \
                          asMatrix(y),                                                                               \
                          factors,                                                                                   \
                          {"x", "y"}},                                                                               \
                         runs, bufferBytes);                                                                         \
  }                                                                                                                  \
  cusparseStatus_t cusparseSpMM##suffix(cusparseHandle_t handle, cusparseOperation_t ofA, cusparseOperation_t ofB,   \
                                        const void* alpha, cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b, \
                                        const void* beta, cusparseDnMatDescr_t c, cudaDataType factors,              \
                                        cusparseSpMMAlg_t, [[maybe_unused]] Last last) {                             \
    return sparseProduct({handle, ofA, ofB, alpha, a, b, beta, c, factors, {"B", "C"}}, runs, bufferBytes);          \
  }
HEDDLE_PRODUCT(, void*, true, std::nullopt)
HEDDLE_PRODUCT(_preprocess, void*, false, std::nullopt)
HEDDLE_PRODUCT(_bufferSize, size_t*, false, last)
#undef HEDDLE_PRODUCT

const char* cusparseGetErrorName(cusparseStatus_t status) { return statusName(Library::Sparse, status, false); }
const char* cusparseGetErrorString(cusparseStatus_t status) { return statusName(Library::Sparse, status, false); }
const char* hipsparseGetErrorName(int status) { return statusName(Library::Sparse, status, true); }
const char* hipsparseGetErrorString(int status) { return statusName(Library::Sparse, status, true); }
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
