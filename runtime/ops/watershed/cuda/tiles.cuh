// The watershed's passes over all pixels. A block takes a tile of the batch's rows, and a thread a
// few pixels of one column, its turns.
#pragma once

#include "runtime/ops/watershed/cuda/lists.cuh"

namespace foveal::cuda {

constexpr int kTilePixels = kFloodTile * kFloodTile;
constexpr int kTurns = kTilePixels / kFloodThreads;
// A frame is a tile with the pixels around it, in one slice.
constexpr int kFrameSide = kFloodTile + 2, kFramePixels = kFrameSide * kFrameSide;
constexpr int kFrameLoads = (kFramePixels - 1) / kFloodThreads + 1;

class FloodTile {
 public:
  __device__ explicit FloodTile(const FloodPlan& plan)
      : job_(plan.job),
        rows_(plan.job.images * plan.job.size.rows()),
        left_(static_cast<int>(blockIdx.x) % plan.tiles_x * kFloodTile),
        top_(static_cast<int>(blockIdx.x) / plan.tiles_x * kFloodTile) {}

  __device__ static int column() { return static_cast<int>(threadIdx.x % kFloodTile); }
  __device__ static int line(int turn) {
    return static_cast<int>(threadIdx.x / kFloodTile) * kTurns + turn;
  }
  __device__ static int in_frame(int turn) { return (line(turn) + 1) * kFrameSide + column() + 1; }

  // -1 past the edge.
  __device__ int32_t pixel(int turn) const { return pixel_at(top_ + line(turn), left_ + column()); }

  // For the whole block, and for the own slice first. load(pixels, with -1 for none) puts the
  // thread's share of a frame into shared memory, entry i at `i * kFloodThreads + threadIdx.x`.
  // takes(turn, is the own slice) says whether to call visit(turn, neighbour in the frame, step),
  // where steps count from 0 to 26 in raster order.
  //
  // What `takes` keeps from the own slice needs a value before the call. Without one, ptxas 13.0
  // gives it the register of the next slice's load from the same address.
  template <typename Load, typename Takes, typename Visit>
  __device__ void for_each_neighbour(Load load, Takes takes, Visit visit) const {
    const Size& size = job_.size;
    const Place first = Place::of_row(size, top_ + line(0));
#pragma unroll 1
    for (int slice = 0; slice < (size.depth > 1 ? 3 : 1); ++slice) {
      const int dz = (slice + 1) % 3 - 1;
      int32_t pixels[kFrameLoads];
#pragma unroll
      for (int i = 0; i < kFrameLoads; ++i) {
        const int entry = i * kFloodThreads + static_cast<int>(threadIdx.x);
        const int row = top_ + dz * size.height + entry / kFrameSide - 1;
        pixels[i] = entry < kFramePixels ? pixel_at(row, left_ + entry % kFrameSide - 1) : -1;
      }
      if (slice > 0) __syncthreads();
      load(pixels);
      __syncthreads();
      int y = first.y, z = first.z;
#pragma unroll
      for (int turn = 0; turn < kTurns; ++turn) {
        if (takes(turn, slice == 0) && z + dz >= 0 && z + dz < size.depth) {
#pragma unroll
          for (int i = 0; i < 9; ++i) {
            const int dy = i / 3 - 1, dx = i % 3 - 1;
            if (job_.joins(dz, dy, dx) && y + dy >= 0 && y + dy < size.height)
              visit(turn, in_frame(turn) + dy * kFrameSide + dx, 9 * (dz + 1) + i);
          }
        }
        if (++y < size.height) continue;
        y = 0;
        z = z + 1 < size.depth ? z + 1 : 0;
      }
    }
  }

 private:
  __device__ int32_t pixel_at(int row, int x) const {
    const bool exists = static_cast<uint32_t>(row) < rows_ &&
                        static_cast<uint32_t>(x) < static_cast<uint32_t>(job_.size.width);
    return exists ? row * job_.size.width + x : -1;
  }

  const FloodJob& job_;
  uint32_t rows_;
  int32_t left_, top_;
};

// For each pixel of a tile: a later one on its way down, or the complement of its final link.
class Descents {
 public:
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a thread's own pixels lie in its tile.
  __device__ void set(int turn, int32_t step) { steps_[slot(turn, 0, 0)] = step; }
  // -1 in another tile.
  __device__ static int slot(int turn, int dy, int dx) {
    const uint32_t y = FloodTile::line(turn) + dy, x = FloodTile::column() + dx;
    return x < kFloodTile && y < kFloodTile ? static_cast<int>(y * kFloodTile + x) : -1;
  }

  // Each thread's steps shorten the others' ways too.
  __device__ int32_t follow(int turn) {
    const volatile int32_t* steps = steps_;
    int32_t step = steps[slot(turn, 0, 0)];
    while (step >= 0) atomicExch(&steps_[slot(turn, 0, 0)], step = steps[step]);
    return ~step;
  }

 private:
  int32_t steps_[kTilePixels];
};

// Links each pixel to where its descent ends, or else to where that enters another tile.
template <typename Height>
__device__ void descend(const FloodPlan& plan) {
  __shared__ Height heights[kFrameLoads * kFloodThreads];
  __shared__ bool inside[kFrameLoads * kFloodThreads];
  __shared__ Descents descents;
  __shared__ Pending<kTilePixels> entries;
  const Flood<Height> flood(plan.job);
  const FloodTile tile(plan);
  entries.start();

  struct {
    bool is_inside;
    int step;  // To the lowest neighbour; -1 while there is none.
    Height own, lowest;
  } turns[kTurns] = {};
  tile.for_each_neighbour(
      [&](const int32_t (&pixels)[kFrameLoads]) {
#pragma unroll
        for (int i = 0; i < kFrameLoads; ++i) {
          heights[i * kFloodThreads + threadIdx.x] = flood.height(max(pixels[i], 0));
          inside[i * kFloodThreads + threadIdx.x] =
              (pixels[i] >= 0) & flood.is_inside(max(pixels[i], 0));
        }
      },
      [&](int turn, bool is_first) {
        if (is_first)
          turns[turn] = {inside[FloodTile::in_frame(turn)], -1, heights[FloodTile::in_frame(turn)],
                         0};
        return turns[turn].is_inside;
      },
      [&](int turn, int other, int step) {
        auto& at = turns[turn];
        const bool is_lower = (at.step < 0) | (heights[other] < at.lowest) |
                              ((heights[other] == at.lowest) & (step < at.step));
        if (inside[other] & is_lower) at = {true, step, at.own, heights[other]};
      });

#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    const auto [is_inside, step, own, lowest] = turns[turn];
    descents.set(turn, ~0);
    if (!is_inside) continue;
    const int dz = step / 9 - 1, dy = step / 3 % 3 - 1, dx = step % 3 - 1;
    const int32_t pixel = tile.pixel(turn);
    const int32_t other = pixel + (dz * plan.job.size.height + dy) * plan.job.size.width + dx;
    const int32_t next = flood.descend(pixel, own, step < 0 ? -1 : other, lowest);
    const int slot = next != pixel && dz == 0 ? Descents::slot(turn, dy, dx) : -1;
    if (next != pixel && slot < 0) entries.push(next);
    descents.set(turn, slot >= 0 ? slot : ~(next + 1));
  }
  entries.flush(plan.rims[1], plan.counts->entries);
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    if (tile.pixel(turn) >= 0) plan.job.links[tile.pixel(turn)] = descents.follow(turn);
  }
}

// Points each pixel at its root, and lists those of unsettled regions that touch another.
template <typename Height>
__device__ void find_rims(const FloodPlan& plan) {
  __shared__ int32_t roots[kFrameLoads * kFloodThreads];
  __shared__ Pending<kTilePixels> rim;
  const Flood<Height> flood(plan.job);
  const FloodTile tile(plan);
  rim.start();

  int32_t own[kTurns] = {};
  bool touches[kTurns] = {};
  tile.for_each_neighbour(
      [&](int32_t (&pixels)[kFrameLoads]) {
        flood.climb(pixels, -1);
#pragma unroll
        for (int i = 0; i < kFrameLoads; ++i) roots[i * kFloodThreads + threadIdx.x] = pixels[i];
      },
      [&](int turn, bool is_first) {
        if (is_first) own[turn] = roots[FloodTile::in_frame(turn)];
        return own[turn] >= 0;
      },
      [&](int turn, int other, int /*step*/) {
        touches[turn] |= (roots[other] >= 0) & (roots[other] != own[turn]);
      });

#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn)
    touches[turn] = touches[turn] && !flood.is_settled(own[turn]);
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    if (own[turn] >= 0) flood.write(tile.pixel(turn), own[turn]);
    if (touches[turn]) rim.push(tile.pixel(turn));
  }
  rim.flush(plan.rims[0], plan.counts->rims[0]);
}

template <typename Height>
__device__ void finish(const FloodPlan& plan) {
  const Flood<Height> flood(plan.job);
  const FloodTile tile(plan);
  int32_t roots[kTurns];
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) roots[turn] = tile.pixel(turn);
  flood.climb(roots, -1);
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    if (tile.pixel(turn) >= 0) flood.finish(tile.pixel(turn), roots[turn]);
  }
}

}  // namespace foveal::cuda
