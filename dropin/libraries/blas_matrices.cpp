// Levels 2 and 3 of BLAS. Nearly all are one product, of views that have the right shapes.

#include "libraries/blas.hpp"

namespace heddle::dropin::blas {
namespace {

bool isLeft(cublasSideMode_t side) {
  constexpr unsigned amdLeft = 141;
  demand(side <= CUBLAS_SIDE_RIGHT || isAmdValue(side, amdLeft) || isAmdValue(side, amdLeft + 1), badValue,
         "{} is no side", static_cast<int>(side));
  return side == CUBLAS_SIDE_LEFT || side == amdLeft;
}

Operand spaced(const char* name, const Strided& given, Size count) {
  demand(given.step != 0, badValue, "the increment of its {} is 0", name);
  return vector(name, given, count);
}

Operand triangular(const Strided& given, const Triangle& triangle, Size size) {
  return matrix("A", given, size, size)
      .shaped(Shape::Triangular, triangle.fill, triangle.diagonal)
      .under(triangle.operation);
}

bool isEmpty(const Operand& operand) { return operand.first.rows == 0 || operand.first.columns == 0; }

/// c = alpha a b + beta c, for each member of a batch.
struct Update {
  Scalar alpha;
  Operand a;
  Operand b;
  Scalar beta;
  Operand c;
  Precision precision = Precision::Double;
  Size batches = 1;

  /// It also adds the transpose of the product, which for a Hermitian result is the conjugate one.
  bool addsTranspose = false;

  void operator()(Operands& operands) const {
    if (isEmpty(c)) return;
    const Number factor = operands.valueOf(alpha);
    const Number kept = operands.valueOf(beta);
    for (Size index = 0; index < batches; ++index) {
      const Matrix left = factor == 0 ? a.first : operands.read(a.name, a.member(operands, index));
      const Matrix right = factor == 0 ? b.first : operands.read(b.name, b.member(operands, index));
      const Matrix target = operands.accumulate(c.name, c.member(operands, index), kept);
      multiplyAdd(factor, left, right, kept, target, precision);
      if (!addsTranspose) continue;
      const bool conjugates = target.shape == Shape::Hermitian;
      multiplyAdd(conjugates ? factor.conjugate() : factor, right.transposed(conjugates), left.transposed(conjugates),
                  1, target, precision);
    }
  }
};

Size batchCount(Size count) {
  demand(count >= 0, badValue, "its batch has {} members", count);
  return count;
}

/// The stand-in's result is well defined, and a GPU's is not. Programs that only time a product do it, so the call goes
/// on.
void reportOverlapIf(bool overlaps, const char* cause) {
  Session& session = Context::get().session;
  if (overlaps && session.settings.checks)
    session.reportAtCaller(
        {FindingKind::Race, Severity::Error, fmt::format("data race inside a matrix product: {}", cause)},
        "called here");
}

Precision precisionOf(const Strided& result) { return Computation::of(result.pointer.type).precision; }

/// Overwrites b with the x of a x = alpha b, by substitution.
struct Solve {
  Scalar alpha;
  Operand a;
  Operand b;
  bool isFromRight = false;  ///< It is x a = alpha b, and so the same problem for the transposes.
  Size batches = 1;

  void operator()(Operands& operands) const {
    if (isEmpty(b)) return;
    const Number factor = operands.valueOf(alpha);
    for (Size index = 0; index < batches; ++index) {
      const Matrix sides = operands.accumulate(b.name, b.member(operands, index), factor);
      if (factor == 0) {
        multiplyAdd(0, sides, Matrix::of(nullptr, sides.type, 0, sides.columns), 0, sides, Precision::Single);
        continue;
      }
      const Matrix system = operands.read(a.name, a.member(operands, index));
      substitute(factor, isFromRight ? system.transposed() : system, isFromRight ? sides.transposed() : sides);
    }
  }

  static void substitute(Number factor, const Matrix& system, const Matrix& sides) {
    const std::int64_t size = system.rows;
    const auto nth = [&](std::int64_t step) { return system.isUpper ? size - 1 - step : step; };
    std::vector<Number> coefficients;
    coefficients.reserve(size * (size + 1) / 2);
    for (std::int64_t row = 0; row < size; ++row) {
      for (std::int64_t column = 0; column <= row; ++column) coefficients.push_back(system.at(nth(row), nth(column)));
    }
    inParallel(sides.columns, size * size, [&](std::int64_t first, std::int64_t end) {
      std::vector<Number> solved(size);
      for (std::int64_t column = first; column < end; ++column) {
        const Number* coefficient = coefficients.data();
        for (std::int64_t row = 0; row < size; ++row) {
          Number rest = factor * sides.at(nth(row), column);
          for (std::int64_t known = 0; known < row; ++known) rest = rest - *coefficient++ * solved[known];
          solved[row] = rest / *coefficient++;
          sides.set(nth(row), column, solved[row]);
        }
      }
    });
  }
};

template <class Element>
void fillWith(const Matrix& target, const Element& element) {
  inParallel(target.columns, 4 * target.rows, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t column = first; column < end; ++column) {
      for (std::int64_t row = 0; row < target.rows; ++row) target.set(row, column, element(row, column));
    }
  });
}

}  // namespace

Status gemv(Call call, cublasOperation_t operation, Size m, Size n, Pointer alpha, Strided a, Strided x, Pointer beta,
            Strided y, Size batches) {
  return call.submit([&]() -> Call::Compute {
    const bool isTurned = transposes(operation);
    const Update update{
        call.scalar("alpha", alpha), matrix("A", a, m, n).under(operation), spaced("x", x, isTurned ? m : n),
        call.scalar("beta", beta),   spaced("y", y, isTurned ? n : m),      Precision::Double,
        batchCount(batches)};
    return isEmpty(update.a) ? Call::Compute() : update;
  });
}

Status ger(Call call, bool conjugates, Size m, Size n, Pointer alpha, Strided x, Strided y, Strided a) {
  return call.submit([&] {
    return Update{call.scalar("alpha", alpha),
                  spaced("x", x, m),
                  spaced("y", y, n).transposed(conjugates),
                  {1},
                  matrix("A", a, m, n)};
  });
}

Status symv(Call call, Shape shape, cublasFillMode_t fill, Size n, Pointer alpha, Strided a, Strided x, Pointer beta,
            Strided y) {
  return call.submit([&] {
    return Update{call.scalar("alpha", alpha), matrix("A", a, n, n).shaped(shape, fill), spaced("x", x, n),
                  call.scalar("beta", beta), spaced("y", y, n)};
  });
}

Status syr(Call call, Shape shape, cublasFillMode_t fill, Size n, Pointer alpha, Strided x, std::optional<Strided> y,
           Strided a) {
  return call.submit([&] {
    return Update{.alpha = call.scalar("alpha", alpha),
                  .a = spaced("x", x, n),
                  .b = spaced(y ? "y" : "x", y.value_or(x), n).transposed(shape == Shape::Hermitian),
                  .beta = {1},
                  .c = matrix("A", a, n, n).shaped(shape, fill),
                  .addsTranspose = y.has_value()};
  });
}

Status trmv(Call call, Triangle triangle, Size n, Strided a, Strided x) {
  return call.submit(
      [&] { return Update{{1}, triangular(a, triangle, n), spaced("x", x, n), {0}, spaced("x", x, n)}; });
}

Status trsv(Call call, Triangle triangle, Size n, Strided a, Strided x) {
  return call.submit([&] { return Solve{{1}, triangular(a, triangle, n), spaced("x", x, n)}; });
}

Status gemm(Call call, const Gemm& given, std::variant<std::monostate, cublasComputeType_t, NumberType> kind) {
  return call.submit([&] {
    const NumberType result = given.c.pointer.type;
    const auto* type = std::get_if<NumberType>(&kind);
    const auto* named = std::get_if<cublasComputeType_t>(&kind);
    const auto [precision, factors] =
        named != nullptr ? Computation::of(*named, result) : Computation::of(type != nullptr ? *type : result);
    const Operand a = matrix("A", given.a, given.ofA, given.m, given.k);
    const Operand b = matrix("B", given.b, given.ofB, given.k, given.n);
    const Operand c = matrix("C", given.c, given.m, given.n);
    requireProduct(a.first.type, b.first.type, result, {precision, factors});
    if (!isEmpty(c) && given.k > 0 && c.first.data != nullptr) {
      reportOverlapIf(c.first.data == a.first.data || c.first.data == b.first.data, "its C is also its A or its B");
      reportOverlapIf(!c.isArray && given.batches > 1 && c.batchStride == 0,
                      "every member of its batch has the same C");
    }
    return Update{call.scalar("alpha", {given.alpha, factors}),
                  a,
                  b,
                  call.scalar("beta", {given.beta, factors}),
                  c,
                  precision,
                  batchCount(given.batches)};
  });
}

Status symm(Call call, Shape shape, cublasSideMode_t side, cublasFillMode_t fill, Size m, Size n, Pointer alpha,
            Strided a, Strided b, Pointer beta, Strided c) {
  return call.submit([&] {
    const Size size = isLeft(side) ? m : n;
    Update update{call.scalar("alpha", alpha), matrix("A", a, size, size).shaped(shape, fill),
                  matrix("B", b, m, n),        call.scalar("beta", beta),
                  matrix("C", c, m, n),        precisionOf(c)};
    if (!isLeft(side)) std::swap(update.a, update.b);
    return update;
  });
}

Status syrk(Call call, Shape shape, cublasFillMode_t fill, cublasOperation_t operation, Size n, Size k, Pointer alpha,
            Strided a, std::optional<Strided> b, Pointer beta, Strided c) {
  return call.submit([&] {
    const bool conjugates = shape == Shape::Hermitian;
    const Operand left = matrix("A", a, operation, n, k);
    demand(!transposes(operation) || !c.pointer.type.isComplex() || left.first.isConjugated == conjugates, badValue,
           "its operation must be none or the {}transpose", conjugates ? "conjugate " : "");
    return Update{.alpha = call.scalar("alpha", alpha),
                  .a = left,
                  .b = (b ? matrix("B", *b, operation, n, k) : left).transposed(conjugates),
                  .beta = call.scalar("beta", beta),
                  .c = matrix("C", c, n, n).shaped(shape, fill),
                  .precision = precisionOf(c),
                  .addsTranspose = b.has_value()};
  });
}

Status trmm(Call call, cublasSideMode_t side, Triangle triangle, Size m, Size n, Pointer alpha, Strided a, Strided b,
            Strided c) {
  return call.submit([&] {
    Update update{call.scalar("alpha", alpha), triangular(a, triangle, isLeft(side) ? m : n),
                  matrix("B", b, m, n),        {0},
                  matrix("C", c, m, n),        precisionOf(c)};
    if (!isLeft(side)) std::swap(update.a, update.b);
    return update;
  });
}

Status trsm(Call call, cublasSideMode_t side, Triangle triangle, Size m, Size n, Pointer alpha, Strided a, Strided b,
            Size batches) {
  return call.submit([&] {
    return Solve{call.scalar("alpha", alpha), triangular(a, triangle, isLeft(side) ? m : n), matrix("B", b, m, n),
                 !isLeft(side), batchCount(batches)};
  });
}

Status geam(Call call, cublasOperation_t ofA, cublasOperation_t ofB, Size m, Size n, Pointer alpha, Strided a,
            Pointer beta, Strided b, Strided c) {
  return call.submit([&] {
    const std::array terms{std::pair(call.scalar("alpha", alpha), matrix("A", a, ofA, m, n)),
                           std::pair(call.scalar("beta", beta), matrix("B", b, ofB, m, n))};
    const Matrix sum = matrix("C", c, m, n).first;
    for (const auto& [factor, term] : terms) {
      demand(term.first.data != sum.data || (term.first.rowStep == 1 && term.first.columnStep == sum.columnStep),
             badValue, "its {} is its C too, and so must have C's leading dimension and no transpose", term.name);
    }
    return [terms, sum](Operands& operands) {
      std::vector<std::pair<Number, Matrix>> used;
      for (const auto& [scalar, term] : terms) {
        if (const Number factor = operands.valueOf(scalar); factor != 0)
          used.emplace_back(factor, operands.read(term.name, term.first));
      }
      fillWith(operands.write("C", sum), [&](std::int64_t row, std::int64_t column) {
        Number value;
        for (const auto& [factor, term] : used) value = value + factor * term.at(row, column);
        return value;
      });
    };
  });
}

Status dgmm(Call call, cublasSideMode_t side, Size m, Size n, Strided a, Strided x, Strided c) {
  return call.submit([&] {
    return [scalesRows = isLeft(side), a = matrix("A", a, m, n).first, x = vector("x", x, isLeft(side) ? m : n).first,
            c = matrix("C", c, m, n).first](Operands& operands) {
      const Matrix source = operands.read("A", a);
      const Matrix diagonal = operands.read("x", x);
      fillWith(operands.write("C", c), [&](std::int64_t row, std::int64_t column) {
        return source.at(row, column) * diagonal.at(scalesRows ? row : column);
      });
    };
  });
}

}  // namespace heddle::dropin::blas
