// What is gathered of an object's intensities, without the missing ones. The extremes come first,
// and set the fixed point of the sums.
#pragma once

#include "runtime/ops/label/number_bits.h"
#include "runtime/ops/measure/job.h"
#include "runtime/ops/measure/totals.h"

namespace foveal {

FOVEAL_ANY_DEVICE inline int bit_width(uint64_t value) {
#ifdef __CUDA_ARCH__
  return 64 - __clzll(static_cast<int64_t>(value));
#else
  return value != 0 ? 64 - __builtin_clzll(value) : 0;
#endif
}

struct Extremes {
  uint64_t lowest = UINT64_MAX, highest = 0;  // Keys.
  int32_t count = 0;

  FOVEAL_ANY_DEVICE static Extremes* totals(const MeasureJob& job) { return job.extremes; }
  FOVEAL_ANY_DEVICE static Extremes of(const MeasureJob& job, const LabelRun& run) {
    const NumberBits numbers(job.intensity.of_image(run.image, 0));
    Extremes found;
    for (int32_t x = run.left; x < run.right; ++x) {
      const uint64_t bits = numbers.at(run.row, x);
      if (numbers.is_finite(bits))
        Extremes{numbers.key_of(bits), numbers.key_of(bits), 1}.add_to(found, Alone());
    }
    return found;
  }

  template <typename How>
  FOVEAL_ANY_DEVICE void add_to(Extremes& total, How /*how*/) const {
    How::lower(total.lowest, lowest);
    How::raise(total.highest, highest);
    How::add(total.count, count);
  }
};

// An object's intensities as integers: its own if they are such, and for floats 62 bits from its
// largest magnitude down.
class FixedPoint : public NumberBits {
 public:
  // The object has a pixel that is not missing.
  FOVEAL_ANY_DEVICE FixedPoint(const Intensity& intensity, const Extremes& whole)
      : NumberBits(intensity),
        unit_(floats() ? bound_of(whole.lowest, whole.highest) - 62 : 0),
        lowest_(static_cast<uint64_t>(value_of(bits_of(whole.lowest)))) {
    const int range = bit_width(static_cast<uint64_t>(value_of(bits_of(whole.highest))) - lowest_);
    coarser_ = range > kRiseBits ? range - kRiseBits : 0;
  }

  // The powers of two that a value and a rise of 1 stand for.
  FOVEAL_ANY_DEVICE int unit() const { return unit_; }
  FOVEAL_ANY_DEVICE int rise_unit() const { return unit_ + coarser_; }

  FOVEAL_ANY_DEVICE Int128 value_of(uint64_t bits) const {
    if (!floats())
      return intensity_.is_signed ? Int128{static_cast<int64_t>(bits) >> padding_}
                                  : Int128{bits >> padding_};
    const auto magnitude =
        static_cast<int64_t>(shifted(significand_of(bits), exponent_of(bits) - unit_));
    return bits >= kSign ? -magnitude : magnitude;
  }
  // Above the lowest value.
  FOVEAL_ANY_DEVICE uint64_t rise_of(Int128 value) const {
    return (static_cast<uint64_t>(value) - lowest_) >> coarser_;
  }

 private:
  static constexpr int kRiseBits = 48;  // So that 2^31 squares fit 127 bits.

  int unit_;
  uint64_t lowest_;
  int coarser_ = 0;
};

struct Sums {
  Int128 values = 0;
  Int128 weighted[3] = {};  // Times z, y and x.
  Int128 rises = 0, squared_rises = 0;

  FOVEAL_ANY_DEVICE static Sums* totals(const MeasureJob& job) { return job.sums; }
  FOVEAL_ANY_DEVICE static Sums of(const MeasureJob& job, const LabelRun& run) {
    return of(job, run, job.extremes[job.row_of(run.image, run.label)]);
  }
  FOVEAL_ANY_DEVICE static Sums of(const MeasureJob& job, const LabelRun& run,
                                   const Extremes whole) {
    Sums sums;
    if (whole.count == 0) return sums;
    const FixedPoint numbers(job.intensity.of_image(run.image, 0), whole);
    const bool spreads = job.wants(FOVEAL_OUTPUT_INTENSITY_STD);
    Int128 running = 0;  // Counts each value once for every pixel from its own to the run's end.
    for (int32_t x = run.left; x < run.right; ++x, running += sums.values) {
      const uint64_t bits = numbers.at(run.row, x);
      if (!numbers.is_finite(bits)) continue;
      const Int128 value = numbers.value_of(bits);
      sums.values += value;
      if (!spreads) continue;
      const Int128 rise = numbers.rise_of(value);
      sums.rises += rise;
      sums.squared_rises += rise * rise;
    }
    if (job.wants(FOVEAL_OUTPUT_CENTROID_WEIGHTED)) {
      sums.weighted[0] = sums.values * static_cast<uint32_t>(run.z);
      sums.weighted[1] = sums.values * static_cast<uint32_t>(run.y);
      sums.weighted[2] = sums.values * static_cast<uint32_t>(run.right) - running;
    }
    return sums;
  }

  template <typename How>
  FOVEAL_ANY_DEVICE void add_to(Sums& total, How /*how*/) const {
    How::add(total.values, values);
    FOVEAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) How::add(total.weighted[axis], weighted[axis]);
    How::add(total.rises, rises);
    How::add(total.squared_rises, squared_rises);
  }
};

}  // namespace foveal
