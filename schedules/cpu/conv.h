#pragma once

#include "generators/conv.h"
#include "schedules/knobs.h"

namespace foveal {

// A tile of sums stays in registers for the whole reduction. Vectors run along the dense axis: x
// for channels first, and output channels for channels last.
// Knobs: tile_x, tile_y and tile_c, counting vectors along the dense axis; span (in tiles) and
// rows (in tiles), a task's part of the output, whose input is padded once; unroll, input channels
// per trip of the innermost loop.
inline void schedule_cpu(Conv& p, const Knobs& knobs) {
  const Halide::Var xo("xo"), yo("yo"), xi("xi"), yi("yi"), ci("c_in_tile");
  const Halide::Var lane("lane"), task("task");
  const int lanes = knobs.lanes();
  const int tile_x = knobs["tile_x"] * (p.channels_last ? 1 : lanes);
  const int tile_y = knobs["tile_y"];
  const int tile_c = knobs["tile_c"] * (p.channels_last ? lanes : 1);

  // Tiles first and tasks second, so that a task skips its tiles that lie outside the output.
  p.output.tile(p.x, p.y, xi, yi, tile_x, tile_y, kGuard)
      .tile(p.x, p.y, xo, yo, p.x, p.y, knobs["span"], knobs["rows"], kGuard)
      .split(p.c, p.c, ci, tile_c, kGuard)
      .never_partition_all();
  // Without a loop of its own, bounds inference loses sight of a task having a single z.
  const Halide::Var zi("zi");
  p.output.split(p.z, p.z, zi, 1, kGuard);
  const Halide::Var dense_in_tile = p.channels_last ? ci : xi;
  const Halide::Var other_in_tile = p.channels_last ? xi : ci;
  p.output.split(dense_in_tile, dense_in_tile, lane, lanes)
      .vectorize(lane)
      .reorder(lane, dense_in_tile, other_in_tile, yi, p.x, p.y, p.c, zi, xo, yo);
  fuse_all(p.output, {xo, yo, p.z, p.g, p.n}, task).parallel(task);

  const Halide::Var dense = p.channels_last ? p.c : p.x;
  const Halide::Var other = p.channels_last ? p.x : p.c;
  p.product.compute_at(p.output, p.x)
      .reorder_storage(dense, other, p.y, p.z)
      .bound_extent(p.x, tile_x)
      .bound_extent(p.y, tile_y)
      .bound_extent(p.c, tile_c)
      .bound_extent(p.z, 1);
  for (Halide::Stage stage : {Halide::Stage(p.product), p.product.update()}) {
    stage.split(dense, dense, lane, lanes).vectorize(lane).unroll(dense).unroll(other).unroll(p.y);
  }
  Halide::Stage sums = p.product.update();
  sums.reorder(lane, dense, other, p.y, p.term.x, p.term.y, p.term.z, p.term.w);
  if (knobs["unroll"] > 1) sums.unroll(p.term.x, knobs["unroll"], kGuard);
  // Along x only a stride of 1 gives whole-vector loads.
  if (!p.channels_last) sums.specialize(p.request.axes[0].stride == 1);

  p.padded.compute_at(p.output, task).never_partition({p.y, p.z});
  if (p.channels_last) {
    p.padded.reorder_storage(p.c, p.x, p.y, p.z).reorder(p.c, p.x, p.y, p.z);
    p.padded.vectorize(p.c, lanes, kGuard).never_partition(p.x);
  } else {
    p.padded.vectorize(p.x, lanes, kRoundUp);
  }
}

}  // namespace foveal
