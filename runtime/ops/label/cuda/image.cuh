// One image's part of the plan, as the kernels address it. kValues: only equal values join.
#pragma once

#include "runtime/ops/label/contacts.h"
#include "runtime/ops/label/cuda/plan.h"
#include "runtime/ops/label/unite.h"

// Defines the kernels NAME_binary and NAME_values from the function template NAME.
#define FOVEAL_KERNELS(name)                                    \
  extern "C" __global__ void __launch_bounds__(kBlockThreads)   \
      name##_binary(const __grid_constant__ Plan plan) {        \
    name<false>(plan); /* NOLINT(bugprone-macro-parentheses) */ \
  }                                                             \
  extern "C" __global__ void __launch_bounds__(kBlockThreads)   \
      name##_values(const __grid_constant__ Plan plan) {        \
    name<true>(plan); /* NOLINT(bugprone-macro-parentheses) */  \
  }

namespace foveal::cuda {

template <bool kValues>
constexpr int kPlaces = kValues ? kWordBits : kWordBits / 2;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int global_index() {
  return static_cast<int>(blockIdx.x * kBlockThreads + threadIdx.x);
}

template <typename Visit>
__device__ void for_each_bit(uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(lowest_bit(bits));
}

struct Word {
  uint32_t set = 0, breaks = 0;

  __device__ Pixels<uint32_t> after(const Word& left) const { return {set, left.set, breaks}; }
  __device__ uint32_t starts() const { return after({}).starts; }  // Of segments.
  __device__ int last_place() const { return __popc(starts()) - 1; }
  // The last segment to start in `bits`; -1 if none does.
  __device__ int place_in(uint32_t bits) const { return __popc(starts() & bits) - 1; }

  // visit(place, its pixels)
  template <typename Visit>
  __device__ void for_each_segment(Visit visit) const {
    const uint32_t continuing = set & ~starts();
    int place = 0;
    for (uint32_t bits = starts(); bits != 0; bits &= bits - 1) {
      const uint32_t start = bits & -bits;
      visit(place++, start | (continuing & ~(continuing + (start << 1))));
    }
  }
};

// A word's position within its tile.
struct TileWord {
  int tile, column, line;
};

// The word of a tile that a thread of a tile's block takes.
struct OwnWord : TileWord {
  int tile_x, tile_y, z = 0;
  int word_x, y, row;

  __device__ explicit OwnWord(const Plan& plan)
      : TileWord{static_cast<int>(blockIdx.x), thread_index() % kTileWords,
                 thread_index() / kTileWords},
        tile_x(tile % plan.tiles_x),
        tile_y(tile / plan.tiles_x) {
    if (plan.job.size.depth > 1) {
      z = tile_y / plan.tiles_y;
      tile_y -= z * plan.tiles_y;
    }
    word_x = tile_x * kTileWords + column;
    y = tile_y * kTileRows + line;
    row = z * plan.job.size.height + y;
  }

  __device__ bool inside(const Plan& plan) const {
    return word_x < plan.words_x && y < plan.job.size.height;
  }
};

// A segment, by its word's position in the image.
struct Segment {
  int row, word_x, place;
};

template <bool kValues>
class Image {
 public:
  __device__ explicit Image(const Plan& plan) : plan_(plan), image_(blockIdx.y) {}

  __device__ Word word(int word_x, int row) const {
    if (word_x < 0) return {};
    const uint32_t* at =
        plan_.mask + image_ * plan_.mask_image + (kValues ? 2 : 1) * row * plan_.mask_row + word_x;
    return {at[0], kValues ? at[plan_.mask_row] : 0};
  }
  __device__ uint64_t value(int row, int x) const {
    return plan_.job.values.of_image(image_).at(row, x);
  }
  // Of two foreground pixels.
  __device__ bool same(int row, int x, int other_row, int other_x) const {
    return !kValues || value(row, x) == value(other_row, other_x);
  }

  __device__ uint16_t& root_of(const TileWord& at, int place) const {
    const int64_t tile = image_ * plan_.tiles + at.tile;
    return (
        plan_.root_of_segment +
        tile * plan_.most_places * plan_.tile_words *
            plan_.tile_rows)[(place * plan_.tile_rows + at.line) * plan_.tile_words + at.column];
  }

  __device__ int32_t* links() const {
    return plan_.links + image_ * plan_.job.size.rows() * plan_.row_links;
  }
  __device__ int32_t link_of(const Segment& at) const {
    return at.row * plan_.row_links + at.word_x * kPlaces<kValues> + at.place;
  }
  // Of the segment with this id in the tile whose first word is at `row` and `word_x`.
  __device__ int32_t link_in_tile(int row, int word_x, int id) const {
    const int owner = id / kPlaces<kValues>;
    return link_of({row + owner / kTileWords, word_x + owner % kTileWords, id % kPlaces<kValues>});
  }
  __device__ Segment segment_of(int32_t link) const {
    const int in_row = link % plan_.row_links;
    return {link / plan_.row_links, in_row / kPlaces<kValues>, in_row % kPlaces<kValues>};
  }
  __device__ int first_x(const Segment& at) const {
    return at.word_x * kWordBits +
           static_cast<int>(__fns(word(at.word_x, at.row).starts(), 0, at.place + 1));
  }

  __device__ int word_index(int row, int word_x) const { return row * plan_.words_x + word_x; }
  __device__ Roots* roots() const { return plan_.roots + image_ * plan_.words; }
  __device__ uint32_t& staying(const Segment& at) const {
    return roots()[word_index(at.row, at.word_x)].staying;
  }
  __device__ bool stays(const Segment& at) const { return (staying(at) >> at.place & 1) != 0; }
  __device__ void drop(const Segment& at) const { atomicAnd(&staying(at), ~(1U << at.place)); }

  __device__ uint16_t* roots_before() const { return plan_.roots_before + image_ * plan_.words; }
  __device__ int32_t* chunk_before() const { return plan_.chunk_before + image_ * plan_.chunks; }
  // How many components start in earlier words.
  __device__ int32_t numbered_before(int word) const {
    return chunk_before()[word / kChunkWords] + roots_before()[word];
  }
  // Of the component that starts there; 0 if none does, or it is dropped.
  __device__ int32_t number_of(const Segment& at) const {
    const uint32_t through = staying(at) << (kWordBits - 1 - at.place);
    const int32_t number = numbered_before(word_index(at.row, at.word_x)) + __popc(through);
    return through >> (kWordBits - 1) != 0 ? number : 0;
  }

  // The component's first segment. Every link on the way is moved to its grandparent, which is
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
    if (const int32_t hung = foveal::unite(*this, a, b); hung >= 0) drop(segment_of(hung));
  }

  // Calls visit(segment) for the open roots that stay, in the word that this thread takes.
  template <typename Visit>
  __device__ void for_each_open_root(Visit visit) const {
    const int index = global_index();
    if (index >= plan_.words) return;
    const Roots own = roots()[index];
    for_each_bit(own.staying & own.open, [&](int place) {
      visit(Segment{index / plan_.words_x, index % plan_.words_x, place});
    });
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
  const Plan& plan_;
  const int64_t image_;
};

}  // namespace foveal::cuda
