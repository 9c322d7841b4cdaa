#include "generators/distance/envelope.h"
#include "generators/distance/nearest.h"
#include "generators/distance/sweep.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: span, the lines that a task takes side by side.
void schedule_cpu(Sweep& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), task("task"), lane("lane"), row("row");
  const int lanes = knobs.lanes();
  p.seeds.compute_root()
      .split(p.inner, strip, p.inner, knobs["span"], kGuard)
      .split(p.inner, p.inner, lane, lanes, kGuard)
      .vectorize(lane);
  fuse_all(p.seeds, {strip, p.band, p.outer}, task).parallel(task);
  p.packing.compute_at(p.seeds, task).vectorize(p.inner, lanes, kGuard);
  p.packing.update()
      .reorder(p.inner, p.bit)
      .vectorize(p.inner, lanes, kGuard)
      .never_partition(p.bit);
  p.passed.compute_root().vectorize(p.inner, lanes, kGuard);
  p.passed.update().reorder(p.inner, p.step).vectorize(p.inner, lanes, kGuard);
  p.output.split(p.place, p.place, row, Sweep::kBand, kGuard).never_partition(row);
  // A vector loop steps through all of its span, even past the end of a narrow image.
  Halide::Stage narrow = p.output.specialize(p.output.output_buffer().width() <= knobs["span"]);
  narrow.vectorize(p.inner, lanes, kGuard).fuse(p.place, p.outer, task).parallel(task);
  p.output.split(p.inner, strip, p.inner, knobs["span"], kGuard)
      .reorder(row, strip)
      .vectorize(p.inner, lanes, kGuard);
  fuse_all(p.output, {strip, p.place, p.outer}, task).parallel(task);
}

// Knobs: lines per task. An interval's samples search the same places, so they are one vector.
void schedule_cpu(Envelope& p, const Knobs& knobs) {
  const Halide::Var lane("own_lane"), line("line"), task("task");
  const bool is_along = knobs.has("along");
  p.output.split(p.sample, p.sample, lane, kSamplesPerInterval, kGuard).vectorize(lane);
  if (is_along) {
    p.output.split(p.outer, task, line, knobs["lines"], kGuard)
        .reorder(lane, p.sample, p.inner, line);
  } else {
    p.output.split(p.inner, p.inner, line, knobs["lines"], kGuard)
        .reorder(lane, line, p.sample, p.inner)
        .fuse(p.inner, p.outer, task);
  }
  p.output.parallel(task).never_partition({line, task});
  p.range.compute_at(p.output, is_along ? p.sample : line);
  p.least.compute_at(p.output, is_along ? p.sample : line)
      .bound(p.lane, 0, kSamplesPerInterval)
      .bound_extent(p.group, 1)
      .vectorize(p.lane);
  p.least.update().reorder(p.lane, p.step).vectorize(p.lane).never_partition_all();
}

// Knobs: rows per task.
void schedule_cpu(Nearest& p, const Knobs& knobs) {
  const Halide::Var row("row"), task("task");
  fuse_all(p.output, {p.y, p.z, p.n}, row)
      .split(row, task, row, knobs["rows"], kGuard)
      .parallel(task)
      .never_partition_all();
}

}  // namespace foveal
