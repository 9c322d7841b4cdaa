// Step 3: marks the first pixel of each component that stays, and numbers them in raster order.
#pragma once

#include <cub/block/block_scan.cuh>

#include "runtime/components/cuda/seams.cuh"
#include "runtime/components/tally.h"

namespace foveal::cuda {

// Only for the filters: sums each component's area and border flag at its root.
extern "C" __global__ void __launch_bounds__(kBlockThreads)
    gather_areas(const __grid_constant__ Plan plan) {
  const Image image(plan);
  Node* nodes = image.nodes();
  image.for_each_node([&](uint32_t node) {
    const uint32_t root = node_of(find_root(nodes, node));
    if (root == node) return;
    const uint32_t value = nodes[node].value;
    atomicAdd(&nodes[root].value, value & ~kOnBorder);
    if ((value & kOnBorder) != 0) atomicOr(&nodes[root].value, kOnBorder);
  });
}

struct PixelBit {
  int word;
  uint32_t bit;

  __device__ PixelBit(const Plan& plan, int32_t pixel)
      : word(pixel / plan.width * plan.words_x + pixel % plan.width / kWordBits),
        bit(1U << pixel % plan.width % kWordBits) {}
};

extern "C" __global__ void __launch_bounds__(kBlockThreads)
    mark_roots(const __grid_constant__ Plan plan) {
  const Image image(plan);
  image.for_each_node([&](uint32_t index) {
    const Node node = image.nodes()[index];
    // The border flag makes the area negative.
    const bool stays = !plan.rules.filters() || plan.rules.keeps(static_cast<int32_t>(node.value));
    if (node_of(node.link) != index || !stays) return;
    const PixelBit first(plan, first_pixel_of(node.link));
    atomicOr(&image.roots()[first.word], first.bit);
  });
}

// Each block counts one chunk, and the last to finish adds up the chunks.
extern "C" __global__ void __launch_bounds__(kBlockThreads)
    count_roots(const __grid_constant__ Plan plan) {
  constexpr int kEach = kChunkWords / kBlockThreads;
  using Scan = cub::BlockScan<int, kBlockThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  __shared__ bool is_last;
  const Image image(plan);
  const auto own = static_cast<int>(threadIdx.x) * kEach;
  int counts[kEach];
  int total = 0;

  const int word = static_cast<int>(blockIdx.x) * kChunkWords + own;
  const int words = plan.words_x * plan.height;
  for (int i = 0; i < kEach; ++i)
    counts[i] = word + i < words ? __popc(image.roots()[word + i]) : 0;
  Scan(storage).ExclusiveSum(counts, counts, total);
  *reinterpret_cast<ushort4*>(image.roots_before() + word) =
      make_ushort4(counts[0], counts[1], counts[2], counts[3]);

  volatile int32_t* chunks = image.chunk_before();
  if (threadIdx.x == 0) {
    chunks[blockIdx.x] = total;
    __threadfence();
    is_last = atomicAdd(&plan.chunks_done[blockIdx.y], 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;

  int before = 0;
  for (int chunk = own; chunk - own < plan.chunks; chunk += kChunkWords) {
    for (int i = 0; i < kEach; ++i) counts[i] = chunk + i < plan.chunks ? chunks[chunk + i] : 0;
    Scan(storage).ExclusiveSum(counts, counts, total);
    for (int i = 0; i < kEach; ++i) {
      if (chunk + i < plan.chunks) chunks[chunk + i] = before + counts[i];
    }
    before += total;
    __syncthreads();
  }
  if (threadIdx.x == 0) plan.count[blockIdx.y] = before;
}

// Gives every node its component's number, and readies the rows that several tiles will add to.
extern "C" __global__ void __launch_bounds__(kBlockThreads)
    number_nodes(const __grid_constant__ Plan plan) {
  const Image image(plan);
  Node* nodes = image.nodes();
  image.for_each_node([&](uint32_t node) {
    const Link root = find_root(nodes, node);
    const PixelBit first(plan, first_pixel_of(root));
    const uint32_t roots = image.roots()[first.word];
    const int32_t rank =
        image.numbered_before(first.word) + __popc(roots & through_lowest(first.bit));
    const int32_t number = (roots & first.bit) != 0 ? rank : 0;
    nodes[node].value = number;
    nodes[node].first = first_pixel_of(root);
    if (node_of(root) != node || number == 0 || number > plan.working.rows) return;
    Tally empty;
    empty.first = first_pixel_of(root);
    empty.store(plan.working.of_image(blockIdx.y), number - 1);
  });
}

}  // namespace foveal::cuda
