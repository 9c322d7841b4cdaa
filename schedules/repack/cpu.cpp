#include "generators/repack/repack.h"
#include "schedules/common/directives.h"
#include "schedules/passes/no_region_checks.h"

namespace foveal {

// Knobs: span, the most elements in one task; columns, those along x where the input is denser
// along y, so that each of its cache lines serves several rows. Every program links all the
// variants, so a tile's size is data, and not a further specialisation.
void schedule_cpu(Repack& p, const Knobs& knobs) {
  const Halide::Var across("across"), down("down"), lane("lane"), task("task");
  const Halide::OutputImageParam buffer = p.output.output_buffer();
  const int span = knobs["span"], lanes = 2 * knobs.lanes();
  const auto in_tiles = [&](Halide::Stage stage, int step, const Halide::Expr& most_steps) {
    const Halide::Expr steps = even_part((buffer.width() + step - 1) / step, most_steps);
    const Halide::Expr rows = even_part(buffer.height(), span / step / steps);
    stage.tile(p.x, p.y, across, down, p.x, p.y, steps, rows, kGuard).never_partition_all();
    fuse_all(stage, {across, down, p.z, p.w}, task).parallel(task);
  };
  Halide::Stage dense = p.output.specialize(p.input_is_dense && buffer.width() >= lanes);
  in_tiles(dense.split(p.x, p.x, lane, lanes, kGuard).vectorize(lane), lanes, span / lanes);
  in_tiles(p.output, 1, Halide::select(p.transposes, knobs["columns"], span));
}

void add_pointwise_pass(Halide::Pipeline pipeline) {
  pipeline.add_custom_lowering_pass(new NoRegionChecks);
}

}  // namespace foveal
