#include <algorithm>
#include <vector>

#include "generators/quantile/quantile_bisect.h"
#include "generators/quantile/quantile_network.h"
#include "generators/quantile/quantile_radix.h"
#include "generators/quantile/quantile_sort.h"
#include "schedules/common/directives.h"
#include "schedules/common/histogram.h"

namespace foveal {

// Each lane of a vector sorts a row of its own. Knobs: span, the vectors in a task.
void schedule_cpu(NetworkQuantile& p, const Halide::Expr& rows_are_neighbours, const Knobs& knobs) {
  const Halide::Var lane("lane"), tile("tile"), task("task"), image("image");
  const int lanes = knobs.lanes() / (p.keys.type().bits() / 32);
  // Without a loop of its own, bounds inference loses sight of a task having a single batch entry.
  p.output.split(p.row, tile, lane, lanes, kGuard)
      .split(tile, task, tile, knobs["span"], kGuard)
      .split(p.batch, p.batch, image, 1, kGuard)
      .reorder(lane, p.share, tile, image, task, p.batch)
      .vectorize(lane)
      .fuse(task, p.batch, task)
      .parallel(task);
  std::vector<Halide::Func> stages = p.layers;
  stages.push_back(p.sorted);
  if (p.wires <= 16) {
    stages.push_back(p.keys);
  } else {
    // These do not fit the registers anyway. A task reads them first, and needs one copy of the
    // network's code, rather than another for the last rows.
    p.keys.compute_at(p.output, image)
        .reorder_storage(p.row, p.wire)
        .align_storage(p.row, (knobs["span"] + 1) * lanes)
        .split(p.row, p.row, lane, lanes, kRoundUp)
        .reorder(lane, p.wire, p.row)
        .vectorize(lane)
        .never_partition(p.wire);
    p.output.never_partition_all();
  }
  for (Halide::Func& stage : stages) {
    stage.compute_at(p.output, tile)
        .bound(p.wire, 0, p.wires)
        .bound_extent(p.row, lanes)
        .bound_extent(p.batch, 1)
        .reorder_storage(p.row, p.wire)
        .reorder(p.row, p.wire)
        .vectorize(p.row)
        .unroll(p.wire);
  }
  Halide::Stage neighbours = p.keys.specialize(rows_are_neighbours);
  if (p.wires > 16) neighbours.reorder(p.row, p.wire);
  if (p.nan_count.defined()) {
    p.nan_count.compute_at(p.output, tile).bound_extent(p.row, lanes).vectorize(p.row);
    p.nan_count.update().vectorize(p.row);
  }
}

BisectQuantile::Partition bisect_partition(const Knobs& knobs) {
  return {knobs["vectors"] * knobs.lanes(), knobs["together"]};
}

// The keys stay in the cache through all their sweeps.
// Knobs: vectors of sums in flight; together, the rows that take turns at each sweep, which hides
// the wait for its sum; span, how many of those are in a task.
void schedule_cpu(BisectQuantile& p, const Knobs& knobs) {
  const Halide::Var task("task"), tile("tile"), image("image");
  p.output.split(p.row, tile, p.row, knobs["together"], kGuard)
      .split(tile, task, tile, knobs["span"], kGuard)
      .split(p.batch, p.batch, image, 1, kGuard)
      .reorder(p.row, p.share, tile, image, task, p.batch)
      .fuse(task, p.batch, task)
      .parallel(task)
      .never_partition_all();
  p.keys.compute_at(p.output, tile)
      .bound(p.member, 0, knobs["together"])
      .vectorize(p.element, knobs.lanes(), kRoundUp);
  if (p.upper_halves.defined()) {
    for (Halide::Func halves : {p.upper_halves.compute_at(p.output, tile),
                                p.lower_halves.compute_at(p.output, p.share)}) {
      halves.bound(p.member, 0, knobs["together"]).vectorize(p.element, knobs.lanes(), kRoundUp);
    }
  }
  const auto schedule = [&](std::vector<BisectQuantile::Sweep>& sweeps, const Halide::Var& level) {
    for (BisectQuantile::Sweep& sweep : sweeps) {
      sweep.by_lane.compute_at(sweep.total, p.member)
          .vectorize(p.lane)
          .update()
          .reorder(p.lane, p.step)
          .vectorize(p.lane);
      sweep.total.compute_at(p.output, level)
          .bound(p.member, 0, knobs["together"])
          .update()
          .atomic()
          .vectorize(p.across);
    }
  };
  schedule(p.per_row, tile);
  schedule(p.per_share, p.share);
  for (Halide::Func& scalar : p.scalars)
    scalar.compute_at(p.output, p.share).bound(p.member, 0, knobs["together"]);
}

// Knobs: passes; first, the bits of the first; ways, the copies of each counter; pieces per thread;
// step, the elements whose counters are worked out together.
RadixQuantile::Partition cpu_partition(const Ranks& ranks, const Halide::Expr& workers,
                                       const Knobs& knobs) {
  const Halide::Expr length = ranks.length();
  // A piece is far longer than its counters, which keeps their time and their memory small.
  const int counters = (knobs.has("several") ? 2 : 1) * (1 << knobs["first"]) * knobs["ways"];
  const int shortest = std::clamp(32 * counters, 1 << 16, 1 << 19);
  const Halide::Expr pieces =
      Halide::clamp(length / shortest, 1, Halide::max(workers, 1) * knobs["pieces"]);
  const Halide::Expr steps = (length - 1) / pieces / knobs["step"] + 1;
  return {knobs["passes"],
          knobs["first"],
          {knobs["step"], 1, steps, knobs["ways"]},
          knobs.has("smooth") || ranks.is_wide()};
}

void schedule_cpu(RadixQuantile& p, const Knobs& knobs) {
  for (RadixQuantile::Pass& pass : p.passes) {
    count_on_cpu(pass.counts, knobs.lanes(), 2 * knobs.lanes());
    pass.counts.total.compute_root().update().parallel(p.row);
    pass.found.compute_root().bound(p.target, 0, p.targets).parallel(p.row);
    pass.group_total.compute_at(pass.found, p.row);
  }
}

// Knobs: digit, the bits that one pass sorts by.
int digit_bits(const Knobs& knobs) { return knobs["digit"]; }

// A task takes a row.
void schedule_cpu(SortedQuantile& p, const Knobs& knobs) {
  const Halide::Var task("task");
  p.output.reorder(p.share, p.row).fuse(p.row, p.batch, task).parallel(task);
  p.keys.compute_at(p.output, task).vectorize(p.element, knobs.lanes(), kGuard);
  p.nan_count.compute_at(p.output, task);
  if (p.nan_count.has_update_definition())
    p.nan_count.update().atomic().vectorize(p.nan_count.rvars()[0], 4 * knobs.lanes(), kGuard);
  for (SortedQuantile::Pass& pass : p.passes) {
    pass.counts.compute_at(p.output, task).vectorize(p.digit, knobs.lanes());
    pass.starts.compute_at(p.output, task).vectorize(p.digit, knobs.lanes());
    pass.placed.compute_at(p.output, task);
    for (Halide::Func table : {pass.counts, pass.starts}) table.update().unscheduled();
  }
}

}  // namespace foveal
