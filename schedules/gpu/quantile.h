#pragma once

#include "generators/quantile.h"
#include "schedules/knobs.h"

namespace foveal {

// Knobs: threads per block; loads in flight per thread; pieces (blocks) per multiprocessor.
inline Quantile::Partition gpu_partition(const Halide::Expr& length, const Halide::Expr& workers,
                                         const Knobs& knobs) {
  const int per_step = knobs["threads"] * knobs["loads"];
  const Halide::Expr pieces = Halide::max(workers, 1) * knobs["pieces"];
  // Two passes would need more counters than shared memory holds.
  return {3, knobs["threads"], knobs["loads"], (length - 1) / per_step / pieces + 1, 1};
}

// A block counts its piece in shared memory and adds what is not zero to the row's histogram.
inline void schedule_gpu(Quantile& p, const Knobs& knobs) {
  const Halide::Var thread("thread"), round("round");
  const Halide::RVar merge_thread("merge_thread"), merge_round("merge_round");
  const int threads = knobs["threads"];
  for (Quantile::Pass& pass : p.passes) {
    pass.histogram.compute_root().gpu_tile(p.bin, thread, 256).gpu_blocks(p.row);
    pass.histogram.update()
        .atomic()
        .split(pass.merge.x, merge_round, merge_thread, threads)
        .reorder(merge_round, merge_thread, pass.merge.y, p.row)
        .gpu_threads(merge_thread)
        .gpu_blocks(pass.merge.y, p.row);

    pass.partial.compute_at(pass.histogram, pass.merge.y)
        .store_in(Halide::MemoryType::GPUShared)
        .split(p.bin, round, thread, threads, kGuard)
        .reorder(round, thread)
        .gpu_threads(thread);
    pass.partial.update()
        .atomic()
        .reorder(pass.element.y, pass.element.z, pass.element.x)
        .unroll(pass.element.y)
        .gpu_threads(pass.element.x)
        .never_partition_all();
    // An index that is its own Func turns the update into a true atomic add, not a retry loop.
    unroll_into_registers(pass.counter, {pass.partial, pass.element.z}, {p.slot});

    pass.found.compute_root().bound(p.side, 0, 2).gpu_blocks(p.row).gpu_threads(p.side);
    pass.group_total.compute_at(pass.found, p.row).gpu_threads(p.group, p.side);
    pass.group_total.update().unroll(pass.group_total.rvars()[0]).gpu_threads(p.group, p.side);
    for (Halide::Func search : {pass.group_search, pass.bin_search}) {
      search.compute_at(pass.found, p.side).update().unroll(search.rvars()[0]);
    }
  }
  p.output.gpu_tile(p.row, thread, 64, kGuard);
}

}  // namespace foveal
