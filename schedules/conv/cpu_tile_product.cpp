// A strip's steps run in the cache. Those on the two low digits take an eighth of it at a time.
#include "generators/conv/tile_product.h"
#include "schedules/common/directives.h"

namespace foveal {
namespace {

constexpr int kLanes = Fourier::kLanes;

// A butterfly stays in registers. A spare place in each group keeps its values in different sets
// of the cache.
void schedule_step(const Fourier& p, Halide::Func step, int digit, const Halide::LoopLevel& level) {
  const auto& [d0, d1, d2] = p.digits;
  step.compute_at(level)
      .bound(p.lane, 0, kLanes)
      .bound(p.part, 0, 2)
      .bound(d0, 0, p.low)
      .bound(d1, 0, 8);
  step.bound_storage(d0, p.low + 1).vectorize(p.lane).unroll(p.part);
  if (digit == 1) step.reorder(d1, d0);
  if (digit == 2) step.bound(d2, 0, 8).reorder(d2, d0, d1);
  step.unroll(p.digits.at(digit)).never_partition_all();
}

// Halide turns the stores of four strided vectors into shuffles.
void transpose(Halide::Func func, const Halide::Var& dense, const Halide::Var& strided) {
  func.reorder(strided, dense).vectorize(strided).unroll(dense);
}

void schedule_along_x(Fourier& p) {
  const Halide::Var eighth("eighth"), four("four");
  p.across.bound(p.lane, 0, kLanes)
      .bound(p.row, 0, kLanes)
      .bound(p.part, 0, 2)
      .bound(p.strip, 0, p.side / kLanes)
      .bound(p.band, 0, p.side / kLanes)
      .bound_storage(p.band, p.side / kLanes + 1)
      .split(p.strip, eighth, p.strip, p.side / kLanes / 8)
      .reorder(p.lane, p.row, p.part, p.strip, eighth, p.band);
  transpose(p.across, p.lane, p.row);
  p.turned.compute_at(p.across, p.band)
      .bound(p.lane, 0, kLanes)
      .split(p.x, p.x, four, kLanes, kRoundUp);
  transpose(p.turned, p.lane, four);
  schedule_step(p, p.along_x[0], 2, {p.across, p.band});
  schedule_step(p, p.along_x[1], 1, {p.across, eighth});
  schedule_step(p, p.along_x[2], 0, {p.across, eighth});
}

}  // namespace

void schedule_cpu(Spectrum& p, const Knobs& /*knobs*/) {
  p.output.vectorize(p.lane).unroll(p.part).parallel(p.strip, 8);
  p.across.compute_at(p.output, p.kind);
  schedule_along_x(p);
  p.across.parallel(p.band);
  p.lines.compute_at(p.across, p.band);
  for (int i = 0; i < 3; ++i) schedule_step(p, p.along_y.at(i), 2 - i, {p.output, p.strip});
}

// A task takes a pair of tiles.
void schedule_cpu(TileProduct& p, const Knobs& /*knobs*/) {
  const Halide::Var& d2 = p.digits[2];
  const Halide::Var band("band_of_rows");
  const Halide::LoopLevel task(p.output, p.pair), in_band(p.output, band);
  p.output.split(p.y, band, p.y, kLanes, kRoundUp)
      .split(p.x, p.x, p.inner, kLanes, kRoundUp)
      .reorder(p.inner, p.y, p.x, p.part, band)
      .vectorize(p.inner)
      .unroll(p.y)
      .parallel(p.pair)
      .never_partition_all();

  for (Halide::Func small : {p.tallies, p.tally, p.limits}) small.compute_at(task);
  p.tallies.bound(p.lane, 0, TileProduct::kTallies).vectorize(p.lane);
  p.tallies.update().reorder(p.lane, p.each.x, p.each.y, p.each.z).vectorize(p.lane);
  p.pixels.compute_at(task).vectorize(p.x, 8, kRoundUp).never_partition({p.y, p.part});
  p.pixels.specialize(p.pads_with_zeros);

  p.across.compute_at(p.downward, p.kind);
  schedule_along_x(p);

  schedule_step(p, p.columns, 0, {p.downward, p.strip});  // In the order that memory prefers.
  schedule_step(p, p.along_y[0], 2, {p.downward, p.strip});
  schedule_step(p, p.along_y[1], 1, {p.back_y[1], d2});
  schedule_step(p, p.along_y[2], 0, {p.back_y[0], p.digits[1]});
  p.product.compute_at(p.back_y[0], p.digits[1])
      .vectorize(p.lane)
      .unroll(p.part)
      .unroll(p.digits[0]);
  schedule_step(p, p.back_y[0], 0, {p.back_y[1], d2});
  schedule_step(p, p.back_y[1], 1, {p.downward, p.strip});
  schedule_step(p, p.downward, 2, task);

  p.back.compute_at(p.back_x[1], d2).bound(p.lane, 0, kLanes).bound(p.row, 0, kLanes);
  transpose(p.back, p.row, p.lane);
  schedule_step(p, p.back_x[0], 0, {p.back_x[1], d2});
  schedule_step(p, p.back_x[1], 1, in_band);
  schedule_step(p, p.back_x[2], 2, in_band);
  p.sums.compute_at(p.output, p.x).bound(p.inner, 0, kLanes).bound(p.row, 0, kLanes).unroll(p.kind);
  transpose(p.sums, p.inner, p.row);
}

}  // namespace foveal
