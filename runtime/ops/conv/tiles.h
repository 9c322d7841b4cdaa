// A layer's weights as tensor cores take them.
#pragma once

#include "runtime/ops/conv/conv_shapes.h"

namespace foveal {

// The order of a layer's sums on tensor cores, which its input's shape does not change.
struct TileOrder {
  Type operand;  // Of pixels and weights: float32, float16 or bfloat16.
  bool in_two;   // Whether a float32 is taken as two TF32 values.
  int slot_chunks = 1, patch_taps = 1;
  Spec tiles;  // As generators/conv/pack_tiles.h lays them out.

  TileOrder(const ConvLayer& layer, Type operand);
};

// What tensor cores multiply, if the input has the weight's type.
constexpr Type usual_operand(Type weight) { return is_half(weight) ? weight : Type::kFloat32; }

// Whether the call's device has tensor cores, and they are faster for such a layer.
bool suits_tiles(const Call& call, const ConvLayer& layer, Type operand);

// `packed` is in float32.
void pack_tiles(Call& call, const ConvLayer& layer, const TileOrder& order, const View& packed,
                const View& tiles);

}  // namespace foveal
