// spot's second step.
#pragma once

#include <optional>

#include "runtime/core/arguments.h"
#include "runtime/core/call.h"

namespace foveal {

class Thresholding {
 public:
  // Checks the options. Without `arguments` it checks only the tensor's shape, and cannot run.
  Thresholding(const foveal_spot_options& options, const Dims& batch, Arguments* arguments);

  bool is_fixed() const { return mode_ == FOVEAL_THRESHOLD_FIXED; }

  // Each writes dense thresholds of a real type. The first is for the images from `first_image` on.
  void write_fixed(Call& call, int64_t first_image, const View& thresholds) const;
  void write_for_no_pixels(Call& call, const View& thresholds) const;
  // `score` is dense (n, z, y, x). It holds values of the type `values`, or their negatives. It
  // also gives find_thresholds' quartiles, if asked.
  void find(Call& call, const View& score, Type values, int64_t noise_step, const View& thresholds,
            const std::optional<View>& quartiles) const;

 private:
  int32_t mode_;
  double q_, snr_, threshold_;
  std::optional<View> thresholds_;
};

}  // namespace foveal
