// A pass over the labels. A warp takes tiles, and each of its lanes the runs of one row.
#pragma once

#include <cstring>

#include "runtime/ops/measure/cuda/plan.h"
#include "runtime/ops/measure/shape.h"

namespace foveal::cuda {

constexpr uint32_t kAllLanes = ~0U;

__device__ inline int lane() { return static_cast<int>(threadIdx.x % 32); }

// visit(left, top) for the warp's tiles of the image blockIdx.y.
template <typename Visit>
__device__ void for_each_tile(const Size& size, Visit visit) {
  const uint32_t across = (size.width - 1) / kGatherTile + 1;
  const uint32_t tiles = across * ((size.rows() - 1) / kGatherTile + 1);
  for (uint32_t tile = blockIdx.x * kGatherWarps + threadIdx.x / 32; tile < tiles;
       tile += gridDim.x * kGatherWarps) {
    visit(static_cast<int32_t>(tile % across * kGatherTile),
          static_cast<int32_t>(tile / across * kGatherTile));
  }
}

// A bit for each pixel of a tile's row.
struct RowOfTile {
  uint32_t labelled = 0, starts = 0;
};

// The warp reads each row at once, and the lane of that number keeps it.
__device__ inline RowOfTile read_tile(const MeasureJob& job, int32_t left, int32_t top) {
  constexpr int kAtOnce = 16;  // Loads that are started before any is used.
  RowOfTile own;
  const int lines = lane() < job.size.width - left ? job.size.rows() - top : 0;
  job.with_labels(static_cast<int32_t>(blockIdx.y), [&](const auto* labels) {
    const auto* column = labels + top * job.labels.row_stride + left + lane();
#pragma unroll 1
    for (int first = 0; first < kGatherTile; first += kAtOnce) {
      int32_t found[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        found[i] =
            first + i < lines ? job.label_of(column[(first + i) * job.labels.row_stride]) : 0;
      }
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const uint32_t labelled = __ballot_sync(kAllLanes, found[i] != 0);
        const uint32_t starts =
            __ballot_sync(kAllLanes, found[i] != __shfl_up_sync(kAllLanes, found[i], 1));
        if (lane() == first + i) own = {labelled, starts | 1};
      }
    }
  });
  return own;
}

template <typename Part>
__device__ Part from_lane(const Part& own, int source) {
  using Word = std::conditional_t<alignof(Part) >= 8, uint64_t, uint32_t>;
  Word words[sizeof(Part) / sizeof(Word)];
  memcpy(words, &own, sizeof words);
#pragma unroll
  for (Word& word : words) word = __shfl_sync(kAllLanes, word, source);
  Part part;
  memcpy(&part, words, sizeof words);
  return part;
}

// Adds up the parts of each label in its first lane, which gets true. Each step halves the lanes.
template <typename Part>
__device__ bool add_up_lanes(int32_t label, Part& part) {
  const uint32_t peers = __match_any_sync(kAllLanes, label);
  uint32_t later = label != 0 ? peers & ~1U << lane() : 0;
  const int rank = __popc(peers & ~(~0U << lane()));
  for (int bit = 1; __any_sync(kAllLanes, later != 0); bit *= 2) {
    const Part next = from_lane(part, __ffs(static_cast<int>(later)) - 1);
    if (later != 0) next.add_to(part, Alone());
    later &= __ballot_sync(kAllLanes, (rank & bit) == 0);
  }
  return label != 0 && rank == 0;
}

template <typename Part>
__device__ void gather(const MeasureJob& job) {
  using Recent = RecentParts<Part, 32>;
  __shared__ Recent of_warps[kGatherWarps];
  Recent& recent = of_warps[threadIdx.x / 32];
  const auto image = static_cast<int32_t>(blockIdx.y);
  Part* totals = Part::totals(job) + job.row_of(image, 1);
  recent.labels[lane()] = 0;
  __syncwarp();

  for_each_tile(job.size, [&](int32_t left, int32_t top) {
    const RowOfTile own = read_tile(job, left, top);
    const int32_t row = top + lane();
    const int32_t z = job.size.depth > 1 ? row / job.size.height : 0;
    for (uint32_t rest = own.starts & own.labelled; __any_sync(kAllLanes, rest != 0);
         rest &= rest - 1) {
      LabelRun run{image, 0, row, z, row - z * job.size.height, 0, 0};
      Part part;
      if (rest != 0) {
        const int first = __ffs(static_cast<int>(rest)) - 1;
        run.left = left + first;
        run.right = left + __clz(static_cast<int>(__brev(own.starts & ~1U << first)));
        run.label = static_cast<int32_t>(job.labels.of_image(image).at(row, run.left));
        if (!std::is_same_v<Part, Box> && !is_gathered(job, run)) run.label = 0;
        if (run.label != 0) part = Part::of(job, run);
      }
      if (!__any_sync(kAllLanes, run.label != 0)) continue;
      const bool leads = add_up_lanes(run.label, part);
      // Of labels that share a slot, only one can take it now.
      const uint32_t rivals = __match_any_sync(kAllLanes, leads ? Recent::slot_of(run.label) : -1);
      if (leads && rivals >> lane() == 1) {
        recent.add(run.label, part, totals);
      } else if (leads) {
        part.add_to(totals[run.label - 1], BesideOthers());
      }
      __syncwarp();
    }
  });
  recent.flush(lane(), totals);
}

__device__ inline void find_largest(const MeasureJob& job) {
  int32_t largest = 0;
  job.with_labels(static_cast<int32_t>(blockIdx.y), [&](const auto* labels) {
    for_each_tile(job.size, [&](int32_t left, int32_t top) {
      const int lines =
          lane() < job.size.width - left ? min(job.size.rows() - top, kGatherTile) : 0;
#pragma unroll 8
      for (int line = 0; line < lines; ++line) {
        largest =
            max(largest,
                job.size_of_label(labels[(top + line) * job.labels.row_stride + left + lane()]));
      }
    });
  });
  for (int step = 1; step < 32; step *= 2)
    largest = max(largest, __shfl_xor_sync(kAllLanes, largest, step));
  if (lane() == 0 && largest > __ldcg(job.largest + blockIdx.y))
    atomicMax(job.largest + blockIdx.y, largest);
}

}  // namespace foveal::cuda
