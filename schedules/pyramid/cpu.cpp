#include "generators/pyramid/detail.h"
#include "generators/pyramid/pyramid.h"
#include "schedules/common/directives.h"

namespace foveal {
namespace {

// For a separable resampling, each of whose `vertical` values feeds only one row of the output.
// Just that row is kept: it is still in cache when read, and no task repeats another's work.
// Knobs: rows per task.
template <typename Algorithm>
void schedule_row_by_row(Algorithm& p, Halide::Func& vertical, const Knobs& knobs) {
  const Halide::Var strip("strip"), span("span"), task("task"), lane("lane");
  const int lanes = 2 * knobs.lanes();
  // A very long row goes in spans, or the one that is kept could pass the 2 GiB that Halide
  // indexes.
  const Halide::Expr vectors = (p.output.output_buffer().width() - 1) / lanes + 1;
  p.output.split(p.y, strip, p.y, knobs["rows"], kGuard)
      .split(p.x, p.x, lane, lanes, kGuard)
      .split(p.x, span, p.x, Halide::clamp(vectors, 1, (1 << 16) / lanes), kGuard)
      .reorder(p.y, span)
      .vectorize(lane)
      .never_partition(p.y);
  vertical.compute_at(p.output, p.y)
      .hoist_storage(p.output, task)
      .split(p.x, p.x, lane, lanes, kRoundUp)
      .vectorize(lane);
  if (p.packed_channels > 0) {
    p.output.reorder(lane, p.c, p.x, p.y, span, strip).unroll(p.c);
    vertical.reorder(lane, p.c, p.x).unroll(p.c);
    fuse_all(p.output, {span, strip, p.n}, task).parallel(task);
  } else if (knobs.has("planar")) {
    fuse_all(p.output, {span, strip, p.c, p.n}, task).parallel(task);
  } else {
    // Channels may share cache lines.
    p.output.reorder(p.c, p.y, span, strip).never_partition(p.c);
    vertical.compute_at(p.output, p.c);
    fuse_all(p.output, {span, strip, p.n}, task).parallel(task);
  }
}

// The same, with vectors along the channels, and for packed pixels along some of those too.
void schedule_by_channels(PyramidStep& p, const Knobs& knobs) {
  const Halide::Var strip("strip"), span("span"), task("task"), lane("lane"), pixel("pixel");
  const Halide::OutputImageParam level = p.output.output_buffer();
  const int channels = knobs.has("rgb") ? 3 : 4;
  const int pixels = knobs.has("rgba") ? knobs.lanes() / 2 : 1;
  const Halide::Expr steps =
      even_part((level.width() - 1) / pixels + 1, 4096 / pixels / Halide::max(level.channels(), 1));
  const auto in_vectors = [&](Halide::Func& func, int count, Halide::TailStrategy tail) {
    func.split(p.c, p.c, lane, channels, Halide::TailStrategy::ShiftInwards)
        .split(p.x, p.x, pixel, count, tail)
        .reorder(lane, pixel, p.c, p.x, p.y)
        .vectorize(lane)
        .vectorize(pixel)
        .never_partition({p.c, p.y});
  };
  in_vectors(p.output, pixels, kGuard);
  p.output.tile(p.x, p.y, span, strip, p.x, p.y, steps, knobs["rows"], kGuard);
  fuse_all(p.output, {span, strip, p.n}, task).parallel(task);
  p.blur_y.compute_at(p.output, p.y).hoist_storage(p.output, task).reorder_storage(p.c, p.x);
  if (knobs.has("rgb")) {
    in_vectors(p.blur_y.bound(p.c, 0, 3), 8, kRoundUp);
  } else {
    in_vectors(p.blur_y, pixels, kRoundUp);
  }
}

}  // namespace

void schedule_cpu(PyramidStep& p, const Knobs& knobs) {
  if (knobs.has("rgba") || knobs.has("channels") || knobs.has("rgb"))
    return schedule_by_channels(p, knobs);
  schedule_row_by_row(p, p.blur_y, knobs);
}

void schedule_cpu(Detail& p, const Knobs& knobs) { schedule_row_by_row(p, p.taller, knobs); }

}  // namespace foveal
