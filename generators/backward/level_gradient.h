// The gradient of foveate with respect to one level. Each pixel gathers from the samples around it,
// so that no order of threads can change a sum.
#pragma once

#include <Halide.h>

#include <array>
#include <vector>

#include "foveal/foveal.h"
#include "generators/backward/samples.h"
#include "generators/common/knobs.h"
#include "generators/common/limit.h"

namespace foveal {

struct LevelGradient : Samples {
  static constexpr int kTogether = 3;  // Channels, which share the weights.

  Halide::Var source{"source"}, group{"group"};
  // Per axis: {the first patch pixel that may read a source pixel, the one after the last}.
  std::array<Halide::Func, 2> readers{Halide::Func("readers_x"), Halide::Func("readers_y")};

  LevelGradient(const Request& given, const Halide::ImageParam& gradient, const Expr& wanted,
                const Halide::ImageParam& so_far, bool is_warped, const FastMath& math)
      : Samples(given, is_warped, math), wanted_(wanted) {
    for (int axis = 0; axis < 2; ++axis) define_readers(axis);

    // A spot and a pixel along x, the same along y, and a gaze.
    Halide::RDom r(0, spots, 0, request.patch[0], 0, spots, 0, request.patch[1], 0,
                   gradient.dim(3).extent(), "reader");
    const auto of_gaze = [&](const Expr& value) {
      return Halide::Internal::substitute(k.name(), r[4], value);
    };
    std::array<Expr, 2> reader, share;
    for (int axis = 0; axis < 2; ++axis) {
      const Expr own = axis == 0 ? x : y;
      const Halide::Tuple range = readers[axis](own, r[4], n);
      limit(r, r[2 * axis + 1], range[1] - range[0]);
      reader[axis] = Halide::clamp(range[0] + r[2 * axis + 1], 0, request.patch[axis] - 1);
      const Halide::Tuple at = lookup[axis](reader[axis], r[2 * axis], wanted, r[4], n);
      share[axis] = Halide::select(at[0] == own, 1.0f - at[1], at[0] + 1 == own, at[1], 0.0f);
    }
    r.where(share[1] > 0);
    r.where(share[0] > 0);
    if (is_warped) {
      const Expr is_fine = of_gaze(is_subsampled(reader[0], reader[1]));
      r.where((r[0] > 0) == is_fine && (r[2] > 0) == is_fine);
    } else {
      r.where(r[0] == r[2]);
    }

    const Expr weight = share[0] * share[1] * of_gaze(weight_of(reader, r[0], r[2]));
    // In double, as thousands of gazes may read one pixel.
    total(x, y, group, n) = Halide::Tuple(std::vector<Expr>(kTogether, real(0)));
    Halide::Tuple sums = total(x, y, group, n);
    for (int i = 0; i < kTogether; ++i) {
      const Expr channel = Halide::min(group * kTogether + i, gradient.dim(2).extent() - 1);
      sums[i] += wide(weight * gradient(reader[0], reader[1], channel, r[4], n));
    }
    total(x, y, group, n) = sums;
    output(x, y, c, n) =
        so_far(x, y, c, n) +
        narrow(Halide::mux(c % kTogether, Halide::Tuple(total(x, y, c / kTogether, n))));
  }

 private:
  // Places never go back along a patch, so counting finds both ends.
  void define_readers(int axis) {
    const Halide::RDom each(0, request.patch[axis]);
    const auto low = [&](int at) -> Expr { return lookup[axis](each, at, wanted_, k, n)[0]; };
    const Expr one = low(is_warped ? 1 : 0), other = low(spots - 1);
    const Expr is_finite = is_finite_gaze();
    readers[axis](source, k, n) = {0, 0};
    const Halide::Tuple counts = readers[axis](source, k, n);
    readers[axis](source, k, n) = {
        counts[0] + Halide::select(is_finite && Halide::max(one, other) + 1 < source, 1, 0),
        counts[1] + Halide::select(is_finite && Halide::min(one, other) <= source, 1, 0)};
  }

  Expr holds_plane(const Expr& l) const {
    return l == wanted_ || (request.laplacian && l < wanted_);
  }

  // The plane's share in a patch pixel, through one of its samples.
  Expr weight_of(const std::array<Expr, 2>& reader, const Expr& across, const Expr& down) const {
    if (!is_warped)
      return Halide::select(holds_plane(level_of_crop(across)), share_of_crop(across), 0.0f);
    const Expr detail =
        level_of_detail(stretch[0](reader[0], across, k, n), stretch[1](reader[1], down, k, n));
    Expr own = 0.0f, all = 0.0f;
    for (int l = 0; l < FOVEAL_MAX_LEVELS; ++l) {
      const Expr height = when(l < request.level_count, bell_at(l, detail).height);
      own += Halide::select(holds_plane(l), height, 0.0f);
      all += height;
    }
    return Halide::select(across > 0, 1.0f / 16, 1.0f) * own / all;
  }

  Expr wanted_;
};

void schedule_cpu(LevelGradient& p, const Knobs& knobs);
void schedule_gpu(LevelGradient& p, const Knobs& knobs);

}  // namespace foveal
