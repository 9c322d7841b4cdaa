// What the stages of the families "sliced" and "bracketed" hand to their kernels.
// docs/families.md has the methods.
#pragma once

#include <cmath>
#include <cstdint>

#include "generators/quantile/constants.h"
#include "runtime/cuda/any_device.h"

namespace foveal::cuda {

// Strides are in elements.
struct QuantileJob {
  const void* rows;
  int32_t length, row_count, batches;
  int32_t element_stride, row_stride, batch_stride;
  float* output;
  int32_t output_batch_stride, output_share_stride;
  double q[kMostShares];
  int32_t shares, method, nan_policy, offset;
};

constexpr int kSliceElements = 32;  // A slice is a thread's word for each bit of so many elements.
constexpr int kTeamsBlockThreads = 128;

// The most threads of a block that takes one row, if each holds so many slices.
FOVEAL_ANY_DEVICE constexpr int most_row_threads(int slices) { return slices == 2 ? 640 : 512; }

struct SlicedPlan : QuantileJob {
  int32_t team;  // The threads that share a row.
};

constexpr int kSiftThreads = 256, kSiftElements = 32 * kSiftThreads;
constexpr int kNarrowThreads = 512;
constexpr int kDigitBits = 11, kDigitBins = 1 << kDigitBits;
constexpr int kMostRounds = (32 + kDigitBits - 1) / kDigitBits;
constexpr int kMostSampleThreads = 128;

// How far a bracket reaches to either side of a quantile, in ranks of a sample. About one in 2000
// misses, which only costs time.
FOVEAL_ANY_DEVICE inline float bracket_margin(float samples, float q) {
  return 3.5F * sqrtf(samples * q * (1 - q)) + 3;
}

// Where a quantile's two neighbours lie: each has its rank among 2^bits keys from its first.
struct Spans {
  int32_t bits;
  int32_t first[2], rank[2];
};

// For one quantile of one row. The keys strictly inside its bracket are listed.
struct alignas(128) Search {
  int32_t low, high;
  Wide under_and_listed;  // Two counts, for one atomic.
  int32_t at_low, at_high, nans;
  uint32_t pieces_done;
  Spans spans;
};

struct BracketedPlan : QuantileJob {
  Search* searches;  // [share][row of all batches]
  int32_t* lists;    // [search][capacity]
  int32_t* bins;     // [search][neighbour][bin], if several blocks take a search.
  int32_t capacity, round;
};

}  // namespace foveal::cuda
