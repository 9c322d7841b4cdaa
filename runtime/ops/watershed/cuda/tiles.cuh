// The watershed's passes over all pixels. A block takes a tile of the batch's rows.
#pragma once

#include "runtime/ops/watershed/cuda/lists.cuh"

namespace foveal::cuda {

constexpr int kTilePixels = kFloodTile * kFloodTile;
constexpr int kTurns = kTilePixels / kFloodThreads;

class FloodTile {
 public:
  __device__ explicit FloodTile(const FloodPlan& plan)
      : width_(plan.job.size.width),
        rows_(plan.job.images * plan.job.size.rows()),
        left_(static_cast<int>(blockIdx.x) % plan.tiles_x * kFloodTile),
        top_(static_cast<int>(blockIdx.x) / plan.tiles_x * kFloodTile) {}

  // A slot is a pixel's place in the tile. This is the thread's own in a turn.
  __device__ static int slot(int turn) { return turn * kFloodThreads + static_cast<int>(threadIdx.x); }

  // -1 past the edge.
  __device__ int32_t pixel_at(int slot) const {
    const int x = slot % kFloodTile, y = slot / kFloodTile;
    return x < width_ - left_ && y < rows_ - top_ ? (top_ + y) * width_ + left_ + x : -1;
  }
  // -1 in another tile.
  __device__ int slot_of(int32_t pixel) const {
    const uint32_t row = static_cast<uint32_t>(pixel) / width_;
    const uint32_t x = pixel - row * width_ - left_, y = row - top_;
    return x < kFloodTile && y < kFloodTile ? static_cast<int>(y * kFloodTile + x) : -1;
  }

 private:
  int32_t width_, rows_, left_, top_;
};

// Links each pixel to where its descent ends, or else to where that enters another tile.
template <typename Height>
__device__ void descend(const FloodPlan& plan) {
  __shared__ int32_t steps[kTilePixels];  // A later slot on the way, or the complement of that link.
  __shared__ Pending<kTilePixels> entries;
  const Flood<Height> flood(plan.job);
  const FloodTile tile(plan);
  entries.start();
  __syncthreads();
  for (int turn = 0; turn < kTurns; ++turn) {
    const int32_t pixel = tile.pixel_at(FloodTile::slot(turn));
    const int32_t next = pixel < 0 ? -1 : flood.descend(flood.place_of(pixel));
    const bool moves = next >= 0 && next != pixel;
    const int slot = moves ? tile.slot_of(next) : -1;
    if (moves && slot < 0) entries.push(next);
    steps[FloodTile::slot(turn)] = slot >= 0 ? slot : ~(next + 1);
  }
  entries.flush(plan.rims[1], plan.counts->entries);
  // Each thread's steps shorten the others' ways too.
  for (int turn = 0; turn < kTurns; ++turn) {
    const int own = FloodTile::slot(turn);
    int32_t step = atomicOr(&steps[own], 0);
    while (step >= 0) {
      step = atomicOr(&steps[step], 0);
      atomicExch(&steps[own], step);
    }
    if (const int32_t pixel = tile.pixel_at(own); pixel >= 0) plan.job.links[pixel] = ~step;
  }
}

template <typename Height>
__device__ void offer_all(const FloodPlan& plan) {
  __shared__ Offers<kTilePixels> offers;
  const Flood<Height> flood(plan.job);
  const FloodTile tile(plan);
  offers.start();
  for (int turn = 0; turn < kTurns; ++turn) {
    const int32_t pixel = tile.pixel_at(FloodTile::slot(turn));
    offers.offer(flood, pixel < 0 ? typename Flood<Height>::Edge() : flood.edge_out(flood.place_of(pixel)));
  }
  offers.flush(plan, 0);
}

template <typename Height>
__device__ void finish(const FloodPlan& plan) {
  const FloodTile tile(plan);
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    if (const int32_t pixel = tile.pixel_at(FloodTile::slot(turn)); pixel >= 0) Flood<Height>(plan.job).finish(pixel);
  }
}

}  // namespace foveal::cuda
