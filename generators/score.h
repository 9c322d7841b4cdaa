// spot's score: the mean of the channels under a separable Gaussian blur.
#pragma once

#include <Halide.h>

#include "generators/float_bits.h"
#include "generators/layout.h"

namespace foveal {

struct Score {
  Halide::Var x{"x"}, y{"y"}, n{"n"}, tap{"tap"};
  Halide::Func taps{"taps"}, mix{"mix"}, blur_y{"blur_y"}, blur_x{"blur_x"}, output{"score"};
  Halide::RDom offset;  // 1 to the radius: the taps are symmetric.
  Halide::Expr radius;

  // `channels` is the channel count if it is known when generating, and otherwise 0.
  Score(const Halide::ImageParam& image, int channels, const Halide::Expr& sigma,
        const Halide::Expr& radius, const Halide::Expr& sign)
      : offset(1, radius, "offset"), radius(radius) {
    using Halide::cast;
    using Halide::Expr;
    const Layout layout(image, 2);

    const auto bell = [&](const Expr& distance) {
      const Expr z = cast<double>(distance) / Halide::max(sigma, real(1e-3));
      return Halide::exp(real(-0.5) * z * z);
    };
    const Halide::RDom side(1, radius, "side");
    taps(tap) = cast<float>(bell(tap) / (1 + 2 * Halide::sum(bell(side))));

    const auto channel = [&](const Expr& c) {
      return cast<float>(
          image(replicated(x, layout.extent(0)), replicated(y, layout.extent(1)), c, n));
    };
    if (channels > 0) {
      Expr total = channel(0);
      for (int c = 1; c < channels; ++c) total += channel(c);
      mix(x, y, n) = total * (sign / static_cast<float>(channels));
    } else {
      const Halide::RDom c(0, layout.channels(), "c");
      mix(x, y, n) = Halide::sum(channel(c)) * (sign / cast<float>(layout.channels()));
    }

    blur_y(x, y, n) = taps(0) * mix(x, y, n);
    blur_y(x, y, n) += taps(offset) * (mix(x, y - offset, n) + mix(x, y + offset, n));
    blur_x(x, y, n) = taps(0) * blur_y(x, y, n);
    blur_x(x, y, n) += taps(offset) * (blur_y(x - offset, y, n) + blur_y(x + offset, y, n));
    output(x, y, n) = blur_x(x, y, n);
  }
};

}  // namespace foveal
