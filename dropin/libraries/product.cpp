// The factors are packed into panels, and a small kernel keeps a tile of sums in registers: Goto and van de Geijn,
// "Anatomy of High-Performance Matrix Multiplication", 2008.

#include "libraries/product.hpp"

#include <array>
#include <cmath>
#include <memory>

#include "libraries/routine.hpp"
#include "os/cpu_clones.hpp"

namespace heddle::dropin {
namespace {

// A tile fills twelve of AVX's sixteen registers.
template <class T>
constexpr std::int64_t tileRows = 64 / sizeof(T);
constexpr std::int64_t tileColumns = 6;

// A block is one task. A slice of its panels stays in the second level of the cache.
constexpr std::int64_t tilesDown = 8;
constexpr std::int64_t tilesAcross = 16;
constexpr std::int64_t sliceDepth = 256;

template <class T>
using Tile = std::array<std::array<T, tileRows<T>>, tileColumns>;

template <class T>
[[gnu::always_inline]] inline void addProducts(const T* a, const T* b, std::int64_t depth, Tile<T>& tile) {
  Tile<T> sums = tile;
  for (std::int64_t inner = 0; inner < depth; ++inner, a += tileRows<T>, b += tileColumns) {
#pragma GCC unroll 6
    for (int column = 0; column < tileColumns; ++column) {
#pragma GCC unroll 1
      for (int row = 0; row < tileRows<T>; ++row) sums[column][row] = std::fma(a[row], b[column], sums[column][row]);
    }
  }
  tile = sums;
}

HEDDLE_FOR_EACH_CPU void addToTile(const float* a, const float* b, std::int64_t depth, Tile<float>& tile) {
  addProducts(a, b, depth, tile);
}

HEDDLE_FOR_EACH_CPU void addToTile(const double* a, const double* b, std::int64_t depth, Tile<double>& tile) {
  addProducts(a, b, depth, tile);
}

std::int64_t dividedUp(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

/// Panels of `Width` lines, in which the lines' elements of one inner index lie together. The last is padded with 0.
template <class T, std::int64_t Width, class Element>
std::unique_ptr<T[]> pack(std::int64_t lines, std::int64_t depth, const Element& element) {
  const std::int64_t count = dividedUp(lines, Width);
  auto panels = std::make_unique_for_overwrite<T[]>(count * Width * depth);
  inParallel(count, Width * depth, [&](std::int64_t first, std::int64_t end) {
    T* next = panels.get() + first * Width * depth;
    for (std::int64_t start = first * Width; start < end * Width; start += Width) {
      for (std::int64_t inner = 0; inner < depth; ++inner) {
        for (std::int64_t line = start; line < start + Width; ++line)
          *next++ = line < lines ? static_cast<T>(element(line, inner)) : 0;
      }
    }
  });
  return panels;
}

/// The lines are the matrix's rows.
template <class T, std::int64_t Width>
std::unique_ptr<T[]> packReal(const Matrix& matrix) {
  if (matrix.shape != Matrix::Shape::General || matrix.type != NumberType(sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F))
    return pack<T, Width>(matrix.rows, matrix.columns,
                          [&](auto row, auto column) { return matrix.at(row, column).real; });
  return pack<T, Width>(
      matrix.rows, matrix.columns,
      [data = reinterpret_cast<const T*>(matrix.data), down = matrix.rowStep, across = matrix.columnStep](
          auto row, auto column) { return data[row * down + column * across]; });
}

/// A complex product is a real one of twice the rows and twice the depth. Each element of `a` becomes the block
/// ((re, -im), (im, re)), and each of `b` and of the result a column (re, im).
template <class T>
class Product {
 public:
  Product(const Matrix& a, const Matrix& b)
      : parts_(a.type.isComplex() || b.type.isComplex() ? 2 : 1),
        rows_(a.rows * parts_),
        columns_(b.columns),
        depth_(a.columns * parts_) {
    if (parts_ == 1) {
      left_ = packReal<T, tileRows<T>>(a);
      right_ = packReal<T, tileColumns>(b.transposed());
      return;
    }
    left_ = pack<T, tileRows<T>>(rows_, depth_, [&](auto row, auto inner) {
      const Number value = a.at(row / 2, inner / 2);
      return row % 2 == inner % 2 ? value.real : (row % 2 == 1 ? value.imaginary : -value.imaginary);
    });
    right_ = pack<T, tileColumns>(columns_, depth_, [&](auto column, auto inner) {
      const Number value = b.at(inner / 2, column);
      return inner % 2 == 0 ? value.real : value.imaginary;
    });
  }

  void compute(const ProductSink& sink) const {
    const std::int64_t down = dividedUp(rows_, blockRows);
    inParallel(down * dividedUp(columns_, blockColumns),
               blockRows * std::min(columns_, blockColumns) * (depth_ / 32 + 4),
               [&](std::int64_t first, std::int64_t end) {
                 for (std::int64_t block = first; block < end; ++block)
                   computeBlock(block % down * blockRows, block / down * blockColumns, sink);
               });
  }

 private:
  static constexpr std::int64_t blockRows = tilesDown * tileRows<T>;
  static constexpr std::int64_t blockColumns = tilesAcross * tileColumns;

  void computeBlock(std::int64_t top, std::int64_t left, const ProductSink& sink) const {
    const std::int64_t rows = std::min(blockRows, rows_ - top);
    const std::int64_t columns = std::min(blockColumns, columns_ - left);
    const std::int64_t down = dividedUp(rows, tileRows<T>);
    std::vector<Tile<T>> tiles(down * dividedUp(columns, tileColumns));
    for (std::int64_t inner = 0; inner < depth_; inner += sliceDepth) {
      for (std::int64_t tile = 0; tile < std::ssize(tiles); ++tile) {
        addToTile(&left_[(top + tile % down * tileRows<T>)*depth_ + inner * tileRows<T>],
                  &right_[(left + tile / down * tileColumns) * depth_ + inner * tileColumns],
                  std::min(sliceDepth, depth_ - inner), tiles[tile]);
      }
    }
    std::array<Number, blockRows> sums;
    for (std::int64_t column = 0; column < columns; ++column) {
      const auto sum = [&](std::int64_t row) {
        return tiles[column / tileColumns * down + row / tileRows<T>][column % tileColumns][row % tileRows<T>];
      };
      const std::span line = std::span(sums).first(rows / parts_);
      for (std::int64_t row = 0; row < std::ssize(line); ++row)
        line[row] = parts_ == 1 ? Number(sum(row)) : Number(sum(2 * row), sum(2 * row + 1));
      sink(top / parts_, left + column, line);
    }
  }

  std::int64_t parts_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t depth_;
  std::unique_ptr<T[]> left_;
  std::unique_ptr<T[]> right_;
};

bool isFinite(const Matrix& matrix) {
  for (std::int64_t at = 0; at < matrix.rows * matrix.columns; ++at) {
    const Number value = matrix.at(at % matrix.rows, at / matrix.rows);
    if (!std::isfinite(value.real) || !std::isfinite(value.imaginary)) return false;
  }
  return true;
}

/// The zeros outside a triangle are no factors: an infinity times one of them would be a NaN.
void multiplySkippingZeros(const Matrix& a, const Matrix& b, const ProductSink& sink) {
  const auto counts = [](const Matrix& matrix, std::int64_t row, std::int64_t column) {
    return matrix.shape != Matrix::Shape::Triangular || row == column || matrix.stores(row, column);
  };
  std::vector<Number> sums(a.rows * b.columns);
  for (std::int64_t at = 0; at < std::ssize(sums); ++at) {
    const std::int64_t row = at % a.rows;
    const std::int64_t column = at / a.rows;
    for (std::int64_t inner = 0; inner < a.columns; ++inner) {
      if (counts(a, row, inner) && counts(b, inner, column))
        sums[at] = sums[at] + a.at(row, inner) * b.at(inner, column);
    }
  }
  for (std::int64_t column = 0; column < b.columns; ++column)
    sink(0, column, std::span(sums).subspan(column * a.rows, a.rows));
}

}  // namespace

void multiply(const Matrix& a, const Matrix& b, Precision precision, const ProductSink& sink) {
  if ((a.shape == Matrix::Shape::Triangular && !isFinite(b)) || (b.shape == Matrix::Shape::Triangular && !isFinite(a)))
    return multiplySkippingZeros(a, b, sink);
  if (precision == Precision::Single) return Product<float>(a, b).compute(sink);
  Product<double>(a, b).compute(sink);
}

void multiplyAdd(Number alpha, Matrix a, Matrix b, Number beta, const Matrix& c, Precision precision) {
  if (alpha == 0) a.columns = b.rows = 0;
  multiply(a, b, precision, [=](std::int64_t row, std::int64_t column, std::span<const Number> sums) {
    for (const Number sum : sums) {
      if (c.stores(row, column)) c.set(row, column, beta == 0 ? alpha * sum : alpha * sum + beta * c.at(row, column));
      ++row;
    }
  });
}

}  // namespace heddle::dropin
