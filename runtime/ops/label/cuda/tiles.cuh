// Step 1: each block labels one tile in shared memory, as if it were a whole image.
#pragma once

#include "runtime/ops/label/cuda/foreground.cuh"

namespace foveal::cuda {

// Union-find over a tile's runs, by their numbers. A parent always comes first.
class TileForest {
 public:
  __device__ explicit TileForest(uint32_t* parents) : parents_(parents) {}

  // Beside other calls of this alone. As all shorten their own paths, each step halves every chain.
  __device__ uint32_t flatten(uint32_t run) const {
    const volatile uint32_t* parents = parents_;
    uint32_t parent = parents[run];
    for (uint32_t above = parents[parent]; above != parent; above = parents[parent]) {
      parent = above;
      atomicMin(&parents_[run], parent);  // Others read it meanwhile.
    }
    return parent;
  }

  // Beside other unions alone. The later one takes the earlier as its parent, if that is better,
  // and its old parent is joined in its place.
  __device__ void unite(uint32_t one, uint32_t other) const {
    const volatile uint32_t* parents = parents_;
    for (uint32_t a = parents[one], b = parents[other]; a != b;) {
      const uint32_t later = max(a, b);
      b = min(a, b);
      a = atomicMin(&parents_[later], b);
      if (a == later) return;
    }
  }

 private:
  uint32_t* parents_;
};

template <bool kValues>
class TileLabeller {
  static constexpr int kWarps = kBlockThreads / kWarpThreads;
  static constexpr int kFlagWords = kMostRuns<kValues> / kWordBits;
  static constexpr uint32_t kIsRoot = 1U << 16;

 public:
  struct alignas(16) SharedWord {
    uint32_t set, left_set, starts;
    int before_in_warp;
  };

  struct Shared {
    alignas(16) uint32_t parents[kMostRuns<kValues>];
    SharedWord words[kBlockThreads];
    uint32_t is_root[kFlagWords + 1], is_open[kFlagWords + 1];  // A bit per run.
    int in_warp[kWarps];
    int in_top_line, above_bottom_line;
  };

  __device__ TileLabeller(const Plan& plan, Shared& shared)
      : plan_(plan), image_(plan), at_(plan), shared_(shared), forest_(shared.parents) {}

  __device__ void run() {
    const Pixels<uint32_t> pixels = in_tile(own_word());
    number_runs(pixels);
    Roots roots{};
    if (total_ > 0) {
      join(pixels);
      roots = find_roots();
      store_roots_of_runs(roots.staying);
    }
    for_each_bit(roots.open, [&](int place) {
      image_.links()[image_.link_of({at_.row, at_.word_x, place})] = ~0;
    });
    if (!at_.inside(plan_)) return;
    const int index = image_.word_index(at_.row, at_.word_x);
    image_.set_roots(index, roots);
    image_.runs_through()[index] = own_.through();
  }

 private:
  __device__ Word own_word() const {
    if (!kValues && plan_.cut.image.present()) return pack_word(plan_, at_);
    return at_.inside(plan_) ? image_.word(at_.word_x, at_.row) : Word();
  }

  __device__ void number_runs(const Pixels<uint32_t>& pixels) {
    const int own = thread_index(), warp = own / kWarpThreads;
    const int count = __popc(pixels.starts);
    const int through = sum_through_lane(count);
    shared_.words[own] = {pixels.set, pixels.left_set, pixels.starts, through - count};
    if (lane_index() == kWarpThreads - 1) shared_.in_warp[warp] = through;
    if (own < kFlagWords) shared_.is_open[own] = 0;
    __syncthreads();
    const int of_warp = lane_index() < kWarps ? shared_.in_warp[lane_index()] : 0;
    const uint32_t sums = warp_sum(of_warp << 16 | (lane_index() < warp ? of_warp : 0));
    total_ = static_cast<int>(sums >> 16);
    own_ = {pixels.set, pixels.starts, static_cast<int>(sums & 0xffff) + through - count};
    if (own == kTileWords) shared_.in_top_line = own_.before;
    if (own == kBlockThreads - kTileWords) shared_.above_bottom_line = own_.before;
  }

  __device__ void join(const Pixels<uint32_t>& lower) const {
    const int own = thread_index();
    const SharedWord above = at_.line > 0 ? shared_.words[own - kTileWords] : SharedWord{};
    const bool is_warp_above = at_.line > 0 && lane_index() < kTileWords;
    const Runs upper_runs{above.set, above.starts,
                          own_.before - shared_.words[own].before_in_warp + above.before_in_warp -
                              (is_warp_above ? shared_.in_warp[own / kWarpThreads - 1] : 0)};
    Pixels<uint32_t> upper(above.set, 0, 0);
    upper.left_set = above.left_set;
    upper.starts = above.starts;
    const Contacts<uint32_t> contacts(lower, upper, plan_.job.rules.diagonals(), kValues);
    const auto same = [&](int lower_bit, int upper_bit) {
      const int x = at_.word_x * kWordBits;
      return image_.same(at_.row, x + lower_bit, at_.row - 1, x + upper_bit);
    };

    int run = own_.before;
#pragma unroll 1
    for (uint32_t bits = own_.starts; bits != 0; bits &= bits - 1, ++run) {
      const bool touches = (through_lowest(bits) & bits & contacts.lower_starts) != 0 &&
                           same(lowest_bit(bits), lowest_bit(bits));
      shared_.parents[run] = touches ? upper_runs.last_in(through_lowest(bits)) : run;
    }
    uint32_t unions = contacts.upper_starts;
    if (!kValues && plan_.job.rules.diagonals() && at_.line > 1)
      unions &= ~joined_from_above(Pixels<uint32_t>(above.set, 0, 0),
                                   shared_.words[own - 2 * kTileWords].set);
    if (__syncthreads_or((unions | contacts.lower_corners | contacts.upper_corners) != 0) == 0)
      return;

#pragma unroll 1
    for (run = own; run < total_; run += kBlockThreads) forest_.flatten(run);
    __syncthreads();
    contacts.for_each(unions, same, [&](uint32_t a, uint32_t b) {
      forest_.unite(own_.last_in(a), upper_runs.last_in(b));
    });
    __syncthreads();
  }

  // A piece is open if one of its runs lies beside another tile.
  __device__ Roots find_roots() const {
    const auto open = [&](uint32_t root) {
      atomicOr(&shared_.is_open[root / kWordBits], 1U << root % kWordBits);
    };
    const int top_end = at_.tile_y > 0 && !plan_.all_open ? shared_.in_top_line : 0;
    const int bottom = at_.tile_y < plan_.tiles_y.value - 1 && !plan_.all_open
                           ? shared_.above_bottom_line
                           : total_;
#pragma unroll 1
    for (int run = thread_index(); run - lane_index() < total_; run += kBlockThreads) {
      const int root = run < total_ ? static_cast<int>(forest_.flatten(run)) : -1;
      if (root >= 0 && (run < top_end || run >= bottom)) open(root);
      const uint32_t flags = __ballot_sync(~0U, root == run);
      if (lane_index() == 0) shared_.is_root[run / kWordBits] = flags;
    }
    const bool left = at_.column == 0 && at_.tile_x > 0 && (own_.set & 1) != 0;
    const bool right = at_.column == kTileWords - 1 && at_.tile_x < plan_.tiles_x.value - 1 &&
                       own_.set >> (kWordBits - 1) != 0;
    if ((left || right) && !plan_.all_open) {
      const volatile uint32_t* parents = shared_.parents;
      uint32_t root = left ? own_.before : own_.through() - 1;
      while (parents[root] != root) root = parents[root];
      open(root);
    }
    __syncthreads();
    const auto own_flags = [&](const uint32_t* flags) {
      const uint32_t* first = flags + min(own_.before / kWordBits, kFlagWords - 1);
      return __funnelshift_r(first[0], first[1], own_.before) &
             __funnelshift_lc(~0U, 0, __popc(own_.starts));
    };
    const uint32_t roots = own_flags(shared_.is_root);
    return {roots, plan_.all_open ? roots : own_flags(shared_.is_open)};
  }

  __device__ void store_roots_of_runs(uint32_t roots) const {
    for_each_bit(roots, [&](int place) {
      shared_.parents[own_.before + place] = kIsRoot | (threadIdx.x * kPlaces<kValues> + place);
    });
    __syncthreads();
#pragma unroll 1
    for (int first = 4 * thread_index(); first < total_; first += 4 * kBlockThreads) {
      const uint4 parents = *reinterpret_cast<const uint4*>(shared_.parents + first);
      const auto id = [&](int index, uint32_t parent) {
        return (first + index < total_ && parent < kIsRoot ? shared_.parents[parent] : parent) %
               kIsRoot;
      };
      *reinterpret_cast<uint2*>(image_.roots_of_runs(at_.tile) + first) = {
          id(0, parents.x) | id(1, parents.y) << 16, id(2, parents.z) | id(3, parents.w) << 16};
    }
  }

  const Plan& plan_;
  const Image<kValues> image_;
  const OwnWord at_;
  Shared& shared_;
  const TileForest forest_;
  Runs own_{};
  int total_ = 0;  // The tile's runs.
};

template <bool kValues>
__device__ void label_tiles(const Plan& plan) {
  __shared__ typename TileLabeller<kValues>::Shared shared;
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    const Image<kValues> image(plan);
    plan.chunks_done[blockIdx.y] = 0;
#pragma unroll 1
    for (int index = plan.words; index < plan.padded_words; ++index) image.set_roots(index, {});
  }
  TileLabeller<kValues>(plan, shared).run();
}
FOVEAL_DENSE_KERNELS(label_tiles, 8)

}  // namespace foveal::cuda
