#include "runtime/ops/gaussian/taps.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/gaussian/options.h"

namespace foveal {
namespace {

constexpr double spline_moment(int power) {
  double sum = 0;
  for (int distance = 1; distance <= kSplineRadius; ++distance) {
    double term = 2 * kSpline.at(distance);
    for (int factor = 0; factor < power; ++factor) term *= distance;
    sum += term;
  }
  return sum;
}

constexpr double kSplineVariance = spline_moment(2);
constexpr double kSplineCumulant = spline_moment(4) - 3 * kSplineVariance * kSplineVariance;

}  // namespace

bool AxisBlur::is_wide() const { return sigma_ > kWidestDirect; }

// Cumulants add under convolution, and the spline acts twice.
AxisBlur AxisBlur::coarser() const {
  AxisBlur rest(std::sqrt(sigma_ * sigma_ - 2 * kSplineVariance) / kCoarseStep);
  rest.cumulant_ = (cumulant_ - 2 * kSplineCumulant) / std::pow(kCoarseStep, 4);
  return rest;
}

int AxisBlur::radius(double deviations) const {
  return static_cast<int>(std::ceil((cumulant_ == 0 ? 3 : deviations) * sigma_));
}

Taps AxisBlur::taps(double deviations) const {
  Taps taps{radius(deviations)};
  const double sigma = std::max(sigma_, 1e-3);
  const double excess = cumulant_ / (sigma * sigma * sigma * sigma);
  double sum = 0;
  for (int distance = 0; distance <= taps.radius; ++distance) {
    // Edgeworth's series, which gives a Gaussian a fourth cumulant.
    const double z2 = distance * distance / (sigma * sigma);
    taps.at.at(distance) = std::exp(-z2 / 2) * (1 + excess / 24 * (z2 * z2 - 6 * z2 + 3));
    sum += (distance == 0 ? 1 : 2) * taps.at.at(distance);
  }
  for (double& tap : taps.at) tap /= sum;
  return taps;
}

}  // namespace foveal
