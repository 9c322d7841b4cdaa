#pragma once

#include "generators/pyramid.h"
#include "schedules/knobs.h"

namespace foveal {

// Knobs: rows per task. Each blur_y value feeds only one output row, so just that row is kept: it
// is still in cache when read, and no task repeats another's work.
inline void schedule_cpu(PyramidStep& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), task("task"), lane("lane");
  const int lanes = 2 * knobs.lanes();
  p.output.split(p.y, strip, p.y, knobs["rows"], kGuard)
      .split(p.x, p.x, lane, lanes, kGuard)
      .vectorize(lane)
      .never_partition(p.y);
  p.blur_y.compute_at(p.output, p.y)
      .hoist_storage(p.output, task)
      .split(p.x, p.x, lane, lanes, kRoundUp)
      .vectorize(lane);
  if (p.packed_channels > 0) {
    p.output.reorder(lane, p.c, p.x, p.y, strip).unroll(p.c);
    p.blur_y.reorder(lane, p.c, p.x).unroll(p.c);
    fuse_all(p.output, {strip, p.n}, task).parallel(task);
  } else {
    fuse_all(p.output, {strip, p.c, p.n}, task).parallel(task);
  }
}

}  // namespace foveal
