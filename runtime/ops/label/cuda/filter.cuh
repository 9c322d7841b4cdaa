// Step 3, only for the filters: drops the roots of the components that do not stay.
#pragma once

#include <cub/block/block_scan.cuh>

#include "runtime/ops/label/cuda/reduce.cuh"

namespace foveal::cuda {

// Settles the closed pieces, and sums the areas of the others in their components' links.
template <bool kValues>
__device__ void weigh_tiles(const Plan& plan) {
  __shared__ typename ResolvedTile<kValues>::Shared shared;
  const Rules& rules = plan.job.rules;
  ResolvedTile<kValues> tile(plan, shared);
  const Image<kValues>& image = tile.image;
  const auto resolve = [&] {
    tile.resolve([&](int place) { return image.link_of(tile.own_run(place)) + 1; },
                 [](int32_t link) { return link + 1; });
  };
  reduce_outlines(tile, INT32_MAX, rules.clear_border, false, resolve,
                  [&](int32_t key, const Tally& tally, bool is_whole) {
                    if (!is_whole) atomicSub(image.links() + key - 1, tally.area);
                    if ((is_whole && !rules.keeps(tally.area)) ||
                        (rules.clear_border && tally.touches_border(plan.job.size, rules.volume))) {
                      image.drop(image.run_of(key - 1));
                    }
                  });
}
FOVEAL_DENSE_KERNELS(weigh_tiles, 6)

// Keys are distinct, and larger for a larger area, then for an earlier root.
template <bool kValues>
__device__ Wide rank_key(const Plan& plan, const Image<kValues>& image, const Run& root) {
  return (Wide(~image.links()[image.link_of(root)]) + 1 << plan.link_bits) - 1 -
         image.link_of(root);
}

// A component in the search for the largest.
template <bool kValues>
struct Contender {
  Wide key;
  Ranking& ranking;

  __device__ Contender(const Plan& plan, const Image<kValues>& image, const Run& root)
      : key(rank_key(plan, image, root)),
        ranking(
            plan.rankings[kValues ? blockIdx.y * 256 + image.value(root.row, image.first_x(root))
                                  : blockIdx.y]) {}
};

// One pass of a radix selection: counts the next digit of the keys that have the prefix.
template <bool kValues>
__device__ void count_digits(const Plan& plan) {
  const Image<kValues> image(plan);
  image.for_each_open_root([&](const Run& root) {
    const Contender<kValues> one(plan, image, root);
    const Wide digits = one.key >> plan.rank_shift;
    if (digits >> kRankDigitBits != one.ranking.prefix) return;
    int32_t* bin = &one.ranking.bins[~digits % kBlockThreads];
    // Most components of noise have the same area.
    const uint32_t alike = __match_any_sync(__activemask(), reinterpret_cast<Wide>(bin));
    if (lowest_bit(alike) == thread_index() % 32) atomicAdd(bin, __popc(alike));
  });
}
FOVEAL_KERNELS(count_digits)

// A block per value. With too few components every digit is 0, and all stay.
FOVEAL_KERNEL(choose_digit, Plan, plan, kBlockThreads) {
  using Scan = cub::BlockScan<int, kBlockThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  Ranking& ranking = plan.rankings[blockIdx.y * gridDim.x + blockIdx.x];
  const int wanted = plan.job.rules.keep_largest - ranking.above;
  const int own = ranking.bins[threadIdx.x];
  ranking.bins[threadIdx.x] = 0;
  int larger = 0;
  Scan(storage).ExclusiveSum(own, larger);
  __syncthreads();
  if (larger >= wanted || (wanted > larger + own && threadIdx.x < kBlockThreads - 1)) return;
  ranking.prefix = ranking.prefix << kRankDigitBits | (kBlockThreads - 1 - threadIdx.x);
  ranking.above += larger;
}

template <bool kValues>
__device__ void filter_roots(const Plan& plan) {
  const Rules& rules = plan.job.rules;
  const Image<kValues> image(plan);
  image.for_each_open_root([&](const Run& root) {
    bool stays = rules.keep_largest > 0 && rules.keeps(~image.links()[image.link_of(root)]);
    if (stays && rules.ranks()) {
      const Contender<kValues> one(plan, image, root);
      stays = one.key >= one.ranking.prefix;
    }
    if (!stays) image.drop(root);
  });
}
FOVEAL_KERNELS(filter_roots)

}  // namespace foveal::cuda
