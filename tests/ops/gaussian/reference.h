// The Gaussian by its definition: the blur of the pixels that exist, over the blur of their
// weights.
#pragma once

#include <array>
#include <cmath>

#include "tests/support/backend.h"

namespace reference {

// Row i holds each pixel's weight in result i, with those past the edge given to the edge.
inline Exact gaussian_matrix(int64_t side, double sigma) {
  const auto radius = static_cast<int64_t>(std::ceil((sigma > 8 ? 7 : 3) * sigma));
  std::vector<long double> tail(radius + 2);  // From each distance outwards.
  for (int64_t d = radius; d >= 0; --d)
    tail[d] = tail[d + 1] + (d == 0 ? 1 : std::exp(-0.5 * (d / sigma) * (d / sigma)));
  const auto from = [&](int64_t d) {  // The share of the kernel at d and beyond.
    const auto at = [&](int64_t distance) { return tail[std::min(distance, radius + 1)]; };
    return (d > 0 ? at(d) : tail[0] + tail[1] - at(1 - d)) / (tail[0] + tail[1]);
  };
  Exact matrix({side, side});
  for (int64_t i = 0; i < side; ++i) {
    for (int64_t j = 0; j < side; ++j) {
      const int64_t d = std::abs(j - i);
      matrix(i, j) = from(d) - from(d + 1);
    }
    matrix(i, 0) += from(i + 1);
    matrix(i, side - 1) += from(side - i);
  }
  return matrix;
}

struct Blurred {
  Array<double> average, weight;  // Of the pixels that exist.
  Array<double> result;

  // `volume` is (z, y, x).
  Blurred(const Array<double>& volume, const std::array<double, 3>& sigmas) {
    Exact sums(volume.shape), weights(volume.shape);
    for (size_t i = 0; i < volume.values.size(); ++i) {
      if (std::isfinite(volume.values[i])) sums.values[i] = volume.values[i], weights.values[i] = 1;
    }
    for (int axis = 0; axis < 3; ++axis) {
      const Exact matrix = gaussian_matrix(volume.shape[axis], sigmas.at(axis));
      sums = along(axis, matrix, sums);
      weights = along(axis, matrix, weights);
    }
    for (size_t i = 0; i < sums.values.size(); ++i) sums.values[i] /= weights.values[i];
    result = average = sums.as<double>();
    weight = weights.as<double>();
    for (size_t i = 0; i < volume.values.size(); ++i) {
      if (!std::isfinite(volume.values[i]) && weight.values[i] < 0.5) result.values[i] = NAN;
    }
  }

  // The result, but where rounding decides whether a pixel is bridged, as `actual` decided.
  Array<double> like(const Array<double>& actual) const {
    Array<double> expected = result;
    for (size_t i = 0; i < std::min(actual.values.size(), weight.values.size()); ++i) {
      if (std::abs(weight.values[i] - 0.5) < 1e-4)
        expected.values[i] = std::isnan(actual.values[i]) ? NAN : average.values[i];
    }
    return expected;
  }

 private:
  static Exact along(int axis, const Exact& matrix, const Exact& volume) {
    const int64_t side = volume.shape[axis];
    const int64_t stride = size_of({volume.shape.begin() + axis + 1, volume.shape.end()});
    Exact blurred(volume.shape);
    for (int64_t i = 0; i < side; ++i) {
      for (int64_t j = 0; j < side; ++j) {
        const long double tap = matrix(i, j);
        for (int64_t start = 0; tap != 0 && start < size_of(volume.shape); start += side * stride) {
          for (int64_t k = start; k < start + stride; ++k)
            blurred.values[k + i * stride] += tap * volume.values[k + j * stride];
        }
      }
    }
    return blurred;
  }
};

// Rounding, and above a sigma of 8 the documented share of the image's range.
inline double gaussian_tolerance(const Array<double>& image, const std::array<double, 3>& sigmas,
                                 foveal_dtype real) {
  const auto [low, high] = finite_range(image);
  const bool is_wide = *std::max_element(sigmas.begin(), sigmas.end()) > 8;
  return (real == kFloat64 ? 1e-14 : 2e-6) * (std::max(high, 0.0) - std::min(low, 0.0)) +
         (is_wide ? 5e-4 * (high - low) : 0);
}

}  // namespace reference
