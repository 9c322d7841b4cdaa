#include "generators/label/holes.h"
#include "generators/label/label.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: pixels per task.
void schedule_cpu(WordLabel& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), lane("lane"), task("task");
  const Halide::Expr rows = even_part(p.rows, knobs["pixels"] / (p.width + WordLabel::kWordBits));
  p.mask.compute_root()
      .split(p.y, strip, p.y, rows, kGuard)
      .split(p.byte, p.byte, lane, 8, kRoundUp)
      .align_bounds(p.byte, 8)
      .vectorize(lane)
      .fuse(strip, p.n, task)
      .parallel(task);
  for (Halide::Func window : p.windows) {
    window.compute_at(p.mask, p.byte).bound(p.place, -32, 160).vectorize(p.place);
    window.update(0).allow_race_conditions().vectorize(p.whole.x,
                                                       std::min(64, 128 / p.pixel_bytes));
    window.update(1).unscheduled();
  }
  for (Halide::Func per_image : {p.background, p.limits}) {
    if (per_image.defined()) per_image.compute_at(p.mask, task);
  }
}

// Knobs: pixels per task.
void schedule_cpu(Holes& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), task("task");
  for (Halide::Func table : {p.witness, p.disputed}) {
    table.compute_root().vectorize(p.pixel, knobs.lanes(), kGuard);
    table.update().parallel(p.n).never_partition_all();
    p.touched.in(table).compute_at(table, p.around.x);
  }
  p.output
      .split(p.pixel, strip, p.pixel, even_part(p.output.output_buffer().width(), knobs["pixels"]),
             kGuard)
      .fuse(strip, p.n, task)
      .parallel(task)
      .never_partition_all();
}

void schedule_cpu(Cutoff& /*p*/, const Knobs& /*knobs*/) {}

}  // namespace foveal
