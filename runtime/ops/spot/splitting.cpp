#include "runtime/ops/spot/splitting.h"

#include <algorithm>
#include <cfloat>

#include "generators/threshold/constants.h"
#include "runtime/ops/distance/transform.h"
#include "runtime/ops/watershed/watershed.h"

namespace foveal {

// In pixels. A disc's rim of pixels puts ripples into its distance that are a little less deep.
constexpr double kUsualShapeDepth = 0.75;

Splitting::Splitting(const foveal_spot_options& options, const Dims& size) : split_(options.split) {
  const std::optional<Spacing> spacing = read_spacing(options.spacing, size.size());
  if (options.depth != FOVEAL_UNSET) {
    require(is_wanted(), "depth is ", options.depth, ", but split is not set");
    require_at_least("depth", options.depth, 0);
    depth_ = options.depth;
  }
  if (is_wanted()) LabelAxes(size, read_rules(options.connectivity, 0, 0, 0), true);  // Its limits.
  if (split_ == FOVEAL_SPLIT_SHAPE) metric_.emplace(size, spacing);
  if (spacing) shortest_side_ = *std::min_element(spacing->end() - size.size(), spacing->end());
}

void Splitting::run(Call& call, const View& score, const View& thresholds,
                    const std::optional<View>& quartiles, const ComponentJob& job,
                    const std::optional<View>& count) const {
  const Held mask = foreground_bytes(call, score, {std::nullopt, thresholds});
  if (!metric_) {
    return find_basins(call,
                       {score, true, mask.view, depth_.value_or(1 / kQuartileOfNoise), quartiles},
                       job, count);
  }
  const Held distances = make_tensor(call, {Type::kFloat32, score.shape});
  // An infinite distance would count as missing, and lose an object that fills the frame.
  find_distances(call, mask.view, *metric_, {false, FLT_MAX}, distances.view);
  find_basins(
      call,
      {distances.view, true, mask.view, depth_.value_or(kUsualShapeDepth * shortest_side_), {}},
      job, count);
}

}  // namespace foveal
