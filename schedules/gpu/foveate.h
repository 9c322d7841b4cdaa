#pragma once

#include "generators/foveate.h"
#include "schedules/knobs.h"

namespace foveal {

// Knobs: threads_x and threads_y, a block's tile of the patch. A thread takes one pixel.
inline void schedule_gpu(Foveate& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), ty("ty"), channel("channel"), block("block");
  p.warp.compute_root().split(p.pixel, p.pixel, tx, 32, kGuard).reorder(tx, p.spot, p.pixel);
  fuse_all(p.warp, {p.pixel, p.axis, p.k}, block).gpu_blocks(block, p.n).gpu_threads(tx, p.spot);
  p.lookup.compute_root().split(p.pixel, p.pixel, tx, 32, kGuard).reorder(tx, p.spot, p.pixel);
  fuse_all(p.lookup, {p.pixel, p.level, p.axis, p.k}, block)
      .gpu_blocks(block, p.n)
      .gpu_threads(tx, p.spot);

  p.output.tile(p.x, p.y, tx, ty, knobs["threads_x"], knobs["threads_y"], kGuard)
      .split(p.c, p.c, channel, p.channels_together, kRoundUp)
      .reorder(channel, tx, ty, p.x, p.y, p.c)
      .unroll(channel)
      .gpu_threads(tx, ty)
      .never_partition_all();
  fuse_all(p.output, {p.x, p.y, p.c, p.k}, block).gpu_blocks(block, p.n);
  unroll_into_registers(p.levels_read, {p.output, tx}, {});
  unroll_into_registers(p.total, {p.output, tx}, {p.c});
  p.total.update().reorder(p.c, p.subsample).unroll(p.c);
  unroll_into_registers(p.weights, {p.total, p.subsample}, {});
}

}  // namespace foveal
