// A filter whose kernel is a product of one line for each axis takes a pass along each.
#pragma once

#include "runtime/ops/conv/conv_shapes.h"

namespace foveal {

// As `convolve_directly`, on the CPU. False, with nothing done, unless the layer is such a filter
// and large enough to gain.
bool convolve_axis_by_axis(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                           const View& packed, const View& x, const View& result);

}  // namespace foveal
