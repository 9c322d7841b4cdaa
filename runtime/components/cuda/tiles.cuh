// Step 1: each block labels one tile in shared memory, as if it were a whole image.
#pragma once

#include "runtime/components/cuda/image.cuh"

namespace foveal::cuda {

// Union-find over a tile's segments. A segment's id is kMostSegments * thread + its place in the
// word, which is raster order; a parent always has the lower id.
class TileForest {
 public:
  // Above a root's id, once the unions are done.
  static constexpr uint32_t kOpen = 1U << 12;
  static constexpr uint32_t kBorder = 1U << 13;
  static constexpr int kAreaShift = 16;

  __device__ explicit TileForest(uint32_t* entries) : entries_(entries) {}

  // Laid out so that threads at the same place in their words use different banks.
  __device__ uint32_t& operator[](uint32_t id) const {
    return entries_[id % kMostSegments * kTileThreads + id / kMostSegments];
  }

  // Other threads may be linking and shortening too. Every entry only ever moves to an ancestor.
  __device__ uint32_t find(uint32_t id) const {
    uint32_t parent = read(id);
    for (uint32_t above = read(parent); above != parent; above = read(parent)) {
      atomicMin(&(*this)[id], above);
      parent = above;
    }
    return parent;
  }

  __device__ void unite(uint32_t a, uint32_t b) const {
    for (a = find(a), b = find(b); a != b; a = find(a), b = find(b)) {
      const uint32_t later = max(a, b);
      if (atomicCAS(&(*this)[later], later, min(a, b)) == later) return;
    }
  }

 private:
  __device__ uint32_t read(uint32_t id) const {
    return *static_cast<volatile uint32_t*>(&(*this)[id]);
  }

  uint32_t* entries_;
};

class TileLabeller {
 public:
  struct Shared {
    uint32_t forest[kMostPieces];
    uint32_t words[kTileThreads];
    uint32_t counts;  // Open pieces in the low half, and closed ones that stay in the high.
  };

  __device__ TileLabeller(const Plan& plan, Shared& shared)
      : plan_(plan),
        image_(plan),
        at_(plan),
        shared_(shared),
        forest_(shared.forest),
        word_(image_.word(at_.word_x, at_.y)),
        first_id_(threadIdx.x * kMostSegments) {}

  __device__ void run() {
    shared_.words[threadIdx.x] = word_;
    if (threadIdx.x == 0) shared_.counts = 0;
    __syncthreads();
    join();
    __syncthreads();
    describe_pieces();
    __syncthreads();
    number_pieces();
    __syncthreads();
    uint16_t* pieces = image_.pieces_of_word(at_.tile, at_.column, at_.row);
    for_each_segment([&](int place, uint32_t /*pixels*/) {
      const uint32_t entry = forest_[first_id_ + place];
      pieces[place * image_.segment_stride()] = is_root(place) ? entry : forest_[entry];
    });
  }

 private:
  template <typename Visit>
  __device__ void for_each_segment(Visit visit) const {
    int place = 0;
    for (uint32_t starts = segment_starts(word_); starts != 0; starts &= starts - 1) {
      visit(place++, lowest_segment(word_, starts));
    }
  }

  __device__ bool is_root(int place) const { return (root_places_ >> place & 1) != 0; }

  __device__ void join() {
    const auto thread = static_cast<int>(threadIdx.x);
    const auto neighbour = [&](bool exists, int offset) {
      return exists ? shared_.words[thread - offset] : 0;
    };
    const uint32_t left = neighbour(at_.column > 0, 1);
    const uint32_t above = neighbour(at_.row > 0, kTileWords);
    const uint32_t above_left = neighbour(at_.column > 0 && at_.row > 0, kTileWords + 1);
    const Pixels<uint32_t> lower(word_, left);
    const Contacts<uint32_t> contacts(lower, {above, above_left}, plan_.rules.diagonals);

    // The segment that a contact names: in the word of thread `owner`, or the last one before it.
    const auto id_through = [](int owner, uint32_t word, uint32_t previous, uint32_t bits) {
      const int place = segment_through(word, bits);
      return static_cast<uint32_t>(
          owner * kMostSegments +
          (place >= 0 ? place : __popc(segment_starts(previous)) - 1 - kMostSegments));
    };
    const auto upper_id = [&](uint32_t bits) {
      return id_through(thread - kTileWords, above, above_left, bits);
    };

    for_each_segment([&](int place, uint32_t pixels) {
      const uint32_t start = pixels & -pixels;
      uint32_t parent = first_id_ + place;
      if ((start & lower.left_set) != 0) parent = id_through(thread, 0, left, start);
      if ((start & contacts.lower_starts) != 0) parent = upper_id(start);
      forest_[first_id_ + place] = parent;
    });
    __syncthreads();
    // All threads shorten their own paths at once, which halves every chain at each step.
    for_each_segment([&](int place, uint32_t /*pixels*/) { forest_.find(first_id_ + place); });
    for (uint32_t bits = contacts.upper_starts; bits != 0; bits &= bits - 1) {
      forest_.unite(id_through(thread, word_, left, bits), upper_id(bits));
    }
    __syncthreads();
    for_each_segment([&](int place, uint32_t /*pixels*/) {
      if (forest_.find(first_id_ + place) == first_id_ + place) root_places_ |= 1U << place;
    });
  }

  // The pixels of this word that lie beside another tile.
  __device__ uint32_t seam_pixels() const {
    const bool across = (at_.row == 0 && at_.tile_y > 0) ||
                        (at_.row == kTileRows - 1 && at_.tile_y < plan_.tiles_y - 1);
    const bool left = at_.column == 0 && at_.tile_x > 0;
    const bool right = at_.column == kTileWords - 1 && at_.tile_x < plan_.tiles_x - 1;
    return (across ? ~0U : 0) | (left ? 1U : 0) | (right ? 1U << 31 : 0);
  }

  __device__ uint32_t border_pixels() const {
    if (!plan_.rules.clear_border) return 0;
    const bool across = at_.y == 0 || at_.y == plan_.height - 1;
    const bool right = at_.word_x == plan_.words_x - 1;
    return (across ? ~0U : 0) | (at_.word_x == 0 ? 1U : 0) |
           (right ? 1U << (plan_.width - 1) % kWordBits : 0);
  }

  // Gathers each piece's flags and area at its root.
  __device__ void describe_pieces() const {
    const uint32_t seam = seam_pixels();
    const uint32_t border = border_pixels();
    const bool filters = plan_.rules.filters();
    if (!filters && (word_ & seam) == 0) return;
    for_each_segment([&](int place, uint32_t pixels) {
      const uint32_t flags = ((pixels & seam) != 0 ? TileForest::kOpen : 0) |
                             ((pixels & border) != 0 ? TileForest::kBorder : 0);
      uint32_t& root = forest_[is_root(place) ? first_id_ + place : forest_[first_id_ + place]];
      if (flags != 0) atomicOr(&root, flags);
      if (filters) atomicAdd(&root, __popc(pixels) << TileForest::kAreaShift);
    });
  }

  __device__ bool keeps_closed(uint32_t entry) const {
    const auto area = static_cast<int32_t>(entry >> TileForest::kAreaShift);
    return !plan_.rules.filters() ||
           ((entry & TileForest::kBorder) == 0 && plan_.rules.keeps(area));
  }

  // Leaves each root's entry as its piece's number. A closed piece is a whole component, so its
  // fate is settled here.
  __device__ void number_pieces() const {
    uint32_t own = 0;
    for (uint32_t places = root_places_; places != 0; places &= places - 1) {
      const uint32_t entry = forest_[first_id_ + lowest_bit(places)];
      if ((entry & TileForest::kOpen) != 0) {
        own += 1;
      } else if (keeps_closed(entry)) {
        own += 1U << 16;
      }
    }
    const uint32_t before = own != 0 ? atomicAdd(&shared_.counts, own) : 0;
    __syncthreads();
    const auto open = static_cast<uint16_t>(shared_.counts);
    if (threadIdx.x == 0) {
      image_.counts(at_.tile) = {open, static_cast<uint16_t>(open + (shared_.counts >> 16))};
    }

    uint32_t next_open = before & 0xffff;
    uint32_t next_closed = open + (before >> 16);
    uint32_t roots = 0;
    for_each_segment([&](int place, uint32_t pixels) {
      if (!is_root(place)) return;
      uint32_t& entry = forest_[first_id_ + place];
      if ((entry & TileForest::kOpen) != 0) {
        add_node(next_open, entry, lowest_bit(pixels));
        entry = next_open++;
      } else if (keeps_closed(entry)) {
        roots |= pixels & -pixels;
        entry = next_closed++;
      } else {
        entry = kDropped;
      }
    });
    if (image_.holds(at_.word_x, at_.y))
      image_.roots()[image_.word_index(at_.word_x, at_.y)] = roots;
  }

  __device__ void add_node(uint32_t piece, uint32_t entry, int bit) const {
    const uint32_t node = at_.tile * plan_.most_open + piece;
    const Link first = at_.y * plan_.width + at_.word_x * kWordBits + bit;
    const uint32_t border = (entry & TileForest::kBorder) != 0 ? kOnBorder : 0;
    image_.nodes()[node] = {first << 32 | node, entry >> TileForest::kAreaShift | border, 0};
  }

  const Plan& plan_;
  const Image image_;
  const TileWord at_;
  Shared& shared_;
  const TileForest forest_;
  const uint32_t word_;
  const uint32_t first_id_;
  uint32_t root_places_ = 0;
};

extern "C" __global__ void __launch_bounds__(kTileThreads)
    label_tiles(const __grid_constant__ Plan plan) {
  __shared__ TileLabeller::Shared shared;
  if (blockIdx.x == 0 && threadIdx.x == 0) plan.chunks_done[blockIdx.y] = 0;
  TileLabeller(plan, shared).run();
}

}  // namespace foveal::cuda
