#include "generators/threshold/noise.h"
#include "generators/threshold/otsu.h"
#include "generators/threshold/wide_otsu.h"
#include "schedules/common/directives.h"
#include "schedules/common/histogram.h"

namespace foveal {

constexpr int kInFlight = 8;  // Loads, before the first is used.

Otsu::Partition gpu_partition(const Knobs& knobs) {
  return {knobs["lanes"], knobs["steps"], knobs["ways"], kInFlight};
}

// A block takes a piece, with a thread for each lane, and counts in shared memory.
void schedule_gpu(Otsu& p, const Knobs& knobs) {
  const Halide::Var thread("thread"), round("round");
  const int threads = knobs["lanes"];
  const auto one_thread_per_block = [&](Halide::Func func, const Halide::Var& block) {
    func.compute_root().split(block, block, thread, 1).gpu_threads(thread).gpu_blocks(block);
  };

  Halide::Func ranges = p.piece_range.in();
  one_thread_per_block(ranges, p.piece);
  ranges.gpu_blocks(p.n);
  p.piece_range.compute_at(ranges, thread).update().unroll(p.lanes.x, kInFlight);
  Halide::Func lanes = p.lane_range.in();
  lanes.compute_at(ranges, p.piece).gpu_threads(p.lane);
  p.lane_range.compute_at(lanes, p.lane)
      .update()
      .unroll(p.steps.x, kInFlight)
      .never_partition_all();
  one_thread_per_block(p.grid, p.n);
  p.range.compute_at(p.grid, thread).update().unroll(p.shares.x, kInFlight);
  Halide::Func shares = p.share_range.in();
  shares.compute_at(p.grid, p.n).gpu_threads(p.lane);
  p.share_range.compute_at(shares, p.lane).update().never_partition_all();

  Histogram& h = p.counts;
  h.total.compute_root().gpu_threads(p.bin).gpu_blocks(p.n);
  merge_on_gpu(h, threads);
  h.partial.compute_at(h.total, h.merge.y)
      .store_in(Halide::MemoryType::GPUShared)
      .split(p.bin, round, thread, threads, kGuard)
      .reorder(round, thread)
      .gpu_threads(thread);
  const Halide::RVar in_flight("in_flight");
  h.partial.update()
      .atomic()
      .split(h.element.z, h.element.z, in_flight, kInFlight)
      .unroll(in_flight)
      .reorder(h.element.y, in_flight, h.element.z, h.element.x)
      .gpu_threads(h.element.x)
      .never_partition_all();
  // An index that is its own Func turns the update into a true atomic add, not a retry loop.
  unroll_into_registers(h.counter.bound_extent(h.step, kInFlight), {h.partial, h.element.z},
                        {h.step});

  one_thread_per_block(p.output, p.n);
  h.total.in().compute_at(p.output, p.n).gpu_threads(p.bin);
  p.separation.compute_at(p.output, p.n).gpu_threads(p.bin);
  p.classes.compute_at(p.separation, p.bin).update().unroll(p.some);
  for (Halide::Func groups : {p.group_sums, p.group_best}) {
    Halide::Func shared = groups.in();
    shared.compute_at(p.output, p.n).gpu_threads(p.bin);
    groups.compute_at(shared, p.bin).update().unroll(p.some);
  }
  p.best.compute_at(p.output, thread).update().unroll(p.some);
}

// Knobs: threads per block. Each takes an element of a tally, or a lane of a reduction.
void schedule_gpu(WideOtsu& p, const Knobs& knobs) {
  const Halide::Var thread("thread"), block("block");
  const Halide::RVar element("element_thread"), elements("element_block");
  const int threads = knobs["threads"];
  for (WideOtsu::Tally& tally : p.tallies) {
    tally.total.compute_root()
        .split(p.lane, block, thread, threads, kGuard)
        .gpu_threads(thread)
        .gpu_blocks(block, p.piece, p.n);
    tally.total.update()
        .atomic()
        .split(tally.element.x, elements, element, threads, kGuard)
        .gpu_threads(element)
        .gpu_blocks(elements, p.piece, p.n)
        .never_partition_all();
    // An index that is its own Func turns the update into a true atomic add, not a retry loop.
    unroll_into_registers(tally.entry, {tally.total, element}, {});
  }
  for (Halide::Func& reduction : p.reductions) {
    Halide::Func all = reduction.in();
    all.compute_root()
        .split(p.lane, block, thread, threads, kGuard)
        .gpu_threads(thread)
        .gpu_blocks(block, p.n)
        .never_partition_all();
    reduction.compute_at(all, thread).update().never_partition_all();
  }
  p.output.gpu_tile(p.n, thread, threads, kGuard);
}

// Knobs: threads per block, a pixel each.
void schedule_gpu(Sample& p, const Knobs& knobs) {
  const Halide::Var thread("thread");
  p.output.reorder(p.row, p.index, p.n)
      .unroll(p.row)
      .gpu_tile(p.index, thread, knobs["threads"], kGuard)
      .gpu_blocks(p.n)
      .never_partition_all();
}

// A block takes a piece, with a thread for each lane. Then a thread takes an image.
void schedule_gpu(NoiseCut& p, const Knobs& knobs) {
  const Halide::Var thread("thread");
  Halide::Func pieces = p.by_piece.in();
  pieces.compute_root()
      .split(p.piece, p.piece, thread, 1)
      .gpu_threads(thread)
      .gpu_blocks(p.piece, p.n);
  p.by_piece.compute_at(pieces, thread).update().unroll(p.by_piece.rvars()[0]);
  for (Halide::Func sums : {p.by_lane, p.by_share}) {
    Halide::Func shared = sums.in();
    shared.compute_at(pieces, p.piece).gpu_threads(p.lane).never_partition_all();
    sums.compute_at(shared, p.lane).update().unroll(sums.rvars()[0]).never_partition_all();
  }
  p.output.gpu_tile(p.n, thread, knobs["threads"], kGuard).never_partition_all();
  p.moments.compute_at(p.output, thread);
}

}  // namespace foveal
