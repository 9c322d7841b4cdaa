#include "runtime/ops/spot/thresholding.h"

#include <cmath>

#include "runtime/ops/quantile/quantile_kernel.h"
#include "runtime/ops/repack/repack.h"
#include "runtime/ops/spot/options.h"
#include "runtime/ops/threshold/threshold.h"

namespace foveal {

Thresholding::Thresholding(const foveal_spot_options& options, const Dims& batch,
                           Arguments* arguments)
    : mode_(options.threshold_mode),
      q_(options.q == FOVEAL_UNSET ? kUsualQuantile : options.q),
      snr_(options.snr),
      threshold_(options.threshold) {
  require_range("q", q_, 0, 1);
  if (mode_ == FOVEAL_THRESHOLD_AUTO && options.q != FOVEAL_UNSET)
    mode_ = FOVEAL_THRESHOLD_QUANTILE;
  require(is_fixed() || (threshold_ == 0 && options.thresholds == nullptr),
          "a threshold is given, but threshold_mode is not FOVEAL_THRESHOLD_FIXED");
  if (options.thresholds == nullptr) return;
  require_shape("thresholds", read_spec("thresholds", options.thresholds, kRealTypes).shape, batch);
  if (arguments == nullptr) return;
  const View given = arguments->input("thresholds", options.thresholds, kRealTypes);
  thresholds_ = batch.size() == 0 ? given.with_axis(0) : given;
}

void Thresholding::write_fixed(Call& call, int64_t first_image, const View& thresholds) const {
  if (thresholds_) {
    copy_into(call, thresholds_->slice(0, first_image, thresholds.size()), thresholds);
  } else {
    fill_with(call, threshold_, thresholds);
  }
}

void Thresholding::write_for_no_pixels(Call& call, const View& thresholds) const {
  if (is_fixed()) {
    write_fixed(call, 0, thresholds);
  } else {
    fill_with(call, NAN, thresholds);
  }
}

void Thresholding::find(Call& call, const View& score, Type values, int64_t noise_step,
                        const View& thresholds, const std::optional<View>& quartiles) const {
  if (mode_ != FOVEAL_THRESHOLD_QUANTILE) {
    find_thresholds(call, score, values, {mode_, snr_, noise_step}, thresholds, quartiles);
    return;
  }
  if (quartiles) find_quartiles(call, score, noise_step, *quartiles);
  const int64_t count = score.shape[0];
  select_quantiles(call, score.reshaped({1, count, score.size() / count}),
                   {&q_, FOVEAL_METHOD_LINEAR, FOVEAL_NAN_OMIT, true},
                   thresholds.reshaped({1, 1, count}));
}

}  // namespace foveal
