// The warp of docs/foveation.md along one axis, in double.
#pragma once

#include <Halide.h>

#include <cmath>

#include "generators/common/float_bits.h"

namespace foveal {

// Abramowitz and Stegun 7.1.26.
inline Halide::Expr erf_approximation(const Halide::Expr& v) {
  const Halide::Expr t = 1 / (1 + real(0.3275911) * v);
  Halide::Expr polynomial = real(0);
  for (const double alpha : {1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592}) {
    polynomial = (polynomial + real(alpha)) * t;
  }
  return 1 - Halide::exp(-v * v) * polynomial;
}

// Winitzki's approximation of the inverse of erf, squared, in a form that does not cancel.
inline Halide::Expr inverse_erf_squared(const Halide::Expr& z) {
  using Halide::Expr;
  const Expr z2 = z * z;
  const Expr series = -z2 * (1 + z2 * (real(1.0 / 2) + z2 * real(1.0 / 3)));
  const Expr log = Halide::select(z2 < real(1e-4), series, Halide::log(1 - z2));
  const Expr numerator = -log / real(0.147);
  const Expr t = real(2 / (0.147 * M_PI)) + log / 2;
  return numerator / (t + Halide::sqrt(t * t + numerator));
}

// At `distance` from the middle of a patch whose rim lies at `half`: {the offset in the image,
// (offset / sigma)^2, log2 of the scale over that from which a pixel is subsampled}.
inline Halide::Tuple exact_warp_at(const Halide::Expr& distance, const Halide::Expr& half,
                                   const Halide::Expr& sigma, const Halide::Expr& radius) {
  using Halide::Expr;
  constexpr double kSingleSampleScale = 1.25;
  const Expr mass = Halide::min(erf_approximation(radius / (sigma * real(M_SQRT2))), real(0.999));
  const Expr e2 = inverse_erf_squared(mass * distance / half);
  const Expr central_scale = sigma * real(std::sqrt(M_PI / 2) / kSingleSampleScale) * mass / half;
  return {sigma * Halide::sqrt(2 * e2), 2 * e2, (Halide::log(central_scale) + e2) * real(M_LOG2E)};
}

// The same, with the last two in float.
inline Halide::Tuple warp_at(const Halide::Expr& distance, const Halide::Expr& half,
                             const Halide::Expr& sigma, const Halide::Expr& radius) {
  const Halide::Tuple exact = exact_warp_at(distance, half, sigma, radius);
  return {exact[0], Halide::cast<float>(exact[1]), Halide::cast<float>(exact[2])};
}

}  // namespace foveal
