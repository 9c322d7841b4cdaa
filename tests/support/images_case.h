// What the cases of pyramid, foveate and spot share.
#pragma once

#include <algorithm>
#include <cfloat>

#include "tests/support/case.h"

class ImagesCase : public Case {
 protected:
  explicit ImagesCase(const Origin& origin, bool may_have_gaps = false)
      : Case(origin),
        rank(random.between(2, 4)),
        layout(random.between(0, 1)),
        dtype(any_type({kFloat32, kUint8, kUint16})) {
    const Shape shape{rank == 4 ? side(3) : 1, rank > 2 ? random.among({1, 2, 3, 3, 4, 6}) : 1,
                      height(50), width(140)};
    Exact drawn =
        random.chance(0.3) ? extremes(shape, dtype) : noise(shape, dtype).as<long double>();
    if (may_have_gaps) spoil(drawn, dtype);
    tensor = planes(drawn, dtype);
    images = drawn.as<double>();
    range = range_of(images);
  }

  // Of the values and zero.
  static double range_of(const Values& values) {
    const auto [low, high] = finite_range(values);
    return std::max(high, 0.0) - std::min(low, 0.0);
  }

  // Pyramids and patches are float32, and say nothing of values that it cannot hold.
  bool fits_float32() const { return range < FLT_MAX; }
  double picture_tolerance(double share) const { return std::max<double>(share * range, FLT_MIN); }

  // `values` is (n, c, y, x), and the tensor has the case's axes.
  template <typename Number>
  const foveal_tensor* planes(Array<Number>& values, foveal_dtype type) {
    const Shape shape = values.shape;
    values.shape.erase(values.shape.begin(), values.shape.end() - rank);
    const foveal_tensor* made = input(values, type, in_layout(rank));
    values.shape = shape;
    return made;
  }

  // A result with the case's axes, as (n, between..., c, y, x).
  Values read_planes(const Tensor* result) const {
    Values values = result->read_values();
    values = values.permuted(inverse_of(in_layout(values.shape.size())));
    if (rank == 2) values.shape.insert(values.shape.end() - 2, 1);
    if (rank < 4) values.shape.insert(values.shape.begin(), 1);
    return values;
  }

  Shape batch() const { return rank == 4 ? Shape{images.shape[0]} : Shape{}; }

  const int rank;
  const int32_t layout;
  const foveal_dtype dtype;
  Values images;     // (n, c, y, x)
  double range = 0;  // What errors are measured against.
  const foveal_tensor* tensor = nullptr;

 private:
  std::vector<size_t> in_layout(size_t axes) const {
    if (rank == 2 || layout == FOVEAL_CHANNELS_FIRST) return moving(axes, 0, 0);
    return moving(axes, axes - 3, axes - 1);
  }
};
