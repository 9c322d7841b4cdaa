// Step 2: joins the open pieces across the seams between tiles. The only unions in global memory.
#pragma once

#include "runtime/components/cuda/image.cuh"

namespace foveal::cuda {

__device__ inline uint32_t node_of(Link link) { return static_cast<uint32_t>(link); }
__device__ inline int32_t first_pixel_of(Link link) { return static_cast<int32_t>(link >> 32); }

// The root's link. Shortens the node's path on the way, which is safe beside other finds and
// unions: a link that is not a root's only ever moves to an ancestor.
__device__ inline Link find_root(Node* nodes, uint32_t node) {
  const auto link = [&](uint32_t at)->volatile Link& { return nodes[at].link; };
  Link parent = link(node);
  for (Link above = link(node_of(parent)); above != parent; above = link(node_of(parent))) {
    link(node) = above;
    parent = above;
  }
  return parent;
}

__device__ inline void unite_nodes(Node* nodes, uint32_t a, uint32_t b) {
  for (;;) {
    const Link root_a = find_root(nodes, a);
    const Link root_b = find_root(nodes, b);
    if (root_a == root_b) return;
    const Link later = max(root_a, root_b);
    if (atomicCAS(&nodes[node_of(later)].link, later, min(root_a, root_b)) == later) return;
    a = node_of(root_a);
    b = node_of(root_b);
  }
}

// A word on a seam, with the one to its left.
class SeamWord {
 public:
  __device__ SeamWord(const Plan& plan, int word_x, int y)
      : plan_(plan),
        word_x_(word_x),
        y_(y),
        word_(Image(plan).word(word_x, y)),
        left_(Image(plan).word(word_x - 1, y)) {}

  __device__ Pixels<uint32_t> pixels() const { return {word_, left_}; }
  __device__ bool starts_set() const { return (word_ & 1) != 0; }
  __device__ bool left_ends_set() const { return left_ >> 31 != 0; }

  // The node of the last segment to start at or before the lowest bit of `bits`.
  __device__ uint32_t node_through(uint32_t bits) const {
    const int place = segment_through(word_, bits);
    return place >= 0 ? node(word_x_, place) : left_node();
  }
  __device__ uint32_t left_node() const {
    return node(word_x_ - 1, __popc(segment_starts(left_)) - 1);
  }

 private:
  __device__ uint32_t node(int word_x, int place) const {
    const Image image(plan_);
    const int tile = y_ / kTileRows * plan_.tiles_x + word_x / kTileWords;
    const uint16_t* pieces = image.pieces_of_word(tile, word_x % kTileWords, y_ % kTileRows);
    return tile * plan_.most_open + pieces[place * image.segment_stride()];
  }

  const Plan& plan_;
  int word_x_, y_;
  uint32_t word_, left_;
};

// One word of a tile's top row, with the row above: corners included.
__device__ inline void join_across(const Plan& plan, int word_x, int y) {
  const SeamWord lower(plan, word_x, y);
  const SeamWord upper(plan, word_x, y - 1);
  const Contacts<uint32_t> contacts(lower.pixels(), upper.pixels(), plan.rules.diagonals);
  uint32_t last_a = 0;
  uint32_t last_b = 0;
  for (uint32_t bits = contacts.lower_starts | contacts.upper_starts; bits != 0; bits &= bits - 1) {
    const uint32_t a = lower.node_through(bits);
    const uint32_t b = upper.node_through(bits);
    if (a != last_a || b != last_b) unite_nodes(Image(plan).nodes(), a, b);
    last_a = a;
    last_b = b;
  }
}

// One row of a tile's left edge, with the pixels to its left. Skips what the row above implies.
__device__ inline void join_sideways(const Plan& plan, int word_x, int y) {
  Node* nodes = Image(plan).nodes();
  const bool has_above = y % kTileRows > 0;
  const SeamWord here(plan, word_x, y);
  const SeamWord above(plan, word_x, has_above ? y - 1 : y);
  const bool left = here.left_ends_set();
  const bool right = here.starts_set();
  const bool above_left = has_above && above.left_ends_set();
  const bool above_right = has_above && above.starts_set();
  if (left && right) {
    if (!(above_left && above_right)) unite_nodes(nodes, here.left_node(), here.node_through(1));
  } else if (plan.rules.diagonals && above_left != above_right) {
    if (right && above_left) unite_nodes(nodes, above.left_node(), here.node_through(1));
    if (left && above_right) unite_nodes(nodes, here.left_node(), above.node_through(1));
  }
}

extern "C" __global__ void __launch_bounds__(kBlockThreads)
    join_seams(const __grid_constant__ Plan plan) {
  const auto index = static_cast<int>(blockIdx.x * kBlockThreads + threadIdx.x);
  const int across = (plan.tiles_y - 1) * plan.words_x;
  if (index < across) {
    join_across(plan, index % plan.words_x, (index / plan.words_x + 1) * kTileRows);
    return;
  }
  const int seam = (index - across) / plan.height + 1;
  if (seam < plan.tiles_x) join_sideways(plan, seam * kTileWords, (index - across) % plan.height);
}

}  // namespace foveal::cuda
