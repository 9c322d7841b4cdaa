// Measuring's kernels as one module. cuda_stage.cpp launches them.
#include "runtime/ops/measure/columns.h"
#include "runtime/ops/measure/cuda/gather.cuh"

namespace foveal::cuda {

#define FOVEAL_KERNEL(name, threads) \
  extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ MeasureJob job)

FOVEAL_KERNEL(gather_boxes, 32 * kGatherWarps) { gather<Box>(job); }
FOVEAL_KERNEL(gather_moments, 32 * kGatherWarps) { gather<Moments>(job); }
FOVEAL_KERNEL(gather_outlines, 32 * kGatherWarps) { gather<Outline>(job); }
FOVEAL_KERNEL(gather_extremes, 32 * kGatherWarps) { gather<Extremes>(job); }
FOVEAL_KERNEL(gather_sums, 32 * kGatherWarps) { gather<Sums>(job); }
FOVEAL_KERNEL(gather_largest, 32 * kGatherWarps) { find_largest(job); }

FOVEAL_KERNEL(clear_boxes, kRowThreads) {
  const int64_t row = int64_t{blockIdx.x} * kRowThreads + threadIdx.x;
  if (row < job.all_rows()) job.boxes[row] = {};
}

FOVEAL_KERNEL(clear_rows, kRowThreads) {
  const int64_t row = int64_t{blockIdx.x} * kRowThreads + threadIdx.x;
  if (row < job.all_rows()) clear_row(job, row);
}

FOVEAL_KERNEL(write_rows, kRowThreads) {
  const int64_t row = int64_t{blockIdx.x} * kRowThreads + threadIdx.x;
  if (row < job.all_rows()) RowWriter(job, row).write();
}

}  // namespace foveal::cuda
