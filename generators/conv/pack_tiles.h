// Lays packed weights out as tensor cores read them from shared memory. docs/families.md has the
// order of the sums.
#pragma once

#include <Halide.h>

#include "generators/common/halves.h"
#include "generators/common/knobs.h"
#include "generators/conv/constants.h"
#include "generators/conv/pack_weights.h"

namespace foveal {

struct PackTiles {
  static constexpr int kRowWords = kStepBytes / 4, kChunkWords = kChunkBytes / 4;
  static constexpr int kTileWords = kTileRows * kRowWords;

  struct Order {
    Halide::Expr inputs;       // A group's channels.
    Halide::Expr slot_chunks;  // How many of their chunks a patch holds.
    Halide::Expr patch_taps;   // How many taps share it.
  };

  Halide::Var word{"word"}, tile{"tile"}, step{"step"}, g{"g"};
  // After the last step comes one that starts with the bias, in float32. With `in_two`, each tile
  // of TF32 values is followed by one of what they lack.
  Halide::Func output{"tiles"};

  // `weights` is as PackWeights leaves it, and `operand` the type that they are to have.
  PackTiles(const Halide::ImageParam& weights, const Order& order, const Halide::Type& operand,
            bool in_two) {
    using Halide::Expr;
    const Expr bias_row = weights.dim(1).extent() - 1;
    const Expr outputs = weights.dim(2).extent() * kWeightBlock;
    const auto weight = [&](const Expr& c, const Expr& row) {
      return bits_of(weights(c % kWeightBlock, Halide::clamp(row, 0, bias_row),
                             Halide::min(c / kWeightBlock, weights.dim(2).extent() - 1), g)) &
             mask_within(c, outputs);
    };

    const int run = kChunkBytes / operand.bytes();
    const Expr row = word / kRowWords % kTileRows;
    constexpr int kBlockTiles = kChannelBlock / kTileRows;
    const Expr c = tile / kBlockTiles * kChannelBlock +
                   channel_in_block<Expr>(row / 2, tile % kBlockTiles * 2 + row % 2, run);
    const Expr patch_steps = (order.patch_taps * order.slot_chunks + kStepChunks - 1) / kStepChunks;
    const Expr slices = (order.inputs - 1) / (order.slot_chunks * run) + 1;
    const Expr patch = step / patch_steps;
    // Each row swaps its chunks, so that the eight rows' lie in different banks.
    const Expr chunk = step % patch_steps * kStepChunks + (word % kRowWords / kChunkWords ^ row);
    const Expr tap = patch / slices * order.patch_taps + chunk / order.slot_chunks;
    const auto term = [&](const Expr& in_chunk) {
      const Expr ci =
          (patch % slices * order.slot_chunks + chunk % order.slot_chunks) * run + in_chunk;
      return weight(c, tap * order.inputs + ci) & mask_within(ci, order.inputs) &
             mask_within(chunk, order.patch_taps * order.slot_chunks);
    };

    Expr value;
    if (is_half(operand)) {
      const auto half = [&](int which) {
        const Expr number = narrowed(operand, float_of(term(word % kChunkWords * 2 + which)));
        return Halide::cast<uint32_t>(Halide::reinterpret<uint16_t>(number));
      };
      value = Halide::reinterpret<int32_t>(half(0) | half(1) << 16);
    } else {
      const Expr bits = term(word % kChunkWords);
      value = in_two ? part_of(bits, word >= kTileWords) : as_tf32(bits);
    }
    const Expr is_bias = patch / slices * order.patch_taps * order.inputs >= bias_row;
    const Expr bias = weight(tile * kTileWords * (in_two ? 2 : 1) + word, bias_row);
    output(word, tile, step, g) = Halide::select(is_bias, bias, value);
  }

 private:
  // The nearest that is finite if the value is.
  static Halide::Expr as_tf32(const Halide::Expr& bits) {
    constexpr int kDropped = 0x1fff;
    const Halide::Expr magnitude = bits & kMagnitudeMask;
    const Halide::Expr held = Halide::min(magnitude, kInfinityBits - kDropped);
    return Halide::select(is_nan_bits(bits), kNanBits, magnitude == kInfinityBits, bits,
                          (bits ^ magnitude) | ((held + (kDropped + 1) / 2) & ~kDropped));
  }

  // An infinity or NaN goes in the low part, which meets only the high part of a pixel, and leaves
  // a 1 of its sign. It then gives what a float32 product does.
  static Halide::Expr part_of(const Halide::Expr& bits, const Halide::Expr& is_low) {
    const Halide::Expr high = as_tf32(bits), one = (bits & ~kMagnitudeMask) | bits_of(1.0F);
    const Halide::Expr low = as_tf32(bits_of(float_of(bits) - float_of(high)));
    return Halide::select(is_finite_bits(bits), Halide::select(is_low, low, high),
                          Halide::select(is_low, high, one));
  }
};

void schedule_gpu(PackTiles& p, const Knobs& knobs);

}  // namespace foveal
