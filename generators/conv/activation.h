// What follows a convolution's sum.
#pragma once

#include <Halide.h>

#include "generators/conv/columns.h"

namespace foveal {

// Comparing bits lets NaN through, as in PyTorch.
inline Halide::Expr activated(const Halide::Expr& sum, const Halide::Expr& activation) {
  const Halide::Type integer = Halide::Int(sum.type().bits());
  const auto constant = [&](double value) {
    return Halide::reinterpret(integer, Halide::Internal::make_const(sum.type(), value));
  };
  const Halide::Expr bits = Halide::reinterpret(integer, sum);
  const Halide::Expr highest =
      Halide::select(activation == FOVEAL_ACTIVATION_RELU6, constant(6), integer.max());
  return Halide::select(
      activation == FOVEAL_ACTIVATION_NONE, sum,
      Halide::reinterpret(sum.type(),
                          Halide::select((bits & integer.max()) > infinity_bits(integer), bits,
                                         Halide::clamp(bits, 0, highest))));
}

}  // namespace foveal
