#include "runtime/ops/distance/metric.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "generators/distance/constants.h"

namespace foveal {

Metric::Metric(const Dims& image, const std::optional<Spacing>& spacing)
    : axes(image.size()), size(axes == 3 ? image : Dims{image[0], 1, image[1]}) {
  Spacing steps = spacing.value_or(Spacing{1, 1, 1});
  if (axes == 2) std::swap(steps[0], steps[1]);
  // No way leads along an axis of one pixel, so its step must not set the scale.
  double shortest = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] > 1) shortest = std::min(shortest, steps.at(axis));
  }
  if (std::isinf(shortest)) return;
  const auto square = [](double value) { return value * value; };
  const auto ratio = [&](int axis) {
    return size[axis] > 1 ? square(steps.at(axis) / shortest) : 0;
  };
  double diagonal = 0;
  for (int axis = 0; axis < 3; ++axis)
    diagonal += ratio(axis) * square(static_cast<double>(size[axis]));

  // The finest fixed point in which the diagonal is reachable.
  const double scale = std::ldexp(1.0, std::ilogb(0.999 * unreachable_cost(64) / diagonal));
  int64_t divisor = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double exact = ratio(axis) * scale;
    weights.at(axis) = std::llround(exact);
    if (exact > 0)
      error = std::max(error, std::abs(static_cast<double>(weights.at(axis)) / exact - 1));
    divisor = std::gcd(divisor, weights.at(axis));
  }
  require_supported(error <= 0x1p-24, "so uneven a spacing for an image of shape ", image);
  for (int64_t& weight : weights) weight = std::max<int64_t>(weight / divisor, 1);
  const double per_step = scale / static_cast<double>(divisor);
  unit = square(shortest) / per_step;
  if (diagonal * per_step >= 0.999 * unreachable_cost(32)) type = Type::kInt64;
}

int64_t Metric::most_cost(double distance) const {
  constexpr double kRounding = 0x1p-50;
  const double cost = std::floor(distance * distance / unit * (1 + error + kRounding));
  if (cost >= static_cast<double>(unreachable_cost(64))) return unreachable_cost(64);
  const bool is_beyond = error == 0 && std::sqrt(cost * unit) > distance;
  return static_cast<int64_t>(cost) - (is_beyond ? 1 : 0);
}

}  // namespace foveal
