// The family "sliced": a team of threads reads a row once, and selects in its registers.
#pragma once

#include <type_traits>

#include "runtime/ops/quantile/cuda/slices.cuh"

namespace foveal::cuda {

// Order does not matter, so the team deals out the aligned vectors of a row. Its last two members
// have a vector's room left for the elements before and after those.
template <int kSlices>
__device__ void load_dense(Slices<32, kSlices>& slices, const SlicedPlan& plan, int row,
                           int member) {
  const auto* start = row_start<uint32_t>(plan, static_cast<int>(blockIdx.y), row);
  const int head = min(static_cast<int>(-reinterpret_cast<uintptr_t>(start) / 4 % 4), plan.length);
  const int vectors = (plan.length - head) / 4;
  const int own = (vectors + plan.team - 1 - member) / plan.team;
  const uint4* first = reinterpret_cast<const uint4*>(start + head) + member;
#pragma unroll
  for (int index = 0; index < 8 * kSlices; ++index) {
    if (index >= own) continue;
    const uint4 vector = first[index * plan.team];
    uint32_t* words = &slices.words[index / 8][index % 8 * 4];
    words[0] = vector.x, words[1] = vector.y, words[2] = vector.z, words[3] = vector.w;
  }
  slices.hold_first(4 * own);

  const int edge = member == plan.team - 1 ? head + 4 * vectors : 0;
  const int loose = member == plan.team - 1   ? plan.length - edge
                    : member == plan.team - 2 ? head
                                              : 0;
#pragma unroll
  for (int index = 0; index < 3; ++index)
    slices.words[kSlices - 1][28 + index] |= index < loose ? start[edge + index] : 0;
  slices.present[kSlices - 1] |= ((1U << loose) - 1) << 28;
}

template <typename Element, int kSlices>
__device__ void load_strided(Slices<8 * sizeof(Element), kSlices>& slices, const SlicedPlan& plan,
                             int row, int member) {
  const Element* next = row_start<Element>(plan, static_cast<int>(blockIdx.y), row) +
                        int64_t{member} * plan.element_stride;
  const int64_t step = int64_t{plan.team} * plan.element_stride;
  const int own = (plan.length + plan.team - 1 - member) / plan.team;
#pragma unroll
  for (int index = 0; index < kSliceElements * kSlices; ++index, next += step) {
    if (index < own) slices.words[index / kSliceElements][index % kSliceElements] = *next;
  }
  slices.hold_first(own);
}

template <int kBits, int kSlices, typename Team>
__device__ void select_all(Slices<kBits, kSlices>& slices, const SlicedPlan& plan, Team team,
                           int row, bool writes) {
  slices.transpose();
  int nans = 0;
  if constexpr (kBits == 32) {
    nans = team.sum(slices.order_floats(plan.nan_policy == FOVEAL_NAN_SANITIZE));
  } else if constexpr (kBits == 16) {
#pragma unroll
    for (auto& bits : slices.words) bits[15] ^= plan.offset != 0 ? ~0U : 0;
  }
  for (int share = 0; share < plan.shares; ++share) {
    const Quantile quantile(plan, share, nans);
    const uint2 keys = slices.select(team, quantile.rank(0), quantile.rank(1));
    const auto integer = [&](uint32_t key) {
      return static_cast<float>(static_cast<int>(key) - plan.offset);
    };
    if (!writes) continue;
    result_of(plan, share, static_cast<int>(blockIdx.y), row) =
        kBits == 32 ? quantile.between_keys(signed_key(keys.x), signed_key(keys.y))
                    : quantile.between(integer(keys.x), integer(keys.y));
  }
}

template <int kSlices>
__device__ void slice_in_blocks(const SlicedPlan& plan) {
  const int row = static_cast<int>(blockIdx.x);
  Slices<32, kSlices> slices;
  load_dense(slices, plan, row, thread_index());
  select_all(slices, plan, BlockTeam(), row, threadIdx.x == 0);
}

template <int kSlices>
__device__ void slice_in_teams(const SlicedPlan& plan) {
  const int member = thread_index() & (plan.team - 1);
  const int row =
      static_cast<int>(blockIdx.x) * (kTeamsBlockThreads / plan.team) + thread_index() / plan.team;
  Slices<32, kSlices> slices;
  load_dense(slices, plan, min(row, plan.row_count - 1), member);
  select_all(slices, plan, WarpTeam{1, plan.team}, row, member == 0 && row < plan.row_count);
}

// Neighbouring lanes take neighbouring rows, which in a stack of frames lie side by side.
template <typename Element, int kSlices>
__device__ void slice_strided(const SlicedPlan& plan) {
  const int across = kWarpThreads / plan.team;
  const int member = lane_index() / across;
  const int row = static_cast<int>(blockIdx.x) * (kTeamsBlockThreads / plan.team) +
                  thread_index() / kWarpThreads * across + lane_index() % across;
  Slices<8 * sizeof(Element), kSlices> slices;
  load_strided<Element>(slices, plan, min(row, plan.row_count - 1), member);
  select_all(slices, plan, WarpTeam{across, kWarpThreads}, row,
             member == 0 && row < plan.row_count);
}

#define FOVEAL_SLICED_KERNELS(slices)                                                          \
  FOVEAL_KERNEL(slice_in_blocks_##slices, SlicedPlan, plan, most_row_threads(slices), 1) {     \
    slice_in_blocks<slices>(plan);                                                             \
  }                                                                                            \
  FOVEAL_KERNEL(slice_in_teams_##slices, SlicedPlan, plan, kTeamsBlockThreads, 7 - (slices)) { \
    slice_in_teams<slices>(plan);                                                              \
  }
FOVEAL_SLICED_KERNELS(2)
FOVEAL_SLICED_KERNELS(3)

FOVEAL_KERNEL(slice_strided_8, SlicedPlan, plan, kTeamsBlockThreads, 4) {
  slice_strided<uint8_t, 4>(plan);
}
FOVEAL_KERNEL(slice_strided_16, SlicedPlan, plan, kTeamsBlockThreads, 4) {
  slice_strided<uint16_t, 4>(plan);
}
FOVEAL_KERNEL(slice_strided_32, SlicedPlan, plan, kTeamsBlockThreads, 3) {
  slice_strided<uint32_t, 4>(plan);
}

}  // namespace foveal::cuda
