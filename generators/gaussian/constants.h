// The sizes and filters that the kernels share with their front. It needs no Halide.
#pragma once

#include <array>

namespace foveal {

constexpr int kLongestScore = 32;   // The largest radius of the kernel score.
constexpr int kLongestSpread = 40;  // That of spread and mend.

// A wide blur works on a grid that is coarser by this step, as often as need be.
constexpr int kCoarseStep = 4;
// Six boxes of one step, convolved, from the centre outwards. It shrinks and enlarges alike, and
// its zeros lie where the coarse grid would alias.
constexpr std::array<double, 10> kSpline{580 / 4096.0, 546 / 4096.0, 456 / 4096.0, 336 / 4096.0,
                                         216 / 4096.0, 120 / 4096.0, 56 / 4096.0,  21 / 4096.0,
                                         6 / 4096.0,   1 / 4096.0};
constexpr int kSplineRadius = kSpline.size() - 1;
// Coarse pixel j lies on fine pixel 4 (j - 3). So the grid ends where it has become constant, and
// repeating its edge is the same as repeating the image's.
constexpr int kCoarseMargin = 3;
// Fine pixel i lies in reach of this many coarse ones, from (i + kEnlargeShift) / 4 on.
constexpr int kEnlargeTaps = 5;
constexpr int kEnlargeShift = 6;

}  // namespace foveal
