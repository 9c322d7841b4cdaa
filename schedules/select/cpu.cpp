#include "generators/select/select.h"
#include "schedules/common/directives.h"

// Knobs: pixels per task.
void foveal::schedule_cpu(Select& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), task("task");
  for (Halide::Func table : {p.words, p.in_group, p.before})
    table.compute_root().never_partition_all();
  p.before.update().never_partition_all();
  p.output.split(p.pixel, strip, p.pixel, knobs["pixels"], kGuard)
      .fuse(strip, p.n, task)
      .parallel(task)
      .never_partition_all();
}
