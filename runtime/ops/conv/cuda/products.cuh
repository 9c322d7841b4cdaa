// The warps that multiply. Each takes `kBands` of 16 pixels, and `kChannels` output channels.
#pragma once

#include "runtime/ops/conv/cuda/instructions.cuh"
#include "runtime/ops/conv/cuda/loading.cuh"
#include "runtime/ops/conv/cuda/results.cuh"

namespace foveal::cuda {

// A step's entries for the lanes that load the first chunk of each fragment, and then the others'.
__device__ inline void fill_chunk_table(const TensorJob& job) {
  auto* table = in_shared<uint32_t>(job.shared.chunk_table);
  for (uint32_t entry = threadIdx.x; entry < job.patch_steps * kStepChunks; entry += blockDim.x) {
    const uint32_t in_step = entry % kStepChunks;
    table[entry] = chunk_offset(
        job, entry - in_step + in_step % kStepFragments * 2 + in_step / kStepFragments);
  }
}

// Leaves in `high` the nearest finite TF32 values, and in `low` what those lack.
__device__ inline void split(Fragment& high, Fragment& low) {
  constexpr float kLargest = 0x1.ffcp127F;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float value = __uint_as_float(high.words[i]);
    float held = 0;
#if __CUDA_ARCH__ >= 860
    asm("min.xorsign.abs.f32 %0, %1, %2;" : "=f"(held) : "f"(value), "f"(kLargest));
#else
    held = fminf(fmaxf(value, -kLargest), kLargest);
#endif
    high.words[i] = (__float_as_uint(held) + 0x1000) & ~0x1fffU;
    low.words[i] = __float_as_uint(value - __uint_as_float(high.words[i]));
  }
}

// Tensor cores would cut the bits off.
__device__ inline void round_to_tf32(Fragment& pixels) {
#pragma unroll
  for (uint32_t& word : pixels.words) {
#if __CUDA_ARCH__ >= 900
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
#else
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
#endif
  }
}

template <Operand kOperand, int kBands, int kChannels>
class Products {
 public:
  __device__ explicit Products(const TensorJob& job)
      : job_(job), weights_(job, Ring::kWeights), patches_(job, Ring::kPatches) {}

  __device__ void run() {
    for (uint32_t index = blockIdx.x; index < job_.items; index += gridDim.x) {
      const Item item(job_, index);
      const Slot first(job_, item.first_pixel);
      // Each lane works out one of the warp's pixels for all.
      const uint32_t pixel = pixel_of(item, lane_index() % (kBands * kWarpPixels));
      const Slot own(job_, min(pixel, item.last_pixel));
      const uint32_t place = own.bytes_after(job_, first);
      uint32_t rows[kBands];
#pragma unroll
      for (int band = 0; band < kBands; ++band)
        rows[band] = __shfl_sync(~0U, place, band * kWarpPixels + lane_index() % kWarpPixels);
      const int32_t element = pixel <= item.last_pixel ? output_of(job_, pixel) : kNowhere;
      if (index == blockIdx.x) take_turn(), let_next_start();
      start_sums(item);
      add_patches(rows, item.end_patch - item.first_patch);
      // Made again, to free its registers meanwhile.
      asm volatile("" : "+r"(index));
      end_sums(Item(job_, index), element);
    }
  }

 private:
  static constexpr int kSums = kChannels / 2, kBlocks = kChannels / kChannelBlock;
  static constexpr int kBufferBytes = kChannels / kTileRows * Traits<kOperand>::kTilePitch;

  __device__ static uint32_t pixel_of(const Item& item, int in_warp) {
    return item.first_pixel + thread_index() / kWarpThreads * kBands * kWarpPixels + in_warp;
  }

  // A thread has two of a band's pixels.
  __device__ float& sum_of(int band, int which, int block, int value) {
    return sums_[band][(block * kOwnChannels / 2 + value / 2) * 4 + which * 2 + value % 2];
  }

  __device__ void start_sums(const Item& item) {
    // Zeros follow the bias, which serve the other parts and any channels past the last.
    const float* bias =
        reinterpret_cast<const float*>(
            step_of<kOperand>(job_, item.group, job_.patches * job_.patch_steps)) +
        (item.part == 0 ? item.channel_tile * kBlocks : job_.channel_blocks) * kChannelBlock +
        channel_in_block(own_quarter(), 0, Traits<kOperand>::kRun);
#pragma unroll
    for (int i = 0; i < kBlocks * kOwnChannels; i += 4) {
      const float4 four = *reinterpret_cast<const float4*>(
          bias + i / kOwnChannels * kChannelBlock +
          channel_in_block(0, i % kOwnChannels, Traits<kOperand>::kRun));
      const float values[]{four.x, four.y, four.z, four.w};
#pragma unroll
      for (int j = 0; j < 8 * kBands; ++j)
        sum_of(j / 8, j / 4 % 2, i / kOwnChannels, i % kOwnChannels + j % 4) = values[j % 4];
    }
    pin(sums_);
  }

  __device__ void add_patches(const uint32_t (&rows)[kBands], uint32_t count) {
    const uint4* table = in_shared<uint4>(job_.shared.chunk_table) + lane_index() / kWarpPixels;
    running_ = -1;
#pragma unroll 1
    for (; count > 0; --count) {
      uint32_t starts[kBands];
#pragma unroll
      for (int band = 0; band < kBands; ++band) {
        starts[band] = weights_.start() + job_.shared.patches +
                       patches_.buffer() * job_.shared.patch_bytes + rows[band];
      }
      const bool ends_short = kBands * kChannels <= 64 && job_.last_fragments == 1;
      uint4 offsets = table[0];
      patches_.wait_until_full();
#pragma unroll 1
      for (uint32_t step = 1; step <= job_.patch_steps - (ends_short ? 1 : 0); ++step) {
        const uint4 next = table[2 * step];
        add_step<kStepFragments>(starts, offsets);
        offsets = next;
      }
      if (ends_short) add_step<1>(starts, offsets);
      patches_.release<Ring::kPatches>(patches_.buffer());
      patches_.advance();
    }
    if constexpr (kOperand != Operand::kFull) {
      finish_batches<0>();
      pin(sums_);
      weights_.release<Ring::kWeights>(running_);
    }
  }

  template <int kFragments>
  __device__ void add_step(const uint32_t (&starts)[kBands], const uint4& entry) {
    const uint32_t offsets[]{entry.x, entry.y, entry.z, entry.w};
    const auto address = [&](int band, int fragment) {
      return min(starts[band] + offsets[fragment], weights_.start() + job_.shared.zeros);
    };
    const uint32_t tiles = weights_.start() + weights_.buffer() * kBufferBytes;
    if constexpr (kOperand == Operand::kFull) {
      add_three_products<kFragments>(address, tiles);
    } else {
      add_one_product<kFragments>(address, tiles);
    }
    weights_.advance();
  }

  // Each fragment is loaded as soon as the last step's has been used. With a branch between a load
  // and its product, ptxas would run one product at a time.
  template <int kFragments, typename Address>
  __device__ void add_one_product(const Address& address, uint32_t tiles) {
    weights_.wait_until_full();
#pragma unroll
    for (int i = 0; i < kFragments; ++i) {
      finish_batches<kStepFragments - 1>();
#pragma unroll
      for (int band = 0; band < kBands; ++band) {
        pixels_[i][band].load(address(band, i));
        if (kOperand == Operand::kTf32) round_to_tf32(pixels_[i][band]);
        pin(pixels_[i][band]);
      }
      hand_over();
      multiply<kOperand>(sums_, pixels_[i], tiles, i);
      end_batch();
    }
    if (kFragments < kStepFragments) finish_batches<0>();
    weights_.release<Ring::kWeights>(running_);
    running_ = weights_.buffer();
  }

  // Tensor cores cut their sums short, so a step has sums of its own, and its small terms come
  // first. Those of an infinity are infinite, and all that follow are finite.
  template <int kFragments, typename Address>
  __device__ void add_three_products(const Address& address, uint32_t tiles) {
    Fragment low[kFragments][kBands];
    float fresh[kBands][kSums];
#pragma unroll
    for (int i = 0; i < kFragments; ++i) pixels_[i][0].load(address(0, i));
    weights_.wait_until_full();
#pragma unroll
    for (int i = 0; i < kFragments; ++i) {
      split(pixels_[i][0], low[i][0]);
      pin(pixels_[i][0]);
      pin(low[i][0]);
      hand_over();
      if (i == 0) {
        multiply<kOperand, false>(fresh, low[i], tiles, i);
      } else {
        multiply<kOperand>(fresh, low[i], tiles, i);
      }
      multiply<kOperand>(fresh, pixels_[i], tiles + kTileBytes, i);
    }
#pragma unroll
    for (int i = 0; i < kFragments; ++i) multiply<kOperand>(fresh, pixels_[i], tiles, i);
    end_batch();
    finish_batches<0>();
    pin(fresh);
    weights_.release<Ring::kWeights>(weights_.buffer());
#pragma unroll
    for (int i = 0; i < kSums; ++i) sums_[0][i] += fresh[0][i];
  }

  // Calls use(block, own sums) for one of the thread's pixels.
  template <typename Use>
  __device__ void for_each_block(const Item& item, int band, int which, const Use& use) {
#pragma unroll
    for (int block = 0; block < kBlocks; ++block) {
      OwnSums own;
#pragma unroll
      for (int i = 0; i < kOwnChannels; ++i) own[i] = sum_of(band, which, block, i);
      use(item.channel_tile * kBlocks + block, own);
    }
  }

  __device__ void end_sums(const Item& item, int32_t lanes_element) {
    if (job_.activates && job_.parts_of_sums == nullptr) {
#pragma unroll
      for (int band = 0; band < kBands; ++band) activate(job_, sums_[band]);
    }
#pragma unroll
    for (int i = 0; i < 2 * kBands; ++i) {
      const int in_warp = i * 8 + lane_index() / kQuarters;
      if (job_.parts_of_sums != nullptr) {
        for_each_block(item, i / 2, i % 2, [&](uint32_t block, const OwnSums& own) {
          keep_part(job_, item, block, pixel_of(item, in_warp), own);
        });
        continue;
      }
      const int32_t element = __shfl_sync(~0U, lanes_element, in_warp);
      if (job_.stores_chunks) {
        for_each_block(item, i / 2, i % 2, [&](uint32_t block, const OwnSums& own) {
          store<kOperand, true>(job_, element, item.group, block, own);
        });
      } else {
        for_each_block(item, i / 2, i % 2, [&](uint32_t block, const OwnSums& own) {
          store<kOperand, false>(job_, element, item.group, block, own);
        });
      }
    }
  }

  const TensorJob& job_;
  Ring weights_, patches_;
  int running_ = -1;  // The buffer of weights that products may still be reading.
  Fragment pixels_[kStepFragments][kBands];
  float sums_[kBands][kSums];
};

// A block's first warps multiply, its last loads weights, and the others load patches.
template <Operand kOperand, int kBands, int kChannels>
__device__ void convolve(const TensorJob& job) {
  const int multiplying = job.multiplying_warps * kWarpThreads;
  const int loading = static_cast<int>(blockDim.x) - multiplying - kWarpThreads;
  // From lane 0, so that the compiler knows that a warp does not part.
  const int warp = __shfl_sync(~0U, thread_index() / kWarpThreads, 0);
  if (warp == 2 && lane_index() == 0) Ring::prepare(job, Ring::kWeights, Ring::kBulkThreads);
  if (warp == 3 && lane_index() == 0) Ring::prepare(job, Ring::kPatches, loading);
  if (thread_index() == 0) *in_shared<uint4>(job.shared.zeros) = {};
  fill_chunk_table(job);
  __syncthreads();
  if (warp < job.multiplying_warps) {
    Products<kOperand, kBands, kChannels>(job).run();
  } else if (warp * kWarpThreads < multiplying + loading) {
    PatchLoader<typename Traits<kOperand>::Bits>(job, thread_index() - multiplying, loading).run();
  } else {
    load_weights<kOperand, kChannels>(job);
  }
}

}  // namespace foveal::cuda
