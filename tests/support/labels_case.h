// What the cases of operations on label images share.
#pragma once

#include "tests/support/case.h"

class LabelsCase : public Case {
 protected:
  explicit LabelsCase(const Origin& origin)
      : Case(origin), ndim(has_fixed_size() ? 2 : random.between(2, 3)) {
    for (int axes = random.between(0, 2); axes > 0; --axes) batch.push_back(side(2));
    size = ndim == 2 ? Shape{height(70), width(140)} : Shape{side(12), side(20), side(40)};
  }

  foveal_dtype integer_type() {
    return random.chance(0.4) ? kInt32 : kEveryType.at(random.between(0, 8));
  }

  // Stretches, which half the time go on from row to row, of labels from 1 to `most` and of the
  // type's extremes.
  Exact draw_labels(foveal_dtype dtype, int most) {
    std::vector<long double> palette{lowest_of(dtype), highest_of(dtype), rounded_to(dtype, -1)};
    for (int label = 1; label <= most; ++label) palette.push_back(rounded_to(dtype, label));
    std::vector<double> places(palette.size());
    std::iota(places.begin(), places.end(), 1);
    Exact labels = patches_of(batch + size, places).as<long double>();
    const double follows = random.among({0.0, 0.9}), stays = random.among({1.0, 1.0, 0.01});
    for (int64_t i = 0; i < size_of(labels.shape); ++i) {
      long double& label = labels.values[i];
      label = label != 0 && random.chance(stays) ? palette[static_cast<size_t>(label) - 1] : 0;
      if (i >= size.back() && random.chance(follows)) label = labels.values[i - size.back()];
    }
    return labels;
  }

  // Half the time. Ties between two axes are exact, or else do not occur.
  std::vector<double> draw_spacing(double (&option)[3]) {
    std::vector<double> spacing(ndim, 1);
    if (random.chance(0.5)) return spacing;
    const int kind = random.between(0, 2);
    const double unit = std::ldexp(1, random.between(-40, 40));
    for (int axis = 0; axis < ndim; ++axis) {
      const double ratio = kind == 0   ? 1
                           : kind == 1 ? random.among({1.0, 2.0, 2.5})
                                       : random.uniform(0.3, 9);
      option[axis] = spacing[axis] = unit * ratio;
    }
    return spacing;
  }

  // Entry n of an array that starts with the batch's axes.
  Exact entry(Exact all, int64_t n) const {
    all.shape = Shape{size_of(batch)} +
                Shape(all.shape.begin() + static_cast<int>(batch.size()), all.shape.end());
    return all.at(n);
  }

  const int32_t ndim;
  Shape batch, size;
};
