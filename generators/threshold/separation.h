// What Otsu's threshold of integers makes largest.
#pragma once

#include <Halide.h>

#include <array>

#include "generators/common/float_bits.h"

namespace foveal {

// The variance between two classes, each {count, sum} in int64, of values less `origin`. It rounds
// as scikit-image's does, since among 16-bit values that decides which of the best cuts is taken.
inline Halide::Expr separation_of(const std::array<Halide::Expr, 2>& lower,
                                  const std::array<Halide::Expr, 2>& upper,
                                  const Halide::Expr& origin) {
  using Halide::cast;
  const auto mean = [&](const std::array<Halide::Expr, 2>& part) {
    const Halide::Expr count = cast<double>(Halide::max(part[0], 1));
    return (cast<double>(part[1]) + origin * count) / count;
  };
  const Halide::Expr gap = mean(lower) - mean(upper);
  return Halide::strict_float(cast<double>(cast<float>(lower[0] * upper[0])) * (gap * gap));
}

}  // namespace foveal
