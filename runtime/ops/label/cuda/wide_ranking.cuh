// keep_largest for values wider than a byte, which are too many to have a ranking each. Those that
// occur find their places in a hash table, and the least key that stays is found a bit at a time.
#pragma once

#include "runtime/ops/label/cuda/filter.cuh"

namespace foveal::cuda {

// Calls visit(root, its key, its value's bar, whether it is the one root that owns that bar).
template <typename Visit>
__device__ void for_each_contender(const Plan& plan, Visit visit) {
  const Image<true> image(plan);
  const int32_t width = plan.job.size.width;
  Bar* bars = plan.bars + blockIdx.y * plan.bar_count;
  image.for_each_open_root([&](const Run& root) {
    const int32_t x = image.first_x(root);
    const int32_t own = root.row * width + x + 1;
    const uint64_t value = image.value(root.row, x);
    Wide hash = (value ^ value >> 32) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
    for (Wide at = __umul64hi(hash, plan.bar_count);; at = at + 1 < plan.bar_count ? at + 1 : 0) {
      int32_t owner = __ldcg(&bars[at].owner);
      if (owner == 0) owner = atomicCAS(&bars[at].owner, 0, own);
      if (owner == 0) owner = own;
      if (owner != own && image.value((owner - 1) / width, (owner - 1) % width) != value) continue;
      visit(root, rank_key(plan, image, root), bars[at], owner == own);
      return;
    }
  });
}

// All that one component of each value takes.
FOVEAL_KERNEL(raise_bars_to_largest, Plan, plan, kBlockThreads) {
  for_each_contender(plan, [](const Run& /*root*/, Wide key, Bar& bar, bool /*owns*/) {
    if (key > __ldcg(&bar.least)) atomicMax(&bar.least, key);
  });
}

// Counts the keys that would pass with one more bit set, at least until there are enough.
FOVEAL_KERNEL(try_bit, Plan, plan, kBlockThreads) {
  for_each_contender(plan, [&](const Run& /*root*/, Wide key, Bar& bar, bool /*owns*/) {
    if (key >= (bar.least | Wide{1} << plan.rank_shift) &&
        __ldcg(&bar.passing) < plan.job.rules.keep_largest) {
      atomicAdd(&bar.passing, 1);
    }
  });
}

// With too few components every bit stays 0, and all stay.
FOVEAL_KERNEL(choose_bit, Plan, plan, kBlockThreads) {
  for_each_contender(plan, [&](const Run& /*root*/, Wide /*key*/, Bar& bar, bool owns) {
    if (!owns) return;
    if (bar.passing >= plan.job.rules.keep_largest) bar.least |= Wide{1} << plan.rank_shift;
    bar.passing = 0;
  });
}

FOVEAL_KERNEL(drop_below_bars, Plan, plan, kBlockThreads) {
  for_each_contender(plan, [&](const Run& root, Wide key, const Bar& bar, bool /*owns*/) {
    if (key < bar.least) Image<true>(plan).drop(root);
  });
}

}  // namespace foveal::cuda
