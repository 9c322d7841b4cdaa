// Draws objects and patches for people to look at.
#pragma once

#include "tools/command/tensors.h"

namespace command {

// Maps an image's values to 0..255: bytes as they are, other types from their finite range.
class Shading {
 public:
  explicit Shading(const Raster& image);
  Raster operator()(const Raster& values) const;
  // Unrounded, in float32.
  float level(double value) const { return static_cast<float>(value * unit_ - lowest_) * scale_; }
  // Whether the image in float32, and so a patch of it, would lose shades.
  bool is_finer_than_float32() const { return is_finer_than_float32_; }

 private:
  double unit_ = 1;  // A power of two that brings the values near 1. The next two apply after it.
  double lowest_ = 0;
  float scale_ = 1;
  bool is_finer_than_float32_ = false;
};

// `image` is shaded, and (y, x, channel). Outlines every component and boxes the chosen ones.
Raster draw_overlay(const Raster& image, const Raster& labels, const Raster& chosen_boxes);

// Of (z, y, x), along z and without NaN: the greatest value, or the least.
Raster projection_of(const Raster& volume, bool takes_least = false);
// Boxes (k, 6) of a volume, as those of its projection.
Raster projected_boxes(const Raster& boxes);

// `patches` is shaded, and (k, y, x, channel). They go row by row in a square grid.
Raster draw_patches(const Raster& patches);

}  // namespace command
