// Runs a convolution's kernels: packs its weights, and describes it to dispatch.
#pragma once

#include <vector>

#include "runtime/ops/conv/conv_shapes.h"

namespace foveal {

// As the caller gave them.
struct ConvParameters {
  ConvLayer layer;
  View weight;
  std::optional<View> bias;
};

// Rounds the weight and bias, which may have any types, to that of `packed`.
void pack_weights(Call& call, const ConvParameters& given, const View& packed);

// On the CPU: one group's weights of a depthwise layer, and then its bias.
std::vector<double> read_filter(const ConvLayer& layer, const View& packed, int64_t group);

// Whether a kernel reads and writes float16 or bfloat16 for such a layer, which rounds none of its
// weights.
bool takes_halves(const Call& call, const ConvLayer& layer, const ConvShapes& shapes, Type x, Type weight);

// `x` and the dense `result` are as the caller holds them, and not empty. `x` may have any
// type. `packed` has that of the sums, and so has `result` unless it has the halves of `x`.
// `tiles` are a plan's, if it has them for this `result`.
void convolve_directly(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                       const View& packed, const View& x, const View& result,
                       std::optional<View> tiles = {});

}  // namespace foveal
