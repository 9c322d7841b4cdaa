// generators/quantile/ranks.h for the stages: keys, ranks, and the result between two keys.
#pragma once

#include "foveal/foveal.h"
#include "runtime/ops/quantile/cuda/plan.h"

namespace foveal::cuda {

constexpr int32_t kInfinityKey = 0x7f800000, kNanKey = INT32_MAX;

// From a float's bits to its key, and back.
__device__ inline int32_t flipped(int32_t bits) { return bits ^ ((bits >> 31) & INT32_MAX); }

__device__ inline int32_t key_of(const QuantileJob& job, float value) {
  const int32_t of_nan = job.nan_policy == FOVEAL_NAN_SANITIZE ? 0 : kNanKey;
  return isnan(value) ? of_nan : flipped(__float_as_int(value));
}

// One quantile of a row with so many NaN.
class Quantile {
 public:
  __device__ Quantile(const QuantileJob& job, int share, int nans)
      : job_(job),
        position_(job.q[share] * max(job.length - nans - 1, 0)),
        is_undefined_(nans == job.length || (nans > 0 && job.nan_policy != FOVEAL_NAN_OMIT)) {}

  __device__ bool is_undefined() const { return is_undefined_; }

  // Of the lower (side 0) or upper (1) neighbour.
  __device__ int rank(int side) const {
    if (job_.method == FOVEAL_METHOD_NEAREST) return __double2int_rn(position_);
    const bool rises =
        job_.method == FOVEAL_METHOD_HIGHER || (side == 1 && job_.method != FOVEAL_METHOD_LOWER);
    return rises ? __double2int_ru(position_) : __double2int_rd(position_);
  }

  __device__ float between_keys(int32_t low_key, int32_t high_key) const {
    const int32_t largest = kInfinityKey - (job_.nan_policy == FOVEAL_NAN_SANITIZE ? 1 : 0);
    const auto value = [&](int32_t key) {
      return __int_as_float(flipped(min(max(key, -1 - largest), largest)));
    };
    const float low = value(low_key), high = value(high_key);
    if (is_undefined_ || (isinf(low) && isinf(high) && low != high))
      return __int_as_float(0x7fc00000);
    if (low_key == high_key || isinf(low)) return low;
    return isinf(high) ? high : between(low, high);
  }

  __device__ float between(float low, float high) const {
    const double t = job_.method == FOVEAL_METHOD_MIDPOINT ? 0.5 : position_ - floor(position_);
    const double distance = double{high} - low;
    return static_cast<float>(t < 0.5 ? low + distance * t : high - distance * (1 - t));
  }

 private:
  const QuantileJob& job_;
  double position_;
  bool is_undefined_;
};

template <typename Element>
__device__ const Element* row_start(const QuantileJob& job, int batch, int row) {
  return static_cast<const Element*>(job.rows) + int64_t{batch} * job.batch_stride +
         int64_t{row} * job.row_stride;
}

__device__ inline float& result_of(const QuantileJob& job, int share, int batch, int row) {
  return job.output[int64_t{share} * job.output_share_stride +
                    int64_t{batch} * job.output_batch_stride + row];
}

}  // namespace foveal::cuda
