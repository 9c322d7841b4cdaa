// Gives each hole of a label image the value that it touches, if that is only one.
#pragma once

#include <Halide.h>

#include <array>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/common/limit.h"

namespace foveal {

// Buffers are (pixel, n). Any one of a hole's neighbours is its witness, and a neighbour of another
// value disputes that. So the result is the same in whatever order the pixels come.
struct Holes {
  Halide::Var step{"step"}, pixel{"pixel"}, n{"n"};
  Halide::Func touched{"touched"};  // A neighbour that has a value, or -1.
  Halide::Func witness{"witness"}, disputed{"disputed"}, output{"filled"};
  Halide::RDom around;  // A neighbour, and then the pixel.

  // `holes` holds 1 + the first pixel of each hole. `size` is along x, y and z. Two neighbours
  // differ in at most `reach` coordinates.
  Holes(const Halide::ImageParam& labels, const Halide::ImageParam& holes,
        const std::array<Halide::Expr, 3>& size, const Halide::Expr& reach)
      : around(0, 27, 0, labels.width(), "around") {
    using Halide::Expr;
    const auto inside = [&](const Expr& index) {
      return Halide::clamp(index, 0, labels.width() - 1);
    };
    // Along z the middle comes first, so that an image stops after nine.
    const std::array<Expr, 3> steps{step % 3 - 1, step / 3 % 3 - 1, (step / 9 + 1) % 3 - 1};
    Expr other = pixel;
    Expr exists = Halide::abs(steps[0]) + Halide::abs(steps[1]) + Halide::abs(steps[2]) <= reach;
    Expr stride = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const Expr place = pixel / stride % size.at(axis) + steps.at(axis);
      const Expr is_within = place >= 0 && place < size.at(axis);
      exists = exists && is_within;
      other += select(is_within, steps.at(axis) * stride, 0);
      stride *= size.at(axis);
    }
    touched(step, pixel, n) = select(exists && labels(inside(other), n) != 0, other, -1);

    const Expr neighbour = touched(around.x, around.y, n);
    const Expr number = holes(inside(around.y), n);
    const Expr hole = inside(number - 1);
    limit(around, around.x, select(number == 0, 0, size[2] > 1, 27, 9));
    around.where(neighbour >= 0);

    // Unless it has a neighbour, a hole is its own witness, and stays 0.
    witness(pixel, n) = pixel;
    witness(hole, n) = neighbour;
    // What agrees is written past the last hole, where nothing reads it.
    const Expr agrees = labels(inside(neighbour), n) == labels(inside(witness(hole, n)), n);
    disputed(pixel, n) = Halide::cast<uint8_t>(0);
    disputed(select(agrees, labels.width(), hole), n) = Halide::cast<uint8_t>(1);

    const Expr own = inside(holes(pixel, n) - 1);
    const Expr filling = when(disputed(own, n) == 0, labels(inside(witness(own, n)), n));
    output(pixel, n) = labels(pixel, n) | when(holes(pixel, n) != 0, filling);
  }
};

void schedule_cpu(Holes& p, const Knobs& knobs);
void schedule_gpu(Holes& p, const Knobs& knobs);

}  // namespace foveal
