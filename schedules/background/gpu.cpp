#include "generators/background/background.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: threads_x and threads_y per block, and rows per thread, all within one cell.
void schedule_gpu(Cells& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), ty("ty"), row("row"), block("block");
  p.output.tile(p.x, p.y, tx, ty, knobs["threads_x"], knobs["threads_y"] * knobs["rows"], kGuard)
      .split(ty, row, ty, knobs["threads_y"])
      .reorder(row, tx, ty)
      .unroll(row)
      .gpu_threads(tx, ty)
      .never_partition_all();
  fuse_all(p.output, {p.x, p.y, p.z, p.cell_x, p.cell_y, p.cell_z}, block).gpu_blocks(block, p.n);
}

// Knobs: threads per block, a value each.
void schedule_gpu(Neighbours& p, const Knobs& knobs) {
  const Halide::Var flat("flat"), thread("thread");
  fuse_all(p.output, {p.x, p.y, p.z, p.n}, flat)
      .gpu_tile(flat, thread, knobs["threads"], kGuard)
      .gpu_blocks(p.which)
      .never_partition_all();
}

// Knobs: threads per block and rows per thread.
void schedule_gpu(Surface& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), row("row"), block("block");
  for (auto [stage, rows] : {std::pair{p.wider.compute_root(), 1}, {p.output, knobs["rows"]}}) {
    stage.tile(p.x, p.y, tx, row, knobs["threads"], rows, kGuard)
        .reorder(row, tx)
        .unroll(row)
        .gpu_threads(tx)
        .never_partition_all();
    fuse_all(stage, {p.x, p.y, p.z}, block).gpu_blocks(block, p.n);
  }
  // Their divisions would cost a thread more than its rows do.
  for (const int axis : {1, 2}) p.places.at(axis).compute_at(p.output, block).gpu_threads(p.x);
  p.places[1].bound_extent(p.x, knobs["rows"]);
  p.places[2].bound_extent(p.x, 1);
}

}  // namespace foveal
