#pragma once

#include "generators/foveate.h"
#include "schedules/knobs.h"

namespace foveal {

// Knobs: rows of a patch per task. A vector of pixels works out each sample's weights once for
// the channels that are taken together.
inline void schedule_cpu(Foveate& p, const Knobs& knobs) {
  const Halide::Var lane("lane"), channel("channel"), strip("strip"), task("task");
  const int lanes = knobs.lanes();
  for (Halide::Func table : {p.warp, p.lookup}) {
    table.compute_root().fuse(p.k, p.n, task).parallel(task);
  }
  p.lookup.vectorize(p.pixel, lanes, kRoundUp);

  p.output.split(p.x, p.x, lane, lanes, kGuard)
      .split(p.c, p.c, channel, p.channels_together, kRoundUp)
      .split(p.y, strip, p.y, knobs["rows"], kGuard)
      .reorder(lane, channel, p.x, p.y, p.c, strip)
      .never_partition_all();
  fuse_all(p.output, {strip, p.k, p.n}, task).parallel(task);
  p.levels_read.compute_at(p.output, task);
  p.total.compute_at(p.output, p.x).bound_extent(p.x, lanes).vectorize(p.x).unroll(p.c);
  p.total.update().reorder(p.x, p.c, p.subsample).vectorize(p.x).unroll(p.c);
  p.weights.compute_at(p.total, p.subsample).vectorize(p.x);
}

}  // namespace foveal
