#include "generators/label/holes.h"
#include "generators/label/label.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: threads_x and threads_y per block; rows per thread. A thread makes one byte of mask in
// each of its rows, and starts all its loads before using any.
void schedule_gpu(Label& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), ty("ty"), row("row"), block("block");
  const int rows = knobs["rows"];
  p.mask.compute_root()
      .tile(p.byte, p.y, tx, ty, knobs["threads_x"], knobs["threads_y"] * rows, kGuard)
      .split(ty, ty, row, rows)
      .reorder(row, tx, ty)
      .unroll(row)
      .gpu_threads(tx, ty)
      .never_partition_all();
  fuse_all(p.mask, {p.byte, p.y}, block).gpu_blocks(block, p.n);
  p.pixel.bound_extent(p.x, 8).bound_extent(p.y, rows);
  unroll_into_registers(p.pixel, {p.mask, tx}, {p.x, p.y});
  if (p.background.defined()) unroll_into_registers(p.background, {p.mask, tx}, {});
}

// Knobs: threads per block, a pixel each.
void schedule_gpu(Holes& p, const Knobs& knobs) {
  const Halide::Var block("block"), thread("thread");
  const Halide::RVar blocks("blocks"), threads("threads");
  for (Halide::Func stage : {p.witness.compute_root(), p.disputed.compute_root(), p.output}) {
    stage.gpu_tile(p.pixel, block, thread, knobs["threads"], kGuard)
        .gpu_blocks(p.n)
        .never_partition_all();
  }
  for (Halide::Func table : {p.witness, p.disputed}) {
    table.update()
        .allow_race_conditions()
        .split(p.around.y, blocks, threads, knobs["threads"], kGuard)
        .gpu_threads(threads)
        .gpu_blocks(blocks, p.n)
        .never_partition_all();
    unroll_into_registers(p.touched.in(table), {table, p.around.x}, {});
  }
}

void schedule_gpu(Cutoff& p, const Knobs& knobs) {
  const Halide::Var block("block"), thread("thread");
  p.output.gpu_tile(p.n, block, thread, knobs["threads"], kGuard);
}

}  // namespace foveal
