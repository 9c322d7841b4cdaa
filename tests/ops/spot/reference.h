// The steps of spot that no other operation has, for one image.
#pragma once

#include <foveal/foveal.h>

#include "tests/ops/background/reference.h"
#include "tests/ops/distance/reference.h"
#include "tests/ops/foveate/reference.h"
#include "tests/ops/gaussian/reference.h"
#include "tests/ops/label/reference.h"
#include "tests/ops/watershed/reference.h"

namespace reference {

// `image` is (c, y, x), and the result (1, y, x). No weights mean the mean, less any alpha.
inline Array<double> mix_of(const Array<double>& image, std::vector<double> weights,
                            const foveal_spot_options& options) {
  const int64_t channels = image.shape[0];
  if (weights.empty()) {
    const int64_t used = options.layout == FOVEAL_CHANNELS_LAST && channels == 4 ? 3 : channels;
    weights.assign(used, 1.0 / used);
    weights.resize(channels);
  }
  Exact mix({1, image.shape[1], image.shape[2]});
  for (size_t i = 0; i < image.values.size(); ++i) {
    const long double weight = weights[i / mix.values.size()];
    if (weight != 0 || channels == 1) mix.values[i % mix.values.size()] += weight * image.values[i];
  }
  return mix.as<double>();
}

class Scored {
 public:
  // `mix` is (z, y, x).
  Scored(Array<double> mix, const foveal_spot_options& options)
      : sign_(options.dark != 0 ? -1 : 1) {
    const int first = options.connectivity == 4 || options.connectivity == 8 ? 1 : 0;
    std::array<double, 3> sigmas{}, wide{};
    std::array<int64_t, 3> size{1, 1, 1};
    for (int i = 0; first + i < 3; ++i) {
      sigmas.at(first + i) = options.sigmas[i] < 0 ? options.sigma : options.sigmas[i];
      wide.at(first + i) = options.background_sigma;
      const bool repeats = options.background_size[i] == 0 && i > 0;
      size.at(first + i) = repeats ? size.at(first + i - 1) : options.background_size[i];
    }
    if (options.background_size[0] > 0) {
      const Array<double> level = Background(mix, size).result;
      for (size_t i = 0; i < mix.values.size(); ++i) mix.values[i] -= level.values[i];
    }
    blurs_.emplace_back(mix, sigmas);
    if (options.background_sigma > 0) blurs_.emplace_back(mix, wide);
  }

  // As for Blurred, in the shape of `actual`.
  Array<double> like(const Array<double>& actual) const {
    Array<double> score(actual.shape, blurs_[0].like(actual).values);
    const Array<double> base =
        blurs_.size() > 1 ? blurs_[1].like(actual) : Array<double>(actual.shape);
    for (size_t i = 0; i < score.values.size(); ++i)
      score.values[i] = sign_ * (score.values[i] - base.values[i]);
    return score;
  }

 private:
  double sign_;
  std::vector<Blurred> blurs_;
};

// A split by peaks must state its depth.
template <typename Real>
Labelling label_above(const Array<Real>& score, Real threshold,
                      const foveal_spot_options& options) {
  Array<uint8_t> mask(score.shape);
  for (size_t i = 0; i < mask.values.size(); ++i) {
    mask.values[i] = score.values[i] > threshold ? 1 : 0;
  }
  Exact regions = mask.as<long double>();
  if (options.split != FOVEAL_SPLIT_NONE) {
    const bool by_shape = options.split == FOVEAL_SPLIT_SHAPE;
    Exact relief = by_shape ? distances(regions, std::vector<double>(score.shape.size(), 1))
                            : score.template as<long double>();
    for (long double& height : relief.values) height = by_shape && std::isinf(height) ? 0 : -height;
    regions = Watershed(relief, regions, {}, options.connectivity,
                        options.depth < 0 ? 0.75 : options.depth)
                  .labels;
  }
  return label(regions, {options.connectivity, true, options.clear_border != 0, options.min_area,
                         options.max_area});
}

// The top_k largest components, and their gazes. Unused rows are zero.
struct Chosen {
  std::vector<int32_t> labels;
  std::vector<Component> components;
  Array<float> gazes;

  Chosen(const std::vector<Component>& all, const foveal_spot_options& options)
      : labels(all.size()), gazes({options.top_k, 5}) {
    std::iota(labels.begin(), labels.end(), 1);
    std::stable_sort(labels.begin(), labels.end(),
                     [&](int32_t a, int32_t b) { return all[a - 1].area > all[b - 1].area; });
    labels.resize(options.top_k);
    for (size_t k = 0; k < labels.size() && labels[k] > 0; ++k) {
      const Component& one = components.emplace_back(all[labels[k] - 1]);
      const int side = std::max(one.bbox[2] - one.bbox[0], one.bbox[3] - one.bbox[1]);
      const double radius = std::max(options.extent * side, 8.0);
      const std::array gaze{one.centroid[1] + 0.5, one.centroid[0] + 0.5, radius / 1.5, radius,
                            0.25};
      std::copy(gaze.begin(), gaze.end(), &gazes(k, 0));
    }
  }
};

}  // namespace reference
