// Whether a pixel is foreground, exactly, for every type of image and threshold.
#pragma once

#include <Halide.h>

#include "generators/common/float_bits.h"
#include "generators/label/thresholds.h"

namespace foveal {

struct ForegroundTest {
  struct Rule {
    Halide::Expr use_threshold;  // Otherwise foreground is image != 0.
    Halide::Func threshold;      // Per image: float64, or for an image of 64 bits its own bits.
    Halide::Expr invert;         // Labels the background instead.
    Halide::Expr image_code, threshold_code;  // The kinds of number that 64 bits hold.
  };

  struct Test {
    Halide::Expr passes;
    Halide::Expr inverted;  // The same for a whole image, so it is applied to whole bytes.
  };

  Halide::Var n{"n"};
  // For each image, what the test compares with: the first for 64 bits, and else the second.
  Halide::Func background{"background"}, limits{"limits"};

  // For a pixel of image n.
  Test test_of(const Halide::Expr& value, const Rule& rule) {
    if (value.type().bits() == 64) return {wide_foreground(value, rule), rule.invert};
    if (value.type().is_float()) return {float_foreground(value, rule), rule.invert};
    return integer_test(value, rule);
  }

 private:
  Halide::Expr float_foreground(const Halide::Expr& value, const Rule& rule) {
    const Halide::Expr bits = bits_of(value);
    const Halide::Expr limit = bits_of(Halide::cast<float>(rule.threshold(n)));
    // Background is one interval of keys. Both zeros are equal, so a limit of -0 is raised to +0.
    const Halide::Expr high =
        Halide::select(!rule.use_threshold || (limit & kMagnitudeMask) == 0, 0,  //
                       is_nan_bits(limit), kMagnitudeMask, order_key(limit));
    const Halide::Expr low = Halide::select(rule.use_threshold, Halide::Int(32).min(), -1);
    if (!limits.defined()) limits(n) = {low, high};
    return !is_nan_bits(bits) && (order_key(bits) > limits(n)[1] || order_key(bits) < limits(n)[0]);
  }

  // Any of the three types becomes an int64 key in its order, and background one interval of keys.
  Halide::Expr wide_foreground(const Halide::Expr& bits, const Rule& rule) {
    using Halide::Expr;
    constexpr uint64_t kSign = WideThreshold::kSign;
    const auto wide = WideThreshold::wide;
    const Expr floats = rule.image_code == FOVEAL_FLOAT;
    const Expr flipped = select(rule.image_code == FOVEAL_UINT, wide(kSign), wide(0));
    const Expr magnitude = select(floats, wide(~kSign), wide(0));
    const auto key = [&](const Expr& of) {
      const Expr sign = Halide::reinterpret<uint64_t>(Halide::reinterpret<int64_t>(of) >> 63);
      return Halide::reinterpret<int64_t>(of ^ flipped ^ (sign & magnitude));
    };
    const auto is_nan = [&](const Expr& of) {
      return Halide::reinterpret<int64_t>(of & magnitude) > Expr(int64_t{WideThreshold::kInfinity});
    };

    const WideThreshold threshold(rule.threshold(n), rule.threshold_code);
    const Expr real = threshold.as_float64();
    const WideThreshold::Whole whole = threshold.as_integer();
    const Expr limit =
        select(!rule.use_threshold, wide(0),  //
               floats, select(is_nan(real), wide(~kSign), real == wide(kSign), wide(0), real),
               whole.negative, ~whole.magnitude + 1, min(whole.magnitude, wide(~kSign) | flipped));
    const Expr none = rule.use_threshold && !floats && whole.negative &&
                      whole.magnitude > (flipped ^ wide(kSign));
    const Halide::Type keys = Halide::Int(64);
    if (!background.defined()) {
      background(n) = {select(none, keys.max(), rule.use_threshold, keys.min(),
                              key(select(floats, wide(kSign), wide(0)))),
                       select(none, keys.min(), key(limit))};
    }
    return !is_nan(bits) && (key(bits) < background(n)[0] || key(bits) > background(n)[1]);
  }

  // Background is one interval.
  Test integer_test(const Halide::Expr& value, const Rule& rule) {
    using Halide::cast;
    const Halide::Type type = value.type();
    const Halide::Expr lowest = cast<double>(type.min());
    const Halide::Expr highest = cast<double>(type.max());
    const Halide::Expr given = rule.threshold(n);
    const Halide::Expr limit =
        Halide::select(!rule.use_threshold, real(0),  //
                       is_nan_bits(bits_of(cast<float>(given))), highest, Halide::floor(given));
    // An empty interval is the inverse of a full one.
    const Halide::Expr none = limit < lowest;
    const Halide::Expr high =
        cast(type, Halide::select(none, highest, Halide::clamp(limit, lowest, highest)));
    const Halide::Expr low = Halide::select(rule.use_threshold, type.min(), cast(type, 0));
    if (!limits.defined()) limits(n) = {low, high, rule.invert != none};
    const Halide::Expr above = value > limits(n)[1];
    return {type.is_uint() ? above : above || value < limits(n)[0], limits(n)[2]};
  }
};

}  // namespace foveal
