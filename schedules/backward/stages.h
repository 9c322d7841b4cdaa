// The stages of the backward kernels, which both devices share. Each has its own `Spread`.
#pragma once

#include <Halide.h>

#include <functional>
#include <vector>

#include "generators/backward/gaze_gradient.h"
#include "generators/backward/level_gradient.h"
#include "generators/backward/pyramid_gradient.h"
#include "schedules/common/directives.h"

namespace foveal {

// Shares out these loops of a Func, innermost first and the batch last. Gives the loop of one
// point.
using Spread = std::function<Halide::LoopLevel(Halide::Func, std::vector<Halide::VarOrRVar>)>;

inline void schedule_tables(Samples& p, const Spread& spread) {
  for (int axis = 0; axis < 2; ++axis) {
    spread(p.lookup[axis].compute_root(), {p.pixel, p.spot, p.level, p.k, p.n});
    if (p.is_warped) spread(p.stretch[axis].compute_root(), {p.pixel, p.spot, p.k, p.n});
  }
}

// One point at a time.
inline void keep_in_registers(Halide::Func func, const Halide::LoopLevel& level) {
  func.compute_at(level).store_in(Halide::MemoryType::Register);
  for (const Halide::Var& axis : func.args()) func.bound_extent(axis, 1);
}

inline void schedule_stages(GazeGradient& p, const Spread& spread) {
  schedule_tables(p, spread);
  keep_in_registers(p.total, spread(p.output, {p.field, p.k, p.n}));
  keep_in_registers(p.column, spread(p.column.in().compute_root(), {p.x, p.k, p.n}));
  keep_in_registers(p.blend, {p.column, p.in_column.x});
  if (p.is_warped) keep_in_registers(p.detail, {p.column, p.in_column.x});
}

inline void schedule_stages(LevelGradient& p, const Spread& spread) {
  schedule_tables(p, spread);
  for (Halide::Func& readers : p.readers)
    keep_in_registers(readers, spread(readers.in().compute_root(), {p.source, p.k, p.n}));
  const Halide::Var channel("channel");
  p.output.split(p.c, p.c, channel, LevelGradient::kTogether, kGuard)
      .reorder(channel, p.x, p.y, p.c);
  keep_in_registers(p.total, spread(p.output, {p.x, p.y, p.c, p.n}));
}

inline void schedule_stages(PyramidGradient& p, const Spread& spread) {
  spread(p.output, {p.x, p.y, p.c, p.n});
}

}  // namespace foveal
