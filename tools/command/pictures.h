// Draws what spot found.
#pragma once

#include "tools/command/io/raster.h"

namespace command {

// Maps an image's values to 0..255: bytes as they are, other types from their finite range.
class Shading {
 public:
  explicit Shading(const io::Raster& image);
  unsigned char operator()(float value) const;

 private:
  float lowest_ = 0, scale_ = 1;
};

// `image` is (y, x) or (y, x, channel). Outlines every component and boxes the chosen ones.
io::Raster draw_overlay(const io::Raster& image, const Shading& shade, const io::Raster& labels,
                        const io::Raster& chosen_boxes);

// `patches` is (k, y, x) or (k, y, x, channel). They go row by row on a square sheet.
io::Raster draw_patches(const io::Raster& patches, const Shading& shade);

}  // namespace command
