#include "generators/repack/repack.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: span, the most elements in one task; columns, those along x where the input is denser
// along y, so that each of its cache lines serves several rows.
void schedule_cpu(Repack& p, const Knobs& knobs) {
  const Halide::Var across("across"), down("down"), task("task");
  const Halide::Expr width = p.output.output_buffer().width();
  const int span = knobs["span"], columns = knobs["columns"], lanes = 2 * knobs.lanes();
  const auto in_tiles = [&](Halide::Stage stage, int tile_x, int tile_y) {
    stage.tile(p.x, p.y, across, down, p.x, p.y, tile_x, tile_y, kGuard).never_partition_all();
    return fuse_all(stage, {across, down, p.z, p.w}, task).parallel(task);
  };
  in_tiles(p.output.specialize(p.transposes || width < lanes), columns, span / columns);
  // Whole rows, since a vector loop steps through all of its tile, even past the row's end.
  Halide::Stage rows = p.output.specialize(width <= span);
  rows.split(p.y, down, p.y, 16, kGuard).never_partition(p.y);
  fuse_all(rows, {down, p.z, p.w}, task).parallel(task);
  in_tiles(p.output, span, 1);
  for (Halide::Stage stage : {rows, Halide::Stage(p.output)})
    stage.specialize(p.input_is_dense).vectorize(p.x, lanes, kGuard);
}

}  // namespace foveal
