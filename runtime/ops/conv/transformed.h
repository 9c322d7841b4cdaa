// Large filters as products of spectra, on the CPU.
#pragma once

#include "runtime/ops/conv/conv_shapes.h"

namespace foveal {

// Takes the arguments of convolve_directly. False, with nothing done, where that is faster, or if
// the weights are not finite or of an extreme size.
bool convolve_by_transform(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                           const View& packed, const View& x, const View& result);

}  // namespace foveal
