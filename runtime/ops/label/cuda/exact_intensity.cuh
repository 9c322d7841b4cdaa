// Step 6 for the types of exact_shade.h. A pass that no component needs ends at once.
#pragma once

#include "runtime/ops/label/cuda/reduce.cuh"

namespace foveal::cuda {

struct ExactShading {
  const OwnWord& at;
  ExactShadeReader reader;
  ExactShade* shades;
  int pass;

  __device__ int32_t left_of(uint32_t pixels) const {
    return at.word_x * kWordBits + lowest_bit(pixels);
  }
};

struct FindingExtremes : ExactShading {
  using Part = ShadeRange;

  __device__ void add(ShadeRange& part, int32_t /*number*/, uint32_t pixels) const {
    part.add(reader.extremes(at.row, left_of(pixels), left_of(pixels) + __popc(pixels)));
  }

  __device__ void merge(ShadeRange& total, const ShadeRange& part) const {
    atomicMin(reinterpret_cast<Wide*>(&total.lowest), Wide{part.lowest});
    atomicMax(reinterpret_cast<Wide*>(&total.highest), Wide{part.highest});
    atomicMin(&total.finest, part.finest);
  }

  __device__ static ShadeRange across_warp(ShadeRange own) {
    for (int step = 1; step < 32; step *= 2) {
      own.add({__shfl_xor_sync(~0U, own.lowest, step), __shfl_xor_sync(~0U, own.highest, step),
               __shfl_xor_sync(~0U, own.finest, step)});
    }
    return own;
  }

  __device__ void report(int32_t number, const ShadeRange& part, bool /*is_whole*/) const {
    merge(shades[number - 1].extremes, part);
  }
};

struct SummingDigits : ExactShading {
  using Part = ShadeDigits;

  __device__ void add(ShadeDigits& part, int32_t number, uint32_t pixels) const {
    const ExactShade& whole = shades[number - 1];
    if (whole.settled) return;
    const int32_t left = left_of(pixels);
    part.add(reader.sum(at.row, left, left + __popc(pixels), whole.extremes, pass));
  }

  __device__ void merge(ShadeDigits& total, const ShadeDigits& part) const {
    for (int i = 0; i < ShadeDigits::kCount; ++i) {
      if (part.sums[i] != 0)
        atomicAdd(reinterpret_cast<Wide*>(&total.sums[i]), static_cast<Wide>(part.sums[i]));
    }
  }

  __device__ static ShadeDigits across_warp(ShadeDigits own) {
    for (int64_t& sum : own.sums) {
      for (int step = 1; step < 32; step *= 2) sum += __shfl_xor_sync(~0U, sum, step);
    }
    return own;
  }

  __device__ void report(int32_t number, const ShadeDigits& part, bool /*is_whole*/) const {
    merge(shades[number - 1].digits, part);
  }
};

template <bool kValues, typename Measure>
__device__ void shade_tiles_exactly(const Plan& plan) {
  using Reducer = TileReducer<kValues, Measure>;
  __shared__ typename ResolvedTile<kValues>::Shared shared;
  __shared__ typename Reducer::Shared parts;
  ResolvedTile<kValues> tile(plan, shared);
  const int64_t rows = plan.job.table.rows;
  const Measure measure{{tile.at, ExactShadeReader(plan.job.intensity.of_image(blockIdx.y, rows)),
                         plan.exact_shades + blockIdx.y * rows, plan.pass}};
  const Reducer reducer(tile, parts, measure, rows);
  tile.resolve_numbers();
  reducer.run();
}

template <bool kValues>
__device__ void find_exact_extremes(const Plan& plan) {
  shade_tiles_exactly<kValues, FindingExtremes>(plan);
}
FOVEAL_KERNELS(find_exact_extremes)

template <bool kValues>
__device__ void sum_digits(const Plan& plan) {
  if (plan.pass <= plan.last_pass[blockIdx.y]) shade_tiles_exactly<kValues, SummingDigits>(plan);
}
FOVEAL_KERNELS(sum_digits)

FOVEAL_KERNEL(start_exact_shades, Plan, plan, kBlockThreads) {
  const int64_t rows = plan.job.table.rows;
  if (global_index() == 0) plan.last_pass[blockIdx.y] = 0;
  if (global_index() < rows) plan.exact_shades[blockIdx.y * rows + global_index()] = ExactShade();
}

FOVEAL_KERNEL(settle_shades, Plan, plan, kBlockThreads) {
  const int64_t rows = plan.job.table.rows;
  const int row = global_index();
  // Other threads may be raising the last pass, which cannot change this test.
  if (row >= rows || plan.pass > plan.last_pass[blockIdx.y]) return;
  const int32_t area =
      row < plan.count[blockIdx.y] ? plan.working.of_image(blockIdx.y).area[row] : 0;
  const ExactShadeReader reader(plan.job.intensity.of_image(blockIdx.y, rows));
  if (!reader.settle(row, plan.exact_shades[blockIdx.y * rows + row], area, plan.pass))
    atomicMax(&plan.last_pass[blockIdx.y], plan.pass + 1);
}

}  // namespace foveal::cuda
