// The tuned blurs. A missing pixel turns all in their reach to NaN.
#pragma once

#include "runtime/ops/gaussian/gaussian.h"
#include "runtime/ops/gaussian/taps.h"

namespace foveal {

struct Score {
  AxisBlur y, x;
  Finish finish;
  std::optional<View> weights;
  std::optional<View> gate;  // On a GPU, nothing is written while it holds 0.
};

// `images` is (n, c, y, x), and `output` dense (n, y, x).
void score(Call& call, const View& images, const Score& how, const View& output);

// Whether `blur_widely` can take these, which it does by shrinking both axes alike.
bool shrink_together(AxisBlur y, AxisBlur x);
// `planes` is (n, y, x), with dense rows. `output` is dense float32.
void blur_widely(Call& call, const View& planes, const AxisBlur& y, const AxisBlur& x,
                 const View& output);

}  // namespace foveal
