#include "generators/foveate/foveate_patched.h"
#include "generators/foveate/foveate_warped.h"
#include "schedules/common/directives.h"

namespace foveal {
namespace {

// Knobs: rows of a patch per task, which builds its own tables. A vector holds a row's pixels.
// Returns the task's loop.
Halide::LoopLevel tile_on_cpu(Sampling& p, const Knobs& knobs) {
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

}  // namespace

void schedule_cpu(PatchedSampling& p, const Knobs& knobs) {
  tile_on_cpu(p, knobs);
  for (int l = 0; l < p.total.num_update_definitions(); ++l) {
    p.total.update(l).reorder(p.x, p.c, p.crops[l]).vectorize(p.x).unroll(p.c);
  }
}

void schedule_cpu(WarpedSampling& p, const Knobs& knobs) {
  const Halide::Var gaze("gaze");
  const Halide::LoopLevel task = tile_on_cpu(p, knobs);
  p.warp.compute_root().bound(p.eighths, 0, p.rim() + 1).fuse(p.k, p.n, gaze).parallel(gaze);
  for (Halide::Func& table : p.stretch) table.compute_at(task).never_partition_all();
  p.rows.compute_at(task)
      .bound(p.field, 0, WarpedSampling::kRowFields)
      .reorder_storage(p.slot, p.field)
      .unroll(p.field)
      .vectorize(p.slot);

  p.column_count.compute_at(task);

  const auto in_vectors = [&](Halide::Func func, const Halide::LoopLevel& level) {
    // Aligned, so that the whole vector has one count of columns.
    return func.compute_at(level)
        .align_bounds(p.x, knobs.lanes())
        .bound_extent(p.x, knobs.lanes())
        .vectorize(p.x);
  };
  const Halide::LoopLevel pixels(p.output, p.x);
  for (const Halide::Func& func : {p.detail, p.bell, p.bell_sum, p.normaliser})
    in_vectors(func, pixels);
  p.detail.unroll(p.sample);
  p.detail.update().reorder(p.x, p.sharpened.x, p.sharpened.y).vectorize(p.x);
  p.bell.bound_storage(p.level, static_cast<int>(p.visits.size()));
  for (Halide::Func func : {p.bell, p.bell_sum})
    func.update().reorder(p.x, p.weighted.x, p.weighted.y).vectorize(p.x);
  for (WarpedSampling::Visit& visit : p.visits) {
    const Halide::RDom& slots = visit.slots;
    in_vectors(visit.weight, pixels).unroll(p.sample);
    visit.weight.update().reorder(p.x, visit.samples.x, visit.samples.y).vectorize(p.x);
    in_vectors(visit.sum, pixels).unroll(p.c);
    visit.sum.update()
        .reorder(p.x, p.c, slots.x, slots.y, slots.z)
        .vectorize(p.x, knobs.lanes(), kRoundUp)
        .unroll(p.c);
    in_vectors(visit.place, {visit.sum, slots.z}).unroll(p.spot);
    in_vectors(visit.column, {visit.sum, slots.y});
    in_vectors(visit.share, {visit.sum, slots.x});
    // A gather would take each index out of a vector again for every row and channel. Storage
    // of its own stays in registers.
    visit.source.compute_at(visit.sum, slots.x)
        .hoist_storage(pixels)
        .bound_extent(p.x, knobs.lanes())
        .unroll(p.x)
        .unroll(p.c);
  }
}

}  // namespace foveal
