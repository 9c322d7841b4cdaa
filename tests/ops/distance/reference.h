// The nearest seed of each pixel of one image or volume, by trying every pixel of each line.
#pragma once

#include "tests/support/numbers.h"

namespace reference {

struct Nearest {
  Exact squares;  // Infinite without a seed.
  Exact seeds;    // Their values.

  // A seed is a pixel that is not 0.
  Nearest(const Exact& image, const std::vector<double>& spacing) : squares(image), seeds(image) {
    for (long double& square : squares.values) square = square != 0 ? 0 : INFINITY;
    int64_t stride = size_of(image.shape);
    for (size_t axis = 0; axis < spacing.size(); ++axis) {
      const int64_t length = image.shape[axis];
      stride /= length;
      const Nearest before = *this;
      for (int64_t pixel = 0; pixel < size_of(image.shape); ++pixel) {
        const int64_t own = pixel / stride % length;
        squares.values[pixel] = INFINITY;
        for (int64_t other = 0; other < length; ++other) {
          const int64_t from = pixel + (other - own) * stride;
          if (before.seeds.values[from] == 0) continue;
          const long double way = static_cast<long double>(other - own) * spacing[axis];
          const long double square = before.squares.values[from] + way * way;
          if (square >= squares.values[pixel]) continue;
          squares.values[pixel] = square;
          seeds.values[pixel] = before.seeds.values[from];
        }
      }
    }
  }
};

inline Exact squared_distances(Exact mask, const std::vector<double>& spacing) {
  for (long double& value : mask.values) value = value == 0 || std::isnan(value) ? 1 : 0;
  return Nearest(mask, spacing).squares;
}

inline Exact distances(const Exact& mask, const std::vector<double>& spacing) {
  Exact result = squared_distances(mask, spacing);
  for (long double& value : result.values) value = static_cast<float>(std::sqrt(value));
  return result;
}

inline Exact expand(const Exact& labels, double distance, const std::vector<double>& spacing) {
  Nearest nearest(labels, spacing);
  for (size_t i = 0; i < labels.values.size(); ++i) {
    if (std::sqrt(static_cast<double>(nearest.squares.values[i])) > distance)
      nearest.seeds.values[i] = 0;
  }
  return nearest.seeds;
}

}  // namespace reference
