// What the front, the packing of weights and the stage for tensor cores agree on.
#pragma once

namespace foveal {

// Tensor cores read a pixel's channels in chunks, and a step of the sums takes a few of those.
constexpr int kChunkBytes = 16;
constexpr int kStepChunks = 8;
constexpr int kStepBytes = kStepChunks * kChunkBytes;
constexpr int kTileRows = 8;       // Output channels in a tile of weights, which is a step wide.
constexpr int kChannelBlock = 32;  // Output channels that four threads share, eight each.

// Which channel of a block is the `value`th of thread `quarter`. Each stores whole chunks, of `run`
// elements, and a chunk lies beside its neighbour's.
template <typename Index>
constexpr Index channel_in_block(const Index& quarter, const Index& value, int run) {
  return value / run * (4 * run) + quarter * run + value % run;
}

// The numbers that the family "tensor" hands to its stage. Axes are x, y, z.
struct TensorRequest {
  int kernel[3], stride[3], dilation[3], padding[3], size[3];
  int padding_mode, activation;
  int slot_chunks, patch_taps;  // As PackTiles took them.
  int pixels, channels, parts;  // The knobs. 0 leaves one to the stage.
  int by_warps;                 // Whether it must use mma.sync.
};

}  // namespace foveal
