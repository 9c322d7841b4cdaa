// The gradient with respect to one Gaussian level: its own, that which the next level's blur hands
// back, and in a Laplacian pyramid less that which the plane before it lost to its enlargement.
#pragma once

#include <Halide.h>

#include <array>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"

namespace foveal {

struct PyramidGradient {
  using Expr = Halide::Expr;

  Halide::Var x{"x"}, y{"y"}, c{"c"}, n{"n"};
  Halide::Func output{"gradient"};

  PyramidGradient(const Halide::ImageParam& own, const Halide::ImageParam& coarser,
                  const Expr& has_coarser, const Halide::ImageParam& finer, const Expr& has_finer) {
    const auto in_blur = [&](int axis, const Expr& at, const Expr& other) {
      constexpr std::array kTaps{0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
      Expr weight = 0.0f;
      for (int tap = 0; tap < 5; ++tap) {
        const Expr read = Halide::clamp(2 * other + tap - 2, 0, own.dim(axis).extent() - 1);
        weight += Halide::select(read == at, kTaps[tap], 0.0f);
      }
      return weight;
    };
    const auto in_enlargement = [&](int axis, const Expr& at, const Expr& other) {
      const auto real = [](const Expr& value) { return Halide::cast<float>(value); };
      const Expr side = finer.dim(axis).extent(), drift = real(side % 2) * 0.5f / real(side);
      const Expr shift = real(other - 2 * at) * 0.5f - 0.25f - (real(other) + 0.5f) * drift;
      const Expr held = Halide::clamp(shift, real(-at), real(own.dim(axis).extent() - 1 - at));
      return Halide::max(1.0f - Halide::abs(held), 0.0f);
    };
    output(x, y, c, n) =
        own(x, y, c, n) + when(has_coarser, gathered(coarser, {x / 2 - 1, y / 2 - 1}, 3, in_blur)) -
        when(has_finer, gathered(finer, {2 * x - 1, 2 * y - 1}, 5, in_enlargement));
  }

 private:
  // A weighted sum over the square of `side` pixels from `first` on, as far as `level` has them.
  template <typename Weight>
  Expr gathered(const Halide::ImageParam& level, const std::array<Expr, 2>& first, int side,
                Weight weight) const {
    const auto place = [&](int axis, int step) {
      return Halide::clamp(first[axis] + step, 0, level.dim(axis).extent() - 1);
    };
    const auto share = [&](int axis, int step) {
      const Expr other = first[axis] + step;
      return Halide::select(place(axis, step) == other, weight(axis, axis == 0 ? x : y, other),
                            0.0f);
    };
    Expr sum = 0.0f;
    for (int down = 0; down < side; ++down) {
      Expr row = 0.0f;
      for (int right = 0; right < side; ++right)
        row += share(0, right) * level(place(0, right), place(1, down), c, n);
      sum += share(1, down) * row;
    }
    return sum;
  }
};

void schedule_cpu(PyramidGradient& p, const Knobs& knobs);
void schedule_gpu(PyramidGradient& p, const Knobs& knobs);

}  // namespace foveal
