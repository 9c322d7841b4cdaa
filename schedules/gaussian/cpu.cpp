#include <algorithm>

#include "generators/gaussian/coarse.h"
#include "generators/gaussian/score.h"
#include "generators/gaussian/spread.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: span and rows, a task's tile; vectors, the sums in flight. The tile's channel mix stays
// in the second-level cache, and one row of blur_y in the first.
void schedule_cpu(Score& p, const Knobs& knobs) {
  const Halide::Var xo("xo"), yo("yo"), lane("lane"), task("task");
  const int lanes = knobs.lanes();
  const int step = lanes * knobs["vectors"];
  p.taps.compute_root().bound(p.tap, 1, kLongestScore).bound(p.axis, 0, 2);
  p.taps.unroll(p.tap).unroll(p.axis);
  p.output.split(p.x, p.x, lane, step, kGuard)
      .tile(p.x, p.y, xo, yo, p.x, p.y, std::max(knobs["span"] / step, 1), knobs["rows"], kGuard)
      .vectorize(lane);
  fuse_all(p.output, {xo, yo, p.n}, task).parallel(task);
  p.mix.compute_at(p.output, task).vectorize(p.x, 2 * lanes, kRoundUp).never_partition(p.y);
  // A tile's rows are too short for the processor to see the next one coming.
  if (knobs.has("grey"))
    p.mix.prefetch(p.image, p.x, p.y, 2, Halide::PrefetchBoundStrategy::NonFaulting);

  Halide::Func row = p.blur_y.in();
  row.compute_at(p.output, p.y)
      .store_in(Halide::MemoryType::Stack)
      .split(p.x, p.x, lane, step, kRoundUp)
      .vectorize(lane);
  p.blur_y.compute_at(row, p.x);
  p.blur_x.compute_at(p.output, p.x);
  for (auto [sum, offset] : {std::pair{p.blur_y, p.offset_y}, {p.blur_x, p.offset_x}}) {
    sum.bound_extent(p.x, step).vectorize(p.x);
    sum.update().reorder(p.x, offset).vectorize(p.x);
    if (Halide::Internal::is_const(p.radius_x)) sum.update().unroll(offset);
  }
}

// Knobs: span and rows, a task's tile of the coarse grid.
void schedule_cpu(Shrink& p, const Knobs& knobs) {
  const Halide::Var xo("xo"), yo("yo"), lane("lane"), task("task");
  const int lanes = knobs.lanes();
  p.output.split(p.x, p.x, lane, lanes, kGuard)
      .tile(p.x, p.y, xo, yo, p.x, p.y, knobs["span"] / lanes, knobs["rows"], kGuard)
      .vectorize(lane)
      .never_partition(p.y);
  fuse_all(p.output, {xo, yo, p.n}, task).parallel(task);
  p.shorter.compute_at(p.output, p.y)
      .store_in(Halide::MemoryType::Stack)
      .vectorize(p.x, lanes, kRoundUp);
  // Each row is converted and padded once, as the task comes to it.
  p.source.store_at(p.output, task)
      .compute_at(p.output, p.y)
      .fold_storage(p.y, 32)
      .vectorize(p.x, 2 * lanes, kRoundUp)
      .never_partition(p.y);
}

// Knobs: span and rows, a task's tile. Splits by the step make each phase a constant.
void schedule_cpu(Enlarge& p, const Knobs& knobs) {
  const Halide::Var xo("xo"), yo("yo"), lane("lane"), phase("phase"), task("task");
  const int lanes = knobs.lanes();
  p.output.tile(p.x, p.y, lane, phase, 2 * lanes, kCoarseStep, kGuard)
      .tile(p.x, p.y, xo, yo, p.x, p.y, knobs["span"] / (2 * lanes), knobs["rows"] / kCoarseStep,
            kGuard)
      .vectorize(lane)
      .unroll(phase)
      .never_partition(p.y);
  fuse_all(p.output, {xo, yo, p.n}, task).parallel(task);
  p.wider.compute_at(p.output, task)
      .align_bounds(p.x, kCoarseStep)
      .split(p.x, p.x, phase, kCoarseStep, kRoundUp)
      .unroll(phase)
      .vectorize(p.x, lanes, kRoundUp);
  p.source.compute_at(p.wider, p.y)
      .store_in(Halide::MemoryType::Stack)
      .vectorize(p.x, lanes, kRoundUp);
}

// Knobs: span and rows, a task's tile.
void schedule_cpu(Spread& p, const Knobs& knobs) {
  const Halide::Var xo("xo"), yo("yo"), lane("lane"), task("task");
  const int step = 2 * knobs.lanes() * 32 / p.taps.type().bits();
  p.taps.compute_root().bound(p.tap, 0, kLongestSpread + 1).unroll(p.tap);
  p.output.split(p.x, p.x, lane, step, kGuard)
      .tile(p.x, p.y, xo, yo, p.x, p.y, knobs["span"] / step, knobs["rows"], kGuard)
      .vectorize(lane)
      .never_partition(p.y);
  fuse_all(p.output, {xo, yo, p.n}, task).parallel(task);
  p.sums.compute_at(p.output, p.x).bound_extent(p.x, step).vectorize(p.x);
  p.sums.update().reorder(p.x, p.term).vectorize(p.x).never_partition_all();
  if (p.along_x && p.resamples) return;
  p.source.compute_at(p.output, p.along_x ? p.y : task)
      .vectorize(p.x, step, kRoundUp)
      .never_partition(p.y);
}

// It reads one pixel in many, which is not worth a thread.
void schedule_cpu(Gaps& /*p*/, const Knobs& /*knobs*/) {}

}  // namespace foveal
