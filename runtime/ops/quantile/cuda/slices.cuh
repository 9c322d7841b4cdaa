// Selection in registers. Each thread turns 32 elements into a word for each of their bits. A step
// then settles one bit of the wanted key, for all 32, with a mask and a population count.
#pragma once

#include "runtime/cuda/kernel.cuh"
#include "runtime/ops/quantile/cuda/ranks.cuh"

namespace foveal::cuda {

// Those lanes of a warp that differ only in the bits of their numbers from `nearest` to below
// `end`.
struct WarpTeam {
  int nearest, end;

  __device__ uint32_t sum(uint32_t own) const {
#pragma unroll
    for (int step = 1; step <= 8 && step * nearest < end; step *= 2)
      own += __shfl_xor_sync(~0U, own, step * nearest);
    return own;
  }
};

class BlockTeam {
 public:
  __device__ uint32_t sum(uint32_t own) {
    __shared__ uint32_t parts[2][kWarpThreads];  // Taking turns spares a second barrier.
    own = warp_sum(own);
    if (blockDim.x == kWarpThreads) return own;
    turn_ ^= 1;
    parts[turn_][threadIdx.x / kWarpThreads] = own;
    __syncthreads();
    return warp_sum(lane_index() * kWarpThreads < blockDim.x ? parts[turn_][lane_index()] : 0);
  }

 private:
  int turn_ = 0;
};

// A thread's part of a row, of which a team holds fewer than 2^16 elements.
template <int kBits, int kSlices>
struct Slices {
  uint32_t words[kSlices][kSliceElements]{};  // Elements at first, and then their bits.
  uint32_t present[kSlices]{};                // A bit for each element.

  __device__ void hold_first(int elements) {
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice)
      present[slice] = __funnelshift_lc(~0U, 0, max(elements - kSliceElements * slice, 0));
  }

  __device__ void transpose() {
#pragma unroll
    for (auto& slice : words) {
      exchange<16>(slice, [](uint32_t a, uint32_t b) {
        return uint2{__byte_perm(a, b, 0x5410), __byte_perm(a, b, 0x7632)};
      });
      exchange<8>(slice, [](uint32_t a, uint32_t b) {
        return uint2{__byte_perm(a, b, 0x6240), __byte_perm(a, b, 0x7351)};
      });
      exchange_bits<4, 0x0f0f0f0f>(slice);
      exchange_bits<2, 0x33333333>(slice);
      exchange_bits<1, 0x55555555>(slice);
    }
  }

  // From the bits of floats to those of unsigned keys. Gives how many NaN it took out.
  __device__ uint32_t order_floats(bool sanitizes) {
    uint32_t nans = 0;
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
      uint32_t (&bits)[kSliceElements] = words[slice];
      uint32_t is_nan = 0;
#pragma unroll
      for (int bit = 0; bit < 31; ++bit)
        is_nan = bit < 23 ? is_nan | bits[bit] : is_nan & bits[bit];
      const uint32_t zeroed = sanitizes ? is_nan : 0;
#pragma unroll
      for (int bit = 0; bit < 31; ++bit) bits[bit] = (bits[bit] ^ bits[31]) & ~zeroed;
      bits[31] = ~bits[31] | zeroed;
      present[slice] &= ~is_nan | zeroed;
      nans += __popc(is_nan & ~zeroed);
    }
    return nans;
  }

  // The unsigned keys of two ranks.
  template <typename Team>
  __device__ uint2 select(Team& team, int low_rank, int high_rank) const {
    uint32_t ranks[2]{static_cast<uint32_t>(low_rank), static_cast<uint32_t>(high_rank)};
    uint32_t keys[2]{}, running[2][kSlices]{};
    each([&](int side, int slice) { running[side][slice] = present[slice]; });
#pragma unroll
    for (int bit = kBits - 1; bit >= 0; --bit) {
      uint32_t clear[2][kSlices]{}, counts[2]{};
      each([&](int side, int slice) {
        clear[side][slice] = running[side][slice] & ~words[slice][bit];
        counts[side] += __popc(clear[side][slice]);
      });
      const uint32_t both = team.sum(counts[0] + (counts[1] << 16));
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        const uint32_t count = side == 0 ? both & 0xffff : both >> 16;
        if (ranks[side] >= count) {
          ranks[side] -= count;
          keys[side] += 1U << bit;
#pragma unroll
          for (int slice = 0; slice < kSlices; ++slice) clear[side][slice] ^= running[side][slice];
        }
      }
      each([&](int side, int slice) { running[side][slice] = clear[side][slice]; });
    }
    return {keys[0], keys[1]};
  }

 private:
  template <typename Visit>
  __device__ static void each(Visit visit) {
#pragma unroll
    for (int index = 0; index < 2 * kSlices; ++index) visit(index / kSlices, index % kSlices);
  }

  template <int kApart, typename Mix>
  __device__ static void exchange(uint32_t (&slice)[kSliceElements], Mix mix) {
#pragma unroll
    for (int first = 0; first < kSliceElements; ++first) {
      if ((first & kApart) != 0) continue;
      const uint2 mixed = mix(slice[first], slice[first | kApart]);
      slice[first] = mixed.x;
      slice[first | kApart] = mixed.y;
    }
  }

  template <int kApart, uint32_t kLower>
  __device__ static void exchange_bits(uint32_t (&slice)[kSliceElements]) {
    // The compiler would spend two instructions on this.
    const auto blend = [](uint32_t lower, uint32_t upper) {
      uint32_t result = 0;
      asm("lop3.b32 %0, %1, %2, %3, 0xe4;" : "=r"(result) : "r"(lower), "r"(upper), "n"(kLower));
      return result;
    };
    exchange<kApart>(slice, [&](uint32_t a, uint32_t b) {
      return uint2{blend(a, b << kApart), blend(a >> kApart, b)};
    });
  }
};

__device__ inline int32_t signed_key(uint32_t key) { return static_cast<int32_t>(key) ^ INT32_MIN; }

}  // namespace foveal::cuda
