// The warps that fill the rings: one with weights, and three with patches of the input.
#pragma once

#include "runtime/ops/conv/cuda/operands.cuh"
#include "runtime/ops/conv/cuda/ring.cuh"

namespace foveal::cuda {

constexpr int kPatchThreads = kTeamThreads - kWarpThreads;

// Where a group's step starts. The bias follows its last.
template <Operand kOperand>
__device__ const char* step_of(const TensorJob& job, uint32_t group, uint32_t step) {
  const uint32_t tiles = job.channel_blocks * (kChannelBlock / kTileRows);
  return job.tiles + uint64_t{(group * (job.patches * job.patch_steps + 1) + step) * tiles} *
                         Traits<kOperand>::kTilePitch;
}

template <Operand kOperand, int kChannels>
__device__ void load_weights(const TensorJob& job) {
  constexpr int kBlockBytes = kChannelBlock / kTileRows * Traits<kOperand>::kTilePitch;
  constexpr int kBlocks = kChannels / kChannelBlock;
  Ring ring(job, Ring::kWeights);
  if (lane_index() >= Ring::kBulkThreads) return;
  take_turn();
  for (uint32_t index = blockIdx.x; index < job.items; index += gridDim.x) {
    const Item item(job, index);
    const uint32_t block = item.channel_tile * kBlocks;
    const int bytes = min(kBlocks, static_cast<int>(job.channel_blocks - block)) * kBlockBytes;
    const char* source = step_of<kOperand>(job, item.group, item.first_patch * job.patch_steps) +
                         uint64_t{block} * kBlockBytes;
#pragma unroll 1
    for (uint32_t left = (item.end_patch - item.first_patch) * job.patch_steps; left > 0; --left) {
      ring.wait_until_free();
      ring.fill(shared_address(ring.buffer() * kBlocks * kBlockBytes), source, bytes);
      ring.advance();
      source += uint64_t{job.channel_blocks} * kBlockBytes;
    }
  }
  finish_copies();
}

// One chunk of every `step`th slot.
struct ChunkCopies {
  int slot, end, step;
  const SlotCopy* table;
  const char* source;
  uint32_t start, target;  // Of shared memory, and from there.
  int channels;            // Those that the chunk has, which may be none.

  // Reads several entries at once, or each copy would wait for its own. 
  template <int kSlots, typename Use>
  __device__ void in_batches(const Use& use) {
#pragma unroll 1
    for (; slot < end; slot += kSlots * step) {
      SlotCopy copies[kSlots];
#pragma unroll
      for (int s = 0; s < kSlots; ++s) copies[s] = table[min(slot + s * step, end - 1)];
      use(copies);
    }
  }
  __device__ bool has(int s) const { return slot + s * step < end; }

  template <int kBytes>
  __device__ void start_whole() {
    constexpr int kSlots = 8;
    in_batches<kSlots>([&](const SlotCopy* copies) {
#pragma unroll
      for (int s = 0; s < kSlots; ++s) {
        const bool is_zero = copies[s].source == kNowhere || channels == 0;
        start_copy<kChunkBytes>(start + target + copies[s].target,
                                source + int64_t{copies[s].source} * kBytes, has(s),
                                is_zero);
      }
    });
  }

  __device__ void start_floats(int channel_stride) {
    constexpr int kSlots = 2;
    in_batches<kSlots>([&](const SlotCopy* copies) {
#pragma unroll
      for (int s = 0; s < kSlots; ++s) {
        const bool is_zero = copies[s].source == kNowhere;
        const char* pixel = source + int64_t{copies[s].source} * 4;
#pragma unroll
        for (int i = 0; i < kChunkBytes / 4; ++i) {
          start_copy<4>(start + target + copies[s].target + 4 * i,
                        pixel + int64_t{channel_stride} * 4 * i, has(s),
                        is_zero || i >= channels);
        }
      }
    });
  }

  // No copy is so small, so these go through registers.
  __device__ void move_halves(int channel_stride) {
    constexpr int kSlots = 6, kRun = kChunkBytes / 2;
    in_batches<kSlots>([&](const SlotCopy* copies) {
      uint32_t values[kSlots][kRun];
#pragma unroll
      for (int s = 0; s < kSlots; ++s) {
        const int count = copies[s].source == kNowhere || !has(s) ? 0 : channels;
        const uint16_t* pixel = reinterpret_cast<const uint16_t*>(source) + copies[s].source;
#pragma unroll
        for (int i = 0; i < kRun; ++i) values[s][i] = i < count ? pixel[int64_t{i} * channel_stride] : 0;
      }
#pragma unroll
      for (int s = 0; s < kSlots; ++s) {
        const auto pair = [&](int i) { return values[s][i] + (values[s][i + 1] << 16); };
        if (has(s)) *in_shared<uint4>(target + copies[s].target) = {pair(0), pair(2), pair(4), pair(6)};
      }
    });
  }
};

template <Operand kOperand>
__device__ void load_patches(const TensorJob& job, int thread) {
  constexpr int kBytes = Traits<kOperand>::kBytes, kRun = Traits<kOperand>::kRun;
  const auto meet = [] { asm volatile("bar.sync 1, %0;" ::"n"(kPatchThreads) : "memory"); };
  auto* table = in_shared<SlotCopy>(job.shared.slot_table);
  const int lanes = 1 << job.slot_lanes_log2, chunks = static_cast<int>(job.slot_chunks.value);
  Ring ring(job, Ring::kPatches);
  for (uint32_t index = blockIdx.x; index < job.items; index += gridDim.x) {
    const Item item(job, index);
    const Slot first(job, item.first_pixel);
    const uint32_t slots = Slot(job, item.last_pixel).slots_after(job, first) + window_slots(job);
    const char* group = job.input + int64_t{job.input_strides.group} * item.group * kBytes;
#pragma unroll 1
    for (uint32_t patch = item.first_patch; patch < item.end_patch; ++patch) {
      uint32_t pass = patch;
      const auto slice = static_cast<int>(job.slices.take_from(pass));
      if (slice == 0 || patch == item.first_patch) {
        meet();
#pragma unroll 2
        for (uint32_t slot = thread; slot < slots; slot += kPatchThreads)
          table[slot] = copy_of(job, first, slot, pass);
        meet();
      }
      if (index == blockIdx.x && patch == item.first_patch) take_turn();
      ring.wait_until_free();
#pragma unroll 1
      for (int chunk = thread & (lanes - 1); chunk < chunks; chunk += lanes) {
        const int channel = (slice * chunks + chunk) * kRun;
        const int channels = max(min(job.inputs - channel, kRun), 0);
        const int stride = job.input_strides.channel;
        const uint32_t target =
            job.shared.patches + ring.buffer() * job.shared.patch_bytes + chunk * kChunkBytes;
        ChunkCopies copies{thread >> job.slot_lanes_log2,
                           static_cast<int>(slots),
                           kPatchThreads >> job.slot_lanes_log2,
                           table,
                           group + int64_t{channels > 0 ? channel * stride : 0} * kBytes,
                           ring.start(),
                           target,
                           channels};
        if (job.loads_chunks) {
          copies.start_whole<kBytes>();
        } else if (kBytes == 4) {
          copies.start_floats(stride);
        } else {
          copies.move_halves(stride);
        }
      }
      if (job.loads_chunks || kBytes == 4) {
        ring.mark_copies_done();
      } else {
        ring.mark_stores_done();
      }
      ring.advance();
    }
  }
  finish_copies();
}

}  // namespace foveal::cuda
