#pragma once

#include <complex>
#include <cstdint>
#include <unsupported/Eigen/FFT>
#include <vector>

namespace heddle::dropin {

/// The unscaled discrete Fourier transform of lines of one length. It has scratch memory, so each thread needs its own.
class LineTransform {
 public:
  using Line = std::vector<std::complex<double>>;

  LineTransform(std::int64_t length, bool isInverse);

  void apply(const Line& before, Line& after);

 private:
  bool isInverse_;
  Eigen::FFT<double> fft_{{}, Eigen::FFT<double>::Unscaled};
  Line chirp_;   // Empty unless Bluestein's algorithm is used.
  Line filter_;  // The spectrum of the chirp's conjugate, scaled for the way back.
  Line padded_;
  Line spectrum_;
};

}  // namespace heddle::dropin
