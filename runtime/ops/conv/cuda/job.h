// What the kernels for tensor cores are told, and where they find a pixel. docs/families.md
// explains strips, slots and patches.
#pragma once

#include <cstdint>

#include "generators/conv/constants.h"
#include "runtime/cuda/any_device.h"

namespace foveal::cuda {

constexpr int kTeamThreads = 128;  // Four warps, which multiply together.
constexpr int kWarpPixels = 16, kTeamPixels = 64;
constexpr int kMostThreads = 4 * kTeamThreads;
constexpr int kMostBuffers = 8;  // In each ring.
constexpr int kTileBytes = kTileRows * kStepBytes;
constexpr int kBarrierBytes = 4 * kMostBuffers * 8;
constexpr int kQuarters = 4;  // The threads that share a block of a pixel's channels.
constexpr int kAddingThreads = 128, kAddingPixels = kAddingThreads / kQuarters;

// Divides numbers under 2^31 by multiplying.
struct alignas(16) Divisor {
  uint32_t value = 1, negated = ~0U, multiplier = 1U << 31, shift = 31;

  Divisor() = default;
  explicit Divisor(int64_t by) : value(static_cast<uint32_t>(by)), negated(-value) {
    while ((uint64_t{1} << (shift - 31)) < value) ++shift;
    multiplier = static_cast<uint32_t>(((uint64_t{1} << shift) - 1) / value + 1);
  }

  // Gives the remainder, and leaves the quotient in `number`.
  FOVEAL_ANY_DEVICE uint32_t take_from(uint32_t& number) const {
    const uint32_t all = number;
    number = static_cast<uint32_t>(uint64_t{all} * multiplier >> shift);
    return all + number * negated;
  }
};

struct PatchAxis {
  Divisor strips, phases;  // A strip takes one output in every `phases`.
  Divisor span, slots;     // A strip's outputs, and what lies under them.
  Divisor taps, passes;    // The kernel's taps share a patch, or else each has its own.
  uint32_t slot_step;      // From one of a strip's outputs to the next.
  uint32_t gap;            // In the input, from one slot to the next.
  uint32_t stride, dilation, padding, output;
  int32_t input, input_stride, output_stride;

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

constexpr int kGatherThreads = 128, kGatherTurns = 4;

// The copy has (chunk, group, x, y, z, image), dense.
struct GatherJob {
  const char* input;
  char* copy;
  Divisor extents[3];
  int32_t pixel_strides[3];
  Strides strides;
  int32_t channels;         // Of a group.
  uint32_t pixels, chunks;  // Of all images, and of one pixel.
  Divisor group_chunks, chunk_blocks;
  uint32_t lanes_log2;  // The threads that share a pixel.
};

// Byte offsets in shared memory, which starts with the ring of weights.
struct SharedLayout {
  int32_t weight_buffers, patch_buffers, patch_bytes;
  int32_t barriers, chunk_table, row_table, slot_table, patches, zeros;
};

struct TensorJob {
  const char *input, *tiles;
  char* output;
  float* parts_of_sums;  // Null, unless there are several parts.
  PatchAxis axes[3];     // x, y, z.
  Strides input_strides, output_strides;
  int32_t inputs, outputs;
  uint32_t mirrors;  // 1 or 0.
  float highest;     // That the activation lets through.
  bool activates, pads_with_zeros, loads_chunks, stores_chunks;

  uint32_t pixels;  // Of all strips, some of which pass the output's edge.
  uint32_t block_pixels, items, patches, patch_steps;
  Divisor channel_tiles, parts, groups, slices, slot_chunks;
  uint32_t last_fragments;  // Those of a patch's last step that hold terms.
  uint32_t channel_blocks;
  int32_t multiplying_warps;
  uint32_t slot_lanes_log2;  // The threads that share a slot.
  // In a patch, a column of pixels takes its slots and some padding, and so does a row.
  Divisor column_slots;
  uint32_t slot_bytes, column_padding, row_bytes;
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

// From the start of a row, which may lie before its patch.
FOVEAL_ANY_DEVICE inline uint32_t bytes_to(const TensorJob& job, uint32_t row, uint32_t column) {
  uint32_t pixels = column;
  job.column_slots.take_from(pixels);
  return row * job.row_bytes + column * job.slot_bytes + pixels * job.column_padding;
}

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
  FOVEAL_ANY_DEVICE uint32_t bytes_after(const TensorJob& job, const Slot& first) const {
    return bytes_to(job, rows_after(job, first), column) - bytes_to(job, 0, first.column);
  }
};

// From a pixel's first slot to its last.
FOVEAL_ANY_DEVICE inline uint32_t window_slots(const TensorJob& job) {
  return (job.axes[1].taps.value - 1) * job.axes[0].slots.value + job.axes[0].taps.value;
}

// From a pixel's first slot to a chunk of its terms, or else to beyond all shared memory.
FOVEAL_ANY_DEVICE inline uint32_t chunk_offset(const TensorJob& job, uint32_t chunk) {
  const uint32_t in_slot = job.slot_chunks.take_from(chunk);
  const uint32_t column = job.axes[0].taps.take_from(chunk), row = chunk;
  if (row >= job.axes[1].taps.value) return 1U << 30;
  return bytes_to(job, row, column) + in_slot * kChunkBytes;
}

constexpr int32_t kNowhere = INT32_MIN;

struct alignas(8) SlotCopy {
  int32_t source;   // The element of a group's first channel, or kNowhere for zeros.
  uint32_t target;  // In bytes.
};

struct alignas(8) RowStart {
  int32_t source;   // The row's first element, or kNowhere.
  uint32_t column;  // In the input, of its first slot.
};

// Where the input is read for a place that may be in the padding. False for a zero. Past the
// output's edge `at` may have wrapped around, and is then as good as any other.
FOVEAL_ANY_DEVICE inline bool add_offset(const TensorJob& job, const PatchAxis& axis, uint32_t at,
                                         uint32_t& source) {
  const auto held = [&](uint32_t place) {
    const auto to = static_cast<int32_t>(place) < 0 ? 0 : static_cast<int32_t>(place);
    return static_cast<uint32_t>(to < axis.input - 1 ? to : axis.input - 1);
  };
  const uint32_t edge = held(at);
  source += held(edge + job.mirrors * (edge - at)) * axis.input_stride;
  return edge == at || !job.pads_with_zeros;
}

// Of the row that comes `index` after that of `first`.
FOVEAL_ANY_DEVICE inline RowStart start_of_row(const TensorJob& job, const Slot& first,
                                               uint32_t index, uint32_t pass) {
  const auto& [x, y, z] = job.axes;
  uint32_t rest = first.row + index;
  const uint32_t in_strip = y.slots.take_from(rest);
  rest += first.strip;
  const auto under = [&](const PatchAxis& axis, uint32_t output) {
    return output * axis.stride + axis.passes.take_from(pass) * axis.dilation - axis.padding;
  };
  const uint32_t column = under(x, x.first_of(rest));
  const uint32_t row = under(y, y.first_of(rest)) + in_strip * y.gap;
  const uint32_t plane = under(z, z.strips.take_from(rest));
  uint32_t source = rest * job.input_strides.image;
  const bool has_row = add_offset(job, y, row, source),
             has_plane = add_offset(job, z, plane, source);
  return {has_row && has_plane ? static_cast<int32_t>(source) : kNowhere, column};
}

// Of the slot that comes `index` after `first`.
FOVEAL_ANY_DEVICE inline SlotCopy copy_of(const TensorJob& job, const Slot& first, uint32_t index,
                                          const RowStart* rows) {
  const PatchAxis& x = job.axes[0];
  uint32_t row = first.column + index;
  const uint32_t in_row = x.slots.take_from(row);
  const RowStart start = rows[row];
  uint32_t source = start.source;
  const bool has_column = add_offset(job, x, start.column + in_row * x.gap, source);
  return {has_column && start.source != kNowhere ? static_cast<int32_t>(source) : kNowhere,
          bytes_to(job, row, in_row) - bytes_to(job, 0, first.column)};
}

// The element of a group's first output channel, or kNowhere past the output's edge.
FOVEAL_ANY_DEVICE inline int32_t output_of(const TensorJob& job, uint32_t pixel) {
  const auto& [x, y, z] = job.axes;
  uint32_t column = x.span.take_from(pixel) * x.phases.value;
  uint32_t row = y.span.take_from(pixel) * y.phases.value;
  column += x.first_of(pixel);
  row += y.first_of(pixel);
  const uint32_t plane = z.strips.take_from(pixel);
  const uint32_t element = column * x.output_stride + row * y.output_stride +
                           plane * z.output_stride + pixel * job.output_strides.image;
  return column < x.output && row < y.output ? static_cast<int32_t>(element) : kNowhere;
}

}  // namespace foveal::cuda
