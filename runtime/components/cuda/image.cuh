// One image's part of the plan, as the kernels address it.
#pragma once

#include "runtime/components/contacts.h"
#include "runtime/components/cuda/plan.h"

namespace foveal::cuda {

using Link = unsigned long long;  // NOLINT(google-runtime-int)

constexpr uint16_t kDropped = 0xffff;  // In place of a piece's number.

__device__ inline int lowest_bit(uint32_t bits) { return __ffs(static_cast<int>(bits)) - 1; }
__device__ inline uint32_t segment_starts(uint32_t word) { return word & ~(word << 1); }

// The pixels of the segment that starts at the lowest bit of `starts`.
__device__ inline uint32_t lowest_segment(uint32_t word, uint32_t starts) {
  return word & ~(word + (starts & -starts));
}

// The last segment to start at or before the lowest bit of `bits`; -1 if it is in an earlier word.
__device__ inline int segment_through(uint32_t word, uint32_t bits) {
  return __popc(segment_starts(word) & through_lowest(bits)) - 1;
}

// The word of a tile that a thread of a tile's block takes.
struct TileWord {
  int tile, tile_x, tile_y;
  int column, row;  // Within the tile.
  int word_x, y;    // Within the image.

  __device__ explicit TileWord(const Plan& plan)
      : tile(static_cast<int>(blockIdx.x)),
        tile_x(tile % plan.tiles_x),
        tile_y(tile / plan.tiles_x),
        column(static_cast<int>(threadIdx.x) % kTileWords),
        row(static_cast<int>(threadIdx.x) / kTileWords),
        word_x(tile_x * kTileWords + column),
        y(tile_y * kTileRows + row) {}
};

class Image {
 public:
  __device__ explicit Image(const Plan& plan) : plan_(plan), image_(blockIdx.y) {}

  __device__ bool holds(int word_x, int y) const {
    return word_x >= 0 && word_x < plan_.words_x && y < plan_.height;
  }
  __device__ uint32_t word(int word_x, int y) const {
    if (!holds(word_x, y)) return 0;
    return plan_.mask[image_ * plan_.mask_image + int64_t{y} * plan_.mask_row + word_x];
  }
  __device__ int word_index(int word_x, int y) const { return y * plan_.words_x + word_x; }

  // Segment k of the word is at [k * segment_stride()].
  __device__ uint16_t* pieces_of_word(int tile, int column, int row) const {
    const int64_t tile_index = image_ * plan_.tiles + tile;
    return plan_.piece_of_segment + tile_index * plan_.most_segments * segment_stride() +
           row * plan_.tile_words + column;
  }
  __device__ int segment_stride() const { return plan_.tile_words * plan_.tile_rows; }

  __device__ TileCounts& counts(int tile) const {
    return plan_.tile_counts[image_ * plan_.tiles + tile];
  }
  __device__ Node* nodes() const { return plan_.nodes + image_ * plan_.tiles * plan_.most_open; }
  __device__ uint32_t* roots() const { return plan_.roots + image_ * plan_.chunks * kChunkWords; }
  __device__ uint16_t* roots_before() const {
    return plan_.roots_before + image_ * plan_.chunks * kChunkWords;
  }
  __device__ int32_t* chunk_before() const { return plan_.chunk_before + image_ * plan_.chunks; }

  // How many components start in earlier words.
  __device__ int32_t numbered_before(int word) const {
    return chunk_before()[word / kChunkWords] + roots_before()[word];
  }

  // Calls visit(node's index) for each node of the tile that this warp takes.
  template <typename Visit>
  __device__ void for_each_node(Visit visit) const {
    const auto tile = static_cast<int>(blockIdx.x * kTilesPerBlock + threadIdx.x / 32);
    if (tile >= plan_.tiles) return;
    const int open = counts(tile).open;
    for (int piece = static_cast<int>(threadIdx.x % 32); piece < open; piece += 32) {
      visit(static_cast<uint32_t>(tile * plan_.most_open + piece));
    }
  }

 private:
  const Plan& plan_;
  const int64_t image_;
};

}  // namespace foveal::cuda
