#pragma once

#include "schedules/knobs.h"

namespace foveal {

// For a separable resampling, each of whose `vertical` values feeds only one row of the output.
// Just that row is kept: it is still in cache when read, and no task repeats another's work.
template <typename Algorithm>
void schedule_row_by_row(Algorithm& p, Halide::Func& vertical, const Knobs& knobs) {
  const Halide::Var strip("strip"), task("task"), lane("lane");
  const int lanes = 2 * knobs.lanes();
  p.output.split(p.y, strip, p.y, knobs["rows"], kGuard)
      .split(p.x, p.x, lane, lanes, kGuard)
      .vectorize(lane)
      .never_partition(p.y);
  vertical.compute_at(p.output, p.y)
      .hoist_storage(p.output, task)
      .split(p.x, p.x, lane, lanes, kRoundUp)
      .vectorize(lane);
  if (p.packed_channels > 0) {
    p.output.reorder(lane, p.c, p.x, p.y, strip).unroll(p.c);
    vertical.reorder(lane, p.c, p.x).unroll(p.c);
    fuse_all(p.output, {strip, p.n}, task).parallel(task);
  } else {
    fuse_all(p.output, {strip, p.c, p.n}, task).parallel(task);
  }
}

}  // namespace foveal
