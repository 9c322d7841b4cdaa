#include "generators/distance/envelope.h"
#include "generators/distance/nearest.h"
#include "generators/distance/sweep.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: threads per block, a line each, and rows per thread, which divide a band.
void schedule_gpu(Sweep& p, const Knobs& knobs) {
  const Halide::Var thread("thread"), block("block"), row("row");
  const auto over_lines = [&](Halide::Stage stage, int threads) {
    return stage.split(p.inner, p.inner, thread, threads, kGuard)
        .gpu_threads(thread)
        .never_partition_all();
  };
  over_lines(p.seeds.compute_root(), knobs["threads"]);
  fuse_all(p.seeds, {p.inner, p.band, p.outer}, block).gpu_blocks(block);
  p.packing.compute_at(p.seeds, thread).update().unroll(p.bit);

  // The scan has few threads, so small blocks spread them, and each starts many loads at once.
  const Halide::RVar steps("steps"), ahead("ahead");
  p.passed.compute_root()
      .split(p.inner, p.inner, thread, knobs["threads"], kGuard)
      .gpu_threads(thread)
      .never_partition_all();
  fuse_all(p.passed, {p.inner, p.band, p.outer}, block).gpu_blocks(block);
  const Halide::Stage scan = over_lines(p.passed.update(), 32);
  fuse_all(scan, {p.inner, p.outer}, block)
      .gpu_blocks(block)
      .split(p.step, steps, ahead, 8, kGuard)
      .unroll(ahead);

  over_lines(p.output, knobs["threads"])
      .split(p.place, p.place, row, knobs["rows"], kGuard)
      .reorder(row, thread, p.inner)
      .unroll(row)
      .never_partition_all();
  fuse_all(p.output, {p.inner, p.place, p.outer}, block).gpu_blocks(block);
}

// Knobs: threads_x along the dense axis and threads_y along the next, and rows per thread along
// that one too.
void schedule_gpu(Envelope& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), ty("ty"), row("row"), block("block");
  const bool is_along = knobs.has("along");
  const Halide::Var x = is_along ? p.sample : p.inner;
  const Halide::Var y = is_along ? p.outer : p.sample;
  const Halide::Var rest = is_along ? p.inner : p.outer;
  p.output.tile(x, y, tx, ty, knobs["threads_x"], knobs["threads_y"] * knobs["rows"], kGuard)
      .split(ty, ty, row, knobs["rows"])
      .reorder(row, tx, ty, x, y, rest)
      .gpu_threads(tx, ty)
      .never_partition_all();
  fuse_all(p.output, {x, y, rest}, block).gpu_blocks(block);
  for (const Halide::Func& own : {p.range, p.least})
    unroll_into_registers(own, {p.output, row}, {});
  p.least.update().never_partition_all();
}

// Knobs: threads per block.
void schedule_gpu(Nearest& p, const Knobs& knobs) {
  const Halide::Var flat("flat"), thread("thread");
  fuse_all(p.output, {p.x, p.y, p.z, p.n}, flat)
      .gpu_tile(flat, thread, knobs["threads"], kGuard)
      .never_partition_all();
}

}  // namespace foveal
