// The general blur: one axis at a time, at any sigma, and leaving out missing pixels.
#pragma once

#include "runtime/ops/gaussian/gaussian.h"
#include "runtime/ops/gaussian/taps.h"

namespace foveal {

using AxisBlurs = std::array<AxisBlur, 3>;  // Along z, y and x.

// A gate that holds 1 if dense (n, z, y, x) floats have a missing pixel, given that each spoils all
// within `radius`. The CPU can look, and so gives none in place of a closed one.
std::optional<Held> find_gaps(Call& call, const View& volumes, const std::array<int, 3>& radius);

struct Careful {
  AxisBlurs axes;
  Finish finish;
  // With a gate, only the pixels that the output lacks are written, and only if it is open.
  std::optional<View> gate;
  float least_weight = 0.5F;  // That bridges a missing pixel.
};

// `planes` is (n * depth, y, x), of the output's type and with dense rows. `output` is dense.
void blur_carefully(Call& call, const View& planes, int64_t depth, const Careful& how,
                    const View& output);

}  // namespace foveal
