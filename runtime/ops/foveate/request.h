// What foveate and its backward passes check.
#pragma once

#include <string>

#include "runtime/core/structs.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/foveate/options.h"
#include "runtime/ops/pyramid/pictures.h"

namespace foveal {

// The checked shapes of a call.
struct PatchRequest {
  foveal_foveate_options options;
  ImageAxes axes;
  Spec patches;
};

inline PatchRequest read_patch_request(const foveal_tensor* levels, int32_t level_count,
                                       const foveal_tensor* gazes,
                                       const foveal_foveate_options* given) {
  const auto options = read_options(given);
  const ImageAxes axes = read_level_axes(levels, level_count, options.layout);

  const Dims shape = read_spec("gazes", gazes, kRealTypes).shape;
  const int batch_axes = axes.batch().size();
  const bool fits = shape.size() > batch_axes && shape[shape.size() - 1] == 5 &&
                    shape.part(0, batch_axes) == axes.batch();
  const std::string batch = axes.has_batch() ? to_text(axes.count()) + ", " : "";
  require(fits, "gazes has shape ", shape, ", but must have shape [", batch, "5] or [", batch,
          "K, 5]");
  require(shape.product() == 0 || (axes.height() > 0 && axes.width() > 0),
          "levels[0] has no pixels to sample");
  const Dims patch = axes.one_image(options.patch_height, options.patch_width);
  require_indexable("the patches", "patch", patch);
  return {options, axes, {Type::kFloat32, shape.part(0, shape.size() - 1) + patch}};
}

}  // namespace foveal
