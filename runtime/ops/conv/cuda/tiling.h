// Cuts a convolution into the work of blocks, for the stage on tensor cores.
#pragma once

#include "runtime/ops/conv/cuda/job.h"

namespace foveal::cuda {

struct Gpu {
  int multiprocessors, shared_bytes;
  bool has_wgmma;
};

struct BlockShape {
  int teams, bands, channels;

  int pixels() const { return teams * bands * kTeamPixels; }
  // The others load.
  int threads() const { return teams == 1 ? 2 * kTeamThreads : kMostThreads; }
};

// All that tiling needs, besides what is in the job.
struct Problem {
  const TensorRequest& request;
  int64_t images;
  int element_bytes;
  bool in_two;  // Whether a float32 is taken as two TF32 values.
};

struct Tiling {
  BlockShape block;
  int shared_bytes;
};

// `job` has its tensors, with their extents and strides, and its groups. This fills in the rest.
Tiling tile(const Problem& problem, const Gpu& gpu, TensorJob& job);

}  // namespace foveal::cuda
