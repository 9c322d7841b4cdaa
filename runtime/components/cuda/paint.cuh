// Step 4: each block writes one tile of the label image, once, and measures the tile's pieces.
#pragma once

#include "runtime/components/cuda/image.cuh"
#include "runtime/components/tally.h"

namespace foveal::cuda {

// A tile's segments and pieces, back in shared memory.
class LabelledTile {
 public:
  // An odd number of banks per word keeps the threads' lists apart.
  static constexpr int kListLength = kMostSegments + 2;

  struct Shared {
    uint32_t words[kTileThreads];
    uint16_t pieces[kTileThreads * kListLength];
    int32_t values[kMostPieces + 1];  // Per piece; the last is the 0 of dropped ones.
  };

  __device__ LabelledTile(const Plan& plan, Shared& shared)
      : plan(plan),
        image(plan),
        at(plan),
        shared(shared),
        word(image.word(at.word_x, at.y)),
        counts(image.counts(at.tile)) {
    shared.words[threadIdx.x] = word;
    const uint16_t* pieces = image.pieces_of_word(at.tile, at.column, at.row);
    const int segments = __popc(segment_starts(word));
#pragma unroll 4
    for (int place = 0; place < segments; ++place) {
      piece(place) = min(static_cast<int>(pieces[place * image.segment_stride()]), kMostPieces);
    }
  }

  __device__ uint16_t& piece(int place) const {
    return shared.pieces[threadIdx.x * kListLength + place];
  }

  // Sets each piece's value to its component's number, or to 1 + its first pixel.
  __device__ void set_values(bool numbers) const {
    if (threadIdx.x == 0) shared.values[kMostPieces] = 0;
    for (auto open = static_cast<int>(threadIdx.x); open < counts.open; open += kTileThreads) {
      const Node& node = image.nodes()[at.tile * plan.most_open + open];
      const auto number = static_cast<int32_t>(node.value);
      shared.values[open] = numbers || number == 0 ? number : node.first + 1;
    }
    for_each_closed_root([&](int closed, int32_t number, int32_t first) {
      shared.values[closed] = numbers ? number : first + 1;
    });
    __syncthreads();
  }

  // visit(piece, its number, its first pixel), for the closed pieces that start in this word.
  template <typename Visit>
  __device__ void for_each_closed_root(Visit visit) const {
    if (word == 0) return;
    const int index = image.word_index(at.word_x, at.y);
    int32_t number = image.numbered_before(index);
    for (uint32_t roots = image.roots()[index]; roots != 0; roots &= roots - 1) {
      const int own = piece(segment_through(word, roots));
      ++number;
      if (own < counts.open) continue;
      visit(own, number, at.y * plan.width + at.word_x * kWordBits + lowest_bit(roots));
    }
  }

  __device__ void paint() const {
    int32_t* labels = plan.labels + int64_t{blockIdx.y} * plan.height * plan.width;
    if (plan.width % 4 == 0 && reinterpret_cast<uintptr_t>(labels) % sizeof(int4) == 0) {
      for_each_span<4>(labels, [&](int32_t* out, int owner, int bit) {
        // Four pixels hold at most two segments.
        const uint32_t pixels = shared.words[owner] >> bit & 0xf;
        int4 four{};
        if (pixels != 0) {
          const int place = segment_through(shared.words[owner], pixels << bit);
          const uint32_t second = pixels & ~lowest_segment(pixels, pixels);
          const int32_t a = value(owner, place);
          const int32_t b = second != 0 ? value(owner, place + 1) : a;
          const auto pick = [&](uint32_t pixel) {
            if ((pixels & pixel) == 0) return 0;
            return (second & pixel) != 0 ? b : a;
          };
          four = {pick(1), pick(2), pick(4), pick(8)};
        }
        __stcs(reinterpret_cast<int4*>(out), four);
      });
    } else {
      for_each_span<1>(labels, [&](int32_t* out, int owner, int bit) {
        const uint32_t pixel = shared.words[owner] & 1U << bit;
        __stcs(out, pixel != 0 ? value(owner, segment_through(shared.words[owner], pixel)) : 0);
      });
    }
  }

  const Plan& plan;
  const Image image;
  const TileWord at;
  Shared& shared;
  const uint32_t word;
  const TileCounts counts;

 private:
  __device__ int32_t value(int owner, int place) const {
    return shared.values[shared.pieces[owner * kListLength + place]];
  }

  // Deals the tile out in spans of kSpan pixels, so that a warp's stores are contiguous.
  template <int kSpan, typename Write>
  __device__ void for_each_span(int32_t* labels, Write write) const {
    constexpr int kAcross = kTileWidth / kSpan;
    constexpr int kRowStep = kTileThreads / kAcross;
    const int column = static_cast<int>(threadIdx.x) % kAcross * kSpan;
    const int x = at.tile_x * kTileWidth + column;
    const int top = at.tile_y * kTileRows;
    if (x >= plan.width) return;
    const int rows = min(kTileRows, plan.height - top);
#pragma unroll 4
    for (int row = static_cast<int>(threadIdx.x) / kAcross; row < rows; row += kRowStep) {
      write(labels + (top + row) * plan.width + x, row * kTileWords + column / kWordBits,
            column % kWordBits);
    }
  }
};

// The statistics of some pixels of a tile, in the tile's coordinates.
struct TileTally {
  static constexpr int kAreaBits = 14;

  uint32_t area_and_sum_y = 0, sum_x = 0;
  uint32_t rows = 0;  // A bit each.
  uint32_t left = kTileWidth, right = 0;
};

// Adds up a tile's pieces in shared memory, so that each reaches the table once per tile.
class TileMeter {
 public:
  static constexpr int kBatch = 768;  // Pieces at a time. Only noise has more in one tile.

  __device__ TileMeter(const LabelledTile& tile, TileTally* tallies)
      : tile_(tile), tallies_(tallies), table_(tile.plan.working.of_image(blockIdx.y)) {}

  __device__ void run() const {
    if (table_.first != nullptr) {
      tile_.for_each_closed_root([&](int /*piece*/, int32_t number, int32_t first) {
        if (number <= table_.rows) table_.first[number - 1] = first;
      });
    }
    const auto thread = static_cast<int>(threadIdx.x);
    for (int first = 0; first < tile_.counts.pieces; first += kBatch) {
      const int count = min(kBatch, tile_.counts.pieces - first);
      for (int slot = thread; slot < count; slot += kTileThreads) tallies_[slot] = TileTally();
      __syncthreads();
      add_segments(first, count);
      __syncthreads();
      for (int slot = thread; slot < count; slot += kTileThreads) {
        report(first + slot, tallies_[slot]);
      }
    }
  }

 private:
  // A word's segments of one piece are added together, and so are a warp's if all share one.
  __device__ void add_segments(int first, int count) const {
    int slot = -1;
    TileTally sum;
    int place = 0;
    for (uint32_t starts = segment_starts(tile_.word); starts != 0; starts &= starts - 1) {
      const int next = tile_.piece(place++) - first;
      if (next < 0 || next >= count) continue;
      if (next != slot && slot >= 0) {
        add(slot, sum);
        sum = TileTally();
      }
      slot = next;
      const uint32_t length = __popc(lowest_segment(tile_.word, starts));
      const uint32_t left = tile_.at.column * kWordBits + lowest_bit(starts);
      sum.area_and_sum_y += length + (length * tile_.at.row << TileTally::kAreaBits);
      sum.sum_x += (2 * left + length - 1) * length / 2;
      sum.rows = 1U << tile_.at.row;
      sum.left = min(sum.left, left);
      sum.right = left + length;
    }
#if __CUDA_ARCH__ >= 800
    // The lowest slot is the likeliest to be shared: large pieces are open, and those come first.
    const auto common = static_cast<int>(__reduce_min_sync(~0U, static_cast<uint32_t>(slot)));
    const bool shares = slot == common;
    const TileTally own = shares ? sum : TileTally();
    const TileTally all{__reduce_add_sync(~0U, own.area_and_sum_y),
                        __reduce_add_sync(~0U, own.sum_x), __reduce_or_sync(~0U, own.rows),
                        __reduce_min_sync(~0U, own.left), __reduce_max_sync(~0U, own.right)};
    const bool leads = lowest_bit(__ballot_sync(~0U, shares)) == static_cast<int>(threadIdx.x % 32);
    if (shares && !leads) return;
    if (leads) sum = all;
#endif
    if (slot >= 0) add(slot, sum);
  }

  __device__ void add(int slot, const TileTally& part) const {
    TileTally& tally = tallies_[slot];
    atomicAdd(&tally.area_and_sum_y, part.area_and_sum_y);
    if (table_.centroid != nullptr) atomicAdd(&tally.sum_x, part.sum_x);
    if (table_.bbox == nullptr) return;
    atomicOr(&tally.rows, part.rows);
    atomicMin(&tally.left, part.left);
    atomicMax(&tally.right, part.right);
  }

  __device__ void report(int piece, const TileTally& local) const {
    const int64_t row = tile_.shared.values[piece] - 1;
    if (row < 0 || row >= table_.rows) return;
    const int32_t top = tile_.at.tile_y * kTileRows;
    const int32_t left = tile_.at.tile_x * kTileWidth;
    Tally tally;
    tally.area = static_cast<int32_t>(local.area_and_sum_y % (1U << TileTally::kAreaBits));
    tally.top = top + lowest_bit(local.rows);
    tally.bottom = top + kTileRows - __clz(static_cast<int>(local.rows));
    tally.left = left + static_cast<int32_t>(local.left);
    tally.right = left + static_cast<int32_t>(local.right);
    tally.sum_y = int64_t{top} * tally.area + (local.area_and_sum_y >> TileTally::kAreaBits);
    tally.sum_x = int64_t{left} * tally.area + local.sum_x;

    Table columns = table_;
    columns.first = nullptr;  // Written already.
    if (piece >= tile_.counts.open) {
      tally.store_final(columns, row);
      return;
    }
    if (columns.area != nullptr) atomicAdd(columns.area + row, tally.area);
    if (columns.bbox != nullptr) {
      int32_t* box = columns.bbox + 4 * row;
      atomicMin(box, tally.top);
      atomicMin(box + 1, tally.left);
      atomicMax(box + 2, tally.bottom);
      atomicMax(box + 3, tally.right);
    }
    if (columns.centroid != nullptr) {
      auto* sums = reinterpret_cast<Link*>(columns.centroid + 2 * row);
      atomicAdd(sums, static_cast<Link>(tally.sum_y));
      atomicAdd(sums + 1, static_cast<Link>(tally.sum_x));
    }
  }

  const LabelledTile& tile_;
  TileTally* tallies_;
  const Table table_;
};

extern "C" __global__ void __launch_bounds__(kTileThreads)
    paint_tiles(const __grid_constant__ Plan plan) {
  __shared__ LabelledTile::Shared shared;
  const LabelledTile tile(plan, shared);
  tile.set_values(plan.rules.compact);
  tile.paint();
}

extern "C" __global__ void __launch_bounds__(kTileThreads)
    paint_and_measure_tiles(const __grid_constant__ Plan plan) {
  __shared__ LabelledTile::Shared shared;
  __shared__ uint32_t tallies[TileMeter::kBatch * sizeof(TileTally) / sizeof(uint32_t)];
  const LabelledTile tile(plan, shared);
  if (plan.labels != nullptr && !plan.rules.compact) {
    tile.set_values(false);
    tile.paint();
    __syncthreads();
  }
  tile.set_values(true);
  // Painting first lets its stores drain while the block measures.
  if (plan.labels != nullptr && plan.rules.compact) tile.paint();
  TileMeter(tile, reinterpret_cast<TileTally*>(tallies)).run();
}

}  // namespace foveal::cuda
