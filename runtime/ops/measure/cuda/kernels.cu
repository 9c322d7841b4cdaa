// Measuring's kernels as one module. cuda_stage.cpp launches them.
#include "runtime/cuda/kernel.cuh"
#include "runtime/ops/measure/columns.h"
#include "runtime/ops/measure/cuda/gather.cuh"

namespace foveal::cuda {

FOVEAL_KERNEL(gather_boxes, MeasureJob, job, 32 * kGatherWarps) { gather<Box>(job); }
FOVEAL_KERNEL(gather_moments, MeasureJob, job, 32 * kGatherWarps) { gather<Moments>(job); }
FOVEAL_KERNEL(gather_outlines, MeasureJob, job, 32 * kGatherWarps) { gather<Outline>(job); }
FOVEAL_KERNEL(gather_extremes, MeasureJob, job, 32 * kGatherWarps) { gather<Extremes>(job); }
FOVEAL_KERNEL(gather_sums, MeasureJob, job, 32 * kGatherWarps) { gather<Sums>(job); }
FOVEAL_KERNEL(gather_largest, MeasureJob, job, 32 * kGatherWarps) { find_largest(job); }

FOVEAL_KERNEL(clear_boxes, MeasureJob, job, kRowThreads) {
  const int64_t row = int64_t{blockIdx.x} * kRowThreads + threadIdx.x;
  if (row < job.all_rows()) job.boxes[row] = {};
}

FOVEAL_KERNEL(clear_rows, MeasureJob, job, kRowThreads) {
  const int64_t row = int64_t{blockIdx.x} * kRowThreads + threadIdx.x;
  if (row < job.all_rows()) clear_row(job, row);
}

FOVEAL_KERNEL(write_rows, MeasureJob, job, kRowThreads) {
  const int64_t row = int64_t{blockIdx.x} * kRowThreads + threadIdx.x;
  if (row < job.all_rows()) RowWriter(job, row).write();
}

}  // namespace foveal::cuda
