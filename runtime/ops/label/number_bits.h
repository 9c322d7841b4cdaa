// Numbers of any type, each at the top of 64 bits, so that its width hardly matters.
#pragma once

#include "runtime/ops/label/job.h"

namespace foveal {

class NumberBits {
 public:
  static constexpr uint64_t kSign = uint64_t{1} << 63, kNanKey = UINT64_MAX;

  FOVEAL_ANY_DEVICE explicit NumberBits(const Intensity& intensity)
      : intensity_(intensity),
        padding_(64 - 8 * intensity.image.elements.size),
        fraction_bits_(63 - intensity.exponent_bits),
        infinity_(kSign - (uint64_t{1} << fraction_bits_)) {}

  FOVEAL_ANY_DEVICE bool floats() const { return intensity_.exponent_bits > 0; }
  FOVEAL_ANY_DEVICE uint64_t at(int32_t row, int32_t x) const {
    return intensity_.image.at(row, x) << padding_;
  }
  template <typename Visit>
  FOVEAL_ANY_DEVICE void for_each(int32_t row, int32_t left, int32_t right, Visit visit) const {
    intensity_.image.for_each<uint64_t>(row, left, right,
                                        [&](uint64_t bits) { visit(bits << padding_); });
  }
  FOVEAL_ANY_DEVICE bool is_finite(uint64_t bits) const {
    return !floats() || (bits & ~kSign) < infinity_;
  }

  // Keys are in the values' order.
  FOVEAL_ANY_DEVICE uint64_t key_of(uint64_t bits) const {
    if (!floats()) return intensity_.is_signed ? bits ^ kSign : bits;
    return (bits & ~kSign) > infinity_ ? kNanKey : bits ^ (-(bits >> 63) | kSign);
  }
  FOVEAL_ANY_DEVICE uint64_t bits_of(uint64_t key) const {
    if (!floats()) return key_of(key);
    if (key == kNanKey) return infinity_ | uint64_t{1} << (fraction_bits_ - 1);
    return key >= kSign ? key ^ kSign : ~key;
  }

 protected:
  // A float's magnitude is its significand times 2 to the power of its exponent.
  FOVEAL_ANY_DEVICE int exponent_of(uint64_t bits) const {
    const auto field = static_cast<int>((bits & ~kSign) >> fraction_bits_);
    return (field > 0 ? field : 1) + 1 - (1 << (intensity_.exponent_bits - 1)) - fraction_bits_;
  }
  FOVEAL_ANY_DEVICE uint64_t significand_of(uint64_t bits) const {
    const uint64_t one = uint64_t{1} << fraction_bits_;
    return (bits & (one - 1)) | ((bits & infinity_) != 0 ? one : 0);
  }
  FOVEAL_ANY_DEVICE static uint64_t shifted(uint64_t value, int up) {
    if (up <= -64 || up >= 64) return 0;
    return up >= 0 ? value << up : value >> -up;
  }

  // Of the floats from one key to another.
  FOVEAL_ANY_DEVICE static uint64_t largest_magnitude(uint64_t lowest, uint64_t highest) {
    return (~lowest > highest ? ~lowest : highest) ^ kSign;
  }
  // The power of two that they all lie below.
  FOVEAL_ANY_DEVICE int bound_of(uint64_t lowest, uint64_t highest) const {
    return exponent_of(largest_magnitude(lowest, highest)) + fraction_bits_ + 1;
  }

  Intensity intensity_;
  int padding_, fraction_bits_;
  uint64_t infinity_;
};

}  // namespace foveal
