// Step 5: each block writes one tile of the label image, once, and measures the tile.
#pragma once
#ifdef FVL_PLAIN
#define FVL_ST __stcg
#else
#define FVL_ST __stcs
#endif

#include "runtime/ops/label/cuda/reduce.cuh"
#include "runtime/ops/label/cuda/table.cuh"

namespace foveal::cuda {

// Deals a tile out in spans of kSpan pixels, so that a warp's stores are contiguous.
// write(row, x, the thread that has the span's word, the span's first bit there)
template <int kSpan, typename Write>
__device__ void for_each_span(const Plan& plan, const OwnWord& at, Write write) {
  constexpr int kAcross = kTileWidth / kSpan;
  const int column = static_cast<int>(threadIdx.x % kAcross) * kSpan;
  const int x = at.tile_x * kTileWidth + column;
  if (x >= plan.job.size.width) return;
  const int lines = min(kTileRows, plan.job.size.height - (at.y - at.line));
#pragma unroll 4
  for (int line = thread_index() / kAcross; line < lines; line += kBlockThreads / kAcross) {
    write(at.row - at.line + line, x, line * kTileWords + column / kWordBits, column % kWordBits);
  }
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
    for_each_span<1>(tile.plan, tile.at, [&](int row, int x, int owner, int bit) {
      __stcs(labels + row * size.width + x, value_at(tile, owner, bit));
    });
    return;
  }
  for_each_span<4>(tile.plan, tile.at, [&](int row, int x, int owner, int bit) {
    const Runs runs = tile.word(owner).runs;
    int run = runs.last_in(~(~0U << bit));
    const auto next = [&](int step) {
      if ((runs.starts & 1U << bit << step) != 0) ++run;
      return (runs.set & 1U << bit << step) != 0 ? tile.value(run) : 0;
    };
    FVL_ST(reinterpret_cast<int4*>(labels + row * size.width + x),
           int4{next(0), next(1), next(2), next(3)});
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
  for_each_span<1>(plan, tile.at, [&](int row, int x, int owner, int bit) {
    const int64_t index = int64_t{row} * job.size.width + x;
    const bool stays = value_at(tile, owner, bit) != 0;
    if constexpr (kValues) {
      job.cleaned.image.set(index, stays ? job.values.at(row, x) : 0);
    } else {
      const bool is_set = (tile.word(owner).runs.set >> bit & 1) != 0;
      job.cleaned.image.data[index] = stays || (job.cleaned.fills && !is_set) ? 1 : 0;
    }
  });
}
FOVEAL_KERNELS(paint_raw_tiles)

// Also paints compact labels, first, so that their stores drain while the block measures.
template <bool kValues>
__device__ void measure_tiles(const Plan& plan) {
  __shared__ typename ResolvedTile<kValues>::Shared shared;
  ResolvedTile<kValues> tile(plan, shared);
  tile.resolve_numbers();
  if (plan.job.labels != nullptr && plan.job.rules.compact) paint(tile);

  Table table = plan.working.of_image(blockIdx.y);
  for_each_bit(table.first != nullptr ? tile.roots.staying : 0, [&](int place) {
    const int32_t row = tile.own_value(place) - 1;
    if (row < table.rows) table.first[row] = tile.own_first_pixel(place);
  });
  table.first = nullptr;
  const bool finishes_all = has_few_rows(plan);
  reduce_outlines(tile, table.rows, table.bbox != nullptr, table.centroid != nullptr,
                  [&](int32_t number, const Tally& tally, bool is_whole) {
                    if (is_whole && !finishes_all) {
                      Table integers = table;
                      integers.centroid = nullptr;
                      tally.store(integers, number - 1);
                      tally.store_centroid(table, number - 1);
                      return;
                    }
                    if (is_whole) return tally.store(table, number - 1);
                    const auto add = [](auto& slot, auto value) {
                      if constexpr (sizeof value == sizeof(Wide)) {
                        atomicAdd(reinterpret_cast<Wide*>(&slot), static_cast<Wide>(value));
                      } else {
                        atomicAdd(&slot, value);
                      }
                    };
                    tally.combine(
                        table, number - 1, add,
                        [](int32_t& slot, int32_t value) { atomicMin(&slot, value); },
                        [](int32_t& slot, int32_t value) { atomicMax(&slot, value); });
                  });
}
FOVEAL_DENSE_KERNELS(measure_tiles, 5)

}  // namespace foveal::cuda
