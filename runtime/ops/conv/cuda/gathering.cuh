// Copies an input into whole chunks.
#pragma once

#include "runtime/cuda/kernel.cuh"
#include "runtime/ops/conv/cuda/job.h"

namespace foveal::cuda {

// Or else zero. The compiler would branch, and each load would then wait for the last.
template <typename Element>
__device__ uint32_t load_if(bool is_wanted, const Element* source) {
  uint32_t value = 0;
  asm volatile("{ .reg .pred wanted; setp.ne.u32 wanted, %2, 0; @wanted ld.global.u%3 %0, [%1]; }"
               : "+r"(value)
               : "l"(source), "r"(int{is_wanted}), "n"(8 * sizeof(Element)));
  return value;
}

template <typename Element>
__device__ void gather(const GatherJob& job) {
  constexpr int kRun = kChunkBytes / sizeof(Element);
  uint32_t block = blockIdx.x;
  const uint32_t chunk = (job.chunk_blocks.take_from(block) << job.lanes_log2) +
                         (threadIdx.x & ((1 << job.lanes_log2) - 1));
  const uint32_t step = kGatherThreads >> job.lanes_log2;
  const uint32_t first = block * step * kGatherTurns + (threadIdx.x >> job.lanes_log2);
  uint32_t group = chunk;
  const auto channel = static_cast<int>(job.group_chunks.take_from(group) * kRun);
  const Element* sources[kGatherTurns];
#pragma unroll
  for (int turn = 0; turn < kGatherTurns; ++turn) {
    uint32_t pixel = first + turn * step;
    uint32_t source = group * job.strides.group + 1U * channel * job.strides.channel;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      source += job.extents[axis].take_from(pixel) * job.pixel_strides[axis];
    source += pixel * job.strides.image;
    sources[turn] = reinterpret_cast<const Element*>(job.input) + static_cast<int32_t>(source);
  }
  let_next_start();
  take_turn();
  if (chunk >= job.chunks) return;

  uint32_t values[kGatherTurns][kRun];
#pragma unroll
  for (int i = 0; i < kGatherTurns * kRun; ++i) {
    values[i / kRun][i % kRun] =
        load_if(first + i / kRun * step < job.pixels && channel + i % kRun < job.channels,
                sources[i / kRun] + int64_t{job.strides.channel} * (i % kRun));
  }
#pragma unroll
  for (int turn = 0; turn < kGatherTurns; ++turn) {
    const auto word = [&](int i) {
      const uint32_t* own = &values[turn][i * kRun / 4];
      return kRun == 4 ? own[0] : __byte_perm(own[0], own[1], 0x5410);
    };
    const uint32_t pixel = first + turn * step;
    if (pixel < job.pixels)
      reinterpret_cast<uint4*>(job.copy)[pixel * job.chunks + chunk] = {word(0), word(1), word(2),
                                                                        word(3)};
  }
}

}  // namespace foveal::cuda
