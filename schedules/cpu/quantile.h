#pragma once

#include "generators/quantile.h"
#include "schedules/knobs.h"

namespace foveal {

// Knobs: passes; ways, the tables of the first pass; pieces per thread; step, the elements whose
// counters are worked out together.
inline Quantile::Partition cpu_partition(const Halide::Expr& length, const Halide::Expr& workers,
                                         const Knobs& knobs) {
  // Clearing and merging a piece's counters costs about as much as counting this many elements.
  constexpr int kShortestPiece = 1 << 15;
  const Halide::Expr pieces =
      Halide::clamp(length / kShortestPiece, 1, Halide::max(workers, 1) * knobs["pieces"]);
  const Halide::Expr steps = (length - 1) / pieces / knobs["step"] + 1;
  return {knobs["passes"], knobs["step"], 1, steps, knobs["ways"]};
}

// Vectors work out which counter each element takes, and a scalar loop adds.
inline void schedule_cpu(Quantile& p, const Knobs& knobs) {
  const Halide::Var task("task");
  const int lanes = knobs.lanes();
  for (Quantile::Pass& pass : p.passes) {
    pass.counter.compute_at(pass.partial, pass.element.z).vectorize(p.lane, 2 * lanes);
    Halide::Func pieces = pass.partial.in();
    pieces.compute_root().vectorize(p.bin, lanes).fuse(p.piece, p.row, task).parallel(task);
    pass.partial.compute_at(pieces, task).vectorize(p.bin, lanes);
    pass.partial.update().unroll(pass.element.x, 8);
    pass.histogram.compute_root().vectorize(p.bin, lanes);
    pass.histogram.update().parallel(p.row);
    pass.found.compute_root().bound(p.side, 0, 2).parallel(p.row);
  }
}

}  // namespace foveal
