// How the stages define their kernels.
#pragma once

#include <cstdint>

#include "runtime/cuda/any_device.h"

namespace foveal::cuda {

// From sm_90 on, a kernel is started as the one before it ends, which hides part of the gap
// between them. So each first waits for that one's results. None may load through __ldg or
// __restrict__: ptxas moves such loads above the wait, which is why Halide's kernels do not start
// early.
__device__ inline void take_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the next kernel start while this one runs, up to its own wait.
__device__ inline void let_next_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return thread_index() % kWarpThreads; }

__device__ inline uint32_t warp_sum(uint32_t own) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, own);
#else
  for (int step = 1; step < kWarpThreads; step *= 2) own += __shfl_xor_sync(~0U, own, step);
  return own;
#endif
}

// Of this lane and those before it.
__device__ inline int sum_through_lane(int own) {
#pragma unroll
  for (int step = 1; step < kWarpThreads; step *= 2) {
    const int earlier = __shfl_up_sync(~0U, own, step);
    if (lane_index() >= step) own += earlier;
  }
  return own;
}

// True in the last block along x to come here, which then sees all that the others wrote before.
// `arrived` is 0 before and after, and `answer` is in shared memory.
__device__ inline bool is_last_block(uint32_t& arrived, bool& answer) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    answer = atomicInc(&arrived, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  return answer;
}

}  // namespace foveal::cuda

// Starts a kernel's definition. After its parameter come the arguments of __launch_bounds__.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define FOVEAL_KERNEL(name, Type, parameter, ...)                        \
  __device__ __forceinline__ void body_of_##name(const Type& parameter); \
  FOVEAL_EAGER_KERNEL(name, Type, parameter, __VA_ARGS__) {              \
    take_turn();                                                         \
    body_of_##name(parameter);                                           \
  }                                                                      \
  __device__ __forceinline__ void body_of_##name(const Type& parameter)

// One with work to do first. Each of its threads must call take_turn before it uses global memory.
#define FOVEAL_EAGER_KERNEL(name, Type, parameter, ...)     \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) \
      name(const __grid_constant__ Type parameter)
// NOLINTEND(bugprone-macro-parentheses)
