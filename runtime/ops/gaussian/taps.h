// What a blur does along one axis.
#pragma once

#include <array>
#include <cstdint>

#include "generators/gaussian/constants.h"

namespace foveal {

struct Taps {
  int radius = 0;
  std::array<double, kLongestSpread + 1> at{1};  // By distance from the centre. They sum to 1.
};

// A Gaussian, on the image's own grid or on a coarser one.
class AxisBlur {
 public:
  AxisBlur() = default;
  explicit AxisBlur(double sigma) : sigma_(sigma) {}

  bool is_none() const { return sigma_ == 0; }
  bool is_wide() const;
  // What is left to do on the next grid, between shrinking to it and enlarging from it.
  AxisBlur coarser() const;
  // On a coarse grid the Gaussian stands for the uncut one, and reaches `deviations`.
  int radius(double deviations = 4) const;
  Taps taps(double deviations = 4) const;

 private:
  double sigma_ = 0;
  double cumulant_ = 0;  // The fourth. It makes up for the splines' flatter shape.
};

constexpr int64_t coarse_side(int64_t side) {
  return (side + kCoarseStep - 1) / kCoarseStep + int64_t{2} * kCoarseMargin;
}

}  // namespace foveal
