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
__device__ void shorten(const Flood<Height>& flood, const int32_t* list, int32_t length,
                        int32_t& unfinished, int& jump) {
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
  shorten(Flood<Height>(plan.job), plan.rims[1], plan.counts->entries, plan.counts->unfinished[0],
          jump);
}

// For the whole warp. Of its edges out of one region, most give way to a lower one at once.
template <typename Edge>
__device__ bool may_be_lowest(const Edge& own) {
  if (!__any_sync(~0U, own.exists())) return false;
  Edge best = own;
  for (int step = 1; step < 32; step *= 2) {
    const auto swapped = [&](auto value) { return __shfl_xor_sync(~0U, value, step); };
    const Edge other{swapped(best.root), swapped(best.from), swapped(best.to), swapped(best.high),
                     swapped(best.low)};
    if (other.root == best.root && other < best) best = other;
  }
  return own.exists() && best.from == own.from;
}

// Each pixel of the round's rim offers its edge, and if it has one, goes on to the next round's.
template <typename Height>
__device__ void offer_edges(const FloodPlan& plan, int round) {
  constexpr int kBetweenFlushes = 5;
  __shared__ Pending<kBetweenFlushes * kTogetherThreads> rim, offered;
  const Flood<Height> flood(plan.job);
  const auto flush = [&] {
    rim.flush(plan.rims[(round + 1) % 2], plan.counts->rims[round + 1]);
    offered.flush(plan.offered, plan.counts->offered[round]);
  };
  rim.start();
  offered.start();
  __syncthreads();
  int turns = 0;
  for_each_item(plan.rims[round % 2], __ldcg(&plan.counts->rims[round]), [&](int32_t pixel) {
    const auto edge = pixel < 0 ? typename Flood<Height>::Edge()
                                : flood.edge_out(Place::of(plan.job.size, pixel));
    if (may_be_lowest(edge) && flood.offer(edge)) offered.push(edge.root);
    if (edge.exists()) rim.push(pixel);
    if (++turns % kBetweenFlushes == 0) flush();
  });
  flush();
  cooperative_groups::this_grid().sync();
}

template <typename Height>
__device__ void run_rounds(const FloodPlan& plan) {
  const Flood<Height> flood(plan.job);
  for (int round = 0, jump = 0;; ++round) {
    offer_edges<Height>(plan, round);
    const int32_t offered = __ldcg(&plan.counts->offered[round]);
    if (offered == 0) return;
    for_each_item(plan.offered, offered, [&](int32_t root) {
      if (root >= 0) flood.join(root);
    });
    cooperative_groups::this_grid().sync();
    shorten(flood, plan.offered, offered, plan.counts->unfinished[1], jump);
  }
}

}  // namespace foveal::cuda
