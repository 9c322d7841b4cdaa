// The watershed's steps for one pixel or region, the same on the CPU and the GPU.
// docs/objects.md has the method.
//
// A batch is one run of pixels. Regions are trees of pixels, whose root is the marker or else the
// lowest pixel. A region is *settled* once it is known to join no other of its own accord.
#pragma once

#include <cfloat>
#include <cmath>
#include <type_traits>

#include "runtime/ops/label/atomics.h"
#include "runtime/ops/label/unite.h"

namespace foveal {

enum class Heights : uint8_t { kFloat32, kFloat64, kInt64, kUint64 };

// All images are dense.
struct FloodJob {
  Size size;
  int32_t images = 1;
  int32_t reach = 2;  // As in Rules.
  const void* heights = nullptr;
  Heights type = Heights::kFloat32;
  bool negates = false;  // Only floats.
  const uint8_t* mask = nullptr;
  Elements<const uint8_t> markers;
  double depth = 0;
  const void* depth_factors = nullptr;  // If present, one float of the heights' type per image.

  // 1 + the parent, or at a root itself; 0 outside the mask. In the end, 1 + the root.
  int32_t* links = nullptr;
  uint64_t* first_edges = nullptr;  // At roots: the lowest edge out of the region, or a state.
  Elements<uint8_t> marked;         // With markers, the result.

  FOVEAL_ANY_DEVICE int32_t pixels() const { return images * size.pixels(); }
  // Whether a step leads to a neighbour.
  FOVEAL_ANY_DEVICE bool joins(int dz, int dy, int dx) const {
    const int moves = dz * dz + dy * dy + dx * dx;
    return moves > 0 && moves <= reach;
  }
  // No two of them touch.
  int32_t most_minima() const { return pixels() / 2 + images; }
};

struct Place {
  int32_t pixel, z, y, x;

  // Its first pixel. The row counts through the batch.
  FOVEAL_ANY_DEVICE static Place of_row(const Size& size, uint32_t row) {
    const uint32_t z = size.depth > 1 ? row / size.height % size.depth : 0;
    return {static_cast<int32_t>(row * size.width), static_cast<int32_t>(z),
            static_cast<int32_t>(row % size.height), 0};
  }
  FOVEAL_ANY_DEVICE static Place of(const Size& size, int32_t pixel) {
    const Place first = of_row(size, static_cast<uint32_t>(pixel) / size.width);
    return {pixel, first.z, first.y, pixel - first.pixel};
  }
};

template <typename Height>
class Flood {
 public:
  static constexpr uint64_t kNoEdge = UINT64_MAX, kSettled = kNoEdge - 1;

  // From a pixel of a region to one outside it.
  struct Edge {
    int32_t root = -1, from = 0, to = 0;
    Height high = 0, low = 0;

    FOVEAL_ANY_DEVICE bool exists() const { return root >= 0; }
    FOVEAL_ANY_DEVICE bool operator<(const Edge& other) const {
      if (high != other.high) return high < other.high;
      if (low != other.low) return low < other.low;
      return ends() < other.ends();
    }
    FOVEAL_ANY_DEVICE uint64_t ends() const {
      return from < to ? paired(from, to) : paired(to, from);
    }
  };

  FOVEAL_ANY_DEVICE explicit Flood(const FloodJob& job) : job_(job) {}

  FOVEAL_ANY_DEVICE Height height(int32_t pixel) const {
    const Height value = static_cast<const Height*>(job_.heights)[pixel];
    if constexpr (kFloats) {
      return job_.negates ? -value : value;
    } else {
      return job_.type == Heights::kUint64 ? value ^ INT64_MIN : value;
    }
  }
  // Without a branch between the two loads.
  FOVEAL_ANY_DEVICE bool is_inside(int32_t pixel) const {
    bool is_present = true;
    if constexpr (kFloats) {
      constexpr auto kLargest = static_cast<Height>(sizeof(Height) == 4 ? FLT_MAX : DBL_MAX);
      is_present = fabs(height(pixel)) <= kLargest;
    }
    return is_present & (job_.mask == nullptr || job_.mask[pixel] != 0);
  }

  // The first round, for a pixel of the mask with its lowest neighbour there, or -1. Gives that
  // neighbour, or else the pixel itself, which is then a root. The caller links it.
  FOVEAL_ANY_DEVICE int32_t descend(int32_t pixel, Height own, int32_t other, Height theirs) const {
    const bool stays = other < 0 || has_marker(pixel);
    if (!stays && (theirs < own || (theirs == own && other < pixel) || has_marker(other)))
      return other;
    job_.first_edges[pixel] =
        stays || is_deep(between(pixel, pixel, other, own, theirs)) ? kSettled : kNoEdge;
    return pixel;
  }
  // The same for any pixel, and -1 outside the mask.
  FOVEAL_ANY_DEVICE int32_t descend(const Place& at) const {
    if (!is_inside(at.pixel)) return -1;
    const Neighbour lowest = lowest_neighbour(at, at.pixel, [&](auto& others) {
      FOVEAL_UNROLL
      for (int32_t& other : others) other = is_inside(other) ? other : -1;
      return true;
    });
    return descend(at.pixel, height(at.pixel), lowest.pixel, lowest.height);
  }

  FOVEAL_ANY_DEVICE int32_t parent(int32_t pixel) const {
    return atomic::load(job_.links[pixel]) - 1;
  }
  FOVEAL_ANY_DEVICE int32_t root_of(int32_t pixel) const {
    for (int32_t above = parent(pixel); above != pixel; above = parent(pixel)) pixel = above;
    return pixel;
  }
  // Turns pixels into their roots, or -1, side by side so that their loads overlap. `known` is a
  // root, or -1.
  template <int kCount>
  FOVEAL_ANY_DEVICE void climb(int32_t (&nodes)[kCount], int32_t known) const {
    for (bool moves = true; moves;) {
      moves = false;
      FOVEAL_UNROLL
      for (int32_t& node : nodes) {
        const int32_t above = node >= 0 && node != known ? parent(node) : node;
        moves |= (above != node) & (above != known) & (above >= 0);
        node = above;
      }
    }
  }
  FOVEAL_ANY_DEVICE bool is_settled(int32_t root) const {
    return atomic::load(job_.first_edges[root]) == kSettled;
  }

  // The lowest edge from this pixel out of its region, unless that is settled.
  FOVEAL_ANY_DEVICE Edge edge_out(const Place& at) const {
    const int32_t above = parent(at.pixel);
    if (above < 0) return {};
    const int32_t root = root_of(above);
    if (root != above) write(at.pixel, root);
    if (is_settled(root)) return {};
    const Neighbour lowest = lowest_neighbour(at, root, [&](auto& others) {
      bool may_differ = false;
      FOVEAL_UNROLL
      for (int32_t& other : others) {
        other = parent(other);
        other = other == above ? root : other;
        may_differ |= (other != root) & (other >= 0);
      }
      if (may_differ) climb(others, root);
      return may_differ;
    });
    return lowest.pixel < 0
               ? Edge()
               : between(root, at.pixel, lowest.pixel, height(at.pixel), lowest.height);
  }

  // Keeps it if it is its region's lowest so far. True if it was the first.
  FOVEAL_ANY_DEVICE bool offer(const Edge& edge) const {
    uint64_t& kept = job_.first_edges[edge.root];
    for (uint64_t held = atomic::load(kept); held == kNoEdge || edge < edge_of(edge.root, held);) {
      const uint64_t found = atomic::replace(kept, held, paired(edge.from, edge.to));
      if (found == held) return held == kNoEdge;
      held = found;
    }
    return false;
  }

  // For a region that was offered an edge: it joins across the lowest, or else is settled.
  FOVEAL_ANY_DEVICE void join(int32_t root) const {
    const Edge edge = edge_of(root, job_.first_edges[root]);
    const bool stays = is_deep(edge);
    job_.first_edges[root] = stays ? kSettled : kNoEdge;
    if (!stays) unite(*this, root, edge.to);
  }

  // `root` is -1 outside the mask.
  FOVEAL_ANY_DEVICE void finish(int32_t pixel, int32_t root) const {
    if (job_.marked.data != nullptr) {
      job_.marked.set(pixel, root < 0 ? 0 : job_.markers.get<uint64_t>(root));
    } else if (root != parent(pixel)) {
      write(pixel, root);
    }
  }

  // The forest, as unite.h takes it.
  FOVEAL_ANY_DEVICE bool precedes(int32_t a, int32_t b) const {
    if (has_marker(a) != has_marker(b)) return has_marker(a);
    return height(a) != height(b) ? height(a) < height(b) : a < b;
  }
  FOVEAL_ANY_DEVICE int32_t read(int32_t pixel) const {
    const int32_t above = parent(pixel);
    return above == pixel ? -1 : above;
  }
  FOVEAL_ANY_DEVICE void write(int32_t pixel, int32_t above) const {
    atomic::store(job_.links[pixel], above + 1);
  }
  FOVEAL_ANY_DEVICE int32_t hang(int32_t root, int32_t above) const {
    const int32_t found = atomic::replace(job_.links[root], root + 1, above + 1) - 1;
    return found == root ? -1 : found;
  }

 private:
  static constexpr bool kFloats = std::is_floating_point_v<Height>;

  FOVEAL_ANY_DEVICE static uint64_t paired(uint32_t first, uint32_t second) {
    return uint64_t{first} << 32 | second;
  }

  FOVEAL_ANY_DEVICE bool has_marker(int32_t pixel) const {
    return job_.markers.data != nullptr && job_.markers.get<uint64_t>(pixel) != 0;
  }

  FOVEAL_ANY_DEVICE static Edge between(int32_t root, int32_t from, int32_t to, Height a,
                                        Height b) {
    return {root, from, to, a < b ? b : a, a < b ? a : b};
  }
  FOVEAL_ANY_DEVICE Edge edge_of(int32_t root, uint64_t pair) const {
    const auto from = static_cast<int32_t>(pair >> 32), to = static_cast<int32_t>(pair);
    return between(root, from, to, height(from), height(to));
  }

  FOVEAL_ANY_DEVICE bool is_deep(const Edge& edge) const {
    if (job_.markers.data != nullptr) return false;
    if constexpr (kFloats) {
      const auto* factors = static_cast<const Height*>(job_.depth_factors);
      const double factor = factors != nullptr ? factors[edge.root / job_.size.pixels()] : 1;
      // A factor of NaN means that nothing is known against any depth.
      return static_cast<double>(edge.high) - height(edge.root) >
             (factor > 0 ? job_.depth * factor : 0);
    } else {
      const uint64_t rise =
          static_cast<uint64_t>(edge.high) - static_cast<uint64_t>(height(edge.root));
      return job_.depth < 0x1p64 && rise > static_cast<uint64_t>(job_.depth);
    }
  }

  struct Neighbour {
    int32_t pixel = -1;
    Height height = 0;
  };

  // A pixel's edges are in the order of their other ends' heights, and then indices. This gives the
  // first that leaves `region`. to_regions(some pixels) turns each into its region or -1, or is
  // false if none matters. The pixel itself stands in for a neighbour that it lacks.
  template <typename ToRegions>
  FOVEAL_ANY_DEVICE Neighbour lowest_neighbour(const Place& at, int32_t region,
                                               ToRegions to_regions) const {
    const Size& size = job_.size;
#ifndef __CUDA_ARCH__
    if (job_.reach == 1) {
      return size.depth > 1 ? lowest_across_faces<6>(at, region, to_regions)
                            : lowest_across_faces<4>(at, region, to_regions);
    }
#endif
    Neighbour lowest;
    for (int dz = at.z > 0 ? -1 : 0; dz <= (at.z + 1 < size.depth ? 1 : 0); ++dz) {
      // In octal, a digit for each row and a bit for each column.
      const int moves_left = job_.reach - dz * dz;
      const int near = moves_left >= 2 ? 0777 : moves_left == 1 ? 0272 : 0020;
      const int exist = near & (at.y > 0 ? 0777 : 0770) & (at.y + 1 < size.height ? 0777 : 0077) &
                        (at.x > 0 ? 0777 : 0666) & (at.x + 1 < size.width ? 0777 : 0333);
      const int32_t centre = at.pixel + dz * size.height * size.width;
      int32_t others[9], regions[9];
      FOVEAL_UNROLL
      for (int i = 0; i < 9; ++i)
        regions[i] = others[i] =
            (exist >> i & 1) != 0 ? centre + (i / 3 - 1) * size.width + i % 3 - 1 : at.pixel;
      if (!to_regions(regions)) continue;
      FOVEAL_UNROLL
      for (int i = 0; i < 9; ++i) {
        const Height theirs = height(others[i]);
        const bool is_lower = (lowest.pixel < 0) | (theirs < lowest.height);
        const bool takes = (regions[i] >= 0) & (regions[i] != region) & is_lower;
        lowest = {takes ? others[i] : lowest.pixel, takes ? theirs : lowest.height};
      }
    }
    return lowest;
  }

  // The same without diagonals. A CPU pays for each neighbour that it looks at.
  template <int kCount, typename ToRegions>
  Neighbour lowest_across_faces(const Place& at, int32_t region, ToRegions to_regions) const {
    const Size& size = job_.size;
    const int32_t slice = size.height * size.width;
    const int32_t steps[6] = {at.z > 0 ? -slice : 0,
                              at.y > 0 ? -size.width : 0,
                              at.x > 0 ? -1 : 0,
                              at.x + 1 < size.width ? 1 : 0,
                              at.y + 1 < size.height ? size.width : 0,
                              at.z + 1 < size.depth ? slice : 0};
    const int32_t* own = steps + (6 - kCount) / 2;
    int32_t regions[kCount];
    FOVEAL_UNROLL
    for (int i = 0; i < kCount; ++i) regions[i] = at.pixel + own[i];
    Neighbour lowest;
    if (!to_regions(regions)) return lowest;
    FOVEAL_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const Height theirs = height(at.pixel + own[i]);
      const bool is_lower = (lowest.pixel < 0) | (theirs < lowest.height);
      const bool takes = (regions[i] >= 0) & (regions[i] != region) & is_lower;
      lowest = {takes ? at.pixel + own[i] : lowest.pixel, takes ? theirs : lowest.height};
    }
    return lowest;
  }

  const FloodJob& job_;
};

class Call;

// The stages. Each takes its scratch, fills `links`, and with markers `marked`.
void flood_on_cpu(Call& call, FloodJob job);
void flood_on_gpu(Call& call, FloodJob job);

}  // namespace foveal
