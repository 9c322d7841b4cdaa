#include "generators/select/select.h"
#include "schedules/common/directives.h"

// Knobs: pixels per task.
void foveal::schedule_cpu(Select& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), task("task");
  for (Halide::Func table : {p.words, p.in_group, p.before, p.number})
    table.compute_root().never_partition_all();
  p.before.update().never_partition_all();
  p.output
      .split(p.pixel, strip, p.pixel, even_part(p.output.output_buffer().width(), knobs["pixels"]),
             kGuard)
      .vectorize(p.pixel, knobs.lanes(), kGuard)
      .fuse(strip, p.n, task)
      .parallel(task);
}
