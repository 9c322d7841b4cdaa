// The sizes and memory that the watershed's kernels share.
#pragma once

#include "runtime/ops/watershed/flood.h"

namespace foveal::cuda {

constexpr int kFloodTile = 32;          // A block's tile is this wide and high.
constexpr int kFloodThreads = 256;      // Of a tile's block.
constexpr int kTogetherThreads = 1024;  // Of the one block per multiprocessor that runs the rounds.
constexpr int kMostRounds = 36;         // Each at least halves the regions that are not settled.

// The lengths of the lists. They start at zero, and each round has its own.
struct FloodCounts {
  int32_t entries;
  int32_t rims[kMostRounds], offered[kMostRounds];
  int32_t unfinished[2];  // For each of the two kernels, the last jump that left a path too long.
};

struct FloodPlan {
  FloodJob job;
  int32_t tiles_x;
  // The pixels that may still offer an edge, for even and for odd rounds. At first the second list
  // holds the entries: where a descent comes into a tile.
  int32_t* rims[2];
  int32_t* offered;  // The roots of the regions that have an edge.
  FloodCounts* counts;
};

}  // namespace foveal::cuda
