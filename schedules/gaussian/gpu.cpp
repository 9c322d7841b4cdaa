#include "generators/gaussian/coarse.h"
#include "generators/gaussian/score.h"
#include "generators/gaussian/spread.h"
#include "schedules/common/directives.h"
#include "schedules/passes/gated_kernels.h"

namespace foveal {
namespace {

constexpr int kBanks = 32;

// A block takes a tile of `threads` columns, and a thread all the tile's rows in one of them.
template <typename Algorithm>
Halide::Stage by_columns(Algorithm& p, const Halide::Var& block, const Halide::Var& thread,
                         const Halide::Var& row, int threads, int rows) {
  p.output.tile(p.x, p.y, thread, row, threads, rows, kGuard)
      .reorder(row, thread)
      .gpu_threads(thread)
      .never_partition_all();
  return fuse_all(p.output, {p.x, p.y}, block).gpu_blocks(block, p.n);
}

}  // namespace

void add_gate_pass(Halide::Pipeline pipeline) {
  pipeline.add_custom_lowering_pass(new GatedKernels(kGateName));
}

// Knobs: threads per block and rows per thread, which make the block's tile. A thread blurs one
// column of the tile into shared memory, then one column of the result out of it. With "uptoN" it
// takes a run along one row instead, whose pixels share their loads.
void schedule_gpu(Score& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), row("row"), run("run"), pass("pass"), block("block");
  const int rows = knobs["rows"];
  const int threads = knobs["threads"];
  const auto radius = Halide::Internal::as_const_int(p.radius_x);
  const bool in_runs = !knobs.numbers_in("uptoN").empty();
  if (!radius) {
    p.taps.compute_root().bound(p.tap, 1, kLongestScore).bound(p.axis, 0, 2);
    p.taps.unroll(p.axis).reorder(p.axis, p.tap).gpu_tile(p.tap, tx, kLongestScore);
  }
  by_columns(p, block, tx, row, threads, rows).unroll(row);

  Halide::Func tile = p.blur_y.in();
  // Rounding up by a split, since a bound would be checked inside the kernel.
  tile.compute_at(p.output, block)
      .split(p.y, p.y, row, rows, kRoundUp)
      .unroll(row)
      .never_partition_all();
  if (radius) {
    // A few more threads take the halo, which is cheaper than a second pass for all.
    tile.bound_extent(p.x, threads + 2 * p.radius_x).rename(p.x, tx).reorder(row, p.y, tx);
  } else {
    tile.split(p.x, pass, tx, threads, kGuard).reorder(row, p.y, pass, tx);
    // A known stride makes each row's address a constant offset.
    tile.bound_storage(p.x, threads + 2 * kLongestScore);
  }
  tile.gpu_threads(tx);

  const Halide::LoopLevel column(tile, p.y);
  unroll_into_registers(p.blur_y.bound_extent(p.x, 1).bound_extent(p.y, rows), column, {p.y});
  p.blur_y.update().reorder(p.y, p.offset_y).unroll(p.y).never_partition_all();
  if (in_runs) {
    // Neighbouring threads take neighbouring rows, which an odd pitch puts in different banks.
    const auto pitch = [](int64_t width) {
      return static_cast<int>((width + kBanks - 1) / kBanks * kBanks + 1);
    };
    Halide::Func result = p.blur_x.in();
    tile.bound_storage(p.x, pitch(threads + 2 * radius.value_or(0)));
    result.compute_at(p.output, block)
        .bound_extent(p.x, threads)
        .bound_extent(p.y, rows)
        .bound_storage(p.x, pitch(threads))
        .split(p.x, p.x, run, rows, kRoundUp)
        .reorder(run, p.y, p.x)
        .fuse(p.y, p.x, tx)
        .unroll(run)
        .gpu_threads(tx)
        .never_partition_all();
    unroll_into_registers(p.blur_x.bound_extent(p.x, rows).bound_extent(p.y, 1), {result, tx},
                          {p.x});
    p.blur_x.update().reorder(p.x, p.offset_x).unroll(p.x).never_partition_all();
  } else {
    unroll_into_registers(p.blur_x.bound_extent(p.x, 1).bound_extent(p.y, rows), {p.output, tx},
                          {p.y});
    p.blur_x.update().reorder(p.y, p.offset_x).unroll(p.y).never_partition_all();
  }
  if (p.loops_over_channels) {
    // Inline, the loop's sums would span a whole window, and go to the heap for every thread.
    p.mix.compute_root().split(p.x, p.x, tx, threads, kGuard).gpu_threads(tx).never_partition_all();
    fuse_all(p.mix, {p.x, p.y}, block).gpu_blocks(block, p.n);
  }
  if (radius) {
    p.blur_y.update().unroll(p.offset_y);
    p.blur_x.update().unroll(p.offset_x);
    p.mix.bound_extent(p.x, 1).bound_extent(p.y, rows + 2 * p.radius_x);
    unroll_into_registers(p.mix, column, {p.y});
  } else {
    // The rows of a few taps overlap, and are then loaded once.
    const Halide::RVar strip("strip"), tap("tap");
    p.blur_y.update()
        .split(p.offset_y, strip, tap, 4, kGuard)
        .unroll(tap)
        .partition(strip, Halide::Partition::Always);
  }
}

// Knobs: columns and rows, a block's tile of the coarse grid. First a thread filters one fine
// column into shared memory.
void schedule_gpu(Shrink& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), ty("ty"), row("row"), thread("thread"), block("block");
  const int columns = knobs["columns"];
  const int rows = knobs["rows"];
  const auto fine = [](int coarse) { return kCoarseStep * (coarse - 1) + 2 * kSplineRadius + 1; };
  p.output.tile(p.x, p.y, tx, ty, columns, rows, kGuard)
      .split(ty, ty, row, rows / kCoarseStep)
      .reorder(row, tx, ty)
      .unroll(row)
      .fuse(tx, ty, thread)
      .gpu_threads(thread)
      .never_partition_all();
  fuse_all(p.output, {p.x, p.y}, block).gpu_blocks(block, p.n);
  p.shorter.compute_at(p.output, block)
      .bound_extent(p.x, fine(columns))
      .bound_extent(p.y, rows)
      .reorder(p.y, p.x)
      .unroll(p.y)
      .gpu_threads(p.x)
      .never_partition_all();
  p.source.bound_extent(p.x, 1).bound_extent(p.y, fine(rows));
  unroll_into_registers(p.source, {p.shorter, p.x}, {p.y});
}

// Knobs: threads per block and rows per thread.
void schedule_gpu(Enlarge& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), row("row"), block("block");
  const int rows = knobs["rows"];
  by_columns(p, block, tx, row, knobs["threads"], rows).unroll(row);
  p.wider.bound_extent(p.x, 1).bound_extent(p.y, rows / kCoarseStep + kEnlargeTaps);
  unroll_into_registers(p.wider, {p.output, tx}, {p.y});
}

// Knobs: threads per block and rows per thread. Many rows make for few blocks, which is all that a
// closed gate costs.
void schedule_gpu(Spread& p, const Knobs& knobs) {
  const Halide::Var tx("tx"), row("row"), block("block");
  by_columns(p, block, tx, row, knobs["threads"], knobs["rows"]);
  p.taps.compute_at(p.output, block).bound(p.tap, 0, kLongestSpread + 1).gpu_threads(p.tap);
  unroll_into_registers(p.sums.bound_extent(p.x, 1).bound_extent(p.y, 1), {p.output, row}, {});
  p.sums.update().never_partition_all();
}

// Knobs: threads per block, a box each. Whichever of them writes last, the gate is open.
void schedule_gpu(Gaps& p, const Knobs& knobs) {
  const Halide::RVar thread("thread"), block("block");
  p.output.gpu_single_thread();
  Halide::Stage search = p.output.update().allow_race_conditions();
  search.split(p.box[0], block, thread, knobs["threads"], kGuard).gpu_threads(thread);
  fuse_all(search, {block, p.box[1], p.box[2]}, block)
      .gpu_blocks(block, p.box[3])
      .never_partition_all();
}

}  // namespace foveal
