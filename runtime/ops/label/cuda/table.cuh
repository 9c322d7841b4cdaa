// Readies and finishes the table.
#pragma once

#include "runtime/ops/label/cuda/image.cuh"
#include "runtime/ops/label/tally.h"

namespace foveal::cuda {

__device__ inline int64_t used_rows(const Plan& plan) {
  return min(int64_t{plan.count[blockIdx.y]}, plan.working.rows);
}

// Calls visit(table, row) for the first rows.
template <typename Visit>
__device__ void for_each_row(const Plan& plan, int64_t rows, Visit visit) {
#pragma unroll 1
  for (int64_t row = global_index(); row < rows; row += gridDim.x * kBlockThreads)
    visit(plan.working.of_image(blockIdx.y), row);
}

__device__ inline void start_row(const Table& table, int64_t row) { Tally().store(table, row); }

// Only the components that several tiles may add to need it.
FOVEAL_KERNEL(start_rows, Plan, plan, kBlockThreads) {
  if (used_rows(plan) <= plan.few_rows()) return for_each_row(plan, used_rows(plan), start_row);
  const Image<false> image(plan);
  image.for_each_open_root([&](const Run& root) {
    const int32_t row = image.number_of(root) - 1;
    if (row < plan.working.rows) start_row(plan.working.of_image(blockIdx.y), row);
  });
}

// The caller's rows: unused ones are cleared, and the others copied if they were gathered
// elsewhere.
__device__ inline void export_row(const Plan& plan, int64_t row) {
  const Table table = plan.job.table.of_image(blockIdx.y);
  if (row >= table.rows) return;
  const bool used = row < plan.count[blockIdx.y];
  if (!used || plan.job.chooses())
    table.copy_row(row, plan.working.of_image(blockIdx.y), used ? row : -1);
}

// Where the caller's table is the working one, this also clears its unused rows.
FOVEAL_KERNEL(finish_rows, Plan, plan, kBlockThreads) {
  if (plan.working.centroid != nullptr) for_each_row(plan, used_rows(plan), Tally::finish);
  if (!plan.job.chooses()) export_row(plan, global_index());
}

}  // namespace foveal::cuda
