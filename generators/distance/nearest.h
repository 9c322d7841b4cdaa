// expand's last step: follows each axis's nearest place back to a seed, and takes its label.
#pragma once

#include <Halide.h>

#include <array>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"

namespace foveal {

// Buffers are (x, y, z, n). An image is a volume of one row, and needs no places along y.
struct Nearest {
  Halide::Var x{"x"}, y{"y"}, z{"z"}, n{"n"};
  Halide::Func output{"nearest"};

  // Places and weights are along x, y and z.
  Nearest(const Halide::ImageParam& labels, const std::array<Halide::ImageParam, 3>& places,
          const std::array<Halide::Expr, 3>& weights, const Halide::Expr& most_cost) {
    using Halide::Expr;
    const std::array<Expr, 3> own{x, y, z};
    std::array<Expr, 3> seed = own;
    Expr cost = Halide::cast<int64_t>(0);
    for (int axis = 0; axis < 3; ++axis) {
      // Without any seed a place is out of range, and wherever it is held to, the label is 0.
      const Expr place = places.at(axis)(seed[0], seed[1], seed[2], n);
      seed.at(axis) = Halide::clamp(place, 0, labels.dim(axis).extent() - 1);
      const Expr way = Halide::cast<int64_t>(seed.at(axis) - own.at(axis));
      cost += weights.at(axis) * (way * way);
    }
    output(x, y, z, n) = when(cost <= most_cost, labels(seed[0], seed[1], seed[2], n));
  }
};

void schedule_cpu(Nearest& p, const Knobs& knobs);
void schedule_gpu(Nearest& p, const Knobs& knobs);

}  // namespace foveal
