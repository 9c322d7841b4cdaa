// Step 2: joins the open pieces across tiles and slices. The only unions in global memory.
#pragma once

#include "runtime/ops/label/cuda/image.cuh"

namespace foveal::cuda {

// A word on a seam, with the one to its left.
template <bool kValues>
class SeamWord {
 public:
  const int word_x, row;
  const Pixels<uint32_t> pixels;

  __device__ SeamWord(const Plan& plan, int word_x, int z, int y)
      : SeamWord(plan, word_x, z, y, z * plan.job.size.height + y, Image<kValues>(plan)) {}

  // The link of the piece of the last run to start in `bits`, or else before this word.
  __device__ int32_t piece_in(uint32_t bits) const {
    const Image<kValues> image(plan_);
    const uint32_t later = starts_ & ~bits;
    const int column = word_x % kTileWords;
    if (later != starts_ || column > 0)
      return image.link_in_tile(top_row_, word_x - column, roots_[through_ - 1 - __popc(later)]);
    const int run = image.runs_through()[image.word_index(row, word_x - 1)] - 1;
    return image.link_in_tile(top_row_, word_x - kTileWords, roots_[run - plan_.tile_runs]);
  }

 private:
  __device__ SeamWord(const Plan& plan, int word_x, int z, int y, int row,
                      const Image<kValues>& image)
      : word_x(word_x),
        row(row),
        pixels(image.word(word_x, row).after(image.word(word_x - 1, row))),
        plan_(plan),
        starts_(pixels.starts | (word_x % kTileWords == 0 ? pixels.set & 1 : 0)),
        through_(image.runs_through()[image.word_index(row, word_x)]),
        top_row_(row - y % kTileRows),
        roots_(image.roots_of_runs((z * plan.tiles_y.value + y / kTileRows) * plan.tiles_x.value +
                                   word_x / kTileWords)) {}

  const Plan& plan_;
  const uint32_t starts_;  // With that of a run that the tile's edge cuts.
  const int through_, top_row_;
  const uint16_t* roots_;
};

// A large piece meets the same other one again and again, and a union takes several trips to
// memory. So a block first lists the distinct pairs, and then shares them among its threads.
template <bool kValues>
class Joiner {
  static constexpr int kRemembered = 512, kListed = 1536;

 public:
  struct Shared {
    Wide seen[kRemembered];  // By their hashes.
    int2 pairs[kListed];
    int count;
  };

  // All of a block's threads make one, and call `finish`.
  __device__ Joiner(const Plan& plan, Shared& shared) : image_(plan), shared_(shared) {
#pragma unroll
    for (int first = 0; first < kRemembered; first += kBlockThreads)
      shared.seen[first + threadIdx.x] = 0;
    if (threadIdx.x == 0) shared.count = 0;
    __syncthreads();
  }

  // Takes only the contacts in `bits`.
  __device__ void join_words(const SeamWord<kValues>& lower, const SeamWord<kValues>& upper,
                             bool diagonals, uint32_t bits) {
    Contacts<uint32_t> contacts(lower.pixels, upper.pixels, diagonals, kValues);
    contacts.lower_corners &= bits;
    contacts.upper_corners &= bits;
    const int x = lower.word_x * kWordBits;
    contacts.for_each((contacts.lower_starts | contacts.upper_starts) & bits,
                      [&](int a, int b) { return image_.same(lower.row, x + a, upper.row, x + b); },
                      [&](uint32_t a, uint32_t b) { join(lower.piece_in(a), upper.piece_in(b)); });
  }

  __device__ void join(int32_t a, int32_t b) {
    const Wide pair = static_cast<Wide>(a) << 32 | static_cast<Wide>(b);
    if (pair == last_) return;
    last_ = pair;
    Wide* seen = &shared_.seen[(a * 0x85ebca6bU + b) * 0x9e3779b1U / (0x100000000 / kRemembered)];
    if (*static_cast<volatile Wide*>(seen) == pair || atomicExch(seen, pair) == pair) return;
    if (const int slot = atomicAdd(&shared_.count, 1); slot < kListed) {
      shared_.pairs[slot] = {a, b};
    } else {
      image_.unite(a, b);
    }
  }

  // More pairs than `usual` are thin lines, whose chains run through every tile. Those are
  // shortened.
  __device__ void finish(int usual = INT32_MAX) const {
    __syncthreads();
#pragma unroll 1
    for (int slot = thread_index(); slot < min(shared_.count, kListed); slot += kBlockThreads)
      image_.unite(shared_.pairs[slot].x, shared_.pairs[slot].y);
    if (shared_.count <= usual) return;
#pragma unroll 1
    for (int slot = thread_index(); slot < min(shared_.count, kListed); slot += kBlockThreads)
      image_.find(shared_.pairs[slot].x);
  }

 private:
  const Image<kValues> image_;
  Shared& shared_;
  Wide last_ = 0;
};

// One row of a tile's left edge, with the pixels to its left. Skips what the row above implies.
template <bool kValues>
__device__ void join_sideways(const Plan& plan, Joiner<kValues>& joiner, int word_x, int z, int y) {
  const Image<kValues> image(plan);
  const bool has_above = y % kTileRows > 0;
  const SeamWord<kValues> here(plan, word_x, z, y);
  const SeamWord<kValues> above(plan, word_x, z, has_above ? y - 1 : y);
  // Whether a pixel here joins one above. Side 0 is the left of the seam, and 1 the right.
  const auto joins_above = [&](int side, int side_above) {
    const auto is_set = [](const Pixels<uint32_t>& pixels, int at) {
      return ((at == 0 ? pixels.left_set : pixels.set) & 1) != 0;
    };
    const int x = word_x * kWordBits - 1;
    return has_above && is_set(here.pixels, side) && is_set(above.pixels, side_above) &&
           image.same(here.row, x + side, above.row, x + side_above);
  };
  if ((here.pixels.continuing() & 1) != 0) {
    if (joins_above(1, 1) && (above.pixels.continuing() & 1) != 0) return;
    joiner.join(here.piece_in(0), here.piece_in(1));
    return;
  }
  for (int side = 0; side < 2 && plan.job.rules.diagonals(); ++side) {
    if (joins_above(side, 1 - side) && !joins_above(side, side)) {
      joiner.join(here.piece_in(side), above.piece_in(1 - side));
    }
  }
}

// One warp takes a tile's top edge, corners included, and the next its left edge.
template <bool kValues>
__device__ void list_seam(const Plan& plan, Joiner<kValues>& joiner, int warp) {
  const TilePlace at(plan, warp / 2);
  const int top = at.tile_y * kTileRows, left = at.tile_x * kTileWords;
  if (warp % 2 == 1) {
    if (left > 0 && top + lane_index() < plan.job.size.height)
      join_sideways(plan, joiner, left, at.z, top + lane_index());
    return;
  }
  // Several threads share a word, so that none has many unions to make in a row.
  constexpr int kSharing = kWarpThreads / kTileWords, kBits = kWordBits / kSharing;
  const int word_x = left + lane_index() / kSharing;
  if (top == 0 || word_x >= plan.words_x.value) return;
  joiner.join_words({plan, word_x, at.z, top}, {plan, word_x, at.z, top - 1},
                    plan.job.rules.diagonals(),
                    ((1U << kBits) - 1) << lane_index() % kSharing * kBits);
}

template <bool kValues>
__device__ void join_seams(const Plan& plan) {
  __shared__ typename Joiner<kValues>::Shared shared;
  Joiner<kValues> joiner(plan, shared);
  constexpr int kWarps = kBlockThreads / kWarpThreads, kUsualPerWarp = 40;
  int usual = 0;
#pragma unroll 1
  for (int warp = global_index() / kWarpThreads; warp / 2 < plan.tiles;
       warp += static_cast<int>(gridDim.x) * kWarps, usual += kWarps * kUsualPerWarp)
    list_seam(plan, joiner, warp);
  joiner.finish(usual);
}
FOVEAL_DENSE_KERNELS(join_seams, kSeamBlocks)

// A thread per word, with the rows behind it in the slice before.
template <bool kValues>
__device__ void list_slices(const Plan& plan, Joiner<kValues>& joiner) {
  const Size& size = plan.job.size;
  const int row = size.height + plan.words_x.quotient(global_index());
  if (row >= size.rows()) return;
  const int word_x = global_index() - (row - size.height) * plan.words_x.value;
  const int z = plan.height.quotient(row);
  const int y = row - z * size.height;
  const Image<kValues> image(plan);
  const SeamWord<kValues> lower(plan, word_x, z, y);
  if ((lower.pixels.set | lower.pixels.left_set) == 0) return;
  for_each_row_behind(size, plan.job.rules, row, y, [&](const RowBehind& other) {
    const auto bridge = [&](int between) {
      return image.word(word_x, between).after(image.word(word_x - 1, between));
    };
    const uint32_t needless =
        kValues || other.bridge_behind < 0
            ? 0
            : other.needless(bridge(other.bridge_behind), bridge(other.bridge_beside));
    joiner.join_words(lower, {plan, word_x, z - 1, other.row - (z - 1) * size.height},
                      other.diagonals, ~needless);
  });
}

template <bool kValues>
__device__ void join_slices(const Plan& plan) {
  __shared__ typename Joiner<kValues>::Shared shared;
  Joiner<kValues> joiner(plan, shared);
  list_slices(plan, joiner);
  joiner.finish();
}
FOVEAL_DENSE_KERNELS(join_slices, 6)

}  // namespace foveal::cuda
