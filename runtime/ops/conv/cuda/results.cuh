// Activates sums and stores them, or keeps their parts for a second kernel to add.
#pragma once

#include "runtime/cuda/kernel.cuh"
#include "runtime/ops/conv/cuda/operands.cuh"

namespace foveal::cuda {

constexpr int kOwnChannels = kChannelBlock / kQuarters;

// A thread's share of a block of one pixel's channels.
using OwnSums = float[kOwnChannels];

__device__ inline int own_quarter() { return thread_index() % kQuarters; }

template <int kCount>
__device__ void activate(const TensorJob& job, float (&sums)[kCount]) {
#pragma unroll
  for (float& sum : sums) {
    asm volatile("max.NaN.f32 %0, %0, 0f00000000; min.NaN.f32 %0, %0, %1;"
                 : "+f"(sum)
                 : "f"(job.highest));
  }
}

// The `word`th 32 bits of the results.
template <Operand kOperand>
__device__ uint32_t result_word(const OwnSums& sums, int word) {
  if constexpr (Traits<kOperand>::kBytes == 4) {
    return __float_as_uint(sums[word]);
  } else {
    const float low = sums[2 * word], high = sums[2 * word + 1];
    uint32_t pair = 0;
    if constexpr (kOperand == Operand::kFloat16) {
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    }
    return pair;
  }
}

// `element` is as output_of gives it.
template <Operand kOperand, bool kInChunks>
__device__ void store(const TensorJob& job, int32_t element, uint32_t group, uint32_t block,
                      const OwnSums& sums) {
  constexpr int kBytes = Traits<kOperand>::kBytes, kRun = Traits<kOperand>::kRun;
  const int stride = kInChunks ? 1 : job.output_strides.channel;
#pragma unroll
  for (int first = 0; first < kOwnChannels; first += kRun) {
    const int channel =
        static_cast<int>(block) * kChannelBlock + channel_in_block(own_quarter(), first, kRun);
    if (!kInChunks && channel - own_quarter() * kRun >= job.outputs) return;
    const int count = element == kNowhere ? 0 : job.outputs - channel;
    const uint32_t at = element + group * job.output_strides.group + 1U * channel * stride;
    uint32_t words[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = result_word<kOperand>(sums, first + i);
    if (kInChunks && count > 0) {
      *reinterpret_cast<uint4*>(job.output + uint64_t{at} * kBytes) = {words[0], words[1], words[2],
                                                                       words[3]};
    }
#pragma unroll
    for (int i = 0; i < kRun && !kInChunks; ++i) {
      const uint32_t own = at + 1U * i * stride;
      if (i < count && kBytes == 4) reinterpret_cast<uint32_t*>(job.output)[own] = words[i % 4];
      if (i < count && kBytes == 2)
        reinterpret_cast<uint16_t*>(job.output)[own] = words[i / 2] >> (i % 2 * 16);
    }
  }
}

// Two runs of four sums, `kQuarters` apart.
__device__ inline float4* part_of(const TensorJob& job, uint32_t part, uint32_t group,
                                  uint32_t block, uint32_t pixel) {
  const uint64_t plane = (uint64_t{part} * job.groups.value + group) * job.channel_blocks + block;
  return reinterpret_cast<float4*>(job.parts_of_sums) +
         (plane * job.pixels + pixel) * 2 * kQuarters + own_quarter();
}

__device__ inline void keep_part(const TensorJob& job, const Item& item, uint32_t block,
                                 uint32_t pixel, const OwnSums& sums) {
  if (pixel > item.last_pixel || block >= job.channel_blocks) return;
  float4* kept = part_of(job, item.part, item.group, block, pixel);
  kept[0] = {sums[0], sums[1], sums[2], sums[3]};
  kept[kQuarters] = {sums[4], sums[5], sums[6], sums[7]};
}

// In their order, so that the bits repeat.
template <Operand kOperand>
__device__ void add_parts(const TensorJob& job) {
  const uint32_t plane = blockIdx.x % (job.groups.value * job.channel_blocks);
  const uint32_t group = plane / job.channel_blocks, block = plane % job.channel_blocks;
  const uint32_t pixel = blockIdx.x / (job.groups.value * job.channel_blocks) * kAddingPixels +
                         threadIdx.x / kQuarters;
  const int32_t element = pixel < job.pixels ? output_of(job, pixel) : kNowhere;
  let_next_start();
  take_turn();
  if (element == kNowhere) return;
  OwnSums sums{};
#pragma unroll 4
  for (uint32_t part = 0; part < job.parts.value; ++part) {
    const float4* kept = part_of(job, part, group, block, pixel);
    const float4 low = kept[0], high = kept[kQuarters];
    const OwnSums own{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < kOwnChannels; ++i) sums[i] += own[i];
  }
  if (job.activates) activate(job, sums);
  if (job.stores_chunks) {
    store<kOperand, true>(job, element, group, block, sums);
  } else {
    store<kOperand, false>(job, element, group, block, sums);
  }
}

}  // namespace foveal::cuda
