// Pyramids and patches are float32, so a copy of that type serves for every rare one.
#pragma once

#include <algorithm>

#include "runtime/ops/common/images.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {

// The axes of the finest level, once all the shapes are checked.
inline ImageAxes read_level_axes(const foveal_tensor* levels, int32_t count, int32_t layout) {
  require_level_array(levels, count);
  const ImageAxes axes(level_name(0), read_spec(level_name(0), levels, kRealTypes).shape, layout);
  for (int level = 1; level < count; ++level) {
    require_shape(level_name(level), read_spec(level_name(level), levels + level, kRealTypes).shape,
                  axes.level_shape(level));
  }
  return axes;
}

// The type in which the kernels read a finest level of this one.
inline Type picture_type(Type type) {
  const bool is_read = std::find(kImageTypes.begin(), kImageTypes.end(), type) != kImageTypes.end();
  return is_read ? type : Type::kFloat32;
}

// `images`, which have these axes, as (n, c, y, x) of `type`. A copy only if need be.
inline Held prepare_as(Call& call, const ImageAxes& axes, const View& images, Type type) {
  if (images.type == type) return axes.prepare(call, images);
  Held copy = dense_copy(call, images, type);
  copy.view = axes.canonical(copy.view);
  return copy;
}

}  // namespace foveal
