// Says what spot made of each image, and what to try where that looks wrong.
#pragma once

#include "tools/command/operation.h"

namespace command {

// Each has the batch axis.
struct Findings {
  Raster count, area, threshold;
  Raster score;    // Only if some image has no objects.
  int64_t pixels;  // Of one image.
};

Result describe_findings(const Findings& found, bool is_batch, const foveal_spot_options& options);

}  // namespace command
