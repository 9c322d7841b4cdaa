// The watershed's loops whose length is data. All blocks run at once and wait for each other, so
// the host need not.
#pragma once

#include <cooperative_groups.h>

#include "runtime/ops/watershed/cuda/lists.cuh"

namespace foveal::cuda {

// Calls visit(item, or -1 past the end) on all threads of a block equally often.
template <typename Visit>
__device__ void for_each_item(const int32_t* list, int32_t length, Visit visit) {
  // Warps take turns across the blocks, so that a short list uses every multiprocessor.
  const int64_t own = (threadIdx.x / 32 * gridDim.x + blockIdx.x) * 32 + threadIdx.x % 32;
  for (int64_t start = 0; start < length; start += int64_t{gridDim.x} * kTogetherThreads) {
    visit(start + own < length ? list[start + own] : -1);
  }
}

// Points the listed nodes at their roots. A path of them shrinks many times with each jump, and no
// thread walks a long one alone. `jump` counts on from call to call.
template <typename Height>
__device__ void shorten(const Flood<Height>& flood, const int32_t* list, int32_t length, int32_t& unfinished, int& jump) {
  constexpr int kSteps = 8;
  do {  // NOLINT(cppcoreguidelines-avoid-do-while)
    ++jump;
    bool is_short = true;
    for_each_item(list, length, [&](int32_t node) {
      if (node < 0) return;
      int32_t above = flood.parent(node);
      for (int step = 0, next = flood.parent(above); next != above; next = flood.parent(above)) {
        above = next;
        flood.write(node, above);
        if (++step < kSteps) continue;
        is_short = false;
        break;
      }
    });
    if (__syncthreads_or(!is_short) != 0 && threadIdx.x == 0) atomicMax(&unfinished, jump);
    cooperative_groups::this_grid().sync();
  } while (__ldcg(&unfinished) >= jump);
}

template <typename Height>
__device__ void shorten_entries(const FloodPlan& plan) {
  int jump = 0;
  shorten(Flood<Height>(plan.job), plan.rims[1], plan.counts->entries, plan.counts->unfinished[0], jump);
}

template <typename Height>
__device__ void run_rounds(const FloodPlan& plan) {
  constexpr int kBetweenFlushes = 4;
  __shared__ Offers<kBetweenFlushes * kTogetherThreads> offers;
  const Flood<Height> flood(plan.job);
  FloodCounts& counts = *plan.counts;
  offers.start();
  for (int round = 0, jump = 0; __ldcg(&counts.offered[round]) > 0; ++round) {
    const int32_t offered = __ldcg(&counts.offered[round]);
    for_each_item(plan.offered, offered, [&](int32_t root) {
      if (root >= 0) flood.join(root);
    });
    cooperative_groups::this_grid().sync();
    shorten(flood, plan.offered, offered, counts.unfinished[1], jump);

    int turns = 0;
    for_each_item(plan.rims[round % 2], __ldcg(&counts.rims[round]), [&](int32_t pixel) {
      offers.offer(flood, pixel < 0 ? typename Flood<Height>::Edge() : flood.edge_out(flood.place_of(pixel)));
      if (++turns % kBetweenFlushes == 0) offers.flush(plan, round + 1);
    });
    offers.flush(plan, round + 1);
    cooperative_groups::this_grid().sync();
  }
}

}  // namespace foveal::cuda
