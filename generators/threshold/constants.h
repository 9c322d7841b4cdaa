// What the kernels share with their front. It needs no Halide.
#pragma once

#include <array>

namespace foveal {

constexpr int kSampleSize = 65536;  // Or all of a smaller image.

// The quantiles of a sample that the thresholds take.
enum Share : unsigned char { kBottom, kQuartile, kMedian };
inline constexpr std::array kSampleShares{0.02, 0.25, 0.5};

// The lower quartile of |a - b|, for Gaussian noise of deviation 1.
constexpr double kQuartileOfNoise = 0.4506;

}  // namespace foveal
