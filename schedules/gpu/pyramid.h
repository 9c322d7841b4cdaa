#pragma once

#include "generators/pyramid.h"
#include "schedules/knobs.h"

namespace foveal {

// Knobs: threads_x and threads_y per block; rows per thread. A thread's rows share most of their
// input, which it loads once into registers; the cache serves its neighbours.
inline void schedule_gpu(PyramidStep& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), ty("ty"), row("row"), block("block");

  p.output.tile(p.x, p.y, tx, ty, knobs["threads_x"], knobs["threads_y"] * knobs["rows"], kGuard)
      .split(ty, ty, row, knobs["rows"])
      .reorder(row, tx, ty, p.c, p.x, p.y, p.n)
      .unroll(row)
      .gpu_threads(tx, ty)
      .never_partition_all();
  fuse_all(p.output, {p.c, p.x, p.y}, block).gpu_blocks(block, p.n);
  p.source.bound_extent(p.y, 2 * knobs["rows"] + 3).bound_extent(p.x, 5);
  unroll_into_registers(p.source, {p.output, tx}, {p.x, p.y});
}

}  // namespace foveal
