// The sizes and memory that the labelling kernels share. docs/labelling.md has the method.
//
// A *run* ends at its tile's edge. It belongs to the 32-pixel word of mask in which it starts, and
// its *place* is its number there. A *piece* is a component of one tile, and its first run is its
// *root*. A piece is *open* if it may go on in another tile; only then does its root have a *link*,
// in a forest over the image.
#pragma once

#include <cstdint>

#include "runtime/ops/label/exact_shade.h"
#include "runtime/ops/label/shade.h"

namespace foveal::cuda {

constexpr int kWordBits = 32;
constexpr int kTileWords = 8;  // Across.
constexpr int kTileRows = 32;
constexpr int kTileWidth = kTileWords * kWordBits;
constexpr int kBlockThreads = kTileWords * kTileRows;  // In a tile's block, one per word.
constexpr int kScannedWords = 4, kCountedWords = 8;    // By a thread that looks for roots.
constexpr int kChunkWords = kCountedWords * kBlockThreads;
constexpr int kSeamBlocks = 6;  // That a multiprocessor holds.
constexpr int kChooseThreads = 1024;
constexpr int kRankDigitBits = 8;  // A bin per thread.

// A GPU has no instruction for a quotient.
struct Divisor {
  int32_t value = 1;
  uint32_t shift = 0, factor = 1;

  Divisor() = default;
  explicit Divisor(int32_t divisor) : value(divisor) {
    while (int64_t{1} << shift < value) ++shift;
    factor = static_cast<uint32_t>((((uint64_t{1} << shift) - value) << 32) / value + 1);
  }

  // Of a number that is not negative.
  FOVEAL_ANY_DEVICE int32_t quotient(uint32_t number) const {
    return static_cast<int32_t>((static_cast<uint32_t>(uint64_t{number} * factor >> 32) + number) >>
                                shift);
  }
};

// The search for the least key among the largest components of one value.
struct Ranking {
  Wide prefix;
  int32_t above;  // Keys known to be larger than any with the prefix.
  int32_t bins[1 << kRankDigitBits];
};

// The same for a value wider than a byte: an entry of a hash table.
struct Bar {
  Wide least;
  int32_t owner;  // 0, or 1 + the first pixel of a component of that value.
  int32_t passing;
};

// An image of uint8, uint16 or float32, whose mask the stage packs itself.
struct Cut {
  Source image;
  float above, below;       // The foreground lies outside these. Only floats can lie below.
  const float* thresholds;  // If any, each image's `above`.
  int32_t threshold_stride;
  bool inverts;
  bool is_aligned;  // Rows are whole vectors of 16 bytes.
};

// Pointers are to the first image of the batch; blockIdx.y is the image.
struct Plan {
  ComponentJob job;
  Divisor words_x, tiles_x, tiles_y, height;
  Divisor row_links;  // The most runs in a row.
  int32_t words, padded_words, tiles, chunks;
  int32_t tile_runs;  // The most in a tile, so that scratch follows the size of a small image.
  bool all_open;

  Cut cut;
  uint32_t* mask;
  int32_t mask_row, mask_image;  // In words.

  uint16_t* runs_through;  // [image][word]: how many of its tile's runs start in it or before it.
  // [image][tile][run]: the id of its root, which is the word within the tile, and then the place.
  uint16_t* roots_of_runs;
  // [image][row][word][place], which is raster order: an earlier run of the same component, or at
  // its first one the complement of its area, once that is weighed.
  int32_t* links;
  // [image][word], with a bit per place. The first has the roots of pieces at first, and in the end
  // those of the components that stay. Without values a word has 16 places, and the upper half of
  // the first stands in for the second.
  uint32_t *staying, *open;
  uint16_t* roots_before;  // [image][word]: within the word's chunk.
  int32_t* chunk_before;   // [image][chunk]
  uint32_t* chunks_done;   // [image]
  Ranking* rankings;       // [image][value]
  Shade* shades;           // [image][row of the table]

  int32_t* count;
  Table working;  // Where statistics are gathered; may be the job's table itself.
  int32_t link_bits, rank_shift;

  ExactShade* exact_shades;  // [image][row of the table]
  int32_t* last_pass;        // [image]: that its sums are known to need.
  int32_t pass;

  Bar* bars;  // [image][bar_count]
  uint64_t bar_count;

  // Up to so many rows, it is quicker to ready them all than to find the shared ones.
  FOVEAL_ANY_DEVICE int32_t few_rows() const { return words / 2; }
};

}  // namespace foveal::cuda
