// A tile back in shared memory, with a value for each run that comes from its component.
#pragma once

#include "runtime/ops/label/cuda/image.cuh"

namespace foveal::cuda {

template <bool kValues>
class ResolvedTile {
 public:
  static constexpr int kListed = 512;

  struct alignas(16) SharedWord {
    Runs runs;
    uint32_t live;  // The places of the roots that stay or are open.
  };

  struct Shared {
    alignas(16) int32_t values[kMostRuns<kValues>];
    SharedWord words[kBlockThreads];
    // Open roots crowd into a tile's top row, and each takes several trips to memory. Listing them
    // shares them among the threads.
    uint16_t open[kListed];
    int open_count;
  };

  const Plan& plan;
  const Image<kValues> image;
  const OwnWord at;
  Runs runs{};
  Roots roots{};
  int total;  // The tile's runs.

  __device__ ResolvedTile(const Plan& plan, Shared& shared)
      : plan(plan), image(plan), at(plan), total(image.runs_in_tile(at)), shared_(shared) {
    Word word;
    int through = 0;
    if (at.inside(plan)) {
      const int index = image.word_index(at.row, at.word_x);
      word = image.word(at.word_x, at.row);
      roots = image.roots(index);
      through = image.runs_through()[index];
    }
    if (threadIdx.x == 0) shared.open_count = 0;
    const uint32_t starts = in_tile(word).starts;
    runs = {word.set, starts, through - __popc(starts)};
  }

  __device__ int32_t& value(int run) const { return shared_.values[run]; }
  __device__ int32_t& own_value(int place) const { return value(runs.before + place); }
  __device__ const SharedWord& word(int owner) const { return shared_.words[owner]; }
  __device__ Run own_run(int place) const { return {at.row, at.word_x, place}; }

  // The closed pieces of this word that stay get of_closed(place), and the others 0. An open one
  // gets of_open(its component's link).
  template <typename OfClosed, typename OfOpen>
  __device__ void resolve(OfClosed of_closed, OfOpen of_open) {
    const int own = thread_index();
    shared_.words[own] = {runs, roots.staying | roots.open};
    const auto* ids = reinterpret_cast<const uint2*>(image.roots_of_runs(at.tile));
    uint2 next_ids = 4 * own < total ? ids[own] : uint2{};
    __syncthreads();
    if (total == 0) return;

    const auto resolve_open = [&](int id) {
      value(run_of(id)) =
          of_open(image.find(image.link_in_tile(at.row - at.line, at.word_x - at.column, id)));
    };
    int slot = roots.open != 0 ? atomicAdd(&shared_.open_count, __popc(roots.open)) : 0;
    uint32_t unlisted = roots.open;
    for (; unlisted != 0 && slot < kListed; unlisted &= unlisted - 1)
      shared_.open[slot++] = own * kPlaces<kValues> + lowest_bit(unlisted);
    for_each_bit(roots.staying & ~roots.open,
                 [&](int place) { own_value(place) = of_closed(place); });
    __syncthreads();
    const int listed = min(shared_.open_count, kListed);
#pragma unroll 1
    for (int index = own; index < listed || unlisted != 0; index += kBlockThreads) {
      resolve_open(index < listed ? shared_.open[index]
                                  : own * kPlaces<kValues> + lowest_bit(unlisted));
      if (index >= listed) unlisted &= unlisted - 1;
    }
    __syncthreads();

#pragma unroll 1
    for (int first = 4 * own; first < total; first += 4 * kBlockThreads) {
      const uint2 four = next_ids;
      if (first + 4 * kBlockThreads < total) next_ids = ids[first / 4 + kBlockThreads];
#pragma unroll
      for (int index = 0; index < 4; ++index) {
        const int id = static_cast<int>((index < 2 ? four.x : four.y) >> 16 * (index % 2) & 0xffff);
        if (first + index < total) follow_root(first + index, id);
      }
    }
    __syncthreads();
  }

  // To the components' numbers; 0 where they are dropped.
  __device__ void resolve_numbers() {
    const int32_t before =
        at.inside(plan) ? image.numbered_before(image.word_index(at.row, at.word_x)) : 0;
    resolve([&](int place) { return before + __popc(roots.staying << (kWordBits - 1 - place)); },
            [&](int32_t link) { return image.number_of(image.run_of(link)); });
  }

  // To 1 + the components' first pixels; 0 where they are dropped.
  __device__ void resolve_first_pixels() {
    resolve([&](int place) { return own_first_pixel(place) + 1; },
            [&](int32_t link) {
              const Run root = image.run_of(link);
              return image.stays(root) ? root.row * plan.job.size.width + image.first_x(root) + 1
                                       : 0;
            });
  }

  __device__ int32_t own_first_pixel(int place) const {
    return at.row * plan.job.size.width + at.word_x * kWordBits + runs.start_at(place);
  }

 private:
  __device__ int run_of(uint32_t id) const {
    return word(id / kPlaces<kValues>).runs.before + static_cast<int>(id % kPlaces<kValues>);
  }

  __device__ void follow_root(int run, uint32_t id) const {
    const bool is_live = (word(id / kPlaces<kValues>).live >> id % kPlaces<kValues> & 1) != 0;
    if (!is_live || run_of(id) != run) value(run) = is_live ? value(run_of(id)) : 0;
  }

  Shared& shared_;
};

}  // namespace foveal::cuda
