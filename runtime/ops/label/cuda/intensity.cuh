// Step 6, only for an intensity image: each component's extremes, and then its sum.
#pragma once

#include "runtime/ops/label/cuda/reduce.cuh"

namespace foveal::cuda {

struct Shading {
  using Part = Shade;

  const OwnWord& at;
  ShadeReader reader;
  Shade* shades;
  const int32_t* areas;  // Null in the pass that finds the extremes.

  __device__ void add(Shade& part, int32_t number, uint32_t pixels) const {
    const int32_t left = at.word_x * kWordBits + lowest_bit(pixels);
    const int32_t right = left + __popc(pixels);
    if (areas != nullptr) {
      const Shade whole{shades[number - 1].lowest, shades[number - 1].highest};
      part.sum += reader.sum(at.row, left, right, whole, areas[number - 1]);
      return;
    }
    const Shade segment = reader.extremes(at.row, left, right);
    part.lowest = min(part.lowest, segment.lowest);
    part.highest = max(part.highest, segment.highest);
  }

  __device__ void merge(Shade& total, const Shade& part) const {
    if (areas != nullptr) {
      atomicAdd(reinterpret_cast<Wide*>(&total.sum), static_cast<Wide>(part.sum));
      return;
    }
    atomicMin(&total.lowest, part.lowest);
    atomicMax(&total.highest, part.highest);
  }

#if __CUDA_ARCH__ >= 800
  __device__ static Shade across_warp(const Shade& own) {
    int64_t sum = own.sum;
    for (int step = 1; step < 32; step *= 2) sum += __shfl_xor_sync(~0U, sum, step);
    return {__reduce_min_sync(~0U, own.lowest), __reduce_max_sync(~0U, own.highest), sum};
  }
#endif

  __device__ void report(int32_t number, const Shade& part, bool /*is_whole*/) const {
    merge(shades[number - 1], part);
  }
};

template <bool kValues>
__device__ void shade_tiles(const Plan& plan, bool sums) {
  using Reducer = TileReducer<kValues, Shading>;
  __shared__ typename ResolvedTile<kValues>::Shared shared;
  __shared__ typename Reducer::Shared parts;
  ResolvedTile<kValues> tile(plan, shared);
  const int64_t rows = plan.job.table.rows;
  const Shading shading{tile.at, ShadeReader(plan.job.intensity.of_image(blockIdx.y, rows)),
                        plan.shades + blockIdx.y * rows,
                        sums ? plan.working.of_image(blockIdx.y).area : nullptr};
  const Reducer reducer(tile, parts, shading, rows);
  tile.resolve_numbers();
  reducer.run();
}

template <bool kValues>
__device__ void find_extremes(const Plan& plan) {
  shade_tiles<kValues>(plan, false);
}
FOVEAL_KERNELS(find_extremes)

template <bool kValues>
__device__ void sum_intensities(const Plan& plan) {
  shade_tiles<kValues>(plan, true);
}
FOVEAL_KERNELS(sum_intensities)

FOVEAL_KERNEL(start_shades, Plan, plan, kBlockThreads) {
  const int64_t rows = plan.job.table.rows;
  if (global_index() < rows) plan.shades[blockIdx.y * rows + global_index()] = Shade();
}

FOVEAL_KERNEL(export_shades, Plan, plan, kBlockThreads) {
  const int64_t rows = plan.job.table.rows;
  const int row = global_index();
  if (row >= rows) return;
  const int32_t area =
      row < plan.count[blockIdx.y] ? plan.working.of_image(blockIdx.y).area[row] : 0;
  ShadeReader(plan.job.intensity.of_image(blockIdx.y, rows))
      .write(row, plan.shades[blockIdx.y * rows + row], area);
}

}  // namespace foveal::cuda
