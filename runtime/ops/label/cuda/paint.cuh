// Step 5: each block writes one tile of the label image, once, and measures the tile.
#pragma once

#include "runtime/ops/label/atomics.h"
#include "runtime/ops/label/cuda/reduce.cuh"

namespace foveal::cuda {

// Deals a tile out in spans of kSpan pixels, so that a warp's stores are contiguous.
// write(the span's first pixel, the thread that has its word, its first bit there)
template <int kSpan, typename Write>
__device__ void for_each_span(const Plan& plan, const OwnWord& at, Write write) {
  constexpr int kAcross = kTileWidth / kSpan, kDown = kBlockThreads / kAcross;
  const int column = static_cast<int>(threadIdx.x % kAcross) * kSpan;
  const int first_line = static_cast<int>(threadIdx.x / kAcross);
  const int x = at.tile_x * kTileWidth + column, width = plan.job.size.width;
  if (x >= width) return;
  const int lines = plan.job.size.height - (at.y - at.line);
  const auto write_line = [&](int step) {
    write((at.row - at.line + first_line + step * kDown) * width + x,
          (first_line + step * kDown) * kTileWords + column / kWordBits, column % kWordBits);
  };
  if (lines >= kTileRows) {
#pragma unroll 4
    for (int step = 0; step < kTileRows / kDown; ++step) write_line(step);
    return;
  }
#pragma unroll 1
  for (int step = 0; first_line + step * kDown < lines; ++step) write_line(step);
}

template <bool kValues>
__device__ int32_t value_at(const ResolvedTile<kValues>& tile, int owner, int bit) {
  const Runs runs = tile.word(owner).runs;
  return (runs.set >> bit & 1) != 0 ? tile.value(runs.last_in(~(~1U << bit))) : 0;
}

template <bool kValues>
__device__ void paint(const ResolvedTile<kValues>& tile) {
  const Size& size = tile.plan.job.size;
  int32_t* labels = tile.plan.job.labels + int64_t{blockIdx.y} * size.pixels();
  if (size.width % 4 != 0 || reinterpret_cast<uintptr_t>(labels) % sizeof(int4) != 0) {
    for_each_span<1>(tile.plan, tile.at, [&](int pixel, int owner, int bit) {
      __stcs(labels + pixel, value_at(tile, owner, bit));
    });
    return;
  }
  for_each_span<4>(tile.plan, tile.at, [&](int pixel, int owner, int bit) {
    const Runs runs = tile.word(owner).runs;
    const uint32_t set = runs.set >> bit, starts = runs.starts >> bit;
    const int32_t* before = &tile.value(runs.through() - __popc(starts)) - 1;
    const auto next = [&](uint32_t flag) {
      if ((starts & flag) != 0) ++before;
      return (set & flag) != 0 ? *before : 0;
    };
    __stcs(reinterpret_cast<int4*>(labels + pixel), int4{next(1), next(2), next(4), next(8)});
  });
}

template <bool kValues>
__device__ void paint_tiles(const Plan& plan) {
  __shared__ typename ResolvedTile<kValues>::Shared shared;
  ResolvedTile<kValues> tile(plan, shared);
  tile.resolve_numbers();
  paint(tile);
}
FOVEAL_DENSE_KERNELS(paint_tiles, 8)

// Needs no numbering.
template <bool kValues>
__device__ void paint_raw_tiles(const Plan& plan) {
  __shared__ typename ResolvedTile<kValues>::Shared shared;
  ResolvedTile<kValues> tile(plan, shared);
  tile.resolve_first_pixels();
  if (plan.job.labels != nullptr) {
    paint(tile);
    return;
  }
  const ComponentJob job = plan.job.from_image(blockIdx.y);
  for_each_span<1>(plan, tile.at, [&](int index, int owner, int bit) {
    const bool stays = value_at(tile, owner, bit) != 0;
    if constexpr (kValues) {
      const int row = tile.at.row - tile.at.line + owner / kTileWords;
      job.cleaned.image.set(index, stays ? job.values.at(row, index - row * job.size.width) : 0);
    } else {
      const bool is_set = (tile.word(owner).runs.set >> bit & 1) != 0;
      job.cleaned.image.data[index] = stays || (job.cleaned.fills && !is_set) ? 1 : 0;
    }
  });
}
FOVEAL_KERNELS(paint_raw_tiles)

__device__ inline void add_atomically(const Tally& tally, const Table& table, int64_t row) {
  tally.combine(
      table, row, [](auto& slot, auto value) { atomic::add(slot, value); },
      [](int32_t& slot, int32_t value) { atomic::lower(slot, value); },
      [](int32_t& slot, int32_t value) { atomic::raise(slot, value); });
}

// Also paints compact labels, first, so that their stores drain while the block measures.
template <bool kValues>
__device__ void measure_tiles(const Plan& plan) {
  __shared__ typename ResolvedTile<kValues>::Shared shared;
  ResolvedTile<kValues> tile(plan, shared);
  const Table& all = plan.working;
  const auto resolve_and_paint = [&] {
    tile.resolve_numbers();
    if (plan.job.labels != nullptr && plan.job.rules.compact) paint(tile);
    for_each_bit(all.first != nullptr ? tile.roots.staying : 0, [&](int place) {
      const int32_t row = tile.own_value(place) - 1;
      if (row < all.rows) all.of_image(blockIdx.y).first[row] = tile.own_first_pixel(place);
    });
  };
  reduce_outlines(tile, all.rows, all.bbox != nullptr, all.centroid != nullptr, resolve_and_paint,
                  [&](int32_t number, const Tally& tally, bool is_whole) {
                    Table table = all.of_image(blockIdx.y);
                    table.first = nullptr;
                    if (!is_whole) return add_atomically(tally, table, number - 1);
                    tally.store(table, number - 1);
                  });
}
FOVEAL_DENSE_KERNELS(measure_tiles, 6)

}  // namespace foveal::cuda
