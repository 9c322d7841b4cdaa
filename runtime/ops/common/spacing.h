#pragma once

#include <array>
#include <optional>

#include "runtime/core/error.h"

namespace foveal {

// A pixel's size along z, y and x. An image has a depth of 1.
using Spacing = std::array<double, 3>;

// From an option's entries, outermost first. Nothing if they are not set.
inline std::optional<Spacing> read_spacing(const double (&given)[3], int axes) {
  constexpr double kLargest = 1e15;  // So that any square is a float32.
  Spacing spacing{1, 1, 1};
  bool is_set = false;
  for (int axis = 0; axis < axes; ++axis) is_set |= given[axis] != FOVEAL_UNSET;
  if (!is_set) return {};
  for (int axis = 0; axis < axes; ++axis) {
    require_range("spacing", given[axis], 1 / kLargest, kLargest);
    spacing.at(3 - axes + axis) = given[axis];
  }
  return spacing;
}

}  // namespace foveal
