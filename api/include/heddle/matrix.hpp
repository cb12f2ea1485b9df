#pragma once

#include <algorithm>

#include "heddle/vector_types.hpp"

namespace heddle {

/// A small matrix of a fixed size, as a value. Each row is a `Vec`, so a row of three takes the room of four.
template <class T, int Rows, int Columns = Rows>
struct Mat {
  Vec<T, Columns> rows[Rows];

  /// Ones on the diagonal, and zeros elsewhere.
  static constexpr Mat identity() {
    Mat unit{};
    for (int i = 0; i < std::min(Rows, Columns); ++i) unit(i, i) = 1;
    return unit;
  }

  constexpr Vec<T, Columns>& operator[](int row) { return rows[row]; }
  constexpr const Vec<T, Columns>& operator[](int row) const { return rows[row]; }
  constexpr T& operator()(int row, int column) { return rows[row][column]; }
  constexpr T operator()(int row, int column) const { return rows[row][column]; }

  constexpr Mat& operator+=(const Mat& other) {
    for (int row = 0; row < Rows; ++row) rows[row] += other[row];
    return *this;
  }
  constexpr Mat& operator-=(const Mat& other) {
    for (int row = 0; row < Rows; ++row) rows[row] -= other[row];
    return *this;
  }
  constexpr Mat& operator*=(T factor) {
    for (int row = 0; row < Rows; ++row) rows[row] *= factor;
    return *this;
  }
  friend constexpr Mat operator+(Mat a, const Mat& b) { return a += b; }
  friend constexpr Mat operator-(Mat a, const Mat& b) { return a -= b; }
  friend constexpr Mat operator*(Mat a, T factor) { return a *= factor; }
  friend constexpr Mat operator*(T factor, Mat a) { return a *= factor; }

  /// The vector is a column.
  friend constexpr Vec<T, Rows> operator*(const Mat& a, const Vec<T, Columns>& x) {
    Vec<T, Rows> product{};
    for (int row = 0; row < Rows; ++row) product[row] = dot(a[row], x);
    return product;
  }

  friend constexpr Mat<T, Columns, Rows> transpose(const Mat& a) {
    Mat<T, Columns, Rows> turned{};
    for (int row = 0; row < Rows; ++row) {
      for (int column = 0; column < Columns; ++column) turned[column][row] = a(row, column);
    }
    return turned;
  }

  bool operator==(const Mat&) const = default;
};

template <class T, int Rows, int Inner, int Columns>
constexpr Mat<T, Rows, Columns> operator*(const Mat<T, Rows, Inner>& a, const Mat<T, Inner, Columns>& b) {
  const Mat<T, Columns, Inner> columns = transpose(b);
  Mat<T, Rows, Columns> product{};
  for (int row = 0; row < Rows; ++row) product[row] = columns * a[row];
  return product;
}

}  // namespace heddle
