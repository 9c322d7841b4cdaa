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

// As the kernels take them.
struct ConvWeights {
  Type given;                 // The type that the caller's had.
  View packed;                // In that of the sums.
  std::optional<View> tiles;  // A plan's, for tensor cores and the operand that goes with `given`.
};

// `x` and the dense `result` are as the caller holds them, and not empty. `x` may have any
// type, and `result` has that of the sums.
void convolve_directly(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                       const ConvWeights& weights, const View& x, const View& result);
inline void convolve_directly(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                              const View& packed, const View& x, const View& result) {
  convolve_directly(call, layer, shapes, {packed.type, packed, {}}, x, result);
}

// Likewise, where both are float16 or bfloat16. False if no variant takes such a call as it is.
bool convolve_halves(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                     const ConvWeights& weights, const View& x, const View& result);

}  // namespace foveal
