// Measuring on the GPU: queues a pass for each part that is wanted.
#include <algorithm>

#include "runtime/core/call.h"
#include "runtime/cuda/embed.h"
#include "runtime/ops/measure/cuda/plan.h"
#include "runtime/ops/measure/job.h"

FOVEAL_EMBEDDED(fvl_measure_stage)

void foveal::measure_on_gpu(Call& call, const MeasureJob& job) {
  using namespace cuda;
  static Module module{fvl_measure_stage_fatbin};
  // A warp that takes several tiles sends a large object's parts to its row less often.
  constexpr int64_t kBlocksPerWorker = 16;
  const int64_t tiles =
      int64_t{divide_up(job.size.width, kGatherTile)} * divide_up(job.size.rows(), kGatherTile);
  const int64_t blocks =
      std::min(divide_up<int64_t>(tiles, kGatherWarps), kBlocksPerWorker * call.workers());
  const Launch per_tile{{blocks, job.images, 1}, {32 * kGatherWarps, 1, 1}};
  const Launch per_row{{divide_up<int64_t>(job.all_rows(), kRowThreads), 1, 1},
                       {kRowThreads, 1, 1}};
  MeasureJob copy = job;
  const auto queue = [&](const void* wanted, const char* kernel, const Launch& shape) {
    void* argument = &copy;
    if (wanted != nullptr) launch(module, kernel, shape, &argument, call.stream());
  };
  queue(job.largest, "gather_largest", per_tile);
  queue(job.boxes, "clear_boxes", per_row);
  queue(job.boxes, "gather_boxes", per_tile);
  queue(job.has_more_than_boxes() ? job.boxes : nullptr, "clear_rows", per_row);
  queue(job.moments, "gather_moments", per_tile);
  queue(job.outlines, "gather_outlines", per_tile);
  queue(job.extremes, "gather_extremes", per_tile);
  queue(job.sums, "gather_sums", per_tile);
  queue(job.boxes, "write_rows", per_row);
}
