#include "generators/background/background.h"
#include "schedules/common/directives.h"

namespace foveal {

// A task takes a row of cells, in the order of the image's memory.
void schedule_cpu(Cells& p, const Knobs& knobs) {
  const Halide::Var task("task");
  p.output.reorder(p.x, p.y, p.cell_x, p.z).never_partition({p.y, p.cell_x, p.z});
  fuse_all(p.output, {p.z, p.cell_y, p.cell_z, p.n}, task).parallel(task);
  p.output.specialize(p.has_dense_rows).vectorize(p.x, knobs.lanes(), kGuard);
}

void schedule_cpu(Neighbours& p, const Knobs& /*knobs*/) {
  p.output.never_partition_all().parallel(p.which);
}

// Knobs: rows per task.
void schedule_cpu(Surface& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), task("task");
  for (Halide::Func stage : {p.wider.compute_root(), p.output}) {
    stage.vectorize(p.x, knobs.lanes(), kGuard)
        .split(p.y, strip, p.y, knobs["rows"], kGuard)
        .never_partition(p.y);
    fuse_all(stage, {strip, p.z, p.n}, task).parallel(task);
  }
}

}  // namespace foveal
