// Lays a convolution's weights out once for every schedule: blocks of output channels innermost.
#pragma once

#include <Halide.h>

namespace foveal {

constexpr int kWeightBlock = 16;

struct PackWeights {
  Halide::Var lane{"lane"}, ci{"ci"}, tap{"tap"}, block{"block"}, g{"g"};
  Halide::Func output{"packed"};

  // `weight` is (tap, input channel, output channel, group).
  explicit PackWeights(const Halide::ImageParam& weight) {
    const Halide::Expr co = block * kWeightBlock + lane;
    const Halide::Expr last = weight.dim(2).extent() - 1;
    output(lane, ci, tap, block, g) =
        Halide::select(co <= last, weight(tap, ci, Halide::min(co, last), g), 0.0f);
  }
};

}  // namespace foveal
