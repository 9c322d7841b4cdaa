// A component's intensities, gathered in integers so that the order of its pixels cannot matter.
#pragma once

#include <cmath>
#include <cstring>

#include "runtime/ops/label/job.h"

namespace foveal {

// Two passes fill it. The first finds the extremes, which set the scale of the second's sum.
struct Shade {
  int32_t lowest = INT32_MAX, highest = INT32_MIN;  // Keys, in the values' order.
  int64_t sum = 0;
};

class ShadeReader {
 public:
  FOVEAL_ANY_DEVICE explicit ShadeReader(const Intensity& intensity)
      : intensity_(intensity), floats_(intensity.exponent_bits > 0) {}

  // The extremes of pixels `left` to `right` - 1 of a row.
  FOVEAL_ANY_DEVICE Shade extremes(int32_t row, int32_t left, int32_t right) const {
    Shade shade;
    intensity_.image.for_each<uint32_t>(row, left, right, [&](uint32_t bits) {
      auto key = static_cast<int32_t>(bits);
      if (floats_) key = (key & INT32_MAX) > kInfinity ? kNanKey : ordered(key);
      shade.lowest = key < shade.lowest ? key : shade.lowest;
      shade.highest = key > shade.highest ? key : shade.highest;
    });
    return shade;
  }

  // Their sum, at the scale of the component that they belong to.
  FOVEAL_ANY_DEVICE int64_t sum(int32_t row, int32_t left, int32_t right, const Shade& whole,
                                int32_t area) const {
    if (!is_finite(whole)) return 0;
    const double scale = scale_of(whole, area);
    int64_t total = 0;
    intensity_.image.for_each<uint32_t>(row, left, right, [&](uint32_t bits) {
      total += floats_ ? llrint(float_of(bits) * scale) : int64_t{bits};
    });
    return total;
  }

  // An area of 0 clears the row. One NaN pixel makes all three NaN.
  FOVEAL_ANY_DEVICE void write(int64_t row, const Shade& whole, int32_t area) const {
    const auto bits = [&](int32_t key) -> uint32_t {
      if (area == 0) return 0;
      if (!floats_) return key;
      return whole.highest == kNanKey ? kNan : ordered(key);
    };
    if (intensity_.lowest.data != nullptr) intensity_.lowest.set(row, bits(whole.lowest));
    if (intensity_.highest.data != nullptr) intensity_.highest.set(row, bits(whole.highest));
    if (intensity_.mean == nullptr) return;
    if (area == 0) {
      intensity_.mean[row] = 0;
    } else if (is_finite(whole)) {
      intensity_.mean[row] = static_cast<double>(whole.sum) / scale_of(whole, area) / area;
    } else {
      intensity_.mean[row] = float_of(bits(whole.lowest)) + float_of(bits(whole.highest));
    }
  }

 private:
  static constexpr int32_t kInfinity = 0x7f800000, kNan = 0x7fc00000, kNanKey = INT32_MAX;

  // From a float's bits to its key, and back.
  FOVEAL_ANY_DEVICE static int32_t ordered(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

  FOVEAL_ANY_DEVICE static double float_of(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

  FOVEAL_ANY_DEVICE static int32_t largest_magnitude(const Shade& whole) {
    return ~whole.lowest > whole.highest ? ~whole.lowest : whole.highest;
  }

  FOVEAL_ANY_DEVICE bool is_finite(const Shade& whole) const {
    return !floats_ || largest_magnitude(whole) < kInfinity;
  }

  // The largest power of two at which the component's sum is sure to stay under 2^62.
  FOVEAL_ANY_DEVICE double scale_of(const Shade& whole, int32_t area) const {
    if (!floats_) return 1;
    const int value_bits = (largest_magnitude(whole) >> 23) - 126;
    return ldexp(1.0, 62 - value_bits - (ilogb(static_cast<double>(area)) + 1));
  }

  Intensity intensity_;
  bool floats_;
};

}  // namespace foveal
