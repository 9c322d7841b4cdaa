// Describes a convolution to dispatch, and runs the variant that it picks.
#pragma once

#include "runtime/ops/conv_shapes.h"

namespace foveal {

// `x` and the dense `result` are as the caller holds them, and not empty.
void convolve(Call& call, const ConvLayer& layer, const ConvShapes& shapes, const View& packed,
              const View& x, const View& result);

}  // namespace foveal
