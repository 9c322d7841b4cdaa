#pragma once

#include "generators/label.h"
#include "schedules/knobs.h"

namespace foveal {

// Knobs: rows per task; span, the bytes of mask whose flags are held at once.
inline void schedule_cpu(Label& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), piece("piece"), task("task");
  p.mask.compute_root()
      .split(p.y, strip, p.y, knobs["rows"], kGuard)
      .split(p.byte, piece, p.byte, knobs["span"], kGuard)
      .vectorize(p.byte, 8, kGuard)
      .fuse(strip, p.n, task)
      .parallel(task);
  p.flag.compute_at(p.mask, piece)
      .store_in(Halide::MemoryType::Stack)
      .vectorize(p.x, 4 * knobs.lanes(), kRoundUp);
}

}  // namespace foveal
