#include "generators/threshold/noise.h"
#include "generators/threshold/otsu.h"
#include "generators/threshold/wide_otsu.h"
#include "schedules/common/directives.h"
#include "schedules/common/histogram.h"

namespace foveal {

Otsu::Partition cpu_partition(const Knobs& knobs) {
  return {knobs["lanes"], knobs["steps"], knobs["ways"]};
}

// A task takes a piece.
void schedule_cpu(Otsu& p, const Knobs& knobs) {
  const Halide::Var task("task");
  const int lanes = knobs.lanes();
  Halide::Func ranges = p.piece_range.in();
  ranges.compute_root().fuse(p.piece, p.n, task).parallel(task);
  p.piece_range.compute_at(ranges, task);
  p.lane_range.compute_at(ranges, task).vectorize(p.lane, lanes);
  p.lane_range.update().reorder(p.lane, p.steps).vectorize(p.lane, lanes);
  p.grid.compute_root();
  p.range.compute_at(p.grid, p.n);

  count_on_cpu(p.counts, lanes, 4 * lanes);
  p.output.parallel(p.n);
  p.counts.total.compute_at(p.output, p.n);
  p.separation.compute_at(p.output, p.n).vectorize(p.bin, lanes);
  p.group_sums.compute_at(p.output, p.n);
  p.group_best.compute_at(p.output, p.n);
  p.classes.compute_at(p.separation, p.bin).vectorize(p.bin).update().vectorize(p.bin);
}

// Knobs: lanes per task.
void schedule_cpu(WideOtsu& p, const Knobs& knobs) {
  const Halide::Var task("task"), group("group");
  for (WideOtsu::Tally& tally : p.tallies) {
    Halide::Func pieces = tally.total.in();
    pieces.compute_root().vectorize(p.lane, knobs.lanes()).fuse(p.piece, p.n, task).parallel(task);
    tally.total.compute_at(pieces, task).vectorize(p.lane, knobs.lanes());
  }
  for (Halide::Func& reduction : p.reductions) {
    Halide::Func all = reduction.in();
    all.compute_root()
        .split(p.lane, group, p.lane, knobs["lanes"], kGuard)
        .fuse(group, p.n, task)
        .parallel(task);
    reduction.compute_at(all, p.lane);
  }
}

// Knobs: pixels per task.
void schedule_cpu(Sample& p, const Knobs& knobs) {
  const Halide::Var task("task");
  p.output.split(p.index, task, p.index, knobs["pixels"], kGuard)
      .reorder(p.row, p.index, task, p.n)
      .unroll(p.row)
      .fuse(task, p.n, task)
      .parallel(task);
  // A loop of nothing but loads waits for many at once.
  p.places.compute_at(p.output, task);
  p.pairs.compute_at(p.output, task);
}

// A task takes an image.
void schedule_cpu(NoiseCut& p, const Knobs& knobs) {
  p.output.parallel(p.n);
  p.moments.compute_at(p.output, p.n);
  p.by_piece.compute_at(p.moments, p.moments.rvars()[0]);
  for (Halide::Func sums : {p.by_lane, p.by_share}) {
    sums.compute_at(p.moments, p.moments.rvars()[0]);
    sums.vectorize(p.lane, knobs.lanes());
    sums.update().reorder(p.lane, sums.rvars()[0]).vectorize(p.lane, knobs.lanes());
  }
}

}  // namespace foveal
