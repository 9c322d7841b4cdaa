// What the kernels for tensor cores are told, and where they find a pixel. docs/families.md
// explains strips, slots and patches.
#pragma once

#include <cstdint>

#include "foveal/foveal.h"
#include "generators/conv/constants.h"
#include "runtime/cuda/any_device.h"

namespace foveal::cuda {

constexpr int kTeamThreads = 128;  // Four warps, which multiply together.
constexpr int kWarpPixels = 16, kTeamPixels = 64;
constexpr int kMostTeams = 3;
constexpr int kMostBuffers = 8;  // In each ring.
constexpr int kTileBytes = kTileRows * kStepBytes;
constexpr int kBarrierBytes = 4 * kMostBuffers * 8;
constexpr int kQuarters = 4;  // The threads that share a block of a pixel's channels.
constexpr int kAddingThreads = 128, kAddingPixels = kAddingThreads / kQuarters;

// Divides numbers under 2^31 by multiplying.
struct Divisor {
  uint32_t value = 1, multiplier = 1, shift = 0;

  Divisor() = default;
  explicit Divisor(int64_t by) : value(static_cast<uint32_t>(by)) {
    while ((uint64_t{1} << shift) < value) ++shift;
    multiplier = static_cast<uint32_t>((((uint64_t{1} << shift) - value) << 32) / value + 1);
  }

  // Gives the remainder, and leaves the quotient in `number`.
  FOVEAL_ANY_DEVICE uint32_t take_from(uint32_t& number) const {
    const uint32_t all = number;
    number = (static_cast<uint32_t>(uint64_t{all} * multiplier >> 32) + all) >> shift;
    return all - number * value;
  }
};

struct PatchAxis {
  Divisor strips, phases;  // A strip takes one output in every `phases`.
  Divisor span, slots;     // A strip's outputs, and what lies under them.
  Divisor taps, passes;    // The kernel's taps share a patch, or else each has its own.
  uint32_t slot_step;      // From one of a strip's outputs to the next.
  uint32_t gap;            // In the input, from one slot to the next.
  uint32_t stride, dilation, padding;
  int32_t input, output, input_stride, output_stride;

  // The first output of the strip that it takes from `strip`.
  FOVEAL_ANY_DEVICE uint32_t first_of(uint32_t& strip) const {
    uint32_t along = strips.take_from(strip);
    const uint32_t phase = phases.take_from(along);
    return phase + along * phases.value * span.value;
  }
};

struct Strides {
  int32_t channel, group, image;
};

// Byte offsets in shared memory, which starts with the ring of weights.
struct SharedLayout {
  int32_t weight_buffers, patch_buffers, patch_bytes;
  int32_t barriers, chunk_table, slot_table, patches, zeros;
};

struct TensorJob {
  const char *input, *tiles;
  char* output;
  float* parts_of_sums;  // Null, unless there are several parts.
  PatchAxis axes[3];     // x, y, z.
  Strides input_strides, output_strides;
  int32_t inputs, outputs, padding_mode;
  float lowest, highest;  // What the activation lets through.
  bool loads_chunks, stores_chunks;

  uint32_t pixels;  // Of all strips, some of which pass the output's edge.
  uint32_t block_pixels, items, patches, patch_steps;
  Divisor channel_tiles, parts, groups, slices, slot_chunks;
  uint32_t channel_blocks;
  uint32_t slot_lanes_log2;  // The threads that share a slot.
  uint32_t slot_bytes, row_padding;
  SharedLayout shared;
};

// What a block does at a time.
struct Item {
  uint32_t channel_tile, part, group, first_pixel, last_pixel, first_patch, end_patch;

  FOVEAL_ANY_DEVICE Item(const TensorJob& job, uint32_t index)
      : channel_tile(job.channel_tiles.take_from(index)),
        part(job.parts.take_from(index)),
        group(job.groups.take_from(index)),
        first_pixel(index * job.block_pixels),
        last_pixel((job.pixels - first_pixel < job.block_pixels ? job.pixels
                                                                : first_pixel + job.block_pixels) -
                   1),
        first_patch(part * job.patches),
        end_patch(first_patch + job.patches) {
    job.parts.take_from(first_patch);
    job.parts.take_from(end_patch);
  }
};

// Rows count on through the strips that follow `strip`.
struct Slot {
  uint32_t strip, row, column;

  // The one under a pixel's first tap.
  FOVEAL_ANY_DEVICE Slot(const TensorJob& job, uint32_t pixel) : strip(pixel) {
    column = job.axes[0].span.take_from(strip) * job.axes[0].slot_step;
    row = job.axes[1].span.take_from(strip) * job.axes[1].slot_step;
  }

  FOVEAL_ANY_DEVICE uint32_t rows_after(const TensorJob& job, const Slot& first) const {
    return (strip - first.strip) * job.axes[1].slots.value + row - first.row;
  }
  FOVEAL_ANY_DEVICE uint32_t slots_after(const TensorJob& job, const Slot& first) const {
    return rows_after(job, first) * job.axes[0].slots.value + column - first.column;
  }
};

FOVEAL_ANY_DEVICE inline uint32_t bytes_into_patch(const TensorJob& job, uint32_t slots,
                                                   uint32_t rows) {
  return slots * job.slot_bytes + rows * job.row_padding;
}

// From a pixel's first slot to its last.
FOVEAL_ANY_DEVICE inline uint32_t window_slots(const TensorJob& job) {
  return (job.axes[1].taps.value - 1) * job.axes[0].slots.value + job.axes[0].taps.value;
}

// From a pixel's first slot to a chunk of its terms, or else to beyond all shared memory.
FOVEAL_ANY_DEVICE inline uint32_t chunk_offset(const TensorJob& job, uint32_t chunk) {
  const uint32_t in_slot = job.slot_chunks.take_from(chunk);
  const uint32_t column = job.axes[0].taps.take_from(chunk), row = chunk;
  if (row >= job.axes[1].taps.value) return 1U << 30;
  return bytes_into_patch(job, row * job.axes[0].slots.value + column, row) + in_slot * kChunkBytes;
}

constexpr int32_t kNowhere = INT32_MIN;

struct alignas(8) SlotCopy {
  int32_t source;   // The element of a group's first channel, or kNowhere for zeros.
  uint32_t target;  // In bytes.
};

// Of the slot that comes `index` after `first`.
FOVEAL_ANY_DEVICE inline SlotCopy copy_of(const TensorJob& job, const Slot& first, uint32_t index,
                                          uint32_t pass) {
  uint32_t rest = first.row * job.axes[0].slots.value + first.column + index;
  uint32_t place[3] = {job.axes[0].slots.take_from(rest), 0, 0};
  const uint32_t target = bytes_into_patch(job, index, rest - first.row);
  place[1] = job.axes[1].slots.take_from(rest);
  rest += first.strip;
  int32_t source = 0;
  bool is_inside = true;
  FOVEAL_UNROLL
  for (int i = 0; i < 3; ++i) {
    const PatchAxis& axis = job.axes[i];
    // Past the output's edge this may wrap around, and is then as good as any other.
    const auto at =
        static_cast<int32_t>(axis.first_of(rest) * axis.stride + place[i] * axis.gap +
                             axis.passes.take_from(pass) * axis.dilation - axis.padding);
    const auto held = [&](int32_t to) { return to < 0 ? 0 : to < axis.input ? to : axis.input - 1; };
    int32_t inside = held(at);
    is_inside &= inside == at;
    if (job.padding_mode == FOVEAL_PAD_REFLECT)
      inside = held(static_cast<int32_t>(2U * inside - at));
    source += inside * axis.input_stride;
  }
  source += static_cast<int32_t>(rest) * job.input_strides.image;
  return {is_inside || job.padding_mode != FOVEAL_PAD_ZEROS ? source : kNowhere, target};
}

// The element of a group's first output channel, or kNowhere past the output's edge.
FOVEAL_ANY_DEVICE inline int32_t output_of(const TensorJob& job, uint32_t pixel) {
  uint32_t place[3] = {job.axes[0].span.take_from(pixel), 0, 0};
  place[1] = job.axes[1].span.take_from(pixel);
  uint32_t element = 0;
  bool is_inside = true;
  FOVEAL_UNROLL
  for (int i = 0; i < 3; ++i) {
    const PatchAxis& axis = job.axes[i];
    const uint32_t at = axis.first_of(pixel) + place[i] * axis.phases.value;
    is_inside &= at < static_cast<uint32_t>(axis.output);
    element += at * axis.output_stride;
  }
  return is_inside ? static_cast<int32_t>(element + pixel * job.output_strides.image) : kNowhere;
}

}  // namespace foveal::cuda
