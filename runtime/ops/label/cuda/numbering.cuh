// Step 4: numbers the roots that stay, in raster order.
#pragma once

#include <cub/block/block_scan.cuh>

#include "runtime/ops/label/cuda/table.cuh"

namespace foveal::cuda {

// Each block counts one chunk, and the last to finish adds up the chunks. A short table is
// readied here, which saves a launch.
FOVEAL_KERNEL(count_roots, Plan, plan, kBlockThreads) {
  using Scan = cub::BlockScan<int, kBlockThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  __shared__ bool is_last;
  const Image<false> image(plan);
  const int word = global_index() * kCountedWords;
  const auto* staying = reinterpret_cast<const uint4*>(image.staying() + word);
  const uint4 a = word < plan.words ? staying[0] : uint4{},
              b = word < plan.words ? staying[1] : uint4{};
  if (plan.working.wanted() && plan.working.rows <= plan.few_rows())
    for_each_row(plan, plan.working.rows, start_row);
  const auto in = [&](uint32_t bits) {
    return __popc(plan.open != nullptr ? bits : bits & 0xffff);
  };
  int counts[kCountedWords]{in(a.x), in(a.y), in(a.z), in(a.w), in(b.x), in(b.y), in(b.z), in(b.w)};
  int total = 0;
  Scan(storage).ExclusiveSum(counts, counts, total);
  const auto pair = [&](int first) {
    return static_cast<uint32_t>(counts[first + 1]) << 16 | counts[first];
  };
  if (word < plan.words)
    *reinterpret_cast<uint4*>(image.roots_before() + word) = {pair(0), pair(2), pair(4), pair(6)};

  int32_t* chunks = image.chunk_before();
  if (threadIdx.x == 0) chunks[blockIdx.x] = total;
  if (!is_last_block(plan.chunks_done[blockIdx.y], is_last)) return;

  constexpr int kEach = 4;
  int before = 0;
#pragma unroll 1
  for (int start = 0; start < plan.chunks; start += kEach * kBlockThreads) {
    const int chunk = start + kEach * thread_index();
    int sums[kEach]{};
    for (int i = 0; i < kEach; ++i)
      sums[i] = chunk + i < plan.chunks ? __ldcg(chunks + chunk + i) : 0;
    Scan(storage).ExclusiveSum(sums, sums, total);
    for (int i = 0; i < kEach; ++i) {
      if (chunk + i < plan.chunks) chunks[chunk + i] = before + sums[i];
    }
    before += total;
    __syncthreads();
  }
  if (threadIdx.x == 0) plan.count[blockIdx.y] = before;
}

}  // namespace foveal::cuda
