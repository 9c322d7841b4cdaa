#pragma once

#include "generators/foveate_patched.h"
#include "generators/foveate_warped.h"
#include "schedules/knobs.h"

namespace foveal {

// Knobs: rows of a patch per task, which builds its own tables. A vector holds a row's pixels.
// Returns the task's loop.
inline Halide::LoopLevel tile_on_cpu(Sampling& p, const Knobs& knobs) {
  const Halide::Var lane("lane"), channel("channel"), strip("strip"), task("task");
  const int lanes = knobs.lanes();
  p.output.split(p.x, p.x, lane, lanes, kGuard)
      .split(p.c, p.c, channel, p.request.channels_together, kRoundUp)
      .split(p.y, strip, p.y, knobs["rows"], kGuard)
      .reorder(lane, channel, p.x, p.y, p.c, strip)
      .never_partition_all();
  fuse_all(p.output, {strip, p.k, p.n}, task).parallel(task);
  p.plan.compute_at(p.output, task);
  for (Halide::Func& table : p.lookup) {
    table.compute_at(p.output, task).vectorize(p.pixel, lanes, kRoundUp).never_partition_all();
  }
  p.total.compute_at(p.output, p.x).bound_extent(p.x, lanes).vectorize(p.x).unroll(p.c);
  return {p.output, task};
}

inline void schedule_cpu(PatchedSampling& p, const Knobs& knobs) {
  tile_on_cpu(p, knobs);
  for (int l = 0; l < p.total.num_update_definitions(); ++l) {
    p.total.update(l).reorder(p.x, p.c, p.crops[l]).vectorize(p.x).unroll(p.c);
  }
}

inline void schedule_cpu(WarpedSampling& p, const Knobs& knobs) {
  const Halide::Var gaze("gaze");
  const Halide::LoopLevel task = tile_on_cpu(p, knobs);
  p.warp.compute_root().fuse(p.k, p.n, gaze).parallel(gaze);
  for (Halide::Func& table : p.stretch) table.compute_at(task).never_partition_all();
  p.rows.compute_at(task)
      .bound(p.field, 0, WarpedSampling::kRowFields)
      .reorder_storage(p.slot, p.field)
      .unroll(p.field)
      .vectorize(p.slot);

  p.subsampled.compute_at(p.output, p.x).vectorize(p.x, knobs.lanes(), kRoundUp);
  p.total.update().reorder(p.x, p.c, p.columns).vectorize(p.x).unroll(p.c);
  const Halide::LoopLevel column(p.total, p.columns.x);
  for (Halide::Func per_sample : {p.detail, p.weights, p.weight_sum, p.normaliser}) {
    per_sample.compute_at(column).vectorize(p.x).unroll(p.sample);
    if (!per_sample.has_update_definition()) continue;
    per_sample.update().reorder(p.x, p.sample, p.weighted_level).vectorize(p.x).unroll(p.sample);
  }
  p.column_sum.compute_at(column).vectorize(p.x).unroll(p.c);
  int stage = 0;
  for (WarpedSampling::Visit& visit : p.visits) {
    p.column_sum.update(stage++)
        .reorder(p.x, p.c, visit.slots.x, visit.slots.y)
        .vectorize(p.x)
        .unroll(p.c);
    visit.across.compute_at(p.column_sum, visit.slots.y).vectorize(p.x);
    visit.share.compute_at(p.column_sum, visit.slots.y).vectorize(p.x).unroll(p.sample);
  }
}

}  // namespace foveal
