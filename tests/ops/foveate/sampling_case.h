// What the cases of foveate and of its backward passes share.
#pragma once

#include "tests/ops/foveate/reference.h"
#include "tests/support/images_case.h"

// The levels are unrelated noise, each with strides of its own, so that no mix-up can hide.
class SamplingCase : public ImagesCase {
 protected:
  explicit SamplingCase(const Origin& origin, bool has_float_gazes = false)
      : ImagesCase(origin), level_values{images}, level_tensors{*tensor} {
    options.layout = layout;
    options.kind = random.between(0, 1);
    options.mode = random.chance(0.6) ? FOVEAL_WARPED : FOVEAL_PATCHED;
    options.patch_height = side(9);
    options.patch_width = side(34);
    if (random.chance(0.3)) std::swap(options.patch_height, options.patch_width);
    for (int more = random.between(0, FOVEAL_MAX_LEVELS - 1); more > 0; --more) add_level();

    gazes = Values(batch() + (random.chance(0.7) ? Shape{side(3), 5} : Shape{5}));
    const foveal_dtype gaze_type = has_float_gazes ? kFloat32 : any_type({kFloat32});
    for (size_t i = 0; i < gazes.values.size(); i += 5) {
      const double sigma = std::exp(random.uniform(0, 3.5));
      const std::array gaze{random.uniform(-5, images.shape[3] + 5),
                            random.uniform(-5, images.shape[2] + 5), sigma,
                            sigma * random.uniform(0.5, 3),
                            random.chance(0.8) ? random.uniform(0.25, 2) : random.uniform(0, 0.25)};
      std::transform(gaze.begin(), gaze.end(), &gazes.values[i],
                     [&](double value) { return rounded_to(gaze_type, value); });
    }
    gaze_tensor = input(gazes, gaze_type);
    gazes.shape = {images.shape[0], size_of(gazes.shape) / 5 / images.shape[0], 5};
  }

  std::vector<reference::Plane> planes_of(int64_t n, int64_t c) const {
    std::vector<reference::Plane> levels;
    levels.reserve(level_values.size());
    for (const Values& level : level_values) levels.push_back(level.at(n).at(c));
    return levels;
  }

  reference::Plane patch_of(const std::vector<reference::Plane>& levels, const float* gaze) const {
    const reference::Sampler sampler(levels, gaze, options.patch_height, options.patch_width,
                                     options.kind == FOVEAL_LAPLACIAN);
    return options.mode == FOVEAL_WARPED ? sampler.patch() : sampler.patched();
  }

  foveal_foveate_options options = defaults(foveal_foveate_options_init);
  std::vector<Values> level_values;
  std::vector<foveal_tensor> level_tensors;
  Values gazes;  // (n, k, 5)
  const foveal_tensor* gaze_tensor = nullptr;

 private:
  void add_level() {
    Shape shape = level_values.back().shape;
    for (const int axis : {2, 3}) shape[axis] = std::max<int64_t>(shape[axis] / 2, 1);
    const foveal_dtype type = random.chance(0.8) ? kFloat32 : any_type({dtype});
    const bool is_detail = options.kind == FOVEAL_LAPLACIAN;
    Values level = noise(shape, type);
    if (type == kFloat32) {  // A sum of details stays within the range.
      for (double& value : level.values)
        value = static_cast<float>((is_detail ? (value - 0.5) / 4 : value) * range);
    } else {
      range = is_detail ? range + range_of(level) : std::max(range, range_of(level));
    }
    level_tensors.push_back(*planes(level, type));
    level_values.push_back(level);
  }
};
