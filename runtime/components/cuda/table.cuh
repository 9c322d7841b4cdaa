// Step 5: finishes the table, and chooses the largest components.
#pragma once

#include <cub/block/block_scan.cuh>

#include "runtime/components/cuda/seams.cuh"
#include "runtime/components/tally.h"

namespace foveal::cuda {

// Turns the sums of components that span tiles into centroids.
extern "C" __global__ void __launch_bounds__(kBlockThreads)
    finish_centroids(const __grid_constant__ Plan plan) {
  const Image image(plan);
  Table table = plan.working.of_image(blockIdx.y);
  table.bbox = table.first = nullptr;
  image.for_each_node([&](uint32_t index) {
    const Node node = image.nodes()[index];
    if (node_of(node.link) != index || node.value == 0 || node.value > table.rows) return;
    Tally::load(table, node.value - 1).store_final(table, node.value - 1);
  });
}

// Clears the caller's unused rows, and with `copy` fills the others from the working table.
extern "C" __global__ void __launch_bounds__(kBlockThreads)
    export_table(const __grid_constant__ Plan plan, bool copy) {
  const int32_t count = plan.count[blockIdx.y];
  const int64_t row = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (row >= plan.table.rows || (row < count && !copy)) return;
  plan.table.of_image(blockIdx.y)
      .copy_row(row, plan.working.of_image(blockIdx.y), row < count ? row : -1);
}

// One block per image. Radix selection finds the smallest key that is chosen; keys are distinct,
// and larger for a larger area, then for a lower label.
extern "C" __global__ void __launch_bounds__(kChooseThreads)
    choose_largest(const __grid_constant__ Plan plan) {
  constexpr int kDigitBits = 10;  // A bin per thread.
  using Scan = cub::BlockScan<int, kChooseThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  __shared__ int bins[kChooseThreads];
  __shared__ Link keys[kMostChosen];
  __shared__ Link prefix;
  __shared__ int wanted;  // Among the keys that have the prefix.
  __shared__ int gathered;

  const auto thread = static_cast<int>(threadIdx.x);
  const Table all = plan.working.of_image(blockIdx.y);
  const int32_t count = plan.count[blockIdx.y];
  const int taken = min(count, static_cast<int32_t>(plan.chosen.rows));
  const int row_bits = 32 - __clz(count);
  const auto key_of = [&](int row) {
    return Link(all.area[row]) << row_bits | Link(count - 1 - row);
  };
  if (thread == 0) prefix = 0, wanted = taken, gathered = 0;

  const int key_bits = row_bits + 32 - __clz(plan.height * plan.width);
  for (int shift = (key_bits - 1) / kDigitBits * kDigitBits; shift >= 0 && taken < count;
       shift -= kDigitBits) {
    bins[thread] = 0;
    __syncthreads();
    const Link known = prefix;
    const int rank = wanted;
    for (int row = thread; row < count; row += kChooseThreads) {
      const Link digits = key_of(row) >> shift;
      if (digits >> kDigitBits == known) atomicAdd(&bins[~digits % kChooseThreads], 1);
    }
    __syncthreads();
    int larger = 0;
    Scan(storage).ExclusiveSum(bins[thread], larger);
    if (larger < rank && rank <= larger + bins[thread]) {
      prefix = known << kDigitBits | Link(kChooseThreads - 1 - thread);
      wanted = rank - larger;
    }
  }
  __syncthreads();
  for (int row = thread; row < count; row += kChooseThreads) {
    if (key_of(row) >= prefix) keys[atomicAdd(&gathered, 1)] = key_of(row);
  }
  __syncthreads();

  for (int slot = thread; slot < plan.chosen.rows; slot += kChooseThreads) {
    int place = slot;
    int row = -1;
    if (slot < taken) {
      place = 0;
      for (int other = 0; other < taken; ++other) place += keys[other] > keys[slot] ? 1 : 0;
      row = count - 1 - static_cast<int>(keys[slot] % (Link{1} << row_bits));
    }
    plan.chosen.of_image(blockIdx.y).copy_row(place, all, row);
    if (plan.chosen_labels != nullptr)
      plan.chosen_labels[blockIdx.y * plan.chosen.rows + place] = row + 1;
  }
}

}  // namespace foveal::cuda
