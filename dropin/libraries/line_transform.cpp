// Eigen's port of KissFFT takes time in proportion to a length's largest prime factor. Where that is large, Bluestein's
// algorithm makes the transform a convolution, whose length is a power of two.

#include "libraries/line_transform.hpp"

#include <bit>
#include <numbers>

namespace heddle::dropin {
namespace {

bool hasLargeFactor(std::int64_t length) {
  constexpr int largestQuick = 31;
  for (int factor = 2; factor <= largestQuick; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

}  // namespace

LineTransform::LineTransform(std::int64_t length, bool isInverse) : isInverse_(isInverse) {
  if (!hasLargeFactor(length)) return;
  const std::size_t size = std::bit_ceil<std::size_t>(2 * length - 1);
  padded_.resize(size);
  const double unit = (isInverse ? 1 : -1) * std::numbers::pi / static_cast<double>(length);
  // The square of k is kept within one turn, since a large angle would lose digits.
  for (std::int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), ++k) {
    chirp_.push_back(std::polar(1.0, unit * static_cast<double>(square)));
    padded_[k] = padded_[(size - k) % size] = std::conj(chirp_[k]) / static_cast<double>(size);
  }
  fft_.fwd(filter_, padded_);
}

void LineTransform::apply(const Line& before, Line& after) {
  if (before.size() == 1) {  // Eigen crashes on it.
    after = before;
  } else if (chirp_.empty()) {
    isInverse_ ? fft_.inv(after, before) : fft_.fwd(after, before);
  } else {
    for (std::size_t k = 0; k < padded_.size(); ++k) padded_[k] = k < chirp_.size() ? before[k] * chirp_[k] : 0;
    fft_.fwd(spectrum_, padded_);
    for (std::size_t k = 0; k < spectrum_.size(); ++k) spectrum_[k] *= filter_[k];
    fft_.inv(padded_, spectrum_);
    for (std::size_t k = 0; k < chirp_.size(); ++k) after[k] = padded_[k] * chirp_[k];
  }
}

}  // namespace heddle::dropin
