#pragma once

#include <array>
#include <optional>

#include "runtime/core/view.h"
#include "runtime/ops/common/spacing.h"

namespace foveal {

// Squared distances as integers, the costs, so that every device finds the same nearest pixel.
struct Metric {
  int axes;
  Dims size;  // (z, y, x). An image's rows count as z, since the first pass is along z.
  std::array<int64_t, 3> weights{1, 1, 1};  // The cost of one step.
  double unit = 1;                          // The squared distance of a cost of 1.
  double error = 0;                         // The most that a weight is off, relatively.
  Type type = Type::kInt32;                 // It holds any cost.

  // `image` is the shape of one image or volume. Refuses a spacing too uneven for its size.
  Metric(const Dims& image, const std::optional<Spacing>& spacing);

  // The largest cost that lies within a distance.
  int64_t most_cost(double distance) const;
};

}  // namespace foveal
