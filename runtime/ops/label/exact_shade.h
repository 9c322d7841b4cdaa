// A component's intensities, for the types whose sums shade.h's 64 bits cannot hold.
//
// A sum is an integer, taken through a window of 128 bits that starts at the component's largest
// magnitude. One pass does for integers, and for floats unless they cancel. Each further pass moves
// the window down, until the sum has 96 bits or no pixel has a bit left.
#pragma once

#include <cmath>
#include <cstring>

#include "runtime/ops/label/number_bits.h"

namespace foveal {

struct ShadeRange {
  uint64_t lowest = UINT64_MAX, highest = 0;  // Keys, in the values' order.
  int32_t finest = INT32_MAX;                 // No pixel has a bit below 2 to this power.

  FOVEAL_ANY_DEVICE void add(const ShadeRange& part) {
    lowest = part.lowest < lowest ? part.lowest : lowest;
    highest = part.highest > highest ? part.highest : highest;
    finest = part.finest < finest ? part.finest : finest;
  }
};

// Base 2^32, lowest first. Each has room for the digits of 2^31 pixels, so none needs a carry.
struct ShadeDigits {
  static constexpr int kCount = 4, kBits = 32;

  int64_t sums[kCount] = {};

  FOVEAL_ANY_DEVICE void add(const ShadeDigits& part) {
    for (int i = 0; i < kCount; ++i) sums[i] += part.sums[i];
  }
};

struct ExactShade {
  static constexpr int kCarried = 3;

  ShadeRange extremes;
  ShadeDigits digits;
  int64_t carried[kCarried] = {};  // The digits above those, from earlier passes.
  bool settled = false;
};

class ExactShadeReader : NumberBits {
 public:
  using NumberBits::NumberBits;

  // That a component can need.
  int most_passes() const {
    return floats() ? ((1 << intensity_.exponent_bits) + fraction_bits_) / kWindow + 1 : 1;
  }

  // Of pixels `left` to `right` - 1 of a row.
  FOVEAL_ANY_DEVICE ShadeRange extremes(int32_t row, int32_t left, int32_t right) const {
    ShadeRange found;
    for_each(row, left, right, [&](uint64_t bits) {
      const uint64_t key = key_of(bits);
      found.add({key, key, floats() && bits << 1 != 0 ? exponent_of(bits) : INT32_MAX});
    });
    return found;
  }

  // Their sum within the window that the component that they belong to has in this pass.
  FOVEAL_ANY_DEVICE ShadeDigits sum(int32_t row, int32_t left, int32_t right,
                                    const ShadeRange& whole, int pass) const {
    ShadeDigits total;
    if (!floats()) {
      for_each(row, left, right, [&](uint64_t bits) {
        const int64_t borrow = intensity_.is_signed && bits >= kSign ? kBase : 0;
        total.sums[0] += static_cast<uint32_t>(bits);
        total.sums[1] += static_cast<int64_t>(bits >> ShadeDigits::kBits) - borrow;
      });
      return total;
    }
    const int unit = unit_of(whole, pass);
    for_each(row, left, right, [&](uint64_t bits) {
      const int shift = exponent_of(bits) - unit;
      const uint64_t halves[2] = {shifted(significand_of(bits), shift),
                                  shifted(significand_of(bits), shift - 64)};
      const int64_t sign = -static_cast<int64_t>(bits >> 63);
      for (int i = 0; i < ShadeDigits::kCount; ++i) {
        const int64_t digit = static_cast<uint32_t>(halves[i / 2] >> i % 2 * ShadeDigits::kBits);
        total.sums[i] += (digit ^ sign) - sign;
      }
    });
    return total;
  }

  // After a pass: writes the row, or else readies `shade` for the next one. True once it is
  // written. An area of 0 clears the row. One NaN pixel makes all three NaN.
  FOVEAL_ANY_DEVICE bool settle(int64_t row, ExactShade& shade, int32_t area, int pass) const {
    if (shade.settled) return true;
    const ShadeRange& whole = shade.extremes;
    uint64_t lowest = 0;
    uint64_t highest = 0;
    double mean = 0;
    if (area > 0) {
      const bool has_nan = floats() && whole.highest == kNanKey;
      lowest = bits_of(has_nan ? kNanKey : whole.lowest);
      highest = bits_of(whole.highest);
      if (floats() && largest_magnitude(whole.lowest, whole.highest) >= infinity_) {
        mean = unbounded_mean(lowest, highest);
      } else if (intensity_.mean != nullptr && !find_mean(shade, area, pass, mean)) {
        return false;
      }
    }
    if (intensity_.lowest.data != nullptr) intensity_.lowest.set(row, lowest >> padding_);
    if (intensity_.highest.data != nullptr) intensity_.highest.set(row, highest >> padding_);
    if (intensity_.mean != nullptr) intensity_.mean[row] = mean;
    shade.settled = true;
    return true;
  }

 private:
  static constexpr int64_t kBase = int64_t{1} << ShadeDigits::kBits;
  static constexpr int kWindow = ShadeDigits::kCount * ShadeDigits::kBits;
  static constexpr int kDigits = ShadeDigits::kCount + ExactShade::kCarried;

  // The power of two that the window's lowest bit stands for.
  FOVEAL_ANY_DEVICE int unit_of(const ShadeRange& whole, int pass) const {
    if (!floats()) return -padding_;
    return bound_of(whole.lowest, whole.highest) - (pass + 1) * kWindow;
  }

  // By its bits, since devices differ in the NaN that they compute.
  FOVEAL_ANY_DEVICE double unbounded_mean(uint64_t lowest, uint64_t highest) const {
    const bool falls = lowest == (kSign | infinity_);
    const bool rises = highest == infinity_;
    const uint64_t bits = uint64_t{falls == rises ? 0x7ff8U : falls ? 0xfff0U : 0x7ff0U} << 48;
    double mean = 0;
    memcpy(&mean, &bits, sizeof mean);
    return mean;
  }

  // The digits of the sum times `sign`. Only the last can be negative, or reach the base.
  FOVEAL_ANY_DEVICE static void carry(const ExactShade& shade, int64_t sign, int64_t* digits) {
    int64_t rest = 0;
    for (int i = 0; i < kDigits; ++i) {
      rest += sign * (i < ShadeDigits::kCount ? shade.digits.sums[i]
                                              : shade.carried[i - ShadeDigits::kCount]);
      digits[i] = i < kDigits - 1 ? rest & (kBase - 1) : rest;
      rest >>= ShadeDigits::kBits;
    }
  }

  // False if the bits below the window can still matter.
  FOVEAL_ANY_DEVICE bool find_mean(ExactShade& shade, int32_t area, int pass, double& mean) const {
    int64_t digits[kDigits];
    carry(shade, 1, digits);
    const int64_t sign = digits[kDigits - 1] < 0 ? -1 : 1;
    if (sign < 0) carry(shade, sign, digits);
    int top = kDigits - 1;
    while (top >= 0 && digits[top] == 0) --top;
    const int unit = unit_of(shade.extremes, pass);
    if (top < ExactShade::kCarried && unit > shade.extremes.finest) {
      shade.digits = ShadeDigits();
      for (int i = 0; i < ExactShade::kCarried; ++i) shade.carried[i] = sign * digits[i];
      return false;
    }
    mean = top < 0 ? 0 : static_cast<double>(sign) * quotient(digits, top, area, unit);
    return true;
  }

  // By long division, to over 64 bits. A last bit stands for all that are dropped, so that the
  // conversion to a double is the only rounding.
  FOVEAL_ANY_DEVICE static double quotient(const int64_t* digits, int top, uint64_t area,
                                           int unit) {
    uint64_t high = 0;
    uint64_t low = 0;
    uint64_t rest = 0;
    int next = top;
    for (; high == 0; --next) {
      rest = (rest << ShadeDigits::kBits) + (next >= 0 ? digits[next] : 0);
      high = low >> ShadeDigits::kBits;
      low = (low << ShadeDigits::kBits) + rest / area;
      rest %= area;
    }
    int exponent = unit + (next + 1) * ShadeDigits::kBits;
    for (; next >= 0; --next) rest |= digits[next];
    for (; high != 0; high >>= 8, exponent += 8) {
      rest |= low & 0xff;
      low = low >> 8 | high << 56;
    }
    return ldexp(static_cast<double>(low | (rest != 0 ? 1 : 0)), exponent);
  }
};

}  // namespace foveal
