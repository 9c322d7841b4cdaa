#pragma once

#include "generators/pack_weights.h"
#include "schedules/knobs.h"

namespace foveal {

// Taps before input channels reads each filter in the order it is stored.
inline void schedule_cpu(PackWeights& p, const Knobs& /*knobs*/) {
  const Halide::Var task("task");
  p.output.reorder(p.lane, p.tap, p.ci).vectorize(p.lane).fuse(p.block, p.g, task).parallel(task);
}

}  // namespace foveal
