// The warps that fill the rings: one with weights, and the others with patches of the input.
#pragma once

#include "runtime/ops/conv/cuda/operands.cuh"
#include "runtime/ops/conv/cuda/ring.cuh"

namespace foveal::cuda {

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

// Keeps the compiler from taking an address apart, and adding it up again at each use.
template <typename Element>
__device__ const Element* settled(const Element* address) {
  asm("" : "+l"(address));
  return address;
}

// One chunk of every `step`th slot.
template <typename Element>
struct ChunkCopies {
  static constexpr int kRun = kChunkBytes / sizeof(Element);

  int slot, end, step;
  const SlotCopy* table;
  const Element* source;
  int channel_stride;
  int channels;            // Those that the chunk has, which may be none.
  uint32_t start, target;  // Of shared memory, and from there.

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

  __device__ void start_whole() {
    constexpr int kSlots = 8;
    const Element* from = settled(source);
    in_batches<kSlots>([&](const SlotCopy* copies) {
#pragma unroll
      for (int s = 0; s < kSlots; ++s) {
        start_copy<kChunkBytes>(start + target + copies[s].target, from + copies[s].source, has(s),
                                copies[s].source == kNowhere || channels == 0);
      }
    });
  }

  __device__ void start_floats() {
    constexpr int kSlots = 4;
    const Element* starts[kRun];
#pragma unroll
    for (int i = 0; i < kRun; ++i) starts[i] = settled(source + int64_t{channel_stride} * i);
    in_batches<kSlots>([&](const SlotCopy* copies) {
#pragma unroll
      for (int i = 0; i < kSlots * kRun; ++i) {
        const SlotCopy& copy = copies[i / kRun];
        start_copy<4>(start + target + copy.target + i % kRun * 4, starts[i % kRun] + copy.source,
                      has(i / kRun), copy.source == kNowhere || i % kRun >= channels);
      }
    });
  }
};

template <typename Element>
class PatchLoader {
 public:
  __device__ PatchLoader(const TensorJob& job, int thread, int threads)
      : job_(job), thread_(thread), threads_(threads), ring_(job, Ring::kPatches) {}

  __device__ void run() {
    for (uint32_t index = blockIdx.x; index < job_.items; index += gridDim.x) {
      const Item item(job_, index);
      const Slot first(job_, item.first_pixel), last(job_, item.last_pixel);
      const uint32_t rows = last.rows_after(job_, first) + job_.axes[1].taps.value;
      const uint32_t slots = last.slots_after(job_, first) + window_slots(job_);
      const Element* group = reinterpret_cast<const Element*>(job_.input) +
                             static_cast<int>(item.group) * job_.input_strides.group;
      uint32_t pass = item.first_patch;
      uint32_t slice = job_.slices.take_from(pass);
#pragma unroll 1
      for (uint32_t patch = item.first_patch; patch < item.end_patch; ++patch) {
        if (slice == 0 || patch == item.first_patch) fill_tables(first, rows, slots, pass);
        if (index == blockIdx.x && patch == item.first_patch) take_turn();
        copy(group, static_cast<int>(slice), static_cast<int>(slots));
        if (++slice == job_.slices.value) slice = 0, ++pass;
      }
    }
    finish_copies();
  }

 private:
  static constexpr int kRun = ChunkCopies<Element>::kRun;

  __device__ void meet() const { asm volatile("bar.sync 1, %0;" ::"r"(threads_) : "memory"); }

  __device__ void fill_tables(const Slot& first, uint32_t rows, uint32_t slots, uint32_t pass) {
    constexpr int kAtOnce = 3;
    auto* starts = in_shared<RowStart>(job_.shared.row_table);
    auto* table = in_shared<SlotCopy>(job_.shared.slot_table);
#pragma unroll 1
    for (uint32_t row = thread_; row < rows; row += threads_)
      starts[row] = start_of_row(job_, first, row, pass);
    meet();
#pragma unroll 1
    for (uint32_t slot = thread_; slot < slots; slot += kAtOnce * threads_) {
      SlotCopy copies[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i)
        copies[i] = copy_of(job_, first, min(slot + i * threads_, slots - 1), starts);
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        if (slot + i * threads_ < slots) table[slot + i * threads_] = copies[i];
      }
    }
    meet();
  }

  __device__ void copy(const Element* group, int slice, int slots) {
    ring_.wait_until_free();
    const int lanes = 1 << job_.slot_lanes_log2, chunks = static_cast<int>(job_.slot_chunks.value);
    const int stride = job_.input_strides.channel;
#pragma unroll 1
    for (int chunk = thread_ & (lanes - 1); chunk < chunks; chunk += lanes) {
      const int channel = (slice * chunks + chunk) * kRun;
      const int channels = max(min(job_.inputs - channel, kRun), 0);
      const uint32_t target =
          job_.shared.patches + ring_.buffer() * job_.shared.patch_bytes + chunk * kChunkBytes;
      ChunkCopies<Element> copies{thread_ >> job_.slot_lanes_log2,
                                  slots,
                                  threads_ >> job_.slot_lanes_log2,
                                  in_shared<SlotCopy>(job_.shared.slot_table),
                                  group + (channels > 0 ? channel * stride : 0),
                                  stride,
                                  channels,
                                  ring_.start(),
                                  target};
      if (sizeof(Element) == 2 || job_.loads_chunks) {  // No copy is as small as a half.
        copies.start_whole();
      } else if constexpr (sizeof(Element) == 4) {
        copies.start_floats();
      }
    }
    ring_.mark_copies_done();
    ring_.advance();
  }

  const TensorJob& job_;
  const int thread_, threads_;
  Ring ring_;
};

}  // namespace foveal::cuda
