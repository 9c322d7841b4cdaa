// What the cases of gaussian, background and threshold share.
#pragma once

#include <algorithm>

#include "tests/support/case.h"

class VolumesCase : public Case {
 protected:
  explicit VolumesCase(const Origin& origin)
      : Case(origin),
        ndim(has_fixed_size() ? 2 : random.between(2, 3)),
        dtype(any_type({kFloat32, kFloat32, kFloat32, kFloat64, kUint8, kUint16})),
        real(real_type(dtype)) {
    for (int axes = random.between(0, 2); axes > 0; --axes) batch.push_back(side(2));
    const Shape size =
        ndim == 2 ? Shape{height(60), width(140)} : Shape{side(9), side(20), side(40)};
    Exact drawn = random.chance(0.3) ? extremes(batch + size, dtype)
                                     : noise(batch + size, dtype).as<long double>();
    spoil(drawn, dtype);
    tensor = input(drawn, dtype);
    volumes = drawn.as<double>();
    volumes.shape = Shape{size_of(batch)} + Shape(3 - ndim, 1) + size;
  }

  // Volume n of a result in the image's shape, as (z, y, x).
  Values volume_of(const Tensor* result, int64_t n) const {
    return Values(volumes.shape, result->read_values().values).at(n);
  }

  const int32_t ndim;
  const foveal_dtype dtype, real;
  Shape batch;
  Values volumes;  // (n, z, y, x)
  const foveal_tensor* tensor = nullptr;
};
