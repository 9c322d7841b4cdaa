// One image's part of the plan, as the kernels address it. kValues: only equal values join.
#pragma once

#include "runtime/cuda/kernel.cuh"
#include "runtime/ops/label/contacts.h"
#include "runtime/ops/label/cuda/plan.h"
#include "runtime/ops/label/unite.h"

// Defines the kernels NAME_binary and NAME_values from the function template NAME.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define FOVEAL_KERNELS(name)                                                     \
  FOVEAL_KERNEL(name##_binary, Plan, plan, kBlockThreads) { name<false>(plan); } \
  FOVEAL_KERNEL(name##_values, Plan, plan, kBlockThreads) { name<true>(plan); }
// The same, where a multiprocessor must have registers for so many blocks of the first.
#define FOVEAL_DENSE_KERNELS(name, blocks)                                               \
  FOVEAL_KERNEL(name##_binary, Plan, plan, kBlockThreads, blocks) { name<false>(plan); } \
  FOVEAL_KERNEL(name##_values, Plan, plan, kBlockThreads) { name<true>(plan); }
// NOLINTEND(bugprone-macro-parentheses)

namespace foveal::cuda {

template <bool kValues>
constexpr int kPlaces = kValues ? kWordBits : kWordBits / 2;
template <bool kValues>
constexpr int kMostRuns = kPlaces<kValues> * kBlockThreads;

__device__ inline int global_index() {
  return static_cast<int>(blockIdx.x * kBlockThreads + threadIdx.x);
}

template <typename Visit>
__device__ void for_each_bit(uint32_t bits, Visit visit) {
#pragma unroll 1
  for (; bits != 0; bits &= bits - 1) visit(lowest_bit(bits));
}

struct Word {
  uint32_t set = 0, breaks = 0;

  __device__ Pixels<uint32_t> after(const Word& left) const { return {set, left.set, breaks}; }
};

// For a tile's block, whose whole warps must ask.
__device__ inline Pixels<uint32_t> in_tile(const Word& own) {
  const uint32_t left = __shfl_up_sync(~0U, own.set, 1);
  return own.after({threadIdx.x % kTileWords > 0 ? left : 0});
}

// A word's part of its tile's runs, which are numbered in raster order.
struct Runs {
  uint32_t set, starts;
  int before;  // How many start in earlier words.

  __device__ int through() const { return before + __popc(starts); }
  // The last to start in `bits`, or else before this word.
  __device__ int last_in(uint32_t bits) const { return before + __popc(starts & bits) - 1; }
  __device__ int start_at(int place) const {
    uint32_t rest = starts;
#pragma unroll 1
    for (; place > 0; --place) rest &= rest - 1;
    return lowest_bit(rest);
  }

  // visit(run, its pixels in this word)
  template <typename Visit>
  __device__ void for_each_segment(Visit visit) const {
    const uint32_t firsts = starts | (set & 1), continuing = set & ~firsts;
    int run = before - (continuing_in() ? 1 : 0);
#pragma unroll 1
    for (uint32_t bits = firsts; bits != 0; bits &= bits - 1) {
      const uint32_t first = bits & -bits;
      visit(run++, first | (continuing & ~(continuing + (first << 1))));
    }
  }

 private:
  __device__ bool continuing_in() const { return (set & ~starts & 1) != 0; }
};

// A bit per place.
struct Roots {
  uint32_t staying, open;
};

struct TilePlace {
  int tile, tile_x, tile_y, z;

  __device__ TilePlace(const Plan& plan, int index) : tile(index) {
    const int band = plan.tiles_x.quotient(tile);
    tile_x = tile - band * plan.tiles_x.value;
    z = plan.tiles_y.quotient(band);
    tile_y = band - z * plan.tiles_y.value;
  }
};

// The word of a tile that a thread of a tile's block takes.
struct OwnWord : TilePlace {
  int column = static_cast<int>(threadIdx.x % kTileWords);
  int line = static_cast<int>(threadIdx.x / kTileWords);
  int word_x = tile_x * kTileWords + column, y = tile_y * kTileRows + line, row;

  __device__ explicit OwnWord(const Plan& plan)
      : TilePlace(plan, static_cast<int>(blockIdx.x)), row(z * plan.job.size.height + y) {}

  __device__ bool inside(const Plan& plan) const {
    return word_x < plan.words_x.value && y < plan.job.size.height;
  }
};

// A run, by its word's position in the image.
struct Run {
  int row, word_x, place;
};

template <bool kValues>
class Image {
 public:
  __device__ explicit Image(const Plan& plan) : plan_(plan), image_(blockIdx.y) {}

  __device__ uint32_t* mask(int word_x, int row) const {
    return plan_.mask + image_ * plan_.mask_image + (kValues ? 2 : 1) * row * plan_.mask_row +
           word_x;
  }
  __device__ Word word(int word_x, int row) const {
    if (word_x < 0) return {};
    const uint32_t* at = mask(word_x, row);
    return {at[0], kValues ? at[plan_.mask_row] : 0};
  }
  __device__ uint64_t value(int row, int x) const {
    return plan_.job.values.of_image(image_).at(row, x);
  }
  // Of two foreground pixels.
  __device__ bool same(int row, int x, int other_row, int other_x) const {
    return !kValues || value(row, x) == value(other_row, other_x);
  }

  __device__ uint16_t* runs_through() const { return plan_.runs_through + first_word(); }
  __device__ int runs_in_tile(const OwnWord& at) const {
    const int last_line = min(kTileRows, plan_.job.size.height - (at.y - at.line)) - 1;
    const int last_word = min(at.word_x - at.column + kTileWords, plan_.words_x.value) - 1;
    return runs_through()[word_index(at.row - at.line + last_line, last_word)];
  }
  __device__ uint16_t* roots_of_runs(int tile) const {
    return plan_.roots_of_runs + (image_ * plan_.tiles + tile) * plan_.tile_runs;
  }

  __device__ int32_t* links() const {
    return plan_.links + image_ * plan_.job.size.rows() * plan_.row_links.value;
  }
  __device__ int32_t link_of(const Run& at) const {
    return at.row * plan_.row_links.value + at.word_x * kPlaces<kValues> + at.place;
  }
  // Of the run with this id in the tile whose first word is at `row` and `word_x`.
  __device__ int32_t link_in_tile(int row, int word_x, uint32_t id) const {
    const uint32_t owner = id / kPlaces<kValues>;
    return link_of({row + static_cast<int>(owner / kTileWords), word_x, 0}) +
           static_cast<int>(id % (kTileWords * kPlaces<kValues>));
  }
  __device__ Run run_of(int32_t link) const {
    const int row = plan_.row_links.quotient(link);
    const uint32_t in_row = link - row * plan_.row_links.value;
    return {row, static_cast<int>(in_row / kPlaces<kValues>),
            static_cast<int>(in_row % kPlaces<kValues>)};
  }
  __device__ int first_x(const Run& at) const {
    const Word left = at.word_x % kTileWords > 0 ? word(at.word_x - 1, at.row) : Word();
    return at.word_x * kWordBits +
           Runs{0, word(at.word_x, at.row).after(left).starts, 0}.start_at(at.place);
  }

  __device__ int word_index(int row, int word_x) const {
    return row * plan_.words_x.value + word_x;
  }
  __device__ uint32_t* staying() const { return plan_.staying + first_word(); }
  __device__ Roots roots(int word) const {
    const uint32_t bits = staying()[word];
    return kValues ? Roots{bits, open()[word]} : Roots{bits & 0xffff, bits >> 16};
  }
  __device__ void set_roots(int word, const Roots& roots) const {
    staying()[word] = kValues ? roots.staying : roots.staying | roots.open << 16;
    if (kValues) open()[word] = roots.open;
  }
  __device__ uint32_t& staying(const Run& at) const {
    return staying()[word_index(at.row, at.word_x)];
  }
  __device__ bool stays(const Run& at) const { return (staying(at) >> at.place & 1) != 0; }
  __device__ void drop(const Run& at) const { atomicAnd(&staying(at), ~(1U << at.place)); }

  __device__ uint16_t* roots_before() const { return plan_.roots_before + first_word(); }
  __device__ int32_t* chunk_before() const { return plan_.chunk_before + image_ * plan_.chunks; }
  // How many components start in earlier words.
  __device__ int32_t numbered_before(int word) const {
    return chunk_before()[static_cast<uint32_t>(word) / kChunkWords] + roots_before()[word];
  }
  // Of the component that starts there; 0 if none does, or it is dropped.
  __device__ int32_t number_of(const Run& at) const {
    const uint32_t through = staying(at) << (kWordBits - 1 - at.place);
    const int32_t number = numbered_before(word_index(at.row, at.word_x)) + __popc(through);
    return through >> (kWordBits - 1) != 0 ? number : 0;
  }

  // The component's first run. Every link on the way is moved to its grandparent, which is
  // safe beside other finds and unions, and halves the path for them.
  __device__ int32_t find(int32_t start) const {
    int32_t link = start;
    int steps = 0;
    for (int32_t parent = read(link); parent >= 0; ++steps) {
      const int32_t above = read(parent);
      if (above >= 0) write(link, above);
      link = parent;
      parent = above;
    }
    if (steps > 2) write(start, link);
    return link;
  }

  __device__ void unite(int32_t a, int32_t b) const {
    if (const int32_t hung = foveal::unite(*this, a, b); hung >= 0) drop(run_of(hung));
  }

  // Calls visit(run) for the open roots that stay, in the words that this thread takes.
  template <typename Visit>
  __device__ void for_each_open_root(Visit visit) const {
    const int first = global_index() * kScannedWords;
    if (global_index() >= plan_.padded_words / kScannedWords) return;
    const uint4 stay = *reinterpret_cast<const uint4*>(staying() + first);
    const uint4 are_open = plan_.open != nullptr
                               ? *reinterpret_cast<const uint4*>(open() + first)
                               : uint4{stay.x >> 16, stay.y >> 16, stay.z >> 16, stay.w >> 16};
    uint4 left{stay.x & are_open.x, stay.y & are_open.y, stay.z & are_open.z, stay.w & are_open.w};
#pragma unroll 1
    for (int index = first; (left.x | left.y | left.z | left.w) != 0; ++index) {
      const int row = plan_.words_x.quotient(index);
      for_each_bit(left.x,
                   [&](int place) { visit(Run{row, index - row * plan_.words_x.value, place}); });
      left = {left.y, left.z, left.w, 0};
    }
  }

  // The forest, as unite.h takes it. It lies past this multiprocessor's cache, since others change
  // links too.
  __device__ static bool precedes(int32_t a, int32_t b) { return a < b; }
  __device__ int32_t hang(int32_t root, int32_t parent) const {
    return atomicCAS(links() + root, ~0, parent);
  }
  __device__ int32_t read(int32_t link) const { return __ldcg(links() + link); }
  __device__ void write(int32_t link, int32_t parent) const { __stcg(links() + link, parent); }

 private:
  __device__ int64_t first_word() const { return image_ * plan_.padded_words; }
  __device__ uint32_t* open() const { return plan_.open + first_word(); }

  const Plan& plan_;
  const int64_t image_;
};

}  // namespace foveal::cuda
