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

using Loops = std::vector<Halide::VarOrRVar>;

// Each shares out these loops of a Func, innermost first and the batch last. Halide loses the
// bounds of what is computed inside three fused loops, or inside two that are then split.
struct Spread {
  // Nothing can be computed inside.
  std::function<void(Halide::Func, Loops)> flat;
  // The last two are the gaze and the batch. Gives the loop of one point.
  std::function<Halide::LoopLevel(Halide::Func, Loops)> by_rows;
  // Likewise, for the two axes of a patch, which may be narrow.
  std::function<Halide::LoopLevel(Halide::Func, Loops)> by_tiles;
};

// All of it along `unrolled`, at one point of its other axes.
inline void keep_in_registers(Halide::Func func, const Halide::LoopLevel& level,
                              const std::vector<std::pair<Halide::Var, int>>& unrolled = {}) {
  func.compute_at(level).store_in(Halide::MemoryType::Register);
  for (const Halide::Var& axis : func.args()) {
    int extent = 1;
    for (const auto& [own, steps] : unrolled) extent = own.same_as(axis) ? steps : extent;
    func.bound_extent(axis, extent);
    if (extent > 1) func.unroll(axis);
  }
}

inline void schedule_tables(Samples& p, const Spread& spread) {
  spread.flat(p.plan.compute_root(), {p.k, p.n});
  if (!p.is_warped) return;
  p.warp.compute_root().bound(p.spot, 0, p.spots);
  spread.flat(p.warp, {p.spot, p.half, p.kind, p.k, p.n});
}

inline void schedule_places(Halide::Func& table, const Samples& p, const Spread& spread) {
  table.compute_root().bound(p.spot, 0, p.spots);
  spread.flat(table.reorder(p.level, p.spot, p.pixel), {p.spot, p.pixel, p.k, p.n});
}

inline void schedule_stages(GazeGradient& p, const Spread& spread) {
  schedule_tables(p, spread);
  keep_in_registers(p.total, spread.by_rows(p.output, {p.field, p.k, p.n}));
  keep_in_registers(p.column, spread.by_rows(p.column.in().compute_root(), {p.x, p.k, p.n}));
  p.part.in().compute_root().reorder(p.group, p.x, p.strip);
  spread.by_rows(p.part.in(), {p.x, p.strip, p.k, p.n});
  keep_in_registers(p.part, {p.part.in(), p.group});
  const Halide::LoopLevel point(p.part, p.in_strip.x);
  keep_in_registers(p.given, point,
                    {{p.c, p.request.channels_together}, {p.side_x, 2}, {p.side_y, 2}});
  keep_in_registers(p.blend, point);
  if (p.is_warped) keep_in_registers(p.detail, point);
  for (Halide::Func& table : p.pair)
    table.bound(p.field, 0, GazeGradient::kPairFields).unroll(p.field);
  for (GazeGradient::Visit& visit : p.visits) {
    for (Halide::Func& around : visit.around) {
      keep_in_registers(around, {p.blend, visit.once.x},
                        {{p.field, GazeGradient::kPairFields}, {p.side_x, 2}});
      around.bound(p.field, 0, GazeGradient::kPairFields).vectorize(p.field);
    }
    keep_in_registers(visit.surface, {p.blend, visit.once.x}, {{p.side_x, 2}, {p.side_y, 2}});
    keep_in_registers(visit.corner, {visit.surface, p.side_x}, {{p.right, 2}, {p.below, 2}});
  }
}

// `column` is the loop of one column of a chunk.
inline void schedule_stages(LevelGradient& p, const Spread& spread,
                            const Halide::LoopLevel& column) {
  schedule_tables(p, spread);
  for (int axis = 0; axis < 2; ++axis) {
    schedule_places(p.lookup[axis].reorder_storage(p.spot, p.pixel), p, spread);
    spread.flat(p.base[axis].compute_root().bound(p.layer, 0, 2), {p.pixel, p.layer, p.k, p.n});
    p.place[axis]
        .compute_root()
        .bound(p.layer, 0, 2)
        .bound(p.across, 0, p.density)
        .vectorize(p.across);
    spread.flat(p.place[axis], {p.pixel, p.layer, p.k, p.n});
    keep_in_registers(p.readers[axis],
                      spread.by_rows(p.readers[axis].in().compute_root().bound(p.layer, 0, 2),
                                     {p.source, p.layer, p.k, p.n}));
  }
  spread.flat(p.reach.compute_root().bound(p.layer, 0, 2), {p.chunk, p.layer, p.k, p.n});

  const auto in_vectors = [&](Halide::Func func, const Halide::LoopLevel& level,
                              const Halide::Var& unrolled, int steps, const Halide::RDom& domain) {
    func.compute_at(level).store_in(Halide::MemoryType::Register);
    for (const Halide::Var& axis : func.args()) {
      const int extent = axis.same_as(unrolled) ? steps : 1;
      func.bound_extent(axis, axis.same_as(p.across) ? p.density : extent);
    }
    func.vectorize(p.across).unroll(unrolled);
    if (domain.defined())
      func.update().reorder(p.across, unrolled, domain.x).vectorize(p.across).unroll(unrolled);
  };
  if (p.is_warped) {
    p.weight.compute_root().bound(p.across, 0, p.density).bound(p.down, 0, p.density);
    p.weight.reorder(p.across, p.down, p.x).vectorize(p.across).unroll(p.down);
    const Halide::LoopLevel pixel = spread.by_tiles(p.weight, {p.x, p.y, p.k, p.n});
    in_vectors(p.detail, pixel, p.down, p.density, {});
    in_vectors(p.bell, pixel, p.down, p.density, p.levels);
  }
  const int together = p.request.channels_together;
  in_vectors(p.row_share, {p.column, p.rows.x}, p.x, 1, {});
  in_vectors(p.column, column, p.c, together, p.rows);
  in_vectors(p.gathered, {p.output, p.visit[0]}, p.c, together, p.columns);
}

// Gives the loop over the rows of the level and the groups of channels.
inline Halide::Var schedule_visits(LevelGradient& p) {
  const Halide::Var channel("channel"), row("row");
  const int together = p.request.channels_together;
  p.output.update()
      .split(p.c, p.c, channel, together, kRoundUp)
      .reorder(channel, p.visit[0], p.visit[1], p.visit[2], p.visit[3], p.visit[4], p.y, p.c)
      .unroll(channel)
      .fuse(p.y, p.c, row)
      .never_partition_all();
  p.column.in()
      .compute_at(p.output, p.visit[2])
      .bound(p.across, 0, p.density)
      .bound_extent(p.c, together)
      .bound(p.x, 0, LevelGradient::kChunk)
      .vectorize(p.across)
      .unroll(p.c);
  for (const Halide::Var& axis : {p.chunk, p.layer, p.y, p.k, p.n})
    p.column.in().bound_extent(axis, 1);
  return row;
}

}  // namespace foveal
