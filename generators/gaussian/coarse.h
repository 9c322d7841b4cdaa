// To and from the coarse grid of a wide blur, along both axes at once. Like Score, each adds
// departures to a centre, and lets a missing pixel spoil all in its reach.
#pragma once

#include <Halide.h>

#include <cstdlib>
#include <vector>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/common/missing.h"
#include "generators/gaussian/constants.h"

namespace foveal {

struct Shrink {
  Halide::Var x{"x"}, y{"y"}, n{"n"};
  Halide::Func source{"source"}, shorter{"shorter"}, output{"coarse"};

  explicit Shrink(const Halide::ImageParam& image) {
    using Halide::Expr;
    const Expr pixel = image(replicated(x, image.width()), replicated(y, image.height()), n);
    source(x, y, n) =
        pixel.type().is_float() ? with_headroom(pixel, 4.0f) : Halide::cast<float>(pixel);
    const auto filtered = [&](const Expr& coarse, auto at) {
      const Expr centre = kCoarseStep * (coarse - kCoarseMargin);
      Expr sum = 0.0f;
      for (int k = kSplineRadius; k > 0; --k) {
        sum +=
            static_cast<float>(kSpline.at(k)) * (at(centre - k) + at(centre + k) - 2 * at(centre));
      }
      return at(centre) + sum;
    };
    shorter(x, y, n) = filtered(y, [&](const Expr& row) -> Expr { return source(x, row, n); });
    output(x, y, n) =
        filtered(x, [&](const Expr& column) -> Expr { return shorter(column, y, n); });
  }
};

struct Enlarge {
  Halide::Var x{"x"}, y{"y"}, n{"n"};
  Halide::Func source{"source"}, wider{"wider"}, output{"fine"};

  explicit Enlarge(const Halide::ImageParam& coarse) {
    using Halide::Expr;
    // A tile may pass the end.
    source(x, y, n) = coarse(within(x, coarse.width()), Halide::min(y, coarse.height() - 1), n);
    const auto interpolated = [&](const Expr& fine, auto at) {
      const Expr whole = fine / kCoarseStep;
      std::vector<Expr> phases;
      for (int phase = 0; phase < kCoarseStep; ++phase) {
        const int first = (phase + kEnlargeShift) / kCoarseStep;
        const Expr centre = at(whole + first + kEnlargeTaps / 2);
        Expr sum = 0.0f;
        for (int j = first; j < first + kEnlargeTaps; ++j) {
          const int distance = std::abs(kCoarseStep * (j - kCoarseMargin) - phase);
          if (distance > kSplineRadius || j == first + kEnlargeTaps / 2) continue;
          sum += static_cast<float>(kCoarseStep * kSpline.at(distance)) * (at(whole + j) - centre);
        }
        phases.push_back(centre + sum);
      }
      return Halide::mux(fine % kCoarseStep, phases);
    };
    wider(x, y, n) =
        interpolated(x, [&](const Expr& column) -> Expr { return source(column, y, n); });
    output(x, y, n) = interpolated(y, [&](const Expr& row) -> Expr { return wider(x, row, n); });
  }
};

void schedule_cpu(Shrink& p, const Knobs& knobs);
void schedule_gpu(Shrink& p, const Knobs& knobs);
void schedule_cpu(Enlarge& p, const Knobs& knobs);
void schedule_gpu(Enlarge& p, const Knobs& knobs);

}  // namespace foveal
