#include "solver.hpp"

#include <cmath>
#include <random>

using namespace heddle;

namespace {

constexpr float conductivity = 0.7F;

/// The heat that flows out of one cell: a row of the matrix times a vector.
template <class Plate>
float outflow(const Plate& plate, int side, int x, int y) {
  const auto at = [&](int column, int row) {
    return column >= 0 && column < side && row >= 0 && row < side ? plate[row * side + column] : 0;
  };
  return conductivity * (4 * at(x, y) - at(x - 1, y) - at(x + 1, y) - at(x, y - 1) - at(x, y + 1));
}

HEDDLE_KERNEL void start(Span<const float> sources, Span<float> heat, Span<float> residual, Span<float> direction,
                         Reduce<float, Sum> square) {
  for (const int i : parallel(sources.size())) {
    heat[i] = 0;
    residual[i] = direction[i] = sources[i];
    square += sources[i] * sources[i];
  }
}

HEDDLE_KERNEL void multiply(Span<const float> direction, Span<float> product, Reduce<float, Sum> curvature, int side) {
  for (const auto [x, y] : parallel2D(side, side)) {
    product[y * side + x] = outflow(direction, side, x, y);
    curvature += direction[y * side + x] * product[y * side + x];
  }
}

HEDDLE_KERNEL void advance(Span<float> heat, Span<float> residual, Span<const float> direction,
                           Span<const float> product, Span<const float> square, Span<const float> curvature,
                           Reduce<float, Sum> nextSquare) {
  const float step = square[0] / curvature[0];
  for (const int i : parallel(heat.size())) {
    heat[i] += step * direction[i];
    residual[i] -= step * product[i];
    nextSquare += residual[i] * residual[i];
  }
}

HEDDLE_KERNEL void turn(Span<float> direction, Span<const float> residual, Span<const float> square,
                        Span<const float> nextSquare) {
  for (const int i : parallel(direction.size())) direction[i] = residual[i] + nextSquare[0] / square[0] * direction[i];
}

}  // namespace

Solver::Solver(std::size_t side) : side(side) { randomize(0); }

ExecutionPlan Solver::makePlan() {
  const FloatArray residual(side * side);
  const FloatArray direction(side * side);
  const FloatArray product(side * side);
  const FloatArray curvature(1);
  const FloatArray nextSquare(1);

  TaskGraph setUp("set-up");
  setUp.nameArray(residualSquare_, "residual square")
      .transferToDevice(DataTransferMode::EveryExecution, sources)
      .task("start", start, sources, heat, residual, direction, residualSquare_)
      .persistOnDevice(heat, residual, direction, residualSquare_)
      .transferToHost(DataTransferMode::EveryExecution, residualSquare_);

  TaskGraph steps("steps");
  steps.consumeFromDevice(heat, residual, direction, residualSquare_)
      .deviceOnly(product, curvature, nextSquare)
      .task("multiply", multiply, direction, product, curvature, side)
      .task("advance", advance, heat, residual, direction, product, residualSquare_, curvature, nextSquare)
      .task("turn", turn, direction, residual, residualSquare_, nextSquare)
      .swapOnDevice(residualSquare_, nextSquare)
      .repeatUntil([this] { return residualSquare_[0] <= enough_; }, 10000, residualSquare_)
      .transferToHost(DataTransferMode::EveryExecution, heat);
  return ExecutionPlan(setUp.snapshot(), steps.snapshot());
}

void Solver::randomize(unsigned seed) {
  std::mt19937 random(seed);
  for (float& source : sources) source = std::uniform_real_distribution<float>(-1, 1)(random);
}

int Solver::solve() {
  plan.withGraph(0).execute();
  enough_ = 1e-8F * residualSquare_[0];
  return plan.withGraph(1).execute().rounds("steps");
}

double Solver::relativeResidual() const {
  const auto width = static_cast<int>(side);
  double left = 0;
  double whole = 0;
  for (int i = 0; i < width * width; ++i) {
    left += std::pow(sources[i] - outflow(heat, width, i % width, i / width), 2);
    whole += std::pow(sources[i], 2);
  }
  return std::sqrt(left / whole);
}
