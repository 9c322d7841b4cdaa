// One step of a Gaussian pyramid: blur by [1 4 6 4 1] / 16 along each axis, keep the even pixels.
#pragma once

#include <Halide.h>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/common/missing.h"

namespace foveal {

struct PyramidStep {
  Halide::Var x{"x"}, y{"y"}, c{"c"}, n{"n"};
  Halide::Func source{"source"}, blur_y{"blur_y"}, output{"level"};
  int packed_channels;  // The channel count, if pixels are known to be packed; otherwise 0.

  PyramidStep(const Halide::ImageParam& image, int packed_channels, bool zeroes_missing)
      : packed_channels(packed_channels) {
    using Halide::Expr;
    const Layout layout(image, 2);
    // Sums of bytes peak at 255 * 256, so uint16 is exact, and twice as many fit a vector.
    const bool bytes = image.type() == Halide::UInt(8);
    Expr pixel = image(replicated(x, layout.extent(0)), replicated(y, layout.extent(1)), c, n);
    if (zeroes_missing) pixel = or_zero(is_present(pixel), pixel);
    source(x, y, c, n) = Halide::cast(bytes ? Halide::UInt(16) : Halide::Float(32), pixel);
    const auto binomial = [&](auto at) -> Expr {
      if (bytes) return at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0);
      // Scaling first keeps sums of the largest floats finite.
      return 0.0625f * at(-2) + 0.25f * at(-1) + 0.375f * at(0) + 0.25f * at(1) + 0.0625f * at(2);
    };
    blur_y(x, y, c, n) = binomial([&](int d) -> Expr { return source(x, 2 * y + d, c, n); });
    const Expr sum = binomial([&](int d) -> Expr { return blur_y(2 * x + d, y, c, n); });
    output(x, y, c, n) = bytes ? Halide::cast<float>(sum) * (1.0f / 256) : sum;
  }
};

void schedule_cpu(PyramidStep& p, const Knobs& knobs);
void schedule_gpu(PyramidStep& p, const Knobs& knobs);

}  // namespace foveal
