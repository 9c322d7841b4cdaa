// Adds up a resolved tile's segments in shared memory, so that a component reaches global memory
// about once per tile.
#pragma once

#include "runtime/ops/label/cuda/resolved_tile.cuh"
#include "runtime/ops/label/tally.h"

namespace foveal::cuda {

// A segment is a run's part in one word. Groups segments by their resolved values, from 1 to
// `most_key`. A Measure has:
//   Part                           some segments' total; the default is of none
//   add(part, key, pixels)         adds a segment of the thread's word
//   merge(shared part, part)       atomically
//   across_warp(part)              the total of all lanes
//   report(key, part, is_whole)    is_whole: no other tile has any of the component
template <bool kValues, typename Measure>
class TileReducer {
 public:
  using Part = typename Measure::Part;

  // Open pieces of one component share a slot, found by hashing its key. Other pieces have one
  // each.
  static constexpr int kHashed = 128;
  // Only noise has more pieces in one tile. Large parts leave shared memory room for fewer.
  static constexpr int kBatch = kValues ? (sizeof(Part) > 24 ? 64 : 192) : 448;

  struct Shared {
    alignas(Part) unsigned char parts[(kHashed + kBatch) * sizeof(Part)];
    int32_t keys[kHashed + kBatch];    // Past the hashed ones, negated for an open piece.
    uint32_t unhashed[kBlockThreads];  // The places of such pieces' roots.
    uint16_t unhashed_before[kBlockThreads];
    int unhashed_count;
  };

  // Before the tile is resolved.
  __device__ TileReducer(const ResolvedTile<kValues>& tile, Shared& shared, const Measure& measure,
                         int64_t most_key)
      : tile_(tile),
        shared_(shared),
        parts_(reinterpret_cast<Part*>(shared.parts)),
        measure_(measure),
        most_key_(most_key) {
    if (threadIdx.x < kHashed) shared_.keys[threadIdx.x] = 0, parts_[threadIdx.x] = Part();
    if (threadIdx.x == 0) shared_.unhashed_count = 0;
  }

  __device__ void run() const {
    const int own = thread_index();
    if (tile_.total == 0) return;
    assign_slots();
    int next = tile_.runs.set != 0 ? 0 : INT32_MAX;  // The least slot that the word may yet need.
#pragma unroll 1
    for (int first = 0; first == 0 || first < shared_.unhashed_count; first += kBatch) {
      if (first > 0) __syncthreads();
      int index = shared_.unhashed_before[own] - first;
      for_each_bit(shared_.unhashed[own], [&](int place) {
        const int32_t sign = (tile_.roots.open >> place & 1) != 0 ? -1 : 1;
        if (index >= 0 && index < kBatch) {
          shared_.keys[kHashed + index] = sign * tile_.own_value(place);
          parts_[kHashed + index] = Part();
        }
        ++index;
      });
      __syncthreads();
      if (__any_sync(~0U, next < first + kBatch)) next = add_segments(first);
      __syncthreads();
      const int count = min(kBatch, shared_.unhashed_count - first);
#pragma unroll 1
      for (int slot = own + (first > 0 ? kHashed : 0); slot < kHashed + count;
           slot += kBlockThreads) {
        const int32_t key = shared_.keys[slot];
        if (key != 0) measure_.report(abs(key), parts_[slot], slot >= kHashed && key > 0);
      }
    }
  }

 private:
  __device__ bool counts(int32_t key) const { return key > 0 && key <= most_key_; }
  __device__ static int hash(int32_t key) { return static_cast<int>(key * 0x9e3779b1U >> 25); }

  __device__ void assign_slots() const {
    const int own = thread_index();
    uint32_t unhashed = 0;
    for_each_bit(tile_.roots.staying | tile_.roots.open, [&](int place) {
      const int32_t key = tile_.own_value(place);
      if (!counts(key)) return;
      const bool open = (tile_.roots.open >> place & 1) != 0;
      const int32_t holder = open ? atomicCAS(&shared_.keys[hash(key)], 0, key) : -1;
      if (holder != 0 && holder != key) unhashed |= 1U << place;
    });
    shared_.unhashed[own] = unhashed;
    shared_.unhashed_before[own] =
        unhashed != 0 ? atomicAdd(&shared_.unhashed_count, __popc(unhashed)) : 0;
  }

  // -1 for a segment that is not in the batch that starts at `first`. A later one lowers `later`.
  __device__ int slot_of(int run, int32_t key, int first, int& later) const {
    if (!counts(key)) return -1;
    if (shared_.keys[hash(key)] == key) return first == 0 ? hash(key) : -1;
    const int root = tile_.image.roots_of_runs(tile_.at.tile)[run];
    const int owner = root / kPlaces<kValues>;
    const uint32_t earlier = shared_.unhashed[owner] & ~(~0U << root % kPlaces<kValues>);
    const int index = shared_.unhashed_before[owner] + __popc(earlier) - first;
    if (index >= kBatch) later = min(later, first + index);
    return index >= 0 && index < kBatch ? kHashed + index : -1;
  }

  // A word's segments of one slot are added together, and so are a warp's of its lowest slot. Gives
  // the word's least slot of a later batch.
  __device__ int add_segments(int first) const {
    int slot = -1, later = INT32_MAX;
    Part part;
    tile_.runs.for_each_segment([&](int run, uint32_t pixels) {
      const int32_t key = tile_.value(run);
      const int next = slot_of(run, key, first, later);
      if (next < 0) return;
      if (next != slot && slot >= 0) {
        measure_.merge(parts_[slot], part);
        part = Part();
      }
      slot = next;
      measure_.add(part, key, pixels);
    });
#if __CUDA_ARCH__ >= 800
    const bool shares =
        slot == static_cast<int>(__reduce_min_sync(~0U, static_cast<uint32_t>(slot)));
    const Part together = Measure::across_warp(shares ? part : Part());
    const bool leads = lowest_bit(__ballot_sync(~0U, shares)) == thread_index() % 32;
    if (shares && !leads) return later;
    if (leads) part = together;
#endif
    if (slot >= 0) measure_.merge(parts_[slot], part);
    return later;
  }

  const ResolvedTile<kValues>& tile_;
  Shared& shared_;
  Part* parts_;
  const Measure& measure_;
  const int64_t most_key_;
};

// Area, box and coordinate sums. Calls report(key, Tally, is_whole); the tally lacks `first`.
template <typename Report>
struct Outline {
  static constexpr int kAreaBits = 14;

  // In the tile's coordinates.
  struct Part {
    uint32_t area_and_sum_y = 0, sum_x = 0;
    uint32_t lines = 0;  // A bit each.
    uint32_t left = kTileWidth, right = 0;
  };

  const OwnWord& at;
  bool needs_box, needs_sums;
  Report send;

  __device__ void add(Part& part, int32_t /*key*/, uint32_t pixels) const {
    const uint32_t length = __popc(pixels);
    const uint32_t left = at.column * kWordBits + lowest_bit(pixels);
    part.area_and_sum_y += length + (length * at.line << kAreaBits);
    part.sum_x += (2 * left + length - 1) * length / 2;
    part.lines = 1U << at.line;
    part.left = min(part.left, left);
    part.right = left + length;
  }

  __device__ void merge(Part& total, const Part& part) const {
    atomicAdd(&total.area_and_sum_y, part.area_and_sum_y);
    if (needs_sums) atomicAdd(&total.sum_x, part.sum_x);
    if (!needs_box) return;
    atomicOr(&total.lines, part.lines);
    atomicMin(&total.left, part.left);
    atomicMax(&total.right, part.right);
  }

#if __CUDA_ARCH__ >= 800
  __device__ static Part across_warp(const Part& own) {
    return {__reduce_add_sync(~0U, own.area_and_sum_y), __reduce_add_sync(~0U, own.sum_x),
            __reduce_or_sync(~0U, own.lines), __reduce_min_sync(~0U, own.left),
            __reduce_max_sync(~0U, own.right)};
  }
#endif

  __device__ void report(int32_t key, const Part& part, bool is_whole) const {
    const int32_t top = at.y - at.line;
    const int32_t left = at.tile_x * kTileWidth;
    const int64_t area = part.area_and_sum_y % (1U << kAreaBits);
    const Tally tally{
        static_cast<int32_t>(area),
        INT32_MAX,
        {at.z, top + lowest_bit(part.lines), left + static_cast<int32_t>(part.left)},
        {at.z + 1, top + kTileRows - __clz(static_cast<int>(part.lines)),
         left + static_cast<int32_t>(part.right)},
        {at.z * area, top * area + (part.area_and_sum_y >> kAreaBits), left * area + part.sum_x}};
    send(key, tally, is_whole);
  }
};

// First calls resolve(), which resolves the tile.
template <bool kValues, typename Resolve, typename Report>
__device__ void reduce_outlines(const ResolvedTile<kValues>& tile, int64_t most_key, bool needs_box,
                                bool needs_sums, Resolve resolve, Report report) {
  using Reducer = TileReducer<kValues, Outline<Report>>;
  __shared__ typename Reducer::Shared shared;
  const Outline<Report> outline{tile.at, needs_box, needs_sums, report};
  const Reducer reducer(tile, shared, outline, most_key);
  resolve();
  reducer.run();
}

}  // namespace foveal::cuda
