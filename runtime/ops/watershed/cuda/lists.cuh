// How the watershed's kernels add to their lists with few atomics.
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
    for (auto i = static_cast<int32_t>(threadIdx.x); i < held;
         i += static_cast<int32_t>(blockDim.x))
      list[first + i] = items[i];
    start();
    __syncthreads();
  }
};

}  // namespace foveal::cuda
