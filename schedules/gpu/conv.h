#pragma once

#include "generators/conv.h"
#include "schedules/knobs.h"

namespace foveal {

// A thread keeps a tile of sums in registers, and for each term loads the tile's column and row
// of the two matrices. Neighbouring threads run along the dense axis.
// Knobs: tile_x, tile_y and tile_c per thread; threads_x, threads_y and threads_c per block;
// unroll, input channels per trip of the innermost loop.
inline void schedule_gpu(Conv& p, const Knobs& knobs) {
  const Halide::Var xi("xi"), yi("yi"), ci("c_in_tile"), tx("tx"), ty("ty"), tc("tc");
  const Halide::Var block("block"), lane("lane");
  const int tile_x = knobs["tile_x"];
  const int tile_y = knobs["tile_y"];
  const int tile_c = knobs["tile_c"];
  p.output.split(p.x, p.x, tx, tile_x * knobs["threads_x"], kGuard)
      .split(p.y, p.y, ty, tile_y * knobs["threads_y"], kGuard)
      .split(p.c, p.c, tc, tile_c * knobs["threads_c"], kGuard)
      .split(tx, tx, xi, tile_x)
      .split(ty, ty, yi, tile_y)
      .split(tc, tc, ci, tile_c)
      .unroll(xi)
      .unroll(yi)
      .unroll(ci)
      .never_partition_all();
  if (p.channels_last) {
    p.output.reorder(ci, xi, yi, tc, tx, ty, p.c, p.x, p.y, p.z).gpu_threads(tc, tx, ty);
  } else {
    p.output.reorder(xi, yi, ci, tx, ty, tc, p.c, p.x, p.y, p.z).gpu_threads(tx, ty, tc);
  }
  fuse_all(p.output, {p.c, p.x, p.y, p.z, p.g}, block).gpu_blocks(block, p.n);

  p.product.bound_extent(p.x, tile_x).bound_extent(p.y, tile_y).bound_extent(p.c, tile_c);
  for (const Halide::Var& axis : {p.z, p.g, p.n}) p.product.bound_extent(axis, 1);
  unroll_into_registers(p.product, {p.output, p.channels_last ? tc : tx}, {p.x, p.y, p.c});
  Halide::Stage sums = p.product.update();
  sums.reorder(p.c, p.x, p.y, p.term.x, p.term.y, p.term.z, p.term.w)
      .unroll(p.c)
      .unroll(p.x)
      .unroll(p.y)
      .never_partition_all();
  const Halide::RVar channel("channel");
  sums.split(p.term.x, p.term.x, channel, knobs["unroll"], kGuard).unroll(channel);

  unroll_into_registers(p.columns, {p.product, channel}, {p.x, p.y});
  if (tile_c % 4 == 0) p.filters.split(p.c, p.c, lane, 4).vectorize(lane);
  unroll_into_registers(p.filters, {p.product, channel}, {p.c});
}

}  // namespace foveal
