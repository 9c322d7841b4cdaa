// Buffers in shared memory, which some warps fill while others read. Addresses there are 32 bits.
#pragma once

#include "runtime/cuda/kernel.cuh"
#include "runtime/ops/conv/cuda/job.h"

namespace foveal::cuda {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define FOVEAL_HAS_WGMMA
#endif

extern __shared__ __align__(kTileBytes) char shared_memory[];

__device__ inline uint32_t shared_address(int offset) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(shared_memory)) + offset;
}

template <typename Value>
__device__ Value* in_shared(uint32_t offset) {
  return reinterpret_cast<Value*>(shared_memory + offset);
}

// Of 4 or 16 bytes, without waiting. For zeros the source is not read.
template <int kBytes>
__device__ void start_copy(uint32_t target, const void* source, bool is_wanted = true,
                           bool is_zero = false) {
#define FOVEAL_COPY(cache)                                                              \
  asm volatile(                                                                         \
      "{ .reg .pred wanted, zero; setp.ne.u32 wanted, %3, 0; setp.ne.u32 zero, %4, 0;"  \
      "@wanted cp.async." cache ".shared.global [%0], [%1], %2, zero; }" ::"r"(target), \
      "l"(source), "n"(kBytes), "r"(int{is_wanted}), "r"(int{is_zero}))
  if constexpr (kBytes == kChunkBytes) {
    FOVEAL_COPY("cg");
  } else {
    FOVEAL_COPY("ca");
  }
#undef FOVEAL_COPY
}

__device__ inline void finish_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// One thread's place in a ring. Each buffer has a barrier for being full, and one for being free.
class Ring {
 public:
  enum Which : uint8_t { kWeights, kPatches };

  // By a whole warp, after the block's barrier. Unless a zero is added to it, the start of shared
  // memory is slowly worked out again at each use.
  __device__ Ring(const TensorJob& job, Which which)
      : start_(__shfl_sync(~0U, shared_address(*in_shared<int>(job.shared.zeros)), 0)),
        barriers_(start_ + barriers_of(job, which)),
        buffers_(which == kWeights ? job.shared.weight_buffers : job.shared.patch_buffers) {}

  // By one thread, before the block's barrier.
  __device__ static void prepare(const TensorJob& job, Which which, int filling_threads) {
#pragma unroll
    for (int i = 0; i < 2 * kMostBuffers; ++i) {
      asm volatile(
          "mbarrier.init.shared.b64 [%0], %1;" ::"r"(
              shared_address(barriers_of(job, which) + 8 * i)),
          "r"(i < kMostBuffers ? filling_threads : job.multiplying_warps * releasing_lanes(which))
          : "memory");
    }
#ifdef FOVEAL_HAS_WGMMA
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
#endif
  }

  __device__ uint32_t start() const { return start_; }  // Of shared memory.
  __device__ int buffer() const { return buffer_; }
  __device__ void advance() {
    if (++buffer_ == buffers_) buffer_ = 0, lap_ ^= 1;
  }

  __device__ void wait_until_free() const { wait(free_barrier(buffer_), lap_ ^ 1); }
  // Once the thread's copies have ended.
  __device__ void mark_copies_done() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(full_barrier())
                 : "memory");
  }

#ifdef FOVEAL_HAS_WGMMA
  static constexpr int kBulkThreads = 1;
#else
  static constexpr int kBulkThreads = kWarpThreads;
#endif

  // By the first kBulkThreads of a warp.
  __device__ void fill(uint32_t target, const char* source, int bytes) const {
#ifdef FOVEAL_HAS_WGMMA
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;\n"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(target),
        "l"(source), "r"(bytes), "r"(full_barrier())
        : "memory");
#else
#pragma unroll 8
    for (int at = lane_index() * kChunkBytes; at < bytes; at += kWarpThreads * kChunkBytes)
      start_copy<kChunkBytes>(target + at, source + at);
    mark_copies_done();
#endif
  }

  __device__ void wait_until_full() const { wait(full_barrier(), lap_); }
  // By a whole warp. -1 is none.
  template <Which kWhich>
  __device__ void release(int buffer) const {
    if (lane_index() < releasing_lanes(kWhich) && buffer >= 0) arrive(free_barrier(buffer));
  }

 private:
  // No lane reads the weights itself, if a product can.
  __device__ static constexpr int releasing_lanes(Which which) {
    return which == kWeights ? kBulkThreads : kWarpThreads;
  }
  __device__ static int barriers_of(const TensorJob& job, Which which) {
    return job.shared.barriers + which * kBarrierBytes / 2;
  }
  __device__ uint32_t full_barrier() const { return barriers_ + 8 * buffer_; }
  __device__ uint32_t free_barrier(int buffer) const {
    return barriers_ + 8 * (kMostBuffers + buffer);
  }

  __device__ static void arrive(uint32_t barrier) {
    asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(barrier)
                 : "memory");
  }

  __device__ static void wait(uint32_t barrier, uint32_t lap) {
#if __CUDA_ARCH__ >= 900
#define FOVEAL_TEST "mbarrier.try_wait"
#else
#define FOVEAL_TEST "mbarrier.test_wait"
#endif
    asm volatile("{ .reg .pred done; again: " FOVEAL_TEST
                 ".parity.shared.b64 done, [%0], %1; @!done bra again; }" ::"r"(barrier),
                 "r"(lap)
                 : "memory");
#undef FOVEAL_TEST
  }

  uint32_t start_, barriers_;
  int buffers_, buffer_ = 0;
  uint32_t lap_ = 0;
};

}  // namespace foveal::cuda
