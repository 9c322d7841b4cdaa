// spot's third step, where touching objects are to be parted.
#pragma once

#include <optional>

#include "runtime/ops/distance/metric.h"
#include "runtime/ops/label/components.h"

namespace foveal {

class Splitting {
 public:
  // Checks the options. `size` is one image's or volume's.
  Splitting(const foveal_spot_options& options, const Dims& size);

  bool is_wanted() const { return split_ != FOVEAL_SPLIT_NONE; }
  bool needs_noise() const { return split_ == FOVEAL_SPLIT_PEAKS && !depth_; }

  // As find_components of `score > thresholds`. The views are dense, and of one real type.
  // `quartiles` are those of find_thresholds, if the noise is needed.
  void run(Call& call, const View& score, const View& thresholds,
           const std::optional<View>& quartiles, const ComponentJob& job,
           const std::optional<View>& count) const;

 private:
  int64_t split_;
  std::optional<double> depth_;
  std::optional<Metric> metric_;
  double shortest_side_ = 1;  // Of a pixel.
};

}  // namespace foveal
