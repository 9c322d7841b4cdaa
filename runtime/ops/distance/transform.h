// The passes of a distance transform, one for each axis. Views are dense, of images or volumes with
// the metric's size, and hold fewer than 2^31 pixels in all.
#pragma once

#include <cmath>

#include "runtime/core/call.h"
#include "runtime/ops/distance/metric.h"

namespace foveal {

struct DistanceResult {
  bool squared = false;
  float infinity = INFINITY;  // What an image without a zero gets.
};

// `mask` is of bytes. `output` is float32, or int64 for exact squares.
void find_distances(Call& call, const View& mask, const Metric& metric, const DistanceResult& how,
                    const View& output);

// Along x, y and z: the places of the nearest pixel that is not zero, as
// generators/distance/nearest.h follows them. An image has none along y.
std::array<Held, 3> find_nearest(Call& call, const View& mask, const Metric& metric);

}  // namespace foveal
