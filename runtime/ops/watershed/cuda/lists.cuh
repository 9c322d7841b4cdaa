// How the watershed's kernels add to their lists, and offer edges, with few atomics.
#pragma once

#include "runtime/ops/watershed/cuda/plan.h"

namespace foveal::cuda {

// A block's part of a list. It lies in shared memory, and holds up to kRoom items between flushes.
template <int kRoom>
struct Pending {
  int32_t items[kRoom];
  int32_t count, first;

  // A barrier must follow.
  __device__ void start() {
    if (threadIdx.x == 0) count = 0;
  }
  __device__ void push(int32_t item) { items[atomicAdd(&count, 1)] = item; }

  // For the whole block.
  __device__ void flush(int32_t* list, int32_t& length) {
    __syncthreads();
    const int32_t held = count;
    if (threadIdx.x == 0 && held > 0) first = atomicAdd(&length, held);
    __syncthreads();
    for (auto i = static_cast<int32_t>(threadIdx.x); i < held; i += static_cast<int32_t>(blockDim.x)) list[first + i] = items[i];
    start();
    __syncthreads();
  }
};

// A round's two lists.
template <int kRoom>
struct Offers {
  Pending<kRoom> rim, offered;

  __device__ void start() {
    rim.start();
    offered.start();
    __syncthreads();
  }

  // For the whole warp. Of its edges out of one region, most give way to a lower one at once.
  template <typename Height>
  __device__ void offer(const Flood<Height>& flood, const typename Flood<Height>::Edge& own) {
    if (!__any_sync(~0U, own.exists())) return;
    auto best = own;
    for (int step = 1; step < 32; step *= 2) {
      const auto swapped = [&](auto value) { return __shfl_xor_sync(~0U, value, step); };
      const decltype(best) other{swapped(best.root), swapped(best.from), swapped(best.to), swapped(best.high), swapped(best.low)};
      if (other.root == best.root && other < best) best = other;
    }
    if (!own.exists()) return;
    rim.push(own.from);
    if (best.from == own.from && flood.offer(own)) offered.push(own.root);
  }

  __device__ void flush(const FloodPlan& plan, int round) {
    rim.flush(plan.rims[round % 2], plan.counts->rims[round]);
    offered.flush(plan.offered, plan.counts->offered[round]);
  }
};

}  // namespace foveal::cuda
