#pragma once

#include <optional>

#include "runtime/ops/label/components.h"

namespace foveal {

// Views are dense, of one batch axis and then an image's, with fewer than 2^31 pixels in all.
struct Relief {
  View heights;  // Floats of 32 or 64 bits, or integers of 64.
  bool negates = false;
  std::optional<View> mask;  // Of bytes.
  double depth = 0;
  std::optional<View> depth_factors;  // One for each image, of the heights' float type.
};

// Its basins, as find_components gives components.
void find_basins(Call& call, const Relief& relief, const ComponentJob& job,
                 const std::optional<View>& count);

}  // namespace foveal
