#include "generators/label/holes.h"
#include "generators/label/label.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: rows per task. A row of mask is whole vectors of 8 bytes, whose 64 flags stay in
// registers.
void schedule_cpu(Label& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), lane("lane"), task("task");
  p.mask.compute_root()
      .split(p.y, strip, p.y, knobs["rows"], kGuard)
      .split(p.byte, p.byte, lane, 8, kRoundUp)
      .vectorize(lane)
      .fuse(strip, p.n, task)
      .parallel(task);
  p.flag.compute_at(p.mask, p.byte).vectorize(p.x);
  if (p.background.defined()) p.background.compute_at(p.mask, task);
}

// Knobs: pixels per task.
void schedule_cpu(Holes& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), task("task");
  for (Halide::Func table : {p.witness, p.disputed}) {
    table.compute_root().vectorize(p.pixel, knobs.lanes(), kGuard);
    table.update().parallel(p.n).never_partition_all();
    p.touched.in(table).compute_at(table, p.around.x);
  }
  p.output.split(p.pixel, strip, p.pixel, knobs["pixels"], kGuard)
      .fuse(strip, p.n, task)
      .parallel(task)
      .never_partition_all();
}

void schedule_cpu(Cutoff& /*p*/, const Knobs& /*knobs*/) {}

}  // namespace foveal
