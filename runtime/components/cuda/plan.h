// The sizes and memory that the labelling kernels share. docs/architecture.md has the method.
//
// A *segment* is a run of foreground within one 32-pixel word of mask. A *piece* is a component of
// one tile. A piece is *open* if it touches another tile, and then has a *node* in a small forest.
#pragma once

#include <cstdint>

#include "runtime/components/job.h"

namespace foveal::cuda {

constexpr int kWordBits = 32;
constexpr int kTileWords = 8;  // Across.
constexpr int kTileRows = 32;
constexpr int kTileWidth = kTileWords * kWordBits;
constexpr int kTileThreads = kTileWords * kTileRows;  // One per word.
constexpr int kMostSegments = kWordBits / 2;          // In a word.
constexpr int kMostPieces = kTileThreads * kMostSegments;
constexpr int kChunkWords = 1024;  // Words whose roots one block counts.
constexpr int kBlockThreads = 256;
constexpr int kTilesPerBlock = kBlockThreads / 32;  // Where a warp takes a tile's nodes.
constexpr int kChooseThreads = 1024;
constexpr int kMostChosen = 4096;

struct alignas(16) Node {
  // The parent's first pixel in the high half and its node in the low, so that the smaller of two
  // links is the earlier piece. A root links to itself.
  unsigned long long link;  // NOLINT(google-runtime-int): the type of CUDA's 64-bit atomics.
  // Until numbering: the area, with kOnBorder. Then the component's number, or 0 if it is dropped.
  uint32_t value;
  int32_t first;  // Once numbered: the component's first pixel.
};

constexpr uint32_t kOnBorder = 0x80000000U;

struct TileCounts {
  uint16_t open, pieces;  // Open pieces have the lowest numbers.
};

// Pointers are to the first image of the batch; blockIdx.y is the image.
struct Plan {
  int32_t height, width;
  Rules rules;
  int32_t words_x, tiles_x, tiles_y, tiles, chunks;
  // Smaller than the constants for a small image, so that scratch follows its size.
  int32_t tile_words, tile_rows, most_segments, most_open;

  const uint32_t* mask;
  int32_t mask_row, mask_image;  // In words.

  uint16_t* piece_of_segment;  // [image][tile][segment of its word][word of the tile]
  TileCounts* tile_counts;     // [image][tile]
  Node* nodes;                 // [image][tile][open piece]
  uint32_t* roots;             // [image][word]: the first pixels of the components that stay.
  uint16_t* roots_before;      // [image][word]: within the word's chunk.
  int32_t* chunk_before;       // [image][chunk]
  uint32_t* chunks_done;       // [image]

  int32_t* count;
  int32_t* labels;
  Table working;  // Where statistics are gathered; may be `table` itself.
  Table table, chosen;
  int32_t* chosen_labels;
};

}  // namespace foveal::cuda
